//! The tables of a world file, and the bytes in them.
//!
//! Keys and values are integers and bytes alone, which redb has stored the same way in every
//! version.

use std::ops::RangeInclusive;

use mordant_core::{HostTick, RoomId};
use mordant_protocol::{TickRecord, pack, unpack};
use mordant_sim::{Input, Script};
use redb::{Builder, ConcurrencyMode, TableDefinition};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Cause;

pub(super) const VERSION: u64 = 2;

pub(super) const ABOUT: TableDefinition<'_, &[u8], u64> = TableDefinition::new("mordant");
pub(super) const FORMAT_KEY: &[u8] = b"format";
pub(super) const RULES_KEY: &[u8] = b"rules";
pub(super) const ORIGIN_KEY: &[u8] = b"origin";
pub(super) const BYTES_KEY: &[u8] = b"bytes";
pub(super) const HOST_TICK_KEY: &[u8] = b"host_tick";
pub(super) const SKIPPED_KEY: &[u8] = b"skipped";
pub(super) const LOG_FROM_KEY: &[u8] = b"log_from";
pub(super) const PLAYERS_KEY: &[u8] = b"players";
pub(super) const ROOMS_KEY: &[u8] = b"rooms";

pub(super) type Table<K = u64> = TableDefinition<'static, K, &'static [u8]>;

/// By tick.
pub(super) const SNAPSHOTS: Table = TableDefinition::new("snapshots");

/// Runs of ticks, by the last tick of each.
pub(super) const TICKS: Table = TableDefinition::new("ticks");

/// By player.
pub(super) const ACCOUNTS: Table = TableDefinition::new("accounts");

/// By tick.
pub(super) const CRASHES: Table = TableDefinition::new("crashes");

/// An index of what is in the other tables, by [`Mark::key`].
pub(super) const MARKS: TableDefinition<'_, u64, u64> = TableDefinition::new("marks");

/// The inputs that wait for the lobby, by the tick at which they were given. It has one row at most,
/// and a file need not have it.
pub(super) const WAITING: Table = TableDefinition::new("waiting");

/// The key in [`MARKS`] of how many milliseconds the world had run at a snapshot.
pub(super) fn run_time_key(tick: u64) -> u64 {
    tick * Mark::KINDS + 4
}

/// The key in [`MARKS`] of how many of the host's ticks the first room had sat out before one of its own.
/// It is there when that number changes, and at a snapshot, unless it is 0.
pub(super) fn skipped_key(tick: u64) -> u64 {
    tick * Mark::KINDS + 5
}

/// The key in [`MARKS`] of where the other rooms' [`LOG`] was needed from, at a snapshot.
pub(super) fn log_from_key(tick: u64) -> u64 {
    tick * Mark::KINDS + 6
}

// The tables above are the first room's, as in format 1. A file need not have those below.

/// The other rooms' ticks, by the last of the host's ticks in each commit.
pub(super) const LOG: Table = TableDefinition::new("log");

/// By room.
pub(super) const ROOMS: Table = TableDefinition::new("rooms");

/// By [`room_key`]. Each starts with the host's tick, in eight bytes.
pub(super) const ROOM_SNAPSHOTS: Table<u128> = TableDefinition::new("room snapshots");

/// By [`room_key`].
pub(super) const ROOM_CRASHES: Table<u128> = TableDefinition::new("room crashes");

/// What belongs to no room, by its encoded key.
pub(super) const ROWS: Table<&[u8]> = TableDefinition::new("rows");

/// A [`Wake`] for each commit that has one, under the same key as its log.
pub(super) const WAKES: Table = TableDefinition::new("wakes");

/// The pieces of all rooms' large snapshots, by [`room_key`] with a piece's number for the tick.
pub(super) const PIECES: Table<u128> = TableDefinition::new("pieces");

/// Which pieces a room's last snapshot has, by room.
pub(super) const LAST_PIECES: Table = TableDefinition::new("last pieces");

