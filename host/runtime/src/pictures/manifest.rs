//! A game's art as clients get it, in JSON. `docs/art.md` describes the fields. A file goes by a name
//! that follows from its content.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// All of a game's art, but for its maps', which it names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// By kind: facing north, east, south and west.
    pub units: BTreeMap<u16, [Picture; 4]>,
    /// By kind. These come before a map's own.
    pub tiles: BTreeMap<u16, Picture>,
    /// By the names that a script gives.
    pub icons: BTreeMap<String, Picture>,
    /// The same.
    pub effects: BTreeMap<String, Picture>,
    /// The same, each a file.
    pub sounds: BTreeMap<String, String>,
    /// The file of the game's [`MapArt`].
    pub map: Option<String>,
    /// That of each zone.
    pub zones: BTreeMap<String, Option<String>>,
}

impl Manifest {
    /// The file of the [`MapArt`] of a room: a zone, an instance, or one with a code or no name.
    pub fn map_of(&self, room: &str) -> Option<&str> {
        let zone = room.split('-').next().unwrap_or(room);
        self.zones.get(zone).unwrap_or(&self.map).as_deref()
    }
}

/// Something to draw, and where: in tiles, from the bottom-left corner of its tile, with y up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the type's own line describes them")]
pub struct Picture {
    /// At least one.
    pub frames: Vec<Frame>,
    #[serde(skip_serializing_if = "is_default")]
    pub left: f32,
    #[serde(skip_serializing_if = "is_default")]
    pub bottom: f32,
    pub width: f32,
    pub height: f32,
    /// 4 swaps x and y, and then 1 mirrors left and right, and 2 top and bottom.
    #[serde(skip_serializing_if = "is_default")]
    pub flip: u8,
    /// Whether magenta takes the colour of the unit or effect.
    #[serde(skip_serializing_if = "is_default")]
    pub tint: bool,
    /// A colour that is transparent, as `0xRRGGBB`.
    #[serde(skip_serializing_if = "is_default")]
    pub clear: Option<u32>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A rectangle that lies inside a PNG file, in pixels from its top-left corner.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the type's own line describes them")]
pub struct Frame {
    pub file: String,
    pub x: u32,
    pub y: u32,
    pub w: u32,
    pub h: u32,
    /// How long it shows. With 0, the frames go by as the unit walks.
    #[serde(skip_serializing_if = "is_default")]
    pub ms: u32,
}

/// How a Tiled map looks. Its lists of tiles are runs, which [`expand`] reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MapArt {
    /// In tiles.
    pub width: u16,
    /// The same.
    pub height: u16,
    /// All that its tilesets have, by kind.
    pub tiles: BTreeMap<u16, Picture>,
    /// Each tile's kind, as the map was made.
    pub kinds: Vec<u32>,
    /// From the lowest up.
    pub layers: Vec<Layer>,
}

/// A layer of tiles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layer {
    /// Whether it is drawn over the units.
    pub above: bool,
    /// From 0 to 1.
    pub opacity: f32,
    /// How far east it is moved, as a part of a tile.
    pub left: f32,
    /// The same, north.
    pub bottom: f32,
    /// Each is 0 for none, or else 8 × (kind + 1) + its [`flip`](Picture::flip).
    pub cells: Vec<u32>,
}

/// The values of runs, which are a count and a value in turn: west to east, from the bottom row up.
/// It gives no more than the largest map has.
pub fn expand(runs: &[u32]) -> Vec<u32> {
    let values =
        runs.as_chunks().0.iter().flat_map(|[n, it]| std::iter::repeat_n(*it, *n as usize));
    values.take(usize::from(mordant_sim::limits::MAP_SIDE).pow(2)).collect()
}
