//! All of a room's viewers, and which of them must look in a tick.

use std::collections::{BTreeMap, BTreeSet};

use mordant_sim::{Audience, ChunkPos, Event, PlayerId, Probe, Rect, Stage, ViewRange, World};
use rustc_hash::FxHashMap;

use super::blocks::BLOCK_SIDE;
use super::delta::ViewDelta;
use super::dirty::DirtyBlocks;
use super::ground::Ground;
use super::index::{Index, NO_VIEWER};
use super::scene::{Lens, Scene};
use super::shards::{Shards, Workspace};
use super::team::{TeamKey, TeamView, slots_of};
use super::tiles::{self, TileView};
use super::viewer::{Subscriber, Viewer, Visit};
use super::vision::Optics;
use crate::peer::ClientId;
use crate::workers::Workers;

/// Viewers are known by their clients' places.
#[derive(Debug)]
pub(in crate::room) struct Views {
    /// How far any unit sees.
    range: ViewRange,
    /// How far the paired viewers do.
    pair_range: u16,
    /// Whether this tick has changed what units see from where they stand.
    has_new_optics: bool,
    in_lobby: bool,
    index: Index,
    dirty: DirtyBlocks,
    shards: Shards,
    by_player: FxHashMap<PlayerId, u32>,
    /// The viewers that are not paired, and those of them that are shown the whole world, whatever the range.
    unpaired: BTreeSet<u32>,
    spectators: BTreeSet<u32>,
    /// Those that have a member.
    teams: BTreeMap<TeamKey, TeamView>,
    /// The viewers whose units or team have changed.
    stale: Vec<u32>,
    ground: Ground,
    /// The units that all viewers know, added up.
    pub(in crate::room) tracked: u64,
    pub(in crate::room) work: Box<Workspace>,
}

impl Views {
    pub(in crate::room) fn new(world: &World, viewers_per_shard: usize) -> Self {
        Self {
            range: Optics::of(world).reach(),
            pair_range: 0,
            has_new_optics: false,
            in_lobby: world.stage() == Stage::Lobby,
            index: Index::of(world),
            dirty: DirtyBlocks::new(world.map().bounds()),
            shards: Shards::new(viewers_per_shard),
            by_player: FxHashMap::default(),
            unpaired: BTreeSet::new(),
            spectators: BTreeSet::new(),
            teams: BTreeMap::new(),
            stale: Vec::new(),
            ground: Ground::of(world),
            tracked: 0,
            work: Box::default(),
        }
    }

    /// How many shards there are, and the viewers of one.
    pub(in crate::room) fn shards(&self) -> (usize, usize) {
        (self.shards.len(), 1 << self.shards.bits)
    }

    /// Starts a view from nothing, or ends one.
    pub(in crate::room) fn subscribe(&mut self, handle: ClientId, subscriber: Option<Subscriber>) {
        let place = handle.index() as u32;
        self.set_team(place, None);
        if let Some(old) =
            self.shards.put(place as usize, subscriber.map(|it| Viewer::new(handle, it)))
        {
            self.by_player.remove(&old.player);
            self.spectators.remove(&place);
            self.unpaired.remove(&place);
            self.tracked -= u64::from(old.tracked);
            old.paired.into_iter().for_each(|slot| self.index.set_eye(slot, 0));
            old.sight.sources.iter().for_each(|slot| self.index.set_viewer(*slot, NO_VIEWER));
        }
        let Some(subscriber) = subscriber else { return };
        self.by_player.insert(subscriber.player, place);
        self.unpaired.insert(place);
        self.stale.push(place);
    }

    fn places(&self) -> std::ops::Range<u32> {
        0..self.shards.viewers.len() as u32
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
            let old = std::mem::replace(self, Self::new(world, self.shards().1));
            self.work = old.work;
            for Viewer { player, sight, .. } in old.shards.viewers.into_iter().flatten() {
                self.subscribe(
                    sight.handle,
                    Some(Subscriber { player, sees_detail: sight.tiles.is_some() }),
                );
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
            self.stale.extend(self.places());
        }
        self.stale.sort_unstable();
        self.stale.dedup();
        while let Some(place) = self.stale.pop() {
            self.refresh(place, world);
        }
        self.visit_those_in_range(world, has_broadcast);
        self.look_for_teams(world, has_broadcast);
    }

