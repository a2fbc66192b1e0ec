//! Interacting and attacking, and damage.

use super::ctx::{Ctx, Outcome};
use crate::model::{Event, Hook, Rect, Refusal, Task, Unit, UnitId, Value};

impl Ctx {
    pub(super) fn interact(&mut self, unit: Unit) -> Outcome {
        let front = unit.front().filter(|pos| self.store.map().bounds().contains(*pos));
        let front = front.ok_or(Refusal::Blocked)?;
        self.offer(Hook::Interact, || [unit.id.into(), front.x.into(), front.y.into()])
    }

    /// Attacks the first solid unit straight ahead, within range and before any wall. Says whether
    /// there was one.
    pub(crate) fn attack(&mut self, unit: Unit, at_ms: u64) -> Result<bool, Refusal> {
        let places = std::iter::successors(Some(unit.pos()), |pos| pos.toward(unit.facing));
        let ahead = places.skip(1).take(unit.range(self.store.settings()).into());
        let (space, own) = (self.store.space(), unit.footprint());
        let mut edges = ahead.map(|pos| Rect::square(pos, unit.size));
        let first =
            edges.find(|edge| edge.tiles().any(|it| !own.contains(it) && !space.is_free(it)));
        let tiles = first.into_iter().flat_map(Rect::tiles).filter(|pos| !own.contains(*pos));
        let target = tiles.filter_map(|pos| space.solid_at(pos)).find(|id| *id != unit.id);
        self.strike_at(unit, target, at_ms).map(|()| target.is_some())
    }

    /// A miss starts the wait too. The answer is [`Refusal::Busy`], and nothing has happened, if the
    /// tick cannot afford the hooks that judge it.
    pub(super) fn strike(&mut self, unit: Unit, target: Option<UnitId>) -> Outcome {
        self.strike_at(unit, target, self.store.globals.now_ms)
    }

    fn strike_at(&mut self, unit: Unit, target: Option<UnitId>, at_ms: u64) -> Outcome {
        if self.is_a_corpse(&unit) || self.is_frozen_by_the_game(unit.id) {
            return Err(Refusal::NoUnit);
        }
        let attack_due_ms =
            self.next_due_ms(unit.attack_due_ms, self.store.settings().attack_wait_ms, at_ms)?;
        let target =
            target.filter(|id| !self.store.load_unit(*id).is_some_and(|it| self.is_sheltered(&it)));
        self.atomically(|cx| {
            if let Some(target) = target {
                cx.expect_to_afford(&[Hook::Attack, Hook::Damage, Hook::Death])?;
                cx.ask(Hook::CanAttack, || [unit.id.into(), target.into()])?;
            } else {
                cx.expect_to_afford(&[Hook::Miss])?;
            }
            let unit = cx.store.load_unit(unit.id).ok_or(Refusal::NoUnit)?;
            cx.store.put_unit(unit.id, Some(Unit { attack_due_ms, ..unit }));
            let Some(target) = target else {
                if cx.has(Hook::Miss) {
                    cx.defer(Task::Missed(unit.id));
                }
                return Ok(());
            };
            if cx.has(Hook::Attack) {
                cx.defer(Task::Attacked(unit.id, target));
            }
            let amount = unit.damage(cx.store.settings());
            let cause = || format!("the attack of unit {}", unit.id);
            cx.traced(cause, |cx| cx.damage(target, amount, Some(unit.id)));
            Ok(())
        })
    }

    pub(super) fn is_in_range(&self, unit: &Unit, target: &Unit) -> bool {
        unit.footprint().gap(target.footprint()) <= unit.range(self.store.settings()).into()
    }

    /// Says whether the unit lost any hit points.
    pub(crate) fn damage(&mut self, id: UnitId, amount: u32, by: Option<UnitId>) -> bool {
        let alive = |cx: &mut Self| {
            cx.store.load_unit(id).filter(|unit| unit.hp > 0 && !cx.is_sheltered(unit))
        };
        let is_adjusted = self.has(Hook::AdjustDamage) && alive(self).is_some();
        let amount = if is_adjusted { self.adjust_damage(id, amount, by) } else { amount };
        if amount == 0
            || alive(self).is_none()
            || self.ask(Hook::CanDamage, || [id.into(), amount.into(), by.into()]).is_err()
        {
            return false;
        }
        let Some(unit) = alive(self) else { return false };
        if self.has(Hook::Damage) {
            self.defer(Task::Damaged(id, amount, by));
        }
        self.events.push(Event::Hit { unit: id, at: unit.pos(), by, amount });
        self.set_hp(unit, unit.hp.saturating_sub(amount), by);
        true
    }

    fn adjust_damage(&mut self, id: UnitId, amount: u32, by: Option<UnitId>) -> u32 {
        match (
            self.ask(Hook::AdjustDamage, || [id.into(), amount.into(), by.into()]),
            &self.calls.answer,
        ) {
            (Err(_), _) => 0,
            (_, Value::Int(new)) => (*new).clamp(0, u32::MAX.into()) as u32,
            (_, Value::Text(_)) => {
                self.complain(Hook::AdjustDamage, "it gave a text, and damage is a number".into());
                0
            }
            _ => amount,
        }
    }

    pub(crate) fn set_hp(&mut self, unit: Unit, hp: u32, by: Option<UnitId>) {
        let hp = if self.is_sheltered(&unit) { hp.max(unit.hp) } else { hp };
        self.store.put_unit(unit.id, Some(Unit { hp: hp.min(unit.max_hp), ..unit }));
        if hp > 0 && unit.hp == 0 {
            self.stand_up(unit.id);
        }
        if hp == 0 && unit.hp > 0 {
            self.defer(Task::Dying(unit.id, by));
        }
    }

    pub(super) fn still_here(&mut self, id: Option<UnitId>) -> Option<UnitId> {
        id.filter(|id| self.store.load_unit(*id).is_some())
    }
}
