//! The views that need no memory of what the client knows.

use std::hint::black_box;

use mordant_sim::{Pos, Rect, UnitId};

use super::delta::Delta;
use super::index::{BLOCK_SIDE, Block, Index, Slot, column_mask, row_mask};

/// Viewers are looked for, and then written to, this many at a time.
pub(super) const BATCH_VIEWERS: usize = 64;

/// Viewers look band by band, so that the blocks of one, and its units, stay in the cache meanwhile.
const BAND_ROWS: u16 = 32;

/// The plain units, for a viewer with one window. What it knows is what was in its window at the
/// last tick, so what to tell it is a few bitmask differences for each block.
///
/// Which blocks have news is a coin toss, and a wrongly guessed branch costs more than a block
/// does. So it works on many viewers at once, in passes that do not branch on what they read: from
/// windows to the words that have news, from words to units, and from units to deltas.
#[derive(Debug, Default)]
pub(super) struct Fast {
    /// For each band of the map: each viewer's place in the queue, and its window before and now.
    bands: Vec<Vec<(u32, Rect, Rect)>>,
    /// For each batch of the queue.
    findings: Vec<Findings>,
    /// Tiles with a unit that the client must be told of.
    shown: Words,
    /// Tiles where the client knows a unit, which may have left the view.
    doubtful: Words,
    found: Vec<(u32, Slot)>,
}

/// Each with its viewer's place in the batch.
#[derive(Debug, Default)]
struct Findings {
    /// With whether the client knows the unit already.
    shown: Vec<(u8, Slot, bool)>,
    gone: Vec<(u8, UnitId)>,
}

/// Some of a block's bits, for one of the windows being looked through.
#[derive(Clone, Copy, Debug, Default)]
struct Word {
    window: u32,
    block: u32,
    bits: u64,
}

#[derive(Debug, Default)]
struct Words {
    /// Only the first `len` count, and each of those has bits.
    words: Vec<Word>,
    len: usize,
}

impl Words {
    /// Room for so many more words, after those that count.
    #[inline]
    fn room(&mut self, more: usize) -> &mut [Word] {
        if self.words.len() < self.len + more {
            self.words.resize(self.len + more, Word::default());
        }
        &mut self.words[self.len..][..more]
    }

    /// Lists the unit that `find` gives for each block and bit, and brings them all into the cache.
    #[inline]
    fn drain(
        &mut self,
        index: &Index,
        found: &mut Vec<(u32, Slot)>,
        find: impl Fn(usize, usize) -> Slot,
    ) {
        let (words, mut next) = (&mut self.words[..std::mem::take(&mut self.len)], 0);
        found.clear();
        while let Some(Word { window, block, bits }) = words.get_mut(next) {
            found.push((*window, find(*block as usize, bits.trailing_zeros() as usize)));
            *bits &= *bits - 1;
            next += usize::from(*bits == 0);
        }
        black_box(found.iter().fold(0, |any, (_, slot)| any | index.unit(*slot).id.0));
    }
}

impl Fast {
    /// Adds the viewer that has this place in the queue.
    #[inline]
    pub(super) fn add(&mut self, place: usize, old: Rect, new: Rect) {
        if old.is_empty() && new.is_empty() {
            return;
        }
        let band = usize::from(new.min.y / BAND_ROWS);
        if self.bands.len() <= band {
            self.bands.resize_with(band + 1, Vec::new);
        }
        self.bands[band].push((place as u32, old, new));
    }

    /// Looks for all that were added, from a queue of this length.
    pub(super) fn look(&mut self, index: &Index, queued: usize) {
        let batches = queued.div_ceil(BATCH_VIEWERS).max(self.findings.len());
        self.findings.resize_with(batches, Findings::default);
        let mut bands = std::mem::take(&mut self.bands);
        for band in &mut bands {
            band.chunks(BATCH_VIEWERS).for_each(|windows| self.look_through(index, windows));
            band.clear();
        }
        self.bands = bands;
    }

    /// Fills in the deltas of one batch of the queue, and brings their units into the cache.
    pub(super) fn report(&mut self, index: &Index, batch: usize, deltas: &mut [Delta]) {
        let Findings { shown, gone } = &mut self.findings[batch];
        black_box(shown.iter().fold(0, |any, (_, slot, _)| any | index.unit(*slot).id.0));
        shown
            .drain(..)
            .for_each(|(place, slot, known)| deltas[usize::from(place)].show(slot, known));
        gone.drain(..).for_each(|(place, id)| deltas[usize::from(place)].gone.push(id));
    }

