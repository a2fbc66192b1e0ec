//! Where objects are, and which tiles' middles they cover.

use std::f32::consts::TAU;
use std::ops::Range;

use super::budget::Budget;
use super::model::{Object, Point, TileRef};
use crate::map_file::problem::Problem;

/// The corners that stand for an ellipse.
const ROUND_CORNERS: u16 = 256;
/// In tiles. A middle that is this near to an edge is on it, and so covered.
const EDGE: f64 = 1e-4;
/// In tiles. How near a line must pass to a middle: nobody draws one exactly.
const LINE_REACH: f64 = 0.25;

/// Tiles as Tiled counts them, with y growing south.
#[derive(Clone)]
pub(super) struct Span {
    pub(super) columns: Range<i64>,
    pub(super) rows: Range<i64>,
}

/// The size of a tile in pixels, and how many tiles a layer is moved by.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub(super) tile: (f64, f64),
    pub(super) offset: (f64, f64),
}

/// In pixels.
pub(super) struct Outline {
    points: Vec<Point>,
    is_line: bool,
}

impl Grid {
    pub(super) fn place(self, Point { x, y }: Point) -> (f64, f64) {
        (f64::from(x) / self.tile.0 + self.offset.0, f64::from(y) / self.tile.1 + self.offset.1)
    }

    /// The tiles whose middles an object's bounding box covers, or else those under its own middle.
    pub(super) fn span_of(self, object: &Object) -> Span {
        let corners = own_points(object).unwrap_or_else(|| corners(object));
        let corners: Vec<_> =
            corners.into_iter().map(|it| self.place(on_layer(object, it))).collect();
        let span = |coordinate: fn(&(f64, f64)) -> f64| {
            let (low, high) = extent(corners.iter().map(coordinate));
            let (from, to, middle) =
                (low.round() as i32, high.round() as i32, low.midpoint(high).floor() as i32);
            if from < to {
                from.into()..to.into()
            } else {
                i64::from(middle)..i64::from(middle) + 1
            }
        };
        Span { columns: span(|it| it.0), rows: span(|it| it.1) }
    }
}

fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)))
}

fn own_points(object: &Object) -> Option<Vec<Point>> {
    match object.polygon.as_ref().or(object.polyline.as_ref()) {
        Some(points) if !points.is_empty() => Some(points.to_vec()),
        None if !object.point => None,
        _ => Some(vec![Point::default()]),
    }
}

fn corners(object: &Object) -> Vec<Point> {
    [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)].map(|share| in_box(object, share)).to_vec()
}

/// The point at these shares of an object's width and height, from its position.
fn in_box(object: &Object, (x, y): (f32, f32)) -> Point {
    let (width, height) = object.size();
    let Some(tile) = &object.tile else { return Point { x: x * width, y: y * height } };
    let (across, down) = match &*tile.tileset.objectalignment {
        "topleft" => (0.0, 0.0),
        "top" => (0.5, 0.0),
        "topright" => (1.0, 0.0),
        "left" => (0.0, 0.5),
        "center" => (0.5, 0.5),
        "right" => (1.0, 0.5),
        "bottom" => (0.5, 1.0),
        "bottomright" => (1.0, 1.0),
        _ => (0.0, 1.0),
    };
    let (shift_x, shift_y) = share_of(tile, tile.tileset.tileoffset);
    Point { x: (x - across + shift_x) * width, y: (y - down + shift_y) * height }
}

/// Pixels of a tile's picture, as shares of it.
fn share_of(tile: &TileRef, Point { x, y }: Point) -> (f32, f32) {
    let (width, height) = tile.size();
    (x / width.max(1.0), y / height.max(1.0))
}

/// Where a point of a tile's picture is after its flips, as shares of it.
fn flipped(tile: &TileRef, point: Point) -> (f32, f32) {
    let ([horizontally, vertically, diagonally], (x, y)) = (tile.flips, share_of(tile, point));
    let (x, y) = if diagonally { (y, x) } else { (x, y) };
    (if horizontally { 1.0 - x } else { x }, if vertically { 1.0 - y } else { y })
}

/// A point that is given from an object's position, before the object is turned.
fn on_layer(object: &Object, Point { x, y }: Point) -> Point {
    let (sin, cos) = object.rotation.unwrap_or(0.0).to_radians().sin_cos();
    Point { x: object.x + x * cos - y * sin, y: object.y + x * sin + y * cos }
}

/// A box with its corners rounded to these radii.
fn rounded((width, height): (f32, f32), (rx, ry): (f32, f32)) -> Vec<Point> {
    let quarter = ROUND_CORNERS / 4;
    let middles = [(width - rx, height - ry), (rx, height - ry), (rx, ry), (width - rx, ry)];
    let arc = |(turns, (x, y)): (u16, (f32, f32))| {
        (turns * quarter..=(turns + 1) * quarter).map(move |step| {
            let (sin, cos) = (TAU * f32::from(step) / f32::from(ROUND_CORNERS)).sin_cos();
            Point { x: x + rx * cos, y: y + ry * sin }
        })
    };
    (0..4).zip(middles).flat_map(arc).collect()
}

