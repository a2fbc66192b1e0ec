//! Turns a Tiled map into a world's: its size, kinds, walls, opacity, places and spawn.

use std::collections::hash_map::Entry;

use mordant_sim::{Map, Place, Pos, Rect, Tile, limits};
use rustc_hash::FxHashMap;
use tracing::warn;

use super::budget::Budget;
use super::layer_data::{Gid, LayerData};
use super::load::Loaded;
use super::model::{Layer, Object, Point, TileRef, TiledMap, Tilesets};
use super::shapes::{Grid, Outline, Span};
use super::walls::{Wall, collision_shapes, is_marker};
use crate::map_file::problem::{Problem, blank_map};

/// A layer, with what it has from the groups that it is in.
#[derive(Clone, Copy)]
pub(super) struct Flat<'a> {
    layer: &'a Layer,
    wall: Wall,
    opaque: Option<bool>,
    pub(super) is_marker: bool,
    pub(super) is_above: bool,
    /// 0 if it is hidden.
    pub(super) opacity: f32,
    pub(super) grid: Grid,
}

/// A rectangle of a layer's tiles: its corner, its size and its data.
type Block<'a> = ((i32, i32), (u32, u32), &'a LayerData);

/// What a gid puts on the map.
struct Stamp {
    kind: Option<u16>,
    wall: Wall,
    opaque: Option<bool>,
    /// What its collision shapes cover, if it is in the first cell.
    covers: Vec<Span>,
}

/// The map so far.
struct Canvas<'a> {
    map: Map,
    bounds: Span,
    /// The tiles that only an [implied](Wall::Implied) wall blocks, row by row.
    implied: Vec<bool>,
    /// The ids of objects that should block, and cover no tile's middle.
    missed: Vec<u32>,
    budget: &'a mut Budget,
}

pub(super) fn convert(loaded: &Loaded, budget: &mut Budget) -> Result<Map, Problem> {
    let source = &loaded.map;
    if let Some(other) = source.orientation.as_ref().filter(|it| *it != "orthogonal") {
        return Err(Problem::whole(format!(
            "{other} maps cannot be used, as tiles here are squares: set its Orientation to Orthogonal in Tiled"
        )));
    }
    let (grid, layers) = (grid_of(source), flatten(source));
    let bounds = bounds(source, &layers, budget)?;
    let [width, height] = [&bounds.columns, &bounds.rows].map(|it| (it.end - it.start) as u64);
    let map = blank_map(width, height)?;
    let implied = vec![false; (width * height) as usize];
    let mut canvas = Canvas { map, bounds, implied, missed: Vec::new(), budget };
    let (first_kinds, mut stamps) = (first_kinds(&loaded.tilesets), FxHashMap::default());
    for flat in &layers {
        canvas.budget.spend(flat.size(source))?;
        flat.each_tile(source, |x, y, gid| {
            let stamp = match stamps.entry(gid) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(Stamp::of(gid, &loaded.tilesets, &first_kinds, grid, canvas.budget)?)
                }
            };
            canvas.add_tile(x, y, stamp, flat)
        })?;
        flat.layer.objects.iter().try_for_each(|object| canvas.add_object(object, flat))?;
    }
    Ok(canvas.finish())
}

fn grid_of(map: &TiledMap) -> Grid {
    let tile = (f64::from(map.tilewidth.max(1)), f64::from(map.tileheight.max(1)));
    Grid { tile, offset: (0.0, 0.0) }
}

/// All layers, from the bottom up.
pub(super) fn flatten(map: &TiledMap) -> Vec<Flat<'_>> {
    let (mut layers, grid) = (Vec::new(), grid_of(map));
    if let Some(layer) = map.layers.first() {
        let (wall, is_marker, is_above) = (Wall::Unsaid, false, false);
        Flat { layer, wall, opaque: None, is_marker, is_above, opacity: 1.0, grid }
            .list(&map.layers, &mut layers);
    }
    layers
}

/// Whether a layer is drawn over the units: by its property, or else a word in its name or class.
fn is_above(layer: &Layer, group: bool) -> bool {
    let words = format!("{} {}", layer.name, layer.class).to_ascii_lowercase();
    let is_named = ["above", "overhead", "foreground"].iter().any(|it| words.contains(it));
    layer.properties.above().unwrap_or(group || is_named)
}