/// What a commit leaves behind it, for a cut and for the trimming of history.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Wake {
    /// The rooms that got a snapshot or closed.
    pub(super) rooms: Vec<RoomId>,
    /// When each row was changed, its key, and what it was before.
    pub(super) undo: Vec<(HostTick, Vec<u8>, Option<Vec<u8>>)>,
}

pub(super) fn room_key(room: RoomId, tick: u64) -> u128 {
    u128::from(room.0) << 64 | u128::from(tick)
}

pub(super) fn room_keys(room: RoomId) -> RangeInclusive<u128> {
    room_key(room, 0)..=room_key(room, u64::MAX)
}

/// The host's tick of a room's snapshot, and the rest.
pub(super) fn split_snapshot(bytes: &[u8]) -> (HostTick, &[u8]) {
    let (at, rest) = bytes.split_first_chunk().unwrap_or((&[0; 8], &[]));
    (HostTick(u64::from_le_bytes(*at)), rest)
}

/// Something at a tick that can be found without reading the ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mark {
    /// It was this many seconds since 1970 began in UTC.
    Time(u64),
    /// A script was loaded.
    Reload,
    /// The host started again.
    Restart,
    /// A snapshot was taken, at this time.
    Snapshot(u64),
}

impl Mark {
    /// The kinds of mark that one tick has room for.
    pub(super) const KINDS: u64 = 8;

    pub(super) fn of(input: &Input) -> Option<Self> {
        match input {
            Input::Time(utc_s) => Some(Self::Time(*utc_s)),
            Input::Restart => Some(Self::Restart),
            _ => script_of(input).map(|_| Self::Reload),
        }
    }

    /// Its key and value.
    pub(super) fn key(self, tick: u64) -> (u64, u64) {
        match self {
            Self::Time(utc_s) => (tick * Self::KINDS, utc_s),
            Self::Reload => (tick * Self::KINDS + 1, 0),
            Self::Restart => (tick * Self::KINDS + 2, 0),
            Self::Snapshot(utc_s) => (tick * Self::KINDS + 3, utc_s),
        }
    }

    pub(super) fn read(key: u64, value: u64) -> Option<Self> {
        [Self::Time(value), Self::Reload, Self::Restart, Self::Snapshot(value)]
            .get((key % Self::KINDS) as usize)
            .copied()
    }
}

/// The script that an input loads.
pub fn script_of(input: &Input) -> Option<&Script> {
    match input {
        Input::Reload(script) | Input::Upgrade { script: Some(script), .. } => Some(script),
        _ => None,
    }
}

/// redb's default is a gigabyte, and the file is read and written from one end to the other.
const CACHE_BYTES: usize = 16 << 20;

/// What last wrote a world file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// People have played in it, so it cannot be made again.
    Serve = 0,
    /// Bots alone, from a seed.
    Soak = 1,
    /// It is a copy of part of another.
    Cut = 2,
    /// It is a copy of one room of many, so it cannot be served.
    Excerpt = 3,
}

/// Other processes may read the file while a host writes it. Each opening checks every page.
pub(super) fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(ConcurrencyMode::SingleWriter);
    builder.set_check_integrity_on_open(true);
    builder
}

pub(super) fn pack_ticks(run: &[TickRecord]) -> Vec<u8> {
    let mut bytes = Vec::new();
    run.iter().for_each(|tick| TickRecord::write(&tick.inputs, tick.hash, &mut bytes));
    pack(&bytes)
}

pub(super) fn unpack_ticks(bytes: &[u8]) -> Result<Vec<TickRecord>, Cause> {
    let read = |bytes: Vec<u8>| {
        let rest = &mut &*bytes;
        std::iter::from_fn(|| (!rest.is_empty()).then(|| TickRecord::read(rest))).collect()
    };
    (unpack(bytes, usize::MAX).and_then(read))
        .ok_or_else(|| Cause::Damaged("a run of ticks cannot be read".into()))
}

pub(super) fn encode(record: &(impl Serialize + ?Sized)) -> Vec<u8> {
    postcard::to_stdvec(record).expect("records serialise")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Cause> {
    postcard::from_bytes(bytes).map_err(|error| Cause::Damaged(error.to_string()))
}
