//! The `mordant` binary, as a user runs it. Every socket is on loopback.

mod chaos;
mod crashes;
mod dashboard;
mod games;
mod history;
mod process;
mod serve;
mod soak;
