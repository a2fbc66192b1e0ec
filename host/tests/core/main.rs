//! The host's library, on a clock that jumps. Nothing here sleeps or opens a socket.

mod allocation;
mod config;
mod connections;
mod disks;
mod gate;
mod maps;
mod matches;
mod players;
mod prediction;
mod reconnection;
mod replicas;
mod rig;
mod scripts;
mod storage;
mod version_1;
mod views;