impl Outline {
    pub(super) fn of(object: &Object) -> Self {
        let size @ (width, height) = object.size();
        let radius = width.min(height) / 2.0;
        let points = match own_points(object) {
            Some(points) => points,
            None if object.ellipse => rounded(size, (width / 2.0, height / 2.0)),
            None if object.capsule => rounded(size, (radius, radius)),
            None => corners(object),
        };
        // A line that ends where it began is an older way to draw a polygon.
        let is_line = object.polyline.is_some() && points.first() != points.last();
        Self { points, is_line }.moved(|point| on_layer(object, point))
    }

    fn moved(mut self, to: impl Fn(Point) -> Point) -> Self {
        self.points.iter_mut().for_each(|point| *point = to(*point));
        self
    }

    /// A collision shape of `tile`, on an object that shows that tile.
    pub(super) fn on_object(self, tile: &TileRef, object: &Object) -> Self {
        self.moved(|point| on_layer(object, in_box(object, flipped(tile, point))))
    }

    /// A collision shape of `tile`, drawn in the first cell of a layer. A picture of another size
    /// than the cell shares its bottom left corner.
    pub(super) fn in_cell(self, tile: &TileRef, cell: (f64, f64)) -> Self {
        let cell = (cell.0 as f32, cell.1 as f32);
        let size = if tile.tileset.tilerendersize == "grid" { cell } else { tile.size() };
        let shift = share_of(tile, tile.tileset.tileoffset);
        let (width, height) = if tile.flips[2] { (size.1, size.0) } else { size };
        self.moved(|point| {
            let (x, y) = flipped(tile, point);
            Point {
                x: x * width + shift.0 * size.0,
                y: cell.1 + (y - 1.0) * height + shift.1 * size.1,
            }
        })
    }

    /// The tiles of `bounds` whose middles it covers, as pieces of rows, which may overlap.
    pub(super) fn cover(
        &self,
        grid: Grid,
        bounds: &Span,
        budget: &mut Budget,
    ) -> Result<Vec<Span>, Problem> {
        let points: Vec<_> = self.points.iter().map(|point| grid.place(*point)).collect();
        let reach = if self.is_line { LINE_REACH } else { EDGE };
        let middles = |(low, high): (f64, f64), within: &Range<i64>| {
            let first = ((low - reach - 0.5).ceil() as i64).max(within.start);
            first..((high + reach + 0.5).floor() as i64).min(within.end)
        };
        let edges = points.iter().zip(points.iter().cycle().skip(1));
        let edges = edges.take(points.len() - usize::from(self.is_line));
        budget.spend(4 * points.len() as u64)?;
        let mut pieces = Vec::new();
        for row in middles(extent(points.iter().map(|it| it.1)), &bounds.rows) {
            let y = row as f64 + 0.5;
            let (mut crossings, mut stretches) = (Vec::new(), Vec::new());
            for (&(x0, y0), &(x1, y1)) in edges.clone() {
                let x_at = |y: f64| x0 + (x1 - x0) * ((y - y0) / (y1 - y0)).clamp(0.0, 1.0);
                if !self.is_line && (y0 <= y) != (y1 <= y) {
                    crossings.push(x_at(y));
                }
                if y0.min(y1) <= y + reach && y - reach <= y0.max(y1) {
                    let ends = if y0 == y1 { [x0, x1] } else { [x_at(y - reach), x_at(y + reach)] };
                    stretches.push(extent(ends.into_iter()));
                }
            }
            crossings.sort_by(f64::total_cmp);
            stretches.extend(crossings.chunks_exact(2).map(|pair| (pair[0], pair[1])));
            let before = pieces.len();
            let columns = stretches.into_iter().map(|it| middles(it, &bounds.columns));
            let piece = |columns| Span { columns, rows: row..row + 1 };
            pieces.extend(columns.filter(|it| !it.is_empty()).map(piece));
            // The second term bounds the memory that the pieces take.
            budget.spend((points.len() + 256 * (pieces.len() - before)) as u64)?;
        }
        Ok(pieces)
    }
}

impl Span {
    pub(super) fn tile(x: i64, y: i64) -> Self {
        Self { columns: x..x + 1, rows: y..y + 1 }
    }

    pub(super) fn moved(&self, x: i64, y: i64) -> Self {
        let by = |range: &Range<i64>, by| range.start + by..range.end + by;
        Self { columns: by(&self.columns, x), rows: by(&self.rows, y) }
    }
}
