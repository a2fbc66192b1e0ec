//! The built-in pictures of units. `docs/scripting.md` lists the kinds.

use mordant_client::Seen;
use mordant_sim::{Direction, PlayerId};

use crate::gfx::palette::{INK, PAPER, PLAYERS, blend};
use crate::gfx::sprite::{DOTS, SOLID, Sprite};

pub(super) const KINDS: u16 = 10;

pub(crate) fn player_colour(player: PlayerId) -> u32 {
    PLAYERS[(player.0.wrapping_sub(1) % PLAYERS.len() as u64) as usize]
}

/// The script's choice, else its player's, else what suits its kind.
pub(crate) fn colour_of(unit: &Seen) -> u32 {
    match (unit.colour, unit.owner) {
        (0, Some(owner)) => player_colour(owner),
        (0, None) => usual_colour(unit.kind),
        (colour, _) => colour,
    }
}

pub(super) fn usual_colour(kind: u16) -> u32 {
    match kind {
        1 => 0x5F_C86A,
        2 | 3 => 0xF0_C030,
        4 => 0xE0_507A,
        5 => 0xD8_D4C0,
        _ => 0xA0_A4B0,
    }
}

/// A kind's rows of dots, each with one piece for each facing. Blank lines part the blocks, of which
/// the first is the key, and each other starts with its name.
fn rows_of(text: &str, kind: u16) -> Vec<Vec<&str>> {
    let lines: Vec<_> = text.lines().collect();
    let mut blocks = lines.split(|line| line.trim().is_empty()).filter(|it| !it.is_empty());
    let block = blocks.nth(1 + usize::from(kind)).expect("each kind has a block");
    block[1..].iter().map(|row| row.split_whitespace().collect()).collect()
}

/// A kind that has no picture is a person.
pub(super) fn picture(kind: u16, facing: Direction, colour: u32) -> Sprite {
    let rows = rows_of(mordant_web::UNITS, if kind < KINDS { kind } else { 0 });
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_has_the_same_square_with_any_line_ends() {
        let lines: Vec<_> = mordant_web::UNITS.lines().collect();
        let (unix, windows) = (lines.join("\n"), lines.join("\r\n"));
        for kind in 0..KINDS {
            let rows = rows_of(&windows, kind);
            assert_eq!(rows, rows_of(&unix, kind));
            assert_eq!(rows.len(), DOTS as usize);
            assert!(rows.iter().flatten().all(|piece| piece.len() == DOTS as usize));
        }
    }
}
