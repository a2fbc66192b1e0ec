//! The components that steps and turns read and write, held for a whole run of them.

use super::changes::ChangeLog;
use super::components::{Columns, StepTimer, with_columns};
use super::hash::Sum;
use super::recent::Recent;
use super::space::Space;
use super::state::Store;
use super::tables::{OrderStates, PlayerRow, Players, TraitTable};
use super::values::Values;
use crate::model::{Body, Direction, IdMap, Map, PlayerId, Pos, Presence, UnitId};

/// Nothing that is done through it can be undone.
pub(crate) struct Steering<'a> {
    columns: Columns<'a>,
    entities: &'a IdMap<UnitId, hecs::Entity>,
    log: &'a mut ChangeLog,
    recent: &'a mut Recent,
    players: &'a mut Players,
    sum: &'a mut Sum,
    space: &'a mut Space,
    orders: &'a OrderStates,
    traits: &'a TraitTable,
    now_ms: u64,
    pub(crate) map: &'a Map,
    pub(crate) values: &'a Values,
}

/// A player, and the unit that they steer.
pub(crate) struct Steered<'a> {
    row: &'a mut PlayerRow,
    sum: &'a mut Sum,
    pub(crate) space: &'a mut Space,
    pub(crate) id: UnitId,
    pub(crate) kind: u16,
    body: &'a mut Body,
    timer: &'a mut StepTimer,
}

impl Store {
    /// Nothing is run inside a savepoint.
    #[inline]
    pub(crate) fn steer<T>(&mut self, run: impl FnOnce(Steering<'_>) -> Option<T>) -> Option<T> {
        (self.open_savepoints == 0).then_some(())?;
        with_columns(&mut self.units.ecs, |columns| {
            run(Steering {
                columns,
                entities: &self.units.entities,
                log: &mut self.units.log,
                recent: &mut self.units.recent,
                players: &mut self.players,
                sum: &mut self.sum,
                space: &mut self.space,
                orders: &self.orders,
                traits: &self.traits,
                now_ms: self.globals.now_ms,
                map: &self.map,
                values: &self.data.values,
            })
        })
    }
}

impl Steering<'_> {
    /// Only a connected player whose unit is [a walker](Body::is_a_walker), alive, free and has no orders.
    #[inline(always)]
    pub(crate) fn of(&mut self, player: PlayerId) -> Option<Steered<'_>> {
        let row = self
            .players
            .all
            .get_mut(player)
            .filter(|it| it.player.presence == Presence::Connected)?;
        let id = *row.player.units.first()?;
        if self.columns.get_mut(row.steered).is_none_or(|it| it.0.id != id) {
            row.steered = *self.entities.get(id)?;
        }
        let (identity, _, body, timer, health, _, look) = self.columns.get_mut(row.steered)?;
        let is_held = self.traits.all.get(&id).is_some_and(|it| it.frozen_until_ms > self.now_ms);
        if !body.is_a_walker() || health.hp == 0 || is_held || self.orders.all.get(id).is_some() {
            return None;
        }
        self.recent.replace(id, None);
        self.log.note_move(identity, row.steered, *body, timer);
        Some(Steered { row, sum: self.sum, space: self.space, id, kind: look.kind, body, timer })
    }
}

impl Steered<'_> {
    #[inline]
    pub(crate) fn last_command(&self) -> u32 {
        self.row.player.last_command
    }

    /// The rules must [hash in parts](crate::model::Ruleset::hashes_in_parts).
    #[inline]
    pub(crate) fn put_last_command(&mut self, number: u32) {
        let old = self.row.share();
        self.row.player.last_command = number;
        self.sum.swap_hashes(old, self.row.share());
    }

    #[inline]
    pub(crate) fn body(&self) -> Body {
        *self.body
    }

    /// When its next step is due, and its own time for one.
    #[inline]
    pub(crate) fn timer(&self) -> (u64, u32) {
        (self.timer.due_ms, self.timer.step_ms)
    }

    #[inline]
    pub(crate) fn turn(&mut self, facing: Direction) {
        self.body.facing = facing;
    }

    /// Onto a free tile.
    #[inline]
    pub(crate) fn step(&mut self, to: Pos, due_ms: u64) {
        self.space.step(self.id, self.row.player.id, self.body.pos, to);
        (self.body.pos, self.timer.due_ms) = (to, due_ms);
    }
}
