//! Which chunks of tiles a client has, and which it needs.

use std::cmp::Reverse;

use mordant_sim::{Chunk, ChunkPos, Map, Pos, Rect};

use super::delta::Delta;
use crate::limits::TILE_RUNS_PER_TICK;

/// A chunk is sent when a window comes this near, so that prediction has tiles to step on.
const MARGIN: u16 = 4;

/// How far outside a window a tile can be, and still be kept current: the margin, the rest of
/// that chunk, and one more chunk so that pacing along a border sends nothing twice.
pub(super) const REACH: u16 = MARGIN + 2 * Chunk::SIDE;

/// Chunks this near to that of the player's own unit go out however slowly the client reads.
const URGENT_CHUNKS: u16 = 2;

/// The chunks that some windows call for. Both lists are sorted.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    /// To be sent.
    needed: Vec<ChunkPos>,
    /// To be kept current, once they are.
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
pub(super) struct Surroundings(Option<Vec<Rect>>);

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
        scratch.extend(windows.iter().map(|it| it.grow(MARGIN).clip(bounds).cells(Chunk::SIDE)));
        // Most of an army's windows are near the same chunks.
        scratch.sort_unstable_by_key(|cells| (cells.min, cells.end));
        scratch.dedup();
        if self.0.as_ref() == Some(scratch) {
            return false;
        }
        self.0.get_or_insert_default().clone_from(scratch);
        for (slack, chunks) in [(0, needed), (1, kept)] {
            chunks.clear();
            for cells in &*scratch {
                chunks.extend(
                    cells.grow(slack).clip(bounds.cells(Chunk::SIDE)).tiles().map(ChunkPos),
                );
            }
            chunks.sort_unstable();
            chunks.dedup();
        }
        true
    }
}

#[derive(Debug, Default)]
pub(super) struct TileView {
    /// Those of its own windows. A member of a team has none.
    pub(super) surroundings: Surroundings,
    /// Sorted. The client has these, and hears of each change to them.
    held: Vec<ChunkPos>,
    /// Near, and not yet sent. The next is last.
    wanted: Vec<ChunkPos>,
    /// The chunk that `wanted` is sorted round.
    focus: Pos,
}

fn distance(a: Pos, b: Pos) -> u16 {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y))
}

impl TileView {
    pub(super) fn follow(&mut self, coverage: &Coverage) {
        self.held.retain(|at| coverage.kept.binary_search(at).is_ok());
        self.wanted.clear();
        self.wanted
            .extend(coverage.needed.iter().filter(|at| self.held.binary_search(at).is_err()));
        self.sort_wanted();
    }

    fn sort_wanted(&mut self) {
        self.wanted.sort_unstable_by_key(|at| (Reverse(distance(at.0, self.focus)), *at));
    }

    /// `changed` is this tick's tiles, sorted by chunk. The chunks nearest `focus` are sent first,
    /// and those that are not urgent only up to `distant_runs`.
    pub(super) fn look(
        &mut self,
        map: &Map,
        focus: Pos,
        changed: &[Pos],
        distant_runs: impl FnOnce() -> usize,
        delta: &mut Delta,
    ) {
        // Whichever list is shorter is walked, and the other searched.
        if changed.len() <= self.held.len() {
            let is_held = |pos: &&Pos| self.held.binary_search(&ChunkPos::of(**pos)).is_ok();
            delta.tiles.extend(changed.iter().filter(is_held));
        } else {
            for at in &self.held {
                let from = changed.partition_point(|pos| ChunkPos::of(*pos) < *at);
                delta
                    .tiles
                    .extend(changed[from..].iter().take_while(|it| ChunkPos::of(**it) == *at));
            }
        }
        if self.wanted.is_empty() {
            return;
        }

        let focus = ChunkPos::of(focus).0;
        if std::mem::replace(&mut self.focus, focus) != focus {
            self.sort_wanted();
        }
        let (mut runs, distant_runs) = (0, distant_runs());
        let limit = |at: ChunkPos| match distance(at.0, focus) <= URGENT_CHUNKS {
            true => TILE_RUNS_PER_TICK,
            false => distant_runs,
        };
        while let Some(at) = self.wanted.pop_if(|at| runs < limit(*at)) {
            // Even an empty chunk has a frame and some work to it.
            runs += 4 + map.chunk(at).map_or(0, |chunk| chunk.runs().count());
            delta.chunks.push(at);
        }
        if !delta.chunks.is_empty() {
            self.held.extend(&delta.chunks);
            self.held.sort();
        }
    }

    /// Whether there are chunks left to send.
    pub(super) fn is_behind(&self) -> bool {
        !self.wanted.is_empty()
    }
}
