//! Reading and changing tiles.

use super::checks::{colour, in_range, kind};
use crate::model::{Place, Pos, Tile};
use crate::nav::Ways;
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};

/// What a search pays for each tile that it goes through.
const TILE_OPS: usize = 2;

impl Ctx {
    /// A shortest way, if there is any.
    pub(crate) fn path(&self, from: Pos, to: Pos) -> Fallible<Option<Vec<Pos>>> {
        let space = self.store.space();
        let (mut ways, mut back) =
            (Ways::new(space, from, Some(to)), Ways::new(space, to, Some(from)));
        // A slower search from the other end soon finds that the goal is shut in.
        let (mut is_open, mut count) = (from == to, 0);
        while let Some((pos, _)) = ways.next().filter(|_| is_open || space.has_ground(to, 1)) {
            budget::pay(TILE_OPS)?;
            count += 1;
            if pos == to {
                return Ok(Some(ways.to(to)));
            } else if !is_open && count % 4 == 0 {
                let Some((pos, _)) = back.next() else { break };
                is_open = pos.distance(from) <= 1;
            }
        }
        Ok(None)
    }

    /// The tiles that are at most so many steps from one, nearest first.
    pub(crate) fn reachable(&self, from: Pos, steps: i64) -> Fallible<Vec<Pos>> {
        let most: u32 = in_range("steps", steps, 0..=u32::MAX.into())?;
        let near =
            Ways::new(self.store.space(), from, None).take_while(|(_, steps)| *steps <= most);
        near.map(|(pos, _)| budget::pay(TILE_OPS).map(|()| pos)).collect()
    }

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
