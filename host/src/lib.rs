//! The Mordant host: a world, its clients and its world file.
//!
//! [`Core`] is the whole logic, with no IO. [`Host`] wires it to transports and a world file.
//! The `mordant` binary adds the clock, the console and the signals.
//!
//! ```
//! use mordant_client::{Client, Status};
//! use mordant_host::{Door, Host, Limits, Opening};
//! use mordant_protocol::{DEFAULT_QUEUE_BYTES, Version};
//! use mordant_sim::{Setup, World};
//!
//! let mut host = Host::new(World::new(Setup::default())?, Opening::default(), Limits::default(), None);
//! let (transport, dialer) = mordant_transport_mem::listen(DEFAULT_QUEUE_BYTES);
//! host.plug(transport, Door::default());
//!
//! let (mut client, mut link) = (Client::new(Version::Two, "Ada"), dialer.connect());
//! client.send(&mut link);
//! host.tick(0)?;
//! client.receive(&mut link);
//! assert_eq!(*client.status(), Status::Playing);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod bots;
mod config;
mod core;
mod desync;
mod host;
mod map_file;
mod pacer;
mod script_log;
mod stopwatch;
mod text_file;
mod world_file;

pub use crate::audit::Truth;
pub use crate::bots::{Bots, Layout};

pub use crate::config::{Config, ConfigError, GameScript, ScriptFiles, endpoint};
pub use crate::core::{
    Account, Commit, Core, Counts, Crash, Door, DoorId, Limits, Opening, Output, Packed, Packing,
    Parting, Peer, ReplicaPolicy, Secret,
};
pub use crate::desync::save_desync;
pub use crate::host::{Host, HostError};
pub use crate::map_file::read_map;
pub use crate::pacer::{Beat, Pacer};
pub use crate::script_log::ScriptLog;
pub use crate::world_file::{
    FileError, History, Mark, Moment, Origin, Recording, Replayed, SimDisk, WorldFile, utc_text,
};
