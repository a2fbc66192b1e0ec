//! All that a script keeps, in pages that copies share until one side writes to them.

use std::collections::BTreeMap;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::model::{Datum, Holder, Stored};

type Key = (Holder, SmolStr);

#[derive(Clone, Debug, Default)]
pub(crate) struct Values(BTreeMap<u64, Arc<BTreeMap<Key, Stored>>>);

/// Sixteen holders share a page, and pages are in the order of their holders.
#[inline]
fn page_of(holder: Holder) -> u64 {
    let after_none = |id: Option<u64>| id.map_or(0, |id| id.saturating_add(16));
    let (kind, number) = match holder {
        Holder::World => (0, 0),
        Holder::Player(id) => (1, id.0),
        Holder::Unit(id) => (2, id.0),
        Holder::Tile(pos) => (3, u64::from(pos.x) << 16 | u64::from(pos.y)),
        Holder::Screen(id) => (4, after_none(id.map(|it| it.0))),
        Holder::Dying(id) => (5, id.0),
        Holder::Notes(id) => (6, after_none(id.map(|it| it.0))),
    };
    kind << 60 | number >> 4
}

impl Values {
    #[inline]
    pub(crate) fn get(&self, holder: Holder, key: &str) -> Option<&Stored> {
        self.0.get(&page_of(holder))?.get(&(holder, key.into()))
    }

    /// Sets or removes a value, and returns what was there.
    pub(super) fn put(&mut self, key: Key, value: Option<Stored>) -> Option<Stored> {
        let number = page_of(key.0);
        if let Some(value) = value {
            return Arc::make_mut(self.0.entry(number).or_default()).insert(key, value);
        }
        let page = Arc::make_mut(self.0.get_mut(&number)?);
        let old = page.remove(&key);
        if page.is_empty() {
            self.0.remove(&number);
        }
        old
    }

    /// In order, from a holder's first.
    pub(super) fn from(&self, holder: Holder) -> impl Iterator<Item = (&Key, &Stored)> {
        self.0
            .range(page_of(holder)..)
            .flat_map(move |(_, page)| page.range((holder, SmolStr::default())..))
    }

    pub(crate) fn list(&self) -> Vec<Datum> {
        let datum = |((on, key), value): (&Key, &Stored)| Datum {
            on: *on,
            key: key.clone(),
            value: value.clone(),
        };
        self.from(Holder::World).map(datum).collect()
    }

    /// None if one is listed twice.
    pub(super) fn of(list: Vec<Datum>) -> Option<Self> {
        let mut values = Self::default();
        list.into_iter()
            .all(|it| values.put((it.on, it.key), Some(it.value)).is_none())
            .then_some(values)
    }
}
