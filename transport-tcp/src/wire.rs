//! One socket, with whatever is layered on it, used without blocking.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Shutdown, TcpStream};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker, ready};

use async_io::Async;
use futures_lite::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, FutureExt};
use mordant_protocol::CloseReason;
use smol::Task;

/// What all handshakes of one connection may read. Browsers send a few kilobytes.
const HANDSHAKE_BYTES: usize = 64 << 10;

/// What is read and thrown away after a close: more than the kernel holds for a socket.
const LINGER_BYTES: usize = 16 << 20;

/// The layers may take in this many bytes for each that they pass on, and so many more in a read.
/// The rest is padding, such as empty fragments: it costs the reader time, and no limit on frames
/// sees it. Too much of it ends the connection.
const BYTES_PER_BYTE: usize = 3;
const SPARE_BYTES: usize = 1024;
const PADDING_BYTES: usize = 256 << 10;

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub(crate) type Stream = Box<dyn Duplex>;

/// A stream whose handshakes have ended.
pub(crate) struct Opened {
    pub(crate) stream: Stream,
    /// Its client's address, if a proxy has given it.
    pub(crate) forwarded: Option<IpAddr>,
}

pub(crate) struct Wire {
    state: State,
    /// Rung when there is something to read.
    waker: Waker,
    padding: usize,
    /// From the end of the handshakes until it is taken.
    pub(crate) forwarded: Option<IpAddr>,
}

enum State {
    Plain(Async<TcpStream>),
    Opening(Task<io::Result<Opened>>, Ration),
    Layered(Stream, Ration),
    Failed(CloseReason),
}

/// What may still be read from a socket. A layer can take in any number of bytes for one that it
/// passes on, so its work is bounded from below.
type Ration = Arc<AtomicUsize>;

impl Wire {
    pub(crate) fn plain(socket: Async<TcpStream>, waker: Waker) -> Self {
        Self { state: State::Plain(socket), waker, padding: 0, forwarded: None }
    }

    /// Runs the handshakes on another thread. Until they end, it has nothing to read and no room.
    pub(crate) fn layered<F>(
        socket: Async<TcpStream>,
        waker: Waker,
        open: impl FnOnce(Rationed) -> F,
    ) -> Self
    where
        F: Future<Output = io::Result<Opened>> + Send + 'static,
    {
        let ration = Ration::new(HANDSHAKE_BYTES.into());
        let task = smol::spawn(open(Rationed(socket, ration.clone())));
        Self { state: State::Opening(task, ration), waker, padding: 0, forwarded: None }
    }

    pub(crate) fn is_opening(&self) -> bool {
        matches!(self.state, State::Opening(..))
    }

    /// Waits for the handshakes.
    pub(crate) async fn opened(mut self) -> io::Result<Self> {
        if let State::Opening(task, ration) = self.state {
            self.state = State::Layered(task.await?.stream, ration);
        }
        Ok(self)
    }

    #[inline]
    fn advance(&mut self) {
        if let State::Opening(task, ration) = &mut self.state
            && let Poll::Ready(opened) = task.poll(&mut Context::from_waker(&self.waker))
        {
            self.state = match opened {
                Ok(Opened { stream, forwarded }) => {
                    self.forwarded = forwarded;
                    State::Layered(stream, ration.clone())
                }
                Err(error) => State::Failed(reason(&error)),
            };
        }
    }

    /// Takes at most a buffer's worth from the socket. Returns how much of the buffer it has
    /// filled, and whether more may be waiting.
    #[inline]
    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> Result<(usize, bool), CloseReason> {
        self.advance();
        match &mut self.state {
            State::Plain(socket) => match done(socket.get_ref().read(buffer))? {
                Some(0) => Err(CloseReason::Ended),
                size => Ok((size.unwrap_or(0), size == Some(buffer.len()))),
            },
            State::Opening(..) => Ok((0, false)),
            State::Failed(why) => Err(*why),
            State::Layered(stream, ration) => {
                ration.store(buffer.len(), Relaxed);
                let (context, mut filled) = (&mut Context::from_waker(&self.waker), 0);
                while filled < buffer.len() {
                    let why = match Pin::new(&mut *stream).poll_read(context, &mut buffer[filled..])
                    {
                        Poll::Pending => {
                            let left = ration.load(Relaxed);
                            self.padding = (self.padding + buffer.len() - left)
                                .saturating_sub(BYTES_PER_BYTE * filled + SPARE_BYTES);
                            if self.padding <= PADDING_BYTES {
                                return Ok((filled, left == 0));
                            }
                            CloseReason::BadHeader
                        }
                        Poll::Ready(Ok(0)) => CloseReason::Ended,
                        Poll::Ready(Err(error)) => reason(&error),
                        Poll::Ready(Ok(size)) => {
                            filled += size;
                            continue;
                        }
                    };
                    self.state = State::Failed(why);
                    return Ok((filled, true));
                }
                self.padding = 0;
                Ok((filled, true))
            }
        }
    }

