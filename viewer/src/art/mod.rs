//! The pictures of tiles and units, each made once at the size that is wanted.

pub(crate) mod ground;
mod sheet;
mod units;

use mordant_client::Seen;
use mordant_sim::{Direction, Tile};
use rustc_hash::FxHashMap;

use self::ground::Setting;
pub(crate) use self::sheet::Sheet;
pub(crate) use self::units::{colour_of, player_colour};
use crate::gfx::palette::{PAPER, blend, dimmed};
use crate::gfx::sprite::Sprite;

/// The pictures of each sort that are kept. Past it, they are made again as they are needed.
const KEPT: usize = 4096;

#[derive(Default)]
pub(crate) struct Art {
    sheet: Sheet,
    tiles: FxHashMap<(u16, bool, u32, Setting, bool, i32), Sprite>,
    units: FxHashMap<(u16, Direction, u32, bool, i32), Sprite>,
}

impl Art {
    pub(crate) fn new(sheet: Sheet) -> Self {
        Self { sheet, ..Self::default() }
    }

    pub(crate) fn begin_frame(&mut self) {
        if self.tiles.len().max(self.units.len()) > KEPT {
            (self.tiles, self.units) = Default::default();
        }
    }

    pub(crate) fn tile(
        &mut self,
        tile: Tile,
        setting: Setting,
        is_lit: bool,
        side: i32,
    ) -> &Sprite {
        self.tiles.entry((tile.kind, tile.blocked, tile.dye, setting, is_lit, side)).or_insert_with(
            || {
                let own = self.sheet.tile(tile.kind).cloned();
                let plain = own.unwrap_or_else(|| ground::picture(tile, setting));
                let picture = ground::finish(&plain, tile.dye, setting.is_shaded).scaled(side);
                if is_lit { picture } else { picture.recoloured(dimmed) }
            },
        )
    }

    pub(crate) fn unit(&mut self, unit: &Seen, is_flashing: bool, side: i32) -> &Sprite {
        let (kind, facing, colour) = (unit.kind, unit.facing, colour_of(unit));
        self.units.entry((kind, facing, colour, is_flashing, side)).or_insert_with(|| {
            let own = self.sheet.unit(kind, facing, colour);
            let picture = own.unwrap_or_else(|| units::picture(kind, facing, colour)).scaled(side);
            if is_flashing { picture.recoloured(|it| blend(it, PAPER, 190)) } else { picture }
        })
    }
}
