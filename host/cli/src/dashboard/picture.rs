//! A picture of a room's map, or of a part of it.

use std::collections::HashMap;
use std::ops::Range;

use mordant_sim::{Map, PlayerId, Pos, Rect, Tile, World};

use crate::admin::rooms::army_colours;

/// A whole map's longer side is about this many pixels, and its shorter is stretched to no fewer than this.
const SIDE: u32 = 640;
const SHORT_SIDE: u32 = 64;

/// A unit is at least this large, where a tile is under a pixel.
const UNIT_PIXELS: u32 = 3;

const GROUND: u32 = 0x1C_232B;
const WALL: u32 = 0x6B_7789;
const CREATURE: u32 = 0xE8_ECF1;

/// All that a picture is drawn from. It is quick to take.
pub(super) struct Overview {
    map: Map,
    units: Vec<(Option<PlayerId>, Rect)>,
    colours: HashMap<PlayerId, u32>,
}

/// One direction of a picture: so many tiles from one on, in so many pixels.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) first: u32,
    pub(super) tiles: u32,
    pub(super) pixels: u32,
}

impl Axis {
    /// Those that a pixel shows. Each tile is in some pixel.
    fn tiles_in(self, pixel: u32) -> Range<u32> {
        let [start, end] = [pixel, pixel + 1].map(|it| self.first + it * self.tiles / self.pixels);
        start..end.max(start + 1)
    }

    fn pixels_of(self, min: u16, end: u16) -> Range<u32> {
        let [min, end] =
            [min, end].map(|it| u32::from(it).saturating_sub(self.first).min(self.tiles));
        let [start, stop] = [min, end].map(|it| (it * self.pixels).div_ceil(self.tiles));
        let least = if min < end && self.pixels < 2 * self.tiles { UNIT_PIXELS } else { 0 };
        let stop = stop.max(start + least).min(self.pixels);
        start.min(stop.saturating_sub(least))..stop
    }
}

fn blend(a: u32, b: u32, b_in_256: u32) -> u32 {
    let channel = |mask: u32| (((a & mask) * (256 - b_in_256) + (b & mask) * b_in_256) >> 8) & mask;
    channel(0xFF_00FF) | channel(0xFF00)
}

impl Overview {
    pub(super) fn of(world: &World) -> Self {
        let units = world.survey_units(|it| (it.owner, it.footprint()));
        let colours = army_colours(world).map(|(player, colour)| (player.id, colour)).collect();
        Self { map: world.map().clone(), units, colours }
    }

    /// All of it, with whole pixels to a tile or whole tiles to a pixel.
    pub(super) fn whole(&self) -> [Axis; 2] {
        let sides = [self.map.bounds().width(), self.map.bounds().height()].map(u32::from);
        let longer = sides[0].max(sides[1]);
        let (grow, shrink) = ((SIDE / longer).max(1), longer.div_ceil(SIDE));
        let pixels = |tiles: u32| (tiles * grow).div_ceil(shrink).max(SHORT_SIDE);
        sides.map(|tiles| Axis { first: 0, tiles, pixels: pixels(tiles) })
    }

    /// A pixel with any wall in it is at least half as bright as one, so that a thin wall shows.
    fn ground(&self, xs: Range<u32>, ys: Range<u32>) -> u32 {
        let (all, mut walls, mut dyed) = (xs.len() * ys.len(), 0, 0);
        for (x, y) in ys.flat_map(|y| xs.clone().map(move |x| (x, y))) {
            match self.map.get(Pos::new(x as u16, y as u16)) {
                Some(Tile { blocked: true, .. }) => walls += 1,
                Some(Tile { dye, .. }) if dye != 0 => dyed = dye & 0xFF_FFFF,
                _ => {}
            }
        }
        // Dim, so that units stand out.
        let floor = if dyed == 0 { GROUND } else { blend(GROUND, dyed, 64) };
        if walls == 0 { floor } else { blend(floor, WALL, (128 + 128 * walls / all) as u32) }
    }

    pub(super) fn png(&self, [across, up]: [Axis; 2]) -> Result<Vec<u8>, png::EncodingError> {
        let rgb = |colour: u32| [16, 8, 0].map(|shift| (colour >> shift) as u8);
        let mut rows = Vec::<Vec<[u8; 3]>>::new();
        for y in 0..up.pixels {
            let pixel = |x| rgb(self.ground(across.tiles_in(x), up.tiles_in(y)));
            let same = rows.last().filter(|_| up.tiles_in(y - 1) == up.tiles_in(y)).cloned();
            rows.push(same.unwrap_or_else(|| (0..across.pixels).map(pixel).collect()));
        }
        let [others, owned] = [false, true]
            .map(|is_owned| self.units.iter().filter(move |it| it.0.is_some() == is_owned));
        for (owner, Rect { min, end }) in others.chain(owned) {
            let colour = owner.and_then(|it| self.colours.get(&it)).map_or(CREATURE, |it| *it);
            let xs = across.pixels_of(min.x, end.x);
            for y in up.pixels_of(min.y, end.y) {
                rows[y as usize][xs.start as usize..xs.end as usize].fill(rgb(colour));
            }
        }
        rows.reverse();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, across.pixels, up.pixels);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.write_header()?.write_image_data(rows.concat().as_flattened())?;
        Ok(bytes)
    }
}
