//! Who is where: a cache of the map and the units, which the store keeps current.

use std::collections::BTreeSet;

use crate::{Map, Pos, Rect, Unit, UnitId};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Space {
    bounds: Rect,
    words_per_row: usize,
    /// A bit for each tile that is neither blocked nor under a solid unit.
    free: Vec<u64>,
    /// The id of the solid unit on each tile, or 0. Plain numbers, so that the pages of an empty
    /// region are never touched.
    solid: Vec<u64>,
    /// The units that are not solid, under every tile that they cover.
    loose: BTreeSet<(Pos, UnitId)>,
}

impl Space {
    pub(crate) fn new(map: &Map) -> Self {
        let bounds = map.bounds();
        let (width, height) = (usize::from(bounds.width()), usize::from(bounds.height()));
        let row: Vec<u64> =
            (0..width).step_by(64).map(|x| u64::MAX >> (64 - (width - x).min(64))).collect();
        let mut space = Self {
            bounds,
            words_per_row: row.len(),
            free: row.repeat(height),
            solid: vec![0; width * height],
            loose: BTreeSet::new(),
        };
        map.other_than_floor().for_each(|(pos, tile)| space.set_free(pos, !tile.blocked));
        space
    }

    /// Whether a solid unit could stand on `area`.
    #[inline]
    pub(crate) fn has_room(&self, area: Rect) -> bool {
        !area.is_empty() && area.tiles().all(|pos| self.is_free(pos))
    }

    #[inline]
    pub(crate) fn is_free(&self, pos: Pos) -> bool {
        self.bounds.contains(pos) && self.free[self.word_of(pos)] >> (pos.x % 64) & 1 == 1
    }

    pub(crate) fn solid_at(&self, pos: Pos) -> Option<UnitId> {
        let id = self.bounds.contains(pos).then(|| self.solid[self.cell_of(pos)]);
        id.filter(|id| *id != 0).map(UnitId)
    }

