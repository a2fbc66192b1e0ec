//! The moves that orders make: a step with its turn, and leaps of several steps at once, by which
//! friends get past each other.

use smallvec::SmallVec;

use crate::model::{Direction, Event, Hook, Pos, Rect, Refusal, Unit};
use crate::rules::ctx::{Ctx, Outcome};

/// A unit, and the steps that it is to take.
pub(super) struct Leap {
    pub(super) unit: Unit,
    pub(super) track: SmallVec<[Direction; 8]>,
}

impl Leap {
    pub(super) fn straight(unit: Unit, way: Direction) -> Self {
        Self { unit, track: SmallVec::from_elem(way, unit.size.into()) }
    }

    /// Each step, with the place that it leads to.
    pub(super) fn steps(&self) -> impl Iterator<Item = (Direction, Pos)> {
        self.track.iter().scan(self.unit.pos(), |pos, way| {
            *pos = pos.toward(*way)?;
            Some((*way, *pos))
        })
    }

    pub(super) fn end(&self) -> Option<Pos> {
        self.track.iter().copied().try_fold(self.unit.pos(), Pos::toward)
    }
}

impl Ctx {
    /// `can_step` sees the unit facing the way that it would go, as it does for a step by hand.
    #[inline]
    pub(super) fn turn_and_step(&mut self, unit: Unit, way: Direction) -> Outcome {
        if unit.facing == way || !self.has(Hook::CanStep) || !self.store.rules().orders_obey_rules {
            return self.try_step(unit, way);
        }
        let Some(old) = self.still_there(&unit) else { return Err(Refusal::Forbidden) };
        let turned = Unit { facing: way, ..old };
        self.target(&turned, way)?;
        self.store.put_unit(unit.id, Some(turned));
        self.try_step(turned, way).inspect_err(|_| {
            // One that tries each way in turn does not spin.
            if let Some(now) = self.store.load_unit(unit.id).filter(|it| it.facing == way) {
                self.store.put_unit(unit.id, Some(Unit { facing: old.facing, ..now }));
            }
        })
    }

    /// Takes all the leaps at once, or none. Each unit then waits for as long as its steps take.
    pub(super) fn leap_together(&mut self, leaps: &[Leap]) -> bool {
        if !self.store.rules().orders_obey_rules {
            return leaps.iter().all(|leap| self.ask_from_the_start(leap))
                && (leaps.iter().map(|leap| self.still_there(&leap.unit)).collect::<Option<_>>())
                    .is_some_and(|units| self.land(leaps, units));
        }
        // What `can_step` did for a leap that is not taken, such as using up a key, is undone.
        let mut failures = Vec::new();
        let outcome = self.atomically(|cx| {
            let earlier = cx.events.len();
            let units = leaps.iter().map(|leap| cx.ask_along_the_way(leap));
            if units.collect::<Option<_>>().is_some_and(|units| cx.land(leaps, units)) {
                return Ok(());
            }
            let events = cx.events.drain(earlier..);
            failures.extend(events.filter(|event| matches!(event, Event::ScriptFailed(_))));
            Err(Refusal::Busy)
        });
        self.events.append(&mut failures);
        outcome.is_ok()
    }

    /// Rules 1 asks about each step while the unit stands and faces as it did.
    fn ask_from_the_start(&mut self, leap: &Leap) -> bool {
        leap.steps().all(|(_, to)| {
            self.still_there(&leap.unit).is_some() && self.ask_can_step(&leap.unit, to).is_ok()
        })
    }

    /// Asks about each step with the unit where it would take it from, which is off the map if that
    /// is among others. Gives the unit as the script has left it, if that is still there.
    fn ask_along_the_way(&mut self, leap: &Leap) -> Option<Unit> {
        let (id, mut from) = (leap.unit.id, leap.unit.pos());
        self.expect_to_afford_a_step(&leap.unit).ok()?;
        let mut unit = self.still_there(&leap.unit)?;
        let has_hook = self.has(Hook::CanStep);
        for (facing, to) in leap.steps().filter(|_| has_hook) {
            let asked = Unit { facing, on_map: from == leap.unit.pos(), ..unit.at(from) };
            self.store.put_unit(id, Some(asked));
            self.ask_can_step(&asked, to).ok()?;
            (unit, from) = (self.still_there(&asked)?, to);
        }
        Some(unit)
    }

    /// Moves the units, unless the script has taken their room or changed them meanwhile.
    fn land(&mut self, leaps: &[Leap], units: Vec<Unit>) -> bool {
        let space = self.store.space();
        let has_room = |leap: &Leap| {
            leap.end().is_some_and(|end| {
                let mut there = space.solids_in(Rect::square(end, leap.unit.size));
                space.has_ground(end, leap.unit.size)
                    && there.all(|id| units.iter().any(|unit| unit.id == id))
            })
        };
        if !leaps.iter().all(has_room) || units.iter().any(|it| self.store.unit(it.id) != Some(*it))
        {
            return false;
        }
        for unit in &units {
            self.store.put_unit(unit.id, Some(Unit { on_map: false, ..*unit }));
        }
        for (unit, leap) in units.into_iter().zip(leaps) {
            let (facing, end) = leap.steps().last().expect("a leap has a step");
            let wait_ms = u64::from(unit.step_ms(self.store.settings())) * leap.track.len() as u64;
            let step_due_ms = unit.step_due_ms.max(self.store.globals.now_ms) + wait_ms;
            if self.store.rules().orders_obey_rules {
                let crossed = leap.steps().take(leap.track.len() - 1);
                crossed.for_each(|(_, to)| self.report_step(&unit, to, end));
            }
            self.arrive_at(Unit { facing, step_due_ms, on_map: true, ..unit }, end, false);
        }
        true
    }
}
