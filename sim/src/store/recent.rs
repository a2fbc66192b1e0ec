//! Copies of the units that were last read whole. Putting one together from its components takes several
//! times as long, and orders and scripts ask for the same ones again and again.

use crate::model::{Unit, UnitId};

/// In a larger world, more units share a place.
const MOST: usize = 8192;

/// Each unit has one place, by its id. A copy counts while `ids` names it.
#[derive(Default)]
pub(super) struct Recent {
    /// Apart from the copies, so that forgetting one reads little.
    ids: Vec<UnitId>,
    units: Vec<Unit>,
}

impl Recent {
    #[inline]
    fn place(&self, id: UnitId) -> usize {
        id.0 as usize & self.ids.len().wrapping_sub(1)
    }

    #[inline]
    pub(super) fn get(&self, id: UnitId) -> Option<&Unit> {
        let place = self.place(id);
        self.ids.get(place).filter(|it| **it == id && id != NOBODY).map(|_| &self.units[place])
    }

    /// In a world of so many `units`.
    #[inline]
    pub(super) fn keep(&mut self, unit: &Unit, units: usize) {
        if self.ids.len() < units.clamp(1, MOST) {
            let size = units.min(MOST).next_power_of_two();
            (self.ids, self.units) = (vec![NOBODY; size], vec![*unit; size]);
        }
        let place = self.place(unit.id);
        (self.ids[place], self.units[place]) = (unit.id, *unit);
    }

    /// Brings a copy up to date, if there is one.
    #[inline]
    pub(super) fn replace(&mut self, id: UnitId, new: Option<&Unit>) {
        let place = self.place(id);
        match (self.ids.get_mut(place).filter(|it| **it == id), new) {
            (Some(_), Some(new)) => self.units[place] = *new,
            (Some(id), None) => *id = NOBODY,
            (None, _) => {}
        }
    }
}

const NOBODY: UnitId = UnitId(u64::MAX);
