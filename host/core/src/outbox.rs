//! Bytes on their way out. A tick's frames are held until that tick is stored, so that nothing a
//! client has seen can be lost.

use std::collections::VecDeque;

use crate::limits::SLOW_DISK_TICKS;
use crate::peer::Peer;
use crate::shared::HostTick;

/// What a transport is to do with a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output<'a> {
    /// Send these frames.
    Send(&'a [u8]),
    /// Close it, once all is sent.
    Close,
}

/// The bytes for many clients, end to end in one buffer.
#[derive(Debug, Default)]
pub(crate) struct SendBuffer {
    bytes: Vec<u8>,
    /// Each one's bytes start where the one before ends.
    spans: Vec<Span>,
}

#[derive(Debug)]
struct Span {
    peer: Peer,
    end: usize,
    then_close: bool,
}

impl SendBuffer {
    /// Adds one write with all that `fill` appends, or none if that is nothing.
    #[inline]
    pub(crate) fn write(&mut self, peer: Peer, fill: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        fill(&mut self.bytes);
        if self.bytes.len() > start {
            self.spans.push(Span { peer, end: self.bytes.len(), then_close: false });
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Adds a connection's last words, and its end.
    pub(crate) fn close_with(&mut self, peer: Peer, fill: impl FnOnce(&mut Vec<u8>)) {
        fill(&mut self.bytes);
        self.spans.push(Span { peer, end: self.bytes.len(), then_close: true });
    }

    fn drain(&mut self, take: &mut impl FnMut(Peer, Output<'_>)) {
        let mut start = 0;
        for Span { peer, end, then_close } in self.spans.drain(..) {
            if end > start {
                take(peer, Output::Send(&self.bytes[start..end]));
            }
            if then_close {
                take(peer, Output::Close);
            }
            start = end;
        }
        // A crowd's first tick should not cost its memory for good.
        self.bytes.shrink_to(4 * self.bytes.len().max(1 << 20));
        self.bytes.clear();
    }
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    /// Refusals, pings and shutdown notices, which tell nothing of the world and do not wait.
    pub(crate) urgent: SendBuffer,
    /// The frames of the tick in progress.
    pub(crate) this_tick: SendBuffer,
    held: VecDeque<(HostTick, SendBuffer)>,
    released: HostTick,
    /// An emptied buffer, so that a steady tick allocates nothing.
    spare: SendBuffer,
    /// What has been handed to the transports.
    pub(crate) bytes_out: u64,
    pub(crate) writes: u64,
}

impl Outbox {
    /// Ends a tick's frames, and says whether there are any.
    pub(crate) fn seal(&mut self, tick: HostTick) -> bool {
        let audience = !self.this_tick.spans.is_empty();
        if audience {
            let next = std::mem::take(&mut self.spare);
            self.held.push_back((tick, std::mem::replace(&mut self.this_tick, next)));
        }
        audience
    }

    pub(crate) fn release(&mut self, up_to: HostTick) {
        self.released = up_to;
    }

    pub(crate) fn is_disk_slow(&self) -> bool {
        self.held.len() >= SLOW_DISK_TICKS
    }

    pub(crate) fn held_bytes(&self) -> usize {
        self.held.iter().map(|(_, buffer)| buffer.bytes.len()).sum()
    }

    pub(crate) fn drain(&mut self, mut take: impl FnMut(Peer, Output<'_>)) {
        let mut take = |peer, output: Output<'_>| {
            if let Output::Send(bytes) = output {
                self.bytes_out += bytes.len() as u64;
                self.writes += 1;
            }
            take(peer, output);
        };
        while let Some((_, mut buffer)) = self.held.pop_front_if(|(tick, _)| *tick <= self.released)
        {
            buffer.drain(&mut take);
            self.spare = buffer;
        }
        self.urgent.drain(&mut take);
    }
}
