//! The pictures of tiles and units, each made once at the size that is wanted.

pub(crate) mod ground;
mod sheet;
mod sprite;
mod units;

use mordant_client::Seen;
use mordant_sim::{Direction, PlayerId, Tile};
use rustc_hash::FxHashMap;

use self::ground::Setting;
pub(crate) use self::sheet::{Sheet, write_png};
pub(crate) use self::sprite::{SOLID, Sprite};
pub(crate) use self::units::colour_of;
use crate::canvas::blend;

pub(crate) const VOID: u32 = 0x10_1218;
pub(crate) const INK: u32 = 0x1A_1C24;
pub(crate) const PAPER: u32 = 0xF2_F0E6;

/// Okabe and Ito's colours, which people with the common kinds of colour blindness can tell apart.
/// Their black would not show, so the last is white.
pub(crate) const PLAYERS: [u32; 8] =
    [0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7, 0xE8E8E8];

/// The pictures of each sort that are kept. Past it, they are made again as they are needed.
const KEPT: usize = 4096;

pub(crate) fn player_colour(player: PlayerId) -> u32 {
    PLAYERS[(player.0.wrapping_sub(1) % PLAYERS.len() as u64) as usize]
}

/// What is out of sight.
pub(crate) fn dimmed(colour: u32) -> u32 {
    blend(colour, VOID, 140)
}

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
