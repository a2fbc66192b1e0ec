//! What Tiled's files hold, under the names of its JSON. Sizes are in pixels, but for those of
//! maps, layers and chunks, and y grows south. Whatever a file leaves out has its default.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::layer_data::{Gid, LayerData};
use super::properties::Properties;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TiledMap {
    pub(super) orientation: Option<String>,
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) tilewidth: u32,
    pub(super) tileheight: u32,
    pub(super) infinite: bool,
    pub(super) tilesets: Vec<Tileset>,
    pub(super) layers: Vec<Layer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Template {
    pub(super) tileset: Option<Tileset>,
    pub(super) object: Object,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tileset {
    pub(super) firstgid: Option<u32>,
    /// The file that holds all the rest.
    pub(super) source: Option<String>,
    pub(super) tilewidth: u32,
    pub(super) tileheight: u32,
    pub(super) tilecount: Option<u32>,
    pub(super) spacing: u32,
    pub(super) margin: u32,
    pub(super) image: Option<String>,
    /// Where the names of its images start from, once it is loaded.
    #[serde(skip)]
    pub(super) folder: PathBuf,
    pub(super) transparentcolor: Option<String>,
    pub(super) imagewidth: u32,
    pub(super) imageheight: u32,
    pub(super) objectalignment: String,
    pub(super) tilerendersize: String,
    pub(super) tileoffset: Point,
    #[serde(deserialize_with = "by_id")]
    pub(super) tiles: BTreeMap<u32, TileInfo>,
    /// Where Tiled's JSON had them before 1.2. Loading moves them to `tiles`.
    pub(super) tileproperties: BTreeMap<u32, Properties>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TileInfo {
    pub(super) id: u32,
    #[serde(rename = "type")]
    pub(super) class: Option<String>,
    /// As Tiled 1.9 called it.
    #[serde(rename = "class")]
    pub(super) class_1_9: Option<String>,
    pub(super) image: Option<String>,
    pub(super) animation: Vec<Step>,
    /// Its part of its own image.
    pub(super) x: u32,
    pub(super) y: u32,
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) imagewidth: u32,
    pub(super) imageheight: u32,
    pub(super) properties: Properties,
    /// Its collision shapes.
    pub(super) objectgroup: Option<Box<Layer>>,
}

/// A frame of an animated tile.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Step {
    pub(super) tileid: u32,
    pub(super) duration: u32,
}

/// A layer of any kind: one has `data` or `chunks`, or `objects`, or the `layers` of a group.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Layer {
    pub(super) name: String,
    pub(super) class: String,
    pub(super) visible: Option<bool>,
    pub(super) opacity: Option<f32>,
    pub(super) offsetx: f32,
    pub(super) offsety: f32,
    pub(super) properties: Properties,
    pub(super) width: Option<u32>,
    pub(super) height: Option<u32>,
    pub(super) encoding: String,
    pub(super) compression: String,
    pub(super) data: Option<LayerData>,
    pub(super) chunks: Vec<Chunk>,
    pub(super) objects: Vec<Object>,
    pub(super) layers: Vec<Layer>,
}

#[derive(Deserialize)]
pub(super) struct Chunk {
    #[serde(default)]
    pub(super) x: i32,
    #[serde(default)]
    pub(super) y: i32,
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) data: LayerData,
}

/// What is `None` comes from its template, if it has one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Object {
    pub(super) id: u32,
    pub(super) template: Option<String>,
    pub(super) name: Option<String>,
    #[serde(rename = "type")]
    pub(super) class: Option<String>,
    #[serde(rename = "class")]
    pub(super) class_1_9: Option<String>,
    pub(super) x: f32,
    pub(super) y: f32,
    pub(super) width: Option<f32>,
    pub(super) height: Option<f32>,
    pub(super) rotation: Option<f32>,
    pub(super) gid: Gid,
    /// What `gid` stands for, once it is loaded.
    #[serde(skip)]
    pub(super) tile: Option<TileRef>,
    pub(super) ellipse: bool,
    pub(super) capsule: bool,
    pub(super) point: bool,
    pub(super) polygon: Option<Rc<[Point]>>,
    pub(super) polyline: Option<Rc<[Point]>>,
    pub(super) properties: Properties,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Point {
    pub(super) x: f32,
    pub(super) y: f32,
}

#[derive(Clone)]
pub(super) struct TileRef {
    pub(super) tileset: Rc<Tileset>,
    pub(super) id: u32,
    pub(super) flips: [bool; 3],
}

