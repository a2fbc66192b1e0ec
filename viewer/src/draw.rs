//! From a scene to pixels. There is no window here, so tests can look at the picture.

use std::collections::BTreeSet;

use mordant_sim::{Direction, Pos, Tile};

use crate::art::ground::{self, Setting};
use crate::art::{Art, colour_of};
use crate::camera::Camera;
use crate::gfx::canvas::{Area, Canvas, PLAIN, SMALL};
use crate::gfx::palette::{HURT, INK, PAPER, VOID, WELL, blend, dimmed};
use crate::scene::{Figure, HIT_MS, Scene};

/// With fewer pixels to a tile, things are dots of colour; and with fewer than this, they have no labels.
const PICTURE_PX: i32 = 8;
const LABEL_PX: i32 = 16;

/// More names or numbers than this would hide the crowd that they are about.
const LABELS: usize = 100;

const FLASH_MS: u64 = 110;

/// What has never been seen, on the map.
const UNKNOWN: u32 = 0x16_1A21;

pub(crate) fn world(canvas: &mut Canvas, art: &mut Art, scene: &Scene, camera: Camera) {
    art.begin_frame();
    sea(canvas, art, scene, camera);
    scene.shown.tiles().for_each(|pos| tile(canvas, art, scene, camera, pos));
    for unit in &scene.remembered {
        let area = camera.square((unit.pos.x.into(), unit.pos.y.into()), unit.size);
        match camera.tile_px < PICTURE_PX {
            true => canvas.fill(area, colour_of(unit)),
            false => canvas.blit((area.x, area.y), art.unit(unit, false, area.width)),
        }
        canvas.tint(area, VOID, 120);
    }
    let window = canvas.area().grown(camera.tile_px);
    let figures = scene.figures.iter().map(|it| (it, camera.square(it.spot, it.unit.size)));
    let figures: Vec<_> = figures.filter(|(_, area)| area.overlaps(window)).collect();
    for (figure, area) in &figures {
        body(canvas, art, figure, *area, camera.tile_px);
    }
    for (spot, size, age_ms) in &scene.fallen {
        let area = camera.square(*spot, *size);
        let dot = (area.width / 8).max(1);
        canvas.corners(
            area.grown(*age_ms as i32 * area.width / 700 - area.width / 3),
            dot,
            dot,
            PAPER,
        );
    }
    if camera.tile_px < LABEL_PX {
        return;
    }
    figures.iter().for_each(|(figure, area)| health(canvas, figure, *area));
    // An army's name is shown once, on its oldest unit.
    let (mut named, mut owners) = (figures.clone(), BTreeSet::new());
    named.sort_by_key(|(it, _)| (!it.is_me, !it.unit.fixed, it.unit.id));
    named.retain(|(Figure { unit, is_me, .. }, _)| {
        (unit.name.is_some() || *is_me)
            && unit.owner.is_none_or(|it| owners.insert((it, &unit.name)))
    });
    named.iter().take(LABELS).for_each(|(figure, area)| name(canvas, figure, *area));
    for (area, (change, age_ms)) in
        figures.iter().filter_map(|(it, area)| Some((area, it.hit?))).take(LABELS)
    {
        let at = (area.x + area.width / 2, area.y - (age_ms * 20 / HIT_MS) as i32);
        let font = if camera.tile_px > LABEL_PX { PLAIN } else { SMALL };
        canvas.centred(at, font, &format!("{change:+}"), if change < 0 { HURT } else { WELL });
    }
}

