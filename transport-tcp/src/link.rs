//! A client's socket.

use std::cell::RefCell;
use std::io;
use std::net::{TcpListener, TcpStream};
use std::sync::{Mutex, PoisonError};
use std::task::Waker;
use std::time::Duration;

use async_io::Timer;
use futures_lite::FutureExt;
use mordant_protocol::Link;

use crate::endpoint::Endpoint;
use crate::queue::Queue;
use crate::wire::{Intake, Opened, Wire};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Minutes of commands. A host that takes none of them for so long is gone.
const QUEUE_BYTES: usize = 256 << 10;

/// Reads in one call, so that a host that never stops talking cannot hold the caller.
const READS_PER_CALL: usize = 256;

thread_local! {
    /// One for all links, of which a crowd of bots has thousands.
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; 64 << 10]);
}

/// A client's connection to a host. Dropping it closes the socket.
#[derive(Debug)]
pub struct TcpLink {
    /// It is never locked. This makes the link `Sync`, as engines want of what they hold.
    wire: Mutex<Wire>,
    queue: Queue,
    broken: bool,
}

const _: fn() -> &'static (dyn Send + Sync) = || &None::<TcpLink>;

impl TcpLink {
    /// Connects. This alone blocks: for up to five seconds, and as long again for the handshakes of
    /// TLS and WebSocket. If the host fails those, the error's kind is `InvalidData`.
    pub fn connect(host: impl Into<Endpoint>) -> io::Result<Self> {
        let (host, waker) = (host.into(), Waker::noop().clone());
        let socket = unblocked(TcpStream::connect_timeout(&host.addr, CONNECT_TIMEOUT)?)?;
        let wire = match host.url {
            None => Wire::plain(socket),
            Some(_) => async_io::block_on(
                Wire::layered(socket, waker, 1, |socket| async {
                    Ok(Opened { stream: host.open(Box::new(socket)).await?, forwarded: None })
                })
                .opened()
                .or(async {
                    Timer::after(CONNECT_TIMEOUT).await;
                    Err(io::Error::new(io::ErrorKind::TimedOut, "it does not answer the handshake"))
                }),
            )?,
        };
        Ok(Self::on(wire))
    }

    /// Takes a listener's next connection, as one peer does another's. It blocks if the listener does.
    pub fn accept(listener: &TcpListener) -> io::Result<Self> {
        Ok(Self::on(Wire::plain(unblocked(listener.accept()?.0)?)))
    }

    fn on(wire: Wire) -> Self {
        Self { wire: wire.into(), queue: Queue::default(), broken: false }
    }
}

fn unblocked(socket: TcpStream) -> io::Result<mio::net::TcpStream> {
    socket.set_nodelay(true)?;
    socket.set_nonblocking(true)?;
    Ok(mio::net::TcpStream::from_std(socket))
}

impl Link for TcpLink {
    fn write(&mut self, bytes: &[u8]) {
        let wire = self.wire.get_mut().unwrap_or_else(PoisonError::into_inner);
        self.broken = self.broken || self.queue.send(wire, bytes, QUEUE_BYTES).is_err();
    }

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool {
        let wire = self.wire.get_mut().unwrap_or_else(PoisonError::into_inner);
        self.broken = self.broken || self.queue.flush(wire).is_err();
        // Even a broken socket is read: the host's last words say why it closed.
        BUFFER.with_borrow_mut(|buffer| {
            for _ in 0..READS_PER_CALL {
                let Ok(Intake { filled, has_more, .. }) = wire.read(buffer) else {
                    return false;
                };
                if filled > 0 {
                    take(&buffer[..filled]);
                }
                if !has_more {
                    break;
                }
            }
            !self.broken
        })
    }
}
