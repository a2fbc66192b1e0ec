//! Where the units are and how this tick changed them, laid out for looking at.
//!
//! The map is cut into blocks of 8 × 8 tiles, so that a block's tiles are the bits of one word.
//! A **plain** unit is solid, not hidden and one tile in size: no two share a tile, so a bit can stand for
//! one. All others are **loose**, and are listed under each block that they touch.

use std::collections::BTreeMap;
use std::hint::black_box;

use mordant_protocol::{Seen, Sighting};
use mordant_sim::{Direction, Pos, Rect, Unit, UnitChange, UnitId, World};
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use smallvec::SmallVec;

use crate::peer::ClientId;

pub(super) const BLOCK_SIDE: u16 = 8;

const READ_AHEAD: usize = 32;

/// A unit's place in the index. It lasts until the end of the tick in which the unit goes.
pub(super) type Slot = u32;

/// How a unit differs, to a client, from the tick before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::room) enum Change {
    None,
    Turned,
    /// One tile in the way that it faces.
    Stepped,
    Moved,
    Other,
}

/// A unit on the map, in half a line of the cache.
#[derive(Debug)]
#[repr(align(32))]
pub(in crate::room) struct Tracked {
    pub(in crate::room) id: UnitId,
    /// Empty once it is gone.
    pub(in crate::room) area: Rect,
    pub(in crate::room) facing: Direction,
    pub(in crate::room) change: Change,
    /// Whether its place or facing changed, which is all that version 1 knows of.
    pub(in crate::room) has_moved: bool,
    pub(super) solid: bool,
    pub(super) plain: bool,
    pub(super) hidden: bool,
    /// What it was at the last tick.
    pub(super) was: Was,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Was {
    pub(super) on_map: bool,
    pub(super) pos: Pos,
    pub(super) solid: bool,
    pub(super) plain: bool,
    pub(super) hidden: bool,
}

/// A bit for each tile, and the units that the bits stand for, in one line of the cache.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(super) struct Block {
    /// A plain unit is here.
    pub(super) plain: u64,
    /// That unit has changed in this tick.
    pub(super) changed: u64,
    /// The plain unit that was here at the last tick has changed, moved or gone.
    pub(super) vacated: u64,
    /// One for each `plain` bit, in order, and then one for each `vacated` bit.
    slots: SmallVec<[Slot; 8]>,
}

impl Block {
    #[inline]
    fn place_of_plain(&self, bit: usize) -> usize {
        (self.plain & !(u64::MAX << bit)).count_ones() as usize
    }

    #[inline]
    fn place_of_vacated(&self, bit: usize) -> usize {
        (self.plain.count_ones() + (self.vacated & !(u64::MAX << bit)).count_ones()) as usize
    }
}

#[derive(Debug)]
pub(super) struct Index {
    pub(super) bounds: Rect,
    blocks_per_row: usize,
    pub(super) blocks: Vec<Block>,
    loose: FxHashMap<usize, Vec<Slot>>,
    pub(super) hidden: BTreeMap<UnitId, Slot>,
    pub(super) units: Slab<Tracked>,
    /// By slot, the client that sees through each unit.
    pub(super) viewers: Vec<Option<ClientId>>,
    /// The units that changed, came or went in this tick.
    pub(super) changed: Vec<Slot>,
    /// The blocks with a `changed` or `vacated` bit.
    marked: Vec<usize>,
    /// Units between their old place and their new one, with the index of their change.
    in_the_air: Vec<(Slot, usize)>,
}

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

pub(super) fn on_map(unit: &Option<Unit>) -> Option<&Unit> {
    unit.as_ref().filter(|unit| unit.on_map)
}

/// Whether it is plain unless it is hidden.
fn is_plain(unit: &Unit) -> bool {
    unit.solid && unit.size == 1
}

fn classify(before: Option<&Unit>, after: Option<&Unit>) -> Change {
    let Some((before, after)) = before.zip(after) else {
        return if before.or(after).is_some() { Change::Other } else { Change::None };
    };
    let mut moved = Seen::nameless(before);
    (moved.pos, moved.facing) = (after.pos(), after.facing);
    if moved != Seen::nameless(after) {
        Change::Other
    } else if before.pos().toward(after.facing) == Some(after.pos()) {
        Change::Stepped
    } else if before.pos() != after.pos() {
        Change::Moved
    } else if before.facing != after.facing {
        Change::Turned
    } else {
        Change::None
    }
}

impl Index {
    #[inline]
    pub(super) fn warm(&self) -> u64 {
        let (units, blocks) = (
            self.units.iter().take(8).map(|it| it.1.id.0),
            self.blocks.iter().take(4).map(|it| it.changed),
        );
        units
            .chain(blocks)
            .fold(self.viewers.first().is_some_and(Option::is_some).into(), |any, it| any ^ it)
    }

