//! What a host reads and writes: its settings, maps and the world file.

mod art;
mod config;
mod disks;
mod maps;
mod opening;
mod readers;
#[path = "../rig/mod.rs"]
mod rig;
mod rooms;
mod snapshots;
mod storage;
