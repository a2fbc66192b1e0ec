//! A picture, as `0xAARRGGBB`.

/// Dots to the side of a built-in picture.
pub(crate) const DOTS: i32 = 16;

pub(crate) const SOLID: u32 = 0xFF << 24;

#[derive(Clone)]
pub(crate) struct Sprite {
    size: (i32, i32),
    pixels: Vec<u32>,
    is_solid: bool,
}

impl Sprite {
    /// A square one.
    pub(crate) fn from_fn(side: i32, pixel: impl Fn(i32, i32) -> u32) -> Self {
        Self::of_size((side, side), pixel)
    }

    pub(crate) fn of_size(size: (i32, i32), pixel: impl Fn(i32, i32) -> u32) -> Self {
        let pixels: Vec<_> = (0..size.0 * size.1).map(|n| pixel(n % size.0, n / size.0)).collect();
        Self { size, is_solid: pixels.iter().all(|pixel| *pixel >= SOLID), pixels }
    }

    pub(crate) fn size(&self) -> (i32, i32) {
        self.size
    }

    /// In pixels.
    pub(crate) fn len(&self) -> usize {
        self.pixels.len()
    }

    pub(crate) fn is_solid(&self) -> bool {
        self.is_solid
    }

    pub(crate) fn row(&self, y: i32) -> &[u32] {
        &self.pixels[(y * self.size.0) as usize..][..self.size.0 as usize]
    }

    pub(crate) fn pixel(&self, x: i32, y: i32) -> u32 {
        self.row(y)[x as usize]
    }

    /// Changes each colour, and keeps what is clear.
    pub(crate) fn recoloured(&self, change: impl Fn(u32) -> u32) -> Self {
        Self::of_size(self.size, |x, y| {
            self.pixel(x, y) & SOLID | change(self.pixel(x, y) & !SOLID)
        })
    }

    /// Larger, its dots stay sharp. Smaller, each pixel is the mean of its dots.
    pub(crate) fn scaled(&self, size: (i32, i32)) -> Self {
        let span = |n: i32, old: i32, new: i32| {
            let edge = |n: i32| (i64::from(n) * i64::from(old) / i64::from(new)) as i32;
            edge(n)..edge(n + 1).max(edge(n) + 1)
        };
        Self::of_size(size, |x, y| {
            let (columns, rows) = (span(x, self.size.0, size.0), span(y, self.size.1, size.1));
            let dots = rows.flat_map(|y| columns.clone().map(move |x| self.pixel(x, y)));
            let (count, alpha) = (
                dots.clone().count() as u64,
                dots.clone().map(|it| u64::from(it >> 24)).sum::<u64>(),
            );
            let lane = |shift: u32| {
                let sum: u64 =
                    dots.clone().map(|it| u64::from((it >> shift & 0xFF) * (it >> 24))).sum();
                ((sum / alpha.max(1)) as u32) << shift
            };
            ((alpha / count) as u32) << 24 | lane(16) | lane(8) | lane(0)
        })
    }
}
