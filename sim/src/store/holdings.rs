//! Whose solid units stand in each block of the map, so that a soldier among its own need not look at them.

use crate::model::{PlayerId, Pos, Rect};

pub(super) const SIDE: u16 = 8;

/// For each block, the sum of a [`key`] for each of its tiles that is held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Holdings {
    sums: Vec<u64>,
    blocks_per_row: usize,
}

/// A hash of the owner above a byte of 1, so that a sum's low byte counts its tiles.
#[inline]
fn key(owner: Option<PlayerId>) -> u64 {
    let mix = |it: u64| (it ^ it >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mix(mix(mix(owner.map_or(0, |it| !it.0)))) << 8 | 1
}

impl Holdings {
    pub(super) fn new(bounds: Rect) -> Self {
        let [columns, rows] = [bounds.width(), bounds.height()].map(|it| it.div_ceil(SIDE).into());
        Self { sums: vec![0; columns * rows], blocks_per_row: columns }
    }

    #[inline]
    fn block_of(&self, pos: Pos) -> usize {
        usize::from(pos.y / SIDE) * self.blocks_per_row + usize::from(pos.x / SIDE)
    }

    #[inline]
    pub(super) fn mark(&mut self, pos: Pos, owner: Option<PlayerId>, is_held: bool) {
        let (block, key) = (self.block_of(pos), key(owner));
        self.sums[block] =
            self.sums[block].wrapping_add(if is_held { key } else { key.wrapping_neg() });
    }

    /// Whether anyone else holds a tile in the block of this one.
    #[inline]
    pub(super) fn has_a_stranger(&self, pos: Pos, owner: Option<PlayerId>) -> bool {
        let sum = self.sums[self.block_of(pos)];
        sum != key(owner).wrapping_mul(sum & 0xFF)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_strangers_pass_for_a_third_owner() {
        let owners = || (0..40).map(|id| (id > 0).then_some(PlayerId(id)));
        let mut holdings = Holdings::new(Rect::square(Pos::default(), 9));
        for (a, b) in owners().flat_map(|a| owners().map(move |b| (a, b))) {
            holdings.mark(Pos::new(0, 0), a, true);
            holdings.mark(Pos::new(7, 7), b, true);
            for own in owners() {
                assert_eq!(holdings.has_a_stranger(Pos::new(3, 3), own), a != own || b != own);
                assert!(!holdings.has_a_stranger(Pos::new(8, 7), own));
            }
            holdings.mark(Pos::new(0, 0), a, false);
            holdings.mark(Pos::new(7, 7), b, false);
        }
    }
}
