//! Changing a game's components and resources.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::game_state::{GameState, Role, SentTo};
use super::hash::Kind;
use super::rows::{AnyRow, AnyRows, Rows, State};
use super::state::Store;
use super::undo::{Savepoint, Undo};
use crate::model::{UnitId, ValueError};

impl Store {
    #[inline]
    pub(crate) fn game(&self) -> Option<&GameState> {
        self.game.as_deref()
    }

    /// Cannot be undone, and tells no client.
    pub(crate) fn put_game(&mut self, new: Option<GameState>) {
        let mut share = |game: Option<&GameState>| {
            game.map_or(0, |game| {
                let stamp = self.sum.hash_of(Kind::Game, &(&game.name, game.version));
                game.columns.iter().map(|it| it.rows.sum()).fold(stamp, u64::wrapping_add)
            })
        };
        let (old, new_share) = (share(self.game.as_deref()), share(new.as_ref()));
        self.sum.swap_hashes(old, new_share);
        self.game = new.map(Box::new);
    }

    /// The units of which this tick has written a component that their owner alone is sent.
    pub(crate) fn changed_secrets(&self) -> &[UnitId] {
        &self.changed_secrets
    }

    /// Keeps the hash current through a change to a column, which is given the list of the units
    /// that clients are to hear of.
    fn edit_column<T>(
        &mut self,
        place: usize,
        edit: impl FnOnce(&mut dyn AnyRows, Option<&mut Vec<UnitId>>) -> T,
    ) -> T {
        let column = &mut self.game.as_mut().expect("it has the column").columns[place];
        let changed = match column.role {
            Role::Component(Some(SentTo::Viewers)) => Some(&mut self.changed_names),
            Role::Component(Some(SentTo::Owner)) => Some(&mut self.changed_secrets),
            _ => None,
        };
        let before = column.rows.sum();
        let result = edit(column.rows_mut(), changed);
        self.sum.swap_hashes(before, column.rows.sum());
        result
    }

    pub(crate) fn put_row(&mut self, place: usize, id: UnitId, new: Option<AnyRow>) {
        let old = self.edit_column(place, |rows, changed| {
            let (before, old) = (rows.sum(), rows.put_row(id, new));
            changed.filter(|_| rows.sum() != before).into_iter().for_each(|it| it.push(id));
            old
        });
        self.note(|| Undo::Row(place, id, old));
    }

    /// All or nothing. Gives how many rows there are.
    pub(crate) fn update_rows<T: State>(
        &mut self,
        place: usize,
        edit: impl FnMut(UnitId, &mut T),
    ) -> Result<usize, ValueError> {
        let old = self.game().expect("it has the column").columns[place].rows.clone();
        let outcome = self.edit_column(place, |rows, changed| {
            let rows: &mut Rows<T> =
                (rows as &mut dyn Any).downcast_mut().expect("it has that type");
            rows.update(edit, changed)
        });
        match outcome {
            Ok(_) => self.note(|| Undo::Rows(place, old)),
            Err(_) => self.put_rows_back(place, old),
        }
        outcome
    }

    pub(super) fn put_rows_back(&mut self, place: usize, old: Arc<dyn AnyRows>) {
        let rows = &mut self.game.as_mut().expect("it has the column").columns[place].rows;
        self.sum.swap_hashes(rows.sum(), old.sum());
        *rows = old;
    }

    #[inline]
    pub(crate) fn remove_components(&mut self, unit: UnitId) {
        for place in 0..self.game().map_or(0, |it| it.columns.len()) {
            if self.game().is_some_and(|it| it.columns[place].rows.has(unit)) {
                self.put_row(place, unit, None);
            }
        }
    }

    /// A hash of the state in the middle of a tick, as far as it has changed since a savepoint.
    pub(crate) fn hash_since(&mut self, savepoint: &Savepoint) -> u64 {
        let (mut units, mut players) = (BTreeSet::new(), BTreeSet::new());
        for undo in self.journal_since(savepoint) {
            match undo {
                Undo::Unit(id, _) => _ = units.insert(*id),
                Undo::PlayerFields(old) => _ = players.insert(old.id),
                _ => {}
            }
        }
        let units = Vec::from_iter(units.into_iter().map(|id| self.unit(id)));
        let players = Vec::from_iter(players.into_iter().map(|id| self.player(id).cloned()));
        self.sum.hash_of(Kind::Game, &(self.sum.total(), self.globals, units, players))
    }
}
