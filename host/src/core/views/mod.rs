//! What each client must be told so that it holds exactly the units in its range.
//!
//! A viewer with one unit gets the plain units from the [`fast`] path, and the loose ones, if the
//! world has any, from the [`general`] one. Any other viewer gets all units from the general one.
//! Each path takes back what it has shown when it is given no window, so a viewer changes paths
//! with no further ado.

mod fast;
mod general;
mod index;
mod stir;
mod tiles;

use mordant_sim::{ChunkPos, PlayerId, Pos, Rect, UnitChange, UnitId, ViewRange, World};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use smallvec::SmallVec;

use self::fast::Fast;
use self::general::{Filter, General};
use self::index::{BLOCK_SIDE, Index, Slot, on_map};
pub(super) use self::index::{Change, Tracked};
use self::stir::Stirred;
use self::tiles::TileView;
use super::Seat;

/// Who a view is for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Watcher {
    pub(super) player: PlayerId,
    /// Whether the client is told of tiles, and of units that are not solid.
    pub(super) sees_detail: bool,
}

#[derive(Debug)]
struct Viewer {
    player: PlayerId,
    /// The player's units, oldest first.
    eyes: SmallVec<[Slot; 2]>,
    /// What the fast path has shown.
    window: Rect,
    /// What the general path has shown.
    known: Vec<UnitId>,
    /// Present if the client sees detail.
    tiles: Option<Box<TileView>>,
    is_new: bool,
    visit: Visit,
}

/// What is to be done for a viewer in this tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Visit {
    None,
    /// Nothing in its view has changed, but its client is owed something else.
    Tell,
    Look,
}

/// What one tick changes in one view.
#[derive(Debug, Default)]
struct Delta {
    gone: Vec<UnitId>,
    /// Each with whether the client knows the unit already.
    shown: Vec<(Slot, bool)>,
    chunks: Vec<ChunkPos>,
    tiles: Vec<Pos>,
}

/// What one client is to be told in this tick.
pub(super) struct Sight<'a> {
    index: &'a Index,
    viewer: &'a Viewer,
    delta: &'a Delta,
}

impl Sight<'_> {
    pub(super) fn player(&self) -> PlayerId {
        self.viewer.player
    }

    pub(super) fn first_unit(&self) -> Option<&Tracked> {
        self.viewer.eyes.first().map(|slot| self.index.unit(*slot))
    }

    /// The units that left the view.
    pub(super) fn gone(&self) -> &[UnitId] {
        &self.delta.gone
    }

    /// The units that came into view or changed, each with whether the client knows it already.
    pub(super) fn shown(&self) -> impl Iterator<Item = (&Tracked, bool)> {
        self.delta.shown.iter().map(|(slot, known)| (self.index.unit(*slot), *known))
    }

    /// The chunks to send whole.
    pub(super) fn chunks(&self) -> &[ChunkPos] {
        &self.delta.chunks
    }

    /// The tiles that changed in chunks that the client has.
    pub(super) fn tiles(&self) -> &[Pos] {
        &self.delta.tiles
    }
}

#[derive(Debug)]
pub(super) struct Views {
    /// Fixed while there are viewers: a setting changes only before the doors open.
    range: ViewRange,
    index: Index,
    fast: Fast,
    general: General,
    stirred: Stirred,
    viewers: SecondaryMap<Seat, Viewer>,
    by_player: FxHashMap<PlayerId, Seat>,
    /// The viewers whose list of units has changed.
    stale_eyes: Vec<Seat>,
    /// The viewers to visit in this tick.
    queue: Vec<Seat>,
    /// The viewers with chunks left to send.
    behind: Vec<Seat>,
    /// This tick's changed tiles, sorted by chunk.
    changed_tiles: Vec<Pos>,
    windows: Vec<Rect>,
    delta: Delta,
}

impl Views {
    pub(super) fn new(world: &World) -> Self {
        let mut index = Index::new(world.map().bounds());
        let arrive = |unit| UnitChange { before: None, after: Some(unit) };
        index.apply(&world.units().into_iter().map(arrive).collect::<Vec<_>>());
        index.end_tick();
        Self {
            range: world.settings().view_range,
            fast: Fast::default(),
            general: General::new(&index),
            stirred: Stirred::new(index.bounds),
            index,
            viewers: SecondaryMap::new(),
            by_player: FxHashMap::default(),
            stale_eyes: Vec::new(),
            queue: Vec::new(),
            behind: Vec::new(),
            changed_tiles: Vec::new(),
            windows: Vec::new(),
            delta: Delta::default(),
        }
    }

