//! One socket, with whatever is layered on it, used without blocking.

use std::io::{self, ErrorKind, Read, Write};
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use futures_lite::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, FutureExt};
use mio::net::TcpStream;
use mordant_protocol::CloseReason;
use smol::Task;

use crate::background;
use crate::socket::{Rationed, SHORT_READ_DRAINS, Socket, delay_ack};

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

/// What one read has done.
#[derive(Default)]
pub(crate) struct Intake {
    /// How much of the buffer it has filled.
    pub(crate) filled: usize,
    /// What it has taken from the socket.
    pub(crate) taken: usize,
    /// Whether another may give more, though nothing new arrives.
    pub(crate) has_more: bool,
}

pub(crate) struct Wire {
    state: State,
    padding: usize,
    /// From the end of the handshakes until it is taken.
    pub(crate) forwarded: Option<IpAddr>,
}

enum State {
    Plain(TcpStream),
    Opening(Task<io::Result<Opened>>, Arc<Socket>, Waker),
    Layered(Stream, Arc<Socket>),
    Failed(CloseReason),
}

impl Wire {
    pub(crate) fn plain(socket: TcpStream) -> Self {
        Self { state: State::Plain(socket), padding: 0, forwarded: None }
    }

    /// Runs the handshakes on one of so many other `threads`. Until they end, it has nothing to read
    /// and no room. If it is read meanwhile, their end wakes the `waker`.
    pub(crate) fn layered<F>(
        socket: TcpStream,
        waker: Waker,
        threads: usize,
        open: impl FnOnce(Rationed) -> F,
    ) -> Self
    where
        F: Future<Output = io::Result<Opened>> + Send + 'static,
    {
        let (socket, rationed) = Socket::new(socket, HANDSHAKE_BYTES);
        let task = background::spawn(threads, open(rationed));
        Self { state: State::Opening(task, socket, waker), padding: 0, forwarded: None }
    }

    pub(crate) fn is_opening(&self) -> bool {
        matches!(self.state, State::Opening(..))
    }

    /// Waits for the handshakes.
    pub(crate) async fn opened(mut self) -> io::Result<Self> {
        if let State::Opening(task, socket, _) = self.state {
            self.state = State::Layered(task.await?.stream, socket.clone());
            socket.renew(0, false);
        }
        Ok(self)
    }

    #[inline]
    fn advance(&mut self) {
        if let State::Opening(task, socket, waker) = &mut self.state
            && let Poll::Ready(opened) = task.poll(&mut Context::from_waker(waker))
        {
            self.state = match opened {
                Ok(Opened { stream, forwarded }) => {
                    self.forwarded = forwarded;
                    State::Layered(stream, socket.clone())
                }
                Err(error) => State::Failed(reason(&error)),
            };
        }
    }

    /// Takes at most a buffer's worth from the socket.
    #[inline]
    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> Result<Intake, CloseReason> {
        self.advance();
        let (stream, socket) = match &mut self.state {
            State::Plain(socket) => {
                delay_ack(socket);
                return match done(socket.read(buffer))? {
                    Some(0) => Err(CloseReason::Ended),
                    Some(size) => {
                        let has_more = size == buffer.len() || !SHORT_READ_DRAINS;
                        Ok(Intake { filled: size, taken: size, has_more })
                    }
                    None => Ok(Intake::default()),
                };
            }
            State::Opening(..) => return Ok(Intake::default()),
            State::Failed(why) => return Err(*why),
            State::Layered(stream, socket) => (stream, socket),
        };
        delay_ack(&socket.stream);
        socket.renew(buffer.len(), false);
        let (mut filled, mut failure) = (0, None);
        while filled < buffer.len() && failure.is_none() {
            match Pin::new(&mut *stream).poll_read(&mut no_task(), &mut buffer[filled..]) {
                Poll::Pending => break,
                Poll::Ready(Ok(0)) => failure = Some(CloseReason::Ended),
                Poll::Ready(Ok(size)) => filled += size,
                Poll::Ready(Err(error)) => failure = Some(reason(&error)),
            }
        }
        let (taken, is_starved) = (buffer.len() - socket.ration(), socket.is_starved());
        self.padding = (self.padding + taken).saturating_sub(BYTES_PER_BYTE * filled + SPARE_BYTES);
        let failure = failure.or((self.padding > PADDING_BYTES).then_some(CloseReason::BadHeader));
        if let Some(why) = failure {
            self.state = State::Failed(why);
        }
        let has_more = !is_starved || filled == buffer.len() || failure.is_some();
        Ok(Intake { filled, taken, has_more })
    }

    /// Writes as much as there is room for, and says how much that was.
    #[inline]
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<usize, CloseReason> {
        let (stream, mut written) = match &mut self.state {
            State::Plain(socket) => return Ok(done(socket.write(bytes))?.unwrap_or(0)),
            State::Layered(stream, _) => (stream, 0),
            // The next read finds out which it is.
            State::Opening(..) | State::Failed(_) => return Ok(0),
        };
        let context = &mut no_task();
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
        Ok(Pin::new(stream).poll_flush(&mut no_task()).map_err(|_| CloseReason::Ended)?.is_ready())
    }

    /// Sends the last bytes, and then reads until the other end closes: closing a socket with
    /// unread bytes resets it, and those last bytes would be lost.
    pub(crate) async fn finish(self, last: Vec<u8>) -> io::Result<()> {
        let mut stream: Stream = match self.opened().await?.state {
            State::Plain(socket) => Box::new(Socket::new(socket, LINGER_BYTES).1),
            State::Layered(stream, socket) => {
                socket.renew(LINGER_BYTES, true);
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

fn no_task() -> Context<'static> {
    Context::from_waker(Waker::noop())
}

impl std::fmt::Debug for Wire {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Wire").field("is_opening", &self.is_opening()).finish_non_exhaustive()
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
