//! What a tick knows of the hooks that it is running.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::model::{Hook, PlayerId, Pos, UnitId};

/// Something that follows from an action, once the hook or input that took it has ended.
#[derive(Clone, Debug)]
pub(crate) enum Deferred {
    Moved(UnitId, Pos),
    Attacked(UnitId, UnitId),
    Damaged(UnitId, u32, Option<UnitId>),
    Dying(UnitId, Option<UnitId>),
    Kick(PlayerId, Arc<str>),
    Arrived(UnitId),
    EndMatch(Vec<PlayerId>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Calls {
    /// Each with its place in its chain.
    pub(super) deferred: VecDeque<(u16, Deferred)>,
    /// How many hooks in a row led to what is running now.
    pub(super) chain: u16,
    /// How many hooks are running now, one inside another.
    pub(super) nesting: u8,
    /// What the tick has left for its hooks.
    pub(super) ops_left: i64,
    /// The first hook that was left out for that, and how many were.
    pub(super) skipped: Option<(Hook, usize)>,
    /// Whether a join has been put off. The later ones wait too, as ids must rise.
    pub(super) joins_wait: bool,
}
