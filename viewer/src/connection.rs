//! The connection, kept alive by a thread of its own, so that a stalled window does not stall it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use mordant_client::{Client, Ending, Status};
use mordant_protocol::Version;
use mordant_transport_tcp::TcpLink;

/// A quarter of a frame.
const POLL: Duration = Duration::from_millis(4);

pub(crate) struct Connection(Arc<Mutex<(Client, Option<TcpLink>)>>);

impl Connection {
    /// Connects, and waits to be let in.
    pub(crate) fn open(addr: SocketAddr, name: &str) -> Result<Self> {
        let link = TcpLink::connect(addr)
            .with_context(|| format!("no server at {addr} (start one with `mordant serve`)"))?;
        let connection = Self(Arc::new(Mutex::new((Client::new(Version::Two, name), Some(link)))));
        let shared = Arc::downgrade(&connection.0);
        let start = Instant::now();
        thread::spawn(move || {
            while let Some(connection) = shared.upgrade().map(Self) {
                let redials =
                    |client: &mut Client| client.poll_redial(start.elapsed().as_millis() as u64);
                if connection.with(redials) {
                    connection.redial(addr);
                }
                drop(connection);
                thread::sleep(POLL);
            }
        });
        loop {
            match connection.with(|client| client.status().clone()) {
                Status::Playing => return Ok(connection),
                Status::Ended(Ending::Lost) => {
                    bail!("{addr} does not answer the handshake: is it a Mordant server?")
                }
                Status::Ended(ending) => bail!("{addr}: {ending}"),
                _ => thread::sleep(POLL),
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, (Client, Option<TcpLink>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Connecting can take seconds, so the window has the client meanwhile.
    fn redial(&self, addr: SocketAddr) {
        let new = TcpLink::connect(addr).ok();
        let (client, link) = &mut *self.lock();
        *link = new;
        if link.is_none() {
            client.handle_closed();
        }
    }

    /// Brings the client up to date, lends it, and sends what it then has to say. Do not draw or
    /// wait in `use_client`.
    pub(crate) fn with<T>(&self, use_client: impl FnOnce(&mut Client) -> T) -> T {
        let (client, link) = &mut *self.lock();
        link.iter_mut().for_each(|link| client.receive(link));
        let was_over = matches!(client.status(), Status::Ended(_));
        let result = use_client(client);
        link.take_if(|_| was_over);
        link.iter_mut().for_each(|link| client.send(link));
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
        server.write_all(&[&[0x11, 0x68, 0, 20, 0x80][..], &[1; 19]].concat()).unwrap();
        let _untouched = opening.join().unwrap();

        server.write_all(&[0x11, 0x68, 0, 5, 0xF8, 1, 2, 3, 4]).unwrap();
        let mut pong = [0; 9];
        server.read_exact(&mut pong).unwrap();
        assert_eq!(pong, [0x11, 0x68, 0, 5, 0xF9, 1, 2, 3, 4]);
    }
}
