//! All of a host's rooms, and what passes between them. Start at `tick.rs`.
//!
//! A player is in exactly one place: a room's world, a letter in a room's inbox, or the store of
//! those who are in no room. Each move is in the same commit as the ticks on both sides of it.

mod call_table;
mod calls;
mod codes;
mod directory;
mod draining;
mod keeping;
mod ledger;
mod matchmaking;
mod operator;
mod players;
mod post;
mod roster;
mod seating;
mod shares;
mod sharing;
mod tick;

pub(crate) use self::call_table::Callee;
pub(crate) use self::directory::Rooms;
pub(crate) use self::ledger::stranger;
pub(crate) use self::matchmaking::{Applicant, Destination};
pub use self::operator::{RoomStatus, try_reload};
pub use self::roster::Whereabouts;
pub use self::tick::UNTIMED;
