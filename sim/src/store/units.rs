//! The units, as hecs entities.
//!
//! Neither an entity id nor hecs's order leaves the store: both depend on a world's history, which
//! a restored world does not share.

use std::fmt;
use std::sync::OnceLock;

use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, Entity};

use super::changes::{BodyChange, ChangeLog, UnitChange};
use super::components::{
    Health, Identity, Look, OffMap, Owner, Read, StepTimer, Weapon, assemble, read, split,
    with_columns,
};
use super::hash::Sum;
use super::recent::Recent;
use crate::model::{Body, IdMap, PlayerId, Unit, UnitId};

#[derive(Default)]
pub(super) struct Units {
    pub(super) ecs: hecs::World,
    pub(super) entities: IdMap<UnitId, Entity>,
    pub(super) log: ChangeLog,
    pub(super) recent: Recent,
    /// The log in full, once that has been asked for.
    changes: OnceLock<Vec<UnitChange>>,
}

impl Units {
    pub(super) fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub(super) fn get(&self, id: UnitId) -> Option<Unit> {
        let fetch =
            || self.ecs.query_one::<Read<'_>>(*self.entities.get(id)?).get().ok().map(assemble);
        self.recent.get(id).copied().or_else(fetch)
    }

    /// The same, and the next is quicker.
    #[inline]
    pub(super) fn load(&mut self, id: UnitId) -> Option<Unit> {
        self.recent.get(id).copied().or_else(|| self.fetch(id))
    }

    #[inline(never)]
    fn fetch(&mut self, id: UnitId) -> Option<Unit> {
        let entity = *self.entities.get(id)?;
        let unit = with_columns(&mut self.ecs, |mut all| all.get_mut(entity).map(|it| read(&it)))?;
        self.recent.keep(&unit, self.entities.len());
        Some(unit)
    }

    #[inline]
    pub(super) fn owner(&mut self, id: UnitId) -> Option<PlayerId> {
        self.ecs.query_one_mut::<&Owner>(*self.entities.get(id)?).ok()?.0
    }

    #[expect(clippy::disallowed_methods, reason = "the name warns the caller")]
    pub(super) fn in_any_order(&self) -> Vec<Unit> {
        self.ecs.query::<Read<'_>>().iter().map(assemble).collect()
    }

    #[expect(clippy::disallowed_methods, reason = "the name warns the caller")]
    pub(super) fn on_map_in_any_order<T>(&self, pick: impl Fn(&Unit) -> T) -> Vec<T> {
        self.ecs
            .query::<hecs::Without<Read<'_>, &OffMap>>()
            .iter()
            .map(|it| pick(&assemble(it)))
            .collect()
    }

    /// Sets or removes a unit, and returns what was there.
    #[inline]
    pub(super) fn put(&mut self, id: UnitId, new: Option<Unit>) -> Option<Unit> {
        let Some(&entity) = self.entities.get(id) else {
            new.into_iter().for_each(|unit| self.spawn(&unit));
            return None;
        };
        let known = self.recent.get(id).copied();
        self.recent.replace(id, new.as_ref());
        let old = with_columns(&mut self.ecs, |mut units| {
            let it = units.get_mut(entity).expect("a listed unit exists");
            let old = known.unwrap_or_else(|| read(&it));
            let Unit { x, y, facing, step_due_ms, .. } = old;
            if let Some(new) = new.filter(|it| Unit { x, y, facing, step_due_ms, ..*it } == old) {
                let timer = StepTimer { due_ms: step_due_ms, step_ms: old.step_ms };
                self.log.note_move(it.0, entity, Body::of(&old), &timer);
                (*it.2, it.3.due_ms) = (Body::of(&new), new.step_due_ms);
                return old;
            }
            self.log.note_write(it.0, entity, Some(old));
            match new {
                Some(new) => (_, *it.1, *it.2, *it.3, *it.4, *it.5, *it.6) = split(&new, 0),
                None => _ = self.log.removed.put(id, Some(it.0.change)),
            }
            old
        });
        match (old.on_map, new.map(|it| it.on_map)) {
            (true, Some(false)) => _ = self.ecs.insert_one(entity, OffMap),
            (false, Some(true)) => _ = self.ecs.remove_one::<OffMap>(entity),
            (_, Some(_)) => {}
            (_, None) => {
                self.entities.put(id, None);
                self.ecs.despawn(entity).expect("a listed unit exists");
            }
        }
        Some(old)
    }

