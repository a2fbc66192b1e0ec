//! What each client must be told so that it holds exactly the units in its range.

mod fast;
mod general;
mod index;
mod stir;
mod tiles;
mod viewer;

use std::collections::BTreeSet;

use mordant_sim::{
    ChunkPos, Event, PlayerId, Pos, Probe, Rect, Stage, UnitChange, UnitId, ViewRange, World,
};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;

use self::fast::Fast;
use self::general::General;
use self::index::{BLOCK_SIDE, Index, Slot, on_map};
pub(super) use self::index::{Change, Tracked};
use self::stir::Stirred;
use self::viewer::Viewer;
use super::Seat;

/// Who a view is for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Watcher {
    pub(super) player: PlayerId,
    /// Whether the client is told of tiles, and of units that are not solid.
    pub(super) sees_detail: bool,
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
    /// How many units came into the view.
    entered: usize,
}

impl Delta {
    fn clear(&mut self) {
        self.gone.clear();
        self.shown.clear();
        self.chunks.clear();
        self.tiles.clear();
        self.entered = 0;
    }

    #[inline]
    fn show(&mut self, slot: Slot, is_known: bool) {
        self.shown.push((slot, is_known));
        self.entered += usize::from(!is_known);
    }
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
        self.viewer
            .eyes
            .first()
            .filter(|_| self.viewer.own_eyes > 0)
            .map(|slot| self.index.unit(*slot))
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
    range: ViewRange,
    index: Index,
    fast: Fast,
    general: General,
    stirred: Stirred,
    viewers: SecondaryMap<Seat, Viewer>,
    by_player: FxHashMap<PlayerId, Seat>,
    /// The viewers that see more than their own units do. Any change may be in their view.
    wide: BTreeSet<Seat>,
    /// The viewers whose list of units has changed.
    stale_eyes: Vec<Seat>,
    /// The viewers to visit in this tick.
    queue: Vec<Seat>,
    /// The viewers with chunks left to send.
    behind: Vec<Seat>,
    /// This tick's changed tiles, sorted by chunk.
    changed_tiles: Vec<Pos>,
    windows: Vec<Rect>,
    /// The units that all viewers know, added up.
    pub(super) tracked: u64,
    /// For a batch of viewers, so that looking and telling each run in a tight loop.
    deltas: Vec<Delta>,
}

