//! Pixels in memory, as `0xRRGGBB`, with the origin at the top left.

use std::convert::Infallible;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_8X13_BOLD;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::pixelcolor::raw::RawU24;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};

/// The size of a character, in pixels.
pub(crate) const LETTER: (i32, i32) = (8, 13);

/// `share` parts in 256 of `over`, and the rest of `under`.
pub(crate) fn blend(under: u32, over: u32, share: u32) -> u32 {
    let lanes = |mask: u32| (((under & mask) * (256 - share) + (over & mask) * share) >> 8) & mask;
    lanes(0xFF00FF) | lanes(0x00FF00)
}

pub(crate) fn text_width(text: &str) -> i32 {
    text.chars().count() as i32 * LETTER.0
}

#[derive(Default)]
pub(crate) struct Canvas {
    width: i32,
    height: i32,
    pixels: Vec<u32>,
}

impl Canvas {
    pub(crate) fn resize(&mut self, (width, height): (usize, usize)) {
        (self.width, self.height) = (width.max(1) as i32, height.max(1) as i32);
        self.pixels.resize(width.max(1) * height.max(1), 0);
    }

    pub(crate) fn size(&self) -> (i32, i32) {
        (self.width, self.height)
    }

    pub(crate) fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    fn rows(
        &mut self,
        (x, y): (i32, i32),
        (width, height): (i32, i32),
    ) -> impl Iterator<Item = &mut [u32]> {
        let span = |from: i32, length: i32, most| {
            from.clamp(0, most) as usize..from.saturating_add(length.max(0)).clamp(0, most) as usize
        };
        let (columns, rows) = (span(x, width, self.width), span(y, height, self.height));
        let stride = self.width as usize;
        let band = &mut self.pixels[rows.start * stride..rows.end * stride];
        band.chunks_mut(stride).map(move |row| &mut row[columns.clone()])
    }

    /// Fills a rectangle, as far as it is on the canvas.
    pub(crate) fn fill(&mut self, at: (i32, i32), size: (i32, i32), colour: u32) {
        self.rows(at, size).for_each(|row| row.fill(colour));
    }

    /// Lays `share` parts in 256 of a colour over a rectangle.
    pub(crate) fn tint(&mut self, at: (i32, i32), size: (i32, i32), colour: u32, share: u32) {
        self.rows(at, size).flatten().for_each(|pixel| *pixel = blend(*pixel, colour, share));
    }

    /// One line of text, with a shadow. A character that the font lacks shows as `?`.
    pub(crate) fn text(&mut self, (x, y): (i32, i32), text: &str, colour: u32) {
        let line = text.replace(char::is_control, " ");
        for (offset, colour) in [(1, 0), (0, colour)] {
            let style = MonoTextStyle::new(&FONT_8X13_BOLD, Rgb888::from(RawU24::new(colour)));
            let at = Point::new(x + offset, y + offset);
            let Ok(_) = Text::with_baseline(&line, at, style, Baseline::Top).draw(self);
        }
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        Size::new(self.width as u32, self.height as u32)
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        dots: I,
    ) -> Result<(), Infallible> {
        for Pixel(Point { x, y }, colour) in dots {
            if (0..self.width).contains(&x) && (0..self.height).contains(&y) {
                self.pixels[(y * self.width + x) as usize] = colour.into_storage();
            }
        }
        Ok(())
    }
}
