//! A stream of bytes in binary WebSocket messages.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use async_tungstenite::WebSocketStream;
use async_tungstenite::tungstenite::error::ProtocolError;
use async_tungstenite::tungstenite::handshake::server::{Request, Response};
use async_tungstenite::tungstenite::http::{HeaderMap, StatusCode};
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::tungstenite::{Bytes, Error, Message};
use futures_lite::{AsyncRead, AsyncWrite, StreamExt};
use futures_sink::Sink;

use crate::wire::Stream;

/// The most in one message, either way: sixteen of the largest frames.
const MESSAGE_BYTES: usize = 16 * (4 + mordant_protocol::MAX_FRAME_BYTES);

fn config() -> Option<WebSocketConfig> {
    let most = Some(MESSAGE_BYTES);
    // By default each connection has buffers of 128 KiB, and no bound on what waits to be written.
    let config = WebSocketConfig::default().read_buffer_size(1024).write_buffer_size(0);
    Some(
        config.max_write_buffer_size(4 * MESSAGE_BYTES).max_message_size(most).max_frame_size(most),
    )
}

/// If `judge` refuses the request's headers, its reason is the body of a 403.
pub(crate) async fn accept(
    stream: Stream,
    judge: impl FnOnce(&HeaderMap) -> Result<(), String> + Unpin,
) -> io::Result<Stream> {
    let answer = |request: &Request, response: Response| {
        judge(request.headers()).map(|()| response).map_err(|why| {
            let refusal = Response::builder()
                .status(StatusCode::FORBIDDEN)
                .header("content-type", "text/plain; charset=utf-8")
                .header("x-content-type-options", "nosniff")
                .header("content-length", why.len());
            refusal.body(Some(why)).expect("the headers are valid")
        })
    };
    let opened = async_tungstenite::accept_hdr_async_with_config(stream, answer, config()).await;
    Ok(Messages::over(opened.map_err(to_io)?))
}

pub(crate) async fn connect(url: &str, stream: Stream) -> io::Result<Stream> {
    let opened = async_tungstenite::client_async_with_config(url, stream, config()).await;
    Ok(Messages::over(opened.map_err(to_io)?.0))
}

fn to_io(error: Error) -> io::Error {
    use ProtocolError::{HandshakeIncomplete, ResetWithoutClosingHandshake};
    match error {
        Error::Io(error) => error,
        Error::Protocol(HandshakeIncomplete | ResetWithoutClosingHandshake) => {
            ErrorKind::UnexpectedEof.into()
        }
        Error::Http(answer) if answer.status() == StatusCode::FORBIDDEN => {
            let body = String::from_utf8_lossy(answer.body().as_deref().unwrap_or_default());
            let why: String = body.chars().filter(|it| !it.is_control()).take(500).collect();
            io::Error::new(ErrorKind::PermissionDenied, format!("it refuses the connection: {why}"))
        }
        other => io::Error::new(ErrorKind::InvalidData, other),
    }
}

/// async-tungstenite's own `ByteReader` would pass on the contents of pings as data.
struct Messages {
    socket: WebSocketStream<Stream>,
    unread: Bytes,
    has_said_close: bool,
}

impl Messages {
    fn over(socket: WebSocketStream<Stream>) -> Stream {
        Box::new(Self { socket, unread: Bytes::new(), has_said_close: false })
    }

    fn socket(&mut self) -> Pin<&mut WebSocketStream<Stream>> {
        Pin::new(&mut self.socket)
    }
}

impl AsyncRead for Messages {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        if self.unread.is_empty() {
            match ready!(self.socket.poll_next(context)).transpose().map_err(to_io)? {
                Some(Message::Binary(bytes)) if !bytes.is_empty() => self.unread = bytes,
                Some(Message::Text(_)) => {
                    return Poll::Ready(Err(io::Error::new(
                        ErrorKind::InvalidData,
                        "a text message",
                    )));
                }
                Some(Message::Close(_)) | None => {
                    // The answer to a close goes out if there is room for it.
                    _ = self.socket().poll_flush(context);
                    return Poll::Ready(Ok(0));
                }
                // Each ping costs a write, so one ends this connection's turn.
                Some(_) => {
                    context.waker().wake_by_ref();
                    return Poll::Pending;
                }
            }
        }
        let size = buffer.len().min(self.unread.len());
        buffer[..size].copy_from_slice(&self.unread.split_to(size));
        Poll::Ready(Ok(size))
    }
}

impl AsyncWrite for Messages {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        ready!(self.socket().poll_ready(context)).map_err(to_io)?;
        let part = &bytes[..bytes.len().min(MESSAGE_BYTES)];
        self.socket().start_send(Message::binary(part.to_vec())).map_err(to_io)?;
        Poll::Ready(Ok(part.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.socket().poll_flush(context).map_err(to_io)
    }

    fn poll_close(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !self.has_said_close {
            ready!(self.socket().poll_close(context)).map_err(to_io)?;
            self.has_said_close = true;
        }
        Pin::new(self.socket.get_mut()).poll_close(context)
    }
}
