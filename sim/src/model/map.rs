//! The grid of tiles, in chunks that snapshots share until one side changes them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::geometry::{Pos, Rect};
use super::limits;
use super::settings::Shape;
use super::value::Value;

/// One square of the map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tile {
    /// What it looks like. The game gives the number its meaning.
    pub kind: u16,
    /// Whether solid units are kept out.
    pub blocked: bool,
    /// `0xRRGGBB`, or 0 for none.
    pub dye: u32,
}

impl Tile {
    /// The default: open, of kind 0.
    pub const FLOOR: Self = Self::new(0, false, 0);
    /// Blocked, of kind 1.
    pub const WALL: Self = Self::new(1, true, 0);

    /// A tile with these fields.
    pub const fn new(kind: u16, blocked: bool, dye: u32) -> Self {
        Self { kind, blocked, dye }
    }
}

/// The place of a chunk, counted in chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkPos(pub Pos);

impl ChunkPos {
    /// The chunk that holds a tile.
    pub fn of(tile: Pos) -> Self {
        Self(Pos::new(tile.x / Chunk::SIDE, tile.y / Chunk::SIDE))
    }

    /// The chunks that hold an area's tiles.
    pub fn covering(area: Rect) -> impl Iterator<Item = Self> {
        area.cells(Chunk::SIDE).tiles().map(Self)
    }

    /// Its tiles. At the edge of a map, some of them lie outside.
    pub fn area(self) -> Rect {
        let scale = |cell: u16| cell.saturating_mul(Chunk::SIDE);
        Rect::new(Pos::new(scale(self.0.x), scale(self.0.y)), Chunk::SIDE, Chunk::SIDE)
    }
}

const CHUNK_TILES: usize = (Chunk::SIDE * Chunk::SIDE) as usize;

/// A square of tiles. It is cheap to clone, and takes no memory while it is all floor.
#[derive(Clone, Debug, Default)]
pub struct Chunk(Option<Arc<[Tile; CHUNK_TILES]>>);

impl Chunk {
    /// Tiles to a side.
    pub const SIDE: u16 = 16;

    fn index(pos: Pos) -> usize {
        usize::from(pos.y % Self::SIDE * Self::SIDE + pos.x % Self::SIDE)
    }

    fn tiles(&self) -> &[Tile; CHUNK_TILES] {
        self.0.as_deref().unwrap_or(&[Tile::FLOOR; CHUNK_TILES])
    }

    /// The tile at a map position that lies in this chunk.
    pub fn get(&self, pos: Pos) -> Tile {
        self.tiles()[Self::index(pos)]
    }

    /// Changes the tile at a map position that lies in this chunk.
    pub fn set(&mut self, pos: Pos, tile: Tile) {
        if self.get(pos) != tile {
            let tiles = self.0.get_or_insert_with(|| Arc::new([Tile::FLOOR; CHUNK_TILES]));
            Arc::make_mut(tiles)[Self::index(pos)] = tile;
        }
    }

    /// Its tiles as runs of equal ones, row by row from the bottom.
    pub fn runs(&self) -> impl Iterator<Item = (u16, Tile)> {
        let (tiles, each) =
            self.0.as_ref().map_or((&[Tile::FLOOR][..], CHUNK_TILES), |it| (&it[..], 1));
        tiles.chunk_by(PartialEq::eq).map(move |run| ((run.len() * each) as u16, run[0]))
    }

    /// The chunk with these [`runs`](Self::runs), if they fill it exactly.
    pub fn from_runs(runs: impl IntoIterator<Item = (u16, Tile)>) -> Option<Self> {
        let mut tiles = [Tile::FLOOR; CHUNK_TILES];
        let mut rest = &mut tiles[..];
        for (count, tile) in runs {
            rest.split_off_mut(..usize::from(count))?.fill(tile);
        }
        rest.is_empty().then(|| Self((tiles != [Tile::FLOOR; CHUNK_TILES]).then(|| tiles.into())))
    }

    pub(crate) fn is_all_floor(&self) -> bool {
        self.0.as_ref().is_none_or(|tiles| tiles.iter().all(|tile| *tile == Tile::FLOOR))
    }
}

impl PartialEq for Chunk {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tiles(), other.tiles()) || self.tiles() == other.tiles()
    }
}

impl Eq for Chunk {}

/// Something that a map names, for a script to find.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// Its name, which need not be the only one of its kind.
    pub name: String,
    /// What sort of thing it is.
    pub class: String,
    /// Its tiles.
    pub area: Rect,
    /// Whatever else the map says of it.
    pub properties: BTreeMap<Arc<str>, Value>,
}

