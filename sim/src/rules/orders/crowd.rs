//! One step of a unit toward its goal, and what it does when others are in the way.
//!
//! A field gives the ways that lead nearer. If a unit stands in each, what follows depends on what
//! that is. Every remedy leaves somebody nearer to their goal, so none can go on for ever.
//!
//! | In the way | Remedy |
//! | --- | --- |
//! | A friend on the move | Wait. Trade places if it is head-on, and else try to overtake. |
//! | A friend that is idle | Step round it, or else trade places. |
//! | A friend at rest by the same goal | Push into that crowd while it has room nearer the goal. |
//! | Anything else | Go round it. After a while, look for another way, and with none give up. |

use smallvec::SmallVec;

use super::friends::Squeeze;
use super::walker::{
    LONG_PATIENCE_MS, Obstacle, PATIENCE_MS, Progress, TILE_WORK, UNIT_WORK, Walker,
};
use crate::model::{Direction, Followers, Pos, Rect, Refusal, Unit};
use crate::nav::{Field, Verdict};
use crate::rules::ctx::Ctx;

/// How long a unit waits for its path under rules 1, whose searches can be stuck at their limit.
const PATH_PATIENCE_MS: u64 = 120_000;

/// The tiles that are looked at for a way round a friend, and round anything else.
const SIDESTEP_TILES: usize = 48;
const DETOUR_TILES: usize = 3_000;

/// After this many detours that got a unit no nearer, it tries no more until it is.
const DETOURS: u8 = 6;

impl Ctx {
    pub(super) fn walk(&mut self, walker: Walker) -> Progress {
        let Walker { unit, goal, route, .. } = walker;
        if !unit.solid && !self.store.space().has_ground(unit.pos(), unit.size) {
            return self.walk_out(unit, goal);
        }
        let since_ms = self.store.order_state(unit.id).map_or(0, |state| state.since_ms);
        let waited_ms = self.store.globals.now_ms.saturating_sub(unit.step_due_ms.max(since_ms));
        let steps = self.steps_left(&walker, waited_ms);
        let Some(state) = self.store.order_state(unit.id) else { return Progress::Waiting };
        // A group passes a waypoint as wide as it is, and does not file through one tile.
        let is_waypoint = state.orders.len() > 1 && walker.target.is_none();
        let crowd = || self.paths.field(route).map_or(0, |field| field.crowd());
        let near_enough =
            if is_waypoint { (crowd() / 2).isqrt() * u32::from(unit.size) } else { 0 };
        if steps.is_some_and(|steps| steps <= near_enough) {
            return Progress::Done;
        }
        if !self.may_step(&unit) {
            return Progress::Waiting;
        }
        if let Some(&next) = state.detour.last() {
            return self.keep_to_detour(unit, next);
        }
        let (Some(steps), Some(field)) = (steps, self.paths.field(route)) else {
            return done_if(waited_ms >= PATH_PATIENCE_MS && !self.store.rules().finds_every_way);
        };

        let mut obstacles = SmallVec::<[_; 4]>::new();
        for way in field.ways_down(unit.pos()).collect::<SmallVec<[_; 4]>>() {
            let to = unit.pos().toward(way).expect("a field keeps to the map");
            if !self.store.space().has_ground(to, unit.size) {
                continue;
            }
            match self.turn_and_step(unit, way) {
                Ok(()) => return Progress::Stepped,
                Err(Refusal::Blocked) => obstacles.extend(self.obstacle(&walker, way)),
                Err(Refusal::Busy) => return Progress::Waiting,
                Err(_) => obstacles.push((Obstacle::Standing, way, None)),
            }
        }
        obstacles.sort_by_key(|(obstacle, ..)| *obstacle);
        match self.still_there(&unit) {
            Some(unit) if !obstacles.is_empty() => {
                self.get_past(Walker { unit, ..walker }, steps, waited_ms, &obstacles)
            }
            Some(_) => {
                self.paths.restart(route, unit.pos());
                Progress::Waiting
            }
            None => Progress::Waiting,
        }
    }

    /// For a unit that is not solid, and is inside a wall or a building, where no path leads.
    fn walk_out(&mut self, unit: Unit, goal: Pos) -> Progress {
        if !self.may_step(&unit) {
            return Progress::Waiting;
        }
        let way = unit.pos().ways_toward(goal)[0];
        match (unit.pos() != goal).then(|| self.turn_and_step(unit, way)) {
            Some(Ok(())) => Progress::Stepped,
            Some(Err(Refusal::Busy)) => Progress::Waiting,
            _ => Progress::Done,
        }
    }

    fn keep_to_detour(&mut self, unit: Unit, next: Pos) -> Progress {
        let way = unit.pos().ways_toward(next)[0];
        let stepped = unit.pos().distance(next) == 1 && self.turn_and_step(unit, way).is_ok();
        self.store.edit_order_state(unit.id, |state| {
            state.detour.truncate(if stepped { state.detour.len().saturating_sub(1) } else { 0 });
        });
        if stepped { Progress::Stepped } else { Progress::Waiting }
    }

