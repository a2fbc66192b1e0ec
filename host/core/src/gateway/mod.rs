//! What belongs to the process: connections, the handshake, accounts and the limits on addresses.
//!
//! It knows a room only by [`Room`](crate::room::Room)'s few methods, and hears back through its
//! reports. A room knows nothing of the gateway.

mod accounts;
mod addresses;
mod arrivals;
mod connections;
mod handshake;
mod sanctions;

pub use self::accounts::Account;
pub(crate) use self::accounts::Accounts;
pub(crate) use self::connections::Gateway;
