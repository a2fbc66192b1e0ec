//! All the values of one of a game's types, by unit. They are in pages that copies share until one side
//! writes, and in the order of their ids, which hecs would not keep.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::limits::VALUE_DEPTH;
use crate::model::{Digest, UnitId, Value, ValueError};

/// A page with more is split. A write copies one.
const PAGE_ROWS: usize = 256;

/// What a world can keep: any type that derives `Clone`, `Serialize` and `Deserialize`.
pub trait State: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> State for T {}

#[derive(Clone)]
struct Row<T> {
    id: UnitId,
    hash: u64,
    value: T,
}

/// A row of any type.
pub(crate) type AnyRow = Arc<dyn Any + Send + Sync>;

/// How the rows of one type are hashed, and how large each may be.
#[derive(Clone, Copy)]
pub(crate) struct RowRules {
    pub(crate) key: u64,
    pub(crate) most_bytes: usize,
}

impl RowRules {
    #[inline]
    fn hash(self, id: UnitId, value: &impl Serialize) -> Result<u64, ValueError> {
        let Digest { word, bytes, depth, .. } = Digest::of(value)?;
        if bytes > self.most_bytes || depth >= VALUE_DEPTH {
            return Err(self.too_large());
        }
        Ok(xxh3_64_with_seed([id.0, word].map(u64::to_le_bytes).as_flattened(), self.key))
    }

    #[cold]
    fn too_large(self) -> ValueError {
        let (bytes, depth) = (self.most_bytes, VALUE_DEPTH - 1);
        ValueError::new(format!(
            "it may have {bytes} bytes, at 8 for each item, and nest {depth} deep"
        ))
    }
}

#[derive(Clone)]
pub(crate) struct Rows<T> {
    rules: RowRules,
    /// Each with the id of its last row. None is empty.
    pages: Vec<(UnitId, Arc<Vec<Row<T>>>)>,
    sum: u64,
}

impl<T: State> Rows<T> {
    pub(crate) fn new(rules: RowRules) -> Self {
        Self { rules, pages: Vec::new(), sum: 0 }
    }

    #[inline]
    pub(crate) fn get(&self, id: UnitId) -> Option<&T> {
        let (_, page) = self.pages.get(self.pages.partition_point(|it| it.0 < id))?;
        page.binary_search_by_key(&id, |row| row.id).ok().map(|place| &page[place].value)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (UnitId, &T)> {
        self.pages.iter().flat_map(|(_, page)| page.iter().map(|row| (row.id, &row.value)))
    }

    /// A copy of each as it is now, whatever is written meanwhile.
    pub(crate) fn copies(&self) -> impl Iterator<Item = (UnitId, T)> + use<T> {
        self.pages.clone().into_iter().flat_map(|(_, page)| {
            (0..page.len()).map(move |place| (page[place].id, page[place].value.clone()))
        })
    }

    pub(crate) fn row(&self, id: UnitId, value: T) -> Result<AnyRow, ValueError> {
        Ok(Arc::new(Row { id, hash: self.rules.hash(id, &value)?, value }))
    }

    /// Gives how many there are. After an error, the rows are good for nothing.
    #[inline]
    pub(crate) fn update(
        &mut self,
        mut edit: impl FnMut(UnitId, &mut T),
        mut changed: Option<&mut Vec<UnitId>>,
    ) -> Result<usize, ValueError> {
        let (rules, mut sum, mut count) = (self.rules, 0_u64, 0);
        for (_, page) in &mut self.pages {
            count += page.len();
            for row in Arc::make_mut(page) {
                edit(row.id, &mut row.value);
                let hash = rules.hash(row.id, &row.value)?;
                if let Some(changed) = changed.as_mut().filter(|_| hash != row.hash) {
                    changed.push(row.id);
                }
                (row.hash, sum) = (hash, sum.wrapping_add(hash));
            }
        }
        self.sum = sum;
        Ok(count)
    }

    fn put(&mut self, id: UnitId, new: Option<Row<T>>) -> Option<Row<T>> {
        if self.pages.is_empty() {
            self.pages.push((id, Arc::default()));
        }
        let number = self.pages.partition_point(|it| it.0 < id).min(self.pages.len() - 1);
        let (page, hash) =
            (Arc::make_mut(&mut self.pages[number].1), new.as_ref().map_or(0, |it| it.hash));
        let old = match (page.binary_search_by_key(&id, |row| row.id), new) {
            (Ok(place), Some(new)) => Some(std::mem::replace(&mut page[place], new)),
            (Ok(place), None) => Some(page.remove(place)),
            (Err(place), new) => {
                page.splice(place..place, new);
                None
            }
        };
        self.sum = self.sum.wrapping_add(hash).wrapping_sub(old.as_ref().map_or(0, |it| it.hash));
        self.balance(number);
        old
    }

    /// Pages stay well filled, so a rare component costs no more for each row than a common one.
    fn balance(&mut self, number: usize) {
        let len = |number: usize| self.pages.get(number).map_or(PAGE_ROWS, |it| it.1.len());
        let fits = |first: usize| len(first) + len(first + 1) <= PAGE_ROWS / 2;
        let number = match [number.checked_sub(1), Some(number)]
            .into_iter()
            .flatten()
            .find(|it| fits(*it))
        {
            Some(first) => {
                let second = Arc::unwrap_or_clone(self.pages.remove(first + 1).1);
                Arc::make_mut(&mut self.pages[first].1).extend(second);
                first
            }
            None => number,
        };
        let (end, page) = &mut self.pages[number];
        let Some(last) = page.last().map(|row| row.id) else {
            return drop(self.pages.remove(number));
        };
        *end = last;
        if page.len() > PAGE_ROWS {
            let rest = Arc::make_mut(page).split_off(PAGE_ROWS / 2);
            *end = page[page.len() - 1].id;
            self.pages.insert(number + 1, (last, rest.into()));
        }
    }
}

/// The rows of any type.
pub(crate) trait AnyRows: Any + Send + Sync {
    /// Of their hashes.
    fn sum(&self) -> u64;
    fn copy(&self) -> Arc<dyn AnyRows>;
    fn has(&self, id: UnitId) -> bool;
    fn value(&self, id: UnitId) -> Option<Value>;
    fn values(&self) -> Box<dyn Iterator<Item = (UnitId, Value)> + '_>;
    fn value_in(&self, row: &AnyRow) -> Option<Value>;
    fn row_from(&self, id: UnitId, value: &Value) -> Result<AnyRow, ValueError>;
    /// Sets or removes one, and returns what was there.
    fn put_row(&mut self, id: UnitId, new: Option<AnyRow>) -> Option<AnyRow>;
}

impl fmt::Debug for dyn AnyRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("sum", &self.sum()).finish_non_exhaustive()
    }
}

