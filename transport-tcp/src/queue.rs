//! Bytes that a socket would not take yet.

use std::collections::VecDeque;
use std::io::{ErrorKind, Write};
use std::net::TcpStream;

use mordant_protocol::CloseReason;

#[derive(Debug, Default)]
pub(crate) struct Queue(VecDeque<u8>);

impl Queue {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Writes at once if nothing is waiting, and keeps the rest, up to `limit` bytes.
    pub(crate) fn send(
        &mut self,
        socket: &TcpStream,
        bytes: &[u8],
        limit: usize,
    ) -> Result<(), CloseReason> {
        let rest = if self.is_empty() { &bytes[write_some(socket, bytes)?..] } else { bytes };
        if self.0.len() + rest.len() > limit {
            return Err(CloseReason::Overflow);
        }
        self.0.extend(rest);
        Ok(())
    }

    /// Writes as much as the socket takes.
    pub(crate) fn flush(&mut self, socket: &TcpStream) -> Result<(), CloseReason> {
        while !self.is_empty() {
            match write_some(socket, self.0.as_slices().0)? {
                0 => return Ok(()),
                written => drop(self.0.drain(..written)),
            }
        }
        // One large burst should not cost its memory for the life of the connection.
        self.0.shrink_to_fit();
        Ok(())
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.0.into()
    }
}

fn write_some(mut socket: &TcpStream, bytes: &[u8]) -> Result<usize, CloseReason> {
    match socket.write(bytes) {
        Err(error) if is_passing(&error) => Ok(0),
        written => written.map_err(|_| CloseReason::Ended),
    }
}

/// Whether the same call may work later.
pub(crate) fn is_passing(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
