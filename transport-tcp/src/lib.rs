//! The Mordant protocol on TCP sockets: plain, or inside WebSocket, TLS or both.
//!
//! A small write or read costs the kernel several microseconds, which is far more than the game
//! spends on a player. So there is no task or channel for a connection, and no call but those two. The
//! connections are in shards, each with a poll of its own that never needs arming again. The caller
//! runs a small port's only shard, and in a large one [each has a thread](TcpTransport::with_threads),
//! with which it trades one batch each way in a tick. The handshakes of TLS and WebSocket, and the
//! last bytes of a connection, are tasks of smol's.
//!
//! ```
//! use mordant_protocol::DEFAULT_QUEUE_BYTES;
//! use mordant_transport_tcp::{TcpLink, TcpTransport};
//!
//! let transport = TcpTransport::bind("127.0.0.1:0".parse()?, DEFAULT_QUEUE_BYTES)?;
//! let link = TcpLink::connect(transport.local_addr())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod background;
mod batch;
mod endpoint;
mod linger;
mod link;
mod listener;
mod opening;
mod origin;
mod proxy;
mod queue;
mod shard;
mod socket;
mod tls;
mod visit;
mod websocket;
mod wire;
mod worker;

pub use address::{DEFAULT_ADDR, resolve};
pub use endpoint::Endpoint;
pub use link::TcpLink;
pub use listener::TcpTransport;
pub use origin::PageOrigin;
pub use proxy::Proxy;
pub use tls::Identity;
#[doc(hidden)]
pub use visit::{Judge, Replayed, Visit};
