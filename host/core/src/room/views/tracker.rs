//! All of a room's viewers: who is to be visited in a tick, and by which path.

use std::collections::{BTreeMap, BTreeSet};

use mordant_sim::{
    Audience, ChunkPos, Event, PlayerId, Probe, Rect, Stage, UnitChange, ViewRange, World,
};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;

use super::delta::{Delta, ViewDelta};
use super::dirty::DirtyBlocks;
use super::fast::{BATCH_VIEWERS, Fast};
use super::general::General;
use super::ground::{Ground, Shown};
use super::index::{BLOCK_SIDE, Change, Index, on_map};
use super::team::{TeamKey, TeamView, slots_of};
use super::tiles::{self, Coverage, Surroundings, TileView};
use super::viewer::{Subscriber, Viewer, Visit};
use super::vision::{Optics, Scratch, Vision};
use crate::peer::ClientId;

#[derive(Debug)]
pub(in crate::room) struct Views {
    /// How far any unit sees.
    range: ViewRange,
    /// Whether this tick has changed what units see from where they stand.
    has_new_optics: bool,
    in_lobby: bool,
    index: Index,
    dirty: DirtyBlocks,
    viewers: SecondaryMap<ClientId, Viewer>,
    by_player: FxHashMap<PlayerId, ClientId>,
    /// The viewers that are shown the whole world, whatever the range.
    spectators: BTreeSet<ClientId>,
    /// Those that have a member.
    teams: BTreeMap<TeamKey, TeamView>,
    /// The viewers whose units or team have changed.
    stale: Vec<ClientId>,
    /// The viewers to visit in this tick.
    queue: Vec<ClientId>,
    /// The viewers with chunks left to send.
    behind: Vec<ClientId>,
    ground: Ground,
    /// The units that all viewers know, added up.
    pub(in crate::room) tracked: u64,
    pub(in crate::room) work: Box<Workspace>,
}

/// Memory that holds nothing between two ticks. All rooms use one in turn, so it stays in the cache.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    fast: Fast,
    general: General,
    /// Those of the viewer in hand.
    windows: Vec<Rect>,
    vision: Vision,
    coverage: Coverage,
    scratch: Scratch,
    /// For a batch of viewers, so that looking and writing each run in a tight loop.
    deltas: Vec<Delta>,
}

impl Views {
    pub(in crate::room) fn new(world: &World) -> Self {
        let mut index = Index::new(world.map().bounds());
        let arrive = |unit| UnitChange { before: None, after: Some(unit) };
        index.apply(&world.units().into_iter().map(arrive).collect::<Vec<_>>(), &[], world);
        index.end_tick();
        Self {
            range: Optics::of(world).reach(),
            has_new_optics: false,
            spectators: BTreeSet::new(),
            teams: BTreeMap::new(),
            in_lobby: world.stage() == Stage::Lobby,
            dirty: DirtyBlocks::new(index.bounds),
            index,
            viewers: SecondaryMap::new(),
            by_player: FxHashMap::default(),
            stale: Vec::new(),
            queue: Vec::new(),
            behind: Vec::new(),
            ground: Ground::of(world),
            tracked: 0,
            work: Box::default(),
        }
    }

    /// Starts a view from nothing, or ends one.
    pub(in crate::room) fn subscribe(&mut self, handle: ClientId, subscriber: Option<Subscriber>) {
        self.set_team(handle, None);
        if let Some(old) = self.viewers.remove(handle) {
            self.by_player.remove(&old.player);
            self.spectators.remove(&handle);
            self.tracked -= u64::from(old.tracked);
            old.sight_sources.iter().for_each(|slot| self.index.viewers[*slot as usize] = None);
        }
        let Some(subscriber) = subscriber else { return };
        self.viewers.insert(handle, Viewer::new(subscriber));
        self.by_player.insert(subscriber.player, handle);
        self.stale.push(handle);
    }

