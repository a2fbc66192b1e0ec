//! What one transaction does to the pieces of snapshots.

use mordant_core::RoomId;
use mordant_sim::{Snapshot, WorldHash};
use redb::{ReadableTable, Table, WriteTransaction};

use crate::counted::{Counted, Done, decode};
use crate::format::{self, room_key};
use crate::pieces::{LastPieces, Packed, list_of, without};

/// Each method opens the tables only if it needs them, so that a file of format 1 never gets them.
#[derive(Clone, Copy)]
pub(crate) struct PieceTables<'a>(pub(crate) &'a WriteTransaction);

pub(crate) fn last_pieces(
    table: &impl ReadableTable<u64, &'static [u8]>,
    room: RoomId,
) -> Done<LastPieces> {
    table.get(room.0)?.map_or(Ok(LastPieces::default()), |it| decode(it.value()))
}

impl<'a> PieceTables<'a> {
    fn pieces(self) -> Done<Counted<'a, u128>> {
        Ok(Counted(self.0.open_table(format::PIECES)?))
    }

    fn last(self) -> Done<Table<'a, u64, &'static [u8]>> {
        Ok(self.0.open_table(format::LAST_PIECES)?)
    }

    /// Packs a snapshot here and now.
    pub(crate) fn pack(self, room: RoomId, snapshot: &(Snapshot, WorldHash)) -> Done<Packed> {
        let last = match snapshot.0.rules_version() {
            1 => LastPieces::default(),
            _ => last_pieces(&self.last()?, room)?,
        };
        Ok(Packed::new(room, snapshot, last))
    }

    /// Pieces may come ahead of their snapshot. If that never does, the next one's take their place.
    pub(crate) fn put(self, room: RoomId, pieces: &[(u64, Vec<u8>)], bytes: &mut u64) -> Done {
        if pieces.is_empty() {
            return Ok(());
        }
        let mut table = self.pieces()?;
        pieces.iter().try_for_each(|(number, it)| table.put(room_key(room, *number), it, bytes))
    }

    /// Stores all that goes with a snapshot's value.
    pub(crate) fn add(self, packed: &Packed, bytes: &mut u64) -> Done {
        self.put(packed.room, &packed.new_pieces, bytes)?;
        if let Some(last) = &packed.last_pieces {
            self.last()?.insert(packed.room.0, &**last)?;
        }
        Ok(())
    }

    /// Drops the pieces of a snapshot's value, but for those that the `next` has too.
    pub(crate) fn remove(self, room: RoomId, value: &[u8], next: &[u8], bytes: &mut u64) -> Done {
        let Some((_, runs)) = list_of(value) else { return Ok(()) };
        let (mut table, mut kept) = (self.pieces()?, list_of(next).map_or(Vec::new(), |it| it.1));
        without(&runs, &mut kept).into_iter().try_for_each(|run| {
            table.remove(room_key(room, run.start)..room_key(room, run.end), bytes)
        })
    }

    pub(crate) fn remove_room(self, room: RoomId, bytes: &mut u64) -> Done {
        self.last()?.remove(room.0)?;
        self.pieces()?.remove(room_key(room, 0)..room_key(room, u64::MAX), bytes)
    }
}