    /// After a read, has the waker rung when there is reason for another.
    #[inline]
    pub(crate) fn ring_when_readable(&self, has_more: bool) {
        // The first call takes note of the event that brought us here, and the second registers
        // again. A layer has registered by itself.
        let context = &mut Context::from_waker(&self.waker);
        let is_ready = |socket: &Async<_>| (0..2).all(|_| socket.poll_readable(context).is_ready());
        if has_more || self.socket().is_some_and(is_ready) {
            self.waker.wake_by_ref();
        }
    }

    fn socket(&self) -> Option<&Async<TcpStream>> {
        if let State::Plain(socket) = &self.state { Some(socket) } else { None }
    }

    /// Writes as much as there is room for, and says how much that was.
    #[inline]
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<usize, CloseReason> {
        let (stream, mut written) = match &mut self.state {
            State::Plain(socket) => return Ok(done(socket.get_ref().write(bytes))?.unwrap_or(0)),
            State::Layered(stream, _) => (stream, 0),
            // The next read finds out which it is.
            State::Opening(..) | State::Failed(_) => return Ok(0),
        };
        let context = &mut Context::from_waker(&self.waker);
        while written < bytes.len()
            && let Poll::Ready(size) = Pin::new(&mut *stream).poll_write(context, &bytes[written..])
        {
            written += size.ok().filter(|size| *size > 0).ok_or(CloseReason::Ended)?;
        }
        Ok(written)
    }

    /// Moves what the layers hold to the socket, and says whether that was all.
    #[inline]
    pub(crate) fn flush(&mut self) -> Result<bool, CloseReason> {
        let State::Layered(stream, _) = &mut self.state else { return Ok(true) };
        let flushed = Pin::new(stream).poll_flush(&mut Context::from_waker(&self.waker));
        Ok(flushed.map_err(|_| CloseReason::Ended)?.is_ready())
    }

    /// Sends the last bytes, and then reads until the other end closes: closing a socket with
    /// unread bytes resets it, and those last bytes would be lost.
    pub(crate) async fn finish(self, last: Vec<u8>) -> io::Result<()> {
        let mut stream: Stream = match self.opened().await?.state {
            State::Plain(socket) => Box::new(Rationed(socket, Ration::new(LINGER_BYTES.into()))),
            State::Layered(stream, ration) => {
                ration.store(LINGER_BYTES, Relaxed);
                stream
            }
            State::Opening(..) | State::Failed(_) => return Ok(()),
        };
        stream.write_all(&last).await?;
        stream.close().await?;
        while stream.read(&mut [0; 1024]).await? > 0 {
            futures_lite::future::yield_now().await;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Wire {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Wire").field("socket", &self.socket()).finish_non_exhaustive()
    }
}

/// Whether the same call may work later.
pub(crate) fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

fn done(outcome: io::Result<usize>) -> Result<Option<usize>, CloseReason> {
    match outcome {
        Err(error) if is_passing(&error) => Ok(None),
        other => other.map(Some).map_err(|_| CloseReason::Ended),
    }
}

fn reason(error: &io::Error) -> CloseReason {
    match error.kind() {
        ErrorKind::InvalidData => {}
        ErrorKind::PermissionDenied => return CloseReason::Refused,
        _ => return CloseReason::Ended,
    }
    tracing::debug!("a connection broke the rules of TLS or WebSocket: {:?}", error.to_string());
    CloseReason::BadHeader
}

/// With its ration spent, it wakes nobody: whoever renews that reads again.
pub(crate) struct Rationed(Async<TcpStream>, Ration);

impl Rationed {
    pub(crate) fn socket(&self) -> &Async<TcpStream> {
        &self.0
    }
}

impl AsyncRead for Rationed {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let room = buffer.len().min(self.1.load(Relaxed));
        if room == 0 {
            return Poll::Pending;
        }
        let size = ready!(Pin::new(&mut &self.0).poll_read(context, &mut buffer[..room]))?;
        self.1.fetch_sub(size, Relaxed);
        Poll::Ready(Ok(size))
    }
}

impl AsyncWrite for Rationed {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut &self.0).poll_write(context, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(self.0.get_ref().shutdown(Shutdown::Write))
    }
}
