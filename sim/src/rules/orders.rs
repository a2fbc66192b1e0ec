//! Giving orders, and carrying them out: whom a unit fights, and which tile it makes for.

use super::{Outcome, Rules, Sequel};
use crate::limits::QUEUED_ORDERS;
use crate::records::Errand;
use crate::script::Hook;
use crate::{Event, Order, Orders, Player, PlayerId, Pos, Refusal, Unit, UnitId};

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

/// What came of a unit's turn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    Stepped,
    Waiting,
    /// It is at its goal, or can get no nearer.
    Done,
}

/// A unit on its way.
#[derive(Clone, Copy)]
pub(super) struct Walker {
    pub(super) unit: Unit,
    pub(super) goal: Pos,
    /// What it is walking up to, to attack.
    pub(super) target: Option<Unit>,
    /// Whether it has had this goal for less than a tick.
    pub(super) is_new: bool,
}

impl Rules {
    /// Units that have gone are passed over: they may have died while the order was on its way.
    pub(super) fn order_as(&mut self, player: PlayerId, orders: &Orders) -> Outcome {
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
        let kept = self.store.errand(unit.id).filter(|it| queued && !it.orders.is_empty());
        let mut errand = kept.cloned().unwrap_or(Errand { unit: unit.id, ..Errand::default() });
        match order {
            Order::Stop if queued => return Ok(()),
            Order::Stop => {}
            Order::Move(_) | Order::AttackMove(_) if unit.fixed => return Err(Refusal::Blocked),
            Order::Move(to) | Order::AttackMove(to) if !self.store.map().bounds().contains(to) => {
                return Err(Refusal::BadValue);
            }
            Order::Attack(target) if target == unit.id => return Err(Refusal::BadValue),
            _ if errand.orders.len() >= QUEUED_ORDERS => return Err(Refusal::BadValue),
            _ => errand.orders.push(order),
        }
        self.store.put_errand(unit.id, Some(errand));
        Ok(())
    }

    /// Gives each unit with orders its turn, and then the searches that they wait for theirs.
    pub(super) fn march(&mut self) {
        let work = i64::from(self.store.settings().path_work);
        self.crowd.begin_tick(work / 2);
        for id in self.store.busy_units() {
            self.work += 4;
            if self.only_waits(id) == Some(true) {
                continue;
            }
            for turn in 0..STEPS_PER_TICK {
                let stepped = self.store.globals.stage.is_playing() && self.carry_on(id, turn == 0);
                self.run_sequels();
                if !stepped || !self.store.load_unit(id).is_some_and(|it| self.may_step(&it)) {
                    break;
                }
            }
        }
        self.store.search_paths((work - work / 2 + self.crowd.work_left().max(0)) as u64);
    }

    /// Whether a unit is between two steps of a plain walk, as most are on most ticks. It then has
    /// nothing to do but to keep its search from being dropped.
    fn only_waits(&mut self, id: UnitId) -> Option<bool> {
        let errand = self.store.errand(id).filter(|it| it.prey.is_none())?;
        let goal = match errand.orders[..] {
            [Order::Move(goal)] => goal,
            [Order::AttackMove(goal)] if !self.is_time_to_look(id) => goal,
            _ => return None,
        };
        (errand.goal == Some(goal)).then_some(())?;
        let unit = self.store.load_unit(id).filter(|it| it.pos() != goal && !self.may_step(it))?;
        Some(self.store.paths.keep((goal, unit.size), id))
    }

    fn is_time_to_look(&self, id: UnitId) -> bool {
        let period = u64::from(self.store.settings().tick_rate / LOOKS_PER_S).max(1);
        (self.store.globals.tick.0 + id.0).is_multiple_of(period)
    }

    /// Says whether the unit stepped.
    fn carry_on(&mut self, id: UnitId, may_look: bool) -> bool {
        let Some(&order) = self.store.errand(id).and_then(|it| it.orders.first()) else {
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
        let unit = self.store.load_unit(id).filter(|it| it.hp > 0 && self.is_under(id, order));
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
                self.store.edit_errand(id, |it| (it.prey, it.calm_ms) = (None, calm_ms));
            }
            (Progress::Done, _) => self.finish(id, order),
            _ => {}
        }
        progress == Progress::Stepped
    }

    fn is_under(&self, id: UnitId, order: Order) -> bool {
        self.store.errand(id).is_some_and(|errand| errand.orders.first() == Some(&order))
    }

    /// An arrival waits for a tick that can afford its hook.
    fn finish(&mut self, id: UnitId, order: Order) {
        let arrives = matches!(order, Order::Move(_) | Order::AttackMove(_));
        let is_heard = arrives && self.has(Hook::Arrived);
        if !self.is_under(id, order) || is_heard && !self.can_afford_a_hook() {
            return;
        }
        self.store.edit_errand(id, |errand| {
            let orders = errand.orders.drain(1..).collect::<smallvec::SmallVec<_>>();
            let goal = errand.goal.filter(|_| arrives && orders.is_empty());
            *errand = Errand { unit: id, orders, goal, ..Errand::default() };
        });
        self.events.extend(arrives.then_some(Event::Arrived(id)));
        if is_heard {
            self.then(Sequel::Arrived(id));
        }
    }

    fn fight(&mut self, unit: Unit, target: Unit) -> Progress {
        if !self.is_due(unit.attack_due_ms) {
            return Progress::Waiting;
        }
        let nearest = target.footprint().nearest_to(unit.pos());
        let facing = unit.footprint().nearest_to(nearest).ways_toward(nearest)[0];
        self.store.put_unit(unit.id, Some(Unit { facing, ..unit }));
        self.strike(unit, Some(target.id)).map_or(Progress::Done, |()| Progress::Waiting)
    }

    fn chase(&mut self, unit: Unit, target: Unit, order: Order) -> Progress {
        // From afar, where the target lately was will do, and saves a new search at its every step.
        let (now, gap) = (target.footprint().middle(), unit.footprint().gap(target.footprint()));
        let lately = self.store.errand(unit.id).and_then(|errand| errand.goal);
        let goal = lately.filter(|it| it.distance(now) <= gap / 4).unwrap_or(now);
        let field = self.store.paths.field((goal, unit.size));
        let leash = LEASH * u32::from(self.store.settings().seek_range);
        let steps = field.and_then(|field| field.distance(unit.pos())).unwrap_or(0);
        if order != Order::Attack(target.id) && steps.max(gap) > leash {
            return Progress::Done;
        }
        self.head_for(unit, goal, Some(target))
    }

    fn head_for(&mut self, unit: Unit, goal: Pos, target: Option<Unit>) -> Progress {
        let is_new = self.store.errand(unit.id).is_some_and(|errand| errand.goal != Some(goal));
        if is_new {
            let now_ms = self.store.globals.now_ms;
            self.store.edit_errand(unit.id, |errand| {
                (errand.goal, errand.since_ms) = (Some(goal), now_ms);
                (errand.detour, errand.detours) = Default::default();
            });
        }
        self.walk(Walker { unit, goal, target, is_new })
    }

    /// The enemy that a unit on an attack-move is after. It keeps to one that it can hit, and else
    /// takes the nearest each time that it looks round.
    fn choose_prey(&mut self, id: UnitId, may_look: bool) -> Option<UnitId> {
        let &Errand { prey: old, goal, calm_ms, .. } = self.store.errand(id)?;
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
            self.store.edit_errand(id, |errand| errand.prey = new);
        }
        new
    }
}
