//! One player's end of a Mordant game. A [`Client`] is a state machine with no IO and no clock:
//! bytes go in, bytes come out, and in between it knows what its player sees. An engine draws that
//! from its [`Event`]s and each unit's [place](View::place).
//!
//! A [`Peer`] plays in lockstep with others, and needs no host.
//!
//! Without the default feature `replica` it builds no script engine, and cannot be a replica of a
//! game that has a script.
//!
//! ```
//! use mordant_client::{Client, Status};
//! use mordant_protocol::Version;
//!
//! let mut client = Client::new(Version::Two, "Ada");
//! assert_eq!(client.poll_bytes()[..5], [0x11, 0x68, 0, 11, 0x00]); // the handshake
//! client.handle_bytes(&[0x11, 0x68, 0, 2, 0xF2, 0]); // "the host is exiting"
//! assert!(matches!(client.status(), Status::Ended(_)));
//! ```

mod army;
mod bot;
mod client;
mod clock;
mod event;
mod glide;
mod peer;
mod prediction;
mod redial;
mod replica;
mod view;

pub use bot::{Behaviour, Pilot, Swarm};
pub use client::{Client, Ending, Status, Traffic};
pub use event::Event;
pub use mordant_protocol::{GameOption, Listing, Member, RoomChoice, Roster, Seen};
pub use peer::{DropReason, Peer, PeerError, PeerOptions, Progress};
pub use replica::Desync;
pub use view::View;
