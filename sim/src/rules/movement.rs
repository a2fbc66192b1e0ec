//! Turning and stepping.

use super::{Outcome, Rules};
use crate::limits::{LATE_STEP_MS, STEP_GRACE_MS};
use crate::{Direction, Event, Pos, Rect, Refusal, Unit};

/// Where a step would take a unit, time aside. The world decides with this, and a client
/// predicts with it. `is_open` says whether the unit may cover a tile that it does not cover yet.
#[inline]
pub fn step_target(
    footprint: Rect,
    facing: Direction,
    direction: Direction,
    is_open: impl Fn(Pos) -> bool,
) -> Result<Pos, Refusal> {
    if facing != direction {
        return Err(Refusal::WrongFacing);
    }
    let to = footprint.min.toward(direction).ok_or(Refusal::Blocked)?;
    let area = Rect::new(to, footprint.width(), footprint.height());
    let clear = area.tiles().all(|pos| footprint.contains(pos) || is_open(pos));
    if clear { Ok(to) } else { Err(Refusal::Blocked) }
}

impl Rules {
    pub(super) fn turn(&mut self, unit: Unit, facing: Direction) -> Outcome {
        self.store.put_unit(unit.id, Some(Unit { facing, ..unit }));
        Ok(())
    }

    /// A step is taken or refused, never held.
    pub(super) fn step(&mut self, unit: Unit, direction: Direction) -> Outcome {
        let store = &self.store;
        let to = step_target(unit.footprint(), unit.facing, direction, |pos| match unit.solid {
            true => store.space().is_free(pos, None),
            false => store.map().get(pos).is_some_and(|tile| !tile.blocked),
        })?;
        let step_ms = if unit.step_ms == 0 { store.settings().step_ms } else { unit.step_ms };
        let step_due_ms = self.next_due_ms(unit.step_due_ms, step_ms)?;
        self.store.put_unit(unit.id, Some(Unit { step_due_ms, ..unit.at(to) }));
        self.events.push(Event::Stepped { unit: unit.id, to });
        Ok(())
    }

    /// When the next action falls due if one is taken now. It may come early by the grace, but
    /// the wait runs from when it was due: a late message costs nothing, and a flood gains nothing.
    fn next_due_ms(&self, due_ms: u64, wait_ms: u32) -> Result<u64, Refusal> {
        let now_ms = self.store.globals.now_ms;
        if due_ms > now_ms {
            let tick_ms = 1000_u64.div_ceil(self.store.settings().tick_rate.into());
            if due_ms - now_ms > STEP_GRACE_MS.max(LATE_STEP_MS + tick_ms) {
                return Err(Refusal::TooSoon);
            }
        }
        Ok(due_ms.max(now_ms) + u64::from(wait_ms))
    }
}