    /// Takes in the tick that `world` has just run, and works out who can see any of it. If it
    /// `has_broadcast`, everyone is visited. If the world `is_rebuilt`, every view starts from nothing.
    pub(in crate::room) fn begin_tick(
        &mut self,
        world: &World,
        is_rebuilt: bool,
        has_broadcast: bool,
    ) {
        if is_rebuilt {
            for (handle, old) in std::mem::replace(self, Self::new(world)).viewers {
                let (player, sees_detail) = (old.player, old.tiles.is_some());
                self.subscribe(handle, Some(Subscriber { player, sees_detail }));
            }
        } else {
            self.take_changes(world);
        }
        let (range, in_lobby) = (Optics::of(world).reach(), world.stage() == Stage::Lobby);
        let is_new = |event: &Event| matches!(event, Event::SettingChanged);
        if (range, in_lobby) != (self.range, self.in_lobby)
            || has_broadcast && world.events().iter().any(is_new)
        {
            (self.range, self.in_lobby, self.has_new_optics) = (range, in_lobby, true);
            self.stale.extend(self.viewers.keys());
        }
        self.stale.sort_unstable();
        self.stale.dedup();
        (0..self.stale.len()).for_each(|number| self.refresh(self.stale[number], world));

        self.queue_those_in_range(world, has_broadcast);
        self.look_for_teams(world, has_broadcast);
        for handle in self.stale.drain(..).chain(self.behind.drain(..)) {
            enqueue(handle, Visit::Look, &mut self.viewers, &mut self.queue);
        }
    }

    fn take_changes(&mut self, world: &World) {
        let changes = world.changes();
        self.index.follow(world);
        self.ground.update(world);
        self.has_new_optics = !changes.looks.is_empty() || !changes.opacity.is_empty();

        // The team of a player who has left it, or the world, is no longer known.
        let (mut is_any_team, mut is_remapped) = (false, false);
        for UnitChange { before, after } in changes.units {
            let (before, after) = (on_map(before), on_map(after));
            if let (true, Some(owner)) =
                (before.is_some() != after.is_some(), before.or(after).and_then(|it| it.owner))
            {
                self.stale.extend(self.by_player.get(&owner));
                let Some(team) = world.player(owner).map(|player| player.team) else {
                    is_any_team = true;
                    continue;
                };
                for key in [false, true].map(|sees_detail| TeamKey { team, sees_detail }) {
                    self.teams.entry(key).and_modify(|view| view.sight_sources = None);
                }
            }
        }
        for event in world.events() {
            if let Event::Regrouped(player) = event {
                self.stale.extend(self.by_player.get(player));
                is_any_team = true;
            }
            is_remapped |= matches!(event, Event::Remapped);
        }
        if is_remapped {
            self.ground = Ground::of(world);
            for (handle, viewer) in &mut self.viewers {
                viewer.tiles.iter_mut().for_each(|tiles| **tiles = TileView::default());
                self.stale.push(handle);
            }
        }
        // Where no view is a team's, nothing else has its members look again at a hidden unit of theirs.
        if is_any_team && world.has_hidden_units() && self.range == ViewRange::All {
            self.stale.extend(self.viewers.keys());
        }
        if is_any_team {
            self.teams.values_mut().for_each(|view| view.sight_sources = None);
        }
    }

    /// Finds a viewer's units and its team again.
    fn refresh(&mut self, handle: ClientId, world: &World) {
        let Some(viewer) = self.viewers.get_mut(handle) else { return };
        let no_player = (0, viewer.player == PlayerId::default());
        let (team, is_watching) =
            world.player(viewer.player).map_or(no_player, |it| (it.team, it.watching));
        viewer.sight_sources = slots_of(viewer.player, world, &self.index).collect();
        viewer.sight_sources.iter().for_each(|it| self.index.viewers[*it as usize] = Some(handle));
        (viewer.is_watching, viewer.has_new_sight) = (is_watching, true);
        match is_watching {
            true => self.spectators.insert(handle),
            false => self.spectators.remove(&handle),
        };
        let shares = team > 0 && !is_watching && !self.in_lobby && self.range != ViewRange::All;
        let key = TeamKey { team, sees_detail: viewer.tiles.is_some() };
        self.set_team(handle, shares.then_some(key));
    }