    pub(super) fn unit_ahead(&mut self, unit: &Unit, way: Direction) -> Option<Unit> {
        let ahead = Rect::square(unit.pos().toward(way)?, unit.size);
        let id = self.store.space().solids_in(ahead).find(|id| *id != unit.id)?;
        self.store.load_unit(id)
    }

    fn obstacle(&mut self, walker: &Walker, way: Direction) -> Option<Blocker> {
        let other = self.unit_ahead(&walker.unit, way)?;
        Some((self.classify(walker, &other), way, Some(other)))
    }

    /// The game's own units make way for each other only once they have been given an order, so
    /// that a monster does not move a shopkeeper.
    pub(super) fn classify(&self, walker: &Walker, other: &Unit) -> Obstacle {
        let state = self.store.order_state(other.id);
        let is_busy = state.is_some_and(|state| !state.orders.is_empty());
        let is_fighting = other.attack_due_ms >= self.store.globals.now_ms;
        let is_friend = !other.fixed
            && other.hp > 0
            && !self.is_frozen(other)
            && (other.owner.is_some() || state.is_some())
            && self.store.are_allies(walker.unit.owner, other.owner);
        let shares_goal = state.is_some_and(|it| it.goal == Some(walker.goal));
        match (is_friend && !is_fighting, is_busy) {
            (true, false) if shares_goal && walker.target.is_none() => Obstacle::Resting,
            (true, false) => Obstacle::Idle,
            (true, true) if shares_goal && self.paths.route(other, walker.goal) == walker.route => {
                Obstacle::Fellow
            }
            (true, true) => Obstacle::Crossing,
            _ if is_busy || is_fighting => Obstacle::Busy,
            _ => Obstacle::Standing,
        }
    }

    /// The field that a unit follows, unless it is idle.
    pub(super) fn field_of(&self, unit: &Unit) -> Option<&Field> {
        let goal = self.store.order_state(unit.id).filter(|it| !it.orders.is_empty())?.goal?;
        self.paths.field(self.paths.route(unit, goal))
    }

    fn get_past(
        &mut self,
        walker: Walker,
        steps: u32,
        waited_ms: u64,
        obstacles: &[Blocker],
    ) -> Progress {
        let unit = walker.unit;
        for &(obstacle, way, other) in obstacles {
            if let (Obstacle::Crossing, Some(other)) = (obstacle, other)
                && self.field_of(&other).is_some()
                && self.trade_places(unit, way, other)
            {
                return Progress::Stepped;
            }
        }
        let (obstacle, way, other) = obstacles[0];
        let (now_ms, step_ms) = (self.store.globals.now_ms, unit.step_ms(self.store.settings()));
        let step_ms = u64::from(step_ms).max(self.tick_ms());
        let may_clear = matches!(obstacle, Obstacle::Crossing | Obstacle::Fellow | Obstacle::Busy);
        if may_clear && waited_ms < step_ms
            || self.marching.work <= 0
            || self.store.order_state(unit.id).is_none_or(|state| now_ms < state.retry_ms)
            || self.still_there(&unit) != Some(unit)
        {
            return Progress::Waiting;
        }
        let is_plain = unit.size == 1 && other.is_none_or(|other| other.size == 1);
        let waited_steps = waited_ms / step_ms;
        let (progress, pause_ms) = match obstacle {
            Obstacle::Resting if !self.paths.cover(walker.route, steps) => {
                return Progress::Waiting;
            }
            Obstacle::Resting if is_plain => (self.push_in(&walker, steps), step_ms / 3),
            Obstacle::Resting => {
                let moved = self.go_round(&walker, steps, DETOUR_TILES)
                    || self.squeeze(&walker, 0) == Squeeze::Done;
                // Its way may be shut only by others who are still arriving.
                (stepped_or(moved, waited_steps >= 6), 2 * step_ms)
            }
            Obstacle::Idle => {
                let mut squeeze = Squeeze::Impossible;
                let moved = self.go_round(&walker, steps, SIDESTEP_TILES)
                    || other.is_some_and(|other| self.trade_places(unit, way, other))
                    || !is_plain && {
                        squeeze = self.squeeze(&walker, waited_steps);
                        squeeze == Squeeze::Done || self.go_round(&walker, steps, DETOUR_TILES)
                    };
                let gives_up = waited_ms >= PATIENCE_MS + step_ms && squeeze != Squeeze::Later;
                // Only the script keeps two small friends from trading places.
                let shut = unit.pos().toward(way).filter(|_| is_plain && steps > 1 && !moved);
                let goes_on =
                    gives_up && shut.is_some_and(|it| self.look_for_another_way(&walker, &[it]));
                (stepped_or(moved, gives_up && !goes_on), step_ms)
            }
            Obstacle::Crossing | Obstacle::Fellow => {
                let may_be_ring = obstacle == Obstacle::Crossing || !is_plain;
                let ring = if may_be_ring { self.ring_from(&walker, way) } else { None };
                let mut squeeze = Squeeze::Impossible;
                let moved = ring.as_ref().is_some_and(|ring| self.rotate(ring))
                    || self.go_round(&walker, steps, SIDESTEP_TILES)
                    || !is_plain && waited_steps >= 3 && {
                        squeeze = self.squeeze(&walker, waited_steps);
                        squeeze == Squeeze::Done
                    };
                let is_stuck = ring.is_some() && squeeze != Squeeze::Later;
                (stepped_or(moved, is_stuck && waited_ms >= LONG_PATIENCE_MS), 2 * step_ms)
            }
            Obstacle::Busy | Obstacle::Standing => {
                (self.get_past_a_stranger(&walker, steps, waited_ms, obstacles), 4 * step_ms)
            }
        };
        if progress == Progress::Waiting {
            self.store.edit_order_state(unit.id, |state| state.retry_ms = now_ms + pause_ms);
        }
        progress
    }

