//! A square picture, as `0xAARRGGBB`.

/// Dots to the side of a built-in picture.
pub(crate) const DOTS: i32 = 16;

pub(crate) const SOLID: u32 = 0xFF << 24;

#[derive(Clone)]
pub(crate) struct Sprite {
    side: i32,
    pixels: Vec<u32>,
    is_solid: bool,
}

impl Sprite {
    pub(crate) fn from_fn(side: i32, pixel: impl Fn(i32, i32) -> u32) -> Self {
        let pixels: Vec<_> = (0..side * side).map(|n| pixel(n % side, n / side)).collect();
        Self { side, is_solid: pixels.iter().all(|pixel| *pixel >= SOLID), pixels }
    }

    pub(crate) fn side(&self) -> i32 {
        self.side
    }

    pub(crate) fn is_solid(&self) -> bool {
        self.is_solid
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.pixels.iter().all(|pixel| pixel >> 24 == 0)
    }

    pub(crate) fn row(&self, y: i32) -> &[u32] {
        &self.pixels[(y * self.side) as usize..][..self.side as usize]
    }

    pub(crate) fn pixel(&self, x: i32, y: i32) -> u32 {
        self.row(y)[x as usize]
    }

    /// Changes each colour, and keeps what is clear.
    pub(crate) fn recoloured(&self, change: impl Fn(u32) -> u32) -> Self {
        Self::from_fn(self.side, |x, y| {
            self.pixel(x, y) & SOLID | change(self.pixel(x, y) & !SOLID)
        })
    }

    /// Larger, its dots stay sharp. Smaller, each pixel is the mean of its dots.
    pub(crate) fn scaled(&self, side: i32) -> Self {
        let span = |n: i32| {
            n * self.side / side..((n + 1) * self.side / side).max(n * self.side / side + 1)
        };
        Self::from_fn(side, |x, y| {
            let dots = span(y).flat_map(|y| span(x).map(move |x| self.pixel(x, y)));
            let (count, alpha) =
                (dots.clone().count() as u32, dots.clone().map(|it| it >> 24).sum::<u32>());
            let lane = |shift: u32| {
                let sum: u64 =
                    dots.clone().map(|it| u64::from((it >> shift & 0xFF) * (it >> 24))).sum();
                ((sum / u64::from(alpha.max(1))) as u32) << shift
            };
            (alpha / count) << 24 | lane(16) | lane(8) | lane(0)
        })
    }
}
