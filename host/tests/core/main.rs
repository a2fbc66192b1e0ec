//! The host's core, on a clock that jumps. Nothing here sleeps or opens a socket.

mod allocation;
mod connections;
mod gate;
mod matches;
mod players;
mod prediction;
mod reconnection;
mod replicas;
#[path = "../rig/mod.rs"]
mod rig;
mod scripts;
mod version_1;
mod views;
