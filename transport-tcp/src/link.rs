//! A client's socket.

use std::cell::RefCell;
use std::io::{self, Read};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use mordant_protocol::Link;

use crate::queue::{Queue, is_passing};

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
    socket: TcpStream,
    queue: Queue,
    broken: bool,
}

impl TcpLink {
    /// Connects. This alone blocks, for up to five seconds.
    pub fn connect(host: SocketAddr) -> io::Result<Self> {
        let socket = TcpStream::connect_timeout(&host, CONNECT_TIMEOUT)?;
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, queue: Queue::default(), broken: false })
    }
}

impl Link for TcpLink {
    fn write(&mut self, bytes: &[u8]) {
        self.broken = self.broken || self.queue.send(&self.socket, bytes, QUEUE_BYTES).is_err();
    }

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool {
        self.broken = self.broken || self.queue.flush(&self.socket).is_err();
        // Even a broken socket is read: the host's last words say why it closed.
        BUFFER.with_borrow_mut(|buffer| {
            for _ in 0..READS_PER_CALL {
                match self.socket.read(buffer) {
                    Ok(0) => return false,
                    Ok(size) => {
                        take(&buffer[..size]);
                        if size < buffer.len() {
                            break;
                        }
                    }
                    Err(error) if is_passing(&error) => break,
                    Err(_) => return false,
                }
            }
            !self.broken
        })
    }
}
