//! All the records of a world, behind the narrow API through which they change.
//!
//! Each kind of record has one `put`. It keeps the hash, the caches and the tick's changes
//! current, and notes how to undo itself. The rules check that a change is legal before they
//! make it.

use std::sync::{Arc, OnceLock};

use super::changes::{BodyChange, Changes};
use super::game_state::GameState;
use super::hash::{Kind, Sum, WorldHash};
use super::region::Region;
use super::space::Space;
use super::tables::{Data, OrderStates, Players, Shared, Tasks, TraitTable};
use super::undo::{Savepoint, Undo};
use super::units::Units;
use crate::model::limits::UNIT_SIDE;
use crate::model::{
    Followers, Globals, Holder, Lane, Map, Opacity, Player, PlayerId, Pos, Ruleset, Script,
    SearchState, Settings, Sight, Task, Tile, Unit, UnitId,
};

/// DyeWars's Unity client draws only the first 10 × 10 tiles, and this is their middle.
const DEFAULT_SPAWN: Pos = Pos::new(5, 5);

#[derive(Clone, Debug)]
pub(crate) struct Store {
    pub(super) rules: &'static Ruleset,
    pub(crate) globals: Globals,
    pub(super) settings: Arc<Settings>,
    pub(super) map: Map,
    /// The map that the world was made from, unless that was a shape.
    pub(super) first_map: Option<Map>,
    pub(super) players: Players,
    pub(super) units: Units,
    pub(super) orders: OrderStates,
    pub(super) data: Data,
    pub(super) tasks: Tasks,
    pub(super) shared: Shared,
    pub(super) traits: TraitTable,
    pub(super) game: Option<Box<GameState>>,
    /// For each size of unit, the main part of the first map, once it has been asked for.
    main_regions: [OnceLock<Arc<Region>>; UNIT_SIDE as usize],
    script_hash: u64,
    pub(super) script: Option<Script>,
    pub(super) space: Space,
    pub(super) opacity: Option<Opacity>,

    pub(super) rules_hash: u64,
    pub(super) sum: Sum,
    pub(super) changed_tiles: Vec<Pos>,
    pub(super) changed_looks: Vec<UnitId>,
    pub(super) changed_names: Vec<UnitId>,
    pub(super) changed_secrets: Vec<UnitId>,
    changed_opacity: Vec<Pos>,
    pub(super) journal: Vec<Undo>,
    pub(super) open_savepoints: usize,
}

impl Store {
    pub(crate) fn new(
        rules: &'static Ruleset,
        globals: Globals,
        settings: Arc<Settings>,
        map: Map,
        first_map: Option<Map>,
    ) -> Self {
        let mut sum = Sum::of_map(&map);
        sum.swap(
            Kind::FirstMap,
            None,
            first_map.as_ref().map(|map| Sum::of_map(map).total()).as_ref(),
        );
        Self {
            rules,
            globals,
            rules_hash: rules_hash(rules, &settings, None),
            sum,
            first_map,
            orders: OrderStates::default(),
            data: Data::default(),
            tasks: Tasks::default(),
            shared: Shared::default(),
            traits: TraitTable::default(),
            game: None,
            main_regions: Default::default(),
            script_hash: 0,
            script: None,
            opacity: (settings.sight == Sight::Line).then(|| Opacity::of(&map)),
            settings,
            space: Space::new(&map),
            map,
            players: Players::default(),
            units: Units::default(),
            changed_tiles: Vec::new(),
            changed_looks: Vec::new(),
            changed_names: Vec::new(),
            changed_secrets: Vec::new(),
            changed_opacity: Vec::new(),
            journal: Vec::new(),
            open_savepoints: 0,
        }
    }

    /// A store with no players yet, on the ground that the settings or the first map describe.
    pub(crate) fn fresh(
        rules: &'static Ruleset,
        globals: Globals,
        settings: Arc<Settings>,
        first_map: Option<Map>,
    ) -> Self {
        let shaped = || Map::shaped(settings.shape, settings.width, settings.height);
        let map = first_map.clone().or_else(shaped).expect("the settings are checked");
        Self::new(rules, globals, settings, with_open_spawn(map), first_map)
    }

