//! Keeping a unit's search true: it is ready for the unit's next step, takes in a way that has
//! opened, and leaves out one that the unit has found shut.

use std::collections::BTreeSet;

use super::walker::{Obstacle, PATIENCE_MS, UNIT_WORK, Walker};
use crate::model::limits::SEARCH_WORK;
use crate::model::{Followers, Pos, Rect, Unit, UnitId};
use crate::rules::ctx::Ctx;

/// Searches are reviewed at most this many times a second.
const REVIEWS_PER_S: u16 = 2;

/// And so seldom that doing them all again would take one part in so many of the ticks' work.
const REVIEW_SHARE: u64 = 8;

/// A unit that finds its way held takes note of those who stand within so many tiles of it.
const SURVEY_TILES: u16 = 8;

impl Ctx {
    /// Half of a tick's work is for the units' turns. The rest is shared out after them.
    pub(super) fn begin_searches(&mut self, work: i64) {
        (self.marching.work, self.marching.is_review) = (work / 2, false);
        if self.store.rules().finds_every_way {
            let (done, rate) = (self.paths.work(), self.store.settings().tick_rate);
            let least = u64::from(rate / REVIEWS_PER_S).max(1);
            let period =
                least * (1 + REVIEW_SHARE * done / work as u64 / least).next_power_of_two();
            self.marching.is_review = self.store.globals.tick.0.is_multiple_of(period);
            self.marching.room = SEARCH_WORK.saturating_sub(done);
        }
    }

    /// The steps that a unit has left, if its search has got that far.
    pub(super) fn steps_left(&mut self, walker: &Walker, waited_ms: u64) -> Option<u32> {
        let Walker { unit, goal, route, is_new, .. } = *walker;
        let steps = self.paths.follow(&unit, route, is_new);
        if !self.store.rules().finds_every_way {
            return steps;
        }
        // It must not stop short because of what is no longer so, nor wait for a restless map.
        let stops_short = steps == Some(0) && unit.pos() != goal && waited_ms < PATIENCE_MS;
        let is_due = stops_short || is_new || self.marching.is_review;
        if steps.is_some() && !(is_due && self.review(walker, stops_short || is_new)) {
            return steps;
        }
        // Else a unit would lose a tick whenever its goal changed.
        if self.may_step(&unit) {
            let work = i64::from(self.store.settings().path_work);
            let left = ((self.marching.work - work / 8).max(0) as u64).min(self.marching.room);
            let done = self.paths.hurry(route, self.store.space(), work as u64 / 4, left);
            self.marching.work -= done as i64;
            self.marching.room = self.marching.room.saturating_sub(done);
        }
        self.paths.field(route)?.distance(unit.pos())
    }

    /// Starts a search again if it is outdated, and says whether it was.
    fn review(&mut self, walker: &Walker, is_urgent: bool) -> bool {
        let Walker { unit, route, .. } = *walker;
        let Some(field) = self.paths.field(route) else { return false };
        let is_outdated = field.may_miss_a_way(unit.pos());
        let is_first = self.paths.is_first(route, unit.id);
        if matches!(route.2, Followers::Army(_))
            && (is_first || is_urgent && self.marching.work > 0)
        {
            let is_held = |pos: &&Pos| {
                self.store
                    .space()
                    .solids_in(Rect::square(**pos, unit.size))
                    .any(|id| self.holds_its_ground(walker, id).is_some())
            };
            let held: BTreeSet<_> = field.avoided().iter().filter(is_held).copied().collect();
            self.marching.work -= UNIT_WORK * field.avoided().len() as i64;
            if held.len() < field.avoided().len() {
                return self.paths.avoid(route, &unit, held);
            }
        }
        if is_outdated {
            self.paths.restart(route, unit.pos());
        }
        is_outdated
    }

    fn holds_its_ground(&self, walker: &Walker, id: UnitId) -> Option<Unit> {
        let is_target = walker.target.is_some_and(|target| target.id == id);
        let other =
            self.store.unit(id).filter(|it| id != walker.unit.id && !is_target && !it.fixed);
        other.filter(|other| self.classify(walker, other) >= Obstacle::Busy)
    }

    /// Gives a unit a search that avoids what it has found in its way: the places that the script has
    /// `refused` it, or else the units round it that make no way. Says whether any of that is news.
    pub(super) fn look_for_another_way(&mut self, walker: &Walker, refused: &[Pos]) -> bool {
        let Walker { unit, route: (goal, size, followers), .. } = *walker;
        let field = self.paths.field(walker.route).filter(|_| self.store.rules().finds_every_way);
        let Some(known) = field.map(|field| field.avoided()) else { return false };
        let mut avoided = known.clone();
        avoided.extend(refused);
        if refused.is_empty() {
            let around = self.store.space().solids_in(unit.footprint().grow(SURVEY_TILES));
            for other in around.filter_map(|id| self.holds_its_ground(walker, id)) {
                // Each place at which the unit would overlap it.
                let area = other.footprint();
                let min = area.grow(u16::from(size) - 1).min;
                avoided.extend(Rect { min, ..area }.tiles());
            }
        }
        self.marching.work -= UNIT_WORK * avoided.len() as i64;
        let followers = match followers {
            Followers::All | Followers::Army(_) if refused.is_empty() => {
                Followers::Army(unit.owner)
            }
            _ => Followers::Unit(unit.id),
        };
        avoided.len() > known.len() && self.paths.avoid((goal, size, followers), &unit, avoided)
    }
}