    /// Starts a view from nothing, or ends one.
    pub(super) fn seat(&mut self, seat: Seat, watcher: Option<Watcher>) {
        if let Some(old) = self.viewers.remove(seat) {
            self.by_player.remove(&old.player);
            old.eyes.iter().for_each(|slot| self.index.units[*slot as usize].viewer = None);
        }
        let Some(Watcher { player, sees_detail }) = watcher else { return };
        let viewer = Viewer {
            player,
            eyes: SmallVec::new(),
            window: Rect::default(),
            known: Vec::new(),
            tiles: sees_detail.then(Box::default),
            is_new: true,
            visit: Visit::None,
        };
        self.viewers.insert(seat, viewer);
        self.by_player.insert(player, seat);
        self.stale_eyes.push(seat);
    }

    /// Takes in the tick that `world` has just run, and works out who can see any of it.
    pub(super) fn begin_tick(&mut self, world: &World) {
        let changes = world.changes();
        self.index.apply(changes.units);
        self.changed_tiles.clear();
        self.changed_tiles.extend(changes.tiles);
        self.changed_tiles.sort_unstable_by_key(|pos| (ChunkPos::of(*pos), *pos));

        for UnitChange { before, after } in changes.units {
            let (before, after) = (on_map(before), on_map(after));
            if before.is_some() != after.is_some() {
                let owner = before.or(after).and_then(|unit| unit.owner);
                self.stale_eyes.extend(owner.and_then(|owner| self.by_player.get(&owner)));
            }
        }
        self.stale_eyes.sort_unstable();
        self.stale_eyes.dedup();
        for number in 0..self.stale_eyes.len() {
            self.find_eyes(self.stale_eyes[number], world);
        }

        self.queue_those_in_range(changes.units);
        for seat in self.stale_eyes.drain(..).chain(self.behind.drain(..)) {
            enqueue(seat, Visit::Look, &mut self.viewers, &mut self.queue);
        }
    }

    fn find_eyes(&mut self, seat: Seat, world: &World) {
        let Some(viewer) = self.viewers.get_mut(seat) else { return };
        let ids = world.player(viewer.player).map_or(&[][..], |player| player.units());
        let units = ids.iter().filter_map(|id| world.unit(*id)).filter(|unit| unit.on_map);
        viewer.eyes = units.map(|unit| self.index.slot_of(&unit)).collect();
        viewer.eyes.iter().for_each(|slot| self.index.units[*slot as usize].viewer = Some(seat));
    }

    fn queue_those_in_range(&mut self, changes: &[UnitChange]) {
        let Self { index, stirred, viewers, queue, range, .. } = self;
        if index.changed.is_empty() && self.changed_tiles.is_empty() {
            return;
        }
        // When so much has changed, finding the few who can see none of it costs more than it saves.
        let is_busy = index.changed.len() >= viewers.capacity() / 8
            && index.changed.len() >= index.units.len() / 8;
        if *range == ViewRange::All || is_busy {
            for (seat, viewer) in viewers {
                viewer.visit = Visit::Look;
                queue.push(seat);
            }
            return;
        }
        for UnitChange { before, after } in changes {
            for unit in [on_map(before), on_map(after)].into_iter().flatten() {
                stirred.add(range.around(unit.footprint()));
            }
        }
        for tiles in self.changed_tiles.chunk_by(|a, b| ChunkPos::of(*a) == ChunkPos::of(*b)) {
            stirred.add(range.around(ChunkPos::of(tiles[0]).area()).grow(tiles::REACH));
        }
        stirred.drain(|at| {
            index.each_viewer_in(at, |seat, _| enqueue(seat, Visit::Look, viewers, queue))
        });
    }

    /// Has a viewer visited in this tick, whatever it can see.
    pub(super) fn stir(&mut self, seat: Seat) {
        enqueue(seat, Visit::Tell, &mut self.viewers, &mut self.queue);
    }

