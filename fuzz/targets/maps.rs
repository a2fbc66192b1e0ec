//! Grids and Tiled maps.
#![no_main]

use std::sync::LazyLock;

use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The tiles of the largest map, whose size is checked.
    mordant_fuzz::allow_megabytes(256);
    let path = FOLDER.path().join(if bytes.starts_with(b"<") { "a.tmx" } else { "a.map" });
    std::fs::write(&path, bytes).unwrap();
    if let Ok(map) = mordant_host::read_map(&path) {
        assert!(map.walkable() > 0);
    }
});
