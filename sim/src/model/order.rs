//! What units are told to do, one or many at a time.

use std::ops::Range;
use std::sync::OnceLock;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::geometry::Pos;
use super::ids::UnitId;
use super::limits::{GROUP_UNITS, ID_END};

/// Something that a unit does by itself, over many ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Order {
    /// Walk to a tile, or as near to it as can be.
    Move(Pos),
    /// Chase a unit and attack it until it is gone.
    Attack(UnitId),
    /// Walk to a tile, and attack each enemy that is met on the way.
    AttackMove(Pos),
    /// Forget all orders.
    Stop,
}

/// One order for a group of units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Orders {
    /// Who is to do it.
    pub units: Group,
    /// What.
    pub order: Order,
    /// Whether it follows the orders that they have, and does not replace them.
    pub queued: bool,
}

/// A set of units. It is kept and sent as runs of ids, so that an army takes a few bytes.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// In order, with a gap between each and the next.
    runs: Vec<Range<u64>>,
    /// A few bytes can name thousands, so they are listed only for one who asks.
    ids: OnceLock<Vec<UnitId>>,
}

impl Group {
    /// Its units, by id.
    pub fn ids(&self) -> &[UnitId] {
        self.ids.get_or_init(|| self.runs.iter().cloned().flatten().map(UnitId).collect())
    }

    /// Its runs of ids, but for those from `end` on.
    pub(crate) fn runs_below(&self, end: UnitId) -> impl Iterator<Item = Range<u64>> {
        self.runs.iter().map(move |run| run.start.min(end.0)..run.end.min(end.0))
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        self.runs.iter().map(|run| run.end - run.start).sum::<u64>() <= GROUP_UNITS as u64
    }

    fn push(&mut self, run: Range<u64>) {
        match self.runs.last_mut() {
            Some(last) if last.end == run.start => last.end = run.end,
            _ => self.runs.extend((!run.is_empty()).then_some(run)),
        }
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Self) -> bool {
        self.runs == other.runs
    }
}

impl Eq for Group {}

/// Ids that no unit can have are left out.
impl FromIterator<UnitId> for Group {
    fn from_iter<I: IntoIterator<Item = UnitId>>(ids: I) -> Self {
        let mut ids: Vec<_> = ids.into_iter().filter(|id| id.0 < ID_END).collect();
        ids.sort_unstable();
        ids.dedup();
        let mut group = Self::default();
        ids.into_iter().for_each(|id| group.push(id.0..id.0 + 1));
        group
    }
}

/// Each run is the gap from the end of the one before, and a count.
impl Serialize for Group {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut end = 0;
        let run = |run: &Range<u64>| {
            (run.start - std::mem::replace(&mut end, run.end), run.end - run.start)
        };
        serializer.collect_seq(self.runs.iter().map(run))
    }
}

impl<'de> Deserialize<'de> for Group {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (mut group, mut end, mut room) = (Self::default(), 0_u64, GROUP_UNITS as u64);
        for (gap, count) in Vec::<(u64, u64)>::deserialize(deserializer)? {
            let start = end.saturating_add(gap);
            end = start.saturating_add(count);
            if end > ID_END || count > room {
                return Err(D::Error::custom("not a group within the limits"));
            }
            room -= count;
            group.push(start..end);
        }
        Ok(group)
    }
}
