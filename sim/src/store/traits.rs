//! The traits of the few units that have any.

use super::hash::Kind;
use super::state::Store;
use super::undo::Undo;
use crate::model::{Traits, UnitId};

impl Store {
    #[inline]
    pub(crate) fn traits(&self, unit: UnitId) -> Option<&Traits> {
        self.traits.all.get(&unit)
    }

    #[inline]
    pub(crate) fn has_hidden_units(&self) -> bool {
        self.traits.hidden > 0
    }

    /// The longest view range that any unit has of its own.
    pub(crate) fn longest_own_range(&self) -> Option<u16> {
        self.traits.ranges.last().map(|(range, _)| *range)
    }

    /// The wanderer that may next take a step, and when.
    #[inline]
    pub(crate) fn next_wanderer(&self) -> Option<(u64, UnitId)> {
        self.traits.wanderers.first().copied()
    }

    /// Has these units described anew, as their owner has another name.
    pub(crate) fn mark_renamed(&mut self, units: &[UnitId]) {
        self.changed_names.extend(units);
        self.changed_looks.extend(units);
    }

    pub(crate) fn edit_traits(&mut self, unit: UnitId, edit: impl FnOnce(&mut Traits)) {
        let mut traits = self.traits(unit).cloned().unwrap_or_default();
        edit(&mut traits);
        self.put_traits(unit, Some(traits));
    }

    pub(crate) fn put_traits(&mut self, unit: UnitId, new: Option<Traits>) {
        let new = new.filter(|it| *it != Traits::default());
        if self.traits(unit) == new.as_ref() {
            return;
        }
        let old = self.traits.all.remove(&unit);
        let [before, after] = [&old, &new].map(|it| Some((unit, it.as_ref()?)));
        self.sum.swap(Kind::Traits, before.as_ref(), after.as_ref());
        let (table, none) = (&mut self.traits, Traits::default());
        let [was, is] = [&old, &new].map(|it| it.as_ref().unwrap_or(&none));
        table.hidden = table.hidden + usize::from(is.is_hidden) - usize::from(was.is_hidden);
        was.view_range.map(|range| table.ranges.remove(&(range, unit)));
        was.wander.map(|it| table.wanderers.remove(&(it.due_ms, unit)));
        table.ranges.extend(is.view_range.map(|range| (range, unit)));
        table.wanderers.extend(is.wander.map(|it| (it.due_ms, unit)));
        self.changed_names.extend((was.name != is.name || was.label != is.label).then_some(unit));
        self.changed_looks.extend((was.looks() != is.looks()).then_some(unit));
        self.traits.all.extend(new.map(|it| (unit, it)));
        self.note(|| Undo::Traits(unit, old.map(Box::new)));
    }
}
