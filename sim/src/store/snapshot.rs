//! A copy of a world at one tick.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::game_state::GameState;
use super::tables::Shared;
use super::values::Values;
use crate::model::{
    Globals, Map, OrderState, Owed, Player, RULES_VERSION, Ruleset, Script, SearchState, Settings,
    TaskKey, Tick, Timer, Traits, Unit, UnitId,
};

/// All the state of a world. Taking one is a cheap copy: sorting and encoding wait until it is
/// used, which can be on another thread.
///
/// Serialised as JSON, it is the dump that `mordant replay --dump` prints.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(crate) rules: &'static Ruleset,
    pub(crate) globals: Globals,
    pub(crate) settings: Arc<Settings>,
    pub(crate) map: Map,
    pub(crate) first_map: Option<Map>,
    pub(crate) players: Vec<Player>,
    pub(crate) units: Vec<Unit>,
    pub(crate) orders: Vec<OrderState>,
    pub(crate) searches: Vec<SearchState>,
    pub(crate) data: Values,
    pub(crate) timers: Vec<Timer>,
    pub(crate) tasks: Vec<(TaskKey, Owed)>,
    pub(crate) shared: Shared,
    pub(crate) traits: BTreeMap<UnitId, Traits>,
    pub(crate) script: Option<Script>,
    pub(crate) game: Option<GameState>,
}

/// Why bytes are not a world.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// It was made under rules that this build does not have.
    #[error("it has rules version {0}, and this build knows none newer than {RULES_VERSION}")]
    Version(u32),
    /// It needs a [game in Rust](crate::game) that this process has not registered.
    #[error(
        "it needs version {version} of the game {name}, and this build has {}",
        known.map_or("no such game".into(), |it| format!("version {it}"))
    )]
    Game {
        /// The game's name.
        name: String,
        /// The version that it needs.
        version: u32,
        /// The newest that there is.
        known: Option<u32>,
    },
    /// This process has that game and version, but with other types. The text says which.
    #[error(
        "it has version {1} of the game {0}, which has changed since, and so needs a new version: {2}"
    )]
    ChangedGame(&'static str, u32, String),
    /// It cannot be read, or describes a world that cannot be.
    #[error("the snapshot is damaged: {0}")]
    Invalid(String),
}

pub(super) fn invalid(why: impl ToString) -> SnapshotError {
    SnapshotError::Invalid(why.to_string())
}

impl Snapshot {
    /// The tick at whose end it was taken.
    pub fn tick(&self) -> Tick {
        self.globals.tick
    }

    /// See [`World::rules_version`](crate::World::rules_version).
    pub fn rules_version(&self) -> u32 {
        self.rules.version
    }

    /// See [`World::game`](crate::World::game).
    pub fn game(&self) -> Option<(&str, u32)> {
        self.game.as_ref().map(|it| (&*it.name, it.version))
    }

    /// Its rule settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// See [`World::unix_time`](crate::World::unix_time).
    pub fn unix_time(&self) -> Option<u64> {
        self.globals.known_time_s()
    }

    /// The same world as if it had always had another script. No hook is run.
    pub fn with_script(self, script: Script) -> Self {
        Self { script: Some(script), ..self }
    }
}
