//! Orders, teams and matches.

use super::checks::in_range;
use crate::model::limits::QUEUED_ORDERS;
use crate::model::{Event, Order, Player, PlayerId, Pos, Stage, Task, UnitId};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};
use crate::rules::matches::start_in_match;
use crate::rules::placement::start_of;

impl Ctx {
    /// Says whether the order was taken.
    pub(crate) fn give_order(&mut self, id: UnitId, order: Order, queued: bool) -> Fallible<bool> {
        if let Order::Attack(target) = order {
            self.unit(target)?;
        }
        let unit = self.active_unit(id)?;
        budget::pay(if queued { self.orders_of(id)?.len().min(QUEUED_ORDERS) / 2 } else { 0 })?;
        Ok(self.order(&unit, order, queued, false).is_ok())
    }

    pub(crate) fn orders_of(&mut self, id: UnitId) -> Fallible<&[Order]> {
        self.unit(id)?;
        Ok(self.store.order_state(id).map_or(&[], |state| &state.orders))
    }

    pub(crate) fn set_team(&mut self, id: PlayerId, team: i64) -> Fallible<()> {
        let team = in_range("a team", team, 0..=u16::MAX.into())?;
        self.regroup(id, |player| std::mem::replace(&mut player.team, team) != team)
    }

    pub(crate) fn set_watching(&mut self, id: PlayerId, watching: bool) -> Fallible<()> {
        self.regroup(id, |player| std::mem::replace(&mut player.watching, watching) != watching)
    }

    /// `change` says whether it changed anything.
    fn regroup(&mut self, id: PlayerId, change: impl FnOnce(&mut Player) -> bool) -> Fallible<()> {
        budget::pay(self.player(id)?.units().len() / 4)?;
        let mut is_changed = false;
        self.store.edit_player(id, |player| is_changed = change(player));
        self.events.extend(is_changed.then_some(Event::Regrouped(id)));
        Ok(())
    }

    /// Where a player starts, or a new one would.
    pub(crate) fn spawn_point(&mut self, player: Option<PlayerId>) -> Fallible<Pos> {
        player.map(|id| self.player(id)).transpose()?;
        let Some(id) = player.filter(|_| self.store.globals.stage != Stage::Open) else {
            return Ok(start_of(&mut self.store, None));
        };
        budget::pay(self.store.player_count() / 2 + self.store.map().places().len() / 4)?;
        Ok(start_in_match(&mut self.store, id))
    }

    /// The match ends once the hook has.
    pub(crate) fn request_end_of_match(
        &mut self,
        winners: impl ExactSizeIterator<Item = Fallible<PlayerId>>,
    ) -> Fallible<()> {
        if self.store.globals.stage == Stage::Open {
            return Err("there is no match to end: world.mode is open".into());
        }
        budget::pay(winners.len())?;
        let winners = winners.map(|id| Ok(self.player(id?)?.id)).collect::<Fallible<_>>()?;
        self.defer(Task::EndMatch(winners));
        Ok(())
    }
}
