//! Who is where: a cache of the map and the units, which the store keeps current.

use std::collections::BTreeSet;

use super::holdings::{self, Holdings};
use crate::model::{Map, PlayerId, Pos, Rect, Unit, UnitId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Space {
    bounds: Rect,
    pub(super) words_per_row: usize,
    /// A bit for each tile that is neither blocked nor under a solid unit.
    free: Vec<u64>,
    /// A bit for each tile that is neither blocked nor under a fixed, solid unit: what paths use.
    pub(super) ground: Vec<u64>,
    /// The tiles whose `ground` has changed in this tick.
    changed_ground: Vec<Pos>,
    /// The id of the solid unit on each tile, or 0. Plain numbers, so that the pages of an empty
    /// region are never touched.
    solid: Vec<u64>,
    holdings: Holdings,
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
            ground: Vec::new(),
            changed_ground: Vec::new(),
            solid: vec![0; width * height],
            holdings: Holdings::new(bounds),
            loose: BTreeSet::new(),
        };
        map.other_than_floor().for_each(|(pos, tile)| space.set_free(pos, !tile.blocked));
        space.ground = space.free.clone();
        space
    }

    #[inline]
    pub(crate) fn bounds(&self) -> Rect {
        self.bounds
    }

    /// Whether a path for a footprint of `size` can lead through `pos`.
    pub(crate) fn has_ground(&self, pos: Pos, size: u8) -> bool {
        self.ground_from(pos, size) & 1 == 1
    }

    /// The same, as a bit for each tile from `pos` east to the next multiple of 64.
    pub(crate) fn ground_from(&self, pos: Pos, size: u8) -> u64 {
        let is_inside = self.bounds.contains(pos) && pos.y + u16::from(size) <= self.bounds.end.y;
        let word = usize::from(pos.x / 64);
        if is_inside { self.room_in(&self.ground, word, pos.y, size) >> (pos.x % 64) } else { 0 }
    }

    /// Takes the tiles that have opened or closed to paths since the last call, each once.
    pub(crate) fn take_changed_ground(&mut self) -> Vec<Pos> {
        let mut tiles = std::mem::take(&mut self.changed_ground);
        tiles.sort_unstable();
        tiles.dedup();
        tiles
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

    /// The solid unit on each tile of `area` that has one.
    pub(crate) fn solids_in(&self, area: Rect) -> impl Iterator<Item = UnitId> {
        let area = Some(area.clip(self.bounds)).filter(|it| !it.is_empty()).unwrap_or_default();
        let row =
            move |y| &self.solid[self.cell_of(Pos::new(area.min.x, y))..][..area.width().into()];
        (area.min.y..area.end.y).flat_map(row).filter(|id| **id != 0).map(|id| UnitId(*id))
    }

    /// The parts of `area` in which a solid unit may have another owner than this.
    pub(crate) fn contested(
        &self,
        area: Rect,
        owner: Option<PlayerId>,
    ) -> impl Iterator<Item = Rect> {
        let (area, side) = (area.clip(self.bounds), holdings::SIDE);
        let blocks = area.cells(side).tiles().map(move |at| Pos::new(at.x * side, at.y * side));
        blocks
            .filter(move |min| self.holdings.has_a_stranger(*min, owner))
            .map(move |min| Rect::new(min, side, side).clip(area))
    }

    /// The units with a tile in `area`, by id.
    pub(crate) fn units_in(&self, area: Rect) -> Vec<UnitId> {
        let area = area.clip(self.bounds);
        let mut ids: Vec<_> = self.solids_in(area).collect();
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
            unit.filter(|unit| unit.on_map)
                .map(|it| (it.id, it.owner, it.footprint(), it.solid, it.fixed))
        };
        let (old, new) = (claim(old), claim(new));
        if old != new {
            old.into_iter().for_each(|claim| self.mark(claim, false));
            new.into_iter().for_each(|claim| self.mark(claim, true));
        }
    }

    /// The same, for a solid unit of one tile that is no building.
    #[inline]
    pub(super) fn step(&mut self, id: UnitId, owner: PlayerId, from: Pos, to: Pos) {
        if (from.x ^ to.x) | (from.y ^ to.y) >= holdings::SIDE {
            self.holdings.mark(from, Some(owner), false);
            self.holdings.mark(to, Some(owner), true);
        }
        for (pos, holder) in [(from, 0), (to, id.0)] {
            let cell = self.cell_of(pos);
            self.solid[cell] = holder;
            self.set_free(pos, holder == 0);
        }
    }

    #[inline]
    fn mark(
        &mut self,
        (id, owner, area, solid, fixed): (UnitId, Option<PlayerId>, Rect, bool, bool),
        here: bool,
    ) {
        area.tiles().for_each(|pos| {
            if solid {
                let cell = self.cell_of(pos);
                self.solid[cell] = if here { id.0 } else { 0 };
                self.holdings.mark(pos, owner, here);
                if fixed { self.set_open(pos, !here) } else { self.set_free(pos, !here) }
            } else if here {
                self.loose.insert((pos, id));
            } else {
                self.loose.remove(&(pos, id));
            }
        });
    }

    /// For what paths go round, and do not wait for.
    pub(crate) fn set_open(&mut self, pos: Pos, open: bool) {
        self.set_free(pos, open);
        let (word, bit) = (self.word_of(pos), pos.x % 64);
        self.ground[word] = self.ground[word] & !(1 << bit) | u64::from(open) << bit;
        self.changed_ground.push(pos);
    }

    #[inline]
    fn set_free(&mut self, pos: Pos, free: bool) {
        let (word, bit) = (self.word_of(pos), pos.x % 64);
        self.free[word] = self.free[word] & !(1 << bit) | u64::from(free) << bit;
    }

    /// The nearest place, in a straight line, with room for a footprint of `size`. Ties go to
    /// the lower row, then the lower column.
    ///
    /// It reads 64 tiles at a time, and only the rows that could beat the best so far, so the
    /// 10,000th player at one spawn costs a few hundred words.
    pub(crate) fn nearest_room(&self, near: Pos, size: u8) -> Option<Pos> {
        self.nearest_in(&self.free, near, size, 1)
    }

    /// The same, among the places whose coordinates are multiples of `size`. Units that are put on
    /// those leave no scraps between them, so [`Self::spawn_slots`] of them always fit.
    pub(crate) fn nearest_spawn_slot(&self, near: Pos, size: u8) -> Option<Pos> {
        self.nearest_in(&self.free, near, size, size)
    }

    pub(crate) fn spawn_slots(&self, size: u8) -> u64 {
        let rows = (0..self.bounds.end.y / u16::from(size)).map(|row| row * u16::from(size));
        let words = rows.flat_map(|y| (0..self.words_per_row).map(move |word| (word, y)));
        let spawn_slots =
            words.map(|(word, y)| self.room_in(&self.free, word, y, size) & grid(word, size));
        spawn_slots.map(|bits| u64::from(bits.count_ones())).sum()
    }

    /// The nearest place that paths can lead through, whoever stands there.
    pub(crate) fn nearest_ground(&self, near: Pos, size: u8) -> Option<Pos> {
        self.nearest_in(&self.ground, near, size, 1)
    }

    /// `open` has a bit for each tile.
    pub(super) fn nearest_in(&self, open: &[u64], near: Pos, size: u8, pitch: u8) -> Option<Pos> {
        let x = near.x.min(self.bounds.end.x - 1);
        let y = near.y.min(self.bounds.end.y - 1);
        let mut best: Option<(u32, u16, u16)> = None;
        for dy in 0..self.bounds.end.y {
            let rise = u32::from(dy).pow(2);
            if best.is_some_and(|(distance, ..)| rise > distance) {
                break;
            }
            for row in [y.checked_sub(dy), Some(y + dy).filter(|_| dy > 0)].into_iter().flatten() {
                for column in self.nearest_in_row(open, x, row, size, pitch).into_iter().flatten() {
                    let found = (rise + u32::from(column.abs_diff(x)).pow(2), row, column);
                    best = Some(best.map_or(found, |best| best.min(found)));
                }
            }
        }
        best.map(|(_, y, x)| Pos::new(x, y))
    }

    /// The nearest columns with room, to the west and to the east of `x`.
    fn nearest_in_row(
        &self,
        open: &[u64],
        x: u16,
        y: u16,
        size: u8,
        pitch: u8,
    ) -> [Option<u16>; 2] {
        if y + u16::from(size) > self.bounds.end.y || !y.is_multiple_of(pitch.into()) {
            return [None; 2];
        }
        let (home, bit) = (usize::from(x / 64), x % 64);
        let room = |word, side: u64| {
            let wanted = grid(word, pitch) & if word == home { side } else { !0 };
            self.room_in(open, word, y, size) & wanted
        };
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
    pub(super) fn room_in(&self, open: &[u64], word: usize, y: u16, size: u8) -> u64 {
        let mut room = !0;
        for row in
            open[usize::from(y) * self.words_per_row..].chunks(self.words_per_row).take(size.into())
        {
            let next = row.get(word + 1).copied().unwrap_or(0);
            room = (1..size).fold(room & row[word], |room, shift| {
                room & (row[word] >> shift | next << (64 - shift))
            });
        }
        room
    }

    #[inline]
    pub(super) fn word_of(&self, pos: Pos) -> usize {
        usize::from(pos.y) * self.words_per_row + usize::from(pos.x / 64)
    }

    #[inline]
    fn cell_of(&self, pos: Pos) -> usize {
        usize::from(pos.y) * usize::from(self.bounds.end.x) + usize::from(pos.x)
    }
}

