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

    pub(crate) fn put_traits(&mut self, unit: UnitId, new: Option<Traits>) {
        let new = new.filter(|it| *it != Traits::default());
        if self.traits(unit) == new.as_ref() {
            return;
        }
        let old = self.traits.all.remove(&unit);
        let [before, after] = [&old, &new].map(|it| Some((unit, it.as_ref()?)));
        self.sum.swap(Kind::Traits, before.as_ref(), after.as_ref());
        self.traits.all.extend(new.map(|it| (unit, it)));
        self.note(|| Undo::Traits(unit, old.map(Box::new)));
    }
}
