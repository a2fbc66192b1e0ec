//! How a Tiled map looks: its layers of tiles, and its tilesets' pictures. Its objects are the
//! game's secret, and are left out.

use std::collections::BTreeMap;

use super::budget::Budget;
use super::convert::{Flat, bounds, first_kinds, flatten};
use super::load::Loaded;
use super::model::{TiledMap, Tileset};
use crate::map_file::problem::{Problem, blank_map};
use crate::pictures::{Files, Frame, Image, Layer, MapArt, Picture};

/// Nothing, if none of its images is there.
pub(super) fn draw(
    Loaded { map, tilesets, .. }: &Loaded,
    budget: &mut Budget,
    files: &mut Files,
) -> Result<Option<MapArt>, Problem> {
    let first_kinds = first_kinds(tilesets);
    let mut art = MapArt::default();
    for ((_, set), first) in tilesets.0.iter().zip(&first_kinds) {
        let kind = |(id, it): (u32, _)| Some((u16::try_from(first + u64::from(id)).ok()?, it));
        art.tiles.extend(pictures(set, map, files).into_iter().filter_map(kind));
        budget.spend(256 * u64::from(u16::MAX).min(set.count().unwrap_or(0)))?;
    }
    if art.tiles.is_empty() {
        return Ok(None);
    }
    let layers = flatten(map);
    let span = bounds(map, &layers, budget)?;
    let [width, height] = [&span.columns, &span.rows].map(|it| (it.end - it.start) as u64);
    let size = blank_map(width, height)?.bounds();
    (art.width, art.height) = (size.width(), size.height());
    let mut kinds = vec![0; (width * height) as usize];
    for flat in layers.iter().filter(|it| !it.is_marker && it.size(map) > 0) {
        budget.spend(flat.size(map) + width * height)?;
        let mut cells = vec![0; kinds.len()];
        flat.each_tile(map, |x, y, gid| {
            let is_inside = span.columns.contains(&x) && span.rows.contains(&y);
            if let Some((set, tile)) = tilesets.find(gid).filter(|_| is_inside) {
                let at = (span.rows.end - 1 - y) * width as i64 + x - span.columns.start;
                let kind = first_kinds[set].saturating_add(tile.id.into()).min(u16::MAX.into());
                let [across, down, diagonal] = tile.flips.map(u32::from);
                kinds[at as usize] = kind as u32;
                cells[at as usize] = 8 * (kind as u32 + 1) + across + 2 * down + 4 * diagonal;
            }
            Ok(())
        })?;
        art.layers.extend((flat.opacity > 0.0).then(|| layer(flat, &cells)));
    }
    art.kinds = runs(&kinds);
    Ok(Some(art))
}

fn layer(flat: &Flat<'_>, cells: &[u32]) -> Layer {
    let (east, south) = flat.grid.offset;
    Layer {
        above: flat.is_above,
        opacity: flat.opacity.min(1.0),
        left: (east - east.round()) as f32,
        bottom: (south.round() - south) as f32,
        cells: runs(cells),
    }
}

fn runs(values: &[u32]) -> Vec<u32> {
    values.chunk_by(|a, b| a == b).flat_map(|run| [run.len() as u32, run[0]]).collect()
}

/// Each tile's part of its image, by its id.
fn frames(set: &Tileset, files: &mut Files) -> BTreeMap<u32, Frame> {
    let mut open = |name: &String| files.image(&set.folder.join(name.replace('\\', "/")));
    let Some(name) = &set.image else {
        let own = set.tiles.iter().filter_map(|(id, tile)| {
            let image = open(tile.image.as_ref()?)?;
            let or = |own: u32, whole: u32| if own > 0 { own } else { whole };
            let size = [or(tile.width, image.width), or(tile.height, image.height)];
            Some((*id, image.frame([tile.x.into(), tile.y.into()], size, 0)?))
        });
        return own.collect();
    };
    let cut = |image: Image| {
        let (margin, size) = (u64::from(set.margin), [set.tilewidth, set.tileheight]);
        let [across, down] = size.map(|side| u64::from(side) + u64::from(set.spacing));
        let room = u64::from(image.width.saturating_sub(set.margin)) + u64::from(set.spacing);
        let columns = room.checked_div(across).filter(|it| *it > 0)?;
        let ids = 0..set.count().unwrap_or(u64::MAX).min(1 << 16);
        let corner = |id| [margin + id % columns * across, margin + id / columns * down];
        Some(ids.map_while(|id| Some((id as u32, image.frame(corner(id), size, 0)?))).collect())
    };
    open(name).and_then(cut).unwrap_or_default()
}

fn pictures(set: &Tileset, map: &TiledMap, files: &mut Files) -> Vec<(u32, Picture)> {
    let still = frames(set, files);
    let (across, down) = (map.tilewidth.max(1) as f32, map.tileheight.max(1) as f32);
    let clear = set.transparentcolor.as_deref().map(|it| it.trim_start_matches('#'));
    let clear = clear.and_then(|it| u32::from_str_radix(it, 16).ok()).map(|it| it & 0xFF_FFFF);
    let picture = |(id, frame): (&u32, &Frame)| {
        let steps = set.tiles.get(id).into_iter().flat_map(|it| &it.animation);
        let steps = steps.filter_map(|it| {
            Some(Frame { ms: it.duration.max(1), ..still.get(&it.tileid)?.clone() })
        });
        let frames = Some(Vec::from_iter(steps)).filter(|it| !it.is_empty());
        let fills_a_cell = set.tilerendersize == "grid";
        let picture = Picture {
            frames: frames.unwrap_or_else(|| vec![frame.clone()]),
            left: set.tileoffset.x / across,
            bottom: -set.tileoffset.y / down,
            width: if fills_a_cell { 1.0 } else { frame.w as f32 / across },
            height: if fills_a_cell { 1.0 } else { frame.h as f32 / down },
            clear,
            ..Picture::default()
        };
        (*id, picture)
    };
    still.iter().map(picture).collect()
}
