//! Line of sight. A tile sees another if no opaque tile lies on the line between their centres. A line
//! that runs just between two tiles may keep to either side, but to the same one all the way.
//!
//! That is symmetric, and is what symmetric shadowcasting finds for a whole field of view at once.

use std::sync::OnceLock;

use super::geometry::{Pos, Rect};
use super::map::{BLOCK_SIDE, Map, block_and_bit};

/// Up to this range, the shadow of each tile is looked up and not cast.
const NEAR: i32 = 15;
const SIDE: usize = 2 * NEAR as usize + 1;

/// Rows of the tiles round an eye. The low half of each has those that are hidden along the lower
/// side of their line, and the high half along the upper.
type Shadow = [u64; SIDE];

/// A fraction, with its denominator second.
type Slope = (i32, i32);

/// For each tile before the end of a line from (0, 0): the one on its lower side, and on its upper.
fn line_to(dx: i32, dy: i32) -> impl Iterator<Item = [(i32, i32); 2]> {
    let steps = dx.abs().max(dy.abs());
    (1..steps).map(move |step| {
        let round = |d: i32, tie: i32| (2 * d * step + steps - 1 + tie).div_euclid(2 * steps);
        [0, 1].map(|tie| (round(dx, tie), round(dy, tie)))
    })
}

pub(crate) fn is_line_clear(from: Pos, to: Pos, is_opaque: impl Fn(Pos) -> bool) -> bool {
    let (x, y, mut is_cut) = (i32::from(from.x), i32::from(from.y), [false; 2]);
    line_to(i32::from(to.x) - x, i32::from(to.y) - y).all(|sides| {
        for (is_cut, (dx, dy)) in is_cut.iter_mut().zip(sides) {
            *is_cut = *is_cut || is_opaque(Pos::new((x + dx) as u16, (y + dy) as u16));
        }
        is_cut != [true; 2]
    })
}

/// The shadow of each tile round an eye, row by row.
fn shadows() -> &'static [Shadow] {
    static SHADOWS: OnceLock<Vec<Shadow>> = OnceLock::new();
    SHADOWS.get_or_init(|| {
        let mut all = vec![[0; SIDE]; SIDE * SIDE];
        for (x, y) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (x, y))) {
            for sides in line_to(x as i32 - NEAR, y as i32 - NEAR) {
                for (side, (dx, dy)) in sides.into_iter().enumerate() {
                    all[(dy + NEAR) as usize * SIDE + (dx + NEAR) as usize][y] |=
                        1 << (32 * side + x);
                }
            }
        }
        all
    })
}

/// Which tiles of a map block sight, a bit for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opacity {
    bounds: Rect,
    /// Each row has an empty word at both ends.
    words_per_row: usize,
    words: Vec<u64>,
}

/// The tiles that a unit sees, as a word for each block of 8 × 8. Keep one, to use its memory again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldOfView {
    area: Rect,
    blocks: Rect,
    words: Vec<u64>,
}

impl Opacity {
    /// As a map has it.
    pub fn of(map: &Map) -> Self {
        let (bounds, words_per_row) =
            (map.bounds(), usize::from(map.bounds().width().div_ceil(64)) + 2);
        let mut it = Self {
            bounds,
            words_per_row,
            words: vec![0; words_per_row * usize::from(bounds.height())],
        };
        map.other_than_floor().for_each(|(pos, tile)| it.set(pos, tile.blocked));
        map.stated_opacity().for_each(|(pos, is_opaque)| it.set(pos, is_opaque));
        it
    }

    fn word_of(&self, pos: Pos) -> usize {
        usize::from(pos.y) * self.words_per_row + usize::from(pos.x / 64) + 1
    }

    /// Changes a tile, if it is on the map.
    pub fn set(&mut self, pos: Pos, is_opaque: bool) {
        if self.bounds.contains(pos) {
            let (word, bit) = (self.word_of(pos), pos.x % 64);
            self.words[word] = self.words[word] & !(1 << bit) | u64::from(is_opaque) << bit;
        }
    }

