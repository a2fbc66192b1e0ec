//! The remedies in which friends make room for a walker, or let it through.

use super::leap::Leap;
use super::walker::{Obstacle, Progress, UNIT_WORK, Walker};
use crate::model::{Direction, Pos, Rect, Refusal, Unit};
use crate::nav::{Field, Verdict};
use crate::rules::ctx::Ctx;

/// The tiles that are looked at for a way into a crowd.
const PUSH_TILES: usize = 4_000;

/// The longest ring of friends, each waiting for the next, that is noticed.
const RING_UNITS: usize = 64;

/// How far a unit squeezes past friends: far enough to clear two of the largest.
const SQUEEZE_STEPS: u64 = 12;

/// It goes further once it has waited for as long as that would take, up to this far.
const LONG_SQUEEZE_STEPS: u64 = 256;

/// What came of trying to squeeze past friends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Squeeze {
    Done,
    /// There are more of them than it can pass yet.
    Later,
    Impossible,
}

impl Ctx {
    /// Has a line of friends each take a step, so that the last fills a free tile that is nearer
    /// the goal than the walker's own. With no such tile, the walker has arrived.
    pub(super) fn push_in(&mut self, walker: &Walker, steps: u32) -> Progress {
        let (unit, mut nearby) = (walker.unit, std::mem::take(&mut self.marching.nearby));
        let Some(field) = self.paths.field(walker.route) else { return Progress::Waiting };
        let space = self.store.space();
        let gives_way = |other: Unit| {
            let obstacle = self.classify(walker, &other);
            other.size == 1
                && matches!(obstacle, Obstacle::Resting | Obstacle::Idle | Obstacle::Fellow)
        };
        let judge = |pos| match space.solid_at(pos) {
            Some(other) if self.store.unit(other).is_some_and(gives_way) => Verdict::Open,
            None if space.is_free(pos) && field.distance(pos).is_some_and(|it| it < steps) => {
                Verdict::Found
            }
            _ => Verdict::Closed,
        };
        let (line, judged) =
            nearby.search(unit.pos(), unit.pos().ways_toward(walker.goal), PUSH_TILES, judge);
        self.marching.nearby = nearby;
        self.marching.work -= UNIT_WORK * judged as i64;
        let Some(mut line) = line else { return Progress::Done };
        line.push(unit.pos());
        let on = |cx: &mut Self, pos| cx.store.load_unit(cx.store.space().solid_at(pos)?);
        // Those at the far end go even if one behind them cannot yet, which brings the gap nearer.
        for pair in line.windows(2) {
            let Some(next) = on(self, pair[1]).filter(|next| self.may_step(next)) else {
                return Progress::Waiting;
            };
            match self.turn_and_step(next, pair[1].ways_toward(pair[0])[0]) {
                Ok(()) => {}
                Err(Refusal::Busy) => return Progress::Waiting,
                Err(_) => return Progress::Done,
            }
        }
        Progress::Stepped
    }

    /// The friends that each wait for the next, if the last of them waits for the walker.
    pub(super) fn ring_from(
        &mut self,
        walker: &Walker,
        way: Direction,
    ) -> Option<Vec<(Unit, Direction)>> {
        let mut ring = vec![(walker.unit, way)];
        while ring.len() <= RING_UNITS {
            self.marching.work -= 2 * UNIT_WORK;
            let (last, way) = ring[ring.len() - 1];
            let next = self.unit_ahead(&last, way)?;
            if ring.iter().any(|(unit, _)| unit.id == next.id) {
                return (next.id == walker.unit.id).then_some(ring);
            }
            matches!(self.classify(walker, &next), Obstacle::Crossing | Obstacle::Fellow)
                .then_some(())?;
            ring.push((next, self.field_of(&next)?.ways_down(next.pos()).next()?));
        }
        None
    }

    /// Moves each unit to the place of the next, and the last to that of the first, all at once.
    /// They must be of one size and line up, and each that has a goal must get nearer to it.
    pub(super) fn rotate(&mut self, ring: &[(Unit, Direction)]) -> bool {
        let leaps = ring.iter().map(|(unit, way)| Leap::straight(*unit, *way));
        self.take_each_others_places(&leaps.collect::<Vec<_>>())
    }

    /// The same for two that meet. Large ones need not line up.
    pub(super) fn trade_places(&mut self, unit: Unit, way: Direction, other: Unit) -> bool {
        if !self.store.rules().finds_every_way || unit.size == 1 || unit.size != other.size {
            return self.rotate(&[(unit, way), (other, way.opposite())]);
        }
        // Their footprints touch, so there is ground for this or for none of the ways between them.
        let (mut there, mut pos) = (Leap { unit, track: Default::default() }, unit.pos());
        while pos != other.pos() {
            let leads_there = |to: &Pos| {
                to.distance(other.pos()) < pos.distance(other.pos())
                    && self.store.space().has_ground(*to, unit.size)
            };
            let step = |way| Some((way, pos.toward(way).filter(leads_there)?));
            let Some((way, to)) = pos.ways_toward(other.pos()).into_iter().find_map(step) else {
                return false;
            };
            there.track.push(way);
            pos = to;
        }
        let track = there.track.iter().rev().map(|way| way.opposite()).collect();
        self.take_each_others_places(&[there, Leap { unit: other, track }])
    }

    fn take_each_others_places(&mut self, leaps: &[Leap]) -> bool {
        let nexts = leaps.iter().map(|leap| leap.unit).cycle().skip(1);
        let lines_up = leaps.iter().zip(nexts).all(|(leap @ Leap { unit, .. }, next)| {
            let gains = |field: &Field| {
                field
                    .distance(next.pos())
                    .is_some_and(|there| Some(there) < field.distance(unit.pos()))
            };
            unit.size == next.size
                && leap.end() == Some(next.pos())
                && self.may_step(unit)
                && self.field_of(unit).is_none_or(gains)
        });
        lines_up && self.leap_together(leaps)
    }

    /// Takes a unit down its field, past friends, to the first place with room. Large units wedge
    /// each other in a doorway, and cannot trade places with small ones.
    pub(super) fn squeeze(&mut self, walker: &Walker, waited_steps: u64) -> Squeeze {
        let (unit, mut pos) = (walker.unit, walker.unit.pos());
        let most =
            if self.store.rules().finds_every_way { LONG_SQUEEZE_STEPS } else { SQUEEZE_STEPS };
        let reach = waited_steps.clamp(SQUEEZE_STEPS, most);
        let mut leap = Leap { unit, track: Default::default() };
        loop {
            self.marching.work -= UNIT_WORK * i64::from(unit.size);
            let way = self.paths.field(walker.route).and_then(|it| it.ways_down(pos).next());
            let Some((way, next)) = way.and_then(|way| Some((way, pos.toward(way)?))) else {
                return Squeeze::Impossible;
            };
            leap.track.push(way);
            pos = next;
            let others = || {
                let here = self.store.space().solids_in(Rect::square(pos, unit.size));
                here.filter(|id| *id != unit.id).filter_map(|id| self.store.unit(id))
            };
            if !self.store.space().has_ground(pos, unit.size)
                || others().any(|other| self.classify(walker, &other) >= Obstacle::Busy)
            {
                return Squeeze::Impossible;
            } else if leap.track.len() as u64 > reach {
                return if reach < most { Squeeze::Later } else { Squeeze::Impossible };
            } else if others().next().is_none() {
                break;
            }
        }
        if self.leap_together(&[leap]) { Squeeze::Done } else { Squeeze::Impossible }
    }
}
