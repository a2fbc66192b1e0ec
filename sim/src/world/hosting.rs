//! What a host asks of a world, for its rooms, its views and its tools. None of it is promised.

use std::sync::Arc;

use super::World;
#[cfg(feature = "script")]
use crate::model::Input;
use crate::model::{
    Fields, Hook, LobbyInfo, Map, Opacity, Player, PlayerId, Refusal, RoomInfo, Unit, UnitId, Value,
};
#[cfg(feature = "script")]
use crate::script::{holds, with_deep_stack};
use crate::store::{BodyChange, Changes};

#[doc(hidden)]
impl World {
    /// Whether the last tick changed nothing but the clock.
    pub fn is_still(&self) -> bool {
        self.is_still
    }

    /// What the last tick spent on the script and on orders, in the script's operations.
    pub fn work(&self) -> u64 {
        self.cx.work
    }

    /// A copy after one more tick, whose traces say where in that tick an expression turns true or false.
    #[cfg(feature = "script")]
    pub fn watch(&self, expression: &str, inputs: &[Input]) -> Self {
        let (mut copy, held) = (self.clone(), holds(&mut self.cx.clone(), expression));
        copy.trace(true);
        copy.cx.tracer.watch = Some((holds, expression.into(), held));
        with_deep_stack(|| _ = copy.tick(inputs));
        copy.cx.tracer.watch = None;
        copy
    }

    /// The same, with no more of each unit than its body. This builds nothing.
    #[inline]
    pub fn body_changes(&self) -> Changes<'_, BodyChange> {
        self.store().body_changes()
    }

    /// The player of a unit that the last tick changed, whether or not it has gone.
    pub fn owner_in(&self, change: &BodyChange) -> Option<PlayerId> {
        self.store().owner_in(change)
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

    /// The leaderboards that it has been told of.
    pub fn boards(&self) -> impl Iterator<Item = &str> {
        self.store().boards()
    }

    /// Whether this is the map that it was made from, whatever has happened to its tiles since.
    pub fn was_made_from(&self, map: &Map) -> bool {
        self.store().first_map() == Some(map)
    }

    /// Whether it was made from a map, and not from a shape.
    pub fn has_a_map_file(&self) -> bool {
        self.store().first_map().is_some()
    }

    /// An element of one player's own, or with `None` one of everyone's.
    pub fn element(&self, screen: Option<PlayerId>, name: &str) -> Option<Fields> {
        self.cx.element(screen, name)
    }

    /// The tiles that block sight, if `world.sight` is `line`.
    #[inline]
    pub fn opacity(&self) -> Option<&Opacity> {
        self.store().opacity()
    }

    /// That of a unit with no range of its own.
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

    /// Its map as it was made or last edited, before any play. For a shape, it is made anew.
    pub fn unplayed_map(&self) -> Map {
        self.cx.unplayed_map()
    }

    /// Something of each unit on the map, for a picture. The order differs between equal worlds.
    pub fn survey_units<T>(&self, pick: impl Fn(&Unit) -> T) -> Vec<T> {
        self.store().survey_units(pick)
    }

    /// The ids of its players, from one on: those who are here, and those who are away. Each is in order.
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

    /// Whether its script has the hook of this name, such as `on_command`.
    pub fn has_hook(&self, name: &str) -> bool {
        Hook::ALL.iter().any(|hook| hook.name() == name && self.cx.has(*hook))
    }

    /// Adds one to a unit's `max_hp`, as a bug might: to prove that a desync is found.
    pub fn plant_fault(&mut self, id: UnitId) {
        let unit = self.unit(id).map(|unit| Unit { max_hp: unit.max_hp.saturating_add(1), ..unit });
        self.cx.store.forget_changes();
        self.cx.store.put_unit(id, unit);
        self.hash = self.cx.end_tick();
    }
}
