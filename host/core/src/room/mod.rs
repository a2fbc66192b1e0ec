//! What belongs to one world: its inputs, its tick, and what each of its clients is sent.
//! Start at `tick.rs`.

mod chat;
mod clients;
mod codec;
mod events;
mod hits;
mod inbox;
mod inputs;
mod mailboxes;
mod pause;
mod receive;
mod replicas;
mod screening;
mod state;
mod tick;
mod views;

pub(crate) use self::clients::Client;
pub(crate) use self::events::{NO_SUCH_TOKEN, code_for};
pub(crate) use self::inbox::Envelope;
pub(crate) use self::receive::Reception;
pub use self::replicas::{Packed, Packing};
pub(crate) use self::state::{Mail, Report, Role, Room};
pub(crate) use self::tick::TickContext;
pub(crate) use self::views::Workspace;
