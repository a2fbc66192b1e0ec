//! Pixels in memory, as `0xRRGGBB`, with the origin at the top left.

use std::convert::Infallible;

use embedded_graphics::mono_font::iso_8859_1::{FONT_6X10, FONT_8X13_BOLD};
use embedded_graphics::mono_font::{MonoFont, MonoTextStyle};
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::{DrawTarget, Drawable, OriginDimensions, Pixel, Size};
use embedded_graphics::text::{Baseline, Text};

use super::palette::blend;
use super::sprite::{SOLID, Sprite};

pub(crate) type Point = (i32, i32);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Area {
    pub(crate) x: i32,
    pub(crate) y: i32,
    pub(crate) width: i32,
    pub(crate) height: i32,
}

impl Area {
    pub(crate) fn new((x, y): Point, (width, height): Point) -> Self {
        Self { x, y, width, height }
    }

    pub(crate) fn between(a: Point, b: Point) -> Self {
        Self::new((a.0.min(b.0), a.1.min(b.1)), ((a.0 - b.0).abs() + 1, (a.1 - b.1).abs() + 1))
    }

    pub(crate) fn right(self) -> i32 {
        self.x + self.width
    }

    pub(crate) fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub(crate) fn grown(self, by: i32) -> Self {
        Self::new((self.x - by, self.y - by), (self.width + 2 * by, self.height + 2 * by))
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }

    pub(crate) fn contains(self, point: Point) -> bool {
        self.overlaps(Self::new(point, (1, 1)))
    }
}

/// A face, and how many pixels each of its dots takes.
#[derive(Clone, Copy)]
pub(crate) struct Font(&'static MonoFont<'static>, i32);

pub(crate) const SMALL: Font = Font(&FONT_6X10, 1);
pub(crate) const PLAIN: Font = Font(&FONT_8X13_BOLD, 1);
pub(crate) const LARGE: Font = Font(&FONT_8X13_BOLD, 2);

impl Font {
    pub(crate) fn width(self, text: &str) -> i32 {
        text.chars().count() as i32 * self.0.character_size.width as i32 * self.1
    }

    pub(crate) fn height(self) -> i32 {
        self.0.character_size.height as i32 * self.1
    }
}

#[derive(Default)]
pub(crate) struct Canvas {
    area: Area,
    pixels: Vec<u32>,
}

impl Canvas {
    pub(crate) fn resize(&mut self, (width, height): Point) {
        self.area = Area::new((0, 0), (width.max(1), height.max(1)));
        self.pixels.resize((self.area.width * self.area.height) as usize, 0);
    }

    pub(crate) fn area(&self) -> Area {
        self.area
    }

    pub(crate) fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    /// The part of each row that is in `area` and on the canvas.
    #[inline]
    fn rows(&mut self, area: Area) -> impl Iterator<Item = &mut [u32]> {
        let span = |from: i32, length: i32, most| {
            from.clamp(0, most) as usize..from.saturating_add(length.max(0)).clamp(0, most) as usize
        };
        let Area { width, height, .. } = self.area;
        let (columns, rows) = (span(area.x, area.width, width), span(area.y, area.height, height));
        let band = &mut self.pixels[rows.start * width as usize..rows.end * width as usize];
        band.chunks_mut(width as usize).map(move |row| &mut row[columns.clone()])
    }

    #[inline]
    pub(crate) fn fill(&mut self, area: Area, colour: u32) {
        self.rows(area).for_each(|row| row.fill(colour));
    }

    /// Lays `share` parts in 256 of a colour over an area.
    pub(crate) fn tint(&mut self, area: Area, colour: u32, share: u32) {
        self.rows(area)
            .for_each(|row| row.iter_mut().for_each(|it| *it = blend(*it, colour, share)));
    }

    pub(crate) fn outline(&mut self, area: Area, colour: u32) {
        self.corners(area, area.width.max(area.height), 1, colour);
    }

    /// The ends of each side of an area.
    pub(crate) fn corners(&mut self, area: Area, length: i32, weight: i32, colour: u32) {
        for (width, height) in [(length.min(area.width), weight), (weight, length.min(area.height))]
        {
            for x in [area.x, area.right() - width] {
                for y in [area.y, area.bottom() - height] {
                    self.fill(Area::new((x, y), (width, height)), colour);
                }
            }
        }
    }

    pub(crate) fn blit(&mut self, (x, y): Point, sprite: &Sprite) {
        let (area, skipped) = (Area::new((x, y), sprite.size()), (-x).clamp(0, sprite.size().0));
        for (row, y) in self.rows(area).zip((-y).max(0)..) {
            let pairs = row.iter_mut().zip(&sprite.row(y)[skipped as usize..]);
            if sprite.is_solid() {
                pairs.for_each(|(under, over)| *under = over & !SOLID);
            } else {
                pairs.for_each(|(under, over)| {
                    *under = blend(*under, *over, (over >> 24) + (over >> 31))
                });
            }
        }
    }

    /// One line of text, with a shadow. A character that the font lacks shows as `?`.
    pub(crate) fn text(&mut self, (x, y): Point, font: Font, text: &str, colour: u32) {
        let (line, mut dots) = (text.replace(char::is_control, " "), Dots(Vec::new()));
        let style = MonoTextStyle::new(font.0, BinaryColor::On);
        let Ok(_) =
            Text::with_baseline(&line, Default::default(), style, Baseline::Top).draw(&mut dots);
        for (offset, colour) in [(1, 0), (0, colour)] {
            for (dx, dy) in &dots.0 {
                let at = (x + (dx + offset) * font.1, y + (dy + offset) * font.1);
                self.fill(Area::new(at, (font.1, font.1)), colour);
            }
        }
    }

    pub(crate) fn centred(&mut self, (x, y): Point, font: Font, text: &str, colour: u32) {
        self.text((x - font.width(text) / 2, y), font, text, colour);
    }
}

/// The dots of some text.
struct Dots(Vec<Point>);

impl OriginDimensions for Dots {
    fn size(&self) -> Size {
        Size::new(1 << 16, 1 << 8)
    }
}

impl DrawTarget for Dots {
    type Color = BinaryColor;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<BinaryColor>>>(
        &mut self,
        dots: I,
    ) -> Result<(), Infallible> {
        self.0.extend(dots.into_iter().map(|Pixel(at, _)| (at.x, at.y)));
        Ok(())
    }
}
