//! Most units can only wait in most ticks. They are spared their turn, which reads far more memory.

use crate::model::{Direction, Order, OrderState, Unit, UnitId};
use crate::rules::ctx::Ctx;

impl Ctx {
    /// Whether a unit is between two blows or two steps, or is still blocked. It then has nothing to do but
    /// to keep its search from being dropped.
    pub(super) fn only_waits(&mut self, id: UnitId) -> Option<bool> {
        let state @ &OrderState { goal, prey, .. } = self.store.order_state(id)?;
        let &[order] = &state.orders[..] else { return None };
        let spares = self.store.rules().spares_turns;
        let target = match (order, prey) {
            (Order::AttackMove(_), _) if self.is_time_to_look(id) => return None,
            (Order::Move(to) | Order::AttackMove(to), None) if goal == Some(to) => None,
            (Order::AttackMove(_), Some(prey)) if spares => Some(self.prey(id, prey)?),
            (Order::Attack(target), None) if spares => Some(self.quarry(id, target)?),
            _ => return None,
        };
        let unit = self.store.load_unit(id)?;
        if target.is_some_and(|it| self.is_in_range(&unit, &it)) {
            return Some(!self.is_due(unit.attack_due_ms));
        }
        let route = self.paths.route(&unit, goal.filter(|it| *it != unit.pos())?);
        if self.may_step(&unit) {
            (spares && self.awaits_a_remedy(&unit)).then_some(())?;
            let is_open = |way| self.target(&unit, way).is_ok();
            if Direction::ALL.into_iter().any(is_open) {
                let field =
                    self.paths.field(route).filter(|it| it.distance(unit.pos()).is_some())?;
                let has_moved = target.is_some_and(|it| it.footprint().middle() != route.0);
                (!has_moved && !field.ways_down(unit.pos()).any(is_open)).then_some(())?;
            }
        }
        Some(self.paths.keep(route, id, self.marching.is_review))
    }

    /// Whether it has had a turn since its step fell due, and it is too soon to try to get past others.
    fn awaits_a_remedy(&self, unit: &Unit) -> bool {
        self.store.order_state(unit.id).is_some_and(|state| {
            let since_ms = unit.step_due_ms.max(state.since_ms);
            let until_ms = match state.retry_ms > since_ms {
                true => state.retry_ms,
                false => since_ms + u64::from(unit.step_ms(self.store.settings())),
            };
            state.detour.is_empty() && (since_ms + 1..until_ms).contains(&self.store.globals.now_ms)
        })
    }
}
