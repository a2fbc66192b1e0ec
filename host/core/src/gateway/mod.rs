//! What belongs to the process: connections, the handshake, accounts and the limits on addresses.
//!
//! It knows the rooms only by a few methods of [`Rooms`](crate::rooms::Rooms), and hears back
//! through their reports. They know nothing of the gateway.

mod accounts;
mod addresses;
mod arrivals;
mod connections;
mod handshake;
mod requests;
mod router;
mod routing;
mod sanctions;
mod tickets;

pub(crate) use self::accounts::Accounts;
pub use self::addresses::subscriber;
pub(crate) use self::connections::Gateway;
pub(crate) use self::tickets::{check_subject, default_name};
