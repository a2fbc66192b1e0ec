//! The socket under a connection's layers. A task waits for it on smol's reactor. In between the
//! handshakes and the close there is no task: its owner knows when to read, and nothing waits.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::task::{Context, Poll, ready};

use async_io::Async;
use futures_lite::{AsyncRead, AsyncWrite};
use mio::net::TcpStream;

/// Whether a read that leaves room in its buffer has emptied the socket, so that more bytes will
/// bring a new event. That saves the read that would only fail.
pub(crate) const SHORT_READ_DRAINS: bool = cfg!(unix);

/// Has the acknowledgement of what is about to be read wait for the tick's frames. Linux would often send
/// a packet for that alone, which costs twice what the read does.
pub(crate) fn delay_ack(_stream: &TcpStream) {
    // If the socket is broken, the read says so.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(_stream).set_tcp_quickack(false).ok();
}

/// What a socket's owner and the lowest layer share.
#[derive(Debug)]
pub(crate) struct Socket {
    pub(crate) stream: TcpStream,
    /// What may still be read. A layer can take in any number of bytes for one that it passes on, so
    /// its work is bounded from below.
    ration: AtomicUsize,
    has_task: AtomicBool,
    is_drained: AtomicBool,
    /// The layers have asked for more than there was.
    is_starved: AtomicBool,
}

impl Socket {
    /// For a task, which may read `ration` bytes.
    pub(crate) fn new(stream: TcpStream, ration: usize) -> (Arc<Self>, Rationed) {
        let socket = Arc::new(Self {
            stream,
            ration: ration.into(),
            has_task: true.into(),
            is_drained: false.into(),
            is_starved: false.into(),
        });
        (socket.clone(), Rationed { socket, reactor: None })
    }

    /// Lets so many more bytes be read, by a task or else at once.
    pub(crate) fn renew(&self, ration: usize, has_task: bool) {
        self.ration.store(ration, Relaxed);
        self.has_task.store(has_task, Relaxed);
        self.is_drained.store(false, Relaxed);
        self.is_starved.store(false, Relaxed);
    }

    pub(crate) fn ration(&self) -> usize {
        self.ration.load(Relaxed)
    }

    pub(crate) fn is_starved(&self) -> bool {
        self.is_starved.load(Relaxed)
    }
}

#[cfg(unix)]
impl std::os::fd::AsFd for Socket {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

#[cfg(windows)]
impl std::os::windows::io::AsSocket for Socket {
    fn as_socket(&self) -> std::os::windows::io::BorrowedSocket<'_> {
        self.stream.as_socket()
    }
}

type Registered = Async<Arc<Socket>>;

/// The lowest layer. With its ration spent, it wakes nobody: whoever renews that reads again.
pub(crate) struct Rationed {
    socket: Arc<Socket>,
    /// Only from when a task first has to wait.
    reactor: Option<Registered>,
}

impl Rationed {
    pub(crate) fn socket(&self) -> Arc<Socket> {
        self.socket.clone()
    }

    /// Waits for bytes, and leaves them in the socket.
    pub(crate) async fn peek(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        std::future::poll_fn(|it| self.poll(it, Async::poll_readable, |it| it.peek(buffer))).await
    }

    fn poll(
        &mut self,
        context: &mut Context<'_>,
        poll_ready: fn(&Registered, &mut Context<'_>) -> Poll<io::Result<()>>,
        mut call: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> Poll<io::Result<usize>> {
        let has_task = self.socket.has_task.load(Relaxed);
        self.reactor.take_if(|_| !has_task);
        loop {
            match call(&self.socket.stream) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return Poll::Ready(outcome),
            }
            match &self.reactor {
                _ if !has_task => return Poll::Pending,
                Some(reactor) => ready!(poll_ready(reactor, context))?,
                None => self.reactor = Some(Async::new_nonblocking(self.socket.clone())?),
            }
        }
    }
}

impl AsyncRead for Rationed {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let ration = self.socket.ration();
        let room = buffer.len().min(ration);
        if room == 0 {
            return Poll::Pending;
        }
        let read = match self.socket.is_drained.load(Relaxed) {
            true => Poll::Pending,
            false => {
                self.poll(context, Async::poll_readable, |mut it| it.read(&mut buffer[..room]))
            }
        };
        let socket = &self.socket;
        socket.is_starved.store(read.is_pending(), Relaxed);
        let size = ready!(read)?;
        socket.ration.store(ration - size, Relaxed);
        let is_short = (1..room).contains(&size) && !socket.has_task.load(Relaxed);
        socket.is_drained.store(SHORT_READ_DRAINS && is_short, Relaxed);
        Poll::Ready(Ok(size))
    }
}

impl AsyncWrite for Rationed {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll(context, Async::poll_writable, |mut it| it.write(bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(self.socket.stream.shutdown(Shutdown::Write))
    }
}
