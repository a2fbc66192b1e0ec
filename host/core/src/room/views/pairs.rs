//! The views that need no memory of what the client knows.
//!
//! A viewer is **paired** while it sees through one unit, in a square of the usual range that holds no
//! hidden unit. Such sight is mutual, and what it knows is what was in range at the last tick. So each unit
//! that changed looks round once, and each unit that it finds makes news for either of the two. Viewers near
//! which nothing happened cost nothing.
//!
//! What a scan finds is a coin toss, and a wrongly guessed branch costs more than a block does. So it
//! takes many units at once, in passes that do not branch on what they read.

use mordant_sim::{Pos, Rect, UnitId};

use super::blocks::{BLOCK_SIDE, column_mask, mask, row_mask};
use super::index::{Change, HIDDEN_NOW, Index, SHOWN_BEFORE, SHOWN_NOW, Slot, Tracked};

const BATCH_UNITS: usize = 64;

/// That a viewer has or had a unit in range, and is to hear of it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct News {
    pub(super) viewer: u32,
    /// Its slot, above the bits of its `shown` that count.
    unit: u32,
}

impl News {
    #[inline]
    pub(super) fn slot(self) -> Slot {
        self.unit >> 8
    }

    #[inline]
    pub(super) fn shown(self) -> u8 {
        self.unit as u8
    }
}

/// A rectangle, so that one subtraction tells whether another overlaps it.
#[derive(Clone, Copy, Debug, Default)]
struct Window(u64);

const FLIP: u64 = 0x3FFF_3FFF_0000_0000;
const SIGNS: u64 = 0x8000_8000_8000_8000;

#[inline]
fn lanes(low: Pos, high: Pos) -> u64 {
    let pair = |pos: Pos| u64::from(pos.x) | u64::from(pos.y) << 16;
    (pair(low) | pair(high) << 32) ^ FLIP
}

impl Window {
    #[inline]
    fn around(area: Rect, range: u16) -> Self {
        let window = if area.end.x == 0 { area } else { area.grow(range) };
        Self(lanes(window.end, window.min))
    }

    #[inline]
    fn overlaps(self, area: Rect) -> bool {
        ((lanes(area.min, area.end) | SIGNS) - self.0) & SIGNS == 0
    }
}

/// A unit that has changed.
#[derive(Clone, Copy, Debug, Default)]
struct Mover {
    before: Window,
    now: Window,
    slot: Slot,
    viewer: u32,
    shown: u8,
    eye: u8,
}

/// Some of a block's bits, for one mover.
#[derive(Clone, Copy, Debug, Default)]
struct Word {
    mover: u32,
    block: u32,
    bits: u64,
}

/// Working memory.
#[derive(Debug, Default)]
pub(super) struct Pairs {
    movers: Vec<Mover>,
    /// Only the first `word_count` count, and each of those has bits.
    words: Vec<Word>,
    word_count: usize,
    /// Each a mover, and a unit that may be or have been in its range.
    found: Vec<(u32, Slot)>,
    news: Vec<News>,
}

#[inline]
fn room<T: Clone + Default>(list: &mut Vec<T>, len: usize) -> &mut [T] {
    if list.len() < len {
        list.resize(len, T::default());
    }
    &mut list[..len]
}

impl Pairs {
    /// Reports the news of some of the units that changed, in their order. Some may come twice.
    #[inline]
    pub(super) fn find(
        &mut self,
        index: &Index,
        changed: &[(UnitId, Slot)],
        range: u16,
        mut report: impl FnMut(&[News]),
    ) {
        // A scan reaches a tile further, for one that has just stepped out of range.
        let blocks_in_range = usize::from(range / 4 + 2).pow(2);
        for batch in changed.chunks(BATCH_UNITS) {
            self.movers.clear();
            self.movers.extend(batch.iter().map(|&(_, slot)| {
                let Tracked { was, area, viewer, shown, eye, .. } = *index.unit(slot);
                let (before, now) = (Window::around(was, range), Window::around(area, range));
                Mover { before, now, slot, viewer, shown, eye }
            }));
            for (mover, &(_, slot)) in (0..).zip(batch) {
                let unit = index.unit(slot);
                if unit.eye == 0 && index.eyes.len() < blocks_in_range {
                    self.found.extend(index.eyes.iter().map(|slot| (mover, *slot)));
                } else if unit.change == Change::Stepped {
                    let min = Pos::new(
                        unit.was.min.x.min(unit.area.min.x),
                        unit.was.min.y.min(unit.area.min.y),
                    );
                    let end = Pos::new(
                        unit.was.end.x.max(unit.area.end.x),
                        unit.was.end.y.max(unit.area.end.y),
                    );
                    self.scan(index, mover, Rect { min, end }.grow(range + 1), unit.eye == 0);
                } else {
                    self.scan_both(index, mover, unit, range + 1);
                }
            }
            self.list_units(index);
            report(self.judge(index));
            self.found.clear();
        }
    }

