//! Carrying out orders: whom a unit fights, and which tile it makes for.

use super::walker::{Progress, Walker};
use crate::model::limits::SEARCH_WORK;
use crate::model::{Event, Hook, Order, OrderState, Pos, Refusal, Task, Unit, UnitId};
use crate::rules::ctx::Ctx;

/// The steps that a unit takes in one tick, however fast it is.
const STEPS_PER_TICK: usize = 4;

/// It lets its prey go when that is this many times `attack.seek_range` away by foot.
const LEASH: u32 = 4;

/// And then it chases nobody for this long.
const CALM_MS: u64 = 3_000;

impl Ctx {
    /// Gives each unit with orders its turn, and then the searches that they wait for theirs.
    pub(in crate::rules) fn run_orders(&mut self) {
        let work = i64::from(self.store.settings().path_work);
        self.begin_searches(work);
        self.marching.sightings.clear();
        // Of any two, each is as likely to go first.
        let mut units = std::mem::take(&mut self.marching.turns);
        units.extend(self.store.busy_units());
        let lot = self.draw_lot([self.store.globals.tick.0, 0]);
        let first = (lot / 2).checked_rem(units.len() as u64).unwrap_or(0);
        units.rotate_left(first as usize);
        if lot % 2 == 1 {
            units.reverse();
        }
        for id in units.drain(..) {
            self.work += 4;
            if self.only_waits(id) == Some(true) {
                continue;
            }
            for turn in 0..STEPS_PER_TICK {
                let stepped = self.store.globals.stage.is_playing() && self.carry_on(id, turn == 0);
                self.run_deferred();
                if !stepped || !self.store.load_unit(id).is_some_and(|it| self.may_step(&it)) {
                    break;
                }
            }
        }
        self.marching.turns = units;
        self.run_wanderers();
        let left = (work - work / 2 + self.marching.work.max(0)) as u64;
        self.paths.search(
            self.store.space(),
            left,
            SEARCH_WORK,
            self.store.rules().finds_every_way,
        );
    }

    /// Says whether the unit stepped.
    fn carry_on(&mut self, id: UnitId, may_look: bool) -> bool {
        let Some(&order) = self.store.order_state(id).and_then(|it| it.orders.first()) else {
            return false;
        };
        let target = match order {
            Order::Attack(target) => Some(target),
            Order::AttackMove(_) => self.choose_prey(id, may_look),
            _ => None,
        };
        let target = target.and_then(|target| self.quarry(id, target));
        if matches!((order, target), (Order::Attack(_), Some(_)))
            && self.store.order_state(id).is_some_and(|it| it.prey.is_some())
        {
            self.store.edit_order_state(id, |state| state.prey = None);
        }
        // `can_attack` may have changed anything by now.
        let unit = self
            .store
            .load_unit(id)
            .filter(|it| it.hp > 0 && !self.is_frozen(it) && self.is_under(id, order));
        let Some(unit) = unit else { return false };
        let progress = match (target, order) {
            (Some(target), _) if self.is_in_range(&unit, &target) => self.fight(unit, target),
            _ if unit.fixed => Progress::Done,
            (Some(target), _) if self.is_at_the_end_of_its_leash(&unit, &target) => {
                self.turn_back(id, order)
            }
            (Some(target), _) => self.chase(unit, target, order),
            (None, Order::Move(goal) | Order::AttackMove(goal)) => self.head_for(unit, goal, None),
            (None, Order::Attack(lost)) => self.seek(unit, lost),
            (None, Order::Stop) => Progress::Done,
        };
        match (progress, order) {
            (Progress::Done, Order::AttackMove(_)) if target.is_some() => {
                let calm_ms = self.store.globals.now_ms + CALM_MS;
                self.store.edit_order_state(id, |it| (it.prey, it.calm_ms) = (None, calm_ms));
            }
            (Progress::Done, _) => self.finish(id, order),
            _ => {}
        }
        progress == Progress::Stepped
    }

    fn is_under(&self, id: UnitId, order: Order) -> bool {
        self.store.order_state(id).is_some_and(|state| state.orders.first() == Some(&order))
    }

    /// An arrival waits for a tick that can afford its hook.
    fn finish(&mut self, id: UnitId, order: Order) {
        let arrives = matches!(order, Order::Move(_) | Order::AttackMove(_));
        let is_heard = arrives && self.has(Hook::Arrived);
        if !self.is_under(id, order) || is_heard && self.expect_to_afford(&[Hook::Arrived]).is_err()
        {
            return;
        }
        self.store.edit_order_state(id, |state| {
            let orders = state.orders.drain(1..).collect::<smallvec::SmallVec<_>>();
            let goal = state.goal.filter(|_| arrives && orders.is_empty());
            let is_commanded = state.is_commanded && !orders.is_empty();
            *state = OrderState { unit: id, orders, goal, is_commanded, ..OrderState::default() };
        });
        self.events.extend(arrives.then_some(Event::Arrived(id)));
        if is_heard {
            self.defer(Task::Arrived(id));
        }
    }

