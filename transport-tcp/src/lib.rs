//! The Mordant protocol on TCP sockets: plain, or inside WebSocket, TLS or both.
//!
//! A small write or read costs the kernel several microseconds, which is far more than the game
//! spends on a player. So there is no task or channel for a connection: smol's reactor notes
//! which sockets have something to read, and the host's own thread reads and writes them, once a
//! tick. Only the handshakes of TLS and WebSocket, and the last bytes of a connection, are left to
//! another thread.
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
mod endpoint;
mod linger;
mod link;
mod listener;
mod opening;
mod origin;
mod proxy;
mod queue;
mod tls;
mod websocket;
mod wire;

pub use address::{DEFAULT_ADDR, resolve};
pub use endpoint::Endpoint;
pub use link::TcpLink;
pub use listener::TcpTransport;
pub use origin::PageOrigin;
pub use proxy::Proxy;
pub use tls::Identity;
