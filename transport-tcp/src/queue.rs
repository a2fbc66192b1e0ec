//! Bytes that a wire would not take yet.

use std::collections::VecDeque;

use mordant_protocol::CloseReason;

use crate::wire::Wire;

#[derive(Debug, Default)]
pub(crate) struct Queue {
    bytes: VecDeque<u8>,
    /// The wire has taken bytes that its socket has not.
    is_unflushed: bool,
}

impl Queue {
    pub(crate) fn is_empty(&self) -> bool {
        self.bytes.is_empty() && !self.is_unflushed
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Writes at once if nothing is waiting, and keeps the rest, up to `limit` bytes.
    pub(crate) fn send(
        &mut self,
        wire: &mut Wire,
        mut bytes: &[u8],
        limit: usize,
    ) -> Result<(), CloseReason> {
        if self.is_empty() {
            bytes = &bytes[wire.write(bytes)?..];
            self.is_unflushed = !wire.flush()?;
        }
        if self.bytes.len() + bytes.len() > limit {
            return Err(CloseReason::Overflow);
        }
        self.bytes.extend(bytes);
        Ok(())
    }

    /// Writes as much as the wire takes.
    pub(crate) fn flush(&mut self, wire: &mut Wire) -> Result<(), CloseReason> {
        if self.is_empty() {
            return Ok(());
        }
        while !self.bytes.is_empty()
            && let written @ 1.. = wire.write(self.bytes.as_slices().0)?
        {
            self.bytes.drain(..written);
        }
        self.is_unflushed = !wire.flush()?;
        if self.bytes.is_empty() {
            // One large burst should not cost its memory for the life of the connection.
            self.bytes.shrink_to_fit();
        }
        Ok(())
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes.into()
    }
}