    /// It must come before the teams have looked.
    fn set_team(&mut self, handle: ClientId, key: Option<TeamKey>) {
        let Some(viewer) = self.viewers.get_mut(handle).filter(|it| it.team != key) else { return };
        if let Some(old_key) = std::mem::replace(&mut viewer.team, key) {
            let old = self.teams.get_mut(&old_key).expect("a team with a member has a view");
            viewer.leave_team(&old.known);
            old.members.remove(&handle);
            if old.members.is_empty() {
                self.teams.remove(&old_key);
            }
        }
        key.map(|key| self.teams.entry(key).or_default().members.insert(handle));
    }

    fn look_for_teams(&mut self, world: &World, has_broadcast: bool) {
        let Self { index, work, viewers, queue, .. } = self;
        let Workspace { general, scratch, .. } = &mut **work;
        let changes = (has_broadcast || !index.changed.is_empty(), self.has_new_optics);
        for (key, team) in &mut self.teams {
            let has_news = team.look(*key, changes, Optics::of(world), index, (general, scratch));
            if has_news || !self.ground.changed.is_empty() {
                team.members.iter().for_each(|it| enqueue(*it, Visit::Look, viewers, queue));
            }
        }
    }

    fn queue_those_in_range(&mut self, world: &World, has_broadcast: bool) {
        let (Self { index, dirty, viewers, queue, range, ground, .. }, changes) =
            (&mut *self, world.changes());
        let is_restyled = !changes.looks.is_empty() || !changes.opacity.is_empty();
        if index.changed.is_empty() && ground.changed.is_empty() && !is_restyled && !has_broadcast {
            return;
        }
        // When so much has changed, finding the few who can see none of it costs more than it saves.
        let is_busy = index.changed.len() >= viewers.capacity() / 8
            && index.changed.len() >= index.units.len() / 8;
        if *range == ViewRange::All || is_busy || has_broadcast {
            for (handle, viewer) in viewers {
                viewer.visit = Visit::Look;
                queue.push(handle);
            }
            return;
        }
        let restyled = changes.looks.iter().chain(changes.names).filter_map(|id| world.unit(*id));
        let opaque = changes.opacity.iter().map(|pos| Rect::square(*pos, 1));
        restyled
            .map(|it| it.footprint())
            .chain(opaque)
            .for_each(|area| dirty.add(range.around(area)));
        for UnitChange { before, after } in changes.units {
            for unit in [on_map(before), on_map(after)].into_iter().flatten() {
                dirty.add(range.around(unit.footprint()));
            }
        }
        for tiles in ground.changed.chunk_by(|a, b| ChunkPos::of(a.0) == ChunkPos::of(b.0)) {
            dirty.add(range.around(ChunkPos::of(tiles[0].0).area()).grow(tiles::REACH));
        }
        dirty.drain(|at| {
            index.each_viewer_in(at, |handle, _| enqueue(handle, Visit::Look, viewers, queue))
        });
        self.spectators
            .iter()
            .for_each(|it| enqueue(*it, Visit::Look, &mut self.viewers, &mut self.queue));
    }

    /// Has a viewer visited in this tick, whatever it can see.
    pub(in crate::room) fn mark_dirty(&mut self, handle: ClientId) {
        enqueue(handle, Visit::Write, &mut self.viewers, &mut self.queue);
    }

