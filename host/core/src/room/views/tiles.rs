//! Which chunks of tiles a client has, and which it needs.

use std::cmp::Reverse;

use mordant_sim::{Chunk, ChunkPos, Pos, Rect, Tile};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::blocks::each_bit;
use super::delta::Delta;
use super::ground::{Ground, Shown, tile_at};
use super::vision::{Vision, locate};
use crate::limits::TILE_RUNS_PER_TICK;

/// A chunk is sent when a window comes this near, so that prediction has tiles to step on.
const MARGIN: u16 = 4;

/// How far outside a window a tile can be, and still be kept track of: the margin, the rest of
/// that chunk, and one more chunk so that pacing along a border sends nothing twice.
pub(super) const REACH: u16 = MARGIN + 2 * Chunk::SIDE;

/// Chunks this near to that of the player's own unit go out however slowly the client reads.
const URGENT_CHUNKS: u16 = 2;

/// The chunks that some windows call for. Both lists are sorted.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    /// To be sent.
    needed: Vec<ChunkPos>,
    /// To be kept track of, once they are.
    kept: Vec<ChunkPos>,
    /// Kept for its memory.
    scratch: Vec<Rect>,
}

impl Coverage {
    /// Says whether it did.
    pub(super) fn trade_if_different(&mut self, other: &mut Self) -> bool {
        let is_different = (&self.needed, &self.kept) != (&other.needed, &other.kept);
        if is_different {
            std::mem::swap(self, other);
        }
        is_different
    }
}

/// The chunks near each window, as of the last look. Absent before the first.
#[derive(Debug, Default)]
pub(super) struct Surroundings(Option<SmallVec<[Rect; 2]>>);

impl Surroundings {
    /// If the windows are near other chunks than before, it lists those in `coverage` and says so.
    pub(super) fn update(
        &mut self,
        bounds: Rect,
        windows: &[Rect],
        coverage: &mut Coverage,
    ) -> bool {
        let Coverage { needed, kept, scratch } = coverage;
        scratch.clear();
        // Most of an army's windows are near the same chunks as another's, and need not be sorted.
        let mut met = [Rect::default(); 64];
        let is_new = |it: &Rect| {
            let place = 13 * it.min.x + 4 * it.min.y + 2 * it.end.x + it.end.y;
            std::mem::replace(&mut met[usize::from(place % 64)], *it) != *it || it.is_empty()
        };
        let cells = windows.iter().map(|it| it.grow(MARGIN).clip(bounds).cells(Chunk::SIDE));
        scratch.extend(cells.filter(is_new));
        scratch.sort_unstable_by_key(|cells| (cells.min, cells.end));
        scratch.dedup();
        if self.0.as_deref() == Some(scratch) {
            return false;
        }
        let last = self.0.get_or_insert_default();
        last.clear();
        last.extend_from_slice(scratch);
        for (slack, chunks) in [(0, needed), (1, kept)] {
            chunks.clear();
            for cells in &*scratch {
                let Rect { min, end } = cells.grow(slack).clip(bounds.cells(Chunk::SIDE));
                (min.x..end.x)
                    .for_each(|x| chunks.extend((min.y..end.y).map(|y| ChunkPos(Pos::new(x, y)))));
            }
            if scratch.len() > 1 {
                chunks.sort_unstable();
                chunks.dedup();
            }
        }
        true
    }
}

#[derive(Debug, Default)]
pub(super) struct TileView {
    /// Those of its own windows. A member of a team has none.
    pub(super) surroundings: Surroundings,
    /// Sorted. The client has these, and hears of each change to them once it is in sight.
    held: Vec<ChunkPos>,
    /// By block, the tiles of those that have changed out of its sight.
    stale: FxHashMap<Pos, u64>,
    /// What it has for each of them, where that is not the unplayed tile. One that is so again when it
    /// is next seen is no news.
    remembered: FxHashMap<Pos, Tile>,
    /// Near, and not yet sent. The next is last.
    wanted: Vec<ChunkPos>,
    /// The chunk that `wanted` is sorted round.
    focus: Pos,
}

fn distance(a: Pos, b: Pos) -> u16 {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y))
}

/// A sorted list, which is asked about chunks in their order.
struct Sorted<'a>(&'a [ChunkPos]);

impl Sorted<'_> {
    #[inline]
    fn has(&mut self, at: ChunkPos) -> bool {
        self.0 = &self.0[self.0.iter().take_while(|it| **it < at).count()..];
        self.0.first() == Some(&at)
    }
}

impl TileView {
    /// The places to which its one unit can go from `area`, with the same chunks near and nothing stale to see.
    pub(super) fn settled(&self, area: Rect, range: u16) -> Rect {
        let (reach, side) = (i32::from(range + MARGIN), i32::from(Chunk::SIDE));
        let span = |first: u16, last: u16| {
            let [low, high] =
                [i32::from(first) - reach, i32::from(last) + reach].map(|it| it.rem_euclid(side));
            (first.saturating_sub(low.min(high) as u16), first + (side - low.max(high)) as u16)
        };
        let [(left, right), (bottom, top)] =
            [span(area.min.x, area.end.x - 1), span(area.min.y, area.end.y - 1)];
        let rect = Rect { min: Pos::new(left, bottom), end: Pos::new(right, top) };
        if self.stale.is_empty() { rect } else { Rect::default() }
    }

