//! The records of format 1, field by field. Released worlds are stored and hashed in this form, so
//! nothing here may change. New state goes in a new kind of record.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::model::{
    BLOCK_SIDE, Chunk, ChunkPos, Datum, Direction, Followers, Globals, Holder, Landmarks, Map,
    Order, OrderState, Player, PlayerId, Pos, Presence, Random, Rect, Ruleset, Script, SearchState,
    Settings, Stage, Stored, Tenure, Tick, Tile, Timer, TimerExtras, Unit, UnitId, UnitList,
};
use crate::store::snapshot::{Snapshot, SnapshotError, invalid};
use crate::store::values::Values;

/// Gives each record its serde form. One that gains, loses or changes a field no longer compiles.
macro_rules! frozen {
    ($($record:ident as $name:literal $fields:tt)*) => {$(
        const _: () = {
            #[derive(Serialize, Deserialize)]
            #[serde(remote = $name, rename = $name)]
            struct Frozen $fields

            impl Serialize for $record {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    Frozen::serialize(self, serializer)
                }
            }

            impl<'de> Deserialize<'de> for $record {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    Frozen::deserialize(deserializer)
                }
            }
        };
    )*};
}

frozen! {
    Globals as "Globals" {
        tick: Tick, now_ms: u64, carry: u16, seed: u64, random: Random,
        next_player: PlayerId, next_unit: UnitId, next_timer: u64, utc_s: u64, utc_at_ms: u64,
        started: bool, start_failed: bool, stage: Stage, stage_ms: u64, matches: u64,
    }
    Player as "Player" {
        id: PlayerId, name: Arc<str>, presence: Presence, tenure: Tenure, last_command: u32,
        is_bot: bool, ready: bool, team: u16, watching: bool, won: bool, chat_due_ms: u64,
        units: UnitList,
    }
    Unit as "Unit" {
        id: UnitId, owner: Option<PlayerId>, x: u16, y: u16, facing: Direction, size: u8,
        solid: bool, fixed: bool, on_map: bool, kind: u16, colour: u32, hp: u32, max_hp: u32,
        step_ms: u32, range: u8, damage: u32, step_due_ms: u64, attack_due_ms: u64,
    }
    OrderState as "OrderState" {
        unit: UnitId, orders: SmallVec<[Order; 2]>, goal: Option<Pos>, prey: Option<UnitId>,
        detour: Vec<Pos>, detours: (u32, u8), since_ms: u64, retry_ms: u64, calm_ms: u64,
        #[serde(skip)] is_commanded: bool,
    }
    SearchState as "SearchState" {
        goal: Pos, size: u8, focus: Pos, crowd: u32, work: u64, stale: BTreeSet<Pos>,
        #[serde(skip)] followers: Followers, #[serde(skip)] avoided: BTreeSet<Pos>,
    }
    Datum as "Datum" { on: Holder, key: SmolStr, value: Stored }
    Timer as "Timer" {
        id: u64, due_ms: u64, every_ms: u32, name: Arc<str>, data: Stored,
        #[serde(skip)] extras: TimerExtras,
    }
}

/// Equal worlds have equal records, whatever their history.
#[derive(Serialize, Deserialize)]
pub(super) struct Records {
    rules_version: u32,
    tick: Tick,
    world: Globals,
    settings: Arc<Settings>,
    players: Vec<Player>,
    units: Vec<Unit>,
    orders: Vec<OrderState>,
    searches: Vec<SearchState>,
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

impl Records {
    pub(super) fn of(it: &Snapshot) -> Self {
        let mut records = Self {
            rules_version: it.rules.version,
            tick: it.globals.tick,
            world: it.globals,
            settings: it.settings.clone(),
            players: it.players.clone(),
            units: it.units.clone(),
            landmarks: it.map.landmarks.clone(),
            data: it.data.list(),
            timers: it.timers.clone(),
            script: it.script.clone(),
            orders: it.orders.clone(),
            searches: it.searches.clone(),
            size: (it.map.bounds().width(), it.map.bounds().height()),
            chunks: ChunkRecord::list(&it.map, it.map.used_chunks()),
            first_map: (it.first_map.as_ref()).map(|first| {
                (ChunkRecord::list(first, first.chunks_unlike(&it.map)), first.spawn())
            }),
        };
        records.players.sort_unstable_by_key(|player| player.id);
        records.units.sort_unstable_by_key(|unit| unit.id);
        records.orders.sort_unstable_by_key(|state| state.unit);
        records
    }