    /// Lists the viewers that can see a tile of `area`, each once.
    pub(super) fn seeing(&self, area: Rect, seats: &mut Vec<Seat>) {
        if self.range == ViewRange::All {
            return seats.extend(self.viewers.keys());
        }
        // Sight goes both ways.
        let reach = self.range.around(area).clip(self.index.bounds);
        for at in reach.cells(BLOCK_SIDE).tiles() {
            self.index.each_viewer_in(at, |seat, eye| {
                seats.extend(eye.area.overlaps(reach).then_some(seat))
            });
        }
        seats.sort_unstable();
        seats.dedup();
    }

    /// Works out what each visited viewer is to be told.
    pub(super) fn look_all(&mut self, world: &World, mut tell: impl FnMut(Seat, Sight<'_>)) {
        // In the order of their seats, what is kept about each client, here, with its connection and in
        // its transport, is read from one end to the other. That beats the order of the map.
        if self.queue.len() > self.viewers.capacity() / 16 {
            self.queue.clear();
            self.queue.extend(
                self.viewers.iter().filter(|(_, it)| it.visit != Visit::None).map(|(seat, _)| seat),
            );
        }
        let Self { index, delta, windows, .. } = self;
        for seat in self.queue.drain(..) {
            let viewer = &mut self.viewers[seat];
            delta.gone.clear();
            delta.shown.clear();
            delta.chunks.clear();
            delta.tiles.clear();
            if std::mem::replace(&mut viewer.visit, Visit::None) == Visit::Tell {
                tell(seat, Sight { index, viewer, delta });
                continue;
            }
            windows.clear();
            if self.range == ViewRange::All {
                windows.push(index.bounds);
                fast::look_at_everything(index, viewer.is_new, viewer.tiles.is_none(), delta);
            } else {
                let window = |slot: &Slot| self.range.around(index.unit(*slot).area);
                windows.extend(viewer.eyes.iter().map(|eye| window(eye).clip(index.bounds)));
                viewer.look_at_units(index, windows, &mut self.fast, &mut self.general, delta);
            }
            if let Some(tiles) = &mut viewer.tiles {
                let focus =
                    viewer.eyes.first().map(|eye| index.unit(*eye).area.min).unwrap_or_default();
                tiles.look(world.map(), windows, focus, &self.changed_tiles, delta);
                self.behind.extend(tiles.is_behind().then_some(seat));
            }
            viewer.is_new = false;
            tell(seat, Sight { index, viewer, delta });
        }
    }

    pub(super) fn end_tick(&mut self) {
        self.index.end_tick();
    }
}

#[inline]
fn enqueue(
    seat: Seat,
    visit: Visit,
    viewers: &mut SecondaryMap<Seat, Viewer>,
    queue: &mut Vec<Seat>,
) {
    if let Some(viewer) = viewers.get_mut(seat) {
        queue.extend((viewer.visit == Visit::None).then_some(seat));
        viewer.visit = viewer.visit.max(visit);
    }
}

impl Viewer {
    #[inline]
    fn look_at_units(
        &mut self,
        index: &Index,
        windows: &[Rect],
        fast: &mut Fast,
        general: &mut General,
        delta: &mut Delta,
    ) {
        let is_single = windows.len() == 1;
        let window = if is_single { windows[0] } else { Rect::default() };
        fast.look(index, std::mem::replace(&mut self.window, window), window, delta);
        if is_single && !index.has_loose() && self.known.is_empty() {
            return;
        }

        let from_fast = (delta.gone.len(), delta.shown.len());
        let filter = Filter { only_loose: is_single, only_solid: self.tiles.is_none() };
        general.look(index, windows, filter, &mut self.known, delta);
        let crossed = from_fast.0 > 0 && delta.shown.len() > from_fast.1
            || from_fast.1 > 0 && delta.gone.len() > from_fast.0;
        if crossed {
            // A unit that passed from one path to the other has not left the view.
            delta.shown.sort_unstable_by_key(|(slot, _)| index.unit(*slot).id);
            let shown = &delta.shown;
            delta
                .gone
                .retain(|id| shown.binary_search_by_key(id, |it| index.unit(it.0).id).is_err());
        }
    }
}
