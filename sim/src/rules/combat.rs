//! What a unit does to the tile in front of it, and damage and death.

use super::{Outcome, Rules, Sequel, remove_unit};
use crate::records::Holder;
use crate::script::Hook;
use crate::{Event, Rect, Refusal, Unit, UnitId, Value};

impl Rules {
    pub(super) fn interact(&mut self, unit: Unit) -> Outcome {
        let front = unit.front().filter(|pos| self.store.map().bounds().contains(*pos));
        let front = front.ok_or(Refusal::Blocked)?;
        self.offer(Hook::Interact, || [unit.id.into(), front.x.into(), front.y.into()])
    }

    /// Says whether it hit anything. A miss starts the wait too.
    pub(crate) fn attack(&mut self, unit: Unit) -> Result<bool, Refusal> {
        let settings = self.store.settings();
        let (damage, wait_ms) = (settings.attack_damage, settings.attack_wait_ms);
        let attack_due_ms = self.next_due_ms(unit.attack_due_ms, wait_ms)?;
        let ahead = unit.pos().toward(unit.facing).map(|pos| Rect::square(pos, unit.size));
        let target = (ahead.into_iter().flat_map(Rect::tiles))
            .filter(|pos| !unit.footprint().contains(*pos))
            .find_map(|pos| self.store.space().solid_at(pos));
        if let Some(target) = target {
            self.ask(Hook::CanAttack, || [unit.id.into(), target.into()])?;
        }
        let unit = self.store.load_unit(unit.id).ok_or(Refusal::NoUnit)?;
        self.store.put_unit(unit.id, Some(Unit { attack_due_ms, ..unit }));
        let Some(target) = target else { return Ok(false) };
        if self.has(Hook::Attack) {
            self.then(Sequel::Attacked(unit.id, target));
        }
        self.damage(target, damage, Some(unit.id));
        Ok(true)
    }

    /// Says whether the unit lost any hit points.
    pub(crate) fn damage(&mut self, id: UnitId, amount: u32, by: Option<UnitId>) -> bool {
        let alive = |rules: &mut Self| rules.store.load_unit(id).filter(|unit| unit.hp > 0);
        if amount == 0
            || alive(self).is_none()
            || self.ask(Hook::CanDamage, || [id.into(), amount.into(), by.into()]).is_err()
        {
            return false;
        }
        let Some(unit) = alive(self) else { return false };
        if self.has(Hook::Damage) {
            self.then(Sequel::Damaged(id, amount, by));
        }
        self.set_hp(unit, unit.hp.saturating_sub(amount), by);
        true
    }

    pub(crate) fn set_hp(&mut self, unit: Unit, hp: u32, by: Option<UnitId>) {
        self.store.put_unit(unit.id, Some(Unit { hp: hp.min(unit.max_hp), ..unit }));
        if hp == 0 && unit.hp > 0 {
            self.then(Sequel::Dying(unit.id, by));
        }
    }

    pub(super) fn after_attack(&mut self, attacker: UnitId, target: UnitId) {
        if self.still_here(Some(attacker)).and(self.still_here(Some(target))).is_some() {
            self.call(Hook::Attack, || [attacker.into(), target.into()]);
        }
    }

    pub(super) fn after_damage(&mut self, id: UnitId, amount: u32, by: Option<UnitId>) {
        let by = self.still_here(by);
        if self.still_here(Some(id)).is_some() {
            self.call(Hook::Damage, || [id.into(), amount.into(), by.into()]);
        }
    }

    /// The deaths that earlier ticks put off.
    pub(super) fn resume_deaths(&mut self) {
        while let Some((id, killer)) = self.store.dying_unit().filter(|_| self.can_afford_a_hook())
        {
            let by = if let Value::Int(by) = killer { Some(UnitId(*by as u64)) } else { None };
            self.store.remove_values(Holder::Dying(id));
            self.die(id, by);
            self.run_sequels();
        }
    }

    /// The unit is removed, unless `on_death` gives it hit points again. If the tick cannot afford
    /// that hook, the unit waits with none: else a large explosion would leave players with no unit.
    pub(super) fn die(&mut self, id: UnitId, by: Option<UnitId>) {
        let dead = |rules: &mut Self| rules.store.load_unit(id).filter(|unit| unit.hp == 0);
        let by = self.still_here(by);
        if dead(self).is_some() && !self.call_if_affordable(Hook::Death, &[id.into(), by.into()]) {
            return self.store.put_value(Holder::Dying(id), "killer".into(), Some(by.into()));
        }
        if let Some(unit) = dead(self) {
            remove_unit(&mut self.store, unit);
            self.events.push(Event::Died(id));
        }
    }

    /// A hook is never given a unit that has gone.
    fn still_here(&mut self, id: Option<UnitId>) -> Option<UnitId> {
        id.filter(|id| self.store.load_unit(*id).is_some())
    }
}