    fn take_changes(&mut self, world: &World) {
        let changes = world.body_changes();
        self.index.follow(world);
        self.ground.update(world);
        self.has_new_optics = !changes.looks.is_empty() || !changes.opacity.is_empty();

        // The team of a player who has left it, or the world, is no longer known.
        let (mut is_any_team, mut is_remapped) = (false, false);
        for change in
            changes.units.iter().filter(|it| it.before.is_on_map() != it.after.is_on_map())
        {
            let Some(owner) = world.owner_in(change) else { continue };
            self.stale.extend(self.by_player.get(&owner));
            let Some(team) = world.player(owner).map(|player| player.team) else {
                is_any_team = true;
                continue;
            };
            for key in [false, true].map(|sees_detail| TeamKey { team, sees_detail }) {
                self.teams.entry(key).and_modify(|view| view.sight_sources = None);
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
            let viewers = self.shards.viewers.iter_mut().flatten();
            viewers
                .filter_map(|it| it.sight.tiles.as_mut())
                .for_each(|tiles| **tiles = TileView::default());
        }
        // Where no view is a team's, nothing else has its members look again at a hidden unit of theirs.
        if is_remapped || is_any_team && world.has_hidden_units() && self.range == ViewRange::All {
            self.stale.extend(self.places());
        }
        if is_any_team {
            self.teams.values_mut().for_each(|view| view.sight_sources = None);
        }
    }

    /// Finds a viewer's units and its team again.
    fn refresh(&mut self, place: u32, world: &World) {
        let Some(Viewer { player, first_unit, sight, .. }) = self.shards.get_mut(place) else {
            return;
        };
        let no_player = (0, *player == PlayerId::default());
        let (team, is_watching) =
            world.player(*player).map_or(no_player, |it| (it.team, it.watching));
        sight.sources = slots_of(*player, world, &self.index).collect();
        sight.sources.iter().for_each(|slot| self.index.set_viewer(*slot, place));
        (*first_unit, sight.is_watching, sight.has_new_sight) =
            (sight.sources.first().copied(), is_watching, true);
        _ = if is_watching {
            self.spectators.insert(place)
        } else {
            self.spectators.remove(&place)
        };
        let shares = team > 0 && !is_watching && !self.in_lobby && self.range != ViewRange::All;
        let key = TeamKey { team, sees_detail: sight.tiles.is_some() };
        self.set_team(place, shares.then_some(key));
        self.shards.visit(place, Visit::Look);
    }

    /// It must come before the teams have looked.
    fn set_team(&mut self, place: u32, key: Option<TeamKey>) {
        let Some(Viewer { sight, .. }) =
            self.shards.get_mut(place).filter(|it| it.sight.team != key)
        else {
            return;
        };
        if let Some(old_key) = std::mem::replace(&mut sight.team, key) {
            let old = self.teams.get_mut(&old_key).expect("a team with a member has a view");
            sight.leave_team(&old.known);
            old.members.remove(&place);
            if old.members.is_empty() {
                self.teams.remove(&old_key);
            }
        }
        key.map(|key| self.teams.entry(key).or_default().members.insert(place));
    }

    fn look_for_teams(&mut self, world: &World, has_broadcast: bool) {
        let changes = (has_broadcast || !self.index.changed.is_empty(), self.has_new_optics);
        for (key, team) in &mut self.teams {
            let Lens { general, scratch, .. } = self.work.lens();
            let has_news =
                team.look(*key, changes, Optics::of(world), &self.index, (general, scratch));
            if has_news || !self.ground.changed.is_empty() {
                team.members.iter().for_each(|it| self.shards.visit(*it, Visit::Look));
            }
        }
    }

    /// Those who are paired hear of units without that.
    fn visit_those_in_range(&mut self, world: &World, has_broadcast: bool) {
        let (places, changes) = (self.places(), world.body_changes());
        let Self { index, dirty, shards, range, ground, unpaired, .. } = self;
        let has_other_news = self.has_new_optics || !ground.changed.is_empty();
        if index.changed.is_empty() && !has_other_news && !has_broadcast {
            return;
        } else if *range == ViewRange::All || has_broadcast {
            return places.for_each(|place| shards.visit(place, Visit::Look));
        }
        if has_other_news {
            let restyled =
                changes.looks.iter().filter_map(|id| world.unit(*id)).map(|it| it.footprint());
            let opaque = changes.opacity.iter().map(|pos| Rect::square(*pos, 1));
            restyled.chain(opaque).for_each(|area| dirty.add(range.around(area)));
            for tiles in ground.changed.chunk_by(|a, b| ChunkPos::of(a.0) == ChunkPos::of(b.0)) {
                dirty.add(range.around(ChunkPos::of(tiles[0].0).area()).grow(tiles::REACH));
            }
            dirty.drain(|at| index.each_viewer_in(at, |it| shards.visit(it.viewer, Visit::Look)));
        }
        // When so much has changed, finding the few who can see none of it costs more than it saves.
        let is_busy = 8 * index.changed.len() >= unpaired.len().max(index.len() - index.eyes.len());
        if is_busy || unpaired.len() == self.spectators.len() {
            return unpaired.iter().for_each(|place| shards.visit(*place, Visit::Look));
        }
        let areas =
            index.changed.iter().map(|it| index.unit(it.1)).flat_map(|it| [it.was, it.area]);
        areas.filter(|it| !it.is_empty()).for_each(|area| dirty.add(range.around(area)));
        dirty.drain(|at| {
            index.each_viewer_in(at, |it| {
                if it.eye == 0 {
                    shards.visit(it.viewer, Visit::Look);
                }
            })
        });
        self.spectators.iter().for_each(|place| shards.visit(*place, Visit::Look));
    }

    /// Has a viewer visited in this tick, whatever it can see.
    #[inline]
    pub(in crate::room) fn mark_dirty(&mut self, handle: ClientId) {
        self.shards.visit(handle.index() as u32, Visit::Write);
    }

    /// Lists the viewers that can see a tile of `area`, each once.
    pub(in crate::room) fn seeing(&self, area: Rect, world: &World, handles: &mut Vec<ClientId>) {
        let viewers = &self.shards.viewers;
        if self.range == ViewRange::All {
            return handles.extend(viewers.iter().flatten().map(|it| it.sight.handle));
        }
        // All who have it in range see it, if all ranges are alike.
        let is_square = world.opacity().is_none() && !world.has_own_view_ranges();
        let (reach, mut places) = (
            self.range.around(area).clip(self.index.bounds),
            Vec::from_iter(self.spectators.iter().copied()),
        );
        for at in reach.cells(BLOCK_SIDE).tiles() {
            self.index.each_viewer_in(at, |unit| {
                // In a battle, a few viewers have hundreds of units here.
                let is_listed = places.iter().rev().take(8).any(|it| *it == unit.viewer);
                places.extend((!is_listed && unit.area.overlaps(reach)).then_some(unit.viewer))
            });
        }
        for team in self.teams.values().filter(|it| it.windows.iter().any(|it| it.overlaps(area))) {
            places.extend(&team.members);
        }
        places.sort_unstable();
        places.dedup();
        let sees = |it: &&Viewer| {
            is_square || it.sight.is_watching || world.hears(it.player, Audience::Near(area))
        };
        let near = places.into_iter().filter_map(|place| viewers[place as usize].as_ref());
        handles.extend(near.filter(sees).map(|it| it.sight.handle));
    }

    /// Works out what each viewer is to be told, and ends the tick: see [`Shards::look_all`].
    #[inline]
    pub(in crate::room) fn look_all<W>(
        &mut self,
        (world, probe, workers): (&World, Probe, &Workers),
        distant_runs: impl Fn(ClientId) -> usize + Sync,
        writers: impl Iterator<Item = W> + Send,
        write: impl Fn(&mut W, usize, ViewDelta<'_>) + Sync,
    ) {
        let Self { range, in_lobby, has_new_optics, .. } = *self;
        let optics = Optics::of(world);
        let may_pair = range != ViewRange::All && optics.opacity.is_none() && !in_lobby;
        let pair_ranges = (self.pair_range, may_pair.then(|| world.usual_view_range()));
        let (index, ground, teams) = (&self.index, &self.ground, &self.teams);
        let scene =
            Scene { index, ground, teams, optics, range, pair_ranges, in_lobby, has_new_optics };
        self.shards.look_all(
            (scene, probe),
            (workers, &mut self.work),
            distant_runs,
            writers,
            write,
        );

        self.pair_range = pair_ranges.1.unwrap_or(0);
        for outcome in &mut self.work.outcomes[..self.shards.len()] {
            for (slot, eye) in outcome.eyes.drain(..) {
                let place = self.index.unit(slot).viewer;
                _ = if eye == 0 {
                    self.unpaired.insert(place)
                } else {
                    self.unpaired.remove(&place)
                };
                self.index.set_eye(slot, eye);
            }
            outcome.behind.drain(..).for_each(|place| self.shards.visit(place, Visit::Look));
            self.tracked = self.tracked.wrapping_add_signed(std::mem::take(&mut outcome.gain));
        }
        self.index.end_tick();
    }

    /// Reads the start of what a tick will need.
    #[inline]
    pub(in crate::room) fn warm(&self) -> u64 {
        self.shards
            .viewers
            .iter()
            .take(8)
            .flatten()
            .fold(self.index.warm(), |any, it| any ^ it.player.0)
    }
}