    /// Lists the viewers that can see a tile of `area`, each once.
    pub(in crate::room) fn seeing(&self, area: Rect, world: &World, handles: &mut Vec<ClientId>) {
        if self.range == ViewRange::All {
            return handles.extend(self.viewers.keys());
        }
        let reach = self.range.around(area).clip(self.index.bounds);
        for at in reach.cells(BLOCK_SIDE).tiles() {
            self.index.each_viewer_in(at, |handle, unit| {
                handles.extend(unit.area.overlaps(reach).then_some(handle))
            });
        }
        handles.extend(&self.spectators);
        for team in self.teams.values().filter(|it| it.windows.iter().any(|it| it.overlaps(area))) {
            handles.extend(&team.members);
        }
        handles.sort_unstable();
        handles.dedup();
        // Those are all who have it in range, if all ranges are alike.
        if world.opacity().is_some() || world.has_own_view_ranges() {
            let sees = |it: &Viewer| it.is_watching || world.hears(it.player, Audience::Near(area));
            handles.retain(|handle| self.viewers.get(*handle).is_some_and(sees));
        }
    }

    /// Works out what each visited viewer is to be told. `distant_runs` is how much of the map it may be sent.
    pub(in crate::room) fn look_all(
        &mut self,
        world: &World,
        probe: Probe,
        distant_runs: impl Fn(ClientId) -> usize,
        mut write: impl FnMut(ClientId, ViewDelta<'_>),
    ) {
        // In the order of their handles, what is kept about each client, here, with its connection and in
        // its transport, is read from one end to the other.
        if self.queue.len() > self.viewers.capacity() / 16 && !self.queue.is_sorted() {
            self.queue.clear();
            self.queue.extend(
                self.viewers
                    .iter()
                    .filter(|(_, it)| it.visit != Visit::None)
                    .map(|(handle, _)| handle),
            );
        }
        let (queue, mut deltas) =
            (std::mem::take(&mut self.queue), std::mem::take(&mut self.work.deltas));
        deltas.resize_with(deltas.len().max(queue.len().min(BATCH_VIEWERS)), Delta::default);
        let optics = Optics::of(world);
        let has_windows = self.range != ViewRange::All && optics.opacity.is_none();
        for (place, &handle) in queue.iter().enumerate() {
            let viewer = &mut self.viewers[handle];
            // A lobby's ground is not the match's.
            if viewer.visit == Visit::Look && !self.in_lobby {
                viewer.aim(place, &self.index, (optics, has_windows), &mut self.work.fast);
            }
        }
        self.work.fast.look(&self.index, queue.len());
        for (number, batch) in queue.chunks(BATCH_VIEWERS).enumerate() {
            deltas[..batch.len()].iter_mut().for_each(Delta::clear);
            self.work.fast.report(&self.index, number, &mut deltas);
            for (&handle, delta) in batch.iter().zip(&mut deltas) {
                let viewer = &mut self.viewers[handle];
                let visit = std::mem::replace(&mut viewer.visit, Visit::None);
                if visit == Visit::Look
                    && (viewer.tiles.is_some() || !viewer.has_its_units(&self.index))
                {
                    self.look_further(handle, optics, || distant_runs(handle), delta);
                }
                let (viewer, gain) =
                    (&mut self.viewers[handle], delta.entered as i32 - delta.gone.len() as i32);
                viewer.tracked = viewer.tracked.saturating_add_signed(gain);
                self.tracked = self.tracked.saturating_add_signed(gain.into());
            }
            probe("encoding");
            for (&handle, delta) in batch.iter().zip(&deltas) {
                let Viewer { player, ref sight_sources, .. } = self.viewers[handle];
                let first_unit = sight_sources.first().copied();
                write(handle, ViewDelta { index: &self.index, player, first_unit, delta });
            }
            probe("views");
        }
        (self.queue, self.work.deltas) = (queue, deltas);
        self.queue.clear();
    }

    /// Adds what the fast path does not have: other kinds of unit, more windows, and tiles.
    fn look_further(
        &mut self,
        handle: ClientId,
        optics: Optics<'_>,
        distant_runs: impl FnOnce() -> usize,
        delta: &mut Delta,
    ) {
        let Self { index, viewers, ground, work, .. } = self;
        let Workspace { general, windows, coverage, vision, scratch, .. } = &mut **work;
        let viewer = &mut viewers[handle];
        let team = viewer.team.map(|key| &self.teams[&key]);
        let sees_all = !self.in_lobby && (self.range == ViewRange::All || viewer.is_watching);
        let is_refreshed = std::mem::take(&mut viewer.has_new_sight);
        let mut has_new_sight = is_refreshed || self.has_new_optics;
        // A lobby is shown nothing, and a team's member looks through its team.
        let eyes = if self.in_lobby || sees_all || team.is_some() {
            &[][..]
        } else {
            &viewer.sight_sources
        };
        let eyes = eyes.iter().map(|slot| index.unit(*slot));
        has_new_sight |= team.map_or_else(
            || eyes.clone().any(|it| it.change != Change::None),
            |it| it.has_new_sight,
        );

        if let Some(tiles) = &mut viewer.tiles {
            if let Some(team) = team {
                if is_refreshed || team.has_new_coverage {
                    tiles.surroundings = Surroundings::default();
                    tiles.follow(&team.coverage);
                }
            } else if has_new_sight {
                windows.clear();
                windows.extend(
                    eyes.clone()
                        .map(|it| optics.window(it, index))
                        .chain(sees_all.then_some(index.bounds)),
                );
                if tiles.surroundings.update(index.bounds, windows, coverage) {
                    tiles.follow(coverage);
                }
            }
        }
        let has_tiles = viewer.tiles.as_ref().is_some_and(|it| it.has_work(ground, has_new_sight));
        let has_units = !self.in_lobby && !viewer.has_its_units(index);
        // A line of sight is worth keeping for as long as its units stand still, and a square is not.
        let eyes = eyes.map(|it| (it.area, optics.range_of(it)));
        let mut own = std::mem::take(&mut viewer.vision);
        let vision = match team {
            Some(team) => &team.vision,
            None if sees_all => {
                if !viewer.knows_all {
                    vision.gather([(index.bounds, 0)].into_iter(), None, index, scratch);
                }
                vision
            }
            None => {
                let (vision, is_due) = match optics.opacity {
                    Some(_) => (&mut own, has_new_sight),
                    None => (vision, has_tiles || has_units),
                };
                if is_due {
                    vision.gather(eyes, optics.opacity, index, scratch);
                }
                vision
            }
        };

        if has_units {
            match team {
                Some(team) => viewer.follow_team(index, team, general, delta),
                None if sees_all => viewer.look_at_everything(index, vision, general, delta),
                None => viewer.look_at_units(index, vision, general, delta),
            }
            viewer.look_at_hidden(
                index,
                team.map_or(&general.hidden, |it| &it.hidden),
                optics.world,
                delta,
            );
        }
        if let Some(tiles) = viewer.tiles.as_mut().filter(|_| has_tiles) {
            let focus = viewer.sight_sources.first().map(|slot| index.unit(*slot).area.min);
            let shown =
                Shown { optics, player: viewer.player, vision: (!sees_all).then_some(vision) };
            tiles.look(
                (ground, shown),
                has_new_sight,
                focus.unwrap_or_default(),
                distant_runs,
                delta,
            );
            self.behind.extend(tiles.is_behind().then_some(handle));
        }
        viewer.vision = own;
    }

    /// Reads the start of what a tick will need.
    #[inline]
    pub(in crate::room) fn warm(&self) -> u64 {
        let read = |it: &Viewer| {
            it.player.0
                ^ u64::from(it.tracked)
                ^ u64::from(it.tiles.as_ref().is_some_and(|it| it.is_behind()))
        };
        self.viewers.values().take(8).fold(self.index.warm(), |any, it| any ^ read(it))
    }

    pub(in crate::room) fn end_tick(&mut self) {
        self.index.end_tick();
    }
}

#[inline]
fn enqueue(
    handle: ClientId,
    visit: Visit,
    viewers: &mut SecondaryMap<ClientId, Viewer>,
    queue: &mut Vec<ClientId>,
) {
    if let Some(viewer) = viewers.get_mut(handle) {
        queue.extend((viewer.visit == Visit::None).then_some(handle));
        viewer.visit = viewer.visit.max(visit);
    }
}
