//! `mordant replay --script`: the same inputs, under another script.

use std::path::Path;

use anyhow::{Result, bail};
use mordant_core::ScriptLog;
use mordant_sim::{Tick, World};
use mordant_store::Recording;
use serde_json::json;

use super::line::stamp;
use super::playback::{Playback, WhatIf};
use super::span::HostSpan;
use crate::output;

pub(super) fn dump(recording: &Recording, what_if: &WhatIf, to: Tick) -> Result<()> {
    let (mut other, mut log) = (what_if.play(recording, to)?, ScriptLog::default());
    while other.step()?.is_some() {
        log.hear(&other.world);
    }
    output::print(serde_json::to_string(&other.world.snapshot())?)
}

/// With `has_rooms`, each is tried in turn, until one differs.
pub(super) fn run(
    mut recording: Recording,
    what_if: &WhatIf,
    to: Tick,
    has_rooms: bool,
    json: bool,
) -> Result<()> {
    let (mut found, mut same) = (compare(&recording, what_if, to)?, 0);
    let span = HostSpan::of(&recording, (to, to))?;
    for room in recording.rooms().iter().skip(1).filter(|_| has_rooms) {
        if found.differs() {
            break;
        }
        recording.enter(room.id)?;
        let other = compare(&recording, what_if, span.within(&recording)?.1)?;
        (found, same) = (if other.differs() { other } else { found }, same + 1);
    }
    report(&found, same, &what_if.path, json)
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

fn compare(recording: &Recording, what_if: &WhatIf, to: Tick) -> Result<Comparison> {
    let from = what_if.start(recording, to)?;
    let (mut real, mut other) =
        (Playback::new(recording, (from, to))?, what_if.play(recording, to)?);
    let mut log = ScriptLog::default();
    while real.world.hash().game == other.world.hash().game && real.step()?.is_some() {
        other.step()?;
        log.hear(&other.world);
    }
    Ok(Comparison { real: real.world, other: other.world, from })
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
