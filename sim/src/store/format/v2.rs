//! The records that rules 2 adds. They follow those of format 1, in a snapshot and in a dump.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::model::{Account, Followers, Lane, Owed, Pos, TimerExtras, Traits, UnitId};
use crate::store::snapshot::Snapshot;
use crate::store::tables::Shared;

#[derive(Serialize, Deserialize)]
pub(super) struct Records {
    owed: Vec<TaskRecord>,
    /// The units whose orders came from their player.
    commanded: BTreeSet<UnitId>,
    /// For each search that is not for all, by its place in their list: its followers, and what
    /// they avoid.
    avoided: BTreeMap<usize, (Followers, BTreeSet<Pos>)>,
    shared: Shared,
    timer_extras: BTreeMap<u64, TimerExtras>,
    traits: BTreeMap<UnitId, Traits>,
}

#[derive(Serialize, Deserialize)]
struct TaskRecord {
    account: Account,
    lane: Lane,
    place: u64,
    work: Owed,
}

impl Records {
    pub(super) fn of(it: &Snapshot) -> Self {
        let record = |((account, lane, place), work)| TaskRecord { account, lane, place, work };
        let searches = it.searches.iter().enumerate().filter(|it| it.1.followers != Followers::All);
        Self {
            owed: it.tasks.iter().cloned().map(record).collect(),
            shared: it.shared.clone(),
            timer_extras: (it.timers.iter().map(|it| (it.id, it.extras.clone())))
                .filter(|(_, extras)| *extras != TimerExtras::default())
                .collect(),
            traits: it.traits.clone(),
            commanded: it.orders.iter().filter(|it| it.is_commanded).map(|it| it.unit).collect(),
            avoided: searches
                .map(|(place, it)| (place, (it.followers, it.avoided.clone())))
                .collect(),
        }
    }

    pub(super) fn add_to(mut self, mut snapshot: Snapshot) -> Snapshot {
        for state in &mut snapshot.orders {
            state.is_commanded = self.commanded.contains(&state.unit);
        }
        for (place, search) in snapshot.searches.iter_mut().enumerate() {
            (search.followers, search.avoided) = self.avoided.remove(&place).unwrap_or_default();
        }
        for timer in &mut snapshot.timers {
            timer.extras = self.timer_extras.remove(&timer.id).unwrap_or_default();
        }
        let task = |it: TaskRecord| ((it.account, it.lane, it.place), it.work);
        Snapshot {
            tasks: self.owed.into_iter().map(task).collect(),
            shared: self.shared,
            traits: self.traits,
            ..snapshot
        }
    }
}
