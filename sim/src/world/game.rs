//! What a world shows of its game in Rust.

use serde::de::DeserializeOwned;

use super::World;
use crate::model::{Event, Fields, Input, ScriptError, UnitId, Value};
use crate::rules::game::Game;
use crate::store::{RESOURCE, Rows, SentTo, SnapshotError, State};

impl World {
    /// The name and the version of its [game in Rust](crate::game).
    pub fn game(&self) -> Option<(&str, u32)> {
        self.store().game().map(|it| (&*it.name, it.version))
    }

    /// One component of a unit.
    pub fn component<T: State>(&self, unit: UnitId) -> Option<&T> {
        self.rows()?.get(unit)
    }

    /// Each component of a type, by id.
    pub fn query<T: State>(&self) -> impl Iterator<Item = (UnitId, &T)> {
        self.rows().into_iter().flat_map(Rows::iter)
    }

    /// A resource, if its game has that.
    pub fn resource<T: State>(&self) -> Option<&T> {
        self.rows()?.get(RESOURCE)
    }

    /// The events of one type that its game sent in the last tick, to whomever.
    pub fn events_of<T: DeserializeOwned + 'static>(&self) -> impl Iterator<Item = T> {
        let game = self.cx.code();
        self.events().iter().filter_map(move |event| match event {
            Event::Told(_, message) => game.as_ref()?.decode(message),
            _ => None,
        })
    }

    /// Gives it a newer version of its game, or its first game, unless that fails. This takes no tick, so a
    /// world that is recorded needs [`Input::Migrate`] instead.
    pub fn migrate(&mut self, game: &Game) -> Result<(), ScriptError> {
        game.register();
        self.cx.events.clear();
        self.cx.store.forget_changes();
        let outcome = self.cx.migrate(game);
        self.hash = self.cx.end_tick();
        outcome.map_err(|_| self.cx.last_failure().cloned().expect("a failure is reported"))
    }

    /// Fails if this build lacks the version of the game that a tick with these inputs runs.
    #[doc(hidden)]
    pub fn check_game(&self, inputs: &[Input]) -> Result<(), SnapshotError> {
        self.cx.check_code(inputs)
    }

    /// Its game, if this build has that version.
    #[doc(hidden)]
    pub fn code(&self) -> Option<Game> {
        self.cx.code()
    }

    /// All of a unit's components, by name.
    #[doc(hidden)]
    pub fn components(&self, unit: UnitId) -> impl Iterator<Item = (&str, Value)> {
        let all = self.store().game().into_iter().flat_map(move |game| game.components(unit));
        all.map(|(column, value)| (&*column.name, value))
    }

    /// Those of them that some clients are sent.
    #[doc(hidden)]
    #[inline]
    pub fn sent_components(&self, unit: UnitId, to: SentTo) -> Fields {
        self.store().game().map(|game| game.sent(unit, to)).unwrap_or_default()
    }

    /// The units of which the last tick wrote a component that their owner alone is sent. Some may have gone.
    #[doc(hidden)]
    #[inline]
    pub fn changed_secrets(&self) -> &[UnitId] {
        self.store().changed_secrets()
    }

    fn rows<T: State>(&self) -> Option<&Rows<T>> {
        Some(self.store().game()?.find()?.1)
    }
}
