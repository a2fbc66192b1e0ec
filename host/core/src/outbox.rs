//! Bytes on their way out. A tick's frames are held until that tick is stored, so that nothing a
//! client has seen can be lost.

use std::collections::VecDeque;
use std::ops::Range;

use mordant_protocol::ConnId;

use crate::limits::SLOW_DISK_TICKS;
use crate::peer::{DoorId, Peer};
use crate::shared::HostTick;

/// What a transport is to do with a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output<'a> {
    /// Send these frames.
    Send(&'a [u8]),
    /// Close it, once all is sent.
    Close,
}

/// What one door's transport is to do next.
#[derive(Clone, Copy, Debug)]
pub struct Delivery<'a> {
    /// Whose.
    pub door: DoorId,
    /// With `spans`, what `Transport::send_batch` takes.
    pub bytes: &'a [u8],
    /// Each connection's frames.
    pub spans: &'a [(ConnId, Range<usize>)],
    /// A connection to close after that.
    pub then_close: Option<ConnId>,
}

impl Delivery<'_> {
    /// The same, one connection at a time.
    pub(crate) fn each(self, take: &mut impl FnMut(Peer, Output<'_>)) {
        let peer = |conn| Peer { door: self.door, conn };
        for (conn, span) in self.spans {
            take(peer(*conn), Output::Send(&self.bytes[span.clone()]));
        }
        self.then_close.into_iter().for_each(|conn| take(peer(conn), Output::Close));
    }
}

/// The bytes for many clients, end to end in one buffer.
#[derive(Debug, Default)]
pub(crate) struct SendBuffer {
    bytes: Vec<u8>,
    doors: Vec<DoorSpans>,
}

#[derive(Debug, Default)]
struct DoorSpans {
    spans: Vec<(ConnId, Range<usize>)>,
    /// Each with the number of spans that come before it.
    closes: Vec<(usize, ConnId)>,
}

impl SendBuffer {
    #[inline]
    fn door(&mut self, door: DoorId) -> &mut DoorSpans {
        if self.doors.len() <= door.0 as usize {
            self.doors.resize_with(door.0 as usize + 1, DoorSpans::default);
        }
        &mut self.doors[door.0 as usize]
    }

    /// Adds one write with all that `fill` appends, or none if that is nothing.
    #[inline]
    pub(crate) fn write(&mut self, peer: Peer, fill: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        fill(&mut self.bytes);
        let span = start..self.bytes.len();
        if !span.is_empty() {
            self.door(peer.door).spans.push((peer.conn, span));
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    fn is_empty(&self) -> bool {
        self.bytes.is_empty() && self.doors.iter().all(|door| door.closes.is_empty())
    }

    /// Adds a connection's last words, and its end.
    pub(crate) fn close_with(&mut self, peer: Peer, fill: impl FnOnce(&mut Vec<u8>)) {
        self.write(peer, fill);
        let door = self.door(peer.door);
        door.closes.push((door.spans.len(), peer.conn));
    }

    /// Has so many buffers filled side by side, and adds them in order. `parts` is kept for its memory.
    #[inline]
    pub(crate) fn in_parts(
        &mut self,
        parts: &mut Vec<Self>,
        count: usize,
        fill: impl FnOnce(&mut [Self]),
    ) {
        if count <= 1 {
            return fill(std::slice::from_mut(self));
        }
        parts.resize_with(parts.len().max(count), Self::default);
        std::mem::swap(self, &mut parts[0]);
        fill(&mut parts[..count]);
        std::mem::swap(self, &mut parts[0]);
        parts[1..count].iter_mut().for_each(|part| self.append(part));
    }

    fn append(&mut self, other: &mut Self) {
        let shift = self.bytes.len();
        other.bytes.shrink_to(4 * other.bytes.len().max(1 << 16));
        self.bytes.append(&mut other.bytes);
        for (door, theirs) in (0..).map(DoorId).zip(&mut other.doors) {
            let DoorSpans { spans, closes } = self.door(door);
            closes.extend(theirs.closes.drain(..).map(|(place, conn)| (spans.len() + place, conn)));
            spans.extend(
                theirs
                    .spans
                    .drain(..)
                    .map(|(conn, span)| (conn, span.start + shift..span.end + shift)),
            );
        }
    }

    fn drain(&mut self, take: &mut impl FnMut(Delivery<'_>)) {
        for (door, DoorSpans { spans, closes }) in (0..).map(DoorId).zip(&mut self.doors) {
            let (bytes, mut start) = (&*self.bytes, 0);
            for (end, conn) in closes.drain(..) {
                take(Delivery { door, bytes, spans: &spans[start..end], then_close: Some(conn) });
                start = end;
            }
            if start < spans.len() {
                take(Delivery { door, bytes, spans: &spans[start..], then_close: None });
            }
            spans.clear();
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
        let audience = !self.this_tick.is_empty();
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

    pub(crate) fn drain(&mut self, mut take: impl FnMut(Delivery<'_>)) {
        let mut drain = |buffer: &mut SendBuffer| {
            self.bytes_out += buffer.len() as u64;
            self.writes += buffer.doors.iter().map(|it| it.spans.len() as u64).sum::<u64>();
            buffer.drain(&mut take);
        };
        while let Some((_, mut buffer)) = self.held.pop_front_if(|(tick, _)| *tick <= self.released)
        {
            drain(&mut buffer);
            self.spare = buffer;
        }
        drain(&mut self.urgent);
    }
}
