//! A square of a field's cells. These are nearly all the memory that searches take.

use crate::model::Pos;

pub(super) const SIDE: u16 = 16;
const CELLS: usize = (SIDE * SIDE) as usize;

// What a cell holds, if not a distance.
pub(super) const WALL: u32 = u32::MAX;
pub(super) const UNSEEN: u32 = u32::MAX - 1;

/// It takes two bytes a cell, until it is given a distance that needs four.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly all are narrow, and a box is one more miss")]
pub(super) enum Patch {
    Narrow([u16; CELLS]),
    Wide(Box<[u32; CELLS]>),
}

fn place_of(pos: Pos) -> usize {
    usize::from(pos.y % SIDE * SIDE + pos.x % SIDE)
}

/// What is not a distance is kept as its low half.
#[inline]
fn widen(cell: u16) -> u32 {
    if cell >= UNSEEN as u16 { u32::from(cell) | 0xFFFF_0000 } else { cell.into() }
}

impl Patch {
    /// `open` gives a bit for each tile of a row that is no wall.
    pub(super) fn new(open: impl Fn(u16) -> u64) -> Self {
        let mut cells = [0; CELLS];
        for (y, row) in (0..).zip(cells.chunks_mut(SIDE.into())) {
            let open = open(y);
            (0..).zip(row).for_each(|(x, cell)| *cell = WALL as u16 - (open >> x & 1) as u16);
        }
        Self::Narrow(cells)
    }

    #[inline]
    pub(super) fn get(&self, pos: Pos) -> u32 {
        match self {
            Self::Narrow(cells) => widen(cells[place_of(pos)]),
            Self::Wide(cells) => cells[place_of(pos)],
        }
    }

    #[inline]
    pub(super) fn set(&mut self, pos: Pos, cell: u32) {
        match self {
            Self::Narrow(cells) if widen(cell as u16) == cell => cells[place_of(pos)] = cell as u16,
            Self::Narrow(cells) => {
                *self = Self::Wide(Box::new(cells.map(widen)));
                self.set(pos, cell);
            }
            Self::Wide(cells) => cells[place_of(pos)] = cell,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_back_any_cell_and_widens_only_when_it_must() {
        let mut patch = Patch::new(|y| u64::from(y == 1));
        let cells = [0, WALL, UNSEEN, 65_533, 65_534, 65_535, 65_536, 16_000_000];
        for (x, cell) in (0..).zip(cells) {
            patch.set(Pos::new(x, 3), cell);
            assert_eq!(matches!(patch, Patch::Wide(_)), x >= 4);
            assert!((0..=x).zip(cells).all(|(x, cell)| patch.get(Pos::new(x, 3)) == cell));
            assert_eq!([0, 1].map(|x| patch.get(Pos::new(x, 1))), [UNSEEN, WALL]);
        }
    }
}
