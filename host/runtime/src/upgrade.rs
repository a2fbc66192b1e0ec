//! Taking a stored world to the newest rules. It is rehearsed on clones, before anything is written.

use std::collections::BTreeMap;

use mordant_core::Crash;
use mordant_sim::{Event, Input, RULES_VERSION, Script, ScriptError, Tick, World};
use mordant_store::{Recording, script_of};
use tracing::{info, warn};

use crate::error::HostError;

/// The stored ticks that are run again, which end where someone last played; and how far back that
/// is looked for: more than a day, at the usual rate.
const STORED_TICKS: u64 = 1200;
const SEARCHED_TICKS: u64 = 2_000_000;

/// The ticks that are run on from the present, with no input.
const IDLE_TICKS: usize = 100;

/// Makes `inputs`, those of a world's next tick, start with its upgrade, if it needs one. Unless
/// `force` is set, a hook that fails under the new rules and not under the old is an error.
pub(crate) fn prepare(
    world: &World,
    inputs: &mut Vec<Input>,
    recording: Option<&Recording>,
    force: bool,
) -> Result<(), HostError> {
    let from = world.rules_version();
    if from == RULES_VERSION {
        return Ok(());
    }
    let as_it_was: Vec<_> = inputs.iter().filter(|it| script_of(it).is_none()).cloned().collect();
    let script = take_script(world, inputs);
    inputs.insert(0, Input::Upgrade { rules: RULES_VERSION, script });

    let (mut old, mut new) = (Trial::of(world), Trial::of(world));
    old.tick(&as_it_was)?;
    if let Some(error) = new.tick(inputs)? {
        return Err(HostError::ScriptOutdated { from, error: error.into() });
    }
    for _ in 0..IDLE_TICKS {
        old.tick(&[])?;
        new.tick(&[])?;
    }
    if let Some((recording, script)) = recording.zip(new.world.script().cloned()) {
        rehearse_stored(recording, script, &mut old, &mut new)?;
    }
    let mut newly =
        Vec::from_iter(new.failures.into_values().filter(|it| !old.has_failed_like(it)));
    newly.dedup_by(|a, b| (a.error.hook, &a.line) == (b.error.hook, &b.line));
    for Failure { error, .. } in newly {
        if !force {
            return Err(HostError::HookNewlyFails { from, error: error.into() });
        }
        warn!("under rules {RULES_VERSION}, {error}");
    }
    info!("the world goes from rules {from} to rules {RULES_VERSION}");
    Ok(())
}

/// The script that the upgrade carries, in place of a reload. One that takes in an edited map is
/// reloaded after that map, unless the old one no longer loads.
fn take_script(world: &World, inputs: &mut Vec<Input>) -> Option<Script> {
    let place = inputs.iter().rposition(|input| script_of(input).is_some())?;
    let script = script_of(&inputs[place]).cloned();
    if inputs.iter().any(|input| matches!(input, Input::Remap(_)))
        && world.clone().upgrade().is_ok()
    {
        return None;
    }
    inputs.remove(place);
    script
}

/// Runs the latest play again: as it was, and under the new rules with `script` throughout.
fn rehearse_stored(
    recording: &Recording,
    script: Script,
    old: &mut Trial,
    new: &mut Trial,
) -> Result<(), HostError> {
    let is_play = |input: &Input| {
        matches!(input, Input::Command { .. } | Input::Join(_) | Input::Operator(_))
    };
    let end = recording.last_tick_with(SEARCHED_TICKS, is_play)?.unwrap_or(recording.last_tick());
    let start = Tick(end.0.saturating_sub(STORED_TICKS)).max(recording.first_tick());
    old.world = recording.world_at(start)?;
    new.world = old.world.clone();
    let mut upgrade = Some(Input::Upgrade { rules: RULES_VERSION, script: Some(script) });
    for record in recording.ticks_after(start).take(end.0.saturating_sub(start.0) as usize) {
        let inputs = record?.inputs;
        old.tick(&inputs)?;
        let inputs = inputs.into_iter().filter(|input| script_of(input).is_none());
        if new.tick(&Vec::from_iter(upgrade.take().into_iter().chain(inputs)))?.is_some() {
            break;
        }
    }
    Ok(())
}

struct Failure {
    error: ScriptError,
    /// The text of its line, which outlasts edits elsewhere in the script.
    line: String,
}

fn gist(error: &ScriptError) -> &str {
    let start = error.message.split(|sign: char| sign.is_ascii_digit()).next();
    start.filter(|start| !start.is_empty()).unwrap_or(&error.message)
}

/// A clone of a world, and how its hooks have failed.
struct Trial {
    world: World,
    /// By hook, line and message.
    failures: BTreeMap<(Option<&'static str>, String, String), Failure>,
}

impl Trial {
    fn of(world: &World) -> Self {
        Self { world: world.clone(), failures: BTreeMap::new() }
    }

    /// At the same line, or with the same words up to the first number: a message may name another
    /// unit by now, and a hook that ran out of operations may get further before it does so again.
    fn has_failed_like(&self, Failure { error, line }: &Failure) -> bool {
        let mut same_hook = self.failures.values().filter(|it| it.error.hook == error.hook);
        same_hook.any(|it| it.line == *line || gist(&it.error) == gist(error))
    }

    /// Gives the reason, if the inputs start with an upgrade that is refused.
    fn tick(&mut self, inputs: &[Input]) -> Result<Option<ScriptError>, Crash> {
        Crash::catch(&mut self.world, inputs)?;
        let mut last = None;
        for event in self.world.events() {
            match event {
                Event::ScriptFailed(error) => {
                    let source = self.world.script().and_then(|script| script.file(&error.file));
                    let line =
                        source.and_then(|it| it.lines().nth(error.line.checked_sub(1)? as usize));
                    let line = line.unwrap_or_default().trim().to_owned();
                    self.failures
                        .entry((error.hook, line.clone(), error.message.clone()))
                        .or_insert_with(|| Failure { error: ScriptError::clone(error), line });
                    last = Some(error);
                }
                Event::Refused { input: 0, .. } if matches!(inputs[0], Input::Upgrade { .. }) => {
                    return Ok(last.map(|error| ScriptError::clone(error)));
                }
                _ => {}
            }
        }
        Ok(None)
    }
}
