//! The world's random numbers.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use serde::{Deserialize, Serialize};

use super::geometry::{Pos, Rect};

const STREAM: u64 = 0x006d_6f72_6461_6e74;

/// A seeded generator that gives the same numbers on every machine: PCG32 on a fixed stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Random(u64);

impl Random {
    /// The generator for a seed.
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::new(seed, STREAM).state())
    }

    /// A number from 0 up to, but not including, `end`. It is 0 if `end` is.
    pub fn below(&mut self, end: u64) -> u64 {
        let mut pcg = Pcg32::from_state(self.0, STREAM);
        let scaled = u128::from(pcg.next_u64()) * u128::from(end);
        self.0 = pcg.state();
        (scaled >> 64) as u64
    }

    pub(crate) fn tile_in(&mut self, area: Rect) -> Pos {
        let x = self.below(area.width().into()) as u16;
        let y = self.below(area.height().into()) as u16;
        Pos::new(area.min.x + x, area.min.y + y)
    }
}
