//! What a tick has changed. Of a unit that only moved, that is its body and one time.

use hecs::Entity;

use super::components::{Identity, StepTimer};
use crate::model::{Body, IdMap, Pos, Unit, UnitId};

/// What the last tick changed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Changes<'a, U = UnitChange> {
    /// Each unit that differs from the tick before, once.
    pub units: &'a [U],
    /// Each tile that was written, once.
    pub tiles: &'a [Pos],
    /// Each unit whose view range was written, or who may see it, once and by id. It may have gone.
    #[doc(hidden)]
    pub looks: &'a [UnitId],
    /// The same, for those whose name or label was, or a component that their viewers are sent.
    #[doc(hidden)]
    pub names: &'a [UnitId],
    /// With line of sight, each tile that became opaque or clear, once. It may have changed back.
    #[doc(hidden)]
    pub opacity: &'a [Pos],
}

/// How one tick changed a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnitChange {
    /// The unit at the end of the tick before, unless it is new.
    pub before: Option<Unit>,
    /// The unit now, unless it is gone.
    pub after: Option<Unit>,
}

/// The same in brief.
#[derive(Clone, Copy, Debug)]
pub struct BodyChange {
    /// Whose.
    pub id: UnitId,
    /// As it was.
    pub before: Body,
    /// As it is.
    pub after: Body,
    /// Whether more has changed than its place, its facing, its timers and its weapon.
    pub is_restyled: bool,
    pub(super) entity: Entity,
    step_due_ms: u64,
    /// Where the whole unit is kept as it was, if more than those two has been written.
    whole: u32,
}

const ONLY_MOVED: u32 = u32::MAX;

impl BodyChange {
    /// That of a unit to which nothing has happened since it had this body.
    pub fn since(before: Body, unit: &Unit) -> Self {
        let (id, after, entity) = (unit.id, Body::of(unit), Entity::DANGLING);
        Self { id, before, after, is_restyled: true, entity, step_due_ms: 0, whole: ONLY_MOVED }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct ChangeLog {
    pub(super) entries: Vec<BodyChange>,
    wholes: Vec<Option<Unit>>,
    /// The places of the units that were removed, in case they come back.
    pub(super) removed: IdMap<UnitId, u32>,
}

impl ChangeLog {
    /// Comes before a write to a unit's body or step timer.
    #[inline]
    pub(super) fn note_move(
        &mut self,
        identity: &mut Identity,
        entity: Entity,
        body: Body,
        timer: &StepTimer,
    ) {
        let (id, step_due_ms) = (identity.id, timer.due_ms);
        if self.entries.get(identity.change as usize).is_none_or(|it| it.id != id) {
            identity.change = self.entries.len() as u32;
            let (before, after, whole) = (body, body, ONLY_MOVED);
            self.entries.push(BodyChange {
                id,
                before,
                after,
                is_restyled: false,
                entity,
                step_due_ms,
                whole,
            });
        }
    }

    /// Comes before a write to any part of a unit, which is `old` until then.
    #[inline]
    pub(super) fn note_write(
        &mut self,
        identity: &mut Identity,
        entity: Entity,
        old: Option<Unit>,
    ) {
        let timer = StepTimer { due_ms: old.map_or(0, |it| it.step_due_ms), step_ms: 0 };
        self.note_move(identity, entity, old.as_ref().map(Body::of).unwrap_or_default(), &timer);
        let place = identity.change as usize;
        self.entries[place].entity = entity;
        if self.entries[place].whole == ONLY_MOVED {
            self.wholes.push(self.before(&self.entries[place], old));
            self.entries[place].whole = self.wholes.len() as u32 - 1;
        }
    }

    /// A unit as it was at the end of the last tick, given how it is `now`.
    #[inline]
    pub(super) fn before(&self, change: &BodyChange, now: Option<Unit>) -> Option<Unit> {
        let moved_back =
            |unit| Unit { step_due_ms: change.step_due_ms, ..change.before.given_to(unit) };
        self.wholes.get(change.whole as usize).copied().unwrap_or_else(|| now.map(moved_back))
    }

    /// Gives `visit` each unit as it was and as `find` has it, and drops those that ended as they began.
    #[inline]
    pub(super) fn settle(
        &mut self,
        mut find: impl FnMut(UnitId, Entity) -> Option<Unit>,
        mut visit: impl FnMut(Option<&Unit>, Option<&Unit>),
    ) {
        let mut entries = std::mem::take(&mut self.entries);
        entries.retain_mut(|change| {
            let after = find(change.id, change.entity);
            let before = self.before(change, after);
            change.after = after.as_ref().map(Body::of).unwrap_or_default();
            visit(before.as_ref(), after.as_ref());
            if change.whole == ONLY_MOVED {
                return change.before != change.after
                    || after.is_some_and(|it| it.step_due_ms != change.step_due_ms);
            }
            let style = |it: &Unit| {
                (
                    it.owner, it.size, it.solid, it.fixed, it.kind, it.colour, it.hp, it.max_hp,
                    it.step_ms,
                )
            };
            change.is_restyled = before.as_ref().map(style) != after.as_ref().map(style);
            before != after
        });
        self.entries = entries;
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.wholes.clear();
        self.removed.clear();
    }
}
