//! The bytes between a Mordant host and its clients, and the [`Transport`] that carries them.
//! `docs/protocol.md` is the specification. Nothing here does IO.
//!
//! ```
//! use mordant_protocol::{Deframer, ToHost};
//!
//! let mut bytes = Vec::new();
//! ToHost::Heartbeat.write(&mut bytes);
//! assert_eq!(bytes, [0x11, 0x68, 0, 1, 0xFA]);
//! Deframer::default().feed(&bytes, |frame| assert_eq!(ToHost::read(frame), Some(ToHost::Heartbeat)))?;
//! # Ok::<(), mordant_protocol::BadHeader>(())
//! ```

pub mod conformance;
mod fields;
mod frame;
mod packing;
mod rooms;
mod roster;
mod ticks;
mod to_client;
mod to_host;
mod transport;
mod update;

pub use frame::{
    BadHeader, Deframer, MAX_FRAME_BYTES, MAX_MESSAGE_BYTES, Parts, TooLarge, whole_frames,
};
pub use rooms::{Listing, RoomChoice};
pub use roster::{GameOption, Member, Roster};
pub use ticks::TickRecord;
pub use to_client::{RefusalCode, ShutdownReason, Sighting, ToClient};
pub use to_host::{Hello, Lockstep, TICKET_BYTES, ToHost, Token, Version};
pub use transport::{
    Arrival, BACKLOG_BYTES, CloseReason, ConnId, DEFAULT_QUEUE_BYTES, Link, Transport,
};
pub use update::{Entry, Seen};
// Shared with the host and the client, and no part of the promised API.
#[doc(hidden)]
pub use {
    packing::{pack, pack_snapshot, unpack, unpack_snapshot},
    to_host::CommandHeader,
};
