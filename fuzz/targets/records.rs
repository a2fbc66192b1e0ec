//! The values in a world file's tables, and the types of a game in Rust.
#![no_main]

use mordant_core::{Account, Logged, RoomRecord, Row, RowKey};
use mordant_fuzz::Typed;
use mordant_host::Crash;
use mordant_protocol::{TickRecord, unpack, unpack_snapshot};
use mordant_sim::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(40);
    _ = unpack_snapshot(bytes, usize::MAX);
    _ = postcard::from_bytes::<Account>(bytes);
    _ = postcard::from_bytes::<Crash>(bytes);
    _ = postcard::from_bytes::<RoomRecord>(bytes);
    if let Ok((_, Row::Event(event))) = postcard::from_bytes::<(RowKey, Row)>(bytes) {
        event.data();
    }
    if let Ok(Ok(typed)) = postcard::from_bytes::<Value>(bytes).map(|it| it.read::<Typed>())
        && let Ok(value) = Value::of(&typed)
    {
        assert_eq!(value.read::<Typed>().unwrap(), typed);
    }
    Logged::read_all(bytes).for_each(drop);
    let unpacked = unpack(bytes, usize::MAX);
    let mut tokens = unpacked.as_deref().unwrap_or(bytes);
    while let Some(record) = TickRecord::read(&mut tokens) {
        let mut again = Vec::new();
        TickRecord::write(&record.inputs, record.hash, &mut again);
        assert_eq!(TickRecord::read(&mut &*again), Some(record));
    }
});
