//! Where a unit goes when it is put on the map: the nearest free place that can be walked to.

use std::collections::VecDeque;

use super::ctx::Outcome;
use super::units::new_unit;
use crate::model::limits::UNIT_SIDE;
use crate::model::{
    IdMap, Map, PlayerId, Pos, Rect, Refusal, Spawn, Stage, Unit, UnitId, UnitList,
};
use crate::store::{Region, Space, Store};

/// Random tiles to try before settling for the one nearest to the last. Settling at once would
/// line players up along walls.
const RANDOM_TRIES: usize = 16;

/// The places of a map in the order of their steps from one.
struct Outwards {
    bounds: Rect,
    start: Pos,
    /// A bit for each tile, in blocks of 8 × 8, so that a short search costs little on any map.
    seen: IdMap<u32, u64>,
    queue: VecDeque<Pos>,
}

impl Outwards {
    fn from(start: Pos, bounds: Rect) -> Self {
        let mut search = Self { bounds, start, seen: IdMap::default(), queue: [start].into() };
        search.visit(start);
        search
    }

    /// Says whether a tile is on the map, and new to it.
    fn visit(&mut self, pos: Pos) -> bool {
        let (block, bit) =
            (u32::from(pos.y / 8) * 521 + u32::from(pos.x / 8), 1 << (pos.y % 8 * 8 + pos.x % 8));
        self.bounds.contains(pos)
            && match self.seen.get_mut(block) {
                Some(bits) => std::mem::replace(bits, *bits | bit) & bit == 0,
                None => self.seen.put(block, Some(bit)).is_none(),
            }
    }

    /// Goes on to the next place that is wanted, for as long as there is `work`.
    fn find(
        &mut self,
        work: &mut usize,
        is_open: impl Fn(Pos) -> bool,
        is_wanted: impl Fn(Pos) -> bool,
    ) -> Option<Pos> {
        loop {
            *work = work.checked_sub(1)?;
            let pos = self.queue.pop_front()?;
            for next in pos.ways_toward(self.start).into_iter().filter_map(|way| pos.toward(way)) {
                if self.visit(next) && is_open(next) {
                    self.queue.push_back(next);
                }
            }
            if is_wanted(pos) {
                return Some(pos);
            }
        }
    }
}

/// Finds places near one tile, for units of one size.
pub(super) struct Placer<'a> {
    start: Pos,
    size: u8,
    /// Whether the places are [spawn slots](Space::spawn_slots), and whether others may stand on them.
    on_slots: bool,
    is_solid: bool,
    /// The walls that count, if not those that stand now.
    walls: Option<&'a Map>,
    search: Option<Outwards>,
    /// The tiles that it may yet look at.
    pub(super) work: usize,
}

impl Placer<'_> {
    pub(super) fn new(start: Pos, size: u8) -> Self {
        Self {
            start,
            size,
            on_slots: false,
            is_solid: true,
            walls: None,
            search: None,
            work: usize::MAX,
        }
    }

    /// The nearest in a straight line, whatever lies between.
    fn in_a_line(&self, space: &Space) -> Option<Pos> {
        match (self.is_solid, self.on_slots) {
            (false, _) => space.nearest_ground(self.start, self.size),
            (true, false) => space.nearest_room(self.start, self.size),
            (true, true) => space.nearest_spawn_slot(self.start, self.size),
        }
    }

    /// The next place, once a unit has been put on the last.
    pub(super) fn next(&mut self, store: &Store) -> Option<Pos> {
        let Self { start, size, on_slots, is_solid, walls, .. } = *self;
        let (space, nearest) = (store.space(), self.in_a_line(store.space())?);
        if nearest == start || !store.rules().places_by_foot {
            return Some(nearest);
        }
        // A unit comes out of the building that it is put in.
        let home = space.solid_at(start);
        let is_ground = |pos: Pos| match (space.has_ground(pos, 1), space.solid_at(pos)) {
            (true, _) => true,
            (false, None) => walls.and_then(|map| map.get(pos)).is_some_and(|tile| !tile.blocked),
            (false, building) => building == home,
        };
        let is_open =
            |pos| space.has_ground(pos, size) || Rect::square(pos, size).tiles().all(is_ground);
        let straight = |from: Pos| {
            let step = |pos: &Pos| {
                let ways =
                    pos.ways_toward(nearest).into_iter().take(2).filter_map(|way| pos.toward(way));
                ways.filter(|next| next.distance(nearest) < pos.distance(nearest))
                    .find(|next| is_open(*next))
            };
            std::iter::successors(Some(from), step).last() == Some(nearest)
        };
        if self.search.is_none() && is_open(start) && straight(start) {
            return Some(nearest);
        }
        let search = match &mut self.search {
            Some(search) => search,
            None => {
                let beside = is_ground(start).then(|| {
                    Outwards::from(start, space.bounds()).find(&mut self.work, is_ground, is_open)
                });
                let seed = beside.unwrap_or_else(|| space.nearest_ground(start, size))?;
                self.search.insert(Outwards::from(seed, space.bounds()))
            }
        };
        let fits = |pos: Pos| match is_solid {
            true => {
                space.has_room(Rect::square(pos, size))
                    && (!on_slots || [pos.x, pos.y].iter().all(|it| it.is_multiple_of(size.into())))
            }
            false => space.has_ground(pos, size),
        };
        search.find(&mut self.work, is_open, fits)
    }
}

