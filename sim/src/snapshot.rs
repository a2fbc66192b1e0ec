//! A copy of a world at one tick, and its canonical form.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::map::Landmarks;
use crate::records::{Datum, Globals, Timer};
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
    pub(crate) players: Vec<Player>,
    pub(crate) units: Vec<Unit>,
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
    /// Those that are not all floor.
    chunks: Vec<ChunkRecord>,
    landmarks: Arc<Landmarks>,
    data: Vec<Datum>,
    timers: Vec<Timer>,
    script: Option<Script>,
}

#[derive(Serialize, Deserialize)]
struct ChunkRecord {
    at: Pos,
    runs: Vec<(u16, Tile)>,
}

impl Snapshot {
    /// The tick at whose end it was taken.
    pub fn tick(&self) -> Tick {
        self.globals.tick
    }

    /// Its canonical bytes.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("records serialise")
    }

    /// Reads what [`encode`](Self::encode) wrote. The bytes need not be trusted.
    pub fn decode(bytes: &[u8]) -> Result<Self, SnapshotError> {
        let invalid = |error: &dyn std::fmt::Display| SnapshotError::Invalid(error.to_string());
        let (version, _) = postcard::take_from_bytes(bytes).map_err(|error| invalid(&error))?;
        if version != RULES_VERSION {
            return Err(SnapshotError::Version(version));
        }
        let Records {
            world,
            settings,
            players,
            units,
            chunks,
            landmarks,
            data,
            timers,
            script,
            ..
        } = postcard::from_bytes(bytes).map_err(|error| invalid(&error))?;
        settings.check().map_err(|error| invalid(&error))?;
        let mut map = Map::new(settings.width, settings.height).expect("the settings are checked");
        for ChunkRecord { at, runs } in chunks {
            let chunk = Chunk::from_runs(runs).ok_or_else(|| invalid(&"a chunk is not full"))?;
            ChunkPos(at).area().tiles().for_each(|pos| map.set(pos, chunk.get(pos)));
        }
        map.landmarks = landmarks;
        Ok(Self { globals: world, settings, map, players, units, data, timers, script })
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
            chunks: (self.map.used_chunks())
                .map(|(at, chunk)| ChunkRecord { at: at.0, runs: chunk.runs().collect() })
                .collect(),
        };
        records.players.sort_unstable_by_key(|player| player.id);
        records.units.sort_unstable_by_key(|unit| unit.id);
        records.serialize(serializer)
    }
}
