//! All the records of a world, behind the narrow API through which they change.
//!
//! Each kind of record has one `put`. It keeps the hash, the caches and the tick's changes
//! current, and notes how to undo itself. The rules check that a change is legal before they
//! make it.

mod data;
mod restore;
mod units;

use std::collections::BTreeSet;
use std::sync::Arc;

use smol_str::SmolStr;

use self::data::Data;
pub use self::units::UnitChange;
use self::units::Units;
use crate::hash::{Kind, Sum};
use crate::id_map::IdMap;
use crate::records::{Globals, Holder, Timer};
use crate::script::Loaded;
use crate::space::Space;
use crate::{Map, Player, PlayerId, Pos, Presence, Settings, Tile, Unit, UnitId, Value, WorldHash};

/// What the last tick changed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Changes<'a> {
    /// Each unit that differs from the tick before, once.
    pub units: &'a [UnitChange],
    /// Each tile that was written, once.
    pub tiles: &'a [Pos],
}

/// A record as it was before a `put`.
#[derive(Debug)]
enum Undo {
    Player(PlayerId, Option<Player>),
    Unit(UnitId, Option<Unit>),
    Tile(Pos, Tile),
    Value(Holder, SmolStr, Option<Value>),
    Timer(u64, Option<Timer>),
}

/// A moment to go back to. Give it to [`Store::keep`] or [`Store::undo`], the newest first.
#[must_use]
pub(crate) struct Savepoint {
    globals: Globals,
    journal: usize,
}

#[derive(Debug)]
pub(crate) struct Store {
    pub(crate) globals: Globals,
    settings: Arc<Settings>,
    map: Map,
    players: IdMap<PlayerId, Player>,
    units: Units,
    data: Data,
    script: Option<Loaded>,

    space: Space,
    /// When each dropped player leaves.
    expiries: BTreeSet<(u64, PlayerId)>,

    rules_hash: u64,
    sum: Sum,
    changed_tiles: Vec<Pos>,
    journal: Vec<Undo>,
    open_savepoints: usize,
}

impl Store {
    pub(crate) fn new(globals: Globals, settings: Arc<Settings>, map: Map) -> Self {
        Self {
            globals,
            rules_hash: rules_hash(&settings, None),
            sum: map.sum(),
            data: Data::default(),
            script: None,
            settings,
            space: Space::new(&map),
            map,
            players: IdMap::default(),
            units: Units::default(),
            expiries: BTreeSet::new(),
            changed_tiles: Vec::new(),
            journal: Vec::new(),
            open_savepoints: 0,
        }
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

    pub(crate) fn player(&self, id: PlayerId) -> Option<&Player> {
        self.players.get(id)
    }

    pub(crate) fn player_count(&self) -> usize {
        self.players.len()
    }

    /// Every player, by id.
    pub(crate) fn players(&self) -> Vec<&Player> {
        let mut players: Vec<_> = self.players.in_any_order().collect();
        players.sort_unstable_by_key(|player| player.id);
        players
    }

    /// The dropped player whose grace period ended first, if one has ended.
    pub(crate) fn expired_player(&self) -> Option<PlayerId> {
        let (until_ms, player) = *self.expiries.first()?;
        (until_ms <= self.globals.now_ms).then_some(player)
    }

    pub(crate) fn unit(&self, id: UnitId) -> Option<Unit> {
        self.units.get(id)
    }

    /// As [`Self::unit`], and faster.
    #[inline]
    pub(crate) fn load_unit(&mut self, id: UnitId) -> Option<Unit> {
        self.units.load(id)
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

    /// Cannot be undone, so it is not for use inside a savepoint.
    pub(crate) fn put_settings(&mut self, settings: Settings) {
        self.rules_hash = rules_hash(&settings, self.script.as_ref());
        self.settings = Arc::new(settings);
    }

    pub(crate) fn script(&self) -> Option<&Loaded> {
        self.script.as_ref()
    }

    /// Cannot be undone either.
    pub(crate) fn put_script(&mut self, script: Loaded) {
        self.rules_hash = rules_hash(&self.settings, Some(&script));
        self.script = Some(script);
    }

    /// A tile that is on the map. It may be blocked only while no solid unit is on it.
    pub(crate) fn put_tile(&mut self, pos: Pos, new: Tile) {
        let Some(old) = self.map.get(pos).filter(|old| *old != new) else { return };
        let record = |tile| (tile != Tile::FLOOR).then_some((pos, tile));
        self.sum.swap(Kind::Tile, record(old).as_ref(), record(new).as_ref());
        self.map.set(pos, new);
        if old.blocked != new.blocked {
            self.space.set_free(pos, !new.blocked);
        }
        self.changed_tiles.push(pos);
        self.note(|| Undo::Tile(pos, old));
    }

    pub(crate) fn put_player(&mut self, id: PlayerId, new: Option<Player>) {
        let old = self.players.put(id, new);
        let new = self.players.get(id);
        self.sum.swap(Kind::Player, old.as_ref(), new);
        if let Some(Presence::Dropped { until_ms }) = old.as_ref().map(|old| old.presence) {
            self.expiries.remove(&(until_ms, id));
        }
        if let Some(Presence::Dropped { until_ms }) = new.map(|new| new.presence) {
            self.expiries.insert((until_ms, id));
        }
        self.note(|| Undo::Player(id, old));
    }

    pub(crate) fn edit_player(&mut self, id: PlayerId, edit: impl FnOnce(&mut Player)) {
        if let Some(mut player) = self.player(id).cloned() {
            edit(&mut player);
            self.put_player(id, Some(player));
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
    fn note(&mut self, undo: impl FnOnce() -> Undo) {
        if self.open_savepoints > 0 {
            self.journal.push(undo());
        }
    }

    pub(crate) fn savepoint(&mut self) -> Savepoint {
        self.open_savepoints += 1;
        Savepoint { globals: self.globals, journal: self.journal.len() }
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
                Undo::Unit(id, unit) => self.put_unit(id, unit),
                Undo::Tile(pos, tile) => self.put_tile(pos, tile),
                Undo::Value(holder, key, value) => self.put_value(holder, key, value),
                Undo::Timer(id, timer) => self.put_timer(id, timer),
            }
        }
        self.globals = savepoint.globals;
        self.open_savepoints = still_open;
    }

    pub(crate) fn forget_changes(&mut self) {
        self.units.forget_changes();
        self.changed_tiles.clear();
    }

    /// Settles the tick's changes, and returns the hash that results.
    pub(crate) fn end_tick(&mut self) -> WorldHash {
        self.units.drop_idle_changes();
        self.changed_tiles.sort_unstable();
        self.changed_tiles.dedup();
        for change in self.units.changes() {
            self.sum.swap(Kind::Unit, change.before.as_ref(), change.after.as_ref());
        }
        let globals = self.sum.hash_of(Kind::Globals, &self.globals);
        WorldHash { rules: self.rules_hash, game: self.sum.total().wrapping_add(globals) }
    }

    pub(crate) fn changes(&self) -> Changes<'_> {
        Changes { units: self.units.changes(), tiles: &self.changed_tiles }
    }
}

/// A setting at its default adds nothing, so that a new setting leaves old hashes as they are.
fn rules_hash(settings: &Settings, script: Option<&Loaded>) -> u64 {
    let mut sum = Sum::default();
    sum.swap(Kind::Script, None, script.map(Loaded::source));
    for (pair, default) in settings.pairs().zip(Settings::default().pairs()) {
        sum.swap(Kind::Setting, None, Some(&pair).filter(|pair| **pair != default));
    }
    sum.total()
}
