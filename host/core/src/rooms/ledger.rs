//! A cluster's leaderboards: this host's part of each entry, and the best of all hosts'.
//!
//! A part is a row, changed in the commit of the tick that scored, and posted whole once that is stored. So
//! no crash, retry or refill counts a score twice.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use mordant_sim::limits::{BOARDS, TOP_SCORES};
use mordant_sim::{Leaderboards, PlayerId, Score, Standing};
use sha2::{Digest, Sha256};

use crate::cluster::{Batch, Part, Posting, Tally};
use crate::journal::Journal;
use crate::limits::POSTINGS;
use crate::shared::{HostTick, Row, RowKey};

type Key = (Arc<str>, PlayerId);

/// This host's own totals, and where they are stored.
pub(crate) type Own<'a> = (&'a mut Leaderboards, &'a mut Journal);

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub(super) host: u64,
    pub(crate) utc_ms: u64,
    pub(super) parts: BTreeMap<Key, Part>,
    /// When each board was last cleared, and whether the directory is yet to be told of some.
    pub(super) cleared: BTreeMap<Arc<str>, u64>,
    has_new_clears: bool,
    changed: BTreeSet<Key>,
    /// Where the last batch has left off among those, so that all get their turn.
    turn: Option<Key>,
    /// From where on all parts are to be posted again.
    refill: Option<Bound<Key>>,
    /// The batch that is under way, and until it is handed over, the tick that it waits for.
    batch: Option<(Batch, Option<HostTick>)>,
    /// What the rooms are told.
    pub(crate) shown: Leaderboards,
    pub(super) has_heard: bool,
}

fn hash_of(text: &str) -> u128 {
    u128::from_be_bytes(*Sha256::digest(text).first_chunk().expect("a hash has 32 bytes"))
}

/// An account's is the same on all hosts. It is a hash, as the history keeps no account.
pub(crate) fn entry_of_account(subject: &str) -> String {
    format!("{:024x}", hash_of(subject) >> 32)
}

/// What scripts get as the id of an entry that has no player on this host.
pub(crate) fn stranger(entry: &str) -> PlayerId {
    PlayerId(1 << 52 | hash_of(entry) as u64 >> 12)
}

impl Ledger {
    /// The name of a player's parts, and that of their entry if they are a guest.
    fn part_of(&self, player: PlayerId) -> String {
        format!("{:x}.{player}", self.host)
    }

    pub(crate) fn guest_in(&self, entry: &str) -> Option<PlayerId> {
        entry.strip_prefix(&format!("{:x}.", self.host))?.parse().ok().map(PlayerId)
    }

    fn edit(&mut self, key: Key, journal: &mut Journal, change: impl FnOnce(&mut Part)) {
        let epoch = self.cleared.get(&key.0).copied().unwrap_or(0);
        let part = self.parts.entry(key.clone()).or_insert(Part { epoch, ..Part::default() });
        change(part);
        journal.put_row(RowKey::Part(key.0.clone(), key.1), Some(Row::Part(part.clone())));
        self.changed.insert(key);
    }

    pub(super) fn score(&mut self, key: Key, score: Score, journal: &mut Journal) {
        let now = self.utc_ms;
        self.edit(key, journal, |part| {
            part.all.apply(score);
            match score {
                Score::Set(_) => {
                    (part.epoch, part.unconfirmed) = (now.max(part.epoch + 1), Tally::default())
                }
                _ => part.unconfirmed.apply(score),
            }
            part.changed = now.max(part.epoch + 1);
        });
    }

    pub(super) fn rename(&mut self, key: Key, journal: &mut Journal) {
        let now = self.utc_ms;
        self.edit(key, journal, |part| part.changed = part.changed.max(now));
    }

    pub(super) fn erase(&mut self, key: Key, journal: &mut Journal) {
        self.edit(key, journal, |part| (part.all, part.unconfirmed) = Default::default());
    }

    /// Has a player's parts move to their account's entry, unless they are there.
    pub(crate) fn link(&mut self, player: PlayerId, entry: &str, own: &Leaderboards) {
        let keys = own.of(player).map(|(board, _)| (board.clone(), player));
        let is_there = |it: &Part| it.entries.last().is_some_and(|it| **it == *entry);
        self.changed.extend(keys.filter(|key| !self.parts.get(key).is_some_and(is_there)));
        let (shown, old) = (&mut self.shown, stranger(entry));
        for (board, standing) in
            Vec::from_iter(shown.of(old).map(|it| (it.0.clone(), it.1.clone())))
        {
            shown.set(&board, Standing { player, ..standing });
        }
        shown.forget(old);
    }

