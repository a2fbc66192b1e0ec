//! `tape WORLD_FILE` writes its tape to standard output.

use std::io::Write;
use std::path::PathBuf;

use mordant_host::Recording;
use mordant_protocol::{TickRecord, pack_snapshot};

fn main() -> anyhow::Result<()> {
    wildfire::game().register();
    let recording =
        Recording::open(&PathBuf::from(std::env::args_os().nth(1).unwrap_or_default()))?;
    let world = recording.world_at(recording.first_tick())?;
    let start = pack_snapshot(&world.snapshot(), world.hash());
    let mut tape = [&(start.len() as u32).to_le_bytes(), &start[..]].concat();
    for record in recording.ticks_after(recording.first_tick()) {
        let record = record?;
        TickRecord::write(&record.inputs, record.hash, &mut tape);
    }
    Ok(std::io::stdout().write_all(&tape)?)
}
