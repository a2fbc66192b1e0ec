//! The pictures of tiles, units and icons, each made once at the size that is wanted: the game's own,
//! or else the built-in ones.

pub(crate) mod ground;
mod library;
mod sheet;
mod units;

use std::sync::Arc;

use mordant_client::Seen;
use mordant_runtime::art::Picture;
use mordant_sim::{Direction, Rect, Tile, Value};
use rustc_hash::FxHashMap;

use self::ground::Setting;
use self::library::{Files, PICTURE_TILES};
pub(crate) use self::library::{Ground, Library};
pub(crate) use self::sheet::write_built_in_sheet;
pub(crate) use self::units::{colour_of, player_colour};
use crate::gfx::canvas::{Area, Canvas};
use crate::gfx::palette::{INK, PAPER, blend, dimmed};
use crate::gfx::sprite::{SOLID, Sprite};

/// The built-in pictures of each sort that are kept, and the pixels of the game's. Past it, they are made
/// again as they are needed.
const KEPT: usize = 4096;
const KEPT_PIXELS: usize = 32 << 20;

/// What is done to one of the game's pictures before it is drawn.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Look {
    /// As [`Picture::flip`].
    pub(crate) flip: u8,
    /// In 255 parts.
    pub(crate) fading: u8,
    pub(crate) is_dimmed: bool,
    pub(crate) is_flashing: bool,
    /// What magenta becomes.
    pub(crate) colour: u32,
}

/// The game's pictures as they have been drawn, by their address, frame, look and pixels to a tile.
#[derive(Default)]
struct Prints {
    all: FxHashMap<(usize, usize, Look, i32), Sprite>,
    pixels: usize,
    now_ms: u64,
}

impl Prints {
    /// `walked` is in steps. A picture whose frames have no time goes through them once in two.
    fn get(
        &mut self,
        files: &mut Files,
        picture: &Picture,
        look: Look,
        side: i32,
        walked: Option<f32>,
    ) -> Option<&Sprite> {
        let (frames, mut ends) = (&picture.frames, 0);
        let frame = match self.now_ms.checked_rem(frames.iter().map(|it| u64::from(it.ms)).sum()) {
            Some(ms) => frames.iter().position(|it| {
                ends += u64::from(it.ms);
                ms < ends
            })?,
            None => {
                (walked.unwrap_or(0.0) / 2.0 * frames.len() as f32) as usize % frames.len().max(1)
            }
        };
        let key = (std::ptr::from_ref(picture).addr(), frame, look, side);
        if !self.all.contains_key(&key) {
            if self.pixels > KEPT_PIXELS {
                (self.all, self.pixels) = Default::default();
            }
            let print = print(files, picture, frame, look, side)?;
            self.pixels += print.len() + 16;
            self.all.insert(key, print);
        }
        self.all.get(&key)
    }

    /// Says whether it could.
    fn draw(
        &mut self,
        canvas: &mut Canvas,
        files: &mut Files,
        picture: &Picture,
        look: Look,
        area: Area,
        walked: Option<f32>,
    ) -> bool {
        let Some(sprite) = self.get(files, picture, look, area.width, walked) else { return false };
        let px = |tiles: f32| {
            (tiles.clamp(-PICTURE_TILES, PICTURE_TILES) * area.width as f32).round() as i32
        };
        canvas.blit(
            (area.x + px(picture.left), area.bottom() - px(picture.bottom) - sprite.size().1),
            sprite,
        );
        true
    }
}

fn print(
    files: &mut Files,
    picture: &Picture,
    frame: usize,
    look: Look,
    side: i32,
) -> Option<Sprite> {
    let (frame, flip) = (picture.frames.get(frame)?, picture.flip ^ look.flip);
    let image = files.image(&frame.file)?;
    let fits = |from: u32, length: u32, end: i32| {
        length > 0 && u64::from(from) + u64::from(length) <= end as u64
    };
    (fits(frame.x, frame.w, image.size().0) && fits(frame.y, frame.h, image.size().1))
        .then_some(())?;
    let turned = |(x, y): (i32, i32)| if flip & 4 == 0 { (x, y) } else { (y, x) };
    let (width, height) = turned((frame.w as i32, frame.h as i32));
    let cut = Sprite::of_size((width, height), |x, y| {
        let x = if flip & 1 == 0 { x } else { width - 1 - x };
        let (x, y) = turned((x, if flip & 2 == 0 { y } else { height - 1 - y }));
        let pixel = image.pixel(frame.x as i32 + x, frame.y as i32 + y);
        let alpha = if picture.clear == Some(pixel & !SOLID) { 0 } else { pixel >> 24 };
        let colour = match pixel.to_be_bytes() {
            [_, red, green, blue] if picture.tint && red == blue && red > green => {
                blend(blend(INK, look.colour, u32::from(red) + 1), PAPER, green.into())
            }
            _ => pixel & !SOLID,
        };
        let colour = if look.is_flashing { blend(colour, PAPER, 190) } else { colour };
        (alpha * u32::from(255 - look.fading) / 255) << 24
            | if look.is_dimmed { dimmed(colour) } else { colour }
    });
    let px = |tiles: f32| ((tiles.min(PICTURE_TILES) * side as f32).round() as i32).max(1);
    Some(cut.scaled(turned((px(picture.width), px(picture.height)))))
}