    /// Takes in what the host has scored outside the cluster.
    pub(super) fn catch_up(&mut self, own: &Leaderboards, journal: &mut Journal) {
        let mut unseen = BTreeSet::from_iter(self.parts.keys().cloned());
        for (board, &Standing { player, score, .. }) in own.all() {
            let key = (Arc::from(board), player);
            unseen.remove(&key);
            if self.parts.get(&key).and_then(|it| it.all.total()) != Some(score) {
                self.edit(key, journal, |Part { all, unconfirmed, changed, .. }| {
                    match all.sum.and(all.total()) {
                        Some(old) => all.apply(Score::Add(score.saturating_sub(old))),
                        None => all.base = Some(score),
                    }
                    (*unconfirmed, *changed) = (*all, 0);
                });
            }
        }
        unseen.into_iter().for_each(|key| self.erase(key, journal));
    }

    /// A room of this host has cleared a board.
    pub(super) fn clear(&mut self, board: &Arc<str>, own: Own<'_>) {
        let last = self.keys_of(board).map(|key| self.parts[&key].changed).max();
        let after = self.cleared.get(board).copied().max(last).unwrap_or(0);
        self.begin_epoch(board, self.utc_ms.max(after + 1), own);
        self.has_new_clears = true;
    }

    fn keys_of(&self, board: &Arc<str>) -> impl Iterator<Item = Key> {
        let [first, last] = [0, u64::MAX].map(|id| (board.clone(), PlayerId(id)));
        self.parts.range(first..=last).map(|(key, _)| key.clone())
    }

    /// Hears when a board was last cleared.
    pub(crate) fn begin_epoch(&mut self, board: &Arc<str>, epoch: u64, (boards, journal): Own<'_>) {
        let oldest = self.cleared.values().min().filter(|_| self.cleared.len() >= 2 * BOARDS);
        if epoch <= *self.cleared.get(board).or(oldest).unwrap_or(&0) {
            return;
        }
        self.cleared.insert(board.clone(), epoch);
        journal.put_row(RowKey::Cleared(board.clone()), Some(Row::Cleared(epoch)));
        if self.cleared.len() > 2 * BOARDS
            && let Some(oldest) = self.cleared.iter().min_by_key(|it| it.1).map(|it| it.0.clone())
        {
            self.cleared.remove(&oldest);
            journal.put_row(RowKey::Cleared(oldest), None);
        }
        let names =
            BTreeMap::from_iter(boards.ranking(board, 0).map(|it| (it.player, it.name.clone())));
        boards.clear(board);
        for key in Vec::from_iter(self.keys_of(board)) {
            // The directory has dropped even those of a later epoch.
            self.changed.insert(key.clone());
            match self.rebase(&key, epoch, journal).zip(names.get(&key.1)) {
                Some((score, name)) => put_total(key, name.clone(), score, (boards, journal)),
                // One that was erased since is still to be retracted.
                None if self.parts[&key].epoch > epoch => {}
                None => {
                    journal.put_row(RowKey::Score(board.clone(), key.1), None);
                    self.remove(&key, journal);
                }
            }
        }
    }

    /// Drops what a part has from before an epoch, and gives its total.
    fn rebase(&mut self, key: &Key, epoch: u64, journal: &mut Journal) -> Option<i64> {
        if self.parts[key].epoch < epoch {
            self.edit(key.clone(), journal, |part| {
                if part.changed <= epoch {
                    part.unconfirmed = Tally::default();
                }
                (part.epoch, part.all) = (epoch, part.unconfirmed);
            });
        }
        self.parts[key].all.total()
    }

    fn remove(&mut self, key: &Key, journal: &mut Journal) {
        self.parts.remove(key);
        self.changed.remove(key);
        journal.put_row(RowKey::Part(key.0.clone(), key.1), None);
    }

    /// Has everything posted again.
    pub(crate) fn refill(&mut self) {
        (self.refill, self.has_new_clears) = (Some(Bound::Unbounded), true);
    }

    /// Whether the directory has all.
    pub(crate) fn is_settled(&self) -> bool {
        let is_refilling = self.refill.is_some() && !self.parts.is_empty();
        self.changed.is_empty() && self.batch.is_none() && !is_refilling
    }