    #[inline(never)]
    fn scan_both(&mut self, index: &Index, mover: u32, unit: &Tracked, reach: u16) {
        let areas = [Some(unit.area), Some(unit.was).filter(|it| *it != unit.area)];
        for area in areas.into_iter().flatten().filter(|it| !it.is_empty()) {
            self.scan(index, mover, area.grow(reach), unit.eye == 0);
        }
    }

    /// A unit that nobody sees through is news only to `those_with_eyes`.
    #[inline(always)]
    fn scan(&mut self, index: &Index, mover: u32, area: Rect, those_with_eyes: bool) {
        let (first, layer) = (
            Pos::new(area.min.x / BLOCK_SIDE, area.min.y / BLOCK_SIDE),
            usize::from(those_with_eyes),
        );
        // With the size known, the loops unroll. This is that of view ranges up to 6.
        if area.width().max(area.height()) <= 2 * BLOCK_SIDE + 1 {
            let columns = [0, 1, 2].map(|x| column_mask(area, first.x + x));
            let (words, mut count) =
                (&mut room(&mut self.words, self.word_count + 9)[self.word_count..], 0);
            for y in first.y..first.y + 3 {
                let (rows, start) = (row_mask(area, y), index.block_number(Pos::new(first.x, y)));
                for (x, block) in index.blocks[start..][..3].iter().enumerate() {
                    let bits = block[layer] & rows & columns[x];
                    words[count] = Word { mover, block: (start + x) as u32, bits };
                    count += usize::from(bits != 0);
                }
            }
            self.word_count += count;
        } else {
            self.scan_any(index, mover, area, layer);
        }
        if index.has_loose() {
            self.scan_loose(index, mover, area, those_with_eyes);
        }
    }

    #[inline(never)]
    fn scan_any(&mut self, index: &Index, mover: u32, area: Rect, layer: usize) {
        for at in area.clip(index.bounds).cells(BLOCK_SIDE).tiles() {
            let block = index.block_number(at);
            let bits = index.blocks[block][layer] & mask(area, at);
            room(&mut self.words, self.word_count + 1)[self.word_count] =
                Word { mover, block: block as u32, bits };
            self.word_count += usize::from(bits != 0);
        }
    }

    #[inline(never)]
    fn scan_loose(&mut self, index: &Index, mover: u32, area: Rect, those_with_eyes: bool) {
        for at in area.clip(index.bounds).cells(BLOCK_SIDE).tiles() {
            let slots = index.loose_in(index.block_number(at)).iter();
            let slots = slots.filter(|slot| !those_with_eyes || index.unit(**slot).eye != 0);
            self.found.extend(slots.map(|slot| (mover, *slot)));
        }
    }

    #[inline]
    fn list_units(&mut self, index: &Index) {
        let (words, mut next) = (&mut self.words[..std::mem::take(&mut self.word_count)], 0);
        while let Some(Word { mover, block, bits }) = words.get_mut(next) {
            self.found
                .push((*mover, index.plain_at(*block as usize, bits.trailing_zeros() as usize)));
            *bits &= *bits - 1;
            next += usize::from(*bits == 0);
        }
    }

    /// Two units that have both changed find each other, so each tells only of itself.
    #[inline]
    fn judge(&mut self, index: &Index) -> &[News] {
        // A shorter loop has more reads under way at once.
        std::hint::black_box(self.found.iter().fold(0, |any, it| any ^ index.unit(it.1).shown));
        let (news, mut count) = (room(&mut self.news, 2 * self.found.len()), 0);
        for &(mover, slot) in &self.found {
            let (mover, other) = (&self.movers[mover as usize], index.unit(slot));
            let (was_near, is_near) =
                (mover.before.overlaps(other.was), mover.now.overlaps(other.area));
            let in_range = (u8::from(was_near) * SHOWN_BEFORE)
                | (u8::from(is_near) * (SHOWN_NOW | HIDDEN_NOW));
            let shown = mover.shown & in_range & other.eye;
            news[count] = News { viewer: other.viewer, unit: mover.slot << 8 | u32::from(shown) };
            count += usize::from(shown != 0);
            let shown = other.shown & in_range & mover.eye;
            news[count] = News { viewer: mover.viewer, unit: slot << 8 | u32::from(shown) };
            count +=
                usize::from((shown != 0) & (was_near != is_near) & (other.change == Change::None));
        }
        &news[..count]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_overlaps_what_its_rectangle_does() {
        let square = |x, y, side| {
            if side == 0 { Rect::default() } else { Rect::square(Pos::new(x, y), side) }
        };
        let places = [0, 1, 2, 5, 6, 7, 9, 4086, 4092];
        let areas = || {
            places.into_iter().flat_map(move |x| {
                places.into_iter().flat_map(move |y| [0, 1, 4].map(|side| square(x, y, side)))
            })
        };
        for (a, b) in areas().flat_map(|a| areas().map(move |b| (a, b))) {
            for range in [0, 5, 256] {
                assert_eq!(
                    Window::around(a, range).overlaps(b),
                    !a.is_empty() && a.grow(range).overlaps(b)
                );
            }
        }
    }
}
