//! The tables of a world file, and the bytes in them.
//!
//! Keys and values are integers and bytes alone, which redb has stored the same way in every
//! version.

use mordant_protocol::{TickRecord, pack, unpack};
use mordant_sim::{Snapshot, WorldHash};
use redb::{Builder, ConcurrencyMode, TableDefinition};

use super::Cause;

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

pub(super) fn unpack_snapshot(bytes: &[u8]) -> Result<(Snapshot, WorldHash), Cause> {
    Ok(mordant_protocol::unpack_snapshot(bytes, usize::MAX)?)
}
