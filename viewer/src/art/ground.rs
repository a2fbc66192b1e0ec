//! The built-in pictures of tiles, worked out dot by dot. `docs/scripting.md` lists the kinds.

use mordant_sim::Tile;

use crate::gfx::palette::{INK, PAPER, blend};
use crate::gfx::sprite::{DOTS, SOLID, Sprite};

const GRASS: u32 = 0x44_5C48;
const STONE: u32 = 0x7A_8094;

/// Where a tile is among its neighbours.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Setting {
    /// One of a few, so that a field does not look printed.
    pub(crate) variant: u8,
    /// Whether the tile to the north, and to the south, is another sort.
    pub(crate) edges: [bool; 2],
    /// Whether a wall stands to the north.
    pub(crate) is_shaded: bool,
}

pub(crate) fn noise(x: i32, y: i32, seed: u32) -> u32 {
    let mixed =
        (x as u32).wrapping_mul(0x9E37_79B1) ^ (y as u32 ^ seed << 13).wrapping_mul(0x85EB_CA6B);
    (mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D) >> 24
}

pub(crate) fn is_wall(tile: Tile) -> bool {
    tile.blocked && !matches!(tile.kind, 2 | 3 | 8)
}

pub(crate) fn is_water(tile: Tile) -> bool {
    tile.blocked && tile.kind == 3
}

/// A kind that has no picture is plain floor or wall, in a tint of its own.
fn main_colour(tile: Tile) -> u32 {
    let tint = |base| blend(base, u32::from(tile.kind).wrapping_mul(0x9E37_79B1) >> 8, 48);
    match (tile.kind, tile.blocked) {
        (0, false) => GRASS,
        (0 | 1, true) => STONE,
        (2, true) => 0x2F_8A52,
        (3, true) => 0x2F_64A8,
        (4, false) => 0x5A_4E38,
        (5, false) => 0x9C_C8DE,
        (6, false) => 0x8A_4A48,
        (7, false) => 0x9A_62D8,
        (8, _) => 0xA8_742E,
        (9, false) => 0x7A_5C40,
        (_, false) => tint(GRASS),
        (_, true) => tint(STONE),
    }
}

/// A tile as one dot.
pub(crate) fn flat(tile: Tile) -> u32 {
    if tile.dye == 0 { main_colour(tile) } else { blend(main_colour(tile), tile.dye, 140) }
}

/// Lighter above 0, and darker below.
fn shade(colour: u32, by: i32) -> u32 {
    blend(colour, if by > 0 { PAPER } else { INK }, by.unsigned_abs())
}

fn grass(colour: u32, x: i32, y: i32, seed: u32) -> u32 {
    let is_tuft = |x, y| (2..14).contains(&x) && (3..14).contains(&y) && noise(x, y, seed) < 3;
    let is_blade = is_tuft(x, y) || is_tuft(x - 1, y + 1) || is_tuft(x + 1, y + 1);
    let grain = i32::from(noise(x / 2, y, seed + 9) < 24) * -12;
    shade(
        colour,
        if is_blade {
            26
        } else if x == 0 || y == DOTS - 1 {
            -14
        } else {
            grain
        },
    )
}

fn wall(colour: u32, x: i32, y: i32, setting: Setting) -> u32 {
    let is_face = setting.edges[1] && y >= 8;
    let (row, along) = if is_face { (y / 4, x + y / 4 % 2 * 4) } else { (y / 8, x + y / 8 * 4) };
    let grain = noise(along / 8, row, setting.variant.into()) as i32 % 16;
    shade(
        colour,
        match is_face {
            true if y % 4 == 3 || along % 8 == 7 => -150,
            true => -95 + grain,
            false if y == 0 && setting.edges[0] || y == 7 && setting.edges[1] => 60,
            false if y % 8 == 7 || along % 8 == 7 => -30,
            false => grain - 8,
        },
    )
}

