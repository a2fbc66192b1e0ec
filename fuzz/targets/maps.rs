//! Grids and Tiled maps.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The tiles of the largest map, whose size is checked.
    mordant_fuzz::allow_megabytes(256);
    if let Ok(map) = mordant_host::read_map(&mordant_fuzz::file("map", bytes)) {
        assert!(map.walkable() > 0);
    }
});
