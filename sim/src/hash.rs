//! The hash of a world: a sum of keyed record hashes, so that a tick costs what changed.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The hash of a world at one tick. It prints as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WorldHash {
    /// Covers what the game is played by: the settings and the script's source.
    pub rules: u64,
    /// Covers everything else.
    pub game: u64,
}

impl WorldHash {
    /// Both parts as one number.
    pub fn whole(self) -> u64 {
        self.rules.wrapping_add(self.game)
    }
}

impl fmt::Display for WorldHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.whole())
    }
}

/// The key of each kind of record's hash.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Globals = 1,
    Setting = 2,
    Tile = 3,
    Player = 4,
    Unit = 5,
    Landmarks = 6,
    Value = 7,
    Timer = 8,
    Script = 9,
    Errand = 10,
    Survey = 11,
    FirstMap = 12,
}

/// A sum of record hashes, in which order does not matter.
#[derive(Debug, Default)]
pub(crate) struct Sum {
    total: u64,
    scratch: Vec<u8>,
}

impl Sum {
    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    pub(crate) fn hash_of(&mut self, kind: Kind, record: &impl Serialize) -> u64 {
        // Nearly every record fits here, and a slice is several times faster to fill than a Vec.
        if let Ok(bytes) = postcard::to_slice(record, &mut [0; 128]) {
            return xxh3_64_with_seed(bytes, kind as u64);
        }
        self.scratch.clear();
        postcard::to_io(record, &mut self.scratch).expect("records serialise, and a Vec grows");
        xxh3_64_with_seed(&self.scratch, kind as u64)
    }

    /// Takes `old` out of the sum and puts `new` in.
    pub(crate) fn swap<R: Serialize>(&mut self, kind: Kind, old: Option<&R>, new: Option<&R>) {
        let old = old.map_or(0, |record| self.hash_of(kind, record));
        let new = new.map_or(0, |record| self.hash_of(kind, record));
        self.total = self.total.wrapping_sub(old).wrapping_add(new);
    }
}
