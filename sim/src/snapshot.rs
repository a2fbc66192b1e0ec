//! A copy of a world at one tick, and its canonical form.

use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::map::Landmarks;
use crate::paths::Survey;
use crate::records::{Datum, Errand, Globals, Timer};
use crate::{Chunk, ChunkPos, Map, Player, Pos, Script, Settings, Tick, Tile, Unit};

/// The version of what a tick computes and of the hash. A snapshot names the one that made it.
pub const RULES_VERSION: u32 = 1;

/// All the state of a world. Taking one is a cheap copy: sorting and encoding wait until it is
/// used, which can be on another thread.
///
/// Serialised as JSON, it is the dump that `mordant replay --dump` prints.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(crate) globals: Globals,
    pub(crate) settings: Arc<Settings>,
    pub(crate) map: Map,
    pub(crate) first_map: Option<Map>,
    pub(crate) players: Vec<Player>,
    pub(crate) units: Vec<Unit>,
    pub(crate) errands: Vec<Errand>,
    pub(crate) surveys: Vec<Survey>,
    pub(crate) data: Vec<Datum>,
    pub(crate) timers: Vec<Timer>,
    pub(crate) script: Option<Script>,
}

/// Why bytes are not a world.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// It was made under rules that this build does not have.
    #[error("it has rules version {0}, and this build knows version {RULES_VERSION}")]
    Version(u32),
    /// It cannot be read, or describes a world that cannot be.
    #[error("the snapshot is damaged: {0}")]
    Invalid(String),
}

/// Equal worlds have equal records, whatever their history.
#[derive(Serialize, Deserialize)]
struct Records {
    rules_version: u32,
    tick: Tick,
    world: Globals,
    settings: Arc<Settings>,
    players: Vec<Player>,
    units: Vec<Unit>,
    orders: Vec<Errand>,
    searches: Vec<Survey>,
    size: (u16, u16),
    /// Those that are not all floor.
    chunks: Vec<ChunkRecord>,
    landmarks: Arc<Landmarks>,
    /// The chunks of the map that the world was made from, where they differ; and its spawn.
    first_map: Option<(Vec<ChunkRecord>, Option<Pos>)>,
    data: Vec<Datum>,
    timers: Vec<Timer>,
    script: Option<Script>,
}

#[derive(Serialize, Deserialize)]
struct ChunkRecord {
    at: Pos,
    runs: Vec<(u16, Tile)>,
}

impl ChunkRecord {
    fn list<'a>(chunks: impl Iterator<Item = (ChunkPos, &'a Chunk)>) -> Vec<Self> {
        chunks.map(|(at, chunk)| Self { at: at.0, runs: chunk.runs().collect() }).collect()
    }

    fn paint(records: Vec<Self>, mut map: Map) -> Result<Map, SnapshotError> {
        for Self { at, runs } in records {
            let chunk = Chunk::from_runs(runs).ok_or_else(|| invalid("a chunk is not full"))?;
            ChunkPos(at).area().tiles().for_each(|pos| map.set(pos, chunk.get(pos)));
        }
        Ok(map)
    }
}

fn invalid(why: impl ToString) -> SnapshotError {
    SnapshotError::Invalid(why.to_string())
}

impl Snapshot {
    /// The tick at whose end it was taken.
    pub fn tick(&self) -> Tick {
        self.globals.tick
    }

    /// Its rule settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// See [`World::unix_time`](crate::World::unix_time).
    pub fn unix_time(&self) -> Option<u64> {
        self.globals.known_time_s()
    }

    /// The same world as if it had always had another script. No hook is run.
    pub fn with_script(self, script: Script) -> Self {
        Self { script: Some(script), ..self }
    }

    /// Its canonical bytes.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("records serialise")
    }

    /// Reads what [`encode`](Self::encode) wrote. The bytes need not be trusted.
    pub fn decode(bytes: &[u8]) -> Result<Self, SnapshotError> {
        let (version, _) = postcard::take_from_bytes(bytes).map_err(invalid)?;
        if version != RULES_VERSION {
            return Err(SnapshotError::Version(version));
        }
        let it: Records = postcard::from_bytes(bytes).map_err(invalid)?;
        it.settings.check().map_err(invalid)?;
        let map =
            MapRecord { size: it.size, chunks: it.chunks, landmarks: it.landmarks }.into_map()?;
        let first_map = it.first_map.map(|(chunks, spawn)| {
            let mut first = ChunkRecord::paint(chunks, map.clone())?;
            Arc::make_mut(&mut first.landmarks).spawn = spawn;
            Ok(first)
        });
        Ok(Self {
            globals: it.world,
            settings: it.settings,
            first_map: first_map.transpose()?,
            map,
            players: it.players,
            units: it.units,
            errands: it.orders,
            surveys: it.searches,
            data: it.data,
            timers: it.timers,
            script: it.script,
        })
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut records = Records {
            rules_version: RULES_VERSION,
            tick: self.globals.tick,
            world: self.globals,
            settings: self.settings.clone(),
            players: self.players.clone(),
            units: self.units.clone(),
            landmarks: self.map.landmarks.clone(),
            data: self.data.clone(),
            timers: self.timers.clone(),
            script: self.script.clone(),
            orders: self.errands.clone(),
            searches: self.surveys.clone(),
            size: (self.map.bounds().width(), self.map.bounds().height()),
            chunks: ChunkRecord::list(self.map.used_chunks()),
            first_map: (self.first_map.as_ref())
                .map(|first| (ChunkRecord::list(first.chunks_unlike(&self.map)), first.spawn())),
        };
        records.players.sort_unstable_by_key(|player| player.id);
        records.units.sort_unstable_by_key(|unit| unit.id);
        records.orders.sort_unstable_by_key(|errand| errand.unit);
        records.serialize(serializer)
    }
}

#[derive(Serialize, Deserialize)]
struct MapRecord {
    size: (u16, u16),
    chunks: Vec<ChunkRecord>,
    landmarks: Arc<Landmarks>,
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (size, landmarks) =
            ((self.bounds().width(), self.bounds().height()), self.landmarks.clone());
        MapRecord { size, chunks: ChunkRecord::list(self.used_chunks()), landmarks }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Map {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        MapRecord::deserialize(deserializer)?.into_map().map_err(D::Error::custom)
    }
}

impl MapRecord {
    fn into_map(self) -> Result<Map, SnapshotError> {
        let floor =
            Map::new(self.size.0, self.size.1).ok_or_else(|| invalid("the map has no size"))?;
        let mut map = ChunkRecord::paint(self.chunks, floor)?;
        map.landmarks = self.landmarks;
        Ok(map)
    }
}
