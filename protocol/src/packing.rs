//! Compression, for a world file and for a replica.

use mordant_sim::{Snapshot, SnapshotError, WorldHash};

/// LZ4 cannot expand its input by more than this.
const MOST_EXPANSION: usize = 255;

/// A four-byte little-endian size, and then an LZ4 block.
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    lz4_flex::compress_prepend_size(bytes)
}

/// Reads what [`pack`] wrote, unless it is malformed or holds more than `most_bytes`.
pub fn unpack(bytes: &[u8], most_bytes: usize) -> Option<Vec<u8>> {
    let (size, packed) = lz4_flex::block::uncompressed_size(bytes).ok()?;
    let is_possible = size <= packed.len().saturating_mul(MOST_EXPANSION).min(most_bytes);
    is_possible.then(|| lz4_flex::decompress(packed, size).ok())?
}

/// The hash, and then the packed snapshot.
pub fn pack_snapshot(snapshot: &Snapshot, hash: WorldHash) -> Vec<u8> {
    let mut bytes = Vec::new();
    crate::fields::put(&mut bytes, &hash);
    bytes.extend(pack(&snapshot.encode()));
    bytes
}

/// Reads what [`pack_snapshot`] wrote. The bytes need not be trusted.
pub fn unpack_snapshot(
    mut bytes: &[u8],
    most_bytes: usize,
) -> Result<(Snapshot, WorldHash), SnapshotError> {
    let parts = crate::fields::take(&mut bytes).zip(unpack(bytes, most_bytes));
    let (hash, bytes) =
        parts.ok_or_else(|| SnapshotError::Invalid("it cannot be unpacked".into()))?;
    Ok((Snapshot::decode(&bytes)?, hash))
}
