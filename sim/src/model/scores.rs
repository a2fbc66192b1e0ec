//! Leaderboards across rooms. The host has every total, and each world a copy of the best.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ids::PlayerId;
use super::limits::{BOARDS, TOP_SCORES};

/// The boards that were emptied and are remembered for that, so that rooms can be told.
const EMPTIED_BOARDS: usize = 4 * BOARDS;

/// What a room does to a player's total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    /// Adds to it.
    Add(i64),
    /// Replaces it.
    Set(i64),
    /// Replaces it if this is higher.
    High(i64),
}

/// One player's total on a leaderboard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    /// Whose.
    pub player: PlayerId,
    /// What they were called when they last scored.
    pub name: Arc<str>,
    /// The total.
    pub score: i64,
}

/// The highest score is first, and of equals the older player.
type Rank = (Reverse<i64>, PlayerId);

impl Standing {
    pub(crate) fn rank(&self) -> Rank {
        (Reverse(self.score), self.player)
    }
}

/// News of the best of one leaderboard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScoreUpdate {
    /// Which.
    pub board: Arc<str>,
    /// Whether these are all of its best, and not only those that changed. With none, it is gone.
    pub is_whole: bool,
    /// The totals.
    pub standings: Vec<Standing>,
}

impl ScoreUpdate {
    /// The best of the board, if these were its best before.
    pub(crate) fn applied_to(&self, old: &[Standing]) -> Vec<Standing> {
        let all = old.iter().filter(|_| !self.is_whole).chain(&self.standings);
        let latest: BTreeMap<_, _> = all.map(|it| (it.player, it)).collect();
        let mut best: Vec<_> = latest.into_values().cloned().collect();
        best.sort_unstable_by_key(Standing::rank);
        best.truncate(TOP_SCORES);
        best
    }
}

#[derive(Clone, Debug, Default)]
struct Board {
    /// Each with the version at which it last changed.
    totals: BTreeMap<PlayerId, (Standing, u64)>,
    best: BTreeSet<Rank>,
    rest: BTreeSet<Rank>,
    /// The version at which the best last changed, and at which one of them last fell or went.
    changed_at: u64,
    fell_at: u64,
}

impl Board {
    /// Sets or removes a total, and says whether the best have changed.
    fn put(&mut self, player: PlayerId, new: Option<Standing>, version: u64) -> bool {
        let old = self.totals.remove(&player).map(|(it, _)| it.rank());
        let was_best = old.is_some_and(|old| !self.rest.remove(&old) && self.best.remove(&old));
        let rank = new.as_ref().map(Standing::rank);
        self.totals.extend(new.map(|new| (player, (new, version))));
        self.best.extend(rank);
        self.best.extend(self.rest.pop_first());
        while self.best.len() > TOP_SCORES {
            self.rest.extend(self.best.pop_last());
        }
        if was_best && rank.is_none_or(|rank| Some(rank) > old) {
            self.fell_at = version;
        }
        let has_changed = was_best || rank.is_some_and(|rank| self.best.contains(&rank));
        self.changed_at = if has_changed { version } else { self.changed_at };
        has_changed
    }
}

/// Every total of every leaderboard. A score takes time in the logarithm of their number.
#[derive(Clone, Debug, Default)]
pub struct Leaderboards {
    boards: BTreeMap<Arc<str>, Board>,
    /// With the version at which each was.
    emptied: BTreeMap<Arc<str>, u64>,
    version: u64,
}

impl Leaderboards {
    /// Sets a total, as one that was stored is loaded.
    pub fn set(&mut self, board: &str, standing: Standing) {
        let version = self.version + 1;
        let it = self.boards.entry(board.into()).or_insert_with(|| {
            self.emptied.remove(board);
            Board { fell_at: version, ..Board::default() }
        });
        self.version += u64::from(it.put(standing.player, Some(standing), version));
    }

    /// Changes a total, and gives the new one. It fails for one board more than [`BOARDS`].
    pub fn add(
        &mut self,
        board: &str,
        player: PlayerId,
        name: &str,
        amount: Score,
    ) -> Result<Standing, String> {
        let old = match self.boards.get(board) {
            Some(it) => it.totals.get(&player).map(|(it, _)| it.score),
            None if self.boards.len() >= BOARDS => return Err(too_many_boards(board)),
            None => None,
        };
        let score = match (amount, old) {
            (Score::Add(more), Some(old)) => old.saturating_add(more),
            (Score::High(new), Some(old)) => old.max(new),
            (Score::Add(new) | Score::Set(new) | Score::High(new), _) => new,
        };
        let standing = Standing { player, name: name.into(), score };
        self.set(board, standing.clone());
        Ok(standing)
    }

    /// Removes a board, and gives the players who had a total on it.
    pub fn clear(&mut self, board: &str) -> Vec<PlayerId> {
        let Some((name, it)) = self.boards.remove_entry(board) else { return Vec::new() };
        self.version += 1;
        self.emptied.insert(name, self.version);
        if self.emptied.len() > EMPTIED_BOARDS {
            let oldest = self.emptied.values().copied().min();
            self.emptied.retain(|_, version| Some(*version) != oldest);
        }
        it.totals.into_keys().collect()
    }