    /// Starts afresh, with the players and their data and timers, the work that is owed, the settings,
    /// the script and the globals; and if `keeps_lobby`, with teams, panels and the world's data.
    /// Cannot be undone.
    pub(crate) fn rebuild(&mut self, keeps_lobby: bool) {
        let fresh =
            Self::fresh(self.rules, self.globals, self.settings.clone(), self.first_map.take());
        let mut old = std::mem::replace(self, fresh);
        self.put_script(old.script.take());
        self.put_game(old.game.take().map(|it| it.emptied(keeps_lobby)));
        self.put_shared(&old.shared);
        for player in old.players() {
            let (team, watching) =
                if keeps_lobby { (player.team, player.watching) } else { (0, false) };
            let (units, ready) = (Default::default(), player.is_a_computer());
            self.put_player(
                player.id,
                Some(Player { units, ready, team, watching, ..player.clone() }),
            );
        }
        for ((holder, key), value) in old.data.values.from(Holder::World) {
            let is_kept = match holder {
                Holder::Player(_) => true,
                Holder::World | Holder::Screen(_) | Holder::Notes(Some(_)) => keeps_lobby,
                _ => false,
            };
            if is_kept {
                self.put_value(*holder, key.clone(), Some(value.clone()));
            }
        }
        for timer in old.timers().filter(|it| it.extras.player.is_some()) {
            self.put_timer(timer.id, Some(timer.clone()));
        }
        for (key @ (_, lane, _), owed) in old.tasks() {
            // Of the rest, all that they were about has gone.
            if matches!(lane, Lane::Hooks | Lane::Commands)
                || matches!(owed.task(), Task::Left { .. })
            {
                self.put_task(key, Some(owed.clone()));
            }
        }
    }

    /// For a store that has none of these yet.
    pub(super) fn put_shared(&mut self, Shared { room, boards, luggage, lobby }: &Shared) {
        self.put_lobby(lobby.clone());
        self.put_room(room.clone());
        boards.iter().for_each(|(name, best)| self.put_board(name.clone(), Some(best.clone())));
        luggage.iter().for_each(|(id, units)| self.put_luggage(*id, Some(units.clone())));
    }

    pub(crate) fn first_map(&self) -> Option<&Map> {
        self.first_map.as_ref()
    }

    /// Where on the first map a match is played: all that can be walked to from its spawn, or else
    /// its largest part.
    pub(crate) fn main_region(&self, size: u8) -> Option<&Region> {
        let map = self.first_map.as_ref()?;
        Some(self.main_regions[usize::from(size) - 1].get_or_init(|| {
            let space = Space::new(map);
            let spawn = map.spawn().and_then(|spawn| space.nearest_ground(spawn, size));
            spawn
                .map_or_else(
                    || Region::largest(&space, size),
                    |spawn| Region::around(&space, spawn, size),
                )
                .into()
        }))
    }

    /// Takes its spawn and places too, but not its tiles. Cannot be undone.
    pub(crate) fn put_first_map(&mut self, map: Map) {
        let [old, new] =
            [self.first_map.as_ref(), Some(&map)].map(|it| Some(Sum::of_map(it?).total()));
        self.sum.swap(Kind::FirstMap, old.as_ref(), new.as_ref());
        let (bounds, new) = (map.bounds(), with_open_spawn(map.clone()).landmarks);
        self.sum.swap(Kind::Landmarks, Some(&(bounds, &self.map.landmarks)), Some(&(bounds, &new)));
        (self.map.landmarks, self.first_map) = (new, Some(map));
        self.main_regions = Default::default();
    }

    #[inline]
    pub(crate) fn rules(&self) -> &'static Ruleset {
        self.rules
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn map(&self) -> &Map {
        &self.map
    }

    pub(crate) fn space(&self) -> &Space {
        &self.space
    }

    /// Takes the tiles that have opened or closed to paths since the last call.
    pub(crate) fn take_changed_ground(&mut self) -> Vec<Pos> {
        self.space.take_changed_ground()
    }

    pub(crate) fn unit(&self, id: UnitId) -> Option<Unit> {
        self.units.get(id)
    }

    /// As [`Self::unit`], and faster.
    #[inline]
    pub(crate) fn load_unit(&mut self, id: UnitId) -> Option<Unit> {
        self.units.load(id)
    }

    #[inline]
    pub(crate) fn has_unit(&self, id: UnitId) -> bool {
        self.units.entities.get(id).is_some()
    }

    #[inline]
    pub(crate) fn owner(&mut self, id: UnitId) -> Option<PlayerId> {
        self.units.owner(id)
    }

