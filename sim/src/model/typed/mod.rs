//! A game's own types, through serde: as a [`Value`](super::Value), and as a hash.

mod error;
mod fold;
mod forms;
mod guess;
mod read;

pub use self::error::ValueError;
pub(crate) use self::forms::Digest;
pub(crate) use self::guess::guess;
