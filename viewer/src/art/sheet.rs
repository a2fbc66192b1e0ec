//! The built-in pictures, as a `game.sheet` to start from.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use mordant_sim::{Direction, Tile};

use super::{ground, units};
use crate::gfx::png_file::write_png;
use crate::gfx::sprite::{DOTS, Sprite};

/// The tiles, and then the units by facing.
const ROWS: u32 = 5;

/// Stands for a unit's own colour.
const MAGENTA: u32 = 0xFF_00FF;

pub(crate) fn write_built_in_sheet(path: &Path) -> Result<()> {
    let cell = |kind: u16, row: usize| match row.checked_sub(1) {
        None => ground::picture(Tile::new(kind, (1..=3).contains(&kind), 0), Default::default()),
        Some(facing) => {
            let [white, black] =
                [0xFF_FFFF, 0].map(|it| units::picture(kind, Direction::ALL[facing], it));
            // What changes with the colour is written in shades of magenta.
            Sprite::from_fn(DOTS, |x, y| match (white.pixel(x, y), black.pixel(x, y)) {
                (white, black) if white == black => white,
                (_, black) if black & 0xFF > 0x20 => black & 0xFF00_FF00 | MAGENTA,
                (white, _) => white & 0xFF00_00FF | (white & 0xFF) << 16,
            })
        }
    };
    let rows =
        (0..ROWS as usize).map(|row| Vec::from_iter((0..units::KINDS).map(|it| cell(it, row))));
    let lines = |cells: Vec<Sprite>| {
        Vec::from_iter((0..DOTS).flat_map(|y| cells.iter().flat_map(move |it| it.row(y))).copied())
    };
    let file =
        File::create_new(path).with_context(|| format!("cannot write {}", path.display()))?;
    write_png(file, u32::from(units::KINDS) * DOTS as u32, &Vec::from_iter(rows.flat_map(lines)))
}
