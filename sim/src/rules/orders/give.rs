//! Giving orders.

use crate::model::limits::QUEUED_ORDERS;
use crate::model::{Order, OrderState, Orders, PlayerId, Refusal, Unit};
use crate::rules::ctx::{Ctx, Outcome};

impl Ctx {
    /// Units that have gone are passed over: they may have died while the order was on its way.
    pub(in crate::rules) fn order_as(&mut self, player: PlayerId, orders: &Orders) -> Outcome {
        let Orders { units, order, queued } = orders;
        if !units.is_within_limits() {
            return Err(Refusal::BadValue);
        }
        let units: Vec<_> = units.ids().iter().filter_map(|id| self.store.load_unit(*id)).collect();
        if units.iter().any(|unit| unit.owner != Some(player)) {
            return Err(Refusal::NotYours);
        }
        if let Order::Attack(target) = order {
            // Else the chase would give away where it is.
            let target = self.store.load_unit(*target).filter(|target| target.on_map);
            target.filter(|it| self.sees(player, it.footprint())).ok_or(Refusal::OutOfSight)?;
        }
        let outcomes = units.iter().map(|unit| self.order(unit, *order, *queued));
        outcomes.reduce(Result::or).unwrap_or(Err(Refusal::NoUnit))
    }

    pub(crate) fn order(&mut self, unit: &Unit, order: Order, queued: bool) -> Outcome {
        let kept = self.store.order_state(unit.id).filter(|it| queued && !it.orders.is_empty());
        let mut state =
            kept.cloned().unwrap_or(OrderState { unit: unit.id, ..OrderState::default() });
        match order {
            Order::Stop if queued => return Ok(()),
            Order::Stop => {}
            Order::Move(_) | Order::AttackMove(_) if unit.fixed => return Err(Refusal::Blocked),
            Order::Move(to) | Order::AttackMove(to) if !self.store.map().bounds().contains(to) => {
                return Err(Refusal::BadValue);
            }
            Order::Attack(target) if target == unit.id => return Err(Refusal::BadValue),
            _ if state.orders.len() >= QUEUED_ORDERS => return Err(Refusal::BadValue),
            _ => state.orders.push(order),
        }
        self.store.put_order_state(unit.id, Some(state));
        Ok(())
    }
}
