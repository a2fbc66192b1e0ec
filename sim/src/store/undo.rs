//! What it takes to go back to an earlier moment of a tick.

use smol_str::SmolStr;

use crate::model::{
    Globals, Holder, OrderState, Player, PlayerId, Pos, Tile, Timer, Unit, UnitId, Value,
};

/// A record as it was before a `put`.
#[derive(Clone, Debug)]
pub(crate) enum Undo {
    Player(PlayerId, Option<Player>),
    Unit(UnitId, Option<Unit>),
    Tile(Pos, Tile),
    Value(Holder, SmolStr, Option<Value>),
    Timer(u64, Option<Timer>),
    OrderState(UnitId, Option<OrderState>),
}

/// A moment to go back to. Give it to the store's `keep` or `undo`, the newest first.
#[must_use]
pub(crate) struct Savepoint {
    pub(super) globals: Globals,
    pub(super) journal: usize,
}
