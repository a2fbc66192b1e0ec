//! What one transaction does to the tables of the rooms other than the first, and of what rooms share.

use std::collections::BTreeSet;

use mordant_core::{Commit, HostTick, RoomChange, RoomId, RoomRecord};
use mordant_protocol::pack;
use redb::{ReadableTable, ReadableTableMetadata, Table, WriteTransaction};

use crate::counted::{CRASHES, Counted, Done, decode};
use crate::format::{self, Wake, encode, room_key, room_keys, split_snapshot};
use crate::piece_tables::PieceTables;
use crate::pieces::Packed;

pub(crate) struct RoomTables<'a> {
    log: Counted<'a>,
    wakes: Counted<'a>,
    rooms: Counted<'a>,
    snapshots: Counted<'a, u128>,
    crashes: Table<'a, u128, &'static [u8]>,
    rows: Table<'a, &'static [u8], &'static [u8]>,
    pieces: PieceTables<'a>,
    bytes: &'a mut u64,
}

/// Whether it is a snapshot, and not the one that a room starts from.
pub(crate) fn can_wait(change: &RoomChange) -> bool {
    matches!(change, RoomChange::Snapshot(_, it) if it.0.tick().0 > 0)
}

impl<'a> RoomTables<'a> {
    pub(crate) fn open(transaction: &'a WriteTransaction, bytes: &'a mut u64) -> Done<Self> {
        Ok(Self {
            log: Counted(transaction.open_table(format::LOG)?),
            wakes: Counted(transaction.open_table(format::WAKES)?),
            rooms: Counted(transaction.open_table(format::ROOMS)?),
            snapshots: Counted(transaction.open_table(format::ROOM_SNAPSHOTS)?),
            crashes: transaction.open_table(format::ROOM_CRASHES)?,
            rows: transaction.open_table(format::ROWS)?,
            pieces: PieceTables(transaction),
            bytes,
        })
    }

    /// If it `defers`, it leaves out the snapshots that can wait.
    pub(crate) fn add(&mut self, commit: &Commit, defers: bool) -> Done {
        let (key, mut wake) = (commit.host_tick.0, Wake::default());
        if !commit.log.is_empty() {
            self.log.put(key, &pack(&commit.log), self.bytes)?;
        }
        for (room, change) in &commit.changes {
            match change {
                RoomChange::Record(record) => {
                    self.rooms.put(room.0, &encode(record), self.bytes)?;
                    wake.rooms.extend(record.closed.map(|_| room));
                }
                _ if defers && can_wait(change) => {}
                RoomChange::Snapshot(at, snapshot) => {
                    self.add_snapshot(*at, &self.pieces.pack(*room, snapshot)?, &mut wake)?;
                }
                RoomChange::Crash(crash) => {
                    self.crashes.insert(room_key(*room, crash.tick.0), &*encode(crash))?;
                    if self.crashes.len()? > CRASHES as u64 {
                        self.crashes.pop_first()?;
                    }
                }
            }
        }
        for (at, key, row) in &commit.rows {
            let key = encode(key);
            let old = match row {
                Some(row) => self.rows.insert(&*key, &*encode(row))?,
                None => self.rows.remove(&*key)?,
            };
            wake.undo.push((*at, key, old.map(|old| old.value().to_vec())));
        }
        self.add_wake(key, wake)
    }

    pub(crate) fn add_snapshot(&mut self, at: HostTick, packed: &Packed, wake: &mut Wake) -> Done {
        let key = room_key(packed.room, packed.tick.0);
        if self.snapshots.0.get(key)?.is_none() {
            self.pieces.add(packed, self.bytes)?;
            self.snapshots.put(key, &[&at.0.to_le_bytes(), &*packed.value].concat(), self.bytes)?;
            wake.rooms.push(packed.room);
        }
        Ok(())
    }

    /// A checkpoint has the same key as the commit before it.
    pub(crate) fn add_wake(&mut self, key: u64, new: Wake) -> Done {
        if new.rooms.is_empty() && new.undo.is_empty() {
            return Ok(());
        }
        let mut wake: Wake =
            self.wakes.0.get(key)?.map_or(Ok(Wake::default()), |it| decode(it.value()))?;
        wake.rooms.extend(new.rooms);
        wake.undo.extend(new.undo);
        self.wakes.put(key, &encode(&wake), self.bytes)
    }

    /// Drops all that is not needed to make the rooms as they were at `horizon`, and since. That takes
    /// the log from `log_from` on.
    pub(crate) fn trim(&mut self, horizon: HostTick, log_from: HostTick) -> Done {
        let mut rooms = BTreeSet::new();
        for entry in self.wakes.0.range(..=horizon.0)? {
            rooms.extend(decode::<Wake>(entry?.1.value())?.rooms);
        }
        rooms.into_iter().try_for_each(|room| self.trim_room(room, horizon))?;
        self.wakes.remove(0..horizon.0 + 1, self.bytes)?;
        self.log.remove(0..log_from.0, self.bytes)
    }

    fn trim_room(&mut self, room: RoomId, horizon: HostTick) -> Done {
        let record =
            self.rooms.0.get(room.0)?.map(|it| decode::<RoomRecord>(it.value())).transpose()?;
        let (start, mut end) = room_keys(room).into_inner();
        if record.is_none_or(|it| it.closed.is_some_and(|closed| closed <= horizon)) {
            self.rooms.remove(room.0..room.0 + 1, self.bytes)?;
            self.pieces.remove_room(room, self.bytes)?;
        } else {
            let (keys, mut older) = (start..=std::mem::replace(&mut end, start), Vec::new());
            for entry in self.snapshots.0.range(keys)? {
                let (key, value) = entry?;
                let (at, value) = split_snapshot(value.value());
                if at > horizon {
                    break;
                }
                self.pieces.remove(room, &older, value, self.bytes)?;
                (end, older) = (key.value(), value.to_vec());
            }
        }
        self.crashes.retain_in(start..end, |_, _| false)?;
        self.snapshots.remove(start..end, self.bytes)
    }
}
