//! The map in blocks of 8 × 8 tiles, so that a block's tiles are the bits of one word.

use mordant_sim::{Pos, Rect};

pub(super) const BLOCK_SIDE: u16 = 8;

/// The tiles of `area` that lie in a block, as that block's bits.
#[inline]
pub(super) fn mask(area: Rect, block: Pos) -> u64 {
    column_mask(area, block.x) & row_mask(area, block.y)
}

/// The columns of `area`, as the bits of a block in column `x` of the blocks.
#[inline]
pub(super) fn column_mask(area: Rect, x: u16) -> u64 {
    const BEFORE: [u64; 9] = edges(1, 0x0101_0101_0101_0101);
    BEFORE[inside(area.end.x, x)] & !BEFORE[inside(area.min.x, x)]
}

/// The rows of `area`, as the bits of a block in row `y` of the blocks.
#[inline]
pub(super) fn row_mask(area: Rect, y: u16) -> u64 {
    const BEFORE: [u64; 9] = edges(8, 0xFF);
    BEFORE[inside(area.end.y, y)] & !BEFORE[inside(area.min.y, y)]
}

/// How far into a block an edge lies, from 0 to 8.
#[inline]
fn inside(edge: u16, block: u16) -> usize {
    (i32::from(edge) - i32::from(block * BLOCK_SIDE)).clamp(0, BLOCK_SIDE.into()) as usize
}

/// The bits of a block's first 0 to 8 lines, given the first line and the distance to the next.
const fn edges(stride: usize, line: u64) -> [u64; 9] {
    let (mut table, mut count) = ([0; 9], 0);
    while count < 8 {
        table[count + 1] = table[count] | line << (count * stride);
        count += 1;
    }
    table
}

/// Calls `visit` with the number of each bit that is set.
#[inline]
pub(super) fn each_bit(mut bits: u64, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}