#[derive(Default)]
pub(crate) struct Art {
    pub(crate) library: Library,
    prints: Prints,
    /// The mean colour of the game's tiles, by kind.
    means: FxHashMap<u16, u32>,
    tiles: FxHashMap<(u16, bool, u32, Setting, bool, i32), Sprite>,
    units: FxHashMap<(u16, Direction, u32, bool, i32), Sprite>,
}

impl Art {
    pub(crate) fn new(library: Library) -> Self {
        Self { library, ..Self::default() }
    }

    /// Takes up the art of a room, and the time by which pictures move.
    pub(crate) fn begin_frame(&mut self, room: &str, bounds: Rect, now_ms: u64) {
        if self.library.update(room, bounds) {
            (self.prints, self.means) = Default::default();
        }
        self.prints.now_ms = now_ms;
        if self.tiles.len().max(self.units.len()) > KEPT {
            (self.tiles, self.units) = Default::default();
        }
    }

    /// The layers of the map, if it has its own.
    pub(crate) fn ground(&self) -> Option<Arc<Ground>> {
        self.library.index.ground.clone()
    }

    /// Draws the game's own picture of a kind of tile. Says whether there is one.
    pub(crate) fn own_tile(
        &mut self,
        canvas: &mut Canvas,
        kind: u16,
        look: Look,
        area: Area,
    ) -> bool {
        let Library { index, files, .. } = &mut self.library;
        index.tile(kind).is_some_and(|it| self.prints.draw(canvas, files, it, look, area, None))
    }

    pub(crate) fn built_in_tile(
        &mut self,
        tile: Tile,
        setting: Setting,
        is_lit: bool,
        side: i32,
    ) -> &Sprite {
        self.tiles.entry((tile.kind, tile.blocked, tile.dye, setting, is_lit, side)).or_insert_with(
            || {
                let plain = ground::picture(tile, setting);
                let picture =
                    ground::finish(&plain, tile.dye, setting.is_shaded).scaled((side, side));
                if is_lit { picture } else { picture.recoloured(dimmed) }
            },
        )
    }

    /// A tile as one dot.
    pub(crate) fn flat(&mut self, tile: Tile) -> u32 {
        let Library { index, files, .. } = &mut self.library;
        let mean = self.means.get(&tile.kind).copied().or_else(|| {
            let dot = print(files, index.tile(tile.kind)?, 0, Look::default(), 1)?.pixel(0, 0);
            Some(*self.means.entry(tile.kind).or_insert(dot & !SOLID))
        });
        mean.map_or(ground::flat(tile), |it| blend(it, tile.dye, 140 * u32::from(tile.dye != 0)))
    }

    /// `walked` is how far along its way it is, in tiles, while it is on the move.
    pub(crate) fn unit(
        &mut self,
        canvas: &mut Canvas,
        unit: &Seen,
        is_flashing: bool,
        area: Area,
        walked: Option<f32>,
    ) {
        let look = Look { is_flashing, colour: colour_of(unit), ..Look::default() };
        self.figure(canvas, (unit.kind, unit.facing), look, area, walked);
    }

    fn figure(
        &mut self,
        canvas: &mut Canvas,
        (kind, facing): (u16, Direction),
        look: Look,
        area: Area,
        walked: Option<f32>,
    ) {
        let (Library { index, files, .. }, side) = (&mut self.library, area.width);
        let own = index.unit(kind).map(|it| &it[facing as usize]);
        if own.is_some_and(|it| self.prints.draw(canvas, files, it, look, area, walked)) {
            return;
        }
        let sprite = self
            .units
            .entry((kind, facing, look.colour, look.is_flashing, side))
            .or_insert_with(|| {
                let picture = units::picture(kind, facing, look.colour).scaled((side, side));
                if look.is_flashing {
                    picture.recoloured(|it| blend(it, PAPER, 190))
                } else {
                    picture
                }
            });
        // It hops by one dot in the middle of a step.
        let is_mid_step = walked.is_some_and(|it| (0.25..0.75).contains(&it.fract()));
        canvas.blit((area.x, area.y - i32::from(is_mid_step) * side / 16), sprite);
    }

    /// A unit's square, and as much above it as its picture takes.
    pub(crate) fn outline_of(&self, unit: &Seen, area: Area) -> Area {
        let own = self.library.index.unit(unit.kind).map(|it| &it[unit.facing as usize]);
        let tiles = own.map_or(1.0, |it| (it.bottom + it.height).clamp(1.0, PICTURE_TILES));
        let height = (tiles * area.width as f32) as i32;
        Area { y: area.bottom() - height, height, ..area }
    }

    /// A unit's kind, or the name of one of the game's icons.
    pub(crate) fn icon(&mut self, canvas: &mut Canvas, icon: &Value, area: Area) {
        match icon {
            Value::Int(kind) => {
                let look = Look { colour: units::usual_colour(*kind as u16), ..Look::default() };
                self.figure(canvas, (*kind as u16, Direction::South), look, area, None);
            }
            Value::Text(name) => {
                let Library { index, files, .. } = &mut self.library;
                let Some(picture) = index.icon(name) else { return };
                let side = (area.width as f32 / picture.width.max(picture.height).max(1.0)) as i32;
                let at = (area.x + (area.width - side) / 2, area.bottom() - side);
                self.prints.draw(
                    canvas,
                    files,
                    picture,
                    Look::default(),
                    Area::new(at, (side, side)),
                    None,
                );
            }
            _ => {}
        }
    }
}