fn tree(colour: u32, x: i32, y: i32, seed: u32) -> u32 {
    let reach =
        (2 * x - 15).pow(2) + (2 * y - 12).pow(2) * 5 / 4 + noise(x / 2, y / 2, seed) as i32 / 8;
    match (reach, x, y) {
        (..170, ..) => {
            shade(colour, (12 - x - y + (noise(x, y, seed) % 5) as i32).clamp(-8, 4) / 3 * 26)
        }
        (..232, ..) | (_, 6 | 9, 12..=14) | (_, 7 | 8, 15) => 0x1C_3428,
        (_, 7 | 8, 12..=14) => shade(0x7A_5230, (7 - x) * 50),
        (_, 3..=12, 13..=15) => shade(GRASS, -60),
        _ => grass(GRASS, x, y, seed),
    }
}

pub(super) fn picture(tile: Tile, setting: Setting) -> Sprite {
    let (colour, seed) = (main_colour(tile), u32::from(setting.variant));
    Sprite::from_fn(DOTS, |x, y| {
        let ring = (2 * x - 15).pow(2) + (2 * y - 15).pow(2);
        let is_ripple = y % 4 == 1 && noise((x + y) / 4, y, seed) < 60;
        SOLID
            | match (tile.kind, tile.blocked) {
                (2, true) => tree(colour, x, y, seed),
                (3, true) if y < 3 && setting.edges[0] => {
                    [0x4A_3C28, 0x24_4878, 0x28_5490][y as usize]
                }
                (3, true) if y == 15 && setting.edges[1] => shade(colour, 90),
                (3, true) => shade(colour, 60 * i32::from(is_ripple)),
                (4, false) => shade(
                    colour,
                    if is_ripple { -40 } else { noise(x / 3, y / 2, seed) as i32 / 20 },
                ),
                (5, false) if x == 0 || y == 15 => shade(colour, -24),
                (5, false) => shade(
                    colour,
                    110 * i32::from((x + y + 3 * seed as i32) % 11 == 0 && ring < 150),
                ),
                (6, false) => match (x % 7, y % 7) {
                    _ if ring > 330 || x % 15 == 0 || y % 15 == 0 => shade(colour, -120),
                    (4, 2) => PAPER,
                    (3 | 4, 3 | 4) => shade(0xC3_C9D4, (3 - x % 7) * 60),
                    (2..=5, 5) => INK,
                    _ => shade(colour, -40),
                },
                (7, false) if ring < 220 => {
                    shade(colour, [170, 40, -110, -110, 0, 70, 70, -130][ring as usize / 28])
                }
                (7, false) => grass(GRASS, x, y, seed),
                (8, _) if x % 15 == 0 || y == 0 => shade(STONE, -110),
                (8, _) if (11..13).contains(&x) && (7..9).contains(&y) => 0xF5_C842,
                (8, _) if y % 9 == 3 => 0x4A_4E5C,
                (8, _) => shade(colour, [-80, 24, 0, 0][x as usize % 4]),
                (9, false) if y % 4 == 3 || x == (5 * (y / 4) + 3 * seed as i32) % 16 => {
                    shade(colour, -56)
                }
                (9, false) => shade(colour, noise(x / 5, y, seed) as i32 / 20 - 6),
                (_, true) => wall(colour, x, y, setting),
                (_, false) => grass(colour, x, y, seed),
            }
    })
}

/// A wet patch with round corners, and the shadow of a wall.
pub(super) fn finish(picture: &Sprite, dye: u32, is_shaded: bool) -> Sprite {
    let side = picture.size().0;
    Sprite::from_fn(side, |x, y| {
        let (dx, dy) = (x * DOTS / side, y * DOTS / side);
        let (across, down) = (dx.min(DOTS - 1 - dx), dy.min(DOTS - 1 - dy));
        let pixel = picture.pixel(x, y);
        let pixel = match across + down {
            _ if dye == 0 => pixel,
            ..2 => pixel,
            _ if dy == DOTS - 1 || across == 0 => blend(pixel, dye, 90),
            _ if dy == 2 && (3..7).contains(&dx) => blend(dye, PAPER, 40),
            _ => blend(pixel, dye, 150),
        };
        SOLID | if is_shaded && dy < 3 { shade(pixel, -64) } else { pixel }
    })
}
