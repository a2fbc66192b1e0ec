//! The records that rules 2 adds. They follow those of format 1, in a snapshot and in a dump.

use serde::{Deserialize, Serialize};

use crate::model::{Account, Lane, Owed};
use crate::store::snapshot::Snapshot;

#[derive(Serialize, Deserialize)]
pub(super) struct Records {
    owed: Vec<TaskRecord>,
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
        Self { owed: it.tasks.iter().cloned().map(record).collect() }
    }

    pub(super) fn add_to(self, snapshot: Snapshot) -> Snapshot {
        let task = |it: TaskRecord| ((it.account, it.lane, it.place), it.work);
        Snapshot { tasks: self.owed.into_iter().map(task).collect(), ..snapshot }
    }
}