fn value_of(value: &impl Serialize) -> Value {
    Value::of(value).expect("what has been hashed is a value")
}

impl<T: State> AnyRows for Rows<T> {
    fn sum(&self) -> u64 {
        self.sum
    }

    fn copy(&self) -> Arc<dyn AnyRows> {
        Arc::new(self.clone())
    }

    fn has(&self, id: UnitId) -> bool {
        self.get(id).is_some()
    }

    fn value(&self, id: UnitId) -> Option<Value> {
        self.get(id).map(value_of)
    }

    fn values(&self) -> Box<dyn Iterator<Item = (UnitId, Value)> + '_> {
        Box::new(self.iter().map(|(id, value)| (id, value_of(value))))
    }

    fn value_in(&self, row: &AnyRow) -> Option<Value> {
        row.downcast_ref::<Row<T>>().map(|row| value_of(&row.value))
    }

    fn row_from(&self, id: UnitId, value: &Value) -> Result<AnyRow, ValueError> {
        self.row(id, value.read()?)
    }

    fn put_row(&mut self, id: UnitId, new: Option<AnyRow>) -> Option<AnyRow> {
        let new = new.map(|row| Arc::unwrap_or_clone(row.downcast().expect("it was made here")));
        self.put(id, new).map(|old| Arc::new(old) as AnyRow)
    }
}

/// Rows as they were read from a snapshot, with no type. They never change.
#[derive(Clone)]
pub(super) struct Untyped {
    pub(super) values: Vec<(UnitId, Value)>,
    /// As the snapshot has it. It takes the type to work that out.
    pub(super) sum: u64,
}

impl AnyRows for Untyped {
    fn sum(&self) -> u64 {
        self.sum
    }

    fn copy(&self) -> Arc<dyn AnyRows> {
        Arc::new(self.clone())
    }

    fn has(&self, _: UnitId) -> bool {
        false
    }

    fn value(&self, id: UnitId) -> Option<Value> {
        let place = self.values.binary_search_by_key(&id, |it| it.0).ok()?;
        Some(self.values[place].1.clone())
    }

    fn values(&self) -> Box<dyn Iterator<Item = (UnitId, Value)> + '_> {
        Box::new(self.values.iter().cloned())
    }

    fn value_in(&self, _: &AnyRow) -> Option<Value> {
        None
    }

    fn row_from(&self, _: UnitId, _: &Value) -> Result<AnyRow, ValueError> {
        Err(ValueError::new("this build does not have its type"))
    }

    fn put_row(&mut self, _: UnitId, _: Option<AnyRow>) -> Option<AnyRow> {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::model::Random;

    #[test]
    fn pages_hold_what_a_map_would_and_stay_well_filled() {
        let rules = RowRules { key: 1, most_bytes: 8 };
        let (mut rows, mut map, mut random) =
            (Rows::<u64>::new(rules), BTreeMap::new(), Random::new(1));
        for keeps_in_100 in [90, 2, 60, 0] {
            let (before, as_it_was) = (rows.clone(), map.clone());
            for step in 0..20_000 {
                let id = UnitId(random.below(2000));
                let new = (random.below(100) < keeps_in_100).then_some(step);
                let old = rows.put_row(id, new.map(|it| rows.row(id, it).unwrap()));
                let expected =
                    if let Some(new) = new { map.insert(id, new) } else { map.remove(&id) };
                assert_eq!(
                    old.and_then(|it| rows.value_in(&it)),
                    expected.map(|it| (it as i64).into())
                );
            }
            assert!(rows.copies().eq(map.clone()) && before.copies().eq(as_it_was));
            assert!(map.iter().all(|(id, value)| rows.get(*id) == Some(value)));
            let hashes = map.iter().map(|(id, value)| rules.hash(*id, value).unwrap());
            assert_eq!(rows.sum, hashes.fold(0, u64::wrapping_add));
            assert!(rows.pages.len() <= 1 + map.len() * 4 / PAGE_ROWS);
        }
    }
}
