//! Giving orders.

use std::sync::Arc;

use crate::model::limits::QUEUED_ORDERS;
use crate::model::{Hook, Order, OrderState, Orders, PlayerId, Refusal, Unit, UnitId, Value};
use crate::rules::ctx::{Ctx, Outcome};

/// What a player's order costs for each unit that it names, in the script's operations.
const UNIT_OPS: u64 = 4;

/// And the tiles that are looked at for each operation, to see whether its target is in sight.
const TILES_PER_OP: u64 = 64;

/// An order as `can_order` gets it.
fn describe(order: Order, queued: bool) -> Value {
    let mut fields = vec![("queued", Value::from(queued))];
    match order {
        Order::Move(to) | Order::AttackMove(to) => {
            fields.extend([("x", to.x.into()), ("y", to.y.into())]);
        }
        Order::Attack(target) => fields.push(("target", target.into())),
        Order::Stop => {}
    }
    let name = match order {
        Order::Move(_) => "move",
        Order::AttackMove(_) => "attack_move",
        Order::Attack(_) => "attack",
        Order::Stop => "stop",
    };
    fields.push(("order", name.into()));
    Value::Map(Arc::new(fields.into_iter().map(|(key, value)| (key.into(), value)).collect()))
}

impl Ctx {
    /// Units that have gone are passed over: they may have died while the order was on its way.
    pub(in crate::rules) fn order_as(&mut self, player: PlayerId, orders: &Orders) -> Outcome {
        let Orders { units: ref group, order, queued } = *orders;
        if !group.is_within_limits() {
            return Err(Refusal::BadValue);
        }
        let end = self.store.globals.next_unit;
        let count: u64 = group.runs_below(end).map(|run| run.end - run.start).sum();
        self.afford((UNIT_OPS * count) as i64)?;
        let mut units = Vec::new();
        for id in group.runs_below(end).flatten().map(UnitId) {
            match self.store.load_unit(id) {
                // A refusal would tell of a unit that they may not know of.
                Some(unit) if unit.owner != Some(player) && self.may_be_secret(id) => {}
                Some(unit) if unit.owner != Some(player) => return Err(Refusal::NotYours),
                unit => units.extend(unit.map(|_| id)),
            }
        }
        if let Order::Attack(target) = order {
            // Else the chase would give away where it is.
            let target = self.store.load_unit(target).filter(|target| target.on_map);
            let target = target.ok_or(Refusal::OutOfSight)?;
            let view = self.store.settings().view_range.around(target.footprint());
            let view = view.clip(self.store.map().bounds());
            let tiles = (u64::from(view.width()) * u64::from(view.height())).min(1 << 18);
            self.afford((tiles / TILES_PER_OP) as i64)?;
            self.sees_unit(player, &target, &mut 0).then_some(()).ok_or(Refusal::OutOfSight)?;
        }
        if !units.is_empty() {
            let args = || [player.into(), units.iter().copied().collect(), describe(order, queued)];
            self.ask(Hook::CanOrder, args)?;
        }
        let is_commanded = self.store.rules().orders_obey_rules;
        let outcomes = units.into_iter().filter_map(|id| {
            self.store.load_unit(id).map(|unit| self.order(&unit, order, queued, is_commanded))
        });
        outcomes.reduce(Result::or).unwrap_or(Err(Refusal::NoUnit))
    }

    pub(crate) fn order(
        &mut self,
        unit: &Unit,
        order: Order,
        queued: bool,
        is_commanded: bool,
    ) -> Outcome {
        let target = if let Order::Attack(id) = order { self.store.load_unit(id) } else { None };
        let old = self.store.order_state(unit.id).filter(|it| !it.orders.is_empty());
        let mut state = match old {
            Some(old) if queued => old.clone(),
            Some(old) if self.store.rules().finds_every_way => carried_over(old, order),
            _ => OrderState { unit: unit.id, ..OrderState::default() },
        };
        match order {
            Order::Stop if queued => return Ok(()),
            Order::Stop => {}
            Order::Move(_) | Order::AttackMove(_) if unit.fixed => return Err(Refusal::Blocked),
            Order::Move(to) | Order::AttackMove(to) if !self.store.map().bounds().contains(to) => {
                return Err(Refusal::BadValue);
            }
            Order::Attack(target) if target == unit.id => return Err(Refusal::BadValue),
            _ if target.is_some_and(|it| !self.can_be_hit(&it)) => return Err(Refusal::BadValue),
            _ if state.orders.len() >= QUEUED_ORDERS => return Err(Refusal::BadValue),
            _ => state.orders.push(order),
        }
        state.is_commanded |= is_commanded && !state.orders.is_empty();
        // It may be out of sight by the unit's turn.
        if let Some(target) = target.filter(|_| is_commanded && state.orders.len() == 1) {
            state.since_ms = self.since_ms_for_a_new_goal(unit, state.since_ms);
            state.goal.get_or_insert(target.footprint().middle());
        }
        self.store.put_order_state(unit.id, Some(state));
        Ok(())
    }
}

/// What a unit keeps of its way when an order replaces its others. One that is ordered again and
/// again must get past others like any that is left alone.
fn carried_over(old: &OrderState, new: Order) -> OrderState {
    let blank = OrderState { unit: old.unit, ..OrderState::default() };
    match new {
        Order::Stop => blank,
        _ if old.orders[0] == new => {
            OrderState { orders: blank.orders, is_commanded: false, ..old.clone() }
        }
        Order::Move(to) | Order::AttackMove(to) if old.serves(to) => {
            OrderState { since_ms: old.since_ms, detour: old.detour.clone(), ..blank }
        }
        _ => OrderState { since_ms: old.since_ms, ..blank },
    }
}