    /// Call it at the end of a tick. Makes the next batch, which waits for that tick to be stored.
    pub(crate) fn prepare<'a>(
        &mut self,
        account_of: impl Fn(PlayerId) -> Option<&'a str>,
        (boards, journal): Own<'_>,
    ) {
        if self.batch.is_some() {
            return;
        }
        let from = self.turn.take().map_or(Bound::Unbounded, Bound::Excluded);
        let mut keys =
            Vec::from_iter(self.changed.range((from, Bound::Unbounded)).take(POSTINGS).cloned());
        self.turn = keys.last().filter(|_| keys.len() == POSTINGS).cloned();
        keys.iter().for_each(|key| _ = self.changed.remove(key));
        if let Some(from) = self.refill.take() {
            let more = self.parts.range((from, Bound::Unbounded)).take(POSTINGS).map(|it| it.0);
            let more = Vec::from_iter(more.cloned());
            self.refill =
                more.last().filter(|_| more.len() == POSTINGS).cloned().map(Bound::Excluded);
            keys.extend(more);
            keys.sort_unstable();
            keys.dedup();
        }
        let mut batch = Batch::default();
        if std::mem::take(&mut self.has_new_clears) {
            batch.cleared.extend(self.cleared.iter().map(|(board, epoch)| (board.clone(), *epoch)));
        }
        for (board, player) in keys {
            let (own, account) = (self.part_of(player), account_of(player));
            let name = boards.of(player).find(|it| *it.0 == board).map(|it| it.1.name.clone());
            let part = self.parts.get_mut(&(board.clone(), player)).expect("it has a key");
            let entry: Option<Box<str>> =
                part.all.total().map(|_| account.map_or(own.clone(), entry_of_account).into());
            let former = Vec::from_iter(
                part.entries.iter().filter(|it| Some(*it) != entry.as_ref()).cloned(),
            );
            if entry.is_some() && part.entries.last() != entry.as_ref() {
                part.entries = former.iter().cloned().chain(entry.clone()).collect();
                journal.put_row(RowKey::Part(board.clone(), player), Some(Row::Part(part.clone())));
            }
            batch.postings.push(Posting {
                board,
                player,
                part: own,
                entry,
                former,
                name: name.unwrap_or_default(),
                account: account.map(str::to_owned),
                epoch: part.epoch,
                changed: part.changed,
                tally: part.all,
                unconfirmed: part.unconfirmed,
            });
        }
        if !(batch.postings.is_empty() && batch.cleared.is_empty()) {
            self.batch = Some((batch, Some(journal.barrier())));
        }
    }

    pub(crate) fn poll_batch(&mut self, stored: HostTick) -> Option<Batch> {
        let (batch, due) = self.batch.as_mut()?;
        due.take_if(|due| *due <= stored).map(|_| batch.clone())
    }

    /// Hears what the directory has made of the batch.
    pub(crate) fn posted(&mut self, epochs: Vec<(u64, u64)>, (boards, journal): Own<'_>) {
        let postings = self.batch.take().map(|it| it.0.postings).unwrap_or_default();
        for (sent, (cleared, set)) in postings.into_iter().zip(epochs) {
            let key = (sent.board.clone(), sent.player);
            if let Some(part) = self.parts.get_mut(&key) {
                let before = part.clone();
                part.entries.retain(|it| !sent.former.contains(it));
                if sent.epoch >= cleared.max(set) && sent.epoch == part.epoch {
                    let (Tally { base, sum }, taken) = (&mut part.unconfirmed, sent.unconfirmed);
                    *base = base.filter(|_| *base != taken.base);
                    *sum = sum.filter(|_| *sum != taken.sum);
                    *sum = sum.map(|it| it.saturating_sub(taken.sum.unwrap_or(0)));
                }
                if part.all.total().is_none() && part.entries.is_empty() {
                    self.remove(&key, journal);
                } else if *part != before {
                    journal
                        .put_row(RowKey::Part(key.0.clone(), key.1), Some(Row::Part(part.clone())));
                }
            }
            self.begin_epoch(&sent.board, cleared, (boards, journal));
            if self.parts.get(&key).is_some_and(|it| it.epoch < set && it.all.total().is_some()) {
                let score = self.rebase(&key, set, journal).unwrap_or(0);
                self.edit(key.clone(), journal, |it| it.all.apply(Score::Add(0)));
                put_total(key, sent.name, score, (boards, journal));
            }
        }
    }

    /// Takes the best of a board. Rooms are told only what has changed, if those are all that it takes.
    pub(crate) fn show(&mut self, board: &str, best: Vec<Standing>) {
        let size = self.shown.sizes().find(|it| it.0 == board).map(|it| it.1);
        if size.is_none() && self.shown.sizes().count() >= BOARDS {
            return;
        }
        let old =
            BTreeMap::from_iter(self.shown.ranking(board, 0).map(|it| (it.player, it.clone())));
        for standing in best.iter().filter(|it| old.get(&it.player) != Some(it)) {
            self.shown.set(board, standing.clone());
        }
        let is_right = self.shown.ranking(board, 0).take(TOP_SCORES).all(|it| best.contains(it));
        if !is_right || old.len() > 10 * TOP_SCORES {
            self.shown.clear(board);
            best.into_iter().for_each(|standing| self.shown.set(board, standing));
        }
    }
}

fn put_total((board, player): Key, name: Arc<str>, score: i64, (boards, journal): Own<'_>) {
    let standing = Standing { player, name, score };
    boards.set(&board, standing.clone());
    journal.put_row(RowKey::Score(board, player), Some(Row::Score(standing)));
}
