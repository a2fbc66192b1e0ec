//! The ground: a Tiled map's layers, or else a picture for each tile's kind.

use mordant_sim::{Direction, Pos, Tile, Value};

use crate::art::ground::{self, Setting};
use crate::art::{Art, Ground, Look};
use crate::camera::Camera;
use crate::gfx::canvas::{Area, Canvas};
use crate::gfx::palette::{PLAYERS, VOID, dimmed};
use crate::scene::Scene;

/// With fewer pixels to a tile, things are dots of colour.
pub(super) const PICTURE_PX: i32 = 8;

/// What has never been seen, on the map.
const UNKNOWN: u32 = 0x16_1A21;

/// The known tiles that show, each with its pixels and whether it is in sight. They go from the north,
/// so that a tall one covers those behind it.
fn known(scene: &Scene, camera: Camera) -> impl Iterator<Item = (Pos, Area, Tile, bool)> {
    let (min, end) = (scene.shown.min, scene.shown.end);
    let all = (min.y..end.y).rev().flat_map(move |y| (min.x..end.x).map(move |x| Pos::new(x, y)));
    all.filter_map(move |pos| {
        let (tile, is_lit) = scene.tile(pos)?;
        Some((pos, camera.square((pos.x.into(), pos.y.into()), 1), tile, is_lit))
    })
}

/// All that is under the units.
pub(super) fn below(canvas: &mut Canvas, art: &mut Art, scene: &Scene, camera: Camera) {
    let own = art.ground().filter(|_| !scene.bounds.is_empty());
    match own {
        Some(_) => canvas.fill(canvas.area(), VOID),
        None => sea(canvas, art, scene, camera),
    }
    let (origin, end, px) = (camera.square((0.0, 0.0), 0), scene.bounds.end, camera.tile_px);
    let size = (i32::from(end.x) * px, i32::from(end.y) * px);
    canvas.fill(Area::new((origin.x, origin.y - size.1), size), UNKNOWN);
    if let Some(ground) = own.as_ref().filter(|_| px >= PICTURE_PX) {
        layers(canvas, art, (scene, camera), ground, false);
    }
    for (pos, area, tile, is_lit) in known(scene, camera) {
        let look = Look { is_dimmed: !is_lit, ..Look::default() };
        let lit = |colour| if is_lit { colour } else { dimmed(colour) };
        if px < PICTURE_PX {
            canvas.fill(area, lit(art.flat(tile)));
        } else if own.as_ref().is_some_and(|it| it.kinds[it.index(pos)] == u32::from(tile.kind))
            || art.own_tile(canvas, tile.kind, look, area)
        {
            (tile.dye != 0).then(|| canvas.tint(area, lit(tile.dye), 140));
        } else {
            let picture = art.built_in_tile(tile, setting_of(scene, pos, tile), is_lit, px);
            canvas.blit((area.x, area.y), picture);
        }
    }
    highlights(canvas, scene, camera);
}

/// What is over them.
pub(super) fn above(canvas: &mut Canvas, art: &mut Art, scene: &Scene, camera: Camera) {
    if let Some(ground) = art.ground().filter(|_| camera.tile_px >= PICTURE_PX) {
        layers(canvas, art, (scene, camera), &ground, true);
    }
}

/// Where play has changed a tile's kind, only the lowest layer is drawn.
fn layers(
    canvas: &mut Canvas,
    art: &mut Art,
    (scene, camera): (&Scene, Camera),
    ground: &Ground,
    above: bool,
) {
    for (number, layer) in ground.layers.iter().enumerate().filter(|it| it.1.above == above) {
        let [right, up] = [layer.left, layer.bottom]
            .map(|it| (it.clamp(-1.0, 1.0) * camera.tile_px as f32).round() as i32);
        let fading = 255 - (layer.opacity * 255.0) as u8;
        for (pos, area, tile, is_lit) in known(scene, camera) {
            let (index, area) =
                (ground.index(pos), Area { x: area.x + right, y: area.y - up, ..area });
            let cell = layer.cells[index];
            if cell >= 8 && (number == 0 || ground.kinds[index] == u32::from(tile.kind)) {
                let look =
                    Look { flip: cell as u8 & 7, fading, is_dimmed: !is_lit, ..Look::default() };
                // Its image may be on its way, or lost.
                if !art.own_tile(canvas, (cell / 8 - 1) as u16, look, area) && !above {
                    let picture =
                        art.built_in_tile(tile, setting_of(scene, pos, tile), is_lit, area.width);
                    canvas.blit((area.x, area.y), picture);
                }
            }
        }
    }
}

fn setting_of(scene: &Scene, pos: Pos, tile: Tile) -> Setting {
    let [north, south] =
        [Direction::North, Direction::South].map(|way| Some(scene.tile(pos.toward(way)?)?.0));
    let is_unlike = |other: Tile| (other.kind, other.blocked) != (tile.kind, tile.blocked);
    Setting {
        variant: ground::noise(pos.x.into(), pos.y.into(), 0) as u8 % 6,
        edges: [north, south].map(|other| tile.blocked && other.is_none_or(is_unlike)),
        is_shaded: !tile.blocked && north.is_some_and(ground::is_wall),
    }
}

fn highlights(canvas: &mut Canvas, scene: &Scene, camera: Camera) {
    for fields in scene.screen.all("highlight").map(|it| &it.fields) {
        let colour = fields.number("colour").unwrap_or(PLAYERS[3]);
        for tile in fields.list("tiles") {
            let Value::List(tile) = tile else { continue };
            let [Value::Int(x), Value::Int(y)] = **tile else { continue };
            let area = camera.square(((x as u16).into(), (y as u16).into()), 1);
            canvas.tint(area, colour, 90);
            canvas.outline(area.grown(-1), colour);
        }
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
                    art.built_in_tile(water, setting, false, side),
                );
            }
        }
    }
}
