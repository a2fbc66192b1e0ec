//! Tables of history, whose size in the file is kept count of.

use redb::{Key, Table};

/// The crash records that are kept: of the first room, and of the others.
pub(crate) const CRASHES: usize = 16;

const PAGE_BYTES: u64 = 4096;

pub(crate) type Done<T = ()> = Result<T, redb::Error>;

pub(crate) fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Done<T> {
    postcard::from_bytes(bytes).map_err(|error| redb::Error::Corrupted(error.to_string()))
}

/// About what a value takes in the file. redb gives a large one a power of two of pages.
fn room_for(value: &[u8]) -> u64 {
    match value.len() as u64 + 32 {
        large @ PAGE_BYTES.. => large.next_power_of_two(),
        small => PAGE_BYTES / (PAGE_BYTES / small),
    }
}

pub(crate) struct Counted<'a, K: Key + 'static = u64>(pub(crate) Table<'a, K, &'static [u8]>);

impl<K: for<'k> Key<SelfType<'k> = K> + 'static> Counted<'_, K> {
    pub(crate) fn put(&mut self, key: K, value: &[u8], bytes: &mut u64) -> Done {
        let old = self.0.insert(key, value)?.map_or(0, |old| room_for(old.value()));
        *bytes = (*bytes + room_for(value)).saturating_sub(old);
        Ok(())
    }

    pub(crate) fn remove(&mut self, keys: std::ops::Range<K>, bytes: &mut u64) -> Done {
        Ok(self.0.retain_in(keys, |_, value| {
            *bytes = bytes.saturating_sub(room_for(value));
            false
        })?)
    }
}
