//! The units' orders.

use super::hash::Kind;
use super::state::Store;
use super::undo::Undo;
use crate::model::{OrderState, UnitId};

impl Store {
    #[inline]
    pub(crate) fn order_state(&self, unit: UnitId) -> Option<&OrderState> {
        self.orders.all.get(unit)
    }

    pub(super) fn order_states_in_any_order(&self) -> impl Iterator<Item = &OrderState> {
        self.orders.all.in_any_order()
    }

    pub(crate) fn busy_units(&self) -> Vec<UnitId> {
        self.orders.busy.iter().copied().collect()
    }

    pub(crate) fn put_order_state(&mut self, unit: UnitId, new: Option<OrderState>) {
        let old = self.orders.all.get(unit);
        if old.is_none() && new.is_none() {
            return;
        }
        self.sum.swap(Kind::OrderState, old, new.as_ref());
        match new.as_ref().is_some_and(|state| !state.orders.is_empty()) {
            true => self.orders.busy.insert(unit),
            false => self.orders.busy.remove(&unit),
        };
        let old = self.orders.all.put(unit, new);
        self.note(|| Undo::OrderState(unit, old));
    }

    pub(crate) fn edit_order_state(&mut self, unit: UnitId, edit: impl FnOnce(&mut OrderState)) {
        if let Some(mut state) = self.order_state(unit).cloned() {
            edit(&mut state);
            self.put_order_state(unit, Some(state));
        }
    }
}
