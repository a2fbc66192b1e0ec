//! Bytes on their way out. A tick's frames are held until that tick is stored, so that nothing a
//! client has seen can be lost.

use std::collections::VecDeque;

use mordant_protocol::ToClient;
use mordant_sim::Tick;

use super::Peer;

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
pub(super) struct Mail {
    bytes: Vec<u8>,
    /// Each one's bytes start where the one before ends.
    parcels: Vec<Parcel>,
}

#[derive(Debug)]
struct Parcel {
    peer: Peer,
    end: usize,
    then_close: bool,
}

impl Mail {
    /// Adds one write with all that `fill` appends, or none if that is nothing.
    #[inline]
    pub(super) fn write(&mut self, peer: Peer, fill: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        fill(&mut self.bytes);
        if self.bytes.len() > start {
            self.parcels.push(Parcel { peer, end: self.bytes.len(), then_close: false });
        }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Adds a connection's last words.
    pub(super) fn close_with(&mut self, peer: Peer, message: &ToClient<'_>) {
        message.write(&mut self.bytes);
        self.close(peer);
    }

    pub(super) fn close(&mut self, peer: Peer) {
        self.parcels.push(Parcel { peer, end: self.bytes.len(), then_close: true });
    }

    fn drain(&mut self, take: &mut impl FnMut(Peer, Output<'_>)) {
        let mut start = 0;
        for Parcel { peer, end, then_close } in self.parcels.drain(..) {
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
pub(super) struct Outbox {
    /// Refusals, pings and shutdown notices, which tell nothing of the world and do not wait.
    pub(super) urgent: Mail,
    /// The frames of the tick in progress.
    pub(super) this_tick: Mail,
    held: VecDeque<(Tick, Mail)>,
    released: Tick,
    /// An emptied buffer, so that a steady tick allocates nothing.
    spare: Mail,
}

impl Outbox {
    /// Ends a tick's frames, and says whether there are any.
    pub(super) fn seal(&mut self, tick: Tick) -> bool {
        let audience = !self.this_tick.parcels.is_empty();
        if audience {
            let next = std::mem::take(&mut self.spare);
            self.held.push_back((tick, std::mem::replace(&mut self.this_tick, next)));
        }
        audience
    }

    pub(super) fn release(&mut self, up_to: Tick) {
        self.released = up_to;
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held.iter().map(|(_, mail)| mail.bytes.len()).sum()
    }

    pub(super) fn drain(&mut self, mut take: impl FnMut(Peer, Output<'_>)) {
        while let Some((_, mut mail)) = self.held.pop_front_if(|(tick, _)| *tick <= self.released) {
            mail.drain(&mut take);
            self.spare = mail;
        }
        self.urgent.drain(&mut take);
    }
}
