//! The queues of work that the world owes.

use super::hash::Kind;
use super::state::Store;
use super::undo::Undo;
use crate::model::{Account, Lane, Owed, PlayerId, TaskKey};

/// What a task is counted as taking, beside its bytes.
const RECORD_BYTES: usize = 96;

impl Store {
    pub(crate) fn tasks(&self) -> impl Iterator<Item = (TaskKey, &Owed)> {
        self.tasks.all.iter().map(|(key, owed)| (*key, owed))
    }

    /// One queue, oldest first.
    pub(crate) fn lane(
        &self,
        account: Account,
        lane: Lane,
    ) -> impl DoubleEndedIterator<Item = (TaskKey, &Owed)> {
        let all = self.tasks.all.range((account, lane, 0)..=(account, lane, u64::MAX));
        all.map(|(key, owed)| (*key, owed))
    }

    #[inline]
    pub(crate) fn owes(&self, account: Account, lane: Lane) -> bool {
        self.task_count(lane) > 0 && self.lane(account, lane).next().is_some()
    }

    /// In all accounts.
    #[inline]
    pub(crate) fn task_count(&self, lane: Lane) -> usize {
        self.tasks.counts[lane as usize]
    }

    pub(crate) fn task_bytes(&self) -> usize {
        self.tasks.bytes
    }

    /// The next task of the first player, from this id up and then round, who has one.
    pub(crate) fn next_players_task(&self, from: PlayerId) -> Option<TaskKey> {
        let first = |id| self.tasks.all.range((Account::Player(id), Lane::Hooks, 0)..).next();
        first(from).or_else(|| first(PlayerId(0))).map(|(key, _)| *key)
    }

    /// Adds a task to the end of a queue.
    pub(crate) fn push_task(&mut self, account: Account, lane: Lane, owed: Owed) {
        let place = self.lane(account, lane).next_back().map_or(0, |((.., last), _)| last + 1);
        self.put_task((account, lane, place), Some(owed));
    }

    /// Sets or removes a task, and gives what was there.
    pub(crate) fn put_task(&mut self, key: TaskKey, new: Option<Owed>) -> Option<Owed> {
        let old = match new.clone() {
            Some(new) => self.tasks.all.insert(key, new),
            None => self.tasks.all.remove(&key),
        };
        let [before, after] = [&old, &new].map(|owed| Some((key, owed.as_ref()?)));
        self.sum.swap(Kind::Task, before.as_ref(), after.as_ref());
        let bytes =
            |owed: &Option<Owed>| owed.as_ref().map_or(0, |it| RECORD_BYTES + it.bytes().len());
        self.tasks.bytes = self.tasks.bytes + bytes(&new) - bytes(&old);
        let count = &mut self.tasks.counts[key.1 as usize];
        *count = *count + usize::from(new.is_some()) - usize::from(old.is_some());
        self.note(|| Undo::Task(key, old.clone()));
        old
    }
}