const BATCH_VIEWERS: usize = 64;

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
            wide: BTreeSet::new(),
            stirred: Stirred::new(index.bounds),
            index,
            viewers: SecondaryMap::new(),
            by_player: FxHashMap::default(),
            stale_eyes: Vec::new(),
            queue: Vec::new(),
            behind: Vec::new(),
            changed_tiles: Vec::new(),
            windows: Vec::new(),
            tracked: 0,
            deltas: (0..BATCH_VIEWERS).map(|_| Delta::default()).collect(),
        }
    }

    /// Starts a view from nothing, or ends one.
    pub(super) fn seat(&mut self, seat: Seat, watcher: Option<Watcher>) {
        if let Some(old) = self.viewers.remove(seat) {
            self.by_player.remove(&old.player);
            self.wide.remove(&seat);
            self.tracked -= u64::from(old.tracked);
            for slot in &old.eyes[..old.own_eyes as usize] {
                self.index.viewers[*slot as usize] = None;
            }
        }
        let Some(watcher @ Watcher { player, .. }) = watcher else { return };
        self.viewers.insert(seat, Viewer::new(watcher));
        self.by_player.insert(player, seat);
        self.stale_eyes.push(seat);
    }

    /// Takes in the tick that `world` has just run, and works out who can see any of it. If there
    /// `is_news`, everyone is visited. If the world `is_rebuilt`, every view starts from nothing.
    pub(super) fn begin_tick(&mut self, world: &World, is_rebuilt: bool, is_news: bool) {
        if is_rebuilt {
            for (seat, old) in std::mem::replace(self, Self::new(world)).viewers {
                self.seat(
                    seat,
                    Some(Watcher { player: old.player, sees_detail: old.tiles.is_some() }),
                );
            }
        } else {
            self.take_changes(world);
        }
        self.stale_eyes.sort_unstable();
        self.stale_eyes.dedup();
        for number in 0..self.stale_eyes.len() {
            self.find_eyes(self.stale_eyes[number], world);
        }

        self.range = world.settings().view_range;
        self.queue_those_in_range(world.changes().units, is_news);
        for seat in self.stale_eyes.drain(..).chain(self.behind.drain(..)) {
            enqueue(seat, Visit::Look, &mut self.viewers, &mut self.queue);
        }
    }

    fn take_changes(&mut self, world: &World) {
        let changes = world.changes();
        self.index.apply(changes.units);
        self.changed_tiles.clear();
        self.changed_tiles.extend(changes.tiles);
        self.changed_tiles.sort_unstable_by_key(|pos| (ChunkPos::of(*pos), *pos));

        let mut teams = BTreeSet::new();
        for UnitChange { before, after } in changes.units {
            let (before, after) = (on_map(before), on_map(after));
            if let (true, Some(owner)) =
                (before.is_some() != after.is_some(), before.or(after).and_then(|it| it.owner))
            {
                self.stale_eyes.extend(self.by_player.get(&owner));
                teams.insert(world.player(owner).map(|player| player.team));
            }
        }
        for event in world.events() {
            if let Event::Regrouped(player) = event {
                self.stale_eyes.extend(self.by_player.get(player));
                teams.insert(None);
            }
        }
        // The team of a player who has left it, or the world, is no longer known.
        let is_stale = |seat: &&Seat| {
            let team = world.player(self.viewers[**seat].player).map(|player| player.team);
            teams.contains(&None) || teams.contains(&team)
        };
        self.stale_eyes.extend(self.wide.iter().filter(|_| !teams.is_empty()).filter(is_stale));
    }

    fn find_eyes(&mut self, seat: Seat, world: &World) {
        let Some(viewer) = self.viewers.get_mut(seat) else { return };
        let (team, is_watching) =
            world.player(viewer.player).map_or((0, false), |it| (it.team, it.watching));
        let eyes_of = |player| {
            let ids = world.player(player).map_or(&[][..], |player| player.units());
            let units = ids.iter().filter_map(|id| world.unit(*id)).filter(|unit| unit.on_map);
            units.map(|unit| self.index.slot_of(&unit))
        };
        viewer.eyes = eyes_of(viewer.player).collect();
        (viewer.own_eyes, viewer.is_watching) = (viewer.eyes.len() as u32, is_watching);
        viewer
            .eyes
            .extend(world.team(team).filter(|ally| *ally != viewer.player).flat_map(eyes_of));
        for slot in &viewer.eyes[..viewer.own_eyes as usize] {
            self.index.viewers[*slot as usize] = Some(seat);
        }
        if team > 0 || is_watching {
            self.wide.insert(seat)
        } else {
            self.wide.remove(&seat)
        };
    }

    fn queue_those_in_range(&mut self, changes: &[UnitChange], is_news: bool) {
        let Self { index, stirred, viewers, queue, range, .. } = self;
        if index.changed.is_empty() && self.changed_tiles.is_empty() && !is_news {
            return;
        }
        // When so much has changed, finding the few who can see none of it costs more than it saves.
        let is_busy = index.changed.len() >= viewers.capacity() / 8
            && index.changed.len() >= index.units.len() / 8;
        if *range == ViewRange::All || is_busy || is_news {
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
        self.wide.iter().for_each(|seat| enqueue(*seat, Visit::Look, viewers, queue));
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
        seats.extend(self.wide.iter().filter(|seat| {
            let viewer = &self.viewers[**seat];
            viewer.is_watching
                || viewer.windows(&self.index, self.range).any(|it| it.overlaps(area))
        }));
        seats.sort_unstable();
        seats.dedup();
    }

    /// Works out what each visited viewer is to be told.
    pub(super) fn look_all(
        &mut self,
        world: &World,
        probe: Probe,
        mut tell: impl FnMut(Seat, Sight<'_>),
    ) {
        // In the order of their seats, what is kept about each client, here, with its connection and in
        // its transport, is read from one end to the other.
        if self.queue.len() > self.viewers.capacity() / 16 && !self.queue.is_sorted() {
            self.queue.clear();
            self.queue.extend(
                self.viewers.iter().filter(|(_, it)| it.visit != Visit::None).map(|(seat, _)| seat),
            );
        }
        let in_lobby = world.stage() == Stage::Lobby;
        let (queue, mut deltas) =
            (std::mem::take(&mut self.queue), std::mem::take(&mut self.deltas));
        for (place, &seat) in queue.iter().enumerate() {
            let viewer = &mut self.viewers[seat];
            // A lobby's ground is not the match's.
            if viewer.visit == Visit::Look && !in_lobby {
                viewer.aim(place, &self.index, self.range, &mut self.fast);
            }
        }
        self.fast.look(&self.index, queue.len());
        for (number, batch) in queue.chunks(BATCH_VIEWERS).enumerate() {
            deltas[..batch.len()].iter_mut().for_each(Delta::clear);
            self.fast.report(&self.index, number, &mut deltas);
            for (&seat, delta) in batch.iter().zip(&mut deltas) {
                let viewer = &mut self.viewers[seat];
                let visit = std::mem::replace(&mut viewer.visit, Visit::None);
                if visit == Visit::Look && !viewer.is_done(&self.index) {
                    self.look_further(seat, world, delta);
                }
                let (viewer, gain) =
                    (&mut self.viewers[seat], delta.entered as i32 - delta.gone.len() as i32);
                viewer.tracked = viewer.tracked.saturating_add_signed(gain);
                self.tracked = self.tracked.saturating_add_signed(gain.into());
            }
            probe("encoding");
            for (&seat, delta) in batch.iter().zip(&deltas) {
                tell(seat, Sight { index: &self.index, viewer: &self.viewers[seat], delta });
            }
            probe("views");
        }
        (self.queue, self.deltas) = (queue, deltas);
        self.queue.clear();
    }

    /// Adds what the fast path does not have: other kinds of unit, more windows, and tiles.
    fn look_further(&mut self, seat: Seat, world: &World, delta: &mut Delta) {
        let Self { index, general, windows, viewers, .. } = self;
        let viewer = &mut viewers[seat];
        windows.clear();
        if world.stage() == Stage::Lobby {
            // It is shown nothing.
        } else if self.range == ViewRange::All || viewer.is_watching {
            windows.push(index.bounds);
            viewer.look_at_everything(index, general, delta);
        } else {
            windows.extend(viewer.windows(index, self.range));
            viewer.look_at_units(index, windows, general, delta);
        }
        if let Some(tiles) = &mut viewer.tiles {
            let focus =
                viewer.eyes.first().map(|eye| index.unit(*eye).area.min).unwrap_or_default();
            tiles.look(world.map(), windows, focus, &self.changed_tiles, delta);
            self.behind.extend(tiles.is_behind().then_some(seat));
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
