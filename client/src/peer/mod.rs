//! Lockstep with no host. `docs/lockstep.md` says why this is not built on GGRS.

mod desync;
mod member;
mod receive;
mod state;
mod tick;
mod wire;

pub use self::member::DropReason;
pub use self::state::{Peer, PeerError, PeerOptions, Progress};
