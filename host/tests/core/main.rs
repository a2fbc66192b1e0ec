//! The host's core, on a clock that jumps. Nothing here sleeps or opens a socket.

mod accounts;
mod admission;
mod allocation;
mod calls;
mod cluster;
mod connections;
mod events;
mod fairness;
mod floods;
#[path = "../rig/jwt.rs"]
mod jwt;
mod matches;
mod players;
mod prediction;
mod reconnection;
mod replicas;
mod requests;
#[path = "../rig/mod.rs"]
mod rig;
mod rooms;
mod scripts;
mod sight;
mod step_crosses_a_correction_in_a_long_stall;
mod teams;
mod threads;
mod tickets;
mod version_1;
mod views;
mod waiting;
mod zones;
