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

    pub(crate) fn busy_units(&self) -> impl Iterator<Item = UnitId> {
        self.orders.busy.iter().copied()
    }

    pub(crate) fn put_order_state(&mut self, unit: UnitId, new: Option<OrderState>) {
        let old = self.orders.all.get(unit);
        if old.is_none() && new.is_none() {
            return;
        }
        self.sum.swap(Kind::OrderState, old, new.as_ref());
        let [was, is] = [old, new.as_ref()].map(|it| it.is_some_and(|it| it.is_commanded));
        if was != is {
            self.sum.swap(Kind::Commanded, was.then_some(&unit), is.then_some(&unit));
        }
        match [old, new.as_ref()].map(|it| it.is_some_and(|it| !it.orders.is_empty())) {
            [false, true] => _ = self.orders.busy.insert(unit),
            [true, false] => _ = self.orders.busy.remove(&unit),
            _ => {}
        }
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
