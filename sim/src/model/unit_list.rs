//! A player's units, by id.

use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::ids::UnitId;

/// A removal moves the shorter side of the list up, so the oldest and the newest go for nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct UnitList {
    ids: SmallVec<[UnitId; 2]>,
    /// The ids before this have gone.
    start: usize,
}

impl UnitList {
    /// Puts a unit on the list or takes it off, and says whether it was on.
    pub(crate) fn put(&mut self, id: UnitId, is_listed: bool) -> bool {
        let (found, start) = (self.binary_search(&id), self.start);
        match (found, is_listed) {
            (Ok(place), false) if place < self.len() / 2 => {
                self.ids.copy_within(start..start + place, start + 1);
                self.start += 1;
            }
            (Ok(place), false) => _ = self.ids.remove(start + place),
            (Err(place), true) if start > 0 && place < self.len() / 2 => {
                self.ids.copy_within(start..start + place, start - 1);
                self.ids[start - 1 + place] = id;
                self.start -= 1;
            }
            (Err(place), true) => self.ids.insert(start + place, id),
            _ => {}
        }
        if self.start > self.len() {
            self.ids.drain(..std::mem::take(&mut self.start));
        }
        found.is_ok()
    }
}

impl Deref for UnitList {
    type Target = [UnitId];

    #[inline]
    fn deref(&self) -> &[UnitId] {
        &self.ids[self.start..]
    }
}

impl FromIterator<UnitId> for UnitList {
    fn from_iter<I: IntoIterator<Item = UnitId>>(ids: I) -> Self {
        Self { ids: ids.into_iter().collect(), start: 0 }
    }
}

impl PartialEq for UnitList {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for UnitList {}

impl Serialize for UnitList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for UnitList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SmallVec::deserialize(deserializer).map(|ids| Self { ids, start: 0 })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::model::random::Random;

    #[test]
    fn it_holds_what_a_set_does() {
        let (mut list, mut set, mut random) =
            (UnitList::default(), BTreeSet::new(), Random::new(1));
        for round in 0..20_000 {
            let id = UnitId(random.below(40));
            let is_listed = random.below(10) < [8, 2][round / 200 % 2];
            let was_listed = if is_listed { !set.insert(id) } else { set.remove(&id) };
            assert_eq!(list.put(id, is_listed), was_listed);
            assert!(list.iter().eq(&set));
        }
    }
}
