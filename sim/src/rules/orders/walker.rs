//! A unit on its way, and what it meets.

use crate::model::{Pos, Unit};
use crate::nav::Route;

/// What looking at a tile costs, and at the unit on it, where a field's tile costs 1.
pub(super) const TILE_WORK: i64 = 2;
pub(super) const UNIT_WORK: i64 = 8;

/// What came of a unit's turn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    Stepped,
    Waiting,
    /// It is at its goal, or can get no nearer.
    Done,
}

/// A unit on its way.
#[derive(Clone, Copy)]
pub(super) struct Walker {
    pub(super) unit: Unit,
    pub(super) goal: Pos,
    /// What it is walking up to, to attack.
    pub(super) target: Option<Unit>,
    /// Whether it has had this goal for less than a tick.
    pub(super) is_new: bool,
}

/// What a unit in the way is to the walker. Of several, the first in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Obstacle {
    /// A friend at rest by the same goal.
    Resting,
    /// A friend with no orders.
    Idle,
    /// A friend on the way to another goal.
    Crossing,
    /// A friend on the way to the same goal.
    Fellow,
    /// One that makes no way, but has orders or is fighting.
    Busy,
    /// One that makes no way and stands still, or a tile that the script keeps shut.
    Standing,
}

impl Walker {
    pub(super) fn route(&self) -> Route {
        (self.goal, self.unit.size)
    }
}
