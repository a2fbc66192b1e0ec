//! A large snapshot is stored in pieces, and shares those that have not changed with the one before.
//!
//! The cuts follow from the content, so a record that grows moves none but the nearest. They are no part
//! of the format. A piece is in an unbroken row of one room's snapshots, so it goes with the last of those.

use std::collections::BTreeSet;
use std::ops::Range;

use fastcdc::v2020::FastCDC;
use mordant_core::RoomId;
use mordant_protocol::{pack, unpack, unpack_snapshot};
use mordant_sim::{Snapshot, Tick, WorldHash};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::Cause;
use crate::format::{self, encode, room_key};
use crate::reader::Reader;

/// A snapshot of up to this size is stored whole.
const WHOLE_BYTES: usize = 64 << 10;

/// The least, the usual and the most in a piece, before it is packed.
const PIECE_BYTES: [u32; 3] = [2 << 10, 8 << 10, 32 << 10];

/// It stands in place of a packed snapshot's size, before a list of pieces.
const IN_PIECES: [u8; 4] = [0; 4];

/// What a room's next snapshot can share.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct LastPieces {
    /// No snapshot has had a piece with this number, or a higher.
    next: u64,
    /// Half of each one's SHA-256, and its number. With a weaker hash, a player could pass off one
    /// piece as another.
    pieces: BTreeSet<([u8; 16], u64)>,
}

/// A snapshot, ready to be stored.
#[derive(Debug)]
pub(crate) struct Packed {
    pub(crate) room: RoomId,
    pub(crate) tick: Tick,
    pub(crate) rules: u32,
    pub(crate) tick_rate: u16,
    pub(crate) unix_time: Option<u64>,
    /// Its hash, and then itself or the list of its pieces.
    pub(crate) value: Vec<u8>,
    /// The pieces that the file does not have yet, by their numbers.
    pub(crate) new_pieces: Vec<(u64, Vec<u8>)>,
    /// Its room's new [`LastPieces`], encoded, if it has ever had any.
    pub(crate) last_pieces: Option<Vec<u8>>,
}

impl Packed {
    pub(crate) fn new(
        room: RoomId,
        (snapshot, hash): &(Snapshot, WorldHash),
        mut last: LastPieces,
    ) -> Self {
        let (bytes, mut value, mut new_pieces) = (snapshot.encode(), encode(hash), Vec::new());
        let mut own = LastPieces { next: last.next, pieces: BTreeSet::new() };
        // Under rules 1 a file is of format 1, which has no pieces.
        if bytes.len() <= WHOLE_BYTES || snapshot.rules_version() == 1 {
            value.extend(pack(&bytes));
        } else {
            let ([least, usual, most], mut runs) = (PIECE_BYTES, Vec::<Range<u64>>::new());
            for cut in FastCDC::new(&bytes, least, usual, most) {
                let piece = &bytes[cut.offset..][..cut.length];
                let name = *Sha256::digest(piece).first_chunk().expect("it has 32 bytes");
                let same = last.pieces.extract_if((name, 0)..(name, u64::MAX), |_| true).next();
                let (_, number) = same.unwrap_or_else(|| {
                    new_pieces.push((own.next, pack(piece)));
                    own.next += 1;
                    (name, own.next - 1)
                });
                own.pieces.insert((name, number));
                match runs.last_mut().filter(|run| run.end == number) {
                    Some(run) => run.end += 1,
                    None => runs.push(number..number + 1),
                }
            }
            value.extend(IN_PIECES);
            value.extend(encode(&runs));
        }
        Self {
            room,
            tick: snapshot.tick(),
            rules: snapshot.rules_version(),
            tick_rate: snapshot.settings().tick_rate,
            unix_time: snapshot.unix_time(),
            value,
            new_pieces,
            last_pieces: (own.next > 0).then(|| encode(&own)),
        }
    }
}

/// The hash of a stored snapshot and the numbers of its pieces, unless it is whole.
pub(crate) fn list_of(value: &[u8]) -> Option<(WorldHash, Vec<Range<u64>>)> {
    let (hash, rest) = postcard::take_from_bytes(value).ok()?;
    Some((hash, postcard::from_bytes(rest.strip_prefix(&IN_PIECES)?).ok()?))
}

/// The numbers in `runs` that are in none of the runs of `kept`.
pub(crate) fn without(runs: &[Range<u64>], kept: &mut [Range<u64>]) -> Vec<Range<u64>> {
    kept.sort_unstable_by_key(|run| run.start);
    let mut rest = Vec::new();
    for Range { mut start, end } in runs.iter().cloned() {
        let first = kept.partition_point(|it| it.end <= start);
        for kept in kept[first..].iter().take_while(|it| it.start < end) {
            rest.push(start..kept.start);
            start = kept.end;
        }
        rest.push(start..end);
    }
    rest.retain(|run| !run.is_empty());
    rest
}

/// A stored snapshot with all its pieces, which can be decoded on any thread.
pub(crate) enum Gathered {
    Whole(Vec<u8>),
    Joined(WorldHash, Vec<u8>),
}

impl Gathered {
    /// From the value of a room's snapshot at a tick.
    pub(crate) fn read(
        reader: &Reader,
        room: RoomId,
        tick: Tick,
        value: &[u8],
    ) -> Result<Self, Cause> {
        let Some((hash, runs)) = list_of(value) else { return Ok(Self::Whole(value.to_vec())) };
        let damaged = || Cause::Damaged(format!("the snapshot of tick {tick} lacks a piece"));
        let (mut bytes, mut seen) = (Vec::new(), BTreeSet::new());
        for run in runs {
            let keys = room_key(room, run.start)..room_key(room, run.end);
            let count = reader.each_in(format::PIECES, keys, |key, packed| {
                // None is there twice, so that a small file cannot describe a vast snapshot.
                let piece = unpack(packed, usize::MAX).filter(|_| seen.insert(key));
                piece.map(|piece| bytes.extend(piece)).ok_or_else(damaged)
            })?;
            if run.start.checked_add(count) != Some(run.end) {
                // A host may have dropped the snapshot meanwhile.
                let is_there = match room {
                    RoomId::FIRST => reader.has(format::SNAPSHOTS, tick.0)?,
                    _ => reader.has(format::ROOM_SNAPSHOTS, room_key(room, tick.0))?,
                };
                return Err(if is_there { damaged() } else { Cause::Dropped(tick) });
            }
        }
        Ok(Self::Joined(hash, bytes))
    }

    /// The same, from an entry of [`format::ROOM_SNAPSHOTS`].
    pub(crate) fn of_room(reader: &Reader, key: u128, value: &[u8]) -> Result<Self, Cause> {
        let (room, tick) = (RoomId((key >> 64) as u64), Tick(key as u64));
        Self::read(reader, room, tick, format::split_snapshot(value).1)
    }

    pub(crate) fn decode(&self) -> Result<(Snapshot, WorldHash), Cause> {
        Ok(match self {
            Self::Whole(value) => unpack_snapshot(value, usize::MAX)?,
            Self::Joined(hash, bytes) => (Snapshot::decode(bytes)?, *hash),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_kept_is_left_out() {
        let rest = super::without(&[20..30, 0..10, 40..41], &mut [28..41, 3..5, 0..1, 12..22]);
        assert_eq!(rest, [22..28, 1..3, 5..10]);
    }
}
