//! Snapshots that are stored after their ticks, so that no frame waits for one.
//!
//! They are packed elsewhere, one job at a time, and their pieces then ride along with later commits. A
//! snapshot only saves replaying, so a crash may lose it, and a newer one may take its place in the queue.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use mordant_core::{Commit, HostTick, RoomChange, RoomId};
use mordant_sim::{Snapshot, WorldHash};
use redb::{Database, ReadableDatabase, TableError};

use crate::counted::Done;
use crate::format;
use crate::piece_tables::last_pieces;
use crate::pieces::{LastPieces, Packed};
use crate::room_tables::can_wait;
use crate::tables::Tables;

/// The pieces that one transaction takes, which adds a millisecond or two to it.
const RIDING_BYTES: usize = 512 << 10;

/// What the snapshots that were last stored have cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SnapshotCost {
    /// From their tick's commit to their own.
    pub time: Duration,
    /// What they have added to the file.
    pub bytes: usize,
}

/// A room's snapshot, and the host's tick in which it last ran.
type Taken = (HostTick, Box<(Snapshot, WorldHash)>);

#[derive(Debug, Default)]
pub(crate) struct Deferred {
    waiting: BTreeMap<RoomId, Taken>,
    waiting_since: Option<Instant>,
    is_packing: bool,
    packed: Option<PackedSnapshots>,
    /// The last commit's own tick, and from where the log will be needed once all its snapshots are in.
    host_tick: HostTick,
    log_from: HostTick,
    pub(crate) last_cost: Option<SnapshotCost>,
}

/// Snapshots to pack, on any thread.
#[derive(Debug)]
pub struct SnapshotJob {
    snapshots: Vec<(RoomId, Taken, LastPieces)>,
    packed: PackedSnapshots,
}

/// The result of a [`SnapshotJob`].
#[derive(Debug)]
pub struct PackedSnapshots {
    snapshots: Vec<(HostTick, Packed)>,
    host_tick: HostTick,
    log_from: HostTick,
    since: Instant,
    bytes: usize,
}

impl SnapshotJob {
    /// Encodes, cuts and compresses them.
    pub fn run(self) -> PackedSnapshots {
        let mut packed = self.packed;
        for (room, (at, snapshot), last) in self.snapshots {
            let it = Packed::new(room, &snapshot, last);
            packed.bytes +=
                it.value.len() + it.new_pieces.iter().map(|it| it.1.len()).sum::<usize>();
            packed.snapshots.push((at, it));
        }
        packed
    }
}

/// Whether it has a snapshot that can be stored after it.
pub(crate) fn has_snapshots(commit: &Commit) -> bool {
    commit.first.snapshot.is_some() || commit.changes.iter().any(|(_, change)| can_wait(change))
}

impl Deferred {
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty() && !self.is_packing && self.packed.is_none()
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.packed.is_some()
    }

    pub(crate) fn push(&mut self, commit: Commit) {
        (self.host_tick, self.log_from) = (commit.host_tick, self.log_from.max(commit.log_from));
        let first = commit.first.snapshot.map(|it| (RoomId::FIRST, (commit.host_tick, it.into())));
        self.waiting.extend(first);
        for (room, change) in commit.changes.into_iter().filter(|it| can_wait(&it.1)) {
            if let RoomChange::Snapshot(at, snapshot) = change {
                self.waiting.insert(room, (at, snapshot));
            }
        }
        if !self.waiting.is_empty() {
            self.waiting_since.get_or_insert_with(Instant::now);
        }
    }

    /// There is no other until this one's snapshots are stored, as it must know their pieces.
    pub(crate) fn poll_job(&mut self, database: &Database) -> Done<Option<SnapshotJob>> {
        let is_free = !self.is_packing && self.packed.is_none();
        let Some(since) = self.waiting_since.take_if(|_| is_free) else { return Ok(None) };
        let table = match database.begin_read()?.open_table(format::LAST_PIECES) {
            Err(TableError::TableDoesNotExist(_)) => None,
            table => Some(table?),
        };
        let with_last = |(room, taken)| {
            let last = table.as_ref().map(|table| last_pieces(table, room)).transpose()?;
            Ok((room, taken, last.unwrap_or_default()))
        };
        let snapshots =
            std::mem::take(&mut self.waiting).into_iter().map(with_last).collect::<Done<_>>()?;
        let Self { host_tick, log_from, .. } = *self;
        let packed =
            PackedSnapshots { snapshots: Vec::new(), host_tick, log_from, since, bytes: 0 };
        self.is_packing = true;
        Ok(Some(SnapshotJob { snapshots, packed }))
    }

    pub(crate) fn packed(&mut self, packed: PackedSnapshots) {
        (self.is_packing, self.packed) = (false, Some(packed));
    }

    /// Stores some pieces, and the snapshots if those were the last. Says whether they were.
    pub(crate) fn store_some(&mut self, tables: &mut Tables<'_>) -> Done<bool> {
        let Some(job) = &mut self.packed else { return Ok(false) };
        let mut room_left = RIDING_BYTES;
        for (_, Packed { room, new_pieces, .. }) in &mut job.snapshots {
            let fits = |(_, piece): &&(u64, Vec<u8>)| {
                room_left.checked_sub(piece.len()).inspect(|left| room_left = *left).is_some()
            };
            let count = new_pieces.iter().take_while(fits).count();
            tables.put_pieces(*room, &Vec::from_iter(new_pieces.drain(..count)))?;
            if !new_pieces.is_empty() {
                return Ok(false);
            }
        }
        tables.add_late(&job.snapshots, job.host_tick, job.log_from)?;
        self.last_cost = Some(SnapshotCost { time: job.since.elapsed(), bytes: job.bytes });
        self.packed = None;
        Ok(true)
    }
}
