//! The rows that a host of a cluster has in its world file.

use mordant_sim::Score;
use serde::{Deserialize, Serialize};

use super::prefix::Prefix;

/// Which host a world file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// Random, and for good.
    pub id: u64,
    /// Absent until it has first reached the directory.
    pub prefix: Option<Prefix>,
}

/// Scores, in a form that merges: an entry's total is the highest `base` of its parts, and all their `sum`s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// What was set.
    pub base: Option<i64>,
    /// What was added.
    pub sum: Option<i64>,
}

impl Tally {
    /// Nothing, if it has no score.
    pub fn total(self) -> Option<i64> {
        let total = self.base.unwrap_or(0).saturating_add(self.sum.unwrap_or(0));
        self.base.or(self.sum).map(|_| total)
    }

    pub(crate) fn apply(&mut self, score: Score) {
        let sum = self.sum.unwrap_or(0);
        match score {
            Score::Add(more) => self.sum = Some(sum.saturating_add(more)),
            Score::Set(new) => *self = Self { base: Some(new), sum: None },
            Score::High(new) if self.total() < Some(new) => {
                self.base = Some(new.saturating_sub(sum))
            }
            Score::High(_) => {}
        }
    }
}

/// What one player of this host has scored on one board. Times are in milliseconds since 1970 began in UTC.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// The entries that the directory may have it under. The last is the right one.
    pub(crate) entries: Vec<Box<str>>,
    /// When the entry was last set or the board cleared, as far as this host knows. Parts of an earlier epoch are void.
    pub(crate) epoch: u64,
    pub(crate) all: Tally,
    /// What of that the directory has yet to confirm, and so outlasts an epoch that began before `changed`.
    pub(crate) unconfirmed: Tally,
    pub(crate) changed: u64,
}
