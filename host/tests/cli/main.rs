//! The `mordant` binary, as a user runs it. Every socket is on loopback.

mod games;
mod process;
mod serve;
mod soak;
