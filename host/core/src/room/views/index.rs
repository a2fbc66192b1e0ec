//! Where the units are and how this tick changed them, laid out for looking at.
//!
//! A **plain** unit is solid, not hidden and one tile in size: no two share a tile, so a bit can stand for
//! one. All others are **loose**, and are listed under each block that they touch.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use mordant_protocol::{Seen, Sighting};
use mordant_sim::{Body, BodyChange, Direction, Pos, Rect, Unit, UnitId, World};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::blocks::{BLOCK_SIDE, each_bit};

/// A unit's place in the index. It lasts until the end of the tick in which the unit goes.
pub(super) type Slot = u32;

/// How a unit differs, to a client, from the tick before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::room) enum Change {
    #[default]
    None,
    /// In anything but its place and its facing, which are all that version 1 knows of.
    Restyled,
    Turned,
    /// One tile in the way that it faces.
    Stepped,
    Moved,
    /// In both ways. So has one that came or went.
    Other,
}

/// Who would be shown a unit that is in range. Each of these has a bit for clients that see no detail, and
/// one for those that do.
pub(super) const SHOWN_BEFORE: u8 = 0b11;
pub(super) const SHOWN_NOW: u8 = 0b1100;
pub(super) const HIDDEN_NOW: u8 = 0b11_0000;

/// The bits of those that count for one kind of client.
#[inline]
pub(super) fn eye(sees_detail: bool) -> u8 {
    0b1_0101 << u8::from(sees_detail)
}

pub(super) const NO_VIEWER: u32 = u32::MAX;

/// A unit on the map, in half a line of the cache.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(in crate::room) struct Tracked {
    pub(in crate::room) id: UnitId,
    /// Empty once it is gone.
    pub(in crate::room) area: Rect,
    /// That at the last tick.
    pub(super) was: Rect,
    /// The viewer that sees through it.
    pub(super) viewer: u32,
    pub(in crate::room) facing: Direction,
    pub(in crate::room) change: Change,
    pub(super) shown: u8,
    /// That viewer's [`eye`] while it is [paired](super::pairs), and else 0.
    pub(super) eye: u8,
}

#[derive(Debug)]
pub(super) struct Index {
    pub(super) bounds: Rect,
    blocks_per_row: usize,
    /// For each block, a bit for each plain unit, and one for each of those that has an eye.
    pub(super) blocks: Vec<[u64; 2]>,
    /// By block and bit. Plain numbers, so that the pages of an empty region are never touched.
    slots: Vec<Slot>,
    loose: FxHashMap<usize, Vec<Slot>>,
    pub(super) hidden: BTreeMap<UnitId, Slot>,
    /// Those that have an eye.
    pub(super) eyes: BTreeSet<Slot>,
    /// By slot. Those that are free have no area.
    pub(super) units: Vec<Tracked>,
    free: Vec<Slot>,
    /// By slot, each unit's details as version 2 has them, once a client has needed them.
    details: Vec<OnceLock<SmallVec<[u8; 16]>>>,
    /// The units that changed, came or went in this tick, by id.
    pub(super) changed: Vec<(UnitId, Slot)>,
    /// Those of them that have gone further than a step, which are also listed where they were.
    leapers: Vec<Slot>,
}

fn classify(&BodyChange { before, after, is_restyled, .. }: &BodyChange) -> Change {
    let has_moved = (before.pos, before.facing) != (after.pos, after.facing);
    match (before.is_on_map(), after.is_on_map()) {
        (false, false) => Change::None,
        (true, true) if !is_restyled && before.pos.toward(after.facing) == Some(after.pos) => {
            Change::Stepped
        }
        (true, true) if !has_moved => {
            if is_restyled {
                Change::Restyled
            } else {
                Change::None
            }
        }
        (true, true) if !is_restyled => {
            if before.pos == after.pos {
                Change::Turned
            } else {
                Change::Moved
            }
        }
        _ => Change::Other,
    }
}

impl Index {
    #[inline]
    pub(super) fn warm(&self) -> u64 {
        let units = self.units.iter().take(8).map(|it| it.id.0);
        units.chain(self.blocks.iter().take(8).map(|it| it[0])).fold(0, |any, it| any ^ it)
    }

    pub(super) fn of(world: &World) -> Self {
        let bounds = world.map().bounds();
        // A scan may read two blocks past the edge.
        let grid = bounds.cells(BLOCK_SIDE).grow(2);
        let blocks = usize::from(grid.width()) * usize::from(grid.height());
        let last = usize::from(grid.height() - 2) * usize::from(grid.width());
        let mut index = Self {
            bounds,
            blocks_per_row: grid.width().into(),
            blocks: vec![[0; 2]; blocks],
            slots: vec![0; last * 64],
            loose: FxHashMap::default(),
            hidden: BTreeMap::new(),
            eyes: BTreeSet::new(),
            units: Vec::new(),
            free: Vec::new(),
            details: Vec::new(),
            changed: Vec::new(),
            leapers: Vec::new(),
        };
        let arrive = |unit| BodyChange::since(Body::default(), unit);
        index.apply(&Vec::from_iter(world.units().iter().map(arrive)), world);
        index.end_tick();
        index
    }

