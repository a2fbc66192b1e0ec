//! The tables of a world file, and the bytes in them.
//!
//! Keys and values are integers and bytes alone, which redb has stored the same way in every
//! version.

use mordant_sim::{Snapshot, WorldHash};
use redb::{Builder, ConcurrencyMode, TableDefinition};

use super::{Cause, ticks};
use crate::TickRecord;

pub(super) const VERSION: u64 = 1;

pub(super) const ABOUT: TableDefinition<'_, &[u8], u64> = TableDefinition::new("mordant");
pub(super) const FORMAT_KEY: &[u8] = b"format";
pub(super) const RULES_KEY: &[u8] = b"rules";
pub(super) const ORIGIN_KEY: &[u8] = b"origin";

/// By tick.
pub(super) const SNAPSHOTS: TableDefinition<'_, u64, &[u8]> = TableDefinition::new("snapshots");

/// Runs of ticks, by the last tick of each.
pub(super) const TICKS: TableDefinition<'_, u64, &[u8]> = TableDefinition::new("ticks");

/// redb's default is a gigabyte, and the file is read and written from one end to the other.
const CACHE_BYTES: usize = 16 << 20;

/// LZ4 cannot expand its input by more than this.
const MOST_EXPANSION: usize = 255;

/// What last wrote a world file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// People have played in it, so it cannot be made again.
    Serve = 0,
    /// Bots alone, from a seed.
    Soak = 1,
}

/// Other processes may read the file while a host writes it.
pub(super) fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(ConcurrencyMode::SingleWriter);
    builder
}

pub(super) fn pack_ticks(run: &[TickRecord]) -> Vec<u8> {
    lz4_flex::compress_prepend_size(&ticks::encode(run))
}

pub(super) fn unpack_ticks(bytes: &[u8]) -> Result<Vec<TickRecord>, Cause> {
    ticks::decode(&inflate(bytes)?).map_err(unreadable)
}

pub(super) fn pack_snapshot(snapshot: &Snapshot, hash: WorldHash) -> Vec<u8> {
    let mut bytes = postcard::to_stdvec(&hash).expect("a hash serialises");
    bytes.extend(lz4_flex::compress_prepend_size(&snapshot.encode()));
    bytes
}

pub(super) fn unpack_snapshot(bytes: &[u8]) -> Result<(Snapshot, WorldHash), Cause> {
    let (hash, rest) = postcard::take_from_bytes(bytes).map_err(unreadable)?;
    Ok((Snapshot::decode(&inflate(rest)?)?, hash))
}

fn inflate(bytes: &[u8]) -> Result<Vec<u8>, Cause> {
    let (size, packed) = lz4_flex::block::uncompressed_size(bytes).map_err(unreadable)?;
    if size > packed.len().saturating_mul(MOST_EXPANSION) {
        return Err(unreadable("its declared size is impossible"));
    }
    lz4_flex::decompress(packed, size).map_err(unreadable)
}

fn unreadable(error: impl std::fmt::Display) -> Cause {
    Cause::Damaged(format!("a record cannot be read: {error}"))
}
