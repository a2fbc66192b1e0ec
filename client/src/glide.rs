//! A unit on its way between two tiles.

use mordant_sim::Pos;

/// A unit that goes further than this at once has jumped.
const STEP_TILES: u32 = 2;

/// One with a slower step arrives early, so that it is not long shown where it no longer is.
const LONGEST_MS: u32 = 1000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Glide {
    from: [f32; 2],
    to: [f32; 2],
    start_ms: u64,
    ms: u32,
}

pub(crate) fn point(pos: Pos) -> [f32; 2] {
    [pos.x.into(), pos.y.into()]
}

/// How long a move takes to show.
pub(crate) fn duration_ms(from: Pos, to: Pos, step_ms: u32) -> u32 {
    let tiles = u32::from(from.x.abs_diff(to.x)) + u32::from(from.y.abs_diff(to.y));
    if tiles > STEP_TILES { 0 } else { step_ms.min(LONGEST_MS) }
}

impl Glide {
    /// It goes on from where the `last` has got to, but trails `from` by no more than a tile: a game
    /// can move a unit faster than it steps.
    pub(crate) fn new(last: Option<&Self>, (from, to): (Pos, Pos), now_ms: u64, ms: u32) -> Self {
        let (from, to) = (point(from), point(to));
        let shown = last.map_or(from, |it| it.at(now_ms));
        let from = [0, 1].map(|axis| shown[axis].clamp(from[axis] - 1.0, from[axis] + 1.0));
        Self { from, to, start_ms: now_ms, ms }
    }

    pub(crate) fn at(&self, now_ms: u64) -> [f32; 2] {
        let left_ms = u64::from(self.ms).saturating_sub(now_ms - self.start_ms);
        let left = left_ms as f32 / self.ms.max(1) as f32;
        [0, 1].map(|axis| self.to[axis] + (self.from[axis] - self.to[axis]) * left)
    }
}
