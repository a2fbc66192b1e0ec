//! What passes between a port and its shards, many connections at a time.

use std::ops::Range;

use slotmap::DefaultKey;

/// Entries in order, with their bytes end to end in one buffer.
#[derive(Debug)]
pub(crate) struct Batch<T> {
    pub(crate) bytes: Vec<u8>,
    pub(crate) entries: Vec<(DefaultKey, T, Range<usize>)>,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self { bytes: Vec::new(), entries: Vec::new() }
    }
}

impl<T> Batch<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub(crate) fn push(&mut self, key: DefaultKey, what: T, bytes: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        self.entries.push((key, what, start..self.bytes.len()));
    }

    /// Takes all of another's entries.
    pub(crate) fn append(&mut self, other: &mut Self) {
        if self.is_empty() {
            return std::mem::swap(self, other);
        }
        let shift = |span: Range<usize>| span.start + self.bytes.len()..span.end + self.bytes.len();
        let entries = other.entries.drain(..).map(|(key, what, span)| (key, what, shift(span)));
        self.entries.extend(entries);
        self.bytes.extend_from_slice(&other.bytes);
        other.clear();
    }

    /// Puts each connection's entries together, in the order in which they came.
    pub(crate) fn sort(&mut self) {
        self.entries.sort_by_key(|entry| entry.0);
    }

    pub(crate) fn clear(&mut self) {
        // A crowd's first tick should not cost its memory for good.
        self.bytes.shrink_to(4 * self.bytes.len().max(64 << 10));
        self.bytes.clear();
        self.entries.clear();
    }
}
