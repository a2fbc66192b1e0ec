//! A connection to a WebSocket port that asks for something else, such as a page.

use std::fmt;
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::pin::Pin;
use std::task::{Context, Poll};

use async_tungstenite::tungstenite::http::HeaderMap;
use futures_lite::{AsyncRead, AsyncReadExt, AsyncWrite};

use crate::wire::Stream;

/// Says what a WebSocket with these headers would be told: its client's address if a proxy has given
/// it, or a refusal.
pub type Judge = Box<dyn Fn(&HeaderMap) -> Result<Option<IpAddr>, String> + Send>;

/// The port no longer counts it or limits it.
pub struct Visit {
    /// From its first byte, inside any TLS.
    pub stream: Replayed,
    /// Its other end, which may be a proxy.
    pub peer: IpAddr,
    /// For each of its requests.
    pub judge: Judge,
}

/// A stream, after what has been read from it already.
pub struct Replayed {
    read: Vec<u8>,
    stream: Stream,
}

impl Replayed {
    /// Reads the head of a request. Says whether that is HTTP, and asks for no WebSocket.
    pub(crate) async fn sniff(mut stream: Stream) -> io::Result<(Self, bool)> {
        let (mut read, mut buffer) = (Vec::new(), [0; 2048]);
        loop {
            let size = stream.read(&mut buffer).await?;
            // A head ends with a line, and one that drips in is not parsed for each byte.
            let is_due = read.is_empty() || buffer[..size].contains(&b'\n');
            read.extend(&buffer[..size]);
            let mut headers = [httparse::EMPTY_HEADER; 100];
            let mut request = httparse::Request::new(&mut headers);
            let is_socket = |it: &httparse::Header<'_>| {
                it.name.eq_ignore_ascii_case("upgrade")
                    && it.value.eq_ignore_ascii_case(b"websocket")
            };
            let is_visit = match is_due.then(|| request.parse(&read)) {
                _ if size == 0 => return Err(ErrorKind::UnexpectedEof.into()),
                None | Some(Ok(httparse::Status::Partial)) => continue,
                Some(parsed) => parsed.is_ok() && !request.headers.iter().any(is_socket),
            };
            return Ok((Self { read, stream }, is_visit));
        }
    }
}

impl AsyncRead for Replayed {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        if self.read.is_empty() {
            return Pin::new(&mut self.stream).poll_read(context, buffer);
        }
        let size = buffer.len().min(self.read.len());
        buffer[..size].copy_from_slice(&self.read[..size]);
        self.read = self.read.split_off(size);
        Poll::Ready(Ok(size))
    }
}

impl AsyncWrite for Replayed {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_close(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_close(context)
    }
}

impl fmt::Debug for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replayed").finish_non_exhaustive()
    }
}

impl fmt::Debug for Visit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visit").field("peer", &self.peer).finish_non_exhaustive()
    }
}
