//! redb's header, as its design document lays it out.
//!
//! It has two slots, each with a commit and a checksum. One bit says which of them counts, and that
//! bit has no checksum. If it flips in a file that a crash left, redb takes the commit before the last
//! without a word. So we take the newer commit whenever all of it is sound. That is also right for
//! a commit that the crash cut off just before it counted: it is whole, and follows the one before.

use std::ops::Range;

use redb::{BackendError, StorageBackend};
use xxhash_rust::xxh3::xxh3_128;

const FLAGS: usize = 9;
const PRIMARY_BIT: u8 = 1;
const OPEN_BIT: u8 = 2;

const SLOTS: [Range<usize>; 2] = [64..192, 192..320];
const TRANSACTION_ID: Range<usize> = 104..112;
const CHECKSUM: Range<usize> = 112..128;

/// It changes before a writer reuses any page of the last commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Header([u8; 320]);

impl Header {
    pub(crate) fn read(file: &impl StorageBackend) -> Result<Self, BackendError> {
        let mut bytes = [0; 320];
        file.read(0, &mut bytes).map(|()| Self(bytes))
    }

    fn transaction_id(&self, slot: u8) -> Option<u64> {
        let slot = &self.0[SLOTS[usize::from(slot)].clone()];
        let is_sound = xxh3_128(&slot[..CHECKSUM.start]).to_le_bytes() == slot[CHECKSUM];
        slot[TRANSACTION_ID].try_into().ok().filter(|_| is_sound).map(u64::from_le_bytes)
    }

    /// Whether its last writer has closed it.
    pub(crate) fn is_closed(&self) -> bool {
        self.0[FLAGS] & OPEN_BIT == 0
    }

    /// Whether the slot that does not count has the newer commit.
    pub(crate) fn hides_a_commit(&self) -> bool {
        let primary = self.0[FLAGS] & PRIMARY_BIT;
        let ids = self.transaction_id(primary).zip(self.transaction_id(primary ^ 1));
        ids.is_some_and(|(primary, other)| other > primary)
    }

    /// Makes the other slot count, in a file that has this header.
    pub(crate) fn swap_slots(&self, file: &impl StorageBackend) -> Result<(), BackendError> {
        file.write(FLAGS as u64, &[self.0[FLAGS] ^ PRIMARY_BIT]).and_then(|()| file.sync_data())
    }
}