    fn fight(&mut self, unit: Unit, target: Unit) -> Progress {
        if !self.is_due(unit.attack_due_ms) {
            return Progress::Waiting;
        }
        let nearest = target.footprint().nearest_to(unit.pos());
        let facing = unit.footprint().nearest_to(nearest).ways_toward(nearest)[0];
        self.store.put_unit(unit.id, Some(Unit { facing, ..unit }));
        match self.strike(unit, Some(target.id)) {
            Ok(()) | Err(Refusal::Busy) => Progress::Waiting,
            Err(_) => Progress::Done,
        }
    }

    fn is_at_the_end_of_its_leash(&self, unit: &Unit, target: &Unit) -> bool {
        self.store.traits(unit.id).and_then(|it| it.leash).is_some_and(|(home, tiles)| {
            let [own, theirs] = [unit, target].map(|it| home.reach(it.pos()));
            own > tiles || own == tiles && theirs > tiles
        })
    }

    /// One that has nothing else to do goes home.
    fn turn_back(&mut self, id: UnitId, order: Order) -> Progress {
        let home = self.store.traits(id).and_then(|it| self.store.map().fit(it.leash?.0, 1));
        self.store.edit_order_state(id, |state| {
            state.orders.extend(
                home.filter(|_| matches!(order, Order::Attack(_)) && state.orders.len() == 1)
                    .map(Order::Move),
            );
        });
        Progress::Done
    }

    fn chase(&mut self, unit: Unit, target: Unit, order: Order) -> Progress {
        let (now, gap) = (target.footprint().middle(), unit.footprint().gap(target.footprint()));
        let field = |goal| self.paths.field(self.paths.route(&unit, goal));
        // From afar, where the target lately was will do, and saves a new search at its every step.
        let is_sent = order == Order::Attack(target.id);
        let afar = |old| match field(old).filter(|_| is_sent && self.store.rules().finds_every_way)
        {
            // A search that was dropped each time would never end.
            Some(field) => field.distance(unit.pos()).unwrap_or(u32::MAX).max(gap),
            None => gap,
        };
        let lately = self.store.order_state(unit.id).and_then(|state| state.goal);
        let goal = lately.filter(|it| it.distance(now) <= afar(*it) / 4).unwrap_or(now);
        let leash = LEASH * u32::from(self.store.settings().seek_range);
        let steps = field(goal).and_then(|field| field.distance(unit.pos())).unwrap_or(0);
        if !is_sent && steps.max(gap) > leash {
            return Progress::Done;
        }
        self.head_for(unit, goal, Some(target))
    }

    /// Goes to where a target that is out of sight was last seen, whatever becomes of it meanwhile.
    fn seek(&mut self, unit: Unit, lost: UnitId) -> Progress {
        let state = self.store.order_state(unit.id);
        let Some((Some(goal), prey)) = state.map(|it| (it.goal, it.prey)) else {
            return Progress::Done;
        };
        if prey.is_none() {
            if self.target_of_order(lost).is_none() {
                return Progress::Done;
            }
            self.store.edit_order_state(unit.id, |state| state.prey = Some(lost));
        }
        self.head_for(unit, goal, None)
    }

    /// A unit that has been kept waiting is still owed a way past, but has its patience anew.
    pub(super) fn since_ms_for_a_new_goal(&self, unit: &Unit, old_ms: u64) -> u64 {
        let (now_ms, step_ms) = (self.store.globals.now_ms, unit.step_ms(self.store.settings()));
        let owed_ms = 3 * u64::from(step_ms).max(self.tick_ms());
        let is_under_way = old_ms > 0 && self.store.rules().finds_every_way;
        if is_under_way { old_ms.max(now_ms.saturating_sub(owed_ms)) } else { now_ms }
    }

    fn head_for(&mut self, unit: Unit, goal: Pos, target: Option<Unit>) -> Progress {
        let old = self.store.order_state(unit.id).filter(|state| state.goal != Some(goal));
        let is_new = old.is_some();
        if let Some(old) = old {
            let since_ms = self.since_ms_for_a_new_goal(&unit, old.since_ms);
            let keeps_detour =
                self.store.rules().finds_every_way && (old.goal.is_none() || old.serves(goal));
            self.store.edit_order_state(unit.id, |state| {
                (state.goal, state.since_ms, state.detours) = (Some(goal), since_ms, (0, 0));
                state.detour.retain(|_| keeps_detour);
            });
            self.paths.forget(&unit, goal);
        }
        self.walk(Walker { unit, goal, route: self.paths.route(&unit, goal), target, is_new })
    }
}
