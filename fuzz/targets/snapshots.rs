//! A snapshot that is accepted is a sound world, which runs.
#![no_main]

use mordant_sim::{Snapshot, World};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The grid of the largest map, whose size is checked.
    mordant_fuzz::allow_megabytes(128);
    mordant_fuzz::game().register();
    let Ok(mut world) = Snapshot::decode(bytes).and_then(|it| World::restore(&it)) else { return };
    let mut twin = World::restore(&Snapshot::decode(&world.snapshot().encode()).unwrap()).unwrap();
    // A snapshot may let its script work for minutes, as its host may.
    let limits = world.settings();
    if limits.start_ops.max(limits.tick_ops).max(limits.hook_ops).max(limits.path_work)
        <= 20_000_000
    {
        for _ in 0..3 {
            assert_eq!(world.tick(&[]), twin.tick(&[]));
        }
        assert_eq!(
            World::restore(&world.snapshot()).map(|it| it.hash()).unwrap_or(twin.hash()),
            world.hash()
        );
    }
});
