//! The map of the whole world.

use mordant_sim::{Map, Pos, Rect, Tile, World};

/// The picture's longer side is about this many pixels.
const SIDE: u32 = 640;

const GROUND: u32 = 0x1C_232B;
const WALL: u32 = 0x56_6070;
const PLAYER: u32 = 0xFF_C857;
const CREATURE: u32 = 0x56_B4E9;

/// All that the picture is drawn from. It is quick to take.
pub(super) struct Overview {
    map: Map,
    units: Vec<(Rect, u32)>,
}

fn colour_of(tile: Tile) -> u32 {
    match tile {
        Tile { blocked: true, .. } => WALL,
        Tile { dye: 0, .. } => GROUND,
        // Dim, so that units stand out.
        Tile { dye, .. } => ((dye & 0xFC_FCFC) >> 2) + 0x18_1818,
    }
}

impl Overview {
    pub(super) fn of(world: &World) -> Self {
        let units =
            world.survey_units(|it| (it.footprint(), it.owner.map_or(CREATURE, |_| PLAYER)));
        Self { map: world.map().clone(), units }
    }

    pub(super) fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let [across, up] = [self.map.bounds().width(), self.map.bounds().height()].map(u32::from);
        // Whole pixels to a tile, or whole tiles to a pixel.
        let (grow, shrink) = ((SIDE / across.max(up)).max(1), across.max(up).div_ceil(SIDE));
        let (width, height) = ((across * grow).div_ceil(shrink), (up * grow).div_ceil(shrink));
        let tile =
            |x, y| self.map.get(Pos::new((x * shrink / grow) as u16, (y * shrink / grow) as u16));
        let mut rows: Vec<Vec<u32>> = (0..height)
            .map(|y| (0..width).map(|x| tile(x, y).map_or(GROUND, colour_of)).collect())
            .collect();
        let span = |min: u16, end: u16| {
            (u32::from(min) * grow / shrink) as usize
                ..(u32::from(end) * grow).div_ceil(shrink) as usize
        };
        for (Rect { min, end }, colour) in &self.units {
            rows[span(min.y, end.y)]
                .iter_mut()
                .for_each(|row| row[span(min.x, end.x)].fill(*colour));
        }
        let rgb = |pixel: &u32| pixel.to_be_bytes().into_iter().skip(1);
        let (pixels, mut bytes) =
            (Vec::from_iter(rows.iter().rev().flatten().flat_map(rgb)), Vec::new());
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(bytes)
    }
}
