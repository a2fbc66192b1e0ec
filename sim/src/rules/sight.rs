//! Who sees what. Views, chat, notices, orders and scripts all ask here.
//!
//! A player sees through their own units and their team's. Each function adds what it cost to `work`,
//! in tiles looked at.

use super::ctx::Ctx;
use crate::model::limits::VIEW_RANGE;
use crate::model::{Audience, Player, PlayerId, Pos, Rect, Unit, UnitId, ViewRange};

/// What looking at a unit costs, and at a tile of a line, where a tile of an area costs 1.
const UNIT_WORK: usize = 32;
const LINE_WORK: usize = 8;

/// So much work is one operation of a script.
pub(super) const WORK_PER_OP: usize = 64;

impl Ctx {
    pub(crate) fn view_range_of(&self, unit: UnitId) -> u16 {
        self.store
            .traits(unit)
            .and_then(|it| it.view_range)
            .unwrap_or_else(|| self.usual_view_range())
    }

    pub(crate) fn usual_view_range(&self) -> u16 {
        if let ViewRange::Tiles(range) = self.store.settings().view_range {
            range
        } else {
            VIEW_RANGE
        }
    }

    pub(crate) fn longest_view_range(&self) -> u16 {
        self.usual_view_range().max(self.store.longest_own_range().unwrap_or(0))
    }

    fn is_watching(&self, player: PlayerId) -> bool {
        self.store.player(player).is_some_and(|it| it.watching)
    }

    fn sees_every_tile(&self, player: PlayerId) -> bool {
        self.store.settings().view_range == ViewRange::All && self.store.opacity().is_none()
            || self.is_watching(player)
    }

    /// Whether a footprint has a tile of `area` within `range`, and nothing between.
    pub(super) fn has_in_view(&self, eyes: Rect, range: u16, area: Rect, work: &mut usize) -> bool {
        let Some(opacity) = self.store.opacity() else { return eyes.grow(range).overlaps(area) };
        let area = area.clip(self.store.map().bounds());
        eyes.tiles().any(|eye| {
            Rect::square(eye, 1).grow(range).clip(area).tiles().any(|pos| {
                *work += LINE_WORK * usize::from(eye.reach(pos));
                opacity.is_clear(eye, pos)
            })
        })
    }

    /// Whether any unit that a player sees through, and which may have `area` in range, passes a test.
    fn any_eyes(
        &self,
        player: PlayerId,
        area: Rect,
        work: &mut usize,
        sees: impl Fn(Rect, u16, &mut usize) -> bool,
    ) -> bool {
        let reach = area.grow(self.longest_view_range()).clip(self.store.map().bounds());
        let tiles = usize::from(reach.width()) * usize::from(reach.height());
        let team = self.store.player(player).map_or(0, |it| it.team);
        let side = [player].into_iter().chain(self.store.team(team).filter(|it| *it != player));
        let mut ours = side.filter_map(|id| self.store.player(id)).flat_map(Player::units).copied();
        // A few are quicker to go through than the tiles round the area are.
        let few: Vec<_> = ours.by_ref().take(1 + tiles / UNIT_WORK).collect();
        let ids = if ours.next().is_none() {
            few
        } else {
            *work += tiles;
            self.store.space().units_in(reach)
        };
        ids.into_iter().filter_map(|id| self.store.unit(id)).any(|unit| {
            *work += UNIT_WORK;
            unit.on_map
                && self.store.are_allies(Some(player), unit.owner)
                && sees(unit.footprint(), self.view_range_of(unit.id), work)
        })
    }

    /// Whether a player has a tile of `area` in sight.
    pub(super) fn sees_area(&self, player: PlayerId, area: Rect, work: &mut usize) -> bool {
        self.sees_every_tile(player)
            || self.any_eyes(player, area, work, |eyes, range, work| {
                self.has_in_view(eyes, range, area, work)
            })
    }

    /// Whether a player is shown a tile as it is. See [`Opacity::shows`](crate::Opacity::shows).
    pub(crate) fn sees_tile(&self, player: PlayerId, pos: Pos, work: &mut usize) -> bool {
        let (tile, opacity) = (Rect::square(pos, 1), self.store.opacity());
        let is_lit = |eyes: Rect, range, work: &mut usize| {
            let Some(opacity) =
                opacity.filter(|it| it.is_opaque(pos) && eyes.grow(range).contains(pos))
            else {
                return false;
            };
            let mut beside = tile.grow(1).tiles().filter(|it| !opacity.is_opaque(*it));
            beside.any(|it| self.has_in_view(eyes, range, Rect::square(it, 1), work))
        };
        let shows = |eyes, range, work: &mut usize| {
            self.has_in_view(eyes, range, tile, work) || is_lit(eyes, range, work)
        };
        self.store.map().bounds().contains(pos)
            && (self.sees_every_tile(player) || self.any_eyes(player, tile, work, shows))
    }

    #[inline]
    pub(crate) fn is_hidden(&self, unit: UnitId) -> bool {
        self.store.traits(unit).is_some_and(|it| it.is_hidden)
    }

    /// Whether the game keeps more from its players than what is far off, as to this unit.
    pub(crate) fn may_be_secret(&self, unit: UnitId) -> bool {
        self.store.opacity().is_some() || self.is_hidden(unit)
    }

    /// Whether a unit is kept from a player, or from the game's own units, wherever it is.
    #[inline]
    pub(crate) fn is_hidden_from(&self, unit: &Unit, side: Option<PlayerId>) -> bool {
        self.store.traits(unit.id).filter(|it| it.is_hidden).is_some_and(|traits| {
            let is_let_see = |it: &Player| {
                it.watching
                    || traits.revealed_to.contains(&it.id)
                    || traits.revealed_to_teams.contains(&it.team)
            };
            !self.store.are_allies(side, unit.owner)
                && !side.and_then(|id| self.store.player(id)).is_some_and(is_let_see)
        })
    }

    pub(crate) fn sees_unit(&self, player: PlayerId, unit: &Unit, work: &mut usize) -> bool {
        unit.on_map
            && !self.is_hidden_from(unit, Some(player))
            && self.sees_area(player, unit.footprint(), work)
    }

    pub(crate) fn hears(&self, player: PlayerId, audience: Audience) -> bool {
        match audience {
            Audience::Player(id) => id == player,
            Audience::Near(area) => self.sees_area(player, area, &mut 0),
            Audience::All => true,
        }
    }

    /// A player's team, as far as another is told of it.
    pub(crate) fn team_known_to(&self, viewer: Option<PlayerId>, player: &Player) -> u16 {
        let is_known = !self.store.lobby().has_secret_teams
            || viewer.is_some_and(|it| self.is_watching(it))
            || self.store.are_allies(viewer, Some(player.id));
        if is_known { player.team } else { 0 }
    }
}