    pub(super) fn follow(&mut self, coverage: &Coverage) {
        let is_kept = |at: ChunkPos| coverage.kept.binary_search(&at).is_ok();
        self.stale.retain(|block, _| is_kept(ChunkPos::of(tile_at(*block, 0))));
        self.remembered.retain(|pos, _| is_kept(ChunkPos::of(*pos)));
        let mut kept = Sorted(&coverage.kept);
        self.held.retain(|at| kept.has(*at));
        let mut held = Sorted(&self.held);
        self.wanted.clear();
        self.wanted.extend(coverage.needed.iter().filter(|at| !held.has(**at)));
        self.sort_wanted();
    }

    fn sort_wanted(&mut self) {
        self.wanted.sort_unstable_by_key(|at| (Reverse(distance(at.0, self.focus)), *at));
    }

    /// Whether [`Self::look`] needs to know what is in sight.
    #[inline]
    pub(super) fn has_work(&self, ground: &Ground, has_new_sight: bool) -> bool {
        !ground.changed.is_empty() || self.is_behind() || has_new_sight && !self.stale.is_empty()
    }

    fn take_change(
        &mut self,
        (pos, old): (Pos, Tile),
        ground: &Ground,
        shown: Shown<'_>,
        delta: &mut Delta,
    ) {
        let (block, bit) = locate(pos);
        if self.stale.get(&block).is_some_and(|bits| bits & bit != 0) {
            // It is dealt with when it is seen.
        } else if shown.among(block, bit) != 0 {
            delta.tiles.push(pos);
        } else {
            *self.stale.entry(block).or_default() |= bit;
            self.remembered.extend((Some(old) != ground.unplayed.get(pos)).then_some((pos, old)));
        }
    }

    /// Sends the stale tiles of a block that are now in sight.
    fn refresh(&mut self, block: Pos, ground: &Ground, shown: Shown<'_>, delta: &mut Delta) {
        let Some(bits) = self.stale.get_mut(&block) else { return };
        let seen = shown.among(block, *bits);
        *bits &= !seen;
        if *bits == 0 {
            self.stale.remove(&block);
        }
        each_bit(seen, |bit| {
            let pos = tile_at(block, bit);
            let theirs = self.remembered.remove(&pos).or(ground.unplayed.get(pos));
            delta.tiles.extend((theirs != shown.optics.world.map().get(pos)).then_some(pos));
        });
    }

    /// The chunks nearest `focus` are sent first, and those that are not urgent only up to `distant_runs`.
    pub(super) fn look(
        &mut self,
        (ground, shown): (&Ground, Shown<'_>),
        has_new_sight: bool,
        focus: Pos,
        distant_runs: usize,
        delta: &mut Delta,
    ) {
        // Whichever list is shorter is walked, and the other searched.
        let changed = &ground.changed;
        if changed.len() <= self.held.len() {
            for &change in changed {
                if self.held.binary_search(&ChunkPos::of(change.0)).is_ok() {
                    self.take_change(change, ground, shown, delta);
                }
            }
        } else {
            for place in 0..self.held.len() {
                let at = self.held[place];
                let from = changed.partition_point(|(pos, _)| ChunkPos::of(*pos) < at);
                for &change in
                    changed[from..].iter().take_while(|(pos, _)| ChunkPos::of(*pos) == at)
                {
                    self.take_change(change, ground, shown, delta);
                }
            }
        }
        match shown.vision.map(Vision::words) {
            _ if !has_new_sight || self.stale.is_empty() => {}
            Some(words) if words.len() <= 4 * self.stale.len() || words.len() <= 16 => {
                words.iter().for_each(|word| self.refresh(word.at, ground, shown, delta));
            }
            _ => Vec::from_iter(self.stale.keys().copied())
                .into_iter()
                .for_each(|at| self.refresh(at, ground, shown, delta)),
        }
        // Else their order would tell which had changed out of sight.
        delta.tiles.sort_unstable();
        if self.wanted.is_empty() {
            return;
        }

        let focus = ChunkPos::of(focus).0;
        if std::mem::replace(&mut self.focus, focus) != focus {
            self.sort_wanted();
        }
        let mut runs = 0;
        let limit = |at: ChunkPos| match distance(at.0, focus) <= URGENT_CHUNKS {
            true => TILE_RUNS_PER_TICK,
            false => distant_runs,
        };
        while let Some(at) = self.wanted.pop_if(|at| runs < limit(*at)) {
            let chunk = shown.chunk(at, ground, |block, bits| _ = self.stale.insert(block, bits));
            // Even an empty chunk has a frame and some work to it.
            runs += 4 + chunk.runs().count();
            delta.chunks.push((at, chunk));
        }
        if !delta.chunks.is_empty() {
            self.held.extend(delta.chunks.iter().map(|(at, _)| *at));
            self.held.sort();
        }
    }

    /// Whether there are chunks left to send.
    pub(super) fn is_behind(&self) -> bool {
        !self.wanted.is_empty()
    }
}
