//! A world: how it is made, ticked, saved and checked.

mod game;
mod hosting;
mod queries;

use std::sync::Arc;

#[cfg(feature = "script")]
use crate::model::Value;
use crate::model::{
    Event, Globals, Input, Map, Ruleset, Script, ScriptError, SettingError, Settings, Stage,
};
use crate::rules::game::Game;
use crate::rules::{Ctx, Probe, import_players};
#[cfg(feature = "script")]
use crate::script::evaluate;
use crate::script::{compile, with_deep_stack};
use crate::store::{Changes, Snapshot, SnapshotError, Store, WorldHash};

/// What a new world is made from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The rule settings.
    pub settings: Settings,
    /// The tiles. A map's size replaces `world.width` and `world.height`.
    pub map: Option<Map>,
    /// The game's script. Its `on_start` runs in the first tick.
    pub script: Option<Script>,
    /// Its rules in Rust. A game can have those, a script or both.
    pub game: Option<Game>,
    /// The seed of the world's random numbers.
    pub seed: u64,
    /// A world whose named players this one takes over, with their ids and data, and whose own data
    /// it takes too. They start away.
    pub players_from: Option<Snapshot>,
    /// Whether units' ids start far above players', so that a script which takes one for the other fails.
    #[doc(hidden)]
    pub has_distinct_ids: bool,
}

/// Why a world cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A setting is wrong.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// The script does not compile.
    #[error(transparent)]
    Script(#[from] ScriptError),
    /// The game in Rust has a mistake, or cannot take over the players' components.
    #[error("{0}")]
    Game(String),
}

/// A grid of tiles, some players and their units.
#[derive(Clone, Debug)]
pub struct World {
    cx: Ctx,
    hash: WorldHash,
    is_still: bool,
}

impl World {
    /// A world at tick 0, with nobody in it.
    pub fn new(setup: Setup) -> Result<Self, SetupError> {
        let Setup { mut settings, map, script, game, seed, players_from, has_distinct_ids } = setup;
        if let Some(map) = &map {
            (settings.width, settings.height) = (map.bounds().width(), map.bounds().height());
        }
        settings.check()?;
        let mut store = Store::fresh(
            Ruleset::newest(),
            Globals::new(seed, settings.mode),
            Arc::new(settings),
            map,
        );
        store.settings().check_room(store.space().spawn_slots(store.settings().unit_size), 0)?;
        if let Some(old) = &players_from {
            if store.globals.stage != Stage::Open {
                let why = "a world of matches keeps no players, so it cannot take any over";
                return Err(SettingError::Conflict(why.into()).into());
            }
            import_players(&mut store, old);
        }
        if has_distinct_ids {
            store.globals.set_ids_apart();
        }
        let mut cx = Ctx::new(store, compile);
        cx.start_game(game, players_from.as_ref()).map_err(SetupError::Game)?;
        script.iter().try_for_each(|script| cx.load(script))?;
        Ok(Self::around(cx))
    }

    /// The world that a snapshot was taken of. It has the same hash, and the same future.
    pub fn restore(snapshot: &Snapshot) -> Result<Self, SnapshotError> {
        Ctx::restore(snapshot, compile).map(Self::around)
    }

    fn around(mut cx: Ctx) -> Self {
        let hash = cx.end_tick();
        cx.store.forget_changes();
        Self { cx, hash, is_still: false }
    }

    /// Advances one tick, applies the inputs in order, and says what happened.
    pub fn tick(&mut self, inputs: &[Input]) -> &[Event] {
        let (before, mut globals) = (self.cx.hash_at_rest(), self.store().globals);
        globals.advance(self.settings().tick_rate);
        self.hash = match self.script() {
            // Once here, so that no hook has to ask for a stack of its own.
            Some(_) => with_deep_stack(|| self.cx.tick(inputs)),
            None => self.cx.tick(inputs),
        };
        self.is_still =
            before.is_some() && (before, globals) == (self.cx.hash_at_rest(), self.store().globals);
        self.events()
    }

    /// The version of the rules that it runs. One below [`RULES_VERSION`](crate::RULES_VERSION) is
    /// for replaying the ticks that were stored under it: upgrade such a world before it is played.
    pub fn rules_version(&self) -> u32 {
        self.store().rules().version
    }

    /// Gives it the newest rules, unless its script does not load under them. This takes no tick, so
    /// a world that is recorded needs [`Input::Upgrade`] instead.
    pub fn upgrade(&mut self) -> Result<(), ScriptError> {
        self.cx.upgrade()?;
        self.hash = self.cx.end_tick();
        Ok(())
    }

    /// Switches [`Event::Traced`] on or off. It changes no result.
    pub fn trace(&mut self, is_on: bool) {
        self.cx.is_tracing = is_on;
    }

    /// The value of a script's expression, which can use the game's functions and constants. It runs on
    /// a copy, so it changes nothing. The outer error is one of syntax.
    #[cfg(feature = "script")]
    pub fn evaluate(&self, expression: &str) -> Result<Result<Value, ScriptError>, ScriptError> {
        evaluate(&mut self.cx.clone(), expression)
    }

    /// Sets what is told of the parts of each tick.
    pub fn set_probe(&mut self, probe: Option<Probe>) {
        self.cx.probe = probe;
    }

    /// What happened in the last tick.
    #[inline]
    pub fn events(&self) -> &[Event] {
        &self.cx.events
    }

    /// What the last tick changed.
    pub fn changes(&self) -> Changes<'_> {
        self.store().changes()
    }

    /// The hash of all state.
    pub fn hash(&self) -> WorldHash {
        self.hash
    }

    /// A copy of all state.
    pub fn snapshot(&self) -> Snapshot {
        self.cx.snapshot()
    }

    /// Works out the hash and every cache again, the slow way, and says what is wrong, if
    /// anything. Then runs the script's `on_check` on a copy. For tests: it costs as much as
    /// restoring a snapshot.
    pub fn audit(&self) -> Result<(), String> {
        let mut fresh = Self::restore(&self.snapshot()).map_err(|error| error.to_string())?;
        if fresh.hash != self.hash {
            return Err(format!("the running hash is {}, not {}", self.hash, fresh.hash));
        }
        if !self.cx.has_the_caches_of(&fresh.cx) {
            return Err("a cache is stale".into());
        }
        let has_begun = self.stage().is_playing() && self.store().globals.started;
        if has_begun { fresh.cx.check_game().map_err(|error| error.to_string()) } else { Ok(()) }
    }

    fn store(&self) -> &Store {
        &self.cx.store
    }
}