    /// The units with a tile in `area`, by id.
    pub(crate) fn units_in(&self, area: Rect) -> Vec<UnitId> {
        let area = area.clip(self.bounds);
        let mut ids: Vec<_> = area.tiles().filter_map(|pos| self.solid_at(pos)).collect();
        for x in (area.min.x..area.end.x).filter(|_| !area.is_empty()) {
            let column = (Pos::new(x, area.min.y), UnitId(0))..(Pos::new(x, area.end.y), UnitId(0));
            ids.extend(self.loose.range(column).map(|(_, id)| id));
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Moves a unit's claim on the map from where it was to where it is.
    #[inline]
    pub(crate) fn update(&mut self, old: Option<&Unit>, new: Option<&Unit>) {
        let claim = |unit: Option<&Unit>| {
            unit.filter(|unit| unit.on_map).map(|unit| (unit.id, unit.footprint(), unit.solid))
        };
        let (old, new) = (claim(old), claim(new));
        if old != new {
            old.into_iter().for_each(|claim| self.mark(claim, false));
            new.into_iter().for_each(|claim| self.mark(claim, true));
        }
    }

    #[inline]
    fn mark(&mut self, (id, area, solid): (UnitId, Rect, bool), here: bool) {
        area.tiles().for_each(|pos| {
            if solid {
                let cell = self.cell_of(pos);
                self.solid[cell] = if here { id.0 } else { 0 };
                self.set_free(pos, !here);
            } else if here {
                self.loose.insert((pos, id));
            } else {
                self.loose.remove(&(pos, id));
            }
        });
    }

    #[inline]
    pub(crate) fn set_free(&mut self, pos: Pos, free: bool) {
        let (word, bit) = (self.word_of(pos), pos.x % 64);
        self.free[word] = self.free[word] & !(1 << bit) | u64::from(free) << bit;
    }

    /// The nearest place, in a straight line, with room for a footprint of `size`. Ties go to
    /// the lower row, then the lower column.
    ///
    /// It reads 64 tiles at a time, and only the rows that could beat the best so far, so the
    /// 10,000th player at one spawn costs a few hundred words.
    pub(crate) fn nearest_room(&self, near: Pos, size: u8) -> Option<Pos> {
        let x = near.x.min(self.bounds.end.x - 1);
        let y = near.y.min(self.bounds.end.y - 1);
        let mut best: Option<(u32, u16, u16)> = None;
        for dy in 0..self.bounds.end.y {
            let rise = u32::from(dy).pow(2);
            if best.is_some_and(|(distance, ..)| rise > distance) {
                break;
            }
            for row in [y.checked_sub(dy), Some(y + dy).filter(|_| dy > 0)].into_iter().flatten() {
                for column in self.nearest_in_row(x, row, size).into_iter().flatten() {
                    let found = (rise + u32::from(column.abs_diff(x)).pow(2), row, column);
                    best = Some(best.map_or(found, |best| best.min(found)));
                }
            }
        }
        best.map(|(_, y, x)| Pos::new(x, y))
    }

    /// The nearest columns with room, to the west and to the east of `x`.
    fn nearest_in_row(&self, x: u16, y: u16, size: u8) -> [Option<u16>; 2] {
        if y + u16::from(size) > self.bounds.end.y {
            return [None; 2];
        }
        let (home, bit) = (usize::from(x / 64), x % 64);
        let room =
            |word, side: u64| self.room_in(word, y, size) & if word == home { side } else { !0 };
        let west = (0..=home).rev().find_map(|word| {
            Some(word as u16 * 64 + room(word, !0 >> (63 - bit)).checked_ilog2()? as u16)
        });
        let east = (home..self.words_per_row).find_map(|word| {
            let bits = room(word, !0 << bit);
            (bits != 0).then(|| word as u16 * 64 + bits.trailing_zeros() as u16)
        });
        [west, east]
    }

    /// A bit for each of 64 tiles at which a footprint of `size` has room.
    fn room_in(&self, word: usize, y: u16, size: u8) -> u64 {
        let mut room = !0;
        for row in self.free[usize::from(y) * self.words_per_row..]
            .chunks(self.words_per_row)
            .take(size.into())
        {
            let next = row.get(word + 1).copied().unwrap_or(0);
            room = (1..size).fold(room & row[word], |room, shift| {
                room & (row[word] >> shift | next << (64 - shift))
            });
        }
        room
    }

    #[inline]
    fn word_of(&self, pos: Pos) -> usize {
        usize::from(pos.y) * self.words_per_row + usize::from(pos.x / 64)
    }

    #[inline]
    fn cell_of(&self, pos: Pos) -> usize {
        usize::from(pos.y) * usize::from(self.bounds.end.x) + usize::from(pos.x)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Random, Tile};

    #[test]
    fn the_nearest_room_is_the_one_that_trying_every_tile_finds() {
        let mut random = Random::new(1);
        for round in 0..300 {
            let mut map =
                Map::new(1 + random.below(140) as u16, 1 + random.below(20) as u16).unwrap();
            let blocked_percent = [5, 30, 90, 99, 100][round % 5];
            for pos in map.bounds().tiles().filter(|_| random.below(100) < blocked_percent) {
                map.set(pos, Tile::WALL);
            }
            let space = Space::new(&map);
            for size in 1..=4 {
                let near = random.tile_in(map.bounds());
                let open = |pos| map.get(pos) == Some(Tile::FLOOR);
                let squared = |a: u16, b| u32::from(a.abs_diff(b)).pow(2);
                let expected = (map.bounds().tiles())
                    .filter(|pos| Rect::square(*pos, size).tiles().all(open))
                    .min_by_key(|pos| squared(pos.x, near.x) + squared(pos.y, near.y));
                assert_eq!(space.nearest_room(near, size), expected, "round {round}, size {size}");
            }
        }
    }
}
