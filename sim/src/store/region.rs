//! The parts of a map within which a unit can walk, found 64 tiles at a time.

use super::space::{Space, grid};
use crate::model::Pos;

/// Places for a footprint of one size.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    size: u8,
    /// A bit for each, laid out as in its space.
    places: Vec<u64>,
    /// How many are [spawn slots](Space::spawn_slots).
    pub(crate) spawn_slots: u64,
}

impl Region {
    pub(crate) fn empty(space: &Space, size: u8) -> Self {
        Self { size, places: vec![0; space.ground.len()], spawn_slots: 0 }
    }

    /// All that can be walked to from `seed`.
    pub(crate) fn around(space: &Space, seed: Pos, size: u8) -> Self {
        let mut region = Self::empty(space, size);
        region.flood(space, seed);
        region
    }

    /// The one with the most spawn slots. Of equals, the lowest.
    pub(crate) fn largest(space: &Space, size: u8) -> Self {
        let (mut seen, mut best) = (Self::empty(space, size), (0, Pos::default()));
        for index in 0..space.ground.len() {
            let (word, y) = (index % space.words_per_row, (index / space.words_per_row) as u16);
            while let unseen @ 1.. = seen.unseen(space, word, y) {
                let seed = Pos::new(word as u16 * 64 + unseen.trailing_zeros() as u16, y);
                let slots = seen.flood(space, seed);
                best = if slots > best.0 { (slots, seed) } else { best };
            }
        }
        Self::around(space, best.1, size)
    }

    fn unseen(&self, space: &Space, word: usize, y: u16) -> u64 {
        if word >= space.words_per_row || y + u16::from(self.size) > space.bounds().end.y {
            return 0;
        }
        space.room_in(&space.ground, word, y, self.size)
            & !self.places[usize::from(y) * space.words_per_row + word]
    }

    /// Adds all that can be walked to from a tile of the map, and gives how many spawn slots that adds.
    pub(crate) fn flood(&mut self, space: &Space, seed: Pos) -> u64 {
        let before = self.spawn_slots;
        let mut edges = vec![(usize::from(seed.x / 64), seed.y, 1_u64 << (seed.x % 64))];
        while let Some((word, y, reached)) = edges.pop() {
            let open = self.unseen(space, word, y);
            let spread = |bits: u64| (bits | bits << 1 | bits >> 1) & open;
            let mut bits = reached & open;
            if bits == 0 {
                continue;
            }
            while spread(bits) != bits {
                bits = spread(bits);
            }
            self.places[usize::from(y) * space.words_per_row + word] |= bits;
            if y.is_multiple_of(self.size.into()) {
                self.spawn_slots += u64::from((bits & grid(word, self.size)).count_ones());
            }
            edges.extend([(word + 1, y, bits >> 63), (word, y + 1, bits)]);
            edges.extend(word.checked_sub(1).map(|west| (west, y, bits << 63)));
            edges.extend(y.checked_sub(1).map(|south| (word, south, bits)));
        }
        self.spawn_slots - before
    }

    /// `pos` must be on the map.
    pub(crate) fn contains(&self, space: &Space, pos: Pos) -> bool {
        self.places[space.word_of(pos)] >> (pos.x % 64) & 1 == 1
    }

    /// Its nearest place to a tile, in a straight line.
    pub(crate) fn nearest(&self, space: &Space, near: Pos) -> Option<Pos> {
        space.nearest_in(&self.places, near, 1, 1)
    }
}
