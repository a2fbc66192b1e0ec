//! A hash map whose order cannot reach a result by accident.

use std::hash::{BuildHasherDefault, Hash, Hasher};

/// Hashes ids that are close to buckets that are close. A tick's inputs come roughly in the order
/// of their ids, so a table is then read from one end to the other and not all over.
pub type InOrder = BuildHasherDefault<InOrderHasher>;

#[derive(Debug, Default)]
pub struct InOrderHasher(u64);

const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;

impl Hasher for InOrderHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.write_u64((*byte).into()));
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    #[inline]
    fn write_u64(&mut self, number: u64) {
        let (high, low) = (number >> 32, number & u64::from(u32::MAX));
        // A gap after every eight, because a search for what is absent ends only at an empty bucket.
        self.0 = (self.0 ^ high).wrapping_mul(SCATTER).wrapping_add(low + low / 8);
    }

    /// The table takes its bucket from the low bits, and tells neighbours apart by the top seven.
    #[inline]
    fn finish(&self) -> u64 {
        self.0 ^ self.0.wrapping_mul(SCATTER) >> 57 << 57
    }
}

/// Looks records up by id in constant time.
#[derive(Clone, Debug)]
#[expect(clippy::disallowed_types, reason = "the one wrapper that hides the order")]
pub(crate) struct IdMap<K, V>(std::collections::HashMap<K, V, InOrder>);

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<K: Hash + Eq, V> IdMap<K, V> {
    pub(crate) fn get(&self, key: K) -> Option<&V> {
        self.0.get(&key)
    }

    pub(crate) fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.0.get_mut(&key)
    }

    /// Sets or removes a value, and returns what was there.
    pub(crate) fn put(&mut self, key: K, value: Option<V>) -> Option<V> {
        match value {
            Some(value) => self.0.insert(key, value),
            None => self.0.remove(&key),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// The caller must sort these, or fold them in a way that ignores their order.
    pub(crate) fn in_any_order(&self) -> impl Iterator<Item = &V> {
        self.0.values()
    }

    pub(crate) fn in_any_order_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.0.values_mut()
    }

    pub(crate) fn get_or_put(&mut self, key: K, new: impl FnOnce() -> V) -> &mut V {
        self.0.entry(key).or_insert_with(new)
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&V) -> bool) {
        self.0.retain(|_, value| keep(value));
    }
}