/// The tilesets of a map or template, each with the gid of its tile 0.
#[derive(Default)]
pub(super) struct Tilesets(pub(super) Vec<(u32, Rc<Tileset>)>);

impl Tilesets {
    /// A tile, and the index of its tileset.
    pub(super) fn find(&self, gid: Gid) -> Option<(usize, TileRef)> {
        let number = Some(gid.number()).filter(|number| *number != 0)?;
        let index = self.0.iter().rposition(|(first, _)| *first <= number)?;
        let (first, tileset) = &self.0[index];
        Some((index, TileRef { tileset: tileset.clone(), id: number - first, flips: gid.flips() }))
    }
}

impl Tileset {
    /// How many tiles it has, if it says so or its image's size does.
    pub(super) fn count(&self) -> Option<u64> {
        let across = |image: u32, tile: u32| {
            let room = u64::from(image.saturating_sub(self.margin)) + u64::from(self.spacing);
            room.checked_div(u64::from(tile) + u64::from(self.spacing)).filter(|_| image > 0)
        };
        self.tilecount.map(u64::from).or_else(|| {
            let columns = across(self.imagewidth, self.tilewidth)?;
            Some(columns.saturating_mul(across(self.imageheight, self.tileheight)?))
        })
    }
}

impl TileRef {
    pub(super) fn info(&self) -> Option<&TileInfo> {
        self.tileset.tiles.get(&self.id)
    }

    pub(super) fn class(&self) -> &str {
        let class = self.info().and_then(|it| it.class.as_ref().or(it.class_1_9.as_ref()));
        class.map_or("", String::as_str)
    }

    pub(super) fn collides(&self) -> Option<bool> {
        self.info()?.properties.collides()
    }

    pub(super) fn opaque(&self) -> Option<bool> {
        self.info()?.properties.opaque()
    }

    /// The size of its picture.
    pub(super) fn size(&self) -> (f32, f32) {
        let first = |sizes: [u32; 3]| sizes.into_iter().find(|size| *size > 0).unwrap_or(0) as f32;
        let own = |size: fn(&TileInfo) -> u32| self.info().map_or(0, size);
        (
            first([own(|it| it.width), own(|it| it.imagewidth), self.tileset.tilewidth]),
            first([own(|it| it.height), own(|it| it.imageheight), self.tileset.tileheight]),
        )
    }
}

impl Object {
    pub(super) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// Its own class, or else its tile's.
    pub(super) fn class(&self) -> &str {
        let own = self.class.as_deref().or(self.class_1_9.as_deref()).filter(|it| !it.is_empty());
        own.or(self.tile.as_ref().map(TileRef::class)).unwrap_or_default()
    }

    pub(super) fn is_rectangle(&self) -> bool {
        !(self.ellipse || self.capsule || self.point)
            && self.polygon.is_none()
            && self.polyline.is_none()
    }

    /// A tile with no size is as large as its picture.
    pub(super) fn size(&self) -> (f32, f32) {
        let (width, height) = self.tile.as_ref().map(TileRef::size).unwrap_or_default();
        let given = |size: Option<f32>| size.filter(|size| *size != 0.0);
        (given(self.width).unwrap_or(width), given(self.height).unwrap_or(height))
    }

    /// Takes from its template all that it does not say itself.
    pub(super) fn inherit(&mut self, template: &Self) {
        self.name = self.name.take().or_else(|| template.name.clone());
        self.class = (self.class.take().or(self.class_1_9.take()))
            .or_else(|| template.class.clone().or_else(|| template.class_1_9.clone()));
        self.width = self.width.or(template.width);
        self.height = self.height.or(template.height);
        self.rotation = self.rotation.or(template.rotation);
        self.tile = self.tile.take().or_else(|| template.tile.clone());
        if self.is_rectangle() {
            (self.ellipse, self.capsule, self.point) =
                (template.ellipse, template.capsule, template.point);
            (self.polygon, self.polyline) = (template.polygon.clone(), template.polyline.clone());
        }
        for (key, value) in &template.properties.0 {
            self.properties.0.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }
}

/// A list of tiles. Before Tiled 1.2 it was an object, whose keys were their ids.
fn by_id<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<u32, TileInfo>, D::Error> {
    let tiles = match Json::deserialize(from)? {
        object @ Json::Object(_) => serde_json::from_value(object),
        list => serde_json::from_value(list)
            .map(|list: Vec<TileInfo>| list.into_iter().map(|it| (it.id, it)).collect()),
    };
    tiles.map_err(D::Error::custom)
}
