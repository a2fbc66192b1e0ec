//! Which chunks of tiles a client has, and which it needs.

use mordant_sim::{Chunk, ChunkPos, Map, Pos, Rect};

use super::Delta;
use crate::limits::TILE_RUNS_PER_TICK;

/// A chunk is sent when a window comes this near, so that prediction has tiles to step on.
const MARGIN: u16 = 4;

/// How far outside a window a tile can be, and still be kept current: the margin, the rest of
/// that chunk, and one more chunk so that pacing along a border sends nothing twice.
pub(super) const REACH: u16 = MARGIN + 2 * Chunk::SIDE;

#[derive(Debug, Default)]
pub(super) struct TileView {
    /// The chunks near each window, as of the last look.
    near: Vec<Rect>,
    scratch: Vec<Rect>,
    /// Sorted. The client has these, and hears of each change to them.
    held: Vec<ChunkPos>,
    /// Near, and not yet sent.
    wanted: Vec<ChunkPos>,
}

impl TileView {
    /// `changed` is this tick's tiles, sorted by chunk. The chunks nearest `focus` are sent first.
    pub(super) fn look(
        &mut self,
        map: &Map,
        windows: &[Rect],
        focus: Pos,
        changed: &[Pos],
        delta: &mut Delta,
    ) {
        let near = windows.iter().map(|it| it.grow(MARGIN).clip(map.bounds()).cells(Chunk::SIDE));
        self.scratch.clear();
        self.scratch.extend(near);
        // Most of an army's windows are near the same chunks.
        self.scratch.sort_unstable_by_key(|cells| (cells.min, cells.end));
        self.scratch.dedup();
        if self.scratch != self.near {
            std::mem::swap(&mut self.near, &mut self.scratch);
            self.follow(map);
            let Pos { x, y } = ChunkPos::of(focus).0;
            self.wanted
                .sort_by_key(|at| std::cmp::Reverse(at.0.x.abs_diff(x).max(at.0.y.abs_diff(y))));
        }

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

        let mut runs = 0;
        while let Some(at) = self.wanted.pop_if(|_| runs < TILE_RUNS_PER_TICK) {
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

    fn follow(&mut self, map: &Map) {
        let all = map.bounds().cells(Chunk::SIDE);
        let list = |slack: u16, chunks: &mut Vec<ChunkPos>| {
            chunks.clear();
            for cells in &self.near {
                chunks.extend(cells.grow(slack).clip(all).tiles().map(ChunkPos));
            }
            chunks.sort_unstable();
            chunks.dedup();
        };
        list(1, &mut self.wanted);
        self.held.retain(|at| self.wanted.binary_search(at).is_ok());
        list(0, &mut self.wanted);
        self.wanted.retain(|at| self.held.binary_search(at).is_err());
    }
}
