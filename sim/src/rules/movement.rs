//! Turning and stepping.

use super::ctx::{Ctx, Outcome};
use crate::model::limits::{LATE_STEP_MS, STEP_GRACE_MS};
use crate::model::{Direction, Event, Holder, Hook, Pos, Rect, Refusal, Task, Unit, UnitId};

/// The key under which a tile's mark is kept among its data.
pub(crate) const MARK: &str = "mark";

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

/// When the next action falls due if one is taken at `now_ms`. It may come early by the grace, but
/// the wait runs from when it was due: a late message costs nothing, and a flood gains nothing.
#[inline]
pub(super) fn next_due_ms(
    due_ms: u64,
    wait_ms: u32,
    now_ms: u64,
    grace_ms: u64,
) -> Result<u64, Refusal> {
    (due_ms <= now_ms + grace_ms)
        .then(|| due_ms.max(now_ms) + u64::from(wait_ms))
        .ok_or(Refusal::TooSoon)
}

impl Ctx {
    /// The hooks that a step sets off. The first is only for a player's unit.
    pub(super) const MOVE_HOOKS: [Hook; 3] = [Hook::PlayerMoved, Hook::UnitMoved, Hook::Enter];

    pub(crate) fn turn(&mut self, unit: Unit, facing: Direction) -> Outcome {
        self.store.put_unit(unit.id, Some(Unit { facing, ..unit }));
        Ok(())
    }

    /// A step is taken or refused, never held.
    pub(crate) fn step(&mut self, unit: Unit, direction: Direction) -> Outcome {
        if unit.facing != direction {
            return Err(Refusal::WrongFacing);
        }
        self.try_step(unit, direction)
    }

    /// A step, with the turn that it takes.
    #[inline]
    pub(super) fn try_step(&mut self, unit: Unit, facing: Direction) -> Outcome {
        let to = self.target(&unit, facing)?;
        let step_due_ms = self.next_due_ms(
            unit.step_due_ms,
            unit.step_ms(self.store.settings()),
            self.store.globals.now_ms,
        )?;
        if self.is_frozen(&unit) {
            return Err(Refusal::NoUnit);
        }
        self.expect_to_afford_a_step(&unit)?;
        let unit = self.ask_to_step(unit, facing, to)?;
        self.arrive_at(Unit { facing, step_due_ms, ..unit }, to, false);
        Ok(())
    }

    #[inline]
    pub(super) fn expect_to_afford_a_step(&self, unit: &Unit) -> Outcome {
        self.expect_to_afford(&Self::MOVE_HOOKS[usize::from(unit.owner.is_none())..])
    }

    /// The unit as it now is, unless a hook has moved it or changed its hold on the map.
    pub(super) fn still_there(&mut self, unit: &Unit) -> Option<Unit> {
        let hold = |it: &Unit| (it.pos(), it.solid, it.fixed);
        self.store.load_unit(unit.id).filter(|now| hold(now) == hold(unit))
    }

    pub(super) fn tick_ms(&self) -> u64 {
        1000_u64.div_ceil(self.store.settings().tick_rate.into())
    }

    /// Whether a time falls in this tick or before it. A unit with orders acts then, so that it
    /// keeps its speed whatever the tick rate.
    #[inline]
    pub(super) fn is_due(&self, due_ms: u64) -> bool {
        due_ms < self.store.globals.now_ms + self.tick_ms()
    }

    #[inline]
    pub(super) fn may_step(&self, unit: &Unit) -> bool {
        self.is_due(unit.step_due_ms) && !self.is_frozen(unit)
    }

    /// A step that the unit did not choose: it neither turns nor waits.
    pub(crate) fn shove(&mut self, unit: Unit, direction: Direction) -> Outcome {
        if self.is_sheltered(&unit) {
            return Err(Refusal::Blocked);
        }
        let to = self.target(&unit, direction)?;
        let unit = self.ask_to_step(unit, direction, to)?;
        self.arrive_at(unit, to, true);
        Ok(())
    }

