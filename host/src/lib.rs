//! The Mordant host: a world, its clients and its world file.
//!
//! A [`Host`] wires the logic in its [`Core`] to transports and a world file. Its owner gives it
//! the time: the `mordant` binary does that with a [`Pacer`], and adds the console and the signals.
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

#[cfg(feature = "cli")]
pub use mordant_cli::main;
pub use mordant_core::{
    Commit, Core, Counts, Crash, Door, DoorId, HostTick, Limits, Opening, Output, Packed, Packing,
    Parting, Peer, ReplicaPolicy, RoomStatus, Secret,
};
pub use mordant_runtime::{
    Beat, Bots, Config, ConfigError, GameScript, Host, HostError, Layout, Pacer, read_map,
};
pub use mordant_store::{
    FileError, History, Moment, Origin, RecordedRoom, Recorder, Recording, Replayed, WorldFile,
};