    fn look_through(&mut self, index: &Index, windows: &[(u32, Rect, Rect)]) {
        for (window, &(_, old, new)) in (0..).zip(windows) {
            if old == new {
                // The same as below, and with half of the work known to be needless.
                self.scan(index, window, new, new, new);
            } else if old.overlaps(new) {
                let min = Pos::new(old.min.x.min(new.min.x), old.min.y.min(new.min.y));
                let end = Pos::new(old.end.x.max(new.end.x), old.end.y.max(new.end.y));
                self.scan(index, window, Rect { min, end }, old, new);
            } else {
                self.leap(index, window, old, new);
            }
        }
        let split =
            |place: u32| (place as usize / BATCH_VIEWERS, (place as usize % BATCH_VIEWERS) as u8);
        self.shown.drain(index, &mut self.found, |block, bit| index.plain_at(block, bit));
        for &(window, slot) in &self.found {
            let ((place, old, _), was) = (windows[window as usize], index.unit(slot).was);
            let (batch, place) = split(place);
            self.findings[batch].shown.push((place, slot, was.plain & holds(old, was.pos)));
        }
        self.doubtful.drain(index, &mut self.found, |block, bit| index.plain_before(block, bit));
        for &(window, slot) in &self.found {
            let ((place, _, new), unit) = (windows[window as usize], index.unit(slot));
            let (batch, place) = split(place);
            let gone = &mut self.findings[batch].gone;
            gone.push((place, unit.id));
            gone.truncate(gone.len() - usize::from(unit.plain & holds(new, unit.area.min)));
        }
    }

    #[cold]
    fn leap(&mut self, index: &Index, window: u32, old: Rect, new: Rect) {
        self.scan(index, window, old, old, Rect::default());
        self.scan(index, window, new, Rect::default(), new);
    }

    #[inline(always)]
    fn scan(&mut self, index: &Index, window: u32, area: Rect, old: Rect, new: Rect) {
        // As many blocks as an area of this size can touch, wherever it lies. The index has a
        // spare row and column for that.
        let blocks = |tiles: u16| (tiles + BLOCK_SIDE - 1).div_ceil(BLOCK_SIDE);
        let (across, up) = (blocks(area.width()), blocks(area.height()));
        let first = Pos::new(area.min.x / BLOCK_SIDE, area.min.y / BLOCK_SIDE);
        // With the size known, the loops unroll. This is that of view ranges 5 to 7, but at the edge
        // of the map.
        match (across, up) {
            (3, 3) => self.scan_blocks::<3, 3>(index, window, first, old, new),
            _ => self.scan_each(index, window, Rect::new(first, across, up), old, new),
        }
    }

    #[inline(never)]
    fn scan_each(&mut self, index: &Index, window: u32, blocks: Rect, old: Rect, new: Rect) {
        blocks.tiles().for_each(|at| self.scan_blocks::<1, 1>(index, window, at, old, new));
    }

    #[inline(always)]
    fn scan_blocks<const ACROSS: usize, const UP: usize>(
        &mut self,
        index: &Index,
        window: u32,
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
            for (x, &Block { plain, changed, vacated, .. }) in
                index.blocks[start..][..ACROSS].iter().enumerate()
            {
                let (was, now) = (columns[x][0] & old_rows, columns[x][1] & new_rows);
                let (news, doubts) =
                    (plain & now & (changed | !was), was & (vacated | plain & !changed & !now));
                let word = |bits| Word { window, block: (start + x) as u32, bits };
                (shown[shown_len], doubtful[doubtful_len]) = (word(news), word(doubts));
                shown_len += usize::from(news != 0);
                doubtful_len += usize::from(doubts != 0);
            }
        }
        self.shown.len += shown_len;
        self.doubtful.len += doubtful_len;
    }
}

/// [`Rect::contains`], with no branch.
#[inline]
fn holds(area: Rect, pos: Pos) -> bool {
    (pos.x.wrapping_sub(area.min.x) < area.width())
        & (pos.y.wrapping_sub(area.min.y) < area.height())
}

/// Each change, for a viewer that knows every unit that is not hidden.
pub(super) fn look_at_changes(index: &Index, only_solid: bool, delta: &mut Delta) {
    let visible = |slot: Slot| {
        let unit = index.unit(slot);
        !unit.area.is_empty() && !unit.hidden && (unit.solid || !only_solid)
    };
    for &slot in &index.changed {
        let unit = index.unit(slot);
        let known = unit.was.on_map && !unit.was.hidden && (unit.was.solid || !only_solid);
        if visible(slot) {
            delta.show(slot, known);
        } else if known {
            delta.gone.push(unit.id);
        }
    }
}
