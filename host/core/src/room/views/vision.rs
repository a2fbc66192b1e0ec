//! The tiles that some units see together, as a word for each block.

use mordant_sim::{FieldOfView, Opacity, Pos, Rect, ViewRange, World};

use super::blocks::{BLOCK_SIDE, column_mask, row_mask};
use super::index::{Index, Tracked};

/// How units see in this tick.
#[derive(Clone, Copy)]
pub(super) struct Optics<'a> {
    pub(super) world: &'a World,
    pub(super) opacity: Option<&'a Opacity>,
    /// How far all of them do, unless some have a range of their own.
    range: Option<u16>,
}

impl<'a> Optics<'a> {
    pub(super) fn of(world: &'a World) -> Self {
        Self {
            world,
            opacity: world.opacity(),
            range: (!world.has_own_view_ranges()).then(|| world.longest_view_range()),
        }
    }

    /// No unit sees further than this. With [`ViewRange::All`], every player sees every tile.
    pub(super) fn reach(self) -> ViewRange {
        match self.world.settings().view_range {
            ViewRange::All if self.opacity.is_none() => ViewRange::All,
            _ => ViewRange::Tiles(self.world.longest_view_range()),
        }
    }

    #[inline]
    pub(super) fn range_of(self, unit: &Tracked) -> u16 {
        self.range.unwrap_or_else(|| self.world.view_range_of(unit.id))
    }

    /// The tiles that are in a unit's range.
    #[inline]
    pub(super) fn window(self, unit: &Tracked, index: &Index) -> Rect {
        unit.area.grow(self.range_of(unit)).clip(index.bounds)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Word {
    pub(super) at: Pos,
    pub(super) seen: u64,
    pub(super) in_range: u64,
}

#[derive(Debug, Default)]
pub(super) struct Vision {
    /// Row by row from the bottom.
    words: Vec<Word>,
    /// Whether it is that of one unit.
    pub(super) is_single: bool,
}

/// Working memory, shared by all.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    /// For each block, its place among the words, counting from 1. All zero between uses.
    places: Vec<u32>,
    field: FieldOfView,
}

/// The block that holds a tile, and the tile's bit in it.
#[inline]
pub(super) fn locate(pos: Pos) -> (Pos, u64) {
    (
        Pos::new(pos.x / BLOCK_SIDE, pos.y / BLOCK_SIDE),
        1 << (pos.y % BLOCK_SIDE * BLOCK_SIDE + pos.x % BLOCK_SIDE),
    )
}

impl Vision {
    /// Joins what each footprint sees within its range, so that an army finds each unit once.
    #[inline]
    pub(super) fn gather(
        &mut self,
        eyes: impl ExactSizeIterator<Item = (Rect, u16)>,
        opacity: Option<&Opacity>,
        index: &Index,
        Scratch { places, field }: &mut Scratch,
    ) {
        self.words.clear();
        self.is_single = eyes.len() == 1;
        if !self.is_single {
            places.resize(index.blocks.len(), 0);
        }
        for (footprint, range) in eyes {
            let window = footprint.grow(range).clip(index.bounds);
            opacity.inspect(|opacity| opacity.look(footprint, range, field));
            let Rect { min, end } = window.cells(BLOCK_SIDE);
            for y in min.y..end.y {
                let (rows, row) = (row_mask(window, y), index.block_number(Pos::new(0, y)));
                for x in min.x..end.x {
                    let (at, in_range) = (Pos::new(x, y), rows & column_mask(window, x));
                    let seen = if opacity.is_some() { field.block(at) } else { in_range };
                    if self.is_single {
                        self.words.push(Word { at, seen, in_range });
                        continue;
                    }
                    let place = &mut places[row + usize::from(x)];
                    if *place == 0 {
                        self.words.push(Word { at, ..Word::default() });
                        *place = self.words.len() as u32;
                    }
                    let word = &mut self.words[*place as usize - 1];
                    (word.seen, word.in_range) = (word.seen | seen, word.in_range | in_range);
                }
            }
        }
        if !self.is_single {
            self.words.iter().for_each(|word| places[index.block_number(word.at)] = 0);
            self.words.sort_unstable_by_key(|word| (word.at.y, word.at.x));
        }
    }

    #[inline]
    pub(super) fn words(&self) -> &[Word] {
        &self.words
    }

    #[inline]
    pub(super) fn word(&self, at: Pos) -> Word {
        let place = self.words.binary_search_by_key(&(at.y, at.x), |word| (word.at.y, word.at.x));
        place.map_or(Word { at, ..Word::default() }, |place| self.words[place])
    }
}