    /// All that is off the map is.
    #[inline]
    pub fn is_opaque(&self, pos: Pos) -> bool {
        !self.bounds.contains(pos) || self.words[self.word_of(pos)] >> (pos.x % 64) & 1 == 1
    }

    /// Whether two tiles of the map see each other, however far apart. They may be opaque themselves.
    pub fn is_clear(&self, from: Pos, to: Pos) -> bool {
        is_line_clear(from, to, |pos| self.is_opaque(pos))
    }

    /// Finds the tiles that any tile of a footprint sees, within `range` each way of that tile.
    pub fn look(&self, footprint: Rect, range: u16, view: &mut FieldOfView) {
        let footprint = footprint.clip(self.bounds);
        view.area = if footprint.is_empty() {
            Rect::default()
        } else {
            footprint.grow(range).clip(self.bounds)
        };
        view.blocks = view.area.cells(BLOCK_SIDE);
        view.words.clear();
        view.words.resize(usize::from(view.blocks.width()) * usize::from(view.blocks.height()), 0);
        for eye in footprint.tiles() {
            match i32::from(range) {
                range @ ..=NEAR if footprint.width() <= 16 => self.add_shadows(eye, range, view),
                range => self.cast_shadows(eye, range, view),
            }
        }
    }

    fn add_shadows(&self, eye: Pos, range: i32, view: &mut FieldOfView) {
        let (window, all) = (Rect::square(eye, 1).grow(range as u16).clip(self.bounds), shadows());
        let (west, south) = (i32::from(eye.x) - NEAR, i32::from(eye.y) - NEAR);
        let columns = ((1_u64 << window.width()) - 1) << (i32::from(window.min.x) - west);
        let rows =
            (i32::from(window.min.y) - south) as usize..(i32::from(window.end.y) - south) as usize;
        let (word, shift) = ((west + 64) as usize / 64, (west + 64) % 64);
        let mut dark = [0; SIDE];
        for (row, y) in rows.clone().zip(window.min.y..) {
            let words = &self.words[usize::from(y) * self.words_per_row + word..][..2];
            let mut walls =
                ((u128::from(words[1]) << 64 | u128::from(words[0])) >> shift) as u64 & columns;
            while walls != 0 {
                let shadow = &all[row * SIDE + walls.trailing_zeros() as usize][rows.clone()];
                dark[rows.clone()].iter_mut().zip(shadow).for_each(|(dark, more)| *dark |= more);
                walls &= walls - 1;
            }
        }
        let (origin, width) =
            (i32::from(view.blocks.min.x * BLOCK_SIDE), usize::from(view.blocks.width()));
        for (dark, y) in dark[rows].iter().zip(window.min.y..) {
            let lit = (columns & !(dark & dark >> 32)) >> (origin - west).max(0)
                << (west - origin).max(0);
            let words =
                &mut view.words[usize::from(y / BLOCK_SIDE - view.blocks.min.y) * width..][..width];
            for (word, byte) in words.iter_mut().zip(lit.to_le_bytes()) {
                *word |= u64::from(byte) << (y % BLOCK_SIDE * 8);
            }
        }
    }