/// An infinite map's declared size means nothing.
pub(super) fn bounds(
    source: &TiledMap,
    layers: &[Flat<'_>],
    budget: &mut Budget,
) -> Result<Span, Problem> {
    if !source.infinite {
        return Ok(Span { columns: 0..source.width.into(), rows: 0..source.height.into() });
    }
    let mut used: Option<Span> = None;
    for flat in layers {
        budget.spend(flat.size(source))?;
        flat.each_tile(source, |x, y, _| {
            let Span { columns, rows } = used.get_or_insert(Span::tile(x, y));
            *columns = columns.start.min(x)..columns.end.max(x + 1);
            *rows = rows.start.min(y)..rows.end.max(y + 1);
            Ok(())
        })?;
    }
    used.ok_or_else(|| Problem::whole("it is an infinite map with no tiles"))
}

/// The kind of each tileset's tile 0. A collection of images can have gaps in its numbers.
pub(super) fn first_kinds(Tilesets(sets): &Tilesets) -> Vec<u64> {
    let counts = sets.iter().zip(sets.iter().skip(1)).map(|((first, set), (next, _))| {
        let count = set.count().unwrap_or(next.saturating_sub(*first).into());
        count.max(set.tiles.keys().next_back().map_or(0, |id| u64::from(*id) + 1))
    });
    let ends = counts.scan(0, |sum: &mut u64, count| {
        *sum = sum.saturating_add(count);
        Some(*sum)
    });
    std::iter::once(0).chain(ends).collect()
}

impl<'a> Flat<'a> {
    /// Lists the layers of this group, and all that are inside them, from the bottom up.
    fn list(self, layers: &'a [Layer], all: &mut Vec<Self>) {
        for layer in layers {
            let offset = self.grid.place(Point { x: layer.offsetx, y: layer.offsety });
            let flat = Self {
                layer,
                wall: Wall::of_layer(layer, self.wall),
                opaque: layer.properties.opaque().or(self.opaque),
                is_marker: self.is_marker || is_marker(layer),
                is_above: is_above(layer, self.is_above),
                opacity: match layer.visible {
                    Some(false) => 0.0,
                    _ => self.opacity * layer.opacity.unwrap_or(1.0),
                },
                grid: Grid { offset, ..self.grid },
            };
            all.push(flat);
            flat.list(&layer.layers, all);
        }
    }

    fn blocks(&self, map: &TiledMap) -> impl Iterator<Item = Block<'a>> {
        let layer = self.layer;
        let size = (layer.width.unwrap_or(map.width), layer.height.unwrap_or(map.height));
        let chunks = layer.chunks.iter().map(|it| ((it.x, it.y), (it.width, it.height), &it.data));
        layer.data.iter().map(move |data| ((0, 0), size, data)).chain(chunks)
    }

    pub(super) fn size(&self, map: &TiledMap) -> u64 {
        let tiles = |(_, (width, height), _): Block<'_>| u64::from(width) * u64::from(height);
        // One that is larger is refused by name when it is decoded.
        self.blocks(map).map(tiles).map(|it| it.min(u64::from(limits::MAP_SIDE).pow(2))).sum()
    }

    pub(super) fn each_tile(
        &self,
        map: &TiledMap,
        mut visit: impl FnMut(i64, i64, Gid) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let Layer { name, encoding, compression, .. } = self.layer;
        let shift = |at: i32, by: f64| i64::from(at) + i64::from(by.round() as i32);
        for ((left, top), (width, height), data) in self.blocks(map) {
            let gids = data.decode(encoding, compression, u64::from(width) * u64::from(height));
            let gids = gids.map_err(|why| Problem::whole(format!("the layer {name:?} {why}")))?;
            for (y, row) in
                (shift(top, self.grid.offset.1)..).zip(gids.chunks(width.max(1) as usize))
            {
                let row = (shift(left, self.grid.offset.0)..).zip(row);
                row.filter(|(_, gid)| gid.number() != 0)
                    .try_for_each(|(x, gid)| visit(x, y, *gid))?;
            }
        }
        Ok(())
    }
}

