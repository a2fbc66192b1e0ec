//! The units' orders.

use std::collections::{BTreeMap, BTreeSet};

use super::{Store, Undo};
use crate::UnitId;
use crate::hash::Kind;
use crate::records::Errand;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Errands {
    all: BTreeMap<UnitId, Errand>,
    /// The units that have orders left. Those at rest cost a tick nothing.
    busy: BTreeSet<UnitId>,
}

impl Store {
    #[inline]
    pub(crate) fn errand(&self, unit: UnitId) -> Option<&Errand> {
        self.errands.all.get(&unit)
    }

    pub(super) fn errands(&self) -> impl Iterator<Item = &Errand> {
        self.errands.all.values()
    }

    pub(crate) fn busy_units(&self) -> Vec<UnitId> {
        self.errands.busy.iter().copied().collect()
    }

    pub(crate) fn put_errand(&mut self, unit: UnitId, new: Option<Errand>) {
        let old = self.errands.all.get(&unit);
        if old.is_none() && new.is_none() {
            return;
        }
        self.sum.swap(Kind::Errand, old, new.as_ref());
        match new.as_ref().is_some_and(|errand| !errand.orders.is_empty()) {
            true => self.errands.busy.insert(unit),
            false => self.errands.busy.remove(&unit),
        };
        let old = match new {
            Some(new) => self.errands.all.insert(unit, new),
            None => self.errands.all.remove(&unit),
        };
        self.note(|| Undo::Errand(unit, old));
    }

    pub(crate) fn edit_errand(&mut self, unit: UnitId, edit: impl FnOnce(&mut Errand)) {
        if let Some(mut errand) = self.errand(unit).cloned() {
            edit(&mut errand);
            self.put_errand(unit, Some(errand));
        }
    }
}