    /// Goes outwards through each quarter, row by row, between the slopes that are still lit.
    fn cast_shadows(&self, eye: Pos, range: i32, view: &mut FieldOfView) {
        view.insert(eye);
        for (ahead, across) in
            [((0, 1), (1, 0)), ((0, -1), (1, 0)), ((1, 0), (0, 1)), ((-1, 0), (0, 1))]
        {
            let mut beams: Vec<(i32, Slope, Slope)> = vec![(1, (-1, 1), (1, 1))];
            while let Some((depth, low, high)) = beams.pop() {
                let first = (2 * depth * low.0 + low.1).div_euclid(2 * low.1);
                let last = (2 * depth * high.0 + high.1 - 1).div_euclid(2 * high.1);
                let mut lit_from = None;
                for column in first..=last {
                    let x = i32::from(eye.x) + ahead.0 * depth + across.0 * column;
                    let y = i32::from(eye.y) + ahead.1 * depth + across.1 * column;
                    let (pos, edge) = (Pos::new(x as u16, y as u16), (2 * column - 1, 2 * depth));
                    if column * low.1 >= depth * low.0 && column * high.1 <= depth * high.0 {
                        view.insert(pos);
                    }
                    if depth == range || self.is_opaque(pos) {
                        beams.extend(lit_from.take().map(|from| (depth + 1, from, edge)));
                    } else {
                        lit_from.get_or_insert(if column == first { low } else { edge });
                    }
                }
                beams.extend(lit_from.map(|from| (depth + 1, from, high)));
            }
        }
    }

    /// Whether a tile is shown as it is. Beside those that are in view, that is each opaque one in range
    /// which touches a clear one that is, so that a wall shows along all its length.
    pub fn shows(&self, view: &FieldOfView, pos: Pos) -> bool {
        let lights = |it: Pos| view.contains(it) && !self.is_opaque(it);
        view.contains(pos)
            || view.area.contains(pos)
                && self.is_opaque(pos)
                && Rect::square(pos, 1).grow(1).tiles().any(lights)
    }
}

impl FieldOfView {
    /// The tiles that are in range, seen or not.
    pub fn area(&self) -> Rect {
        self.area
    }

    /// The word of a block, whose place is counted in blocks. Tile (x, y) is bit `y % 8 * 8 + x % 8`.
    #[inline]
    pub fn block(&self, at: Pos) -> u64 {
        if self.blocks.contains(at) { self.words[self.index(at)] } else { 0 }
    }

    /// Whether a unit on this tile is seen.
    #[inline]
    pub fn contains(&self, pos: Pos) -> bool {
        let (block, bit) = block_and_bit(pos);
        self.block(block) & bit != 0
    }

    #[inline]
    fn index(&self, block: Pos) -> usize {
        usize::from(block.y - self.blocks.min.y) * usize::from(self.blocks.width())
            + usize::from(block.x - self.blocks.min.x)
    }

    #[inline]
    fn insert(&mut self, pos: Pos) {
        if self.area.contains(pos) {
            let (block, bit) = block_and_bit(pos);
            let index = self.index(block);
            self.words[index] |= bit;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::map::Tile;
    use crate::model::random::Random;

    #[test]
    fn a_field_of_view_has_the_tiles_to_which_a_line_is_clear_and_that_goes_both_ways() {
        let (mut random, mut view, mut counts) = (Random::new(1), FieldOfView::default(), [0; 2]);
        for round in 0..600 {
            let mut map =
                Map::new(4 + random.below(140) as u16, 4 + random.below(50) as u16).unwrap();
            for pos in map.bounds().tiles().filter(|_| random.below(100) < [2, 10, 35][round % 3]) {
                map.set(pos, Tile::WALL);
            }
            let (opacity, range) = (Opacity::of(&map), random.below(32) as u16);
            let size = [1, 1, 1, 2, 4][round % 5];
            let eyes = Rect::square(map.fit(random.tile_in(map.bounds()), size).unwrap(), size);
            opacity.look(eyes, range, &mut view);
            for pos in view.area().grow(9).tiles() {
                let sees = |eye: Pos| {
                    let is_near = map.bounds().contains(pos) && eye.reach(pos) <= range;
                    assert!(!is_near || opacity.is_clear(eye, pos) == opacity.is_clear(pos, eye));
                    is_near && opacity.is_clear(eye, pos)
                };
                assert_eq!(
                    view.contains(pos),
                    eyes.tiles().any(sees),
                    "round {round}: {eyes:?} {range} {pos:?}"
                );
                counts[usize::from(view.contains(pos))] += usize::from(view.area().contains(pos));
            }
        }
        assert!(counts.iter().all(|count| *count > 10_000), "{counts:?}");
    }
}
