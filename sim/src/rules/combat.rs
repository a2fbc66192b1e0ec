//! Interacting and attacking, damage and death.

use super::calls::Deferred;
use super::ctx::{Ctx, Outcome};
use super::units::remove_unit;
use crate::model::{Event, Holder, Hook, Rect, Refusal, Unit, UnitId, Value};

impl Ctx {
    pub(super) fn interact(&mut self, unit: Unit) -> Outcome {
        let front = unit.front().filter(|pos| self.store.map().bounds().contains(*pos));
        let front = front.ok_or(Refusal::Blocked)?;
        self.offer(Hook::Interact, || [unit.id.into(), front.x.into(), front.y.into()])
    }

    /// Attacks the first solid unit straight ahead, within range and before any wall. Says whether
    /// there was one.
    pub(crate) fn attack(&mut self, unit: Unit) -> Result<bool, Refusal> {
        let places = std::iter::successors(Some(unit.pos()), |pos| pos.toward(unit.facing));
        let ahead = places.skip(1).take(unit.range(self.store.settings()).into());
        let (space, own) = (self.store.space(), unit.footprint());
        let mut edges = ahead.map(|pos| Rect::square(pos, unit.size));
        let first =
            edges.find(|edge| edge.tiles().any(|it| !own.contains(it) && !space.is_free(it)));
        let tiles = first.into_iter().flat_map(Rect::tiles).filter(|pos| !own.contains(*pos));
        let target = tiles.filter_map(|pos| space.solid_at(pos)).next();
        self.strike(unit, target).map(|()| target.is_some())
    }

    /// A miss starts the wait too.
    pub(super) fn strike(&mut self, unit: Unit, target: Option<UnitId>) -> Outcome {
        let attack_due_ms =
            self.next_due_ms(unit.attack_due_ms, self.store.settings().attack_wait_ms)?;
        if let Some(target) = target {
            self.ask(Hook::CanAttack, || [unit.id.into(), target.into()])?;
        }
        let unit = self.store.load_unit(unit.id).ok_or(Refusal::NoUnit)?;
        self.store.put_unit(unit.id, Some(Unit { attack_due_ms, ..unit }));
        let Some(target) = target else { return Ok(()) };
        if self.has(Hook::Attack) {
            self.defer(Deferred::Attacked(unit.id, target));
        }
        let amount = unit.damage(self.store.settings());
        let cause = || format!("the attack of unit {}", unit.id);
        self.traced(cause, |cx| cx.damage(target, amount, Some(unit.id)));
        Ok(())
    }

    pub(super) fn is_in_range(&self, unit: &Unit, target: &Unit) -> bool {
        unit.footprint().gap(target.footprint()) <= unit.range(self.store.settings()).into()
    }

    /// Says whether the unit lost any hit points.
    pub(crate) fn damage(&mut self, id: UnitId, amount: u32, by: Option<UnitId>) -> bool {
        let alive = |cx: &mut Self| cx.store.load_unit(id).filter(|unit| unit.hp > 0);
        if amount == 0
            || alive(self).is_none()
            || self.ask(Hook::CanDamage, || [id.into(), amount.into(), by.into()]).is_err()
        {
            return false;
        }
        let Some(unit) = alive(self) else { return false };
        if self.has(Hook::Damage) {
            self.defer(Deferred::Damaged(id, amount, by));
        }
        self.set_hp(unit, unit.hp.saturating_sub(amount), by);
        true
    }

    pub(crate) fn set_hp(&mut self, unit: Unit, hp: u32, by: Option<UnitId>) {
        self.store.put_unit(unit.id, Some(Unit { hp: hp.min(unit.max_hp), ..unit }));
        if hp == 0 && unit.hp > 0 {
            self.defer(Deferred::Dying(unit.id, by));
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
            self.run_deferred();
        }
    }

    /// The unit is removed, unless `on_death` gives it hit points again. If the tick cannot afford
    /// that hook, the unit waits with none: else a large explosion would leave players with no unit.
    pub(super) fn die(&mut self, id: UnitId, by: Option<UnitId>) {
        let dead = |cx: &mut Self| cx.store.load_unit(id).filter(|unit| unit.hp == 0);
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
    pub(super) fn still_here(&mut self, id: Option<UnitId>) -> Option<UnitId> {
        id.filter(|id| self.store.load_unit(*id).is_some())
    }
}
