//! Reading and changing tiles.

use super::checks::{colour, kind};
use crate::model::{Place, Tile};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};

impl Ctx {
    /// Past the edge of the map, all is wall. A game can then look around without checking.
    pub(crate) fn tile(&self, x: i64, y: i64) -> Tile {
        self.on_map(x, y).and_then(|pos| self.store.map().get(pos)).unwrap_or(Tile::WALL)
    }

    pub(crate) fn set_tile_kind(&mut self, x: i64, y: i64, new: i64) -> Fallible<()> {
        self.set_tile(x, y, Tile { kind: kind(new)?, ..self.tile(x, y) }).map(drop)
    }

    pub(crate) fn set_tile_dye(&mut self, x: i64, y: i64, new: i64) -> Fallible<()> {
        self.set_tile(x, y, Tile { dye: colour(new)?, ..self.tile(x, y) }).map(drop)
    }

    /// Says whether it could: a tile under a solid unit cannot be blocked.
    pub(crate) fn set_blocked(&mut self, x: i64, y: i64, blocked: bool) -> Fallible<bool> {
        self.set_tile(x, y, Tile { blocked, ..self.tile(x, y) })
    }

    fn set_tile(&mut self, x: i64, y: i64, new: Tile) -> Fallible<bool> {
        let pos = self.pos(x, y)?;
        let allowed = !new.blocked || self.store.space().solid_at(pos).is_none();
        if allowed {
            self.store.put_tile(pos, new);
        }
        Ok(allowed)
    }

    /// The map's places: all, or those with a name or class.
    pub(crate) fn places(&self, name: Option<&str>) -> Fallible<impl Iterator<Item = &Place>> {
        let all = self.store.map().places();
        budget::pay(all.len() / 4)?;
        Ok(all.iter().filter(move |place| name.is_none_or(|name| place.is_called(name))))
    }
}
