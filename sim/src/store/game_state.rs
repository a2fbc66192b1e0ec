//! What a world has of a game in Rust: its name and version, its components and its resources.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::rows::{AnyRows, RowRules, Rows, State};
use crate::model::limits::{RESOURCE_BYTES, SENT_BYTES, VALUE_BYTES};
use crate::model::{Fields, UnitId, Value};

/// A resource is the only row of its column, under this id, which no unit has.
pub(crate) const RESOURCE: UnitId = UnitId(0);

/// Whose clients are sent a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SentTo {
    /// All who see its unit.
    Viewers,
    /// The unit's player alone.
    Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Resource,
    Component(Option<SentTo>),
}

/// One of a game's types.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub(crate) name: Arc<str>,
    pub(crate) role: Role,
    pub(crate) rows: Arc<dyn AnyRows>,
    /// Those of a new world.
    pub(crate) first_rows: Arc<dyn AnyRows>,
}

impl Column {
    pub(crate) fn new<T: State>(name: &str, role: Role) -> Self {
        let most_bytes = match role {
            Role::Resource => RESOURCE_BYTES,
            Role::Component(None) => VALUE_BYTES,
            Role::Component(Some(_)) => SENT_BYTES,
        };
        let rows = Rows::<T>::new(RowRules { key: xxh3_64(name.as_bytes()), most_bytes });
        Self::holding(name.into(), role, Arc::new(rows))
    }

    pub(crate) fn holding(name: Arc<str>, role: Role, rows: Arc<dyn AnyRows>) -> Self {
        Self { name, role, first_rows: rows.clone(), rows }
    }

    #[inline]
    pub(crate) fn typed<T: State>(&self) -> Option<&Rows<T>> {
        (&*self.rows as &dyn Any).downcast_ref()
    }

    pub(crate) fn rows_mut(&mut self) -> &mut dyn AnyRows {
        if Arc::get_mut(&mut self.rows).is_none() {
            self.rows = self.rows.copy();
        }
        Arc::get_mut(&mut self.rows).expect("it has just been copied")
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = if self.role == Role::Resource { "resource" } else { "component" };
        write!(f, "the {role} {}", self.name)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct GameState {
    pub(crate) name: Arc<str>,
    pub(crate) version: u32,
    /// The rules' `Game`, unless this build lacks that version or has yet to look for it.
    pub(crate) code: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) columns: Vec<Column>,
}

impl GameState {
    /// The column of a type, and its place.
    #[inline]
    pub(crate) fn find<T: State>(&self) -> Option<(usize, &Rows<T>)> {
        self.columns.iter().enumerate().find_map(|(place, it)| Some((place, it.typed()?)))
    }

    /// A unit's components, by name.
    pub(crate) fn components(&self, unit: UnitId) -> impl Iterator<Item = (&Column, Value)> {
        let columns = self.columns.iter().filter(|it| it.role != Role::Resource);
        columns.filter_map(move |it| Some((it, it.rows.value(unit)?)))
    }

    pub(crate) fn sent(&self, unit: UnitId, to: SentTo) -> Fields {
        let columns = self.columns.iter().filter(|it| it.role == Role::Component(Some(to)));
        let values = columns.filter_map(|it| Some((it.name.clone(), it.rows.value(unit)?)));
        Value::Map(Arc::new(values.collect())).into()
    }

    /// For a world that is made anew.
    pub(super) fn emptied(mut self, keeps_resources: bool) -> Self {
        for column in
            self.columns.iter_mut().filter(|it| it.role != Role::Resource || !keeps_resources)
        {
            column.rows = column.first_rows.clone();
        }
        self
    }
}
