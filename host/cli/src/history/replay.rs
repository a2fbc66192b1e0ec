//! `mordant replay`

use anyhow::{Result, bail, ensure};
use mordant_core::{Crash, ScriptLog};
use mordant_sim::{Tick, World};
use mordant_store::{Moment, Replayed};
use serde_json::json;
use tracing::warn;

use super::open::open;
use super::playback::WhatIf;
use super::{bisect, journey, what_if};
use crate::{args, logging, output};

pub(crate) fn run(args: &args::Replay) -> Result<()> {
    logging::start(std::io::stderr);
    let follows = args.follow.is_some() || args.key.is_some();
    let modes = [args.dump, follows, args.bisect.is_some(), args.crash];
    let modes = modes.into_iter().filter(|is_on| *is_on).count();
    ensure!(modes <= 1, "--dump, --follow, --bisect and --crash do not go together");
    ensure!(!args.crash || args.script.is_none(), "--script and --crash do not go together");
    let has_own_start = args.dump && args.script.is_none() || args.crash;
    ensure!(
        args.from.is_none() || !has_own_start,
        "--from does not go with --crash, nor with --dump unless there is a --script"
    );
    let is_whole = modes == 0 && args.from.is_none();
    let mut recording = open(&args.file, args.room.as_deref())?;
    let mut elsewhere = if args.room.is_none() { recording.other_crashes()? } else { Vec::new() };
    if let Some((room, _)) = elsewhere.pop_if(|_| args.crash) {
        recording = recording.room(&room)?;
    }
    let others = if args.room.is_none() { recording.rooms().len() - 1 } else { 0 };
    let mut crash = recording.crashes()?.pop();
    let (from, to) = (args.from.unwrap_or(Moment::Start), args.to.unwrap_or(Moment::End));
    let (from, to) = match (&crash, args.crash) {
        (Some(crash), true) => (Tick(0), Tick(crash.tick.0 - 1)),
        (None, true) => bail!("{} has no crash record", args.file.display()),
        _ if has_own_start => (Tick(0), recording.find(to)?),
        _ => recording.find_span(from, to)?,
    };
    let from = if has_own_start { to } else { from };
    ensure!(from <= to, "--from is tick {from}, which is after --to, tick {to}");
    let what_if = args.script.as_deref().map(|path| {
        WhatIf::read(path, args.from.map(|_| recording.host_tick_of(from)).transpose()?)
    });
    let (what_if, has_rooms) = (what_if.transpose()?, others > 0);
    if has_rooms && args.dump {
        warn!(
            "this is the first room: give --room for one of the other {others}, which `info` lists"
        );
    }
    if follows {
        return journey::print(recording, args, (from, to), what_if.as_ref(), has_rooms);
    } else if let Some(expression) = &args.bisect {
        let search = bisect::Search { expression, what_if: what_if.as_ref(), as_json: args.json };
        return search.run(recording, (from, to), has_rooms);
    } else if let Some(what_if) = &what_if {
        return match args.dump {
            true => what_if::dump(&recording, what_if, to),
            false => what_if::run(recording, what_if, to, has_rooms, args.json),
        };
    }

    let (mut log, bar) = (ScriptLog::default(), output::progress(to.0));
    let replayed = recording.replay(from, to, |world| {
        if world.current_tick() >= from {
            log.hear(world);
        }
        bar.set_position(world.current_tick().0);
    });
    let others = if is_whole && args.to.is_none() { others } else { 0 };
    let replayed = replayed.and_then(|it| {
        if others > 0 {
            recording.replay_others(|world| log.hear(world)).map(|()| it)
        } else {
            Ok(it)
        }
    });
    bar.finish_and_clear();
    let Replayed { mut world, diverged_at, .. } = replayed?;

    let (tick, hash) = (world.current_tick(), world.hash().to_string());
    if args.dump {
        output::print(serde_json::to_string(&world.snapshot())?)?;
    }
    let is_asked_for = args.crash || args.to.is_none() && !args.dump;
    let next =
        crash.take_if(|crash| crash.tick.0 == tick.0 + 1 && is_asked_for && diverged_at.is_none());
    let again = next.as_ref().and_then(|crash| run_again(&mut world, crash));
    if args.json && !args.dump {
        let crash = next.map(
            |it| json!({"tick": it.tick, "message": it.message, "reproduced": again.is_some()}),
        );
        output::print(
            json!({"ticks": tick, "hash": hash, "diverged_at": diverged_at, "crash": crash, "rooms": others + 1}),
        )?;
    } else if diverged_at.is_none() && !args.dump {
        let more =
            if others > 0 { format!(", and so do {others} more rooms") } else { String::new() };
        output::print(format_args!("ticks {from} to {tick} replay exactly, to hash {hash}{more}"))?;
    }
    if let Some(tick) = diverged_at {
        bail!("{} diverges at tick {tick}: its hash is not the one recorded", args.file.display());
    }
    if let Some(crash) = elsewhere.pop().map(|it| it.1).or(crash).filter(|_| is_whole) {
        warn!("once {crash}; --crash runs that again");
    }
    again.map_or(Ok(()), |crash| bail!("as it did in the host, {crash}"))
}

fn run_again(world: &mut World, crash: &Crash) -> Option<Crash> {
    let again = Crash::catch(world, &crash.inputs).err();
    if again.is_none() {
        warn!("in the host, {crash}; in this build it does not");
    }
    again
}
