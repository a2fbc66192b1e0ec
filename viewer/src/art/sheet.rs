//! A game's own pictures: a PNG of square cells, with a column for each kind. The top row has the
//! tiles, and the next four the units, facing north, east, south and west.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use mordant_sim::{Direction, Tile};

use super::{ground, units};
use crate::gfx::palette::{INK, PAPER, blend};
use crate::gfx::png_file::write_png;
use crate::gfx::sprite::{DOTS, Sprite};

const ROWS: u32 = 5;
const CELL_PIXELS: u32 = 256;
const SHEET_BYTES: usize = 256 << 20;

/// Stands for a unit's own colour. So does any other with as much red as blue and no more green.
const MAGENTA: u32 = 0xFF_00FF;

/// By row and kind. A blank cell is absent.
#[derive(Default)]
pub(crate) struct Sheet([Vec<Option<Sprite>>; ROWS as usize]);

impl Sheet {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::decode(path).with_context(|| format!("cannot use the sheet {}", path.display()))
    }

    fn decode(path: &Path) -> Result<Self> {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
        let mut reader = decoder.read_info()?;
        let (width, height) = reader.info().size();
        let side = height / ROWS;
        ensure!(
            height.is_multiple_of(ROWS) && side <= CELL_PIXELS && width.is_multiple_of(side),
            "it is {width} × {height} pixels, and must be {ROWS} rows of square cells, each of at most {CELL_PIXELS}"
        );
        let size = reader.output_buffer_size().filter(|size| *size <= SHEET_BYTES);
        let mut bytes = vec![0; size.context("it has too many pixels")?];
        let samples = reader.next_frame(&mut bytes)?.color_type.samples();
        let pixel = |x: u32, y: u32| match bytes[(y * width + x) as usize * samples..][..samples] {
            [grey, alpha] => u32::from_be_bytes([alpha, grey, grey, grey]),
            [red, green, blue, alpha] => u32::from_be_bytes([alpha, red, green, blue]),
            _ => unreachable!("an alpha channel was asked for"),
        };
        let cell = |column: u32, row: u32| {
            let dot = |x, y| pixel(column * side + x as u32, row * side + y as u32);
            Some(Sprite::from_fn(side as i32, dot)).filter(|cell| !cell.is_blank())
        };
        Ok(Self(std::array::from_fn(|row| {
            (0..width / side).map(|it| cell(it, row as u32)).collect()
        })))
    }

    fn cell(&self, row: usize, kind: u16) -> Option<&Sprite> {
        self.0[row].get(usize::from(kind))?.as_ref()
    }

    pub(super) fn tile(&self, kind: u16) -> Option<&Sprite> {
        self.cell(0, kind)
    }

    /// A facing that is blank takes the picture that faces south.
    pub(super) fn unit(&self, kind: u16, facing: Direction, colour: u32) -> Option<Sprite> {
        let cell = [facing, Direction::South]
            .into_iter()
            .find_map(|it| self.cell(1 + it as usize, kind))?;
        Some(cell.recoloured(|pixel| match pixel.to_be_bytes() {
            [_, red, green, blue] if red == blue && red > green => {
                blend(blend(INK, colour, u32::from(red) + 1), PAPER, green.into())
            }
            _ => pixel,
        }))
    }

    /// Writes the built-in pictures as a sheet, to start from.
    pub(crate) fn write_built_in(path: &Path) -> Result<()> {
        let cell = |kind: u16, row: usize| match row.checked_sub(1) {
            None => {
                ground::picture(Tile::new(kind, (1..=3).contains(&kind), 0), Default::default())
            }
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
            Vec::from_iter(
                (0..DOTS).flat_map(|y| cells.iter().flat_map(move |it| it.row(y))).copied(),
            )
        };
        let file =
            File::create_new(path).with_context(|| format!("cannot write {}", path.display()))?;
        write_png(
            file,
            u32::from(units::KINDS) * DOTS as u32,
            &Vec::from_iter(rows.flat_map(lines)),
        )
    }
}
