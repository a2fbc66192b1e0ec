//! The built-in pictures of units. `docs/scripting.md` lists the kinds.

use mordant_client::Seen;
use mordant_sim::Direction;

use super::sprite::{DOTS, SOLID, Sprite};
use super::{INK, PAPER, player_colour};
use crate::canvas::blend;

pub(super) const KINDS: u16 = 10;

/// The script's choice, else its player's, else what suits its kind.
pub(crate) fn colour_of(unit: &Seen) -> u32 {
    match (unit.colour, unit.owner, unit.kind) {
        (0, Some(owner), _) => player_colour(owner),
        (0, None, 1) => 0x5F_C86A,
        (0, None, 2 | 3) => 0xF0_C030,
        (0, None, 4) => 0xE0_507A,
        (0, None, 5) => 0xD8_D4C0,
        (0, None, _) => 0xA0_A4B0,
        (colour, ..) => colour,
    }
}

/// A kind that has no picture is a person.
pub(super) fn picture(kind: u16, facing: Direction, colour: u32) -> Sprite {
    let mut blocks = include_str!("units.txt").split("\n\n").skip(1);
    let block =
        blocks.nth(if kind < KINDS { kind.into() } else { 0 }).expect("each kind has a block");
    let rows: Vec<Vec<_>> = block.lines().skip(1).map(|row| row.split(' ').collect()).collect();
    let view = if facing == Direction::West { Direction::East } else { facing } as usize;
    Sprite::from_fn(DOTS, |x, y| {
        let views = &rows[y as usize];
        let x = if facing == Direction::West && views.len() > 1 { DOTS - 1 - x } else { x };
        SOLID
            | match views[view % views.len()].as_bytes()[x as usize] {
                b'.' => return 0,
                b',' => return 0x48 << 24,
                b'+' => blend(colour, PAPER, 80),
                b'-' => blend(colour, INK, 80),
                b'x' => INK,
                b'o' => PAPER,
                b's' => 0xF0_C49C,
                b'S' => 0xC9_9470,
                b'm' => 0xC3_C9D4,
                b'M' => 0x85_8DA0,
                b'w' => 0x9A_6A3C,
                b'W' => 0x5E_4028,
                b'g' => 0xF5_C842,
                b'G' => 0xC0_8A22,
                _ => colour,
            }
    })
}
