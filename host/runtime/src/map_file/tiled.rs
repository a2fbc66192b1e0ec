//! Maps from the Tiled editor.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;

use mordant_sim::{Map, Place, Pos, Rect, Tile, Value, limits};
use tiled::{
    ChunkData, Layer, LayerTile, LayerType, Loader, Object, ObjectAlignment, ObjectShape,
    Orientation, Properties, PropertyValue, TileLayer,
};
use tracing::warn;

use super::{FILE_BYTES, Problem, blank_map};
use crate::text_file::read_text;

/// The tiled crate reads nested elements by recursion. Real maps nest about ten deep.
const XML_DEPTH: i64 = 100;

/// Tiles as Tiled counts them, with y growing south: the left and top, and one past the right and
/// bottom.
#[derive(Clone, Copy)]
struct Span([i64; 4]);

/// A layer that is not a group, with what it has from the groups that it is in.
struct Leaf<'a> {
    layer: Layer<'a>,
    blocks: bool,
    /// Whether its tiles only mark what is blocked, and nobody is meant to see them.
    is_marker: bool,
    /// In tiles.
    offset: (f64, f64),
}

pub(super) fn read(path: &Path) -> Result<Map, Problem> {
    convert(&load(path)?)
}

/// Whether a layer has as many tiles as it declares. The tiled crate's only way to say is to panic.
fn is_whole(leaf: &Leaf<'_>) -> bool {
    let Some(TileLayer::Finite(layer)) = leaf.layer.as_tile_layer() else { return true };
    let (x, y) = ((layer.width() as i32).wrapping_sub(1), (layer.height() as i32).wrapping_sub(1));
    let usual = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let last = panic::catch_unwind(AssertUnwindSafe(|| layer.get_tile_data(x, y).is_some()));
    panic::set_hook(usual);
    last.is_ok()
}

fn nests_too_deep(xml: &str) -> bool {
    let change = |tag: &str| match tag.split('>').next().unwrap_or_default() {
        tag if tag.starts_with('/') => -1,
        tag => i64::from(!tag.ends_with('/') && !tag.starts_with(['?', '!'])),
    };
    let within = |depth: i64, tag| Some(depth + change(tag)).filter(|depth| *depth <= XML_DEPTH);
    xml.split('<').skip(1).try_fold(0, within).is_none()
}

fn load(path: &Path) -> Result<tiled::Map, Problem> {
    let reads = RefCell::new(BTreeMap::new());
    let read = |path: &Path| {
        let text = read_text(path, FILE_BYTES)
            .map_err(|why| format!("{why} (put it there, or embed it in the map)"));
        let text = text.map_err(io::Error::other)?;
        // A file that has been read is cached, so only one that includes itself is asked for so often.
        let times = *reads
            .borrow_mut()
            .entry(path.canonicalize()?)
            .and_modify(|times| *times += 1)
            .or_insert(1);
        if times > 16 || nests_too_deep(&text) {
            let why =
                format!("{} includes itself, or nests more than {XML_DEPTH} deep", path.display());
            return Err(io::Error::other(why));
        }
        Ok(Cursor::new(text))
    };
    Loader::with_reader(read).load_tmx_map(path).map_err(|error| match error {
        tiled::Error::ResourceLoadingError { err, .. } => Problem::whole(err),
        tiled::Error::InvalidEncodingFormat { .. } => Problem::whole(
            "its layer format cannot be read: in Tiled's Map Properties, set Tile Layer Format to CSV",
        ),
        other => Problem::whole(format!("it is not a TMX map that can be read: {other}")),
    })
}

