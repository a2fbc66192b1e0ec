//! `mordant replay --script`: the same inputs, under another script.

use std::path::Path;

use anyhow::{Context, Result, bail};
use mordant_core::{Crash, ScriptLog};
use mordant_runtime::ScriptFiles;
use mordant_sim::{Input, Script, Tick, World};
use mordant_store::{Mark, Recording, script_of, utc_text};
use serde_json::json;

use crate::output;

/// A world's tick, with its time if it has one.
fn stamp(world: &World) -> String {
    let time = world.unix_time().map(|utc_s| format!(" ({} UTC)", utc_text(utc_s)));
    format!("tick {}{}", world.current_tick(), time.unwrap_or_default())
}

/// With `has_rooms`, each is tried in turn, until one differs.
pub(super) fn run(
    mut recording: Recording,
    path: &Path,
    to: Tick,
    has_rooms: bool,
    json: bool,
) -> Result<()> {
    let script = ScriptFiles::read(path).load()?;
    let (mut found, mut same) = (compare(&recording, &script, to)?, 0);
    for room in recording.rooms().iter().skip(1).filter(|_| has_rooms) {
        if found.differs() {
            break;
        }
        recording.enter(room.id)?;
        let other = compare(&recording, &script, recording.last_tick())?;
        (found, same) = (if other.differs() { other } else { found }, same + 1);
    }
    report(&found, same, path, json)
}

/// One room as it was and as it would have been, where they part or end.
struct Comparison {
    real: World,
    other: World,
    from: Tick,
}

impl Comparison {
    fn differs(&self) -> bool {
        self.real.hash().game != self.other.hash().game
    }
}

fn compare(recording: &Recording, script: &Script, to: Tick) -> Result<Comparison> {
    let is_reload = |(tick, mark): &(Tick, Mark)| {
        *mark == Mark::Reload && *tick > recording.first_tick() && *tick <= to
    };
    let reload = recording.marks().iter().copied().rfind(is_reload).map(|(tick, _)| tick);
    let mut real =
        recording.world_at(reload.map_or(recording.first_tick(), |it| Tick(it.0 - 1)))?;
    let from = reload.unwrap_or(real.current_tick());
    let mut other = World::restore(&match reload {
        Some(_) => real.snapshot(),
        None => real.snapshot().with_script(script.clone()),
    })?;

    let (mut log, bar) = (ScriptLog::default(), output::progress(to.0));
    let mut records = recording.ticks_after(real.current_tick());
    while real.current_tick() < to && real.hash().game == other.hash().game {
        let mut record = records.next().context("a tick is missing")??;
        Crash::catch(&mut real, &record.inputs)?;
        if !record.agrees_with(&real) {
            bail!(
                "{} does not replay as it is: it diverges at tick {}",
                recording.path().display(),
                real.current_tick()
            );
        }
        match record.inputs.iter_mut().rfind(|input| script_of(input).is_some()) {
            Some(Input::Upgrade { script: carried, .. }) => *carried = Some(script.clone()),
            Some(reload) => *reload = Input::Reload(script.clone()),
            None => {}
        }
        Crash::catch(&mut other, &record.inputs)?;
        log.hear(&other);
        bar.set_position(real.current_tick().0);
    }
    bar.finish_and_clear();
    Ok(Comparison { real, other, from })
}

/// So many `more` rooms were tried after the first.
fn report(found: &Comparison, more: usize, path: &Path, json: bool) -> Result<()> {
    let (Comparison { real, other, from }, differs) = (found, found.differs());
    let (tick, room) = (real.current_tick(), real.room().map(|it| &*it.name));
    let difference = differs.then(|| real.snapshot().first_difference(&other.snapshot())).flatten();
    if json {
        let (hash, diverged_at) = (other.hash().to_string(), differs.then_some(tick));
        output::print(json!({
            "ticks": tick, "hash": hash, "diverged_at": diverged_at, "from": from, "difference": difference,
            "room": room,
        }))?;
    } else if let Some(difference) = &difference {
        output::print(format_args!("{}: {difference} with {}", stamp(real), path.display()))?;
    } else if !differs {
        let more = if more > 0 { format!(", and so are {more} more rooms") } else { String::new() };
        output::print(format_args!(
            "with {} from tick {from}, the game is the same up to tick {tick}{more}",
            path.display()
        ))?;
    }
    if differs {
        let room = room.map(|name| format!(" of {name}")).unwrap_or_default();
        bail!(
            "with {} from tick {from}, the game first differs at tick {tick}{room}",
            path.display()
        );
    }
    Ok(())
}
