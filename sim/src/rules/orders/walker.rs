//! A unit on its way, and what it meets.

use std::collections::BTreeMap;

use crate::model::{PlayerId, Pos, Unit, UnitId};
use crate::nav::{Nearby, Route};

/// What looking at a tile costs, and at the unit on it, where a field's tile costs 1.
pub(super) const TILE_WORK: i64 = 2;
pub(super) const UNIT_WORK: i64 = 8;

/// How long a unit waits for one that stands in its only way, and for one that is busy there.
pub(super) const PATIENCE_MS: u64 = 5_000;
pub(super) const LONG_PATIENCE_MS: u64 = 30_000;

/// What the units' turns share. It lasts no longer than a tick, so it is no part of a snapshot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marching {
    pub(super) turns: Vec<UnitId>,
    pub(super) nearby: Nearby,
    /// What the tick has left for finding ways at once, and what the limit on all searches has.
    pub(super) work: i64,
    pub(super) room: u64,
    /// Whether this tick looks for searches that the map has outdated.
    pub(super) is_review: bool,
    /// Whether a player sees a unit, once that has been worked out.
    pub(super) sightings: BTreeMap<(PlayerId, UnitId), bool>,
}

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
    pub(super) route: Route,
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