fn convert(source: &tiled::Map) -> Result<Map, Problem> {
    if source.orientation != Orientation::Orthogonal {
        return Err(Problem::whole(format!(
            "{} maps cannot be used, as tiles here are squares: set its Orientation to Orthogonal in Tiled",
            source.orientation
        )));
    }
    let tile_px = (f64::from(source.tile_width.max(1)), f64::from(source.tile_height.max(1)));
    let mut leaves = Vec::new();
    flatten(source.layers(), (false, false), (0.0, 0.0), tile_px, &mut leaves);
    for leaf in leaves.iter().filter(|leaf| leaf.layer.as_tile_layer().is_some()) {
        let refuse = |why| Err(Problem::whole(format!("the layer {:?} {why}", leaf.layer.name)));
        if !is_whole(leaf) {
            return refuse("does not fill its width and height");
        } else if leaf.blocks && source.tilesets().is_empty() {
            return refuse("cannot block anything, as the map has no tileset: add one");
        }
    }

    let mut all = Span([0, 0, source.width.into(), source.height.into()]);
    if source.infinite() {
        // Its declared size means nothing.
        let mut used: Option<[i64; 4]> = None;
        leaves.iter().for_each(|leaf| {
            leaf.each_tile(|x, y, _| {
                let [left, top, right, bottom] = used.unwrap_or([x, y, x, y]);
                used = Some([left.min(x), top.min(y), right.max(x + 1), bottom.max(y + 1)]);
            });
        });
        all = Span(used.ok_or_else(|| Problem::whole("it is an infinite map with no tiles"))?);
    }
    let [left, top, right, bottom] = all.0;
    let mut map = blank_map((right - left) as u64, (bottom - top) as u64)?;

    let first_kinds = first_kinds(source);
    for leaf in &leaves {
        leaf.each_tile(|x, y, tile| {
            let Some(pos) = Span([x, y, x + 1, y + 1]).within(all).map(|area| area.min) else {
                return;
            };
            let mut ours = map.get(pos).unwrap_or_default();
            ours.blocked |=
                leaf.blocks || tile.get_tile().is_some_and(|it| collides(&it.properties));
            ours.kind = if leaf.is_marker { ours.kind } else { kind_of(&first_kinds, &tile) };
            map.set(pos, ours);
        });
        for object in leaf.layer.as_object_layer().iter().flat_map(|layer| layer.objects()) {
            add_object(
                &mut map,
                &object,
                leaf,
                span_of(&object, leaf.offset, tile_px).within(all),
            )?;
        }
    }
    Ok(map)
}

fn flatten<'a>(
    layers: impl Iterator<Item = Layer<'a>>,
    (blocks, is_marker): (bool, bool),
    (x, y): (f64, f64),
    tile_px: (f64, f64),
    leaves: &mut Vec<Leaf<'a>>,
) {
    for layer in layers {
        let is_marker = is_marker || layer.name.trim().eq_ignore_ascii_case("collision");
        let blocks = blocks || is_marker || collides(&layer.properties);
        let offset =
            (x + f64::from(layer.offset_x) / tile_px.0, y + f64::from(layer.offset_y) / tile_px.1);
        match layer.layer_type() {
            LayerType::Group(group) => {
                flatten(group.layers(), (blocks, is_marker), offset, tile_px, leaves)
            }
            _ => leaves.push(Leaf { layer, blocks, is_marker, offset }),
        }
    }
}

