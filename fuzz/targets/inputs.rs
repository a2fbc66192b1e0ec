//! Any inputs leave a world sound, and the same as one that is restored first.
#![no_main]

use mordant_protocol::TickRecord;
use mordant_sim::World;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(128);
    let Some((&kind, mut tokens)) = bytes.split_first() else { return };
    let mut world = mordant_fuzz::world(kind & 1 == 1);
    while let Some(record) = TickRecord::read(&mut tokens) {
        let mut twin = World::restore(&world.snapshot()).unwrap();
        assert_eq!(twin.hash(), world.hash());
        assert_eq!(twin.tick(&record.inputs), world.tick(&record.inputs));
        assert_eq!(twin.hash(), world.hash());
    }
    world.audit().unwrap();
});
