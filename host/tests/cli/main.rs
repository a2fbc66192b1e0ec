//! The `mordant` binary, as a user runs it. Every socket is on loopback.

mod access;
#[cfg(unix)]
mod admin;
mod agones;
#[cfg(unix)]
mod api;
mod bisect;
mod chaos;
mod cluster;
mod crashes;
mod dashboard;
mod exploring;
mod games;
mod history;
#[cfg(unix)]
#[path = "../rig/jwt.rs"]
mod jwt;
mod ports;
mod process;
mod rooms;
mod serve;
mod soak;
mod upgrade;