/// What lies round the map.
fn sea(canvas: &mut Canvas, art: &mut Art, scene: &Scene, camera: Camera) {
    let (water, side, window) = (Tile::new(3, true, 0), camera.tile_px, canvas.area());
    if side < PICTURE_PX {
        return canvas.fill(window, dimmed(ground::flat(water)));
    }
    let (origin, end) = (camera.square((0.0, 0.0), 0), scene.bounds.end);
    let span = |from: i32, px: i32| (-from).div_euclid(side)..=(px - from).div_euclid(side);
    for down in span(origin.y, window.height) {
        for x in span(origin.x, window.width) {
            let (y, is_below) = (-1 - down, (0..end.x.into()).contains(&x));
            if !(is_below && (0..end.y.into()).contains(&y)) {
                let edges = [is_below && y == -1, false];
                let setting =
                    Setting { variant: ground::noise(x, y, 0) as u8 % 6, edges, is_shaded: false };
                canvas.blit(
                    (origin.x + x * side, origin.y + down * side),
                    art.tile(water, setting, false, side),
                );
            }
        }
    }
}

#[inline]
fn tile(canvas: &mut Canvas, art: &mut Art, scene: &Scene, camera: Camera, pos: Pos) {
    let area = camera.square((pos.x.into(), pos.y.into()), 1);
    let Some((tile, is_lit)) = scene.tile(pos) else { return canvas.fill(area, UNKNOWN) };
    if camera.tile_px < PICTURE_PX {
        return canvas
            .fill(area, if is_lit { ground::flat(tile) } else { dimmed(ground::flat(tile)) });
    }
    let [north, south] =
        [Direction::North, Direction::South].map(|way| Some(scene.tile(pos.toward(way)?)?.0));
    let is_unlike = |other: Tile| (other.kind, other.blocked) != (tile.kind, tile.blocked);
    let setting = Setting {
        variant: ground::noise(pos.x.into(), pos.y.into(), 0) as u8 % 6,
        edges: [north, south].map(|other| tile.blocked && other.is_none_or(is_unlike)),
        is_shaded: !tile.blocked && north.is_some_and(ground::is_wall),
    };
    canvas.blit((area.x, area.y), art.tile(tile, setting, is_lit, camera.tile_px));
}

fn body(canvas: &mut Canvas, art: &mut Art, figure: &Figure, area: Area, tile_px: i32) {
    let Figure { unit, spot, hit, is_selected, .. } = figure;
    let is_flashing = hit.is_some_and(|(change, age_ms)| change < 0 && age_ms < FLASH_MS);
    if tile_px < PICTURE_PX {
        return canvas
            .fill(area, if is_flashing || *is_selected { PAPER } else { colour_of(unit) });
    }
    if *is_selected {
        canvas.tint(area, PAPER, 44);
        canvas.corners(area, area.width / 4, (tile_px / 16).max(1), PAPER);
    }
    // It hops by one dot in the middle of a step.
    let is_mid_step = (0.25..0.75).contains(&(spot.0 + spot.1).fract());
    let hop = i32::from(is_mid_step) * tile_px / 16;
    canvas.blit((area.x, area.y - hop), art.unit(unit, is_flashing, area.width));
}

fn health(canvas: &mut Canvas, Figure { unit, .. }: &Figure, area: Area) {
    if unit.hp < unit.max_hp {
        let thickness = (area.width / 16).clamp(1, 4);
        let bar = Area::new(
            (area.x + area.width / 8, area.bottom() - thickness),
            (area.width * 3 / 4, thickness),
        );
        let width = (u64::from(unit.hp) * bar.width as u64).div_ceil(unit.max_hp.into()) as i32;
        canvas.fill(bar.grown(1), INK);
        canvas.fill(Area { width, ..bar }, if unit.hp > unit.max_hp / 3 { WELL } else { HURT });
    }
}

fn name(canvas: &mut Canvas, Figure { unit, .. }: &Figure, area: Area) {
    let (text, font) =
        (unit.name.as_deref().unwrap_or("you"), if area.width > LABEL_PX { PLAIN } else { SMALL });
    // Clear of the tile that it faces, which is the one that its player is looking at.
    let y = if unit.facing == Direction::North {
        area.bottom() + 3
    } else {
        area.y - font.height() - 1
    };
    canvas.centred((area.x + area.width / 2, y), font, text, blend(colour_of(unit), PAPER, 150));
}
