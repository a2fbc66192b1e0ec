//! Carrying out orders: whom a unit fights, and which tile it makes for.

use super::walker::{Progress, Walker};
use crate::model::{Event, Hook, Order, OrderState, Player, Pos, Refusal, Task, Unit, UnitId};
use crate::rules::ctx::Ctx;

/// The steps that a unit takes in one tick, however fast it is.
const STEPS_PER_TICK: usize = 4;

/// A unit on an attack-move looks round this many times a second.
const LOOKS_PER_S: u16 = 2;

/// Of the enemies that it finds, `can_attack` is asked about this many, nearest first.
const CANDIDATES: usize = 4;

/// It lets its prey go when that is this many times `attack.seek_range` away by foot.
const LEASH: u32 = 4;

/// And then it chases nobody for this long.
const CALM_MS: u64 = 3_000;

impl Ctx {
    /// Gives each unit with orders its turn, and then the searches that they wait for theirs.
    pub(in crate::rules) fn run_orders(&mut self) {
        let work = i64::from(self.store.settings().path_work);
        self.crowd_work = work / 2;
        for id in self.store.busy_units() {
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
        self.paths.search(self.store.space(), (work - work / 2 + self.crowd_work.max(0)) as u64);
    }

    /// Whether a unit is between two steps of a plain walk, as most are on most ticks. It then has
    /// nothing to do but to keep its search from being dropped.
    fn only_waits(&mut self, id: UnitId) -> Option<bool> {
        let state = self.store.order_state(id).filter(|it| it.prey.is_none())?;
        let goal = match state.orders[..] {
            [Order::Move(goal)] => goal,
            [Order::AttackMove(goal)] if !self.is_time_to_look(id) => goal,
            _ => return None,
        };
        (state.goal == Some(goal)).then_some(())?;
        let unit = self.store.load_unit(id).filter(|it| it.pos() != goal && !self.may_step(it))?;
        Some(self.paths.keep((goal, unit.size), id))
    }

    fn is_time_to_look(&self, id: UnitId) -> bool {
        let period = u64::from(self.store.settings().tick_rate / LOOKS_PER_S).max(1);
        (self.store.globals.tick.0 + id.0).is_multiple_of(period)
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
        let target = target.and_then(|id| self.store.load_unit(id));
        let target = target.filter(|it| it.on_map && it.hp > 0);
        // `can_attack` may have changed anything by now.
        let unit = self
            .store
            .load_unit(id)
            .filter(|it| it.hp > 0 && !self.is_sheltered(it) && self.is_under(id, order));
        let Some(unit) = unit else { return false };
        let progress = match (target, order) {
            (Some(target), _) if self.is_in_range(&unit, &target) => self.fight(unit, target),
            _ if unit.fixed => Progress::Done,
            (Some(target), _) => self.chase(unit, target, order),
            (None, Order::Move(goal) | Order::AttackMove(goal)) => self.head_for(unit, goal, None),
            (None, _) => Progress::Done,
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
            *state = OrderState { unit: id, orders, goal, ..OrderState::default() };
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

    fn chase(&mut self, unit: Unit, target: Unit, order: Order) -> Progress {
        // From afar, where the target lately was will do, and saves a new search at its every step.
        let (now, gap) = (target.footprint().middle(), unit.footprint().gap(target.footprint()));
        let lately = self.store.order_state(unit.id).and_then(|state| state.goal);
        let goal = lately.filter(|it| it.distance(now) <= gap / 4).unwrap_or(now);
        let field = self.paths.field((goal, unit.size));
        let leash = LEASH * u32::from(self.store.settings().seek_range);
        let steps = field.and_then(|field| field.distance(unit.pos())).unwrap_or(0);
        if order != Order::Attack(target.id) && steps.max(gap) > leash {
            return Progress::Done;
        }
        self.head_for(unit, goal, Some(target))
    }

    fn head_for(&mut self, unit: Unit, goal: Pos, target: Option<Unit>) -> Progress {
        let is_new = self.store.order_state(unit.id).is_some_and(|state| state.goal != Some(goal));
        if is_new {
            let now_ms = self.store.globals.now_ms;
            self.store.edit_order_state(unit.id, |state| {
                (state.goal, state.since_ms) = (Some(goal), now_ms);
                (state.detour, state.detours) = Default::default();
            });
        }
        self.walk(Walker { unit, goal, target, is_new })
    }

    /// The enemy that a unit on an attack-move is after. It keeps to one that it can hit, and else
    /// takes the nearest each time that it looks round.
    fn choose_prey(&mut self, id: UnitId, may_look: bool) -> Option<UnitId> {
        let &OrderState { prey: old, goal, calm_ms, .. } = self.store.order_state(id)?;
        let alive = old.and_then(|id| self.store.load_unit(id)).filter(|it| it.on_map && it.hp > 0);
        let is_time = may_look && self.is_time_to_look(id)
            || goal.is_none() && old.is_none()
            || old.is_some() && alive.is_none();
        if !is_time {
            return old;
        }
        let unit = self.store.load_unit(id)?;
        if alive.is_some_and(|prey| self.is_in_range(&unit, &prey)) {
            return old;
        }
        let (settings, globals) = (self.store.settings(), &self.store.globals);
        let (range, is_calm) = (unit.range(settings), globals.now_ms < calm_ms);
        let area = unit.footprint().grow(range.max(settings.seek_range).into());
        let mut enemies = Vec::new();
        // Most of those round a soldier are of its own army, whose list is quicker to read than they are.
        let army = unit.owner.and_then(|it| self.store.player(it)).map_or(&[][..], Player::units);
        let is_ours = |id: &UnitId| {
            let guess =
                army.first().and_then(|first| army.get(id.0.wrapping_sub(first.0) as usize));
            guess == Some(id) || army.binary_search(id).is_ok()
        };
        let others = self.store.space().solids_in(area).filter(|it| !is_ours(it));
        for other in others.collect::<smallvec::SmallVec<[_; 128]>>() {
            let other = self.store.load_unit(other)?;
            if other.hp > 0 && !self.store.are_allies(unit.owner, other.owner) {
                enemies.push((unit.footprint().gap(other.footprint()), other.id));
            }
        }
        enemies.retain(|(gap, _)| !is_calm || *gap <= range.into());
        enemies.sort_unstable();
        enemies.dedup();
        let new = enemies.into_iter().take(CANDIDATES).map(|(_, enemy)| enemy).find(|enemy| {
            [id, *enemy].iter().all(|id| self.store.load_unit(*id).is_some())
                && self.ask(Hook::CanAttack, || [id.into(), (*enemy).into()]).is_ok()
        });
        let new = new.or(alive.map(|prey| prey.id));
        if new != old {
            self.store.edit_order_state(id, |state| state.prey = new);
        }
        new
    }
}
