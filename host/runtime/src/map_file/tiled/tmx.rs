//! Tiled's XML files, read into the model. Unknown elements and attributes are passed over.

use std::rc::Rc;
use std::sync::Arc;

use mordant_sim::Value;

use super::layer_data::{Gid, LayerData};
use super::model::{Chunk, Layer, Object, Point, Step, Template, TileInfo, TiledMap, Tileset};
use super::properties::{Properties, scalar};
use super::xml::Element;
use crate::map_file::problem::Problem;

type Read<T> = Result<T, Problem>;

pub(super) fn map(it: &Element<'_>) -> Read<TiledMap> {
    Ok(TiledMap {
        orientation: it.attribute("orientation")?,
        width: it.number_or_0("width")?,
        height: it.number_or_0("height")?,
        tilewidth: it.number_or_0("tilewidth")?,
        tileheight: it.number_or_0("tileheight")?,
        infinite: ["1", "true"].contains(&it.string("infinite")?.trim()),
        tilesets: it.all("tileset").map(tileset).collect::<Read<_>>()?,
        layers: layers(it)?,
    })
}

pub(super) fn template(it: &Element<'_>) -> Read<Template> {
    Ok(Template {
        tileset: it.child("tileset").map(tileset).transpose()?,
        object: object(it.child("object").ok_or_else(|| it.problem("it has no <object>"))?)?,
    })
}

pub(super) fn tileset(it: &Element<'_>) -> Read<Tileset> {
    let (imagewidth, imageheight) = image_size(it)?;
    let offset = |it: &Element<'_>| Ok(Point { x: it.number_or_0("x")?, y: it.number_or_0("y")? });
    let tiles = it.all("tile").map(|it| tile(it).map(|tile| (tile.id, tile)));
    Ok(Tileset {
        firstgid: it.number("firstgid")?,
        source: it.attribute("source")?,
        tilewidth: it.number_or_0("tilewidth")?,
        tileheight: it.number_or_0("tileheight")?,
        tilecount: it.number("tilecount")?,
        spacing: it.number_or_0("spacing")?,
        margin: it.number_or_0("margin")?,
        image: of_image(it, "source"),
        transparentcolor: of_image(it, "trans"),
        imagewidth,
        imageheight,
        objectalignment: it.string("objectalignment")?,
        tilerendersize: it.string("tilerendersize")?,
        tileoffset: it.child("tileoffset").map(offset).transpose()?.unwrap_or_default(),
        tiles: tiles.collect::<Read<_>>()?,
        ..Tileset::default()
    })
}

/// What only drawing needs keeps no map from being played, however it is written.
fn of_image(owner: &Element<'_>, name: &str) -> Option<String> {
    owner.child("image")?.attribute(name).ok()?
}

/// Tiled has written -1 for an image that it could not find.
fn image_size(owner: &Element<'_>) -> Read<(u32, u32)> {
    let Some(image) = owner.child("image") else { return Ok((0, 0)) };
    let side = |name| image.number_or_0::<i32>(name).map(|side| side.max(0) as u32);
    Ok((side("width")?, side("height")?))
}

fn tile(it: &Element<'_>) -> Read<TileInfo> {
    let (imagewidth, imageheight) = image_size(it)?;
    let side = |name| it.number_or_0::<i32>(name).map(|side| side.max(0) as u32);
    Ok(TileInfo {
        id: it.number_or_0("id")?,
        class: it.attribute("type")?,
        class_1_9: it.attribute("class")?,
        image: of_image(it, "source"),
        animation: (it.child("animation").into_iter().flat_map(|it| it.all("frame")))
            .filter_map(|it| {
                Some(Step {
                    tileid: it.number("tileid").ok()??,
                    duration: it.number("duration").ok()??,
                })
            })
            .collect(),
        x: side("x").unwrap_or(0),
        y: side("y").unwrap_or(0),
        width: side("width")?,
        height: side("height")?,
        imagewidth,
        imageheight,
        properties: properties(it)?,
        objectgroup: it.child("objectgroup").map(layer).transpose()?.map(Box::new),
    })
}

