//! The units, as hecs entities, and how each has changed in this tick.
//!
//! Neither an entity id nor hecs's order leaves this file: both depend on a world's history,
//! which a restored world does not share.

use std::fmt;

use crate::model::{IdMap, Unit, UnitId};

/// How one tick changed a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnitChange {
    /// The unit at the end of the tick before, unless it is new.
    pub before: Option<Unit>,
    /// The unit now, unless it is gone.
    pub after: Option<Unit>,
}

/// Where a unit's entry in the list of changes is. It counts from the start of the world, so a
/// mark from an earlier tick needs no clearing.
#[derive(Clone, Copy)]
struct Mark(u64);

/// One component, because each is a search of its own when an entity is looked up.
#[derive(Clone, Copy)]
struct Row {
    unit: Unit,
    mark: Mark,
}

/// Keeps the units that are off the map in an archetype of their own.
struct OffMap;

#[derive(Default)]
pub(super) struct Units {
    ecs: hecs::World,
    entities: IdMap<UnitId, hecs::Entity>,
    changes: Vec<UnitChange>,
    /// The mark of this tick's first change, and of the one after its last.
    first_mark: u64,
    next_mark: u64,
    /// The marks of the units removed in this tick, in case an undo brings them back.
    removed: IdMap<UnitId, Mark>,
}

impl Units {
    pub(super) fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub(super) fn get(&self, id: UnitId) -> Option<Unit> {
        Some(self.ecs.get::<&Row>(*self.entities.get(id)?).ok()?.unit)
    }

    /// As [`Self::get`], without the two atomic operations of hecs's borrow check.
    #[inline]
    pub(super) fn load(&mut self, id: UnitId) -> Option<Unit> {
        self.ecs.query_one_mut::<&Row>(*self.entities.get(id)?).ok().map(|row| row.unit)
    }

    #[expect(clippy::disallowed_methods, reason = "the name warns the caller")]
    pub(super) fn in_any_order(&self) -> Vec<Unit> {
        self.ecs.query::<&Row>().iter().map(|row| row.unit).collect()
    }

    #[expect(clippy::disallowed_methods, reason = "the name warns the caller")]
    pub(super) fn on_map_in_any_order<T>(&self, pick: impl Fn(&Unit) -> T) -> Vec<T> {
        self.ecs.query::<hecs::Without<&Row, &OffMap>>().iter().map(|row| pick(&row.unit)).collect()
    }

    /// Sets or removes a unit, and returns what was there.
    #[inline]
    pub(super) fn put(&mut self, id: UnitId, new: Option<Unit>) -> Option<Unit> {
        let entity = self.entities.get(id).copied();
        let mut record = |old: Option<Unit>, mark: Option<Mark>| match mark {
            Some(mark) if mark.0 >= self.first_mark => {
                self.changes[(mark.0 - self.first_mark) as usize].after = new;
                mark
            }
            _ => {
                self.changes.push(UnitChange { before: old, after: new });
                self.next_mark += 1;
                Mark(self.next_mark - 1)
            }
        };
        let Some(entity) = entity else {
            let mark = record(None, self.removed.get(id).copied());
            self.entities.put(id, new.map(|unit| spawn(&mut self.ecs, Row { unit, mark })));
            return None;
        };
        let Row { unit, mark } =
            self.ecs.query_one_mut::<&mut Row>(entity).expect("a listed unit exists");
        let old = *unit;
        *mark = record(Some(old), Some(*mark));
        match new {
            Some(new) => {
                *unit = new;
                match (old.on_map, new.on_map) {
                    (true, false) => _ = self.ecs.insert_one(entity, OffMap),
                    (false, true) => _ = self.ecs.remove_one::<OffMap>(entity),
                    _ => {}
                }
            }
            None => {
                self.removed.put(id, Some(*mark));
                self.entities.put(id, None);
                self.ecs.despawn(entity).expect("a listed unit exists");
            }
        }
        Some(old)
    }

    pub(super) fn changes(&self) -> &[UnitChange] {
        &self.changes
    }

    /// Drops the changes that ended where they began. No `put` may follow in this tick.
    pub(super) fn drop_idle_changes(&mut self) {
        self.changes.retain(|change| change.before != change.after);
    }

    pub(super) fn forget_changes(&mut self) {
        self.first_mark = self.next_mark;
        self.changes.clear();
        self.removed.clear();
    }
}

/// hecs cannot clone a world, and no result depends on its entities, so they are made afresh.
impl Clone for Units {
    fn clone(&self) -> Self {
        let (changes, removed) = (self.changes.clone(), self.removed.clone());
        let (ecs, entities) = Default::default();
        let mut copy = Self { ecs, entities, changes, removed, ..*self };
        #[expect(clippy::disallowed_methods, reason = "the order does not leave this file")]
        for row in self.ecs.query::<&Row>().iter() {
            copy.entities.put(row.unit.id, Some(spawn(&mut copy.ecs, *row)));
        }
        copy
    }
}

fn spawn(ecs: &mut hecs::World, row: Row) -> hecs::Entity {
    if row.unit.on_map { ecs.spawn((row,)) } else { ecs.spawn((row, OffMap)) }
}

impl fmt::Debug for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Units").field("len", &self.len()).finish_non_exhaustive()
    }
}
