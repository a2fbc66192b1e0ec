//! Reading and writing a game's own state.

use std::any::type_name;

use super::context::Ctx;
use super::error::Result;
use crate::model::UnitId;
use crate::rules::ctx::{self, Fallible};
use crate::store::{Column, RESOURCE, Role, Rows, State};

/// Rows that take about as long to update as one of a script's operations.
const ROWS_PER_OP: usize = 16;

/// These panic for a type that the [`Game`](crate::game::Game) has not declared as such. A write fails
/// for a value that has a float in it, or is too large.
impl Ctx<'_> {
    /// One component of a unit.
    #[track_caller]
    pub fn get<T: State>(&self, unit: UnitId) -> Option<&T> {
        self.rows(false).1.get(unit)
    }

    /// A copy of each `T` as it is now, by id, with those of players who are away. The loop over them can
    /// change anything.
    #[track_caller]
    pub fn query<T: State>(&self) -> impl Iterator<Item = (UnitId, T)> + use<T> {
        self.rows(false).1.copies()
    }

    /// Gives a unit a component, in place of any of that type.
    #[track_caller]
    pub fn set<T: State>(&mut self, unit: UnitId, value: T) -> Result {
        let (place, _) = self.rows::<T>(false);
        self.act("set", |cx| {
            if !cx.store.has_unit(unit) {
                cx.unit(unit)?;
            }
            put(cx, place, unit, value)
        })
    }

    /// Takes a component from a unit, if it has one.
    #[track_caller]
    pub fn remove<T: State>(&mut self, unit: UnitId) -> Option<T> {
        let (place, rows) = self.rows::<T>(false);
        let old = rows.get(unit).cloned()?;
        self.act("remove", |cx| {
            cx.store.put_row(place, unit, None);
            Ok(old)
        })
        .ok()
    }

    /// Changes each `T` in place, by id. It is many times faster than a query and a `set` for each.
    #[track_caller]
    pub fn update_all<T: State>(&mut self, edit: impl FnMut(UnitId, &mut T)) -> Result {
        let (place, _) = self.rows::<T>(false);
        self.act("update_all", |cx| {
            let count = cx.store.update_rows(place, edit);
            let count = count.map_err(|why| format!("{}: {why}", column(cx, place)))?;
            crate::rules::budget::pay(count / ROWS_PER_OP)
        })
    }

    /// A resource.
    #[track_caller]
    pub fn resource<T: State>(&self) -> &T {
        self.rows(true).1.get(RESOURCE).expect("a resource is always there")
    }

    /// Changes a resource, which is copied and hashed whole.
    #[track_caller]
    pub fn update_resource<T: State>(&mut self, edit: impl FnOnce(&mut T)) -> Result {
        let (place, mut value) = (self.rows::<T>(true).0, self.resource::<T>().clone());
        edit(&mut value);
        self.act("update_resource", |cx| put(cx, place, RESOURCE, value))
    }

    #[inline]
    #[track_caller]
    fn rows<T: State>(&self, is_resource: bool) -> (usize, &Rows<T>) {
        match self.0.store.game().and_then(|game| game.find()) {
            Some(found) if (column(self.0, found.0).role == Role::Resource) == is_resource => found,
            _ if is_resource => panic!("the game declares no resource {}", type_name::<T>()),
            _ => panic!("the game declares no component {}", type_name::<T>()),
        }
    }
}

#[inline]
fn column(cx: &ctx::Ctx, place: usize) -> &Column {
    &cx.store.game().expect("it has the column").columns[place]
}

fn put<T: State>(cx: &mut ctx::Ctx, place: usize, id: UnitId, value: T) -> Fallible<()> {
    let column = column(cx, place);
    let row = column.typed().expect("it has that type").row(id, value);
    let row = row.map_err(|why| format!("{column}: {why}"))?;
    cx.store.put_row(place, id, Some(row));
    Ok(())
}
