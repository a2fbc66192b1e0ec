//! `mordant replay`

use anyhow::{Result, bail};
use mordant_host::{Recording, Replayed, ScriptLog};
use mordant_sim::Tick;

use crate::{args, logging, report};

pub(crate) fn run(args: &args::Replay) -> Result<()> {
    logging::start(std::io::stderr);
    let mut log = ScriptLog::default();
    let recording = Recording::open(&args.file)?;
    let to = args.to.map_or(recording.last_tick(), Tick);
    let from = if args.dump { to } else { recording.first_tick() };
    let bar = report::progress(to.0);
    let replayed = recording.replay(from, to, |world| {
        log.hear(world);
        bar.set_position(world.current_tick().0);
    });
    bar.finish_and_clear();
    let Replayed { world, diverged_at, .. } = replayed?;

    let (tick, hash) = (world.current_tick(), world.hash().to_string());
    if args.dump {
        report::print(serde_json::to_string(&world.snapshot())?)?;
    } else if args.json {
        report::print(
            serde_json::json!({"ticks": tick, "hash": hash, "diverged_at": diverged_at}),
        )?;
    } else if diverged_at.is_none() {
        report::print(format_args!("ticks {from} to {tick} replay exactly, to hash {hash}"))?;
    }
    if let Some(tick) = diverged_at {
        bail!("{} diverges at tick {tick}: its hash is not the one recorded", args.file.display());
    }
    Ok(())
}