fn layers(owner: &Element<'_>) -> Read<Vec<Layer>> {
    let is_layer =
        |it: &&Element<'_>| ["layer", "objectgroup", "imagelayer", "group"].contains(&it.name());
    owner.children.iter().filter(is_layer).map(layer).collect()
}

fn layer(it: &Element<'_>) -> Read<Layer> {
    let mut layer = Layer {
        name: it.string("name")?,
        class: it.string("class")?,
        visible: it.string("visible").ok().map(|it| !["0", "false"].contains(&it.trim())),
        opacity: it.number("opacity").unwrap_or(None),
        offsetx: it.number_or_0("offsetx")?,
        offsety: it.number_or_0("offsety")?,
        properties: properties(it)?,
        objects: it.all("object").map(object).collect::<Read<_>>()?,
        layers: layers(it)?,
        ..Layer::default()
    };
    if let Some(data) = it.child("data") {
        (layer.width, layer.height) = (it.number("width")?, it.number("height")?);
        (layer.encoding, layer.compression) =
            (data.string("encoding")?, data.string("compression")?);
        let tiles = |it: &Element<'_>| -> Read<LayerData> {
            if !layer.encoding.is_empty() {
                return Ok(LayerData::Encoded(it.text.to_string()));
            }
            let gids = it.all("tile").map(|tile| tile.number_or_0("gid").map(Gid));
            gids.collect::<Read<_>>().map(LayerData::Gids)
        };
        let chunk = |it: &Element<'_>| {
            Ok(Chunk {
                x: it.number_or_0("x")?,
                y: it.number_or_0("y")?,
                width: it.number_or_0("width")?,
                height: it.number_or_0("height")?,
                data: tiles(it)?,
            })
        };
        layer.chunks = data.all("chunk").map(chunk).collect::<Read<_>>()?;
        if data.child("tile").is_some() || !data.text.trim().is_empty() {
            layer.data = Some(tiles(data)?);
        }
    }
    Ok(layer)
}

fn object(it: &Element<'_>) -> Read<Object> {
    Ok(Object {
        id: it.number_or_0("id")?,
        template: it.attribute("template")?,
        name: it.attribute("name")?,
        class: it.attribute("type")?,
        class_1_9: it.attribute("class")?,
        x: it.number_or_0("x")?,
        y: it.number_or_0("y")?,
        width: it.number("width")?,
        height: it.number("height")?,
        rotation: it.number("rotation")?,
        gid: Gid(it.number_or_0("gid")?),
        tile: None,
        ellipse: it.child("ellipse").is_some(),
        capsule: it.child("capsule").is_some(),
        point: it.child("point").is_some(),
        polygon: it.child("polygon").map(points).transpose()?,
        polyline: it.child("polyline").map(points).transpose()?,
        properties: properties(it)?,
    })
}

fn points(it: &Element<'_>) -> Read<Rc<[Point]>> {
    let point = |pair: &str| {
        let (x, y) = pair.split_once(',')?;
        Some(Point { x: x.parse().ok()?, y: y.parse().ok()? })
    };
    let point = |pair| point(pair).ok_or_else(|| it.problem(format_args!("{pair:?} is no point")));
    let text = it.string("points")?;
    text.split_ascii_whitespace().map(point).collect()
}

fn properties(owner: &Element<'_>) -> Read<Properties> {
    let all = owner.child("properties").into_iter().flat_map(|it| it.all("property"));
    let named = all.map(|it| Ok((it.string("name")?.into(), value(it)?)));
    named.collect::<Read<_>>().map(Properties)
}

fn value(it: &Element<'_>) -> Read<Value> {
    match &*it.string("type")? {
        "class" => Ok(Value::Map(Arc::new(properties(it)?.0))),
        "list" => it.all("item").map(value).collect(),
        kind => scalar(kind, it.attribute("value")?.as_deref().unwrap_or(&it.text))
            .map_err(|why| it.problem(why)),
    }
}