    pub(crate) fn owner_in(&self, change: &BodyChange) -> Option<PlayerId> {
        self.unit(change.id).or_else(|| self.units.log.before(change, None))?.owner
    }

    pub(crate) fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// Every unit, by id.
    pub(crate) fn units(&self) -> Vec<Unit> {
        let mut units = self.units.in_any_order();
        units.sort_unstable_by_key(|unit| unit.id);
        units
    }

    /// The units that are on the map, by id. Those of players who are away cost this nothing.
    pub(crate) fn units_on_map(&self) -> Vec<UnitId> {
        let mut ids = self.units.on_map_in_any_order(|unit| unit.id);
        ids.sort_unstable();
        ids
    }

    pub(crate) fn survey_units<T>(&self, pick: impl Fn(&Unit) -> T) -> Vec<T> {
        self.units.on_map_in_any_order(pick)
    }

    /// Cannot be undone, so it is not for use inside a savepoint.
    pub(crate) fn put_settings(&mut self, settings: Settings) {
        self.rules_hash = rules_hash(self.rules, &settings, self.script.as_ref());
        if settings.sight != self.settings.sight {
            self.opacity = (settings.sight == Sight::Line).then(|| Opacity::of(&self.map));
        }
        self.settings = Arc::new(settings);
    }

    pub(crate) fn script(&self) -> Option<&Script> {
        self.script.as_ref()
    }

    pub(crate) fn script_hash(&self) -> u64 {
        self.script_hash
    }

    /// Cannot be undone either.
    pub(crate) fn put_script(&mut self, script: Option<Script>) {
        self.rules_hash = rules_hash(self.rules, &self.settings, script.as_ref());
        self.script_hash = self.sum.hash_of(Kind::Script, &script);
        self.script = script;
    }

    /// A tile that is on the map. It may be blocked only while no solid unit is on it.
    pub(crate) fn put_tile(&mut self, pos: Pos, new: Tile) {
        let Some(old) = self.map.get(pos).filter(|old| *old != new) else { return };
        let record = |tile| (tile != Tile::FLOOR).then_some((pos, tile));
        self.sum.swap(Kind::Tile, record(old).as_ref(), record(new).as_ref());
        self.map.set(pos, new);
        if old.blocked != new.blocked {
            self.space.set_open(pos, !new.blocked);
            self.update_opacity(pos);
        }
        self.changed_tiles.push(pos);
        self.note(|| Undo::Tile(pos, old));
    }

    pub(super) fn update_opacity(&mut self, pos: Pos) {
        if let Some(grid) =
            self.opacity.as_mut().filter(|it| it.is_opaque(pos) != self.map.is_opaque(pos))
        {
            grid.set(pos, self.map.is_opaque(pos));
            self.changed_opacity.push(pos);
        }
    }

    /// A unit often changes several times in a tick, so its hash waits for [`Self::end_tick`].
    #[inline]
    pub(crate) fn put_unit(&mut self, id: UnitId, new: Option<Unit>) {
        let old = self.units.put(id, new);
        self.space.update(old.as_ref(), new.as_ref());
        self.note(|| Undo::Unit(id, old));
    }

    #[inline]
    pub(super) fn note(&mut self, undo: impl FnOnce() -> Undo) {
        if self.open_savepoints > 0 {
            self.journal.push(undo());
        }
    }

    pub(crate) fn savepoint(&mut self) -> Savepoint {
        self.open_savepoints += 1;
        Savepoint { globals: self.globals, journal: self.journal.len() }
    }

    pub(crate) fn journal(&self) -> &[Undo] {
        &self.journal
    }

    pub(crate) fn journal_since(&self, savepoint: &Savepoint) -> &[Undo] {
        &self.journal[savepoint.journal..]
    }

    /// Keeps the changes since a savepoint. An older savepoint can still undo them.
    pub(crate) fn keep(&mut self, _: Savepoint) {
        self.open_savepoints -= 1;
        if self.open_savepoints == 0 {
            self.journal.clear();
        }
    }

