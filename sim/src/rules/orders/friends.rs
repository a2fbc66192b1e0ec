//! The remedies in which friends make room for a walker, or let it through.

use smallvec::SmallVec;

use super::walker::{Obstacle, Progress, UNIT_WORK, Walker};
use crate::model::{Direction, Pos, Rect, Unit, UnitId};
use crate::nav::{Field, Verdict};
use crate::rules::ctx::Ctx;

/// The tiles that are looked at for a way into a crowd.
const PUSH_TILES: usize = 4_000;

/// The longest ring of friends, each waiting for the next, that is noticed.
const RING_UNITS: usize = 64;

/// How far a unit squeezes past friends: far enough to clear two of the largest.
const SQUEEZE_STEPS: usize = 12;

impl Ctx {
    /// Has a line of friends each take a step, so that the last fills a free tile that is nearer
    /// the goal than the walker's own. With no such tile, the walker has arrived.
    pub(super) fn push_in(&mut self, walker: &Walker, steps: u32) -> Progress {
        let (unit, mut nearby) = (walker.unit, std::mem::take(&mut self.nearby));
        let Some(field) = self.paths.field(walker.route()) else { return Progress::Waiting };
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
        self.nearby = nearby;
        self.crowd_work -= UNIT_WORK * judged as i64;
        let Some(mut line) = line else { return Progress::Done };
        line.push(unit.pos());
        let on = |cx: &mut Self, pos| cx.store.load_unit(cx.store.space().solid_at(pos)?);
        // Those at the far end go even if one behind them cannot yet, which brings the gap nearer.
        for pair in line.windows(2) {
            let Some(next) = on(self, pair[1]).filter(|next| self.may_step(next)) else {
                return Progress::Waiting;
            };
            if self.try_step(next, pair[1].ways_toward(pair[0])[0]).is_err() {
                return Progress::Done;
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
            self.crowd_work -= 2 * UNIT_WORK;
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
        let track =
            |(unit, way): &(Unit, Direction)| SmallVec::<[_; 4]>::from_elem(*way, unit.size.into());
        let nexts = || ring.iter().zip(ring.iter().cycle().skip(1));
        let lines_up = nexts().all(|(leg @ (unit, _), (next, _))| {
            let end = track(leg).into_iter().try_fold(unit.pos(), Pos::toward);
            let gains = |field: &Field| {
                field
                    .distance(next.pos())
                    .is_some_and(|there| Some(there) < field.distance(unit.pos()))
            };
            unit.size == next.size
                && end == Some(next.pos())
                && self.may_step(unit)
                && self.field_of(unit).is_none_or(gains)
        });
        if !lines_up || !ring.iter().all(|leg| self.may_pass(&leg.0, &track(leg))) {
            return false;
        }
        let units = ring.iter().map(|(unit, _)| self.still_there(unit));
        let Some(units) = units.collect::<Option<Vec<_>>>() else { return false };
        for unit in &units {
            self.store.put_unit(unit.id, Some(Unit { on_map: false, ..*unit }));
        }
        units.into_iter().zip(ring).for_each(|(unit, leg)| self.leap(unit, &track(leg)));
        true
    }

    /// Takes a unit down its field, past friends, to the first place with room. Large units wedge
    /// each other in a doorway, and cannot trade places with small ones.
    pub(super) fn squeeze(&mut self, walker: &Walker) -> bool {
        let (unit, mut track, mut pos) = (walker.unit, Vec::new(), walker.unit.pos());
        let others = |cx: &Self, pos| {
            let here = cx.store.space().solids_in(Rect::square(pos, unit.size));
            here.filter(|id| *id != unit.id).collect::<SmallVec<[UnitId; 16]>>()
        };
        let is_friend = |cx: &Self, id: &UnitId| {
            cx.store.unit(*id).is_some_and(|it| cx.classify(walker, &it) < Obstacle::Busy)
        };
        while track.is_empty() || !others(self, pos).is_empty() {
            self.crowd_work -= UNIT_WORK * i64::from(unit.size);
            let way = self.paths.field(walker.route()).and_then(|it| it.ways_down(pos).next());
            let Some((way, next)) = way.and_then(|way| Some((way, pos.toward(way)?))) else {
                return false;
            };
            track.push(way);
            pos = next;
            let is_open = self.store.space().has_ground(pos, unit.size);
            if !is_open
                || track.len() > SQUEEZE_STEPS
                || !others(self, pos).iter().all(|id| is_friend(self, id))
            {
                return false;
            }
        }
        let allowed = self.may_pass(&unit, &track)
            && self.store.space().has_ground(pos, unit.size)
            && others(self, pos).is_empty();
        self.still_there(&unit).filter(|_| allowed).map(|unit| self.leap(unit, &track)).is_some()
    }
}
