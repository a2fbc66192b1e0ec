//! What players see, and what a game hides from them.

use super::checks::in_range;
use crate::model::limits::{REVEALS, VIEW_RANGE};
use crate::model::{PlayerId, Pos, Traits, UnitId, is_line_clear};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};
use crate::rules::sight::WORK_PER_OP;

fn pay_for(look: impl FnOnce(&mut usize) -> bool) -> Fallible<bool> {
    let mut work = 0;
    let answer = look(&mut work);
    budget::pay(work / WORK_PER_OP).map(|()| answer)
}

impl Ctx {
    pub(crate) fn can_see(&mut self, player: PlayerId, unit: UnitId) -> Fallible<bool> {
        let (player, unit) = (self.player(player)?.id, self.unit(unit)?);
        pay_for(|work| self.sees_unit(player, &unit, work))
    }

    pub(crate) fn can_see_tile(&self, player: PlayerId, x: i64, y: i64) -> Fallible<bool> {
        self.player(player)?;
        pay_for(|work| self.on_map(x, y).is_some_and(|pos| self.sees_tile(player, pos, work)))
    }

    pub(crate) fn line_clear(&self, from: Pos, to: Pos) -> Fallible<bool> {
        budget::pay(usize::from(from.reach(to)) / 2)?;
        Ok(is_line_clear(from, to, |pos| self.store.map().is_opaque(pos)))
    }

    pub(crate) fn set_opaque(&mut self, x: i64, y: i64, is_opaque: Option<bool>) -> Fallible<()> {
        self.pos(x, y).map(|pos| self.store.put_opacity(pos, is_opaque))
    }

    /// A unit's traits are copied and hashed whole.
    pub(crate) fn set_traits(
        &mut self,
        unit: UnitId,
        edit: impl FnOnce(&mut Traits),
    ) -> Fallible<()> {
        self.unit(unit)?;
        let mut traits = self.store.traits(unit).cloned().unwrap_or_default();
        edit(&mut traits);
        let reveals = traits.revealed_to.len() + traits.revealed_to_teams.len();
        if reveals > REVEALS {
            return Err(format!("a unit is revealed to at most {REVEALS} players and teams"));
        }
        budget::pay(reveals / 2).map(|()| self.store.put_traits(unit, Some(traits)))
    }

    pub(crate) fn reveal_to(&mut self, unit: UnitId, player: PlayerId) -> Fallible<()> {
        self.player(player)?;
        self.set_traits(unit, |it| _ = it.revealed_to.insert(player))
    }

    pub(crate) fn reveal_to_team(&mut self, unit: UnitId, team: i64) -> Fallible<()> {
        let team = in_range("a team", team, 1..=u16::MAX.into())?;
        self.set_traits(unit, |it| _ = it.revealed_to_teams.insert(team))
    }

    pub(crate) fn set_view_range(&mut self, unit: UnitId, tiles: Option<i64>) -> Fallible<()> {
        let tiles =
            tiles.map(|it| in_range("a view range", it, 0..=VIEW_RANGE.into())).transpose()?;
        self.set_traits(unit, |it| it.view_range = tiles)
    }

    pub(crate) fn set_teams_secret(&mut self, are_secret: bool) -> Fallible<()> {
        self.pay_for_lobby()
            .map(|()| _ = self.edit_lobby(|lobby| lobby.has_secret_teams = are_secret))
    }
}
