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
    /// Room for so many more words, after those that count.
    #[inline]
    fn room(&mut self, more: usize) -> &mut [(usize, u64)] {
        if self.words.len() < self.len + more {
            self.words.resize(self.len + more, (0, 0));
        }
        &mut self.words[self.len..][..more]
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
        // With the size known, the loops unroll. This is that of view ranges 5 to 7, but at the edge
        // of the map.
        match (across, up) {
            (3, 3) => self.scan_blocks::<3, 3>(index, first, old, new),
            _ => Rect::new(first, across, up)
                .tiles()
                .for_each(|at| self.scan_blocks::<1, 1>(index, at, old, new)),
        }
    }

    #[inline(always)]
    fn scan_blocks<const ACROSS: usize, const UP: usize>(
        &mut self,
        index: &Index,
        first: Pos,
        old: Rect,
        new: Rect,
    ) {
        let columns: [_; ACROSS] =
            std::array::from_fn(|x| [old, new].map(|it| column_mask(it, first.x + x as u16)));
        let (shown, doubtful) = (self.shown.room(ACROSS * UP), self.doubtful.room(ACROSS * UP));
        let (mut shown_len, mut doubtful_len) = (0, 0);
        for y in first.y..first.y + UP as u16 {
            let (old_rows, new_rows) = (row_mask(old, y), row_mask(new, y));
            let start = index.block_number(Pos::new(first.x, y));
            for (x, &Block { plain, changed, vacated }) in
                index.blocks[start..][..ACROSS].iter().enumerate()
            {
                let (was, now) = (columns[x][0] & old_rows, columns[x][1] & new_rows);
                let (news, doubts) =
                    (plain & now & (changed | !was), was & (vacated | plain & !changed & !now));
                (shown[shown_len], doubtful[doubtful_len]) =
                    ((start + x, news), (start + x, doubts));
                shown_len += usize::from(news != 0);
                doubtful_len += usize::from(doubts != 0);
            }
        }
        self.shown.len += shown_len;
        self.doubtful.len += doubtful_len;
    }
}

/// Each change, for a viewer that knows the whole world.
pub(super) fn look_at_changes(index: &Index, only_solid: bool, delta: &mut Delta) {
    let visible = |slot: Slot| {
        let unit = index.unit(slot);
        !unit.area.is_empty() && (unit.solid || !only_solid)
    };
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