impl Place {
    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name) || self.class.eq_ignore_ascii_case(name)
    }
}

/// The part of a map that never changes in a world.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Landmarks {
    pub(crate) spawn: Option<Pos>,
    pub(crate) places: Vec<Place>,
}

impl Shape {
    /// How many tiles at each end of a row lie outside it.
    fn margin(self, width: u16, height: u16, y: u16) -> u16 {
        // From the map's centre to a tile's, scaled so that both radii are `w * h`.
        let (w, h) = (i64::from(width), i64::from(height));
        let (radius, dy) = (w * h, (2 * i64::from(y) + 1 - h) * w);
        let most_dx = match self {
            Self::Rectangle => return 0,
            Self::Circle => (radius * radius - dy * dy).isqrt(),
            Self::Diamond => radius - dy.abs(),
        };
        ((w - most_dx / h) / 2) as u16
    }

    /// How many units of one size it holds, with their coordinates multiples of that size.
    pub(crate) fn spawn_slots(self, width: u16, height: u16, size: u8) -> u64 {
        let size = u16::from(size);
        let in_band = |band: u16| {
            let edges = [band * size, (band + 1) * size - 1];
            let [low, high] = edges.map(|y| self.margin(width, height, y));
            u64::from(((width - low.max(high)) / size).saturating_sub(low.max(high).div_ceil(size)))
        };
        (0..height / size).map(in_band).sum()
    }
}

pub(crate) const BLOCK_SIDE: u16 = 8;

/// The block of 8 × 8 that holds a tile, and the tile's bit in that block's word.
#[inline]
pub(crate) fn block_and_bit(pos: Pos) -> (Pos, u64) {
    (
        Pos::new(pos.x / BLOCK_SIDE, pos.y / BLOCK_SIDE),
        1 << (pos.y % BLOCK_SIDE * BLOCK_SIDE + pos.x % BLOCK_SIDE),
    )
}

/// A grid of tiles, which of them block sight, and its named places.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    pub(crate) landmarks: Arc<Landmarks>,
    bounds: Rect,
    chunks: Vec<Chunk>,
    /// For each block that has any, the tiles whose opacity is stated, and those of them that are opaque.
    pub(crate) opacity: Arc<BTreeMap<Pos, [u64; 2]>>,
}

impl Map {
    /// A map that is all floor, if each side is from 1 to [`limits::MAP_SIDE`].
    pub fn new(width: u16, height: u16) -> Option<Self> {
        let fits = |side| (1..=limits::MAP_SIDE).contains(&side);
        let bounds = Rect::new(Pos::default(), width, height);
        (fits(width) && fits(height)).then(|| Self {
            landmarks: Arc::default(),
            opacity: Arc::default(),
            bounds,
            chunks: ChunkPos::covering(bounds).map(|_| Chunk::default()).collect(),
        })
    }

    /// A map with walls outside the largest `shape` that fits in it.
    pub fn shaped(shape: Shape, width: u16, height: u16) -> Option<Self> {
        let mut map = Self::new(width, height)?;
        for y in 0..height {
            let margin = shape.margin(width, height, y);
            for x in (0..margin).chain(width - margin..width) {
                map.set(Pos::new(x, y), Tile::WALL);
            }
        }
        Some(map)
    }

    /// All of its tiles.
    #[inline]
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// The nearest place to `pos` at which a footprint of `size` lies on the map.
    pub(crate) fn fit(&self, pos: Pos, size: u8) -> Option<Pos> {
        let last = |end: u16| end.checked_sub(size.into());
        Some(Pos::new(pos.x.min(last(self.bounds.end.x)?), pos.y.min(last(self.bounds.end.y)?)))
    }

    /// The map at another size. `tile` is given each place, and the tile that was there, if any.
    pub(crate) fn resized(&self, bounds: Rect, tile: impl Fn(Pos, Option<Tile>) -> Tile) -> Self {
        let mut map = Self::new(bounds.width(), bounds.height()).expect("the bounds are a map's");
        map.landmarks = self.landmarks.clone();
        bounds.tiles().for_each(|pos| map.set(pos, tile(pos, self.get(pos))));
        self.stated_opacity().for_each(|(pos, is_opaque)| map.set_opaque(pos, Some(is_opaque)));
        map
    }

    /// The tile at `pos`, if that is on the map.
    pub fn get(&self, pos: Pos) -> Option<Tile> {
        self.bounds.contains(pos).then(|| self.chunks[self.index(ChunkPos::of(pos))].get(pos))
    }

    /// Changes the tile at `pos`, if that is on the map.
    pub fn set(&mut self, pos: Pos, tile: Tile) {
        if self.bounds.contains(pos) {
            let index = self.index(ChunkPos::of(pos));
            self.chunks[index].set(pos, tile);
        }
    }