    /// Undoes the changes since a savepoint.
    pub(crate) fn undo(&mut self, savepoint: Savepoint) {
        let still_open = std::mem::take(&mut self.open_savepoints) - 1;
        for undo in self.journal.split_off(savepoint.journal).into_iter().rev() {
            match undo {
                Undo::Player(id, player) => self.put_player(id, player),
                Undo::PlayerFields(old) => self.edit_player(old.id, |player| *player = old),
                Undo::Listed(owner, unit, was_listed) => self.list_unit(owner, unit, was_listed),
                Undo::Entry(holder, key, entry, old) => {
                    self.put_entry(holder, key, entry, old.as_ref())
                }
                Undo::Task(key, owed) => _ = self.put_task(key, owed),
                Undo::Unit(id, unit) => self.put_unit(id, unit),
                Undo::Tile(pos, tile) => self.put_tile(pos, tile),
                Undo::Opacity(pos, is_opaque) => self.put_opacity(pos, is_opaque),
                Undo::Value(holder, key, value) => self.put_value(holder, key, value),
                Undo::Traits(id, traits) => self.put_traits(id, traits.map(|it| *it)),
                Undo::Lobby(lobby) => self.put_lobby(lobby),
                Undo::Luggage(id, units) => self.put_luggage(id, units),
                Undo::Row(place, id, row) => self.put_row(place, id, row),
                Undo::Rows(place, rows) => self.put_rows_back(place, rows),
                Undo::Timer(id, timer) => self.put_timer(id, timer),
                Undo::OrderState(id, state) => self.put_order_state(id, state),
            }
        }
        self.globals = savepoint.globals;
        self.open_savepoints = still_open;
    }

    pub(crate) fn forget_changes(&mut self) {
        self.units.forget_changes();
        self.changed_tiles.clear();
        self.changed_looks.clear();
        self.changed_names.clear();
        self.changed_secrets.clear();
        self.changed_opacity.clear();
    }

    /// Settles the tick's changes, and returns the hash that results.
    pub(crate) fn end_tick<'a>(
        &mut self,
        searches: impl Iterator<Item = &'a SearchState>,
    ) -> WorldHash {
        self.hash_players();
        self.units.end_tick(&mut self.sum);
        for tiles in [&mut self.changed_tiles, &mut self.changed_opacity] {
            tiles.sort_unstable();
            tiles.dedup();
        }
        for units in [&mut self.changed_looks, &mut self.changed_names, &mut self.changed_secrets] {
            units.sort_unstable();
            units.dedup();
        }
        // These change on nearly every tick, so they are hashed whole.
        let globals = self.sum.hash_of(Kind::Globals, &self.globals);
        let searches = searches.map(|it| match it.followers {
            Followers::All => self.sum.hash_of(Kind::SearchState, it),
            followers => self.sum.hash_of(Kind::Avoided, &(it, followers, &it.avoided)),
        });
        let rest = searches.fold(globals, u64::wrapping_add);
        WorldHash { rules: self.rules_hash, game: self.sum.total().wrapping_add(rest) }
    }

    /// Between ticks, this covers all but the globals and the searches.
    pub(crate) fn hash_at_rest(&self) -> (u64, u64) {
        (self.rules_hash, self.sum.total())
    }

    pub(crate) fn changes(&self) -> Changes<'_> {
        self.changes_with(self.units.changes())
    }

    #[inline]
    pub(crate) fn body_changes(&self) -> Changes<'_, BodyChange> {
        self.changes_with(self.units.body_changes())
    }

    #[inline]
    fn changes_with<'a, U>(&'a self, units: &'a [U]) -> Changes<'a, U> {
        Changes {
            units,
            tiles: &self.changed_tiles,
            looks: &self.changed_looks,
            names: &self.changed_names,
            opacity: &self.changed_opacity,
        }
    }
}

/// From deep inside a wall, every join would search all the way out.
fn with_open_spawn(mut map: Map) -> Map {
    let spawn = map.spawn().unwrap_or(DEFAULT_SPAWN);
    map.set_spawn(Space::new(&map).nearest_room(spawn, 1).unwrap_or_default());
    map
}

/// Rules 1 and a setting at its default add nothing, so that old hashes stay as they are.
fn rules_hash(rules: &Ruleset, settings: &Settings, script: Option<&Script>) -> u64 {
    let mut sum = Sum::default();
    sum.swap(Kind::Script, None, script);
    sum.swap(Kind::Rules, None, Some(&rules.version).filter(|version| **version != 1));
    for (pair, default) in settings.pairs().zip(Settings::default().pairs()) {
        sum.swap(Kind::Setting, None, Some(&pair).filter(|pair| **pair != default));
    }
    sum.total()
}
