//! Games in Rust under a host and under chaos, peers, and the recorder.

mod chaos;
mod hosting;
mod peers;
#[path = "../rig/mod.rs"]
mod rig;
