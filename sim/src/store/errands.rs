//! The units' orders.

use std::collections::BTreeSet;

use super::{Store, Undo};
use crate::UnitId;
use crate::hash::Kind;
use crate::id_map::IdMap;
use crate::records::Errand;

#[derive(Debug, Default)]
pub(super) struct Errands {
    all: IdMap<UnitId, Errand>,
    /// The units that have orders left. Those at rest cost a tick nothing.
    pub(super) busy: BTreeSet<UnitId>,
}

impl Store {
    #[inline]
    pub(crate) fn errand(&self, unit: UnitId) -> Option<&Errand> {
        self.errands.all.get(unit)
    }

    pub(super) fn errands_in_any_order(&self) -> impl Iterator<Item = &Errand> {
        self.errands.all.in_any_order()
    }

    pub(crate) fn busy_units(&self) -> Vec<UnitId> {
        self.errands.busy.iter().copied().collect()
    }

    pub(crate) fn put_errand(&mut self, unit: UnitId, new: Option<Errand>) {
        let old = self.errands.all.get(unit);
        if old.is_none() && new.is_none() {
            return;
        }
        self.sum.swap(Kind::Errand, old, new.as_ref());
        match new.as_ref().is_some_and(|errand| !errand.orders.is_empty()) {
            true => self.errands.busy.insert(unit),
            false => self.errands.busy.remove(&unit),
        };
        let old = self.errands.all.put(unit, new);
        self.note(|| Undo::Errand(unit, old));
    }

    pub(crate) fn edit_errand(&mut self, unit: UnitId, edit: impl FnOnce(&mut Errand)) {
        if let Some(mut errand) = self.errand(unit).cloned() {
            edit(&mut errand);
            self.put_errand(unit, Some(errand));
        }
    }
}
