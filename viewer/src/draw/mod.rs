//! From a scene to pixels. There is no window here, so tests can look at the picture.

mod tiles;
mod words;

use std::collections::BTreeSet;

use mordant_sim::Direction;

use self::tiles::PICTURE_PX;
use crate::art::{Art, colour_of};
use crate::camera::Camera;
use crate::gfx::canvas::{Area, Canvas, PLAIN, SMALL};
use crate::gfx::palette::{HURT, INK, PAPER, VOID, WELL, blend};
use crate::scene::{Figure, HIT_MS, Scene};

/// With fewer pixels to a tile, units have no names.
const LABEL_PX: i32 = 16;

/// More names or numbers than this would hide the crowd that they are about.
const LABELS: usize = 100;

const FLASH_MS: u64 = 110;

pub(crate) fn world(canvas: &mut Canvas, art: &mut Art, scene: &Scene, camera: Camera) {
    tiles::below(canvas, art, scene, camera);
    for unit in &scene.remembered {
        let area = camera.square((unit.pos.x.into(), unit.pos.y.into()), unit.size);
        match camera.tile_px < PICTURE_PX {
            true => canvas.fill(area, colour_of(unit)),
            false => art.unit(canvas, unit, false, area, None),
        }
        canvas.tint(area, VOID, 120);
    }
    let window = canvas.area().grown(4 * camera.tile_px);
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
    tiles::above(canvas, art, scene, camera);
    if camera.tile_px >= LABEL_PX {
        let outlines = figures.iter().map(|(it, area)| (*it, art.outline_of(&it.unit, *area)));
        captions(canvas, &Vec::from_iter(outlines), camera);
    }
    words::draw(canvas, art, scene, camera, if camera.tile_px < LABEL_PX { 0 } else { LABELS });
}

/// Hit points, names and hits.
fn captions(canvas: &mut Canvas, figures: &[(&Figure, Area)], camera: Camera) {
    figures.iter().for_each(|(figure, area)| health(canvas, figure, *area));
    // An army's name is shown once, on its oldest unit.
    let (mut named, mut owners) = (figures.to_vec(), BTreeSet::new());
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
    let is_walking = *spot != (unit.pos.x.into(), unit.pos.y.into());
    art.unit(canvas, unit, is_flashing, area, is_walking.then_some(spot.0 + spot.1));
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