    /// Whether a tile blocks sight: as it was [said](Self::set_opaque) to, or else if it is blocked.
    pub fn is_opaque(&self, pos: Pos) -> bool {
        self.opacity_of(pos).unwrap_or_else(|| self.get(pos).is_none_or(|tile| tile.blocked))
    }

    /// Says whether a tile of the map blocks sight. With none, it does for as long as it is blocked.
    pub fn set_opaque(&mut self, pos: Pos, is_opaque: Option<bool>) {
        if self.bounds.contains(pos) && self.opacity_of(pos) != is_opaque {
            let ((block, bit), all) = (block_and_bit(pos), Arc::make_mut(&mut self.opacity));
            let words = all.entry(block).or_default();
            for (word, is_set) in
                words.iter_mut().zip([is_opaque.is_some(), is_opaque == Some(true)])
            {
                *word = if is_set { *word | bit } else { *word & !bit };
            }
            if words[0] == 0 {
                all.remove(&block);
            }
        }
    }

    /// What [`set_opaque`](Self::set_opaque) last said of a tile.
    pub(crate) fn opacity_of(&self, pos: Pos) -> Option<bool> {
        let (block, bit) = block_and_bit(pos);
        self.opacity.get(&block).filter(|it| it[0] & bit != 0).map(|it| it[1] & bit != 0)
    }

    pub(crate) fn stated_opacity(&self) -> impl Iterator<Item = (Pos, bool)> {
        self.opacity.iter().flat_map(|(at, [stated, opaque])| {
            let tiles =
                Rect::new(Pos::new(at.x * BLOCK_SIDE, at.y * BLOCK_SIDE), BLOCK_SIDE, BLOCK_SIDE)
                    .tiles();
            tiles
                .zip(0..)
                .filter(move |(_, bit)| stated >> bit & 1 == 1)
                .map(move |(pos, bit)| (pos, opaque >> bit & 1 == 1))
        })
    }

    /// The chunk at `at`, if that is on the map.
    pub fn chunk(&self, at: ChunkPos) -> Option<&Chunk> {
        self.bounds.overlaps(at.area()).then(|| &self.chunks[self.index(at)])
    }

    /// Where players start, unless `world.spawn` says otherwise. A world's map always has one.
    pub fn spawn(&self) -> Option<Pos> {
        self.landmarks.spawn
    }

    /// Sets the spawn.
    pub fn set_spawn(&mut self, pos: Pos) {
        Arc::make_mut(&mut self.landmarks).spawn = Some(pos);
    }

    /// Its named places.
    pub fn places(&self) -> &[Place] {
        &self.landmarks.places
    }

    /// Adds a place, unless there are [`limits::PLACES`] or a property is too large or too deep.
    #[must_use]
    pub fn add_place(&mut self, place: Place) -> bool {
        let fits = self.places().len() < limits::PLACES
            && place.properties.values().all(Value::is_within_limits);
        if fits {
            Arc::make_mut(&mut self.landmarks).places.push(place);
        }
        fits
    }

    /// How many tiles are not blocked.
    pub fn walkable(&self) -> usize {
        let all = usize::from(self.bounds.width()) * usize::from(self.bounds.height());
        all - self.other_than_floor().filter(|(_, tile)| tile.blocked).count()
    }

    /// The chunks that are not all floor, row by row from the bottom.
    pub(crate) fn used_chunks(&self) -> impl Iterator<Item = (ChunkPos, &Chunk)> {
        ChunkPos::covering(self.bounds).zip(&self.chunks).filter(|(_, chunk)| !chunk.is_all_floor())
    }

    /// The chunks that are not those of a map of the same size, row by row from the bottom.
    pub(crate) fn chunks_unlike(&self, other: &Self) -> impl Iterator<Item = (ChunkPos, &Chunk)> {
        let pairs = ChunkPos::covering(self.bounds).zip(&self.chunks).zip(&other.chunks);
        pairs.filter(|((_, ours), theirs)| ours != theirs).map(|(ours, _)| ours)
    }

    pub(crate) fn other_than_floor(&self) -> impl Iterator<Item = (Pos, Tile)> {
        self.used_chunks()
            .flat_map(|(at, chunk)| at.area().tiles().map(|pos| (pos, chunk.get(pos))))
            .filter(|(_, tile)| *tile != Tile::FLOOR)
    }

    fn index(&self, at: ChunkPos) -> usize {
        let per_row = usize::from(self.bounds.width().div_ceil(Chunk::SIDE));
        usize::from(at.0.y) * per_row + usize::from(at.0.x)
    }
}