    /// The same for what makes no way.
    fn get_past_a_stranger(
        &mut self,
        walker: &Walker,
        steps: u32,
        waited_ms: u64,
        obstacles: &[Blocker],
    ) -> Progress {
        let is_busy = obstacles[0].0 == Obstacle::Busy;
        if !is_busy && steps == 1 && walker.target.is_none() {
            return Progress::Done;
        }
        let refused = obstacles.iter().filter(|(.., other)| other.is_none());
        let refused: Vec<_> = refused.filter_map(|it| walker.unit.pos().toward(it.1)).collect();
        // It waits once. If the next way is shut in the same manner, it looks on at once.
        let has_waited = match walker.route.2 {
            Followers::All => false,
            Followers::Army(_) => !is_busy && refused.is_empty(),
            Followers::Unit(_) => !is_busy,
        };
        // In a fight, there is soon a nearer target or none.
        let tiles =
            if walker.target.is_some() && is_busy { 4 * SIDESTEP_TILES } else { DETOUR_TILES };
        if !has_waited && self.go_round(walker, steps, tiles) {
            return Progress::Stepped;
        }
        let patience_ms = if is_busy { LONG_PATIENCE_MS } else { PATIENCE_MS };
        if (has_waited || waited_ms >= patience_ms) && self.look_for_another_way(walker, &refused) {
            return Progress::Waiting;
        }
        done_if(waited_ms >= patience_ms)
    }

    /// Looks for a way over free tiles to one that is nearer the goal, or in range of the target.
    /// Says whether the unit took its first step.
    fn go_round(&mut self, walker: &Walker, steps: u32, tiles: usize) -> bool {
        let Some(unit) = self.still_there(&walker.unit) else { return false };
        let detours = match self.store.order_state(unit.id).map(|state| state.detours) {
            Some((best, DETOURS..)) if steps >= best => return false,
            Some((best, count @ 1..)) if steps >= best => (best, count + 1),
            _ => (steps, 1),
        };
        let Some(field) = self.paths.field(walker.route) else { return false };
        let (space, range) = (self.store.space(), unit.range(self.store.settings()).into());
        let judge = |pos: Pos| {
            let area = Rect::square(pos, unit.size);
            let is_nearer = field.distance(pos).is_some_and(|there| there < steps);
            let is_free = area.tiles().all(|it| space.is_free(it) || unit.footprint().contains(it));
            if !is_free || field.avoided().contains(&pos) {
                Verdict::Closed
            } else if is_nearer && unit.pos().distance(pos) == 1 {
                // It has just been refused that step.
                Verdict::Closed
            } else if is_nearer || walker.target.is_some_and(|it| it.footprint().gap(area) <= range)
            {
                Verdict::Found
            } else {
                Verdict::Open
            }
        };
        let ways = unit.pos().ways_toward(walker.goal);
        let (detour, judged) = self.marching.nearby.search(unit.pos(), ways, tiles, judge);
        self.marching.work -= UNIT_WORK + TILE_WORK * judged as i64 * i64::from(unit.size);
        let Some((next, detour)) = detour.and_then(|it| Some((*it.last()?, it))) else {
            return false;
        };
        self.store
            .edit_order_state(unit.id, |state| (state.detour, state.detours) = (detour, detours));
        self.keep_to_detour(unit, next) == Progress::Stepped
    }
}

/// What is in one of a walker's ways.
type Blocker = (Obstacle, Direction, Option<Unit>);

fn done_if(gives_up: bool) -> Progress {
    if gives_up { Progress::Done } else { Progress::Waiting }
}

fn stepped_or(stepped: bool, gives_up: bool) -> Progress {
    if stepped { Progress::Stepped } else { done_if(gives_up) }
}
