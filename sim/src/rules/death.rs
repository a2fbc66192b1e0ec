//! Units that have no hit points left, and others that are held still.

use super::ctx::{Ctx, Outcome};
use super::placement::put_back;
use super::units::remove_unit;
use crate::model::{Event, Holder, Hook, Refusal, Stored, Task, Unit, UnitId, Value};

/// A unit whose `on_death` has failed has, under this key, whether it was solid.
const WAS_SOLID: &str = "solid";

impl Ctx {
    pub(super) fn dead_unit(&mut self, id: UnitId) -> Option<Unit> {
        self.store.load_unit(id).filter(|unit| unit.hp == 0)
    }

    /// Whether it can neither step nor be set to strike.
    #[inline]
    pub(super) fn is_frozen(&self, unit: &Unit) -> bool {
        self.is_a_corpse(unit) || self.is_sheltered(unit) || self.is_frozen_by_the_game(unit.id)
    }

    #[inline]
    pub(crate) fn is_frozen_by_the_game(&self, id: UnitId) -> bool {
        self.store.traits(id).is_some_and(|it| it.frozen_until_ms > self.store.globals.now_ms)
    }

    /// Whether it is too dead to act. The hooks of its death can still have it do so.
    #[inline]
    pub(super) fn is_a_corpse(&self, unit: &Unit) -> bool {
        unit.hp == 0
            && self.store.rules().freezes_units
            && (self.calls.nesting == 0 || self.is_parked(unit.id))
    }

    pub(super) fn is_parked(&self, id: UnitId) -> bool {
        self.store.value(Holder::Dying(id), WAS_SOLID).is_some()
    }

    /// The unit is removed, unless `on_death` gives it hit points again. If that fails, the unit lies
    /// where it is, in nobody's way, until a reload.
    pub(super) fn die(&mut self, id: UnitId, by: Option<UnitId>) -> Outcome {
        let Some(unit) = self.dead_unit(id) else { return Ok(()) };
        let (by, savepoint) = (self.still_here(by), self.store.savepoint());
        self.stand_up(id);
        let outcome = self.call(Hook::Death, || [id.into(), by.into()]);
        if outcome.is_ok() {
            self.store.keep(savepoint)
        } else {
            self.store.undo(savepoint)
        }
        if outcome == Err(Refusal::HookFailed)
            && self.park(Hook::Death, &Task::Dying(id, by), unit.owner.is_some())
        {
            if !self.is_parked(id) {
                self.store.put_value(
                    Holder::Dying(id),
                    WAS_SOLID.into(),
                    Some(Stored::Plain(unit.solid.into())),
                );
            }
            self.store.put_unit(id, Some(Unit { solid: false, ..unit }));
        } else if outcome != Err(Refusal::Busy) {
            self.bury(id);
        }
        outcome
    }

    /// Makes a unit whose death was parked solid again, if it was and there is room.
    pub(super) fn stand_up(&mut self, id: UnitId) {
        let Some(was) = self.store.value(Holder::Dying(id), WAS_SOLID) else { return };
        let was_solid = *was == Stored::Plain(Value::Bool(true));
        self.store.remove_values(Holder::Dying(id));
        if let Some(unit) = self.store.load_unit(id).filter(|unit| was_solid && !unit.solid) {
            let solid = Unit { solid: true, ..unit };
            match unit.on_map {
                true => _ = put_back(&mut self.store, [solid], None),
                false => self.store.put_unit(id, Some(solid)),
            }
        }
    }

    /// Removes a unit if it is dead.
    pub(super) fn bury(&mut self, id: UnitId) {
        if let Some(unit) = self.dead_unit(id) {
            remove_unit(&mut self.store, unit);
            self.events.push(Event::Died(id));
        }
    }
}
