//! What it takes to go back to an earlier moment of a tick.

use std::sync::Arc;

use smol_str::SmolStr;

use super::rows::{AnyRow, AnyRows};
use crate::model::{
    Entry, Globals, Holder, Lobby, OrderState, Owed, Packed, Player, PlayerId, Pos, Stored,
    TaskKey, Tile, Timer, Traits, Unit, UnitId, Value,
};

/// A record as it was before a `put`.
#[derive(Clone, Debug)]
pub(crate) enum Undo {
    Player(PlayerId, Option<Player>),
    /// All of a player but their list of units.
    PlayerFields(Player),
    /// Whether a unit was on that list.
    Listed(PlayerId, UnitId, bool),
    Unit(UnitId, Option<Unit>),
    Tile(Pos, Tile),
    Opacity(Pos, Option<bool>),
    Value(Holder, SmolStr, Option<Stored>),
    Entry(Holder, SmolStr, Entry, Option<Value>),
    Task(TaskKey, Option<Owed>),
    Timer(u64, Option<Timer>),
    OrderState(UnitId, Option<OrderState>),
    Traits(UnitId, Option<Box<Traits>>),
    Lobby(Arc<Lobby>),
    Luggage(PlayerId, Option<Packed>),
    /// One row of the game's column at this place, or all.
    Row(usize, UnitId, Option<AnyRow>),
    Rows(usize, Arc<dyn AnyRows>),
}

/// A moment to go back to. Give it to the store's `keep` or `undo`, the newest first.
#[must_use]
pub(crate) struct Savepoint {
    pub(crate) globals: Globals,
    pub(super) journal: usize,
}