    pub(super) fn new(bounds: Rect) -> Self {
        let grid = bounds.cells(BLOCK_SIDE).grow(1);
        let blocks = usize::from(grid.width()) * usize::from(grid.height());
        Self {
            bounds,
            blocks_per_row: grid.width().into(),
            blocks: vec![Block::default(); blocks],
            loose: FxHashMap::default(),
            hidden: BTreeMap::new(),
            units: Slab::new(),
            viewers: Vec::new(),
            changed: Vec::new(),
            marked: Vec::new(),
            in_the_air: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn unit(&self, slot: Slot) -> &Tracked {
        &self.units[slot as usize]
    }

    #[inline]
    pub(super) fn block_number(&self, block: Pos) -> usize {
        usize::from(block.y) * self.blocks_per_row + usize::from(block.x)
    }

    /// A tile's block and bit.
    #[inline]
    fn locate(&self, pos: Pos) -> (usize, usize) {
        let block = self.block_number(Pos::new(pos.x / BLOCK_SIDE, pos.y / BLOCK_SIDE));
        (block, usize::from(pos.y % BLOCK_SIDE * BLOCK_SIDE + pos.x % BLOCK_SIDE))
    }

    #[inline]
    pub(super) fn plain_at(&self, block: usize, bit: usize) -> Slot {
        let block = &self.blocks[block];
        block.slots[block.place_of_plain(bit)]
    }

    /// The plain unit that was on a tile at the last tick.
    #[inline]
    pub(super) fn plain_before(&self, block: usize, bit: usize) -> Slot {
        let block = &self.blocks[block];
        let places = [block.place_of_plain(bit), block.place_of_vacated(bit)];
        block.slots[places[(block.vacated >> bit & 1) as usize]]
    }

    #[inline]
    pub(super) fn has_loose(&self) -> bool {
        !self.loose.is_empty()
    }

    #[inline]
    pub(super) fn loose_in(&self, block: usize) -> &[Slot] {
        self.loose.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Visits the client of each unit that touches a block.
    #[inline]
    pub(super) fn each_viewer_in(&self, block: Pos, mut visit: impl FnMut(ClientId, &Tracked)) {
        let mut visit = |slot: Slot| {
            self.viewers[slot as usize]
                .into_iter()
                .for_each(|handle| visit(handle, self.unit(slot)));
        };
        let number = self.block_number(block);
        each_bit(self.blocks[number].plain, |bit| visit(self.plain_at(number, bit)));
        if self.has_loose() {
            self.loose_in(number).iter().copied().for_each(visit);
        }
    }

    /// The slot of a unit that is in the index just as it is given.
    #[inline]
    pub(super) fn slot_of(&self, unit: &Unit) -> Slot {
        let (block, bit) = self.locate(unit.pos());
        if let Some(slot) = self.hidden.get(&unit.id) {
            return *slot;
        } else if is_plain(unit) {
            return self.plain_at(block, bit);
        }
        let found = self.loose_in(block).iter().find(|slot| self.unit(**slot).id == unit.id);
        *found.expect("the index has every unit on the map")
    }

    /// Applies the changes of the tick that `world` has just run.
    pub(super) fn follow(&mut self, world: &World) {
        let changes = world.changes();
        let is_toggled = |id: &&UnitId| world.is_hidden(**id) != self.hidden.contains_key(id);
        let mut restyled: Vec<_> =
            changes.looks.iter().filter(is_toggled).chain(changes.names).copied().collect();
        if restyled.is_empty() {
            return self.apply(changes.units, &[], world);
        }
        restyled.sort_unstable();
        restyled.dedup();
        let listed: FxHashSet<_> =
            changes.units.iter().filter_map(|it| Some(it.after?.id)).collect();
        let others =
            restyled.iter().filter(|id| !listed.contains(id)).filter_map(|id| world.unit(*id));
        let others = others.map(|unit| UnitChange { before: Some(unit), after: Some(unit) });
        self.apply(&Vec::from_iter(changes.units.iter().copied().chain(others)), &restyled, world);
    }

    /// Those that are `restyled` have a new name, or have gone into hiding or come out. All units are
    /// lifted before any is put down, as one may have taken another's tile.
    pub(super) fn apply(&mut self, changes: &[UnitChange], restyled: &[UnitId], world: &World) {
        for (number, change) in changes.iter().enumerate() {
            if number.is_multiple_of(READ_AHEAD) && self.hidden.is_empty() {
                self.read_ahead(&changes[number..]);
            }
            let (before, after) = (on_map(&change.before), on_map(&change.after));
            let (Some(unit), change) = (before.or(after), classify(before, after)) else {
                continue;
            };
            let change =
                if restyled.binary_search(&unit.id).is_ok() { Change::Other } else { change };
            if change == Change::None {
                continue;
            }
            let slot =
                before.map_or_else(|| self.units.vacant_key() as Slot, |it| self.slot_of(it));
            match before {
                Some(before) => self.lift(slot, before),
                None => {
                    self.units.insert(Tracked::new(unit));
                    self.viewers.resize(self.viewers.len().max(slot as usize + 1), None);
                    self.viewers[slot as usize] = None;
                }
            }
            let tracked = &mut self.units[slot as usize];
            tracked.change = change;
            tracked.has_moved = before.map(place_of) != after.map(place_of);
            self.changed.push(slot);
            self.in_the_air.extend(after.map(|_| (slot, number)));
        }
        let may_hide = world.has_hidden_units();
        for index in 0..self.in_the_air.len() {
            let (slot, number) = self.in_the_air[index];
            let unit = on_map(&changes[number].after).expect("seen above");
            self.put_down(slot, unit, may_hide && world.is_hidden(unit.id));
        }
        self.in_the_air.clear();
    }

    /// Brings the blocks and units of the next changes into the cache together, which else come one by one.
    #[inline]
    fn read_ahead(&self, changes: &[UnitChange]) {
        let units = changes.iter().take(READ_AHEAD).filter_map(|change| on_map(&change.before));
        let places = units.filter(|unit| is_plain(unit)).map(|unit| self.locate(unit.pos()));
        black_box(places.clone().fold(0, |any, (block, _)| any | self.blocks[block].plain));
        black_box(
            places.fold(0, |any, (block, bit)| any | self.unit(self.plain_at(block, bit)).id.0),
        );
    }

    #[inline]
    fn lift(&mut self, slot: Slot, unit: &Unit) {
        let tracked = &mut self.units[slot as usize];
        (tracked.area, tracked.solid) = (Rect::default(), false);
        if !std::mem::take(&mut tracked.plain) {
            if std::mem::take(&mut tracked.hidden) {
                self.hidden.remove(&unit.id);
            }
            return self.list_loose(unit, |list| list.retain(|other| *other != slot));
        }
        let (block, bit) = self.locate(unit.pos());
        let block = self.mark(block);
        let places = block.place_of_plain(bit)..block.place_of_vacated(bit);
        block.slots[places].rotate_left(1);
        block.plain &= !(1 << bit);
        block.vacated |= 1 << bit;
    }

    #[inline]
    fn put_down(&mut self, slot: Slot, unit: &Unit, hidden: bool) {
        let tracked = &mut self.units[slot as usize];
        (tracked.area, tracked.facing) = (unit.footprint(), unit.facing);
        (tracked.solid, tracked.plain, tracked.hidden) =
            (unit.solid, is_plain(unit) && !hidden, hidden);
        if !tracked.plain {
            self.hidden.extend(hidden.then_some((unit.id, slot)));
            return self.list_loose(unit, |list| list.push(slot));
        }
        let (block, bit) = self.locate(unit.pos());
        let block = self.mark(block);
        block.slots.insert(block.place_of_plain(bit), slot);
        block.plain |= 1 << bit;
        block.changed |= 1 << bit;
    }

    #[inline]
    fn mark(&mut self, block: usize) -> &mut Block {
        let bits = &mut self.blocks[block];
        if bits.changed | bits.vacated == 0 {
            self.marked.push(block);
        }
        bits
    }

    fn list_loose(&mut self, unit: &Unit, change: impl Fn(&mut Vec<Slot>)) {
        for block in unit.footprint().cells(BLOCK_SIDE).tiles() {
            let block = self.block_number(block);
            let list = self.loose.entry(block).or_default();
            change(list);
            if list.is_empty() {
                self.loose.remove(&block);
            }
        }
    }

    /// Forgets the tick's changes.
    pub(super) fn end_tick(&mut self) {
        for block in self.marked.drain(..) {
            let block = &mut self.blocks[block];
            (block.changed, block.vacated) = (0, 0);
            block.slots.truncate(block.plain.count_ones() as usize);
        }
        for slot in self.changed.drain(..) {
            match &mut self.units[slot as usize] {
                gone if gone.area.is_empty() => drop(self.units.remove(slot as usize)),
                unit => {
                    let Tracked { area, solid, plain, hidden, .. } = *unit;
                    unit.was = Was { on_map: true, pos: area.min, solid, plain, hidden };
                    unit.change = Change::None;
                }
            }
        }
    }
}

fn place_of(unit: &Unit) -> (Pos, Direction) {
    (unit.pos(), unit.facing)
}

impl Tracked {
    /// As version 1 is told of it.
    #[inline]
    pub(in crate::room) fn sighting(&self) -> Sighting {
        Sighting { id: self.id.0, pos: self.area.min, facing: self.facing }
    }

    /// Whether it came onto the map in this tick.
    pub(in crate::room) fn is_new(&self) -> bool {
        !self.was.on_map
    }

    /// A unit that is yet to be put down.
    fn new(unit: &Unit) -> Self {
        Self {
            id: unit.id,
            area: Rect::default(),
            facing: unit.facing,
            change: Change::Other,
            has_moved: true,
            solid: false,
            plain: false,
            hidden: false,
            was: Was::default(),
        }
    }
}