impl Stamp {
    fn of(
        gid: Gid,
        tilesets: &Tilesets,
        first_kinds: &[u64],
        grid: Grid,
        budget: &mut Budget,
    ) -> Result<Self, Problem> {
        budget.spend(256 + tilesets.0.len() as u64)?;
        let Some((index, tile)) = tilesets.find(gid) else {
            return Ok(Self { kind: None, wall: Wall::Unsaid, opaque: None, covers: Vec::new() });
        };
        let side = i64::from(limits::MAP_SIDE);
        let reach = Span { columns: -side..side, rows: -side..side };
        let mut covers = Vec::new();
        for shape in collision_shapes(&tile) {
            covers.extend(shape.in_cell(&tile, grid.tile).cover(grid, &reach, budget)?);
        }
        let kind = first_kinds[index].saturating_add(tile.id.into()).min(u16::MAX.into()) as u16;
        Ok(Self { kind: Some(kind), wall: Wall::of_tile(&tile), opaque: tile.opaque(), covers })
    }
}

fn is_spawn(object: &Object) -> bool {
    [object.name(), object.class()].into_iter().any(|text| {
        let letters = text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
        ["spawn", "spawnpoint", "playerspawn", "playerspawnpoint"].contains(&&*letters)
    })
}

impl Canvas<'_> {
    /// The part of `span` that is on the map, in the world's coordinates.
    fn area(&self, span: &Span) -> Option<Rect> {
        let Span { columns, rows } = &self.bounds;
        let column = |x: i64| (x.clamp(columns.start, columns.end) - columns.start) as u16;
        let row = |y: i64| (rows.end - y.clamp(rows.start, rows.end)) as u16;
        let area = Rect {
            min: Pos::new(column(span.columns.start), row(span.rows.end)),
            end: Pos::new(column(span.columns.end), row(span.rows.start)),
        };
        (!area.is_empty()).then_some(area)
    }

    fn index(&self, pos: Pos) -> usize {
        usize::from(pos.y) * usize::from(self.map.bounds().width()) + usize::from(pos.x)
    }

    fn change(&mut self, pos: Pos, change: impl FnOnce(&mut Tile)) {
        let mut tile = self.map.get(pos).unwrap_or_default();
        change(&mut tile);
        self.map.set(pos, tile);
    }

    fn block(&mut self, span: &Span, wall: Wall) -> Result<(), Problem> {
        let area = self.area(span).unwrap_or_default();
        self.budget.spend((u64::from(area.width()) * u64::from(area.height())).max(1))?;
        for pos in area.tiles() {
            let index = self.index(pos);
            match wall {
                Wall::Declared => self.change(pos, |tile| tile.blocked = true),
                _ => self.implied[index] = true,
            }
        }
        Ok(())
    }

    /// The topmost that says anything of a tile decides.
    fn set_opaque(&mut self, span: &Span, opaque: Option<bool>) -> Result<(), Problem> {
        if let Some(area) = opaque.and_then(|_| self.area(span)) {
            self.budget.spend(8 * u64::from(area.width()) * u64::from(area.height()))?;
            area.tiles().for_each(|pos| self.map.set_opaque(pos, opaque));
        }
        Ok(())
    }

    fn shade_under(&mut self, object: &Object, on: &Flat<'_>) -> Result<(), Problem> {
        let opaque = object.properties.opaque().or(object.tile.as_ref().and_then(TileRef::opaque));
        let Some(opaque) = opaque.or(on.opaque) else { return Ok(()) };
        let mut pieces = Outline::of(object).cover(on.grid, &self.bounds, self.budget)?;
        if pieces.is_empty()
            || object.is_rectangle() && object.rotation.unwrap_or(0.0) % 90.0 == 0.0
        {
            pieces = vec![on.grid.span_of(object)];
        }
        pieces.iter().try_for_each(|piece| self.set_opaque(piece, Some(opaque)))
    }

    fn add_tile(&mut self, x: i64, y: i64, stamp: &Stamp, on: &Flat<'_>) -> Result<(), Problem> {
        let cell = Span::tile(x, y);
        if let Some((kind, area)) = stamp.kind.filter(|_| !on.is_marker).zip(self.area(&cell)) {
            self.change(area.min, |tile| tile.kind = kind);
        }
        self.set_opaque(&cell, stamp.opaque.or(on.opaque))?;
        let wall = stamp.wall.max(on.wall);
        if matches!(wall, Wall::Declared | Wall::Implied) {
            self.block(&cell, wall)?;
        }
        if stamp.wall == Wall::Declared || ![stamp.wall, on.wall].contains(&Wall::Denied) {
            stamp.covers.iter().try_for_each(|it| self.block(&it.moved(x, y), Wall::Implied))?;
        }
        Ok(())
    }

    fn block_under(&mut self, object: &Object, on: &Flat<'_>) -> Result<(), Problem> {
        let (wall, span) = (Wall::of_object(object, on.wall), on.grid.span_of(object));
        let mut pieces = Vec::new();
        match (wall, &object.tile) {
            (Wall::Denied, _) | (Wall::Unsaid, None) => {}
            (Wall::Unsaid, Some(tile)) => {
                for shape in collision_shapes(tile).map(|it| it.on_object(tile, object)) {
                    pieces.extend(shape.cover(on.grid, &self.bounds, self.budget)?);
                }
            }
            (Wall::Declared | Wall::Implied, _) => {
                let is_box = object.is_rectangle() && object.rotation.unwrap_or(0.0) % 90.0 == 0.0;
                let is_one_tile =
                    self.area(&span).is_some_and(|it| (it.width(), it.height()) == (1, 1));
                pieces = Outline::of(object).cover(on.grid, &self.bounds, self.budget)?;
                // A box's edge through a row of middles takes them on one side only, as its place does.
                if object.point
                    || is_box && !pieces.is_empty()
                    || wall == Wall::Declared && (is_box || is_one_tile)
                {
                    pieces = vec![span];
                } else if pieces.is_empty() {
                    self.missed.push(object.id);
                }
            }
        }
        pieces.iter().try_for_each(|piece| self.block(piece, wall))
    }

    /// A spawn whose picture hangs over the edge of the map stands where its position is.
    fn under_position(&self, object: &Object, grid: Grid) -> Option<Rect> {
        let (x, y) = grid.place(Point { x: object.x, y: object.y });
        let (x, y) = (i64::from(x.floor() as i32), i64::from(y.floor() as i32));
        let above = || self.area(&Span::tile(x, y - 1));
        object.tile.as_ref().and_then(|_| self.area(&Span::tile(x, y)).or_else(above))
    }

    fn add_object(&mut self, object: &Object, on: &Flat<'_>) -> Result<(), Problem> {
        let points = object.polygon.iter().chain(&object.polyline).map(|it| it.len() as u64);
        self.budget.spend(4 * points.sum::<u64>())?;
        let title = || format!("object {} ({:?})", object.id, object.name());
        let mut area = self.area(&on.grid.span_of(object));
        if is_spawn(object) {
            let off =
                || Problem::whole(format!("{}, the spawn, is not on the map: move it", title()));
            let at = area.or_else(|| self.under_position(object, on.grid)).ok_or_else(off)?;
            if self.map.spawn().is_none() {
                self.map.set_spawn(Pos::new(at.min.x + at.width() / 2, at.min.y + at.height() / 2));
            }
            area = Some(at);
        } else if area.is_some() {
            self.block_under(object, on)?;
            self.shade_under(object, on)?;
        }
        let Some(area) = area else {
            warn!("{} is not on the map, and is left out", title());
            return Ok(());
        };
        let inherited =
            object.tile.iter().filter_map(|it| it.info()).flat_map(|it| &it.properties.0);
        let mut place = Place::default();
        place.properties = inherited
            .chain(&object.properties.0)
            .map(|(key, it)| (key.clone(), it.clone()))
            .collect();
        (place.name, place.class) = (object.name().trim().to_owned(), object.class().to_owned());
        place.area = area;
        self.budget.spend_properties(place.properties.len() + place.class.len() / 64)?;
        match self.map.add_place(place) {
            true => Ok(()),
            false => Err(Problem::whole(format!(
                "{} has too large a property, or is past the first {}",
                title(),
                limits::PLACES
            ))),
        }
    }

    fn finish(mut self) -> Map {
        if let [first, ..] = self.missed[..] {
            let count = self.missed.len();
            warn!(
                "{count} of its walls block nothing, as they cover no tile's middle: the first is object {first}"
            );
        }
        if self.implied.contains(&true) {
            let declared = self.map.clone();
            for pos in declared.bounds().tiles() {
                if self.implied[self.index(pos)] {
                    self.change(pos, |tile| tile.blocked = true);
                }
            }
            if self.map.walkable() == 0 && declared.walkable() > 0 {
                warn!(
                    "its collision shapes and classes cover every tile, so only `collides` and a layer named Collision block"
                );
                return declared;
            }
        }
        self.map
    }
}
