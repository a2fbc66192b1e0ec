//! A host's link to its cluster's directory, which is Valkey or Redis. Nothing here waits for that but
//! `worker.rs`, on a thread of its own.

mod directory;
mod link;
mod worker;

pub(crate) use self::directory::client;
pub(crate) use self::link::{Cluster, Leaderboards};
