//! The host's logic, as a state machine with no IO: it is given the time and what arrived, and
//! answers with what to send and what to store.
//!
//! ```text
//! transports ─► gateway ─► rooms ─┬─► frames ─► outbox ─► transports
//!                                 └─► inputs ─► journal ─┘ committed
//! ```
//!
//! The gateway has what belongs to the process, a room what belongs to one world, and `rooms`
//! what passes between worlds. [`Core`] joins them. This is a part of `mordant-host`, which exports what is promised of it.

mod account;
mod auth;
mod bequest;
#[doc(hidden)]
pub mod cluster;
mod commit;
mod counts;
mod crash;
mod driver;
mod feed;
mod gateway;
mod journal;
mod limits;
mod membership;
mod operator;
mod outbox;
mod parting;
mod peer;
mod receipts;
mod request;
mod room;
mod rooms;
mod script_log;
mod secret;
mod shared;
mod workers;

pub use self::account::Account;
pub use self::auth::{Auth, Ticket, Verifier};
pub use self::commit::{Commit, Logged, RoomChange, Run};
pub use self::counts::Counts;
pub use self::crash::{Crash, message_of};
pub use self::driver::{Core, Opening};
pub use self::feed::{CursorError, Feed};
pub use self::gateway::subscriber;
pub use self::limits::{Limits, is_within_rate};
pub use self::outbox::{Delivery, Output};
pub use self::parting::Parting;
pub use self::peer::{Door, DoorId, Peer};
pub use self::request::{Measure, Reply, Request, Target, Who};
pub use self::room::{Packed, Packing};
pub use self::rooms::{RoomStatus, UNTIMED, Whereabouts, try_reload};
pub use self::script_log::{ChatLine, ErrorTally, ScriptLog};
pub use self::secret::{ReplicaPolicy, Secret};
pub use self::shared::{
    FeedEvent, HostTick, Kept, Plan, Receipt, RoomId, RoomRecord, Row, RowKey, Stored, StoredRoom,
    Zone, traveller_in,
};