    #[inline]
    pub(super) fn unit(&self, slot: Slot) -> &Tracked {
        &self.units[slot as usize]
    }

    pub(super) fn len(&self) -> usize {
        self.units.len() - self.free.len()
    }

    #[inline]
    pub(super) fn has_details(&self, slot: Slot) -> bool {
        self.details[slot as usize].get().is_some()
    }

    /// What follows a unit's place in the entry that describes it.
    #[inline]
    pub(super) fn details(&self, slot: Slot, world: &World) -> &[u8] {
        self.details[slot as usize].get_or_init(|| {
            let (unit, mut bytes) =
                (world.unit(self.unit(slot).id).expect("it is in view"), Vec::new());
            Seen::in_world(&unit, world).write_details(&mut bytes);
            SmallVec::from_slice(&bytes)
        })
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
        self.slots[block * 64 + bit]
    }

    #[inline]
    pub(super) fn has_loose(&self) -> bool {
        !self.loose.is_empty()
    }

    /// One may be there twice, or no longer be in the block.
    #[inline]
    pub(super) fn loose_in(&self, block: usize) -> &[Slot] {
        self.loose.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Visits each unit in a block that a viewer sees through.
    #[inline]
    pub(super) fn each_viewer_in(&self, block: Pos, mut visit: impl FnMut(&Tracked)) {
        let mut visit = |slot: Slot| {
            Some(self.unit(slot))
                .into_iter()
                .filter(|it| it.viewer != NO_VIEWER)
                .for_each(&mut visit)
        };
        let number = self.block_number(block);
        each_bit(self.blocks[number][0], |bit| visit(self.plain_at(number, bit)));
        if self.has_loose() {
            self.loose_in(number).iter().copied().for_each(visit);
        }
    }

    /// The slot of a unit that is in the index with this body.
    #[inline]
    pub(super) fn slot_of(&self, id: UnitId, body: Body) -> Slot {
        let (block, bit) = self.locate(body.pos);
        if let Some(slot) = self.hidden.get(&id) {
            return *slot;
        } else if body.is_solid() && body.size == 1 {
            return self.plain_at(block, bit);
        }
        let found = self.loose_in(block).iter().find(|slot| self.unit(**slot).id == id);
        *found.expect("the index has every unit on the map")
    }

    pub(super) fn set_viewer(&mut self, slot: Slot, viewer: u32) {
        self.units[slot as usize].viewer = viewer;
    }

    pub(super) fn set_eye(&mut self, slot: Slot, eye: u8) {
        self.units[slot as usize].eye = eye;
        _ = if eye == 0 { self.eyes.remove(&slot) } else { self.eyes.insert(slot) };
        if self.unit(slot).is_plain() {
            let (block, bit) = self.locate(self.unit(slot).area.min);
            self.blocks[block][1] =
                self.blocks[block][1] & !(1 << bit) | u64::from(eye != 0) << bit;
        }
    }

    /// Applies the changes of the tick that `world` has just run.
    pub(super) fn follow(&mut self, world: &World) {
        let changes = world.body_changes();
        let is_toggled = |id: &&UnitId| world.is_hidden(**id) != self.hidden.contains_key(id);
        let mut restyled: FxHashSet<_> =
            changes.looks.iter().filter(is_toggled).chain(changes.names).copied().collect();
        if restyled.is_empty() {
            return self.apply(changes.units, world);
        }
        let mut all = changes.units.to_vec();
        all.iter_mut().for_each(|change| change.is_restyled |= restyled.remove(&change.id));
        let mut others: Vec<Unit> = restyled.into_iter().filter_map(|id| world.unit(id)).collect();
        others.sort_unstable_by_key(|unit| unit.id);
        all.extend(others.iter().map(|unit| BodyChange::since(Body::of(unit), unit)));
        self.apply(&all, world);
    }

    /// In passes, so that the reads of each overlap. All units are lifted before any is put down, as
    /// one may have taken another's tile.
    fn apply(&mut self, changes: &[BodyChange], world: &World) {
        const NEW: Slot = Slot::MAX;
        let mut changed = std::mem::take(&mut self.changed);
        let slot = |it: &BodyChange| {
            if it.before.is_on_map() { self.slot_of(it.id, it.before) } else { NEW }
        };
        changed.extend(changes.iter().map(|change| (change.id, slot(change))));
        for ((_, slot), change) in changed.iter_mut().zip(changes) {
            match classify(change) {
                Change::None => *slot = NEW,
                how if *slot == NEW => *slot = self.insert(change.id, how),
                how => self.lift(*slot, how),
            }
        }
        let may_hide = world.has_hidden_units();
        for (&(id, slot), change) in changed.iter().zip(changes).filter(|it| it.0.1 != NEW) {
            self.put_down(slot, change.after, may_hide && world.is_hidden(id));
        }
        changed.retain(|it| it.1 != NEW);
        changed.sort_unstable_by_key(|it| it.0);
        self.changed = changed;
    }

    fn insert(&mut self, id: UnitId, change: Change) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.units.push(Tracked::default());
            self.details.push(OnceLock::new());
            self.units.len() as Slot - 1
        });
        self.units[slot as usize] = Tracked { id, change, viewer: NO_VIEWER, ..Tracked::default() };
        slot
    }

    #[inline]
    fn lift(&mut self, slot: Slot, change: Change) {
        let unit = *self.unit(slot);
        self.units[slot as usize].change = change;
        if matches!(change, Change::Restyled | Change::Other) {
            self.details[slot as usize].take();
        }
        if unit.is_plain() {
            let (block, bit) = self.locate(unit.area.min);
            self.blocks[block] = self.blocks[block].map(|bits| bits & !(1 << bit));
        } else {
            self.hidden.remove(&unit.id);
            self.list(slot, unit.area, false);
        }
    }

    #[inline]
    fn put_down(&mut self, slot: Slot, body: Body, is_hidden: bool) {
        let mut unit = *self.unit(slot);
        let audience = if body.is_solid() { 0xFF } else { eye(true) };
        let now = audience & if is_hidden { HIDDEN_NOW } else { SHOWN_NOW };
        (unit.area, unit.facing) = (body.area(), body.facing);
        unit.shown = unit.shown & SHOWN_BEFORE | if body.is_on_map() { now } else { 0 };
        self.units[slot as usize] = unit;
        if unit.is_plain() {
            let (block, bit) = self.locate(body.pos);
            self.slots[block * 64 + bit] = slot;
            self.blocks[block][0] |= 1 << bit;
            self.blocks[block][1] |= u64::from(unit.eye != 0) << bit;
        } else {
            self.hidden.extend(unit.is_hidden().then_some((unit.id, slot)));
            self.list(slot, unit.area, true);
        }
        if unit.has_leapt() {
            self.leapers.push(slot);
            self.list(slot, unit.was, true);
        }
    }

    fn list(&mut self, slot: Slot, area: Rect, is_listed: bool) {
        for block in area.cells(BLOCK_SIDE).tiles() {
            let block = self.block_number(block);
            let list = self.loose.entry(block).or_default();
            if is_listed {
                list.push(slot);
            } else if let Some(place) = list.iter().rposition(|it| *it == slot) {
                list.swap_remove(place);
            }
            if list.is_empty() {
                self.loose.remove(&block);
            }
        }
    }

    /// Forgets the tick's changes.
    pub(super) fn end_tick(&mut self) {
        while let Some(slot) = self.leapers.pop() {
            self.list(slot, self.unit(slot).was, false);
        }
        for (_, slot) in self.changed.drain(..) {
            let unit = &mut self.units[slot as usize];
            (unit.was, unit.change) = (unit.area, Change::None);
            unit.shown = unit.shown & !SHOWN_BEFORE | (unit.shown & SHOWN_NOW) >> 2;
            if unit.area.is_empty() {
                self.free.push(slot);
            }
        }
    }
}

impl Tracked {
    #[inline]
    fn is_plain(&self) -> bool {
        self.shown & SHOWN_NOW == SHOWN_NOW && self.area.end.x - self.area.min.x == 1
    }

    #[inline]
    pub(super) fn is_hidden(&self) -> bool {
        self.shown & HIDDEN_NOW != 0
    }

    /// Whether some of the tiles that it had are not beside those that it has.
    #[inline]
    pub(super) fn has_leapt(&self) -> bool {
        self.change != Change::Stepped
            && !self.was.is_empty()
            && (self.area.is_empty() || self.area.grow(1).clip(self.was) != self.was)
    }

    /// As version 1 is told of it.
    #[inline]
    pub(in crate::room) fn sighting(&self) -> Sighting {
        Sighting { id: self.id.0, pos: self.area.min, facing: self.facing }
    }

    /// Whether it came onto the map in this tick.
    pub(in crate::room) fn is_new(&self) -> bool {
        self.was.is_empty()
    }
}