    pub(super) fn into_snapshot(self, rules: &'static Ruleset) -> Result<Snapshot, SnapshotError> {
        self.settings.check().map_err(invalid)?;
        let Self { size, chunks, landmarks, .. } = self;
        let map = MapRecord { size, chunks, landmarks }.into_map()?;
        let first_map = self.first_map.map(|(chunks, spawn)| {
            let mut first = ChunkRecord::paint(chunks, map.clone())?;
            Arc::make_mut(&mut first.landmarks).spawn = spawn;
            Ok(first)
        });
        Ok(Snapshot {
            rules,
            globals: self.world,
            settings: self.settings,
            first_map: first_map.transpose()?,
            map,
            players: self.players,
            units: self.units,
            orders: self.orders,
            searches: self.searches,
            data: Values::of(self.data).ok_or_else(|| invalid("a value is there twice"))?,
            timers: self.timers,
            tasks: Vec::new(),
            shared: Default::default(),
            traits: Default::default(),
            script: self.script,
            game: None,
        })
    }
}

#[derive(Serialize, Deserialize)]
struct ChunkRecord {
    at: Pos,
    runs: Vec<(u16, Tile)>,
}

/// A map is an input too, and has no place for more. So its stated opacity, of which the first release
/// had none, is in records with this added to their column. Each is a block of tiles, of kind 1 where
/// it is stated, and blocked where they are opaque.
const OPACITY: u16 = 0x8000;

impl ChunkRecord {
    fn list<'a>(map: &Map, chunks: impl Iterator<Item = (ChunkPos, &'a Chunk)>) -> Vec<Self> {
        let blocks = map.opacity.iter().map(|(at, [stated, opaque])| {
            let tiles: [_; 64] = std::array::from_fn(|bit| {
                Tile::new((stated >> bit & 1) as u16, opaque >> bit & 1 == 1, 0)
            });
            let runs = tiles.chunk_by(PartialEq::eq).map(|run| (run.len() as u16, run[0]));
            Self { at: Pos::new(at.x + OPACITY, at.y), runs: runs.collect() }
        });
        chunks
            .map(|(at, chunk)| Self { at: at.0, runs: chunk.runs().collect() })
            .chain(blocks)
            .collect()
    }

    fn paint(records: Vec<Self>, mut map: Map) -> Result<Map, SnapshotError> {
        map.opacity = Arc::default();
        for Self { at, runs } in records {
            if let Some(x) = at.x.checked_sub(OPACITY) {
                let corner =
                    Pos::new(x.saturating_mul(BLOCK_SIDE), at.y.saturating_mul(BLOCK_SIDE));
                let tiles =
                    runs.into_iter().flat_map(|(count, tile)| (0..count).map(move |_| tile));
                for (pos, tile) in Rect::new(corner, BLOCK_SIDE, BLOCK_SIDE).tiles().zip(tiles) {
                    map.set_opaque(pos, (tile.kind == 1).then_some(tile.blocked));
                }
                continue;
            }
            let chunk = Chunk::from_runs(runs).ok_or_else(|| invalid("a chunk is not full"))?;
            ChunkPos(at).area().tiles().for_each(|pos| map.set(pos, chunk.get(pos)));
        }
        Ok(map)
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
        MapRecord { size, chunks: ChunkRecord::list(self, self.used_chunks()), landmarks }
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
