//! From tiles to pixels and back. North is up.

use mordant_sim::{Pos, Rect};

use crate::gfx::canvas::{Area, Point};

/// A place in tiles, between whole ones while something is moving.
pub(crate) type Spot = (f32, f32);

/// Pixels to a tile. From 16 up, each dot of a picture is a whole number of them.
const ZOOMS: [i32; 9] = [1, 2, 3, 4, 8, 16, 32, 48, 64];

pub(crate) fn middle_of(area: Rect) -> Spot {
    (f32::from(area.min.x + area.end.x) / 2.0, f32::from(area.min.y + area.end.y) / 2.0)
}

#[derive(Clone, Copy)]
pub(crate) struct Camera {
    /// The place in the middle of the window.
    pub(crate) centre: Spot,
    pub(crate) tile_px: i32,
    pub(crate) window: Point,
}

impl Camera {
    /// Zooms in as far as shows so many tiles.
    pub(crate) fn fit(&mut self, (across, up): (i32, i32)) {
        let fits = |px: &i32| px * across <= self.window.0 && px * up <= self.window.1;
        self.tile_px = ZOOMS.into_iter().rfind(fits).unwrap_or(1);
    }

    /// Shows all of an area, as large as it fits above so many pixels at the bottom.
    pub(crate) fn fix_on(&mut self, area: Rect, below_px: i32) {
        let (across, up) = (i32::from(area.width()), i32::from(area.height()));
        self.tile_px = (self.window.0 / across).min((self.window.1 - below_px) / up).clamp(1, 256);
        self.centre = middle_of(area);
        self.pan((0.0, below_px as f32 / 2.0));
    }

    pub(crate) fn zoom(&mut self, steps: i32) {
        let now = ZOOMS.iter().rposition(|px| *px <= self.tile_px).unwrap_or(0) as i32;
        self.tile_px = ZOOMS[(now + steps).clamp(0, ZOOMS.len() as i32 - 1) as usize];
    }

    pub(crate) fn pan(&mut self, (right, down): (f32, f32)) {
        let px = self.tile_px as f32;
        self.centre = (self.centre.0 + right / px, self.centre.1 - down / px);
    }

    pub(crate) fn keep_to(&mut self, bounds: Rect) {
        let (x, y) = self.centre;
        self.centre = (x.clamp(0.0, bounds.end.x.into()), y.clamp(0.0, bounds.end.y.into()));
    }

    fn px(self, tiles: f32) -> i32 {
        (tiles * self.tile_px as f32).round() as i32
    }

    /// The pixels of a square whose bottom-left corner is at a spot.
    pub(crate) fn square(self, (x, y): Spot, side: u8) -> Area {
        let (left, side) = (
            self.window.0 / 2 + self.px(x) - self.px(self.centre.0),
            i32::from(side) * self.tile_px,
        );
        Area::new(
            (left, self.window.1 / 2 - self.px(y) + self.px(self.centre.1) - side),
            (side, side),
        )
    }

    /// The coordinates of the tile under a pixel, which may be off the map.
    fn under(self, (x, y): Point) -> (i32, i32) {
        let origin = self.square((0.0, 0.0), 0);
        ((x - origin.x).div_euclid(self.tile_px), (origin.y - 1 - y).div_euclid(self.tile_px))
    }

    /// The tile under a pixel, or the nearest that is on the map.
    pub(crate) fn tile_at(self, point: Point, bounds: Rect) -> Pos {
        let ((x, y), last) = (self.under(point), |end: u16| i32::from(end) - 1);
        Pos::new(x.clamp(0, last(bounds.end.x)) as u16, y.clamp(0, last(bounds.end.y)) as u16)
    }

    /// The tiles in the window, and one more all round.
    pub(crate) fn shown(self, bounds: Rect) -> Rect {
        let [min, max] =
            [(0, self.window.1), (self.window.0, 0)].map(|it| self.tile_at(it, bounds));
        Rect { min, end: Pos::new(max.x + 1, max.y + 1) }.grow(1).clip(bounds)
    }
}