    fn spawn(&mut self, unit: &Unit) {
        let mut parts = split(unit, self.log.removed.get(unit.id).copied().unwrap_or(u32::MAX));
        self.log.note_write(&mut parts.0, Entity::DANGLING, None);
        let entity = self.ecs.spawn(parts);
        if !unit.on_map {
            _ = self.ecs.insert_one(entity, OffMap);
        }
        self.log.entries[parts.0.change as usize].entity = entity;
        self.entities.put(unit.id, Some(entity));
    }

    /// Brings the hash up to date. No `put` may follow in this tick.
    pub(super) fn end_tick(&mut self, sum: &mut Sum) {
        self.changes.take();
        if !self.log.entries.is_empty() {
            with_columns(&mut self.ecs, |mut units| {
                let find = |id, entity| {
                    let fetch = || units.get_mut(entity).map(|it| read(&it));
                    self.recent.get(id).copied().or_else(fetch)
                };
                self.log.settle(find, |old, new| sum.swap_unit(old, new));
            });
        }
    }

    pub(super) fn body_changes(&self) -> &[BodyChange] {
        &self.log.entries
    }

    pub(super) fn changes(&self) -> &[UnitChange] {
        self.changes.get_or_init(|| {
            let units = self.ecs.view::<Read<'_>>();
            let in_full = |change: &BodyChange| {
                let after = units.get(change.entity).map(assemble);
                UnitChange { before: self.log.before(change, after), after }
            };
            self.log.entries.iter().map(in_full).collect()
        })
    }

    pub(super) fn forget_changes(&mut self) {
        self.changes.take();
        self.log.clear();
    }
}

/// How one kind of component is copied from an archetype that has it.
struct Column {
    declare: fn(&Archetype, &mut ColumnBatchType),
    copy: fn(&Archetype, &ColumnBatchBuilder),
}

const fn column<T: hecs::Component + Clone>() -> Column {
    Column {
        declare: |from, to| _ = from.has::<T>().then(|| to.add::<T>()),
        copy: |from, to| {
            if let Some((from, mut to)) = from.get::<&T>().zip(to.writer::<T>()) {
                from.iter().for_each(|it| _ = to.push(it.clone()));
            }
        },
    }
}

const COLUMNS: [Column; 8] = [
    column::<Identity>(),
    column::<Owner>(),
    column::<Body>(),
    column::<StepTimer>(),
    column::<Health>(),
    column::<Weapon>(),
    column::<Look>(),
    column::<OffMap>(),
];

/// hecs cannot clone a world, and no result depends on its entities, so they are made afresh.
impl Clone for Units {
    fn clone(&self) -> Self {
        let mut copy =
            Self { entities: self.entities.clone(), log: self.log.clone(), ..Self::default() };
        for from in self.ecs.archetypes().filter(|it| !it.is_empty()) {
            let mut kinds = ColumnBatchType::new();
            COLUMNS.iter().for_each(|it| (it.declare)(from, &mut kinds));
            let batch = kinds.into_batch(from.len());
            COLUMNS.iter().for_each(|it| (it.copy)(from, &batch));
            let entities = copy.ecs.spawn_column_batch(batch.build().expect("each column is full"));
            for (identity, entity) in
                from.get::<&Identity>().expect("all are units").iter().zip(entities)
            {
                copy.entities.put(identity.id, Some(entity));
            }
        }
        for change in &mut copy.log.entries {
            change.entity = copy.entities.get(change.id).copied().unwrap_or(Entity::DANGLING);
        }
        copy
    }
}

impl fmt::Debug for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Units").field("len", &self.len()).finish_non_exhaustive()
    }
}