impl<'a> Leaf<'a> {
    fn each_tile(&self, mut visit: impl FnMut(i64, i64, LayerTile<'a>)) {
        let Some(layer) = self.layer.as_tile_layer() else { return };
        let mut visit_all = |(left, top): (i32, i32), width: u32, height: u32| {
            for (x, y) in
                (0..height as i32).flat_map(|y| (0..width as i32).map(move |x| (left + x, top + y)))
            {
                let shift = |at: i32, by: f64| i64::from(at) + i64::from(by.round() as i32);
                let tile = layer.get_tile(x, y);
                tile.into_iter()
                    .for_each(|it| visit(shift(x, self.offset.0), shift(y, self.offset.1), it));
            }
        };
        match &layer {
            TileLayer::Finite(finite) => visit_all((0, 0), finite.width(), finite.height()),
            TileLayer::Infinite(infinite) => infinite.chunks().for_each(|((x, y), _)| {
                let (width, height) = (ChunkData::WIDTH, ChunkData::HEIGHT);
                visit_all((x * width as i32, y * height as i32), width, height);
            }),
        }
    }
}

fn property<'a>(properties: &'a Properties, name: &str) -> impl Iterator<Item = &'a PropertyValue> {
    properties
        .iter()
        .filter(move |(key, _)| key.trim().eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

fn collides(properties: &Properties) -> bool {
    property(properties, "collides").any(|value| match value {
        PropertyValue::BoolValue(truth) => *truth,
        PropertyValue::IntValue(number) => *number != 0,
        PropertyValue::StringValue(text) => {
            ["true", "1"].contains(&&*text.trim().to_ascii_lowercase())
        }
        _ => false,
    })
}

/// The kind of each tileset's tile 0. A collection of images can have gaps in its numbers.
fn first_kinds(source: &tiled::Map) -> Vec<u64> {
    let span = |set: &tiled::Tileset| {
        set.tiles().map(|(id, _)| id.saturating_add(1)).fold(set.tilecount, u32::max)
    };
    let starts = source
        .tilesets()
        .iter()
        .scan(0, |next, set| Some(std::mem::replace(next, *next + u64::from(span(set)))));
    starts.collect()
}

/// A tile's number, counting on through the tilesets from 0.
fn kind_of(first_kinds: &[u64], tile: &LayerTile<'_>) -> u16 {
    (first_kinds[tile.tileset_index()] + u64::from(tile.id())).min(u16::MAX.into()) as u16
}

impl Span {
    /// The part that lies in the map `all`, in the world's coordinates.
    fn within(self, all: Self) -> Option<Rect> {
        let ([left, top, right, bottom], [west, north, east, south]) = (self.0, all.0);
        let column = |x: i64| (x.clamp(west, east) - west) as u16;
        let row = |y: i64| (south - y.clamp(north, south)) as u16;
        let area = Rect {
            min: Pos::new(column(left), row(bottom)),
            end: Pos::new(column(right), row(top)),
        };
        (!area.is_empty()).then_some(area)
    }
}

/// The tiles whose middles an object's bounding box covers, or else the one under its own middle.
fn span_of(object: &Object<'_>, offset: (f64, f64), tile_px: (f64, f64)) -> Span {
    let corners = match &object.shape {
        ObjectShape::Polygon { points } | ObjectShape::Polyline { points }
            if !points.is_empty() =>
        {
            points.clone()
        }
        ObjectShape::Rect { width, height }
        | ObjectShape::Ellipse { width, height }
        | ObjectShape::Capsule { width, height }
        | ObjectShape::Text { width, height, .. } => {
            let (across, down) = anchor_of(object);
            let corners = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)];
            corners.map(|(x, y)| ((x - across) * width, (y - down) * height)).to_vec()
        }
        _ => vec![(0.0, 0.0)],
    };
    let (sin, cos) = object.rotation.to_radians().sin_cos();
    let span = |coordinate: &dyn Fn(f32, f32) -> f32, tile_px: f64, offset: f64| {
        let tiles = corners.iter().map(|(x, y)| f64::from(coordinate(*x, *y)) / tile_px + offset);
        let (low, high) = (tiles.clone().fold(f64::MAX, f64::min), tiles.fold(f64::MIN, f64::max));
        let (from, to, middle) =
            (low.round() as i32, high.round() as i32, low.midpoint(high).floor() as i32);
        if from < to {
            (from.into(), to.into())
        } else {
            (i64::from(middle), i64::from(middle) + 1)
        }
    };
    let (left, right) = span(&|x, y| object.x + x * cos - y * sin, tile_px.0, offset.0);
    let (top, bottom) = span(&|x, y| object.y + x * sin + y * cos, tile_px.1, offset.1);
    Span([left, top, right, bottom])
}

