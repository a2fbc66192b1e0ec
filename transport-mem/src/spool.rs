//! The frames that were sent since the last poll, in one buffer that clients read in place. To copy
//! them to each pipe's own queue would miss the cache twice for every client.

use std::ops::Range;

use slotmap::{DefaultKey, Key};

#[derive(Debug, Default)]
pub(crate) struct Spool {
    bytes: Vec<u8>,
    /// By a pipe's slot.
    places: Vec<Place>,
    /// The pipes that have been given a span, and how many of them have yet to take it.
    given: Vec<DefaultKey>,
    unread: usize,
}

#[derive(Clone, Debug, Default)]
struct Place {
    /// The version of the key that may be given a span, or 0, which no key has.
    ready: u32,
    span: Range<u32>,
}

/// Its slot and its version.
fn split(key: DefaultKey) -> (usize, u32) {
    let bits = key.data().as_ffi();
    (bits as u32 as usize, (bits >> 32) as u32)
}

impl Spool {
    /// Says whether a pipe may be given a span: it is open, and nothing waits for it.
    #[inline]
    pub(crate) fn set_ready(&mut self, key: DefaultKey, is_ready: bool) {
        let (slot, version) = split(key);
        if self.places.len() <= slot {
            self.places.resize(slot + 1, Place::default());
        }
        self.places[slot].ready = if is_ready { version } else { 0 };
    }

    /// Copies bytes in, and says where they start.
    pub(crate) fn add(&mut self, bytes: &[u8]) -> usize {
        if self.unread == 0 {
            // A crowd's first tick should not cost its memory for good.
            self.bytes.shrink_to(4 * self.bytes.len().max(1 << 20));
            self.bytes.clear();
            self.given.clear();
        }
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()
    }

    /// Gives a pipe some of those bytes, if it is ready.
    #[inline]
    pub(crate) fn give(&mut self, key: DefaultKey, span: Range<usize>) -> bool {
        let (slot, version) = split(key);
        let place = self.places.get_mut(slot).filter(|it| it.ready == version && !span.is_empty());
        let Some((place, end)) = place.zip(u32::try_from(span.end).ok()) else { return false };
        *place = Place { ready: 0, span: span.start as u32..end };
        self.given.push(key);
        self.unread += 1;
        true
    }

    /// What a pipe has been given, once.
    #[inline]
    pub(crate) fn take(&mut self, key: DefaultKey) -> &[u8] {
        let span = std::mem::take(&mut self.places[split(key).0].span);
        self.unread -= usize::from(!span.is_empty());
        &self.bytes[span.start as usize..span.end as usize]
    }

    /// A pipe that may not have taken its span, until all have.
    pub(crate) fn pop_unread(&mut self) -> Option<DefaultKey> {
        self.given.pop_if(|_| self.unread > 0)
    }
}
