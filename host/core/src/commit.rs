//! What the core asks to have stored.

use mordant_protocol::TickRecord;
use mordant_sim::{PlayerId, Snapshot, Tick, World, WorldHash};
use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::crash::Crash;
use crate::shared::{HostTick, RoomId, RoomRecord, Row, RowKey};

/// What the core asks to have stored, all or nothing.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Commit {
    /// The first room's part.
    #[doc(hidden)]
    pub first: Run,
    /// The last of the host's ticks that it holds.
    pub host_tick: HostTick,
    /// The other rooms' ticks, as [`Logged`] writes them, in order.
    #[doc(hidden)]
    pub log: Vec<u8>,
    /// From here on, the log has all ticks that follow the open rooms' last snapshots.
    #[doc(hidden)]
    pub log_from: HostTick,
    /// What else has happened to rooms, in order.
    #[doc(hidden)]
    pub changes: Vec<(RoomId, RoomChange)>,
    /// Rows that are new, changed or gone, in order.
    #[doc(hidden)]
    pub rows: Vec<(HostTick, RowKey, Option<Row>)>,
    /// The same of accounts.
    #[doc(hidden)]
    pub accounts: Vec<(PlayerId, Option<Account>)>,
    /// The lowest id that no player has been given.
    #[doc(hidden)]
    pub next_player: PlayerId,
}

/// One room's part of a commit.
#[derive(Debug, Default)]
pub struct Run {
    /// The last of the ticks.
    pub last: Tick,
    /// Ticks in a row, which follow those that the room has stored.
    pub ticks: Vec<TickRecord>,
    /// When each of them was run. Without these, they follow on tick for tick.
    pub host_ticks: Vec<HostTick>,
    /// A snapshot at one of them or at the one before, with its hash.
    pub snapshot: Option<(Snapshot, WorldHash)>,
    /// The tick after the last, if it crashed.
    pub crash: Option<Crash>,
}

impl Run {
    /// A snapshot and nothing else.
    pub fn snapshot_of(world: &World) -> Self {
        let snapshot = Some((world.snapshot(), world.hash()));
        Self { last: world.current_tick(), snapshot, ..Self::default() }
    }
}

/// Something that happens to a room, other than a tick.
#[derive(Debug)]
pub enum RoomChange {
    /// It is opened, named or closed.
    Record(RoomRecord),
    /// Its world, and the host's tick in which that last ran.
    Snapshot(HostTick, Box<(Snapshot, WorldHash)>),
    /// Its next tick crashed.
    Crash(Crash),
}

/// One tick of a room other than the first.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Logged<'a> {
    /// Whose.
    pub room: RoomId,
    /// Which of its own.
    pub tick: Tick,
    /// When.
    pub host_tick: HostTick,
    /// As [`TickRecord`] writes it.
    pub record: &'a [u8],
}

impl<'a> Logged<'a> {
    /// Appends it to a log.
    pub fn write(&self, log: &mut Vec<u8>) {
        let head = (self.room, self.tick, self.host_tick, self.record.len());
        log.extend_from_slice(postcard::to_slice(&head, &mut [0; 40]).expect("four numbers fit"));
        log.extend_from_slice(self.record);
    }

    /// Each entry of a log, or nothing for one that is malformed, after which there are no more.
    pub fn read_all(mut log: &'a [u8]) -> impl Iterator<Item = Option<Self>> {
        std::iter::from_fn(move || {
            let next = (!log.is_empty()).then(|| postcard::take_from_bytes(log).ok())?;
            log = next.map_or(&[], |(_, rest)| rest);
            Some(next.map(|(entry, _)| entry))
        })
    }
}

impl Commit {
    /// A snapshot and nothing else, as a world file starts with.
    pub fn snapshot_of(world: &World) -> Self {
        Self { first: Run::snapshot_of(world), next_player: world.next_player(), ..Self::default() }
    }
}
