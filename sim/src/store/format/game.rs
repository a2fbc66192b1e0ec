//! The record of a game in Rust, which follows all others if a world has one. Values name their
//! fields, so a build that lacks their types can still read them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{UnitId, Value};
use crate::store::game_state::{Column, GameState, RESOURCE, Role};
use crate::store::rows::Untyped;
use crate::store::snapshot::{SnapshotError, invalid};

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    name: Arc<str>,
    version: u32,
    columns: Vec<ColumnRecord>,
}

#[derive(Serialize, Deserialize)]
struct ColumnRecord {
    name: Arc<str>,
    role: Role,
    hash: u64,
    /// Each is how far its id is above the one before, and its value.
    rows: Vec<u8>,
}

impl Record {
    pub(super) fn of(game: &GameState) -> Self {
        let column = |it: &Column| {
            let (mut rows, mut last) = (Vec::new(), 0);
            for (UnitId(id), value) in it.rows.values() {
                Value::Int((id - std::mem::replace(&mut last, id)).cast_signed()).write(&mut rows);
                value.write(&mut rows);
            }
            ColumnRecord { name: it.name.clone(), role: it.role, hash: it.rows.sum(), rows }
        };
        let mut columns: Vec<_> = game.columns.iter().map(column).collect();
        columns.sort_by(|a, b| a.name.cmp(&b.name));
        Self { name: game.name.clone(), version: game.version, columns }
    }

    pub(super) fn into_state(self) -> Result<GameState, SnapshotError> {
        let column = |it: ColumnRecord| {
            let (mut values, bytes, mut id) = (Vec::new(), &mut &*it.rows, 0_u64);
            while !bytes.is_empty() {
                let Value::Int(gap) = Value::take(bytes)? else { return None };
                id = id.checked_add_signed(gap).filter(|_| gap > 0 || values.is_empty())?;
                values.push((UnitId(id), Value::take(bytes)?));
            }
            Some(Column::holding(it.name, it.role, Arc::new(Untyped { values, sum: it.hash })))
        };
        let is_sorted = self.columns.is_sorted_by(|a, b| a.name < b.name);
        let columns =
            self.columns.into_iter().map(column).collect::<Option<_>>().filter(|_| is_sorted);
        let columns = columns.ok_or_else(|| invalid("its game's components cannot be read"))?;
        Ok(GameState { name: self.name, version: self.version, code: None, columns })
    }
}

/// The same in a dump.
#[derive(Serialize)]
pub(super) struct Dump<'a> {
    name: &'a str,
    version: u32,
    components: BTreeMap<&'a str, BTreeMap<UnitId, Value>>,
    resources: BTreeMap<&'a str, Option<Value>>,
}

impl<'a> Dump<'a> {
    pub(super) fn of(game: &'a GameState) -> Self {
        let (resources, components): (Vec<_>, Vec<_>) =
            game.columns.iter().partition(|it| it.role == Role::Resource);
        Self {
            name: &game.name,
            version: game.version,
            components: components
                .into_iter()
                .map(|it| (&*it.name, it.rows.values().collect()))
                .collect(),
            resources: resources
                .into_iter()
                .map(|it| (&*it.name, it.rows.value(RESOURCE)))
                .collect(),
        }
    }
}
