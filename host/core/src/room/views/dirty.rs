//! The part of the map from which a tick's changes can be seen. Viewers elsewhere are not
//! visited at all, so players who stand still cost next to nothing.

use mordant_sim::{Pos, Rect};

use super::blocks::{BLOCK_SIDE, each_bit};

#[derive(Debug)]
pub(super) struct DirtyBlocks {
    bounds: Rect,
    words_per_row: usize,
    /// A bit for each block.
    words: Vec<u64>,
}

impl DirtyBlocks {
    pub(super) fn new(bounds: Rect) -> Self {
        let grid = bounds.cells(BLOCK_SIDE);
        let words_per_row = usize::from(grid.width().div_ceil(64));
        Self { bounds, words_per_row, words: vec![0; words_per_row * usize::from(grid.height())] }
    }

    #[inline]
    pub(super) fn add(&mut self, area: Rect) {
        let Rect { min, end } = area.clip(self.bounds).cells(BLOCK_SIDE);
        for word in min.x / 64..end.x.div_ceil(64) {
            let below =
                |x: u16| 1_u64.unbounded_shl(x.saturating_sub(word * 64).into()).wrapping_sub(1);
            let bits = below(end.x) & !below(min.x);
            for y in min.y..end.y {
                self.words[usize::from(y) * self.words_per_row + usize::from(word)] |= bits;
            }
        }
    }

    /// Visits each dirty block, and forgets it.
    pub(super) fn drain(&mut self, mut visit: impl FnMut(Pos)) {
        for (y, row) in self.words.chunks_mut(self.words_per_row).enumerate() {
            for (word, bits) in row.iter_mut().enumerate() {
                each_bit(std::mem::take(bits), |bit| {
                    visit(Pos::new((word * 64 + bit) as u16, y as u16));
                });
            }
        }
    }
}