/// Puts a new player's units on the map, as near to `start` as there is room. Where any place would
/// have done, they may be out of reach of it.
pub(super) fn spawn_units(
    store: &mut Store,
    player: PlayerId,
    start: Pos,
    is_random: bool,
) -> Result<UnitList, Refusal> {
    let (size, count) = (store.settings().unit_size, store.settings().units_per_player);
    let mut placer =
        Placer { on_slots: store.globals.stage != Stage::Open, ..Placer::new(start, size) };
    let mut place = |_| -> Result<UnitId, Refusal> {
        let at =
            placer.next(store).or_else(|| placer.in_a_line(store.space()).filter(|_| is_random));
        let unit = new_unit(store, Some(player), at.ok_or(Refusal::Full)?)?;
        store.put_unit(unit.id, Some(unit));
        Ok(unit.id)
    };
    (0..count).map(&mut place).collect()
}

/// The tile round which a new player's units gather.
pub(crate) fn start_of(store: &mut Store, within: Option<Rect>) -> Pos {
    let bounds = store.map().bounds();
    let area = match (within.filter(|area| area.overlaps(bounds)), store.settings().spawn) {
        (Some(area), _) => area.clip(bounds),
        (None, Spawn::Anywhere) => bounds,
        (None, Spawn::At(pos)) => return pos,
        (None, Spawn::Map) => return store.map().spawn().unwrap_or_default(),
    };
    let mut pos = area.min;
    for _ in 0..RANDOM_TRIES {
        pos = store.globals.random.tile_in(area);
        if store.space().has_room(Rect::square(pos, store.settings().unit_size)) {
            break;
        }
    }
    pos
}

/// Returns units to the map, as near as can be to where they left, or else to the spawn. After an edit
/// of the map, they find their way by the `walls` that stood before.
pub(super) fn put_back(
    store: &mut Store,
    units: impl IntoIterator<Item = Unit>,
    walls: Option<&Map>,
) -> Outcome {
    // For each size, all that can be walked to from the spawn.
    let mut regions: [Option<Region>; UNIT_SIDE as usize] = Default::default();
    for unit in units {
        let is_wall = |pos| store.map().get(pos).is_some_and(|tile| tile.blocked);
        let is_buried = store.rules().places_by_foot && unit.footprint().tiles().any(is_wall);
        let placer =
            |start| Placer { is_solid: unit.solid, walls, ..Placer::new(start, unit.size) };
        let mut at = Some(unit.pos());
        if is_buried && walls.is_none() {
            // Which side of that wall it was on is not known, so it gets one that anyone can reach.
            let region = regions[usize::from(unit.size) - 1].get_or_insert_with(|| {
                let (spawn, space) = (start_of(store, None), store.space());
                Region::around(
                    space,
                    space.nearest_ground(spawn, unit.size).unwrap_or_default(),
                    unit.size,
                )
            });
            at = region.nearest(store.space(), unit.pos());
        }
        if unit.solid || is_buried {
            at = at.and_then(|start| placer(start).next(store));
        }
        if at.is_none() && store.rules().places_by_foot {
            at = placer(start_of(store, None)).next(store);
        }
        store.put_unit(unit.id, Some(Unit { on_map: true, ..unit.at(at.ok_or(Refusal::Full)?) }));
    }
    Ok(())
}
