//! Tiles, directions and rectangles. The origin is the bottom-left tile and north is `y + 1`.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// The coordinates of a tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pos {
    /// Tiles east of the origin.
    pub x: u16,
    /// Tiles north of the origin.
    pub y: u16,
}

/// By column and then by row, in one comparison.
impl Ord for Pos {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |it: &Self| u32::from(it.x) << 16 | u32::from(it.y);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Pos {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Pos {
    /// The tile at `x`, `y`.
    pub const fn new(x: u16, y: u16) -> Self {
        Self { x, y }
    }

    /// The next tile in a direction, unless it has no coordinates.
    #[inline]
    pub fn toward(self, direction: Direction) -> Option<Self> {
        let (dx, dy) = [(0, 1), (1, 0), (0, -1), (-1, 0)][direction as usize];
        Some(Self::new(self.x.checked_add_signed(dx)?, self.y.checked_add_signed(dy)?))
    }

    /// The steps to another tile, were there nothing in the way.
    #[inline]
    pub fn distance(self, other: Self) -> u32 {
        u32::from(self.x.abs_diff(other.x)) + u32::from(self.y.abs_diff(other.y))
    }

    /// The tiles each way that a square round it needs to hold another.
    #[inline]
    pub(crate) fn reach(self, other: Self) -> u16 {
        self.x.abs_diff(other.x).max(self.y.abs_diff(other.y))
    }

    /// All four directions, from the one that points most nearly at `other` to the opposite.
    #[inline]
    pub(crate) fn ways_toward(self, other: Self) -> [Direction; 4] {
        let across = if other.x < self.x { Direction::West } else { Direction::East };
        let up = if other.y < self.y { Direction::South } else { Direction::North };
        let is_wide = self.x.abs_diff(other.x) > self.y.abs_diff(other.y);
        let (first, second) = if is_wide { (across, up) } else { (up, across) };
        [first, second, second.opposite(), first.opposite()]
    }
}

/// One of the four ways to face or step. Its number is the one on the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// `y + 1`
    North = 0,
    /// `x + 1`
    East = 1,
    /// `y - 1`. A new unit faces this way.
    #[default]
    South = 2,
    /// `x - 1`
    West = 3,
}

impl Direction {
    /// All four, by number.
    pub const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    /// The direction with this number, if there is one.
    #[inline]
    pub fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number)).copied()
    }

    #[inline]
    pub(crate) fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 2]
    }
}

/// The tiles from `min` up to, but not including, `end`. The default is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    /// The bottom-left tile.
    pub min: Pos,
    /// One past the top-right tile, both ways.
    pub end: Pos,
}

impl Rect {
    /// The rectangle of this size whose bottom-left tile is `min`.
    #[inline]
    pub fn new(min: Pos, width: u16, height: u16) -> Self {
        Self { min, end: Pos::new(min.x.saturating_add(width), min.y.saturating_add(height)) }
    }

    /// A square, such as a unit's footprint.
    #[inline]
    pub fn square(min: Pos, side: u8) -> Self {
        Self::new(min, side.into(), side.into())
    }

    /// Its width in tiles.
    pub fn width(self) -> u16 {
        self.end.x.saturating_sub(self.min.x)
    }

    /// Its height in tiles.
    pub fn height(self) -> u16 {
        self.end.y.saturating_sub(self.min.y)
    }

    /// Whether it has no tiles.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.min.x >= self.end.x || self.min.y >= self.end.y
    }

    /// Whether `pos` is one of its tiles.
    #[inline]
    pub fn contains(self, pos: Pos) -> bool {
        (pos.x >= self.min.x) & (pos.x < self.end.x) & (pos.y >= self.min.y) & (pos.y < self.end.y)
    }

    /// Whether the two share a tile.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !self.clip(other).is_empty()
    }

    /// The tiles that are in both.
    #[inline]
    pub fn clip(self, other: Self) -> Self {
        Self {
            min: Pos::new(self.min.x.max(other.min.x), self.min.y.max(other.min.y)),
            end: Pos::new(self.end.x.min(other.end.x), self.end.y.min(other.end.y)),
        }
    }

    /// The smallest rectangle that holds both.
    pub(crate) fn join(self, other: Self) -> Self {
        if self.is_empty() {
            return other;
        }
        Self {
            min: Pos::new(self.min.x.min(other.min.x), self.min.y.min(other.min.y)),
            end: Pos::new(self.end.x.max(other.end.x), self.end.y.max(other.end.y)),
        }
    }

    /// The tile in its middle, or just above and right of that.
    pub(crate) fn middle(self) -> Pos {
        Pos::new(self.min.x + self.width() / 2, self.min.y + self.height() / 2)
    }

    /// Its nearest tile to `pos`. It must not be empty.
    pub(crate) fn nearest_to(self, pos: Pos) -> Pos {
        Pos::new(pos.x.clamp(self.min.x, self.end.x - 1), pos.y.clamp(self.min.y, self.end.y - 1))
    }

    /// The steps between its nearest tile and another's: 1 if they share a side.
    pub(crate) fn gap(self, other: Self) -> u32 {
        let here = self.nearest_to(other.min);
        here.distance(other.nearest_to(here))
    }

    /// The rectangle with `tiles` more on every side, as far as coordinates go.
    #[inline]
    pub fn grow(self, tiles: u16) -> Self {
        Self {
            min: Pos::new(self.min.x.saturating_sub(tiles), self.min.y.saturating_sub(tiles)),
            end: Pos::new(self.end.x.saturating_add(tiles), self.end.y.saturating_add(tiles)),
        }
    }

    /// The cells that it touches, in a grid of square cells with `side` tiles to a side.
    #[inline]
    pub fn cells(self, side: u16) -> Self {
        if self.is_empty() {
            return Self::default();
        }
        Self {
            min: Pos::new(self.min.x / side, self.min.y / side),
            end: Pos::new(self.end.x.div_ceil(side), self.end.y.div_ceil(side)),
        }
    }

    /// Its tiles, row by row from the bottom.
    #[inline]
    pub fn tiles(self) -> impl Iterator<Item = Pos> {
        // Most are one tile, and nested ranges cost more to set up than to run.
        let mut next = if self.is_empty() { self.end } else { self.min };
        std::iter::from_fn(move || {
            let pos = Some(next).filter(|pos| pos.y < self.end.y)?;
            next = if pos.x + 1 < self.end.x {
                Pos::new(pos.x + 1, pos.y)
            } else {
                Pos::new(self.min.x, pos.y + 1)
            };
            Some(pos)
        })
    }
}
