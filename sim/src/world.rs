//! A world, as its users see it.

mod game;

use std::sync::Arc;

use crate::model::{
    Audience, Backlog, Event, Fields, Globals, Holder, Hook, Input, Lane, LobbyInfo, Map, Opacity,
    Order, Panel, PanelKind, Player, PlayerId, Pos, Refusal, RoomInfo, Ruleset, Script,
    ScriptError, SettingError, Settings, Stage, Tick, Unit, UnitId, Value,
};
use crate::rules::game::Game;
use crate::rules::{Ctx, Probe, import_players};
use crate::script::{compile, with_deep_stack};
#[cfg(feature = "script")]
use crate::script::{evaluate, holds};
use crate::store::{BodyChange, Changes, Snapshot, SnapshotError, Store, WorldHash};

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
    /// it takes too. They start away. [`Snapshot::left_behind`] lists all that it does not take.
    pub players_from: Option<Snapshot>,
    /// Whether units' ids start far above players', so that a script which takes one for the other fails.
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

    /// Whether the last tick changed nothing but the clock.
    #[doc(hidden)]
    pub fn is_still(&self) -> bool {
        self.is_still
    }

    /// What the last tick spent on the script and on orders, in the script's operations.
    #[doc(hidden)]
    pub fn work(&self) -> u64 {
        self.cx.work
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

    /// A copy after one more tick, whose traces say where in that tick an expression turns true or false.
    #[doc(hidden)]
    #[cfg(feature = "script")]
    pub fn watch(&self, expression: &str, inputs: &[Input]) -> Self {
        let (mut copy, held) = (self.clone(), holds(&mut self.cx.clone(), expression));
        copy.trace(true);
        copy.cx.tracer.watch = Some((holds, expression.into(), held));
        with_deep_stack(|| _ = copy.tick(inputs));
        copy.cx.tracer.watch = None;
        copy
    }

    /// Sets what is told of the parts of each tick.
    pub fn set_probe(&mut self, probe: Option<Probe>) {
        self.cx.probe = probe;
    }

    /// Seconds since 1970 began in UTC, if it has been given the time.
    pub fn unix_time(&self) -> Option<u64> {
        self.store().globals.known_time_s()
    }

    /// How much work it owes. This looks at all of that.
    pub fn backlog(&self) -> Backlog {
        self.cx.backlog()
    }

    /// The number of a player's oldest command that waits for a later tick. It has not been answered,
    /// though their `last_command` is past it. [`Event::Answered`] says when it has.
    #[inline]
    pub fn first_waiting_command(&self, player: PlayerId) -> Option<u32> {
        self.cx.first_waiting_command(player)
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

    /// The same, with no more of each unit than its body. This builds nothing.
    #[doc(hidden)]
    #[inline]
    pub fn body_changes(&self) -> Changes<'_, BodyChange> {
        self.store().body_changes()
    }

    /// The player of a unit that the last tick changed, whether or not it has gone.
    #[doc(hidden)]
    pub fn owner_in(&self, change: &BodyChange) -> Option<PlayerId> {
        self.store().owner_in(change)
    }

    /// The hash of all state.
    pub fn hash(&self) -> WorldHash {
        self.hash
    }

    /// A copy of all state.
    pub fn snapshot(&self) -> Snapshot {
        self.cx.snapshot()
    }

    /// How many ticks it has run.
    #[inline]
    pub fn current_tick(&self) -> Tick {
        self.store().globals.tick
    }

    /// The seed that it was made with.
    pub fn seed(&self) -> u64 {
        self.store().globals.seed
    }

    /// Its rule settings.
    #[inline]
    pub fn settings(&self) -> &Settings {
        self.store().settings()
    }

    /// Says why [`Input::Set`] would be refused now, if it would.
    pub fn check_setting(&self, key: &str, value: &str) -> Result<(), SettingError> {
        self.cx.settings_with(key, value).map(drop)
    }

    /// Where it is in its life.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.store().globals.stage
    }

    /// Whether its match ended `match.result_ms` ago and no hook is owed, so that it is time for
    /// [`Input::Rebuild`]. Whoever ticks a world of matches gives it that in the next tick.
    pub fn is_due_for_rebuild(&self) -> bool {
        let Globals { stage, stage_ms, now_ms, .. } = self.store().globals;
        stage == Stage::Ended
            && now_ms - stage_ms >= self.settings().result_ms.into()
            && self.store().task_count(Lane::Hooks) == 0
    }

    /// Who leads the lobby, or the room with a code: its first player who is connected and no bot,
    /// unless they have passed that on. A room keeps a dropped leader's place for a while.
    pub fn leader(&self) -> Option<PlayerId> {
        self.cx.leader()
    }

    /// Which room of its host it is. A host's only world is none.
    pub fn room(&self) -> Option<&RoomInfo> {
        self.store().room()
    }

    /// How long it can go without a tick, if no input comes: see [`Input::Slept`]. That is
    /// [`u64::MAX`] if nothing is ever due, and none if the next tick may do something.
    pub fn idle_ms(&self) -> Option<u64> {
        self.cx.idle_ms()
    }

    /// Whether the lobby's leader keeps new players out.
    pub fn is_locked(&self) -> bool {
        self.store().lobby().is_locked
    }

    /// What the lobby's leader may change.
    pub fn lobby(&self) -> LobbyInfo {
        self.cx.lobby()
    }

    /// Says why a player would be refused now, as far as that takes neither the script nor a place
    /// on the map. The id is that of one who has played in another room.
    pub fn admits(&self, name: &str, player: Option<PlayerId>) -> Result<(), Refusal> {
        self.cx.admits(name, player)
    }

    /// How many players are not away.
    pub fn present_count(&self) -> usize {
        self.store().present_count()
    }

    /// How many players it has, with those who are away.
    pub fn player_count(&self) -> usize {
        self.store().player_count()
    }

    /// The leaderboards that it has been told of.
    pub fn boards(&self) -> impl Iterator<Item = &str> {
        self.store().boards()
    }

    /// The players of a team who are not away, by id. Team 0 has none.
    pub fn team(&self, team: u16) -> impl Iterator<Item = PlayerId> {
        self.store().team(team)
    }

    /// Its tiles.
    #[inline]
    pub fn map(&self) -> &Map {
        self.store().map()
    }

    /// Whether this is the map that it was made from, whatever has happened to its tiles since.
    #[doc(hidden)]
    pub fn was_made_from(&self, map: &Map) -> bool {
        self.store().first_map() == Some(map)
    }

    /// Whether it was made from a map, and not from a shape.
    #[doc(hidden)]
    pub fn has_a_map_file(&self) -> bool {
        self.store().first_map().is_some()
    }

    /// Its script.
    pub fn script(&self) -> Option<&Script> {
        self.store().script()
    }

    /// A panel that a player is being shown.
    pub fn panel(&self, player: PlayerId, kind: PanelKind) -> Option<Panel> {
        self.cx.panel(player, kind)
    }

    /// An element of one player's own, or with `None` one of everyone's.
    pub fn element(&self, screen: Option<PlayerId>, name: &str) -> Option<Fields> {
        self.cx.element(screen, name)
    }

    /// All the elements that a player is being shown, by name. Their own hide everyone's of that name.
    pub fn elements(&self, player: PlayerId) -> Vec<(&str, Fields)> {
        self.cx.elements(player)
    }

    /// The lowest id that a new player can have.
    pub fn next_player(&self) -> PlayerId {
        self.store().globals.next_player
    }

    /// One player.
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.store().player(id)
    }

    /// The player with a name, in any letter case or other spelling that reads the same.
    pub fn player_named(&self, name: &str) -> Option<&Player> {
        self.store().player_named(name)
    }

    /// Every player, by id, those who are away too.
    pub fn players(&self) -> Vec<&Player> {
        self.store().players()
    }

    /// One unit.
    pub fn unit(&self, id: UnitId) -> Option<Unit> {
        self.store().unit(id)
    }

    /// A unit's orders. It is carrying out the first.
    pub fn orders(&self, unit: UnitId) -> &[Order] {
        self.store().order_state(unit).map_or(&[], |state| &state.orders)
    }

    /// Whether a player is told what is said to an audience.
    pub fn hears(&self, player: PlayerId, audience: Audience) -> bool {
        self.cx.hears(player, audience)
    }

    /// Whether a player sees a unit. A client is to be sent just these.
    pub fn sees(&self, player: PlayerId, unit: &Unit) -> bool {
        self.cx.sees_unit(player, unit, &mut 0)
    }

    /// Whether a player sees a tile, and so may be sent it as it is.
    pub fn sees_tile(&self, player: PlayerId, pos: Pos) -> bool {
        self.cx.sees_tile(player, pos, &mut 0)
    }

    /// Whether they see all tiles, wherever their units are.
    pub fn sees_every_tile(&self, player: PlayerId) -> bool {
        self.cx.sees_every_tile(player)
    }

    /// The tiles that block sight, if `world.sight` is `line`.
    #[inline]
    pub fn opacity(&self) -> Option<&Opacity> {
        self.store().opacity()
    }

    /// How many tiles each way a unit sees. A range of `all` is [`VIEW_RANGE`](crate::limits::VIEW_RANGE).
    pub fn view_range_of(&self, unit: UnitId) -> u16 {
        self.cx.view_range_of(unit)
    }

    /// That of a unit with no range of its own.
    #[doc(hidden)]
    pub fn usual_view_range(&self) -> u16 {
        self.cx.usual_view_range()
    }

    /// No unit sees further than this.
    pub fn longest_view_range(&self) -> u16 {
        self.cx.longest_view_range()
    }

    /// Whether any unit has a view range of its own.
    #[inline]
    pub fn has_own_view_ranges(&self) -> bool {
        self.store().longest_own_range().is_some()
    }

    /// Whether an order that names this unit passes over it if it is another's, and is not refused:
    /// it is hidden, or walls hide.
    pub fn may_be_secret(&self, unit: UnitId) -> bool {
        self.cx.may_be_secret(unit)
    }

    /// Whether any unit is hidden.
    #[inline]
    pub fn has_hidden_units(&self) -> bool {
        self.store().has_hidden_units()
    }

    /// Whether a unit is hidden from some.
    pub fn is_hidden(&self, unit: UnitId) -> bool {
        self.cx.is_hidden(unit)
    }

    /// Whether a player does not see a unit even where it is in their sight.
    pub fn is_hidden_from(&self, unit: &Unit, player: PlayerId) -> bool {
        self.cx.is_hidden_from(unit, Some(player))
    }

    /// Whether the game tells each player only of their own team.
    pub fn has_secret_teams(&self) -> bool {
        self.store().lobby().has_secret_teams
    }

    /// A player's team, as far as a viewer is told of it. One that is kept from them is 0.
    pub fn team_known_to(&self, viewer: Option<PlayerId>, player: &Player) -> u16 {
        self.cx.team_known_to(viewer, player)
    }

    /// The name that the script has given a unit, if any.
    pub fn unit_name(&self, unit: UnitId) -> Option<&str> {
        self.store().traits(unit).map(|it| it.name.as_str()).filter(|it| !it.is_empty())
    }

    /// The words that the script has put over a unit, if any.
    pub fn unit_label(&self, unit: UnitId) -> Option<&str> {
        self.store().traits(unit).map(|it| it.label.as_str()).filter(|it| !it.is_empty())
    }

    /// Its map as it was made or last edited, before any play. For a shape, it is made anew.
    pub fn unplayed_map(&self) -> Map {
        self.cx.unplayed_map()
    }

    /// The unit that a player steers.
    pub fn first_unit(&self, player: PlayerId) -> Option<Unit> {
        self.unit(*self.player(player)?.units().first()?)
    }

    /// Every unit, by id.
    pub fn units(&self) -> Vec<Unit> {
        self.store().units()
    }

    /// Something of each unit on the map, for a picture. The order differs between equal worlds.
    #[doc(hidden)]
    pub fn survey_units<T>(&self, pick: impl Fn(&Unit) -> T) -> Vec<T> {
        self.store().survey_units(pick)
    }

    /// The players who are not away, by id.
    pub fn present_players(&self) -> impl Iterator<Item = &Player> {
        self.store().present_players()
    }

    /// The ids of its players, from one on: those who are here, and those who are away. Each is in order.
    #[doc(hidden)]
    pub fn player_ids(
        &self,
        from: PlayerId,
    ) -> (impl Iterator<Item = PlayerId>, impl Iterator<Item = PlayerId>) {
        (self.store().present_ids(from), self.store().away_players(from))
    }

    /// The units that a player has in zones, each with its data, while this room lends them others.
    pub fn player_luggage(&self, id: PlayerId) -> Vec<(Unit, Vec<(String, Value)>)> {
        self.store().luggage(id).map(|it| it.unpack().units_with_data()).unwrap_or_default()
    }

    /// The name and the data of each timer that is set on a player.
    pub fn player_timers(&self, id: PlayerId) -> impl Iterator<Item = (Arc<str>, Value)> {
        let timers = self.store().timers_of(crate::store::TimerGroup::Player(id));
        timers.map(|it| (it.name.clone(), it.data.build()))
    }

    /// What the script keeps on a unit, by key.
    pub fn unit_data(&self, id: UnitId) -> impl Iterator<Item = (&str, &Value)> {
        self.data_on(Holder::Unit(id))
    }

    /// What the script keeps on a player, by key.
    pub fn player_data(&self, id: PlayerId) -> impl Iterator<Item = (&str, &Value)> {
        self.data_on(Holder::Player(id))
    }

    /// What the script keeps on the world, by key.
    pub fn world_data(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.data_on(Holder::World)
    }

    fn data_on(&self, holder: Holder) -> impl Iterator<Item = (&str, &Value)> {
        self.store()
            .keys(holder)
            .filter_map(move |key| Some((&**key, self.store().value(holder, key)?.borrow_value())))
    }

    /// Whether its script has the hook of this name, such as `on_command`.
    #[doc(hidden)]
    pub fn has_hook(&self, name: &str) -> bool {
        Hook::ALL.iter().any(|hook| hook.name() == name && self.cx.has(*hook))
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

    /// Adds one to a unit's `max_hp`, as a bug might: to prove that a desync is found.
    #[doc(hidden)]
    pub fn plant_fault(&mut self, id: UnitId) {
        let unit = self.unit(id).map(|unit| Unit { max_hp: unit.max_hp.saturating_add(1), ..unit });
        self.cx.store.forget_changes();
        self.cx.store.put_unit(id, unit);
        self.hash = self.cx.end_tick();
    }

    fn store(&self) -> &Store {
        &self.cx.store
    }
}
