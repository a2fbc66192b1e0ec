//! The views that need no memory of what the client knows.

use mordant_sim::{Pos, Rect};

use super::Delta;
use super::index::{BLOCK_SIDE, Block, Index, Slot, column_mask, row_mask};

/// The plain units, for a viewer with one window. What it knows is what was in its window at the
/// last tick, so what to tell it is a few bitmask differences for each block.
///
/// Which blocks have news is a coin toss, and a wrongly guessed branch costs more than a block
/// does. So this first lists the words that have any, without branching, and then walks them.
#[derive(Debug, Default)]
pub(super) struct Fast {
    /// Tiles with a unit that the client must be told of.
    shown: Words,
    /// Tiles where the client knows a unit, which may have left the view.
    doubtful: Words,
}

#[derive(Debug, Default)]
struct Words {
    /// A block's number and some of its bits. Only the first `len` count, and none of those is 0.
    words: Vec<(usize, u64)>,
    len: usize,
}

impl Words {
    #[inline]
    fn reserve(&mut self, more: usize) {
        if self.words.len() < self.len + more {
            self.words.resize(self.len + more, (0, 0));
        }
    }

    #[inline]
    fn push(&mut self, block: usize, bits: u64) {
        self.words[self.len] = (block, bits);
        self.len += usize::from(bits != 0);
    }

    /// Visits each block and bit, in one loop.
    #[inline]
    fn drain(&mut self, mut visit: impl FnMut(usize, usize)) {
        let (words, mut next) = (&mut self.words[..std::mem::take(&mut self.len)], 0);
        while let Some((block, bits)) = words.get_mut(next) {
            visit(*block, bits.trailing_zeros() as usize);
            *bits &= *bits - 1;
            next += usize::from(*bits == 0);
        }
    }
}

impl Fast {
    #[inline]
    pub(super) fn look(&mut self, index: &Index, old: Rect, new: Rect, delta: &mut Delta) {
        if old.overlaps(new) {
            let min = Pos::new(old.min.x.min(new.min.x), old.min.y.min(new.min.y));
            let end = Pos::new(old.end.x.max(new.end.x), old.end.y.max(new.end.y));
            self.scan(index, Rect { min, end }, old, new);
        } else {
            self.scan(index, old, old, Rect::default());
            self.scan(index, new, Rect::default(), new);
        }
        self.shown.drain(|block, bit| {
            let slot = index.plain_at(block, bit);
            let was = index.unit(slot).was;
            delta.shown.push((slot, was.plain & old.contains(was.pos)));
        });
        self.doubtful.drain(|block, bit| {
            let unit = index.unit(index.plain_before(block, bit));
            let stays = unit.plain & new.contains(unit.area.min);
            delta.gone.push(unit.id);
            delta.gone.truncate(delta.gone.len() - usize::from(stays));
        });
    }

    #[inline]
    fn scan(&mut self, index: &Index, area: Rect, old: Rect, new: Rect) {
        // As many blocks as an area of this size can touch, wherever it lies. The index has a
        // spare row and column for that.
        let blocks = |tiles: u16| (tiles + BLOCK_SIDE - 1).div_ceil(BLOCK_SIDE);
        let (across, up) = (blocks(area.width()), blocks(area.height()));
        let first = Pos::new(area.min.x / BLOCK_SIDE, area.min.y / BLOCK_SIDE);
        self.shown.reserve(usize::from(across) * usize::from(up));
        self.doubtful.reserve(usize::from(across) * usize::from(up));
        for x in first.x..first.x + across {
            let (old_columns, new_columns) = (column_mask(old, x), column_mask(new, x));
            for y in first.y..first.y + up {
                let (was, now) = (old_columns & row_mask(old, y), new_columns & row_mask(new, y));
                let number = index.block_number(Pos::new(x, y));
                let Block { plain, changed, vacated } = index.blocks[number];
                self.shown.push(number, plain & now & (changed | !was));
                self.doubtful.push(number, was & (vacated | plain & !changed & !now));
            }
        }
    }
}

/// All units, for a viewer that sees the whole world: everything at first, then each change.
pub(super) fn look_at_everything(index: &Index, is_new: bool, only_solid: bool, delta: &mut Delta) {
    let visible = |slot: Slot| {
        let unit = index.unit(slot);
        !unit.area.is_empty() && (unit.solid || !only_solid)
    };
    if is_new {
        let slots = index.units.iter().map(|(slot, _)| slot as Slot);
        return delta.shown.extend(slots.filter(|slot| visible(*slot)).map(|slot| (slot, false)));
    }
    for &slot in &index.changed {
        let unit = index.unit(slot);
        let known = unit.was.on_map && (unit.was.solid || !only_solid);
        if visible(slot) {
            delta.shown.push((slot, known));
        } else if known {
            delta.gone.push(unit.id);
        }
    }
}
