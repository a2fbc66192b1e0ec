//! A hash map whose order cannot reach a result by accident.

use std::hash::Hash;

/// Looks records up by id in constant time.
#[derive(Debug)]
#[expect(clippy::disallowed_types, reason = "the one wrapper that hides the order")]
pub(crate) struct IdMap<K, V>(rustc_hash::FxHashMap<K, V>);

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<K: Hash + Eq, V> IdMap<K, V> {
    pub(crate) fn get(&self, key: K) -> Option<&V> {
        self.0.get(&key)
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
}