/// Where in its box an object's position is, as shares of its width and height.
fn anchor_of(object: &Object<'_>) -> (f32, f32) {
    use ObjectAlignment::*;
    match object.get_tile().map(|tile| tile.get_tileset().object_alignment) {
        None | Some(TopLeft) => (0.0, 0.0),
        Some(Top) => (0.5, 0.0),
        Some(TopRight) => (1.0, 0.0),
        Some(Left) => (0.0, 0.5),
        Some(Center) => (0.5, 0.5),
        Some(Right) => (1.0, 0.5),
        Some(Unspecified | BottomLeft) => (0.0, 1.0),
        Some(Bottom) => (0.5, 1.0),
        Some(BottomRight) => (1.0, 1.0),
    }
}

fn add_object(
    map: &mut Map,
    object: &Object<'_>,
    leaf: &Leaf<'_>,
    area: Option<Rect>,
) -> Result<(), Problem> {
    let tile = object.get_tile().and_then(|tile| tile.get_tile());
    let inherited = tile.as_ref().map(|tile| tile.user_type.clone());
    let class = Some(object.user_type.clone())
        .filter(|it| !it.is_empty())
        .or(inherited)
        .unwrap_or_default();
    let is_spawn = [&object.name, &class].into_iter().any(|text| {
        let letters = text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
        ["spawn", "spawnpoint", "playerspawn", "playerspawnpoint"].contains(&&*letters)
    });
    let title = format!("object {} ({:?})", object.id(), object.name);
    let Some(area) = area else {
        if is_spawn {
            return Err(Problem::whole(format!("{title}, the spawn, is not on the map: move it")));
        }
        warn!("{title} is not on the map, and is left out");
        return Ok(());
    };
    if is_spawn && map.spawn().is_none() {
        map.set_spawn(Pos::new(area.min.x + area.width() / 2, area.min.y + area.height() / 2));
    }

    let properties = tile.iter().flat_map(|tile| &tile.properties).chain(&object.properties);
    let blocks = match property(&object.properties, "collides").next() {
        Some(_) => collides(&object.properties),
        None => tile.as_ref().is_some_and(|it| collides(&it.properties)),
    };
    if !is_spawn && (leaf.blocks || blocks) {
        let is_box =
            matches!(object.shape, ObjectShape::Rect { .. }) && object.rotation % 90.0 == 0.0;
        if !is_box && area.tiles().count() > 1 {
            let why = format!(
                "{title} should block, and only an upright rectangle can: draw it so, or with tiles"
            );
            return Err(Problem::whole(why));
        }
        for pos in area.tiles() {
            let Tile { kind, .. } = map.get(pos).unwrap_or_default();
            map.set(pos, Tile::new(kind, true, 0));
        }
    }
    let mut place = Place::default();
    place.properties =
        properties.map(|(key, value)| (key.as_str().into(), value_of(value))).collect();
    (place.name, place.class, place.area) = (object.name.trim().to_owned(), class, area);
    if map.add_place(place) {
        return Ok(());
    }
    Err(Problem::whole(format!(
        "{title} has too large a property, or is past the first {}",
        limits::PLACES
    )))
}

/// Scripts have no fractions, so one becomes a text.
fn value_of(property: &PropertyValue) -> Value {
    match property {
        PropertyValue::BoolValue(truth) => (*truth).into(),
        PropertyValue::IntValue(number) => i64::from(*number).into(),
        PropertyValue::ObjectValue(id) => (*id).into(),
        PropertyValue::FloatValue(number) if number.fract() == 0.0 => (*number as i64).into(),
        PropertyValue::FloatValue(number) => number.to_string().as_str().into(),
        PropertyValue::ColorValue(it) => u32::from_be_bytes([0, it.red, it.green, it.blue]).into(),
        PropertyValue::StringValue(text) | PropertyValue::FileValue(text) => text.as_str().into(),
        PropertyValue::ListValue(items) => items.iter().map(value_of).collect(),
        PropertyValue::ClassValue { properties, .. } => Value::Map(Arc::new(
            properties.iter().map(|(key, it)| (key.as_str().into(), value_of(it))).collect(),
        )),
    }
}