/// The bits of a row's word whose columns are multiples of `pitch`, which is from 1 to 4.
pub(super) fn grid(word: usize, pitch: u8) -> u64 {
    match pitch {
        1 => !0,
        2 => 0x5555_5555_5555_5555,
        3 => 0x9249_2492_4924_9249 << (2 * word % 3),
        _ => 0x1111_1111_1111_1111,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Random, Shape, Tile};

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

                let is_slot = |pos: &Pos| {
                    [pos.x, pos.y].iter().all(|it| it.is_multiple_of(size.into()))
                        && Rect::square(*pos, size).tiles().all(open)
                };
                let spawn_slots = || map.bounds().tiles().filter(is_slot);
                let nearest =
                    spawn_slots().min_by_key(|it| squared(it.x, near.x) + squared(it.y, near.y));
                assert_eq!(space.nearest_spawn_slot(near, size), nearest);
                assert_eq!(space.spawn_slots(size), spawn_slots().count() as u64);
            }
        }
    }

    #[test]
    fn a_shape_has_the_tiles_whose_centres_are_inside_it_and_knows_its_room() {
        for (w, h) in [(1_i64, 1_i64), (2, 9), (7, 7), (40, 13), (70, 64)] {
            for shape in [Shape::Rectangle, Shape::Circle, Shape::Diamond] {
                let map = Map::shaped(shape, w as u16, h as u16).unwrap();
                for pos in map.bounds().tiles() {
                    let dx = (2 * i64::from(pos.x) + 1 - w) * h;
                    let dy = (2 * i64::from(pos.y) + 1 - h) * w;
                    let is_outside = match shape {
                        Shape::Rectangle => false,
                        Shape::Circle => dx * dx + dy * dy > (w * h).pow(2),
                        Shape::Diamond => dx.abs() + dy.abs() > w * h,
                    };
                    assert_eq!(
                        map.get(pos).unwrap().blocked,
                        is_outside,
                        "{shape} {w} {h} {pos:?}"
                    );
                }
                for size in 1..=4 {
                    assert_eq!(
                        shape.spawn_slots(w as u16, h as u16, size),
                        Space::new(&map).spawn_slots(size)
                    );
                }
            }
        }
    }
}