    /// Removes a player's totals, and gives the boards that had one.
    pub fn forget(&mut self, player: PlayerId) -> Vec<Arc<str>> {
        let mut names = Vec::new();
        for (name, it) in self.boards.iter_mut().filter(|(_, it)| it.totals.contains_key(&player)) {
            self.version += u64::from(it.put(player, None, self.version + 1));
            names.push(name.clone());
        }
        for name in &names {
            if self.boards[name].totals.is_empty() {
                self.clear(name);
            }
        }
        names
    }

    /// Whether a player has a total on any board.
    pub fn has(&self, player: PlayerId) -> bool {
        self.boards.values().any(|it| it.totals.contains_key(&player))
    }

    /// Whether they are among the best of any.
    pub fn ranks(&self, player: PlayerId) -> bool {
        self.boards
            .values()
            .any(|it| it.totals.get(&player).is_some_and(|own| it.best.contains(&own.0.rank())))
    }

    /// A player's totals, each with its board.
    pub fn of(&self, player: PlayerId) -> impl Iterator<Item = (&Arc<str>, &Standing)> {
        self.boards.iter().filter_map(move |(name, it)| Some((name, &it.totals.get(&player)?.0)))
    }

    /// Each board's name, and how many totals it has.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, usize)> {
        self.boards.iter().map(|(name, it)| (&**name, it.totals.len()))
    }

    /// A board's totals, the best first, but for so many.
    pub fn ranking(&self, board: &str, skipped: usize) -> impl Iterator<Item = &Standing> {
        self.boards.get(board).into_iter().flat_map(move |it| {
            it.best.iter().chain(&it.rest).skip(skipped).map(|(_, player)| &it.totals[player].0)
        })
    }

    /// Every total, with its board.
    pub fn all(&self) -> impl Iterator<Item = (&str, &Standing)> {
        (self.boards.iter())
            .flat_map(|(name, it)| it.totals.values().map(|(standing, _)| (&**name, standing)))
    }

    /// A number that rises whenever the best of any board change.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// What a world must be told if it knows all up to a version. For 0, that is each board whole.
    pub fn since(&self, version: u64) -> Vec<Arc<ScoreUpdate>> {
        let changed = self.boards.iter().filter(|(_, it)| it.changed_at > version);
        let changed = changed.map(|(name, it)| {
            let is_whole = it.fell_at > version;
            let best = it.best.iter().map(|(_, player)| &it.totals[player]);
            let news = best.filter(|(_, changed_at)| is_whole || *changed_at > version);
            let standings = news.map(|(standing, _)| standing.clone()).collect();
            Arc::new(ScoreUpdate { board: name.clone(), is_whole, standings })
        });
        let emptied = self.emptied.iter().filter(|(_, at)| **at > version);
        changed.chain(emptied.map(|(name, _)| removal(name))).collect()
    }

    /// What removes those of a world's [boards](crate::World::boards) that are not here. A
    /// world needs this if the host has started again, as [`since`](Self::since) then knows of none
    /// that was emptied.
    pub fn removals<'a>(&self, boards: impl Iterator<Item = &'a str>) -> Vec<Arc<ScoreUpdate>> {
        boards.filter(|name| !self.boards.contains_key(*name)).map(removal).collect()
    }
}

fn removal(board: &str) -> Arc<ScoreUpdate> {
    Arc::new(ScoreUpdate { board: board.into(), is_whole: true, standings: Vec::new() })
}

fn too_many_boards(board: &str) -> String {
    format!("{board:?} would be one leaderboard more than {BOARDS}: empty one with clear_scores")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random::Random;

    #[test]
    fn a_copy_that_is_told_now_and_then_has_the_best_of_all_totals() {
        let (mut boards, mut random) = (Leaderboards::default(), Random::new(1));
        let (mut totals, mut copy, mut known) = (BTreeMap::new(), Vec::new(), 0);
        let mut in_part = 0;
        for _ in 0..6000 {
            let player = PlayerId(random.below(300));
            match random.below(2000) {
                0 => (_, _) = (boards.clear("a"), totals.clear()),
                1..40 => (_, _) = (boards.forget(player), totals.remove(&player)),
                _ => {
                    let amount = random.below(20) as i64 - 2;
                    *totals.entry(player).or_insert(0) += amount;
                    assert_eq!(
                        boards.add("a", player, "", Score::Add(amount)).unwrap().score,
                        totals[&player]
                    );
                }
            }
            if random.below(8) == 0 {
                for update in boards.since(std::mem::replace(&mut known, boards.version())) {
                    in_part += usize::from(!update.is_whole);
                    copy = update.applied_to(&copy);
                }
                let mut best: Vec<Rank> =
                    totals.iter().map(|(id, it)| (Reverse(*it), *id)).collect();
                best.sort_unstable();
                assert!(copy.iter().map(Standing::rank).eq(best.into_iter().take(TOP_SCORES)));
            }
        }
        assert!(in_part > 100);
    }
}
