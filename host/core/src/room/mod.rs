//! What belongs to one world: its inputs, its tick, and what each of its clients is sent.
//! Start at `tick.rs`.

mod chat;
mod clients;
mod codec;
mod events;
mod inputs;
mod mailboxes;
mod pause;
mod receive;
mod replicas;
mod screening;
mod state;
mod tick;
mod views;

pub(crate) use self::events::NO_SUCH_TOKEN;
pub(crate) use self::receive::Reception;
pub use self::replicas::{Packed, Packing};
pub(crate) use self::state::{Entrant, Report, Role, Room};
