//! Replays a tape with `mordant-sim` alone, so that it builds for any architecture. A tape is a
//! four-byte little-endian size, a packed snapshot of that size, and then ticks.
//! `examples/tape.rs` makes one from a world file.

use std::sync::Mutex;

use mordant_protocol::{TickRecord, unpack_snapshot};
use mordant_sim::World;

/// Gives the last hash.
///
/// # Panics
///
/// If the tape is malformed, or a tick gives another hash than the one on it.
pub fn replay(tape: &[u8]) -> u64 {
    wildfire::game().register();
    let (size, rest) = tape.split_first_chunk().expect("a size");
    let (start, mut ticks) = rest.split_at(u32::from_le_bytes(*size) as usize);
    let (snapshot, _) = unpack_snapshot(start, usize::MAX).expect("a snapshot");
    let mut world = World::restore(&snapshot).expect("a world");
    while !ticks.is_empty() {
        let record = TickRecord::read(&mut ticks).expect("a tick");
        world.tick(&record.inputs);
        assert!(record.agrees_with(&world), "at tick {}", world.current_tick());
    }
    world.hash().whole()
}

static TAPE: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// For WebAssembly, which has no files: adds a byte to the tape.
#[unsafe(no_mangle)]
pub extern "C" fn tape_push(byte: u8) {
    TAPE.lock().expect("there is one thread").push(byte);
}

/// Replays the tape that was pushed.
#[unsafe(no_mangle)]
pub extern "C" fn tape_replay() -> u64 {
    replay(&TAPE.lock().expect("there is one thread"))
}
