//! The hash of a world: a sum of keyed record hashes, so that a tick costs what changed.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::{Map, Unit};

/// The hash of a world at one tick. It prints as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WorldHash {
    /// Covers what the game is played by: the rules, the settings and the script's source.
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
    OrderState = 10,
    SearchState = 11,
    FirstMap = 12,
    Rules = 13,
    Table = 14,
    Task = 15,
    Commanded = 16,
    Avoided = 17,
    Room = 18,
    Board = 19,
    Luggage = 20,
    Lobby = 21,
    TimerExtras = 22,
    Traits = 23,
    Opacity = 24,
    Game = 25,
}

/// A sum of record hashes, in which order does not matter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sum {
    total: u64,
    scratch: Vec<u8>,
}

impl Sum {
    /// The sum of the hashes of a map's records.
    pub(crate) fn of_map(map: &Map) -> Self {
        let mut sum = Self::default();
        sum.swap(Kind::Landmarks, None, Some(&(map.bounds(), &map.landmarks)));
        map.other_than_floor().for_each(|tile| sum.swap(Kind::Tile, None, Some(&tile)));
        map.stated_opacity().for_each(|tile| sum.swap(Kind::Opacity, None, Some(&tile)));
        sum
    }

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

    /// As [`Self::swap`]. Units are most of what changes, and serialising them would take most of the time.
    #[inline]
    pub(crate) fn swap_unit(&mut self, old: Option<&Unit>, new: Option<&Unit>) {
        let [old, new] = [old, new].map(|unit| unit.map_or(0, hash_of_unit));
        self.swap_hashes(old, new);
    }

    pub(crate) fn swap_hashes(&mut self, old: u64, new: u64) {
        self.total = self.total.wrapping_sub(old).wrapping_add(new);
    }

    /// Takes `old` out of the sum and puts `new` in.
    pub(crate) fn swap<R: Serialize>(&mut self, kind: Kind, old: Option<&R>, new: Option<&R>) {
        let old = old.map_or(0, |record| self.hash_of(kind, record));
        let new = new.map_or(0, |record| self.hash_of(kind, record));
        self.swap_hashes(old, new);
    }
}

#[inline]
fn hash_of_unit(unit: &Unit) -> u64 {
    // No `..`, so that a new field cannot be left out.
    let Unit {
        id,
        owner,
        x,
        y,
        facing,
        size,
        solid,
        fixed,
        on_map,
        kind,
        colour,
        hp,
        max_hp,
        step_ms,
        range,
        damage,
        step_due_ms,
        attack_due_ms,
    } = *unit;
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let flags = u32::from(solid)
        | u32::from(fixed) << 1
        | u32::from(on_map) << 2
        | u32::from(owner.is_some()) << 3;
    let words = [
        id.0,
        owner.map_or(0, |owner| owner.0),
        pair(
            u32::from(x) | u32::from(y) << 16,
            u32::from(kind) | u32::from(size) << 16 | u32::from(range) << 24,
        ),
        pair(flags | (facing as u32) << 8, colour),
        pair(hp, max_hp),
        pair(step_ms, damage),
        step_due_ms,
        attack_due_ms,
    ];
    xxh3_64_with_seed(words.map(u64::to_le_bytes).as_flattened(), Kind::Unit as u64)
}
