//! What units are told to do, one or many at a time.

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

/// A set of units. It is stored and sent as runs of ids, so that an army takes a few bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group(Vec<UnitId>);

impl Group {
    /// Its units, by id.
    pub fn ids(&self) -> &[UnitId] {
        &self.0
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        self.0.len() <= GROUP_UNITS
    }
}

/// Ids that no unit can have are left out.
impl FromIterator<UnitId> for Group {
    fn from_iter<I: IntoIterator<Item = UnitId>>(ids: I) -> Self {
        let mut ids: Vec<_> = ids.into_iter().filter(|id| id.0 < ID_END).collect();
        ids.sort_unstable();
        ids.dedup();
        Self(ids)
    }
}

/// Each run is the gap from the end of the one before, and a count.
impl Serialize for Group {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut end = 0;
        let run = |ids: &[UnitId]| {
            let (gap, count) = (ids[0].0 - end, ids.len() as u64);
            end += gap + count;
            (gap, count)
        };
        self.0.chunk_by(|a, b| a.0 + 1 == b.0).map(run).collect::<Vec<_>>().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Group {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (mut ids, mut end) = (Vec::new(), 0_u64);
        for (gap, count) in Vec::<(u64, u64)>::deserialize(deserializer)? {
            let start = end.saturating_add(gap);
            end = start.saturating_add(count);
            if end > ID_END || count > (GROUP_UNITS - ids.len()) as u64 {
                return Err(D::Error::custom("not a group within the limits"));
            }
            ids.extend((start..end).map(UnitId));
        }
        Ok(Self(ids))
    }
}