    #[inline]
    pub(super) fn target(&self, unit: &Unit, direction: Direction) -> Result<Pos, Refusal> {
        step_target(unit.footprint(), direction, direction, |pos| match unit.solid {
            _ if unit.fixed => false,
            true => self.store.space().is_free(pos),
            false => self.store.map().get(pos).is_some_and(|tile| !tile.blocked),
        })
    }

    /// Asks the script. It may change anything meanwhile, so this returns the unit as it then is.
    #[inline]
    fn ask_to_step(&mut self, unit: Unit, direction: Direction, to: Pos) -> Result<Unit, Refusal> {
        if !self.has(Hook::CanStep) {
            return Ok(unit);
        }
        self.ask_can_step(&unit, to)?;
        let now = self.store.load_unit(unit.id).filter(|now| now.pos() == unit.pos());
        let now = now.ok_or(Refusal::Forbidden)?;
        self.target(&now, direction).map(|_| now)
    }

    #[inline]
    pub(super) fn arrive_at(&mut self, unit: Unit, to: Pos, is_shove: bool) {
        self.events.push(Event::Stepped { unit: unit.id, to, is_shove });
        self.store.put_unit(unit.id, Some(unit.at(to)));
        self.report_step(&unit, to, to);
    }

    /// Sets off the hooks of a step onto `to`, in a move that ends at `end`.
    #[inline]
    pub(super) fn report_step(&mut self, unit: &Unit, to: Pos, end: Pos) {
        self.report_move((unit.id, unit.kind, unit.owner.is_some()), to, end);
    }

    #[inline]
    pub(super) fn report_move(
        &mut self,
        (id, kind, is_owned): (UnitId, u16, bool),
        to: Pos,
        end: Pos,
    ) {
        if is_owned && self.wants(Hook::PlayerMoved, kind, to) {
            self.defer(Task::PlayerMoved(id, to));
        }
        if self.wants(Hook::UnitMoved, kind, to) {
            self.defer(Task::UnitMoved(id, to));
        }
        if self.wants(Hook::Enter, kind, to) {
            self.defer(Task::Entered(id, to, Some(end)));
        }
    }

    pub(super) fn call_on_player_moved(&mut self, id: UnitId, to: Pos) -> Outcome {
        let Some(owner) = self.store.owner(id) else { return Ok(()) };
        self.call(Hook::PlayerMoved, || [owner.into(), to.x.into(), to.y.into()])
    }

    /// It is left out if an earlier hook has moved the unit on.
    pub(super) fn call_on_enter(&mut self, id: UnitId, to: Pos, end: Option<Pos>) -> Outcome {
        let Some(mark) = self.store.value(Holder::Tile(to), MARK).cloned() else { return Ok(()) };
        if self.store.load_unit(id).is_none_or(|unit| end.is_some_and(|end| unit.pos() != end)) {
            return Ok(());
        }
        self.call(Hook::Enter, || [id.into(), to.x.into(), to.y.into(), mark.build()])
    }

    #[inline]
    pub(super) fn grace_ms(&self) -> u64 {
        STEP_GRACE_MS.max(LATE_STEP_MS + self.tick_ms())
    }

    #[inline]
    pub(super) fn next_due_ms(
        &self,
        due_ms: u64,
        wait_ms: u32,
        now_ms: u64,
    ) -> Result<u64, Refusal> {
        next_due_ms(due_ms, wait_ms, now_ms, self.grace_ms())
    }

    /// Whether the game has a hook, and has not limited it to other steps.
    #[inline]
    pub(super) fn wants(&self, hook: Hook, unit_kind: u16, to: Pos) -> bool {
        let is_marked = || self.store.value(Holder::Tile(to), MARK).is_some();
        self.defined.wants(
            hook,
            unit_kind,
            || self.store.map().get(to).map_or(0, |it| it.kind),
            is_marked,
        )
    }

    pub(super) fn ask_can_step(&mut self, unit: &Unit, to: Pos) -> Outcome {
        match self.wants(Hook::CanStep, unit.kind, to) {
            true => self.ask(Hook::CanStep, || [unit.id.into(), to.x.into(), to.y.into()]),
            false => Ok(()),
        }
    }
}
