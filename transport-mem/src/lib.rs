//! The same bytes as on a socket, in memory: for bots, tests and a host inside a client.
//!
//! ```
//! use mordant_protocol::{Arrival, DEFAULT_QUEUE_BYTES, Link, Transport};
//!
//! let (mut transport, dialer) = mordant_transport_mem::listen(DEFAULT_QUEUE_BYTES);
//! let mut link = dialer.connect();
//! link.write(&[0x11, 0x68, 0, 1, 0xFA]);
//! let mut heard = false;
//! transport.poll(&mut |_, arrival| heard |= arrival == Arrival::Frame(&[0xFA]));
//! assert!(heard);
//! ```

mod lag;
mod pair;
mod pipes;
mod spool;

pub use lag::Lagged;
pub use pair::{PairedLink, pair};
#[doc(hidden)]
pub use pipes::ACCEPTS;
pub use pipes::{Dialer, MemLink, MemTransport, listen};
