//! What a program can read of a world between two ticks.

use super::World;
use crate::model::{
    Audience, Backlog, Fields, Globals, Holder, Lane, Map, Order, Panel, PanelKind, Player,
    PlayerId, Pos, Script, SettingError, Settings, Stage, Tick, Unit, UnitId, Value,
};

impl World {
    /// Seconds since 1970 began in UTC, if it has been given the time.
    pub fn unix_time(&self) -> Option<u64> {
        self.store().globals.known_time_s()
    }

    /// How much work it owes. This looks at all of that.
    pub fn backlog(&self) -> Backlog {
        self.cx.backlog()
    }

    /// The number of a player's oldest command that waits for a later tick. It has not been answered,
    /// though their `last_command` is past it. [`Event::Answered`](crate::Event::Answered) says
    /// when it has.
    #[inline]
    pub fn first_waiting_command(&self, player: PlayerId) -> Option<u32> {
        self.cx.first_waiting_command(player)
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

    /// Says why [`Input::Set`](crate::Input::Set) would be refused now, if it would.
    pub fn check_setting(&self, key: &str, value: &str) -> Result<(), SettingError> {
        self.cx.settings_with(key, value).map(drop)
    }

    /// Where it is in its life.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.store().globals.stage
    }

    /// Whether its match ended `match.result_ms` ago and no hook is owed, so that it is time for
    /// [`Input::Rebuild`](crate::Input::Rebuild). Whoever ticks a world of matches gives it that in
    /// the next tick.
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

    /// How many players are not away.
    pub fn present_count(&self) -> usize {
        self.store().present_count()
    }

    /// How many players it has, with those who are away.
    pub fn player_count(&self) -> usize {
        self.store().player_count()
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

    /// Its script.
    pub fn script(&self) -> Option<&Script> {
        self.store().script()
    }

    /// A panel that a player is being shown.
    pub fn panel(&self, player: PlayerId, kind: PanelKind) -> Option<Panel> {
        self.cx.panel(player, kind)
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

    /// The players who are not away, by id.
    pub fn present_players(&self) -> impl Iterator<Item = &Player> {
        self.store().present_players()
    }

    /// One unit.
    pub fn unit(&self, id: UnitId) -> Option<Unit> {
        self.store().unit(id)
    }

    /// The unit that a player steers.
    pub fn first_unit(&self, player: PlayerId) -> Option<Unit> {
        self.unit(*self.player(player)?.units().first()?)
    }

    /// Every unit, by id.
    pub fn units(&self) -> Vec<Unit> {
        self.store().units()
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

    /// How many tiles each way a unit sees. A range of `all` is [`VIEW_RANGE`](crate::limits::VIEW_RANGE).
    pub fn view_range_of(&self, unit: UnitId) -> u16 {
        self.cx.view_range_of(unit)
    }

    /// Whether a unit is hidden from some.
    pub fn is_hidden(&self, unit: UnitId) -> bool {
        self.cx.is_hidden(unit)
    }

    /// The name that the script has given a unit, if any.
    pub fn unit_name(&self, unit: UnitId) -> Option<&str> {
        self.store().traits(unit).map(|it| it.name.as_str()).filter(|it| !it.is_empty())
    }

    /// The words that the script has put over a unit, if any.
    pub fn unit_label(&self, unit: UnitId) -> Option<&str> {
        self.store().traits(unit).map(|it| it.label.as_str()).filter(|it| !it.is_empty())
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
}
