//! The connection, kept alive by a thread of its own, so that a stalled window does not stall it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use mordant_client::{Client, Status};
use mordant_protocol::Version;
use mordant_transport_tcp::TcpLink;

/// A quarter of a frame.
const POLL: Duration = Duration::from_millis(4);

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Connection(Arc<Mutex<(Client, TcpLink)>>);

impl Connection {
    /// Connects, and waits to be let in.
    pub(crate) fn open(addr: SocketAddr, name: &str) -> Result<Self> {
        let link = TcpLink::connect(addr)
            .with_context(|| format!("no server at {addr} (start one with `mordant serve`)"))?;
        let connection = Self(Arc::new(Mutex::new((Client::new(Version::Two, name), link))));
        let shared = Arc::downgrade(&connection.0);
        thread::spawn(move || {
            while let Some(connection) = shared.upgrade().map(Self) {
                connection.with(|_| ());
                drop(connection);
                thread::sleep(POLL);
            }
        });
        let start = Instant::now();
        while start.elapsed() < HANDSHAKE_TIME {
            match connection.with(|client| client.status().clone()) {
                Status::Playing => return Ok(connection),
                Status::Ended(ending) => bail!("{addr}: {ending}"),
                _ => thread::sleep(POLL),
            }
        }
        bail!("{addr} does not answer the handshake: is it a Mordant server?")
    }

    /// Brings the client up to date, lends it, and sends what it then has to say. Do not draw or
    /// wait in `use_client`.
    pub(crate) fn with<T>(&self, use_client: impl FnOnce(&mut Client) -> T) -> T {
        let (client, link) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        client.receive(link);
        let result = use_client(client);
        client.send(link);
        result
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_ping_is_answered_while_the_window_does_nothing() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let addr = listener.local_addr().unwrap();
        let opening = thread::spawn(move || Connection::open(addr, "").unwrap());
        let (mut server, _) = listener.accept().unwrap();
        server.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        server.read_exact(&mut [0; 12]).unwrap();
        server.write_all(&[0x11, 0x68, 0, 3, 0x80, 1, 1]).unwrap();
        let _untouched = opening.join().unwrap();

        server.write_all(&[0x11, 0x68, 0, 5, 0xF8, 1, 2, 3, 4]).unwrap();
        let mut pong = [0; 9];
        server.read_exact(&mut pong).unwrap();
        assert_eq!(pong, [0x11, 0x68, 0, 5, 0xF9, 1, 2, 3, 4]);
    }
}
