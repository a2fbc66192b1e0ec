//! One room's ticks, run again: as they were, or under another script.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use mordant_core::{Crash, HostTick};
use mordant_protocol::TickRecord;
use mordant_runtime::ScriptFiles;
use mordant_sim::{Input, Script, Tick, World};
use mordant_store::{FileError, Mark, Recording, script_of};

use super::span::tick_by;
use crate::output;

/// Another script, and since when.
pub(super) struct WhatIf {
    pub(super) path: PathBuf,
    /// The second has one more blank line, as a reload closes menus only if its script differs.
    scripts: [Script; 2],
    from: Option<HostTick>,
}

impl WhatIf {
    pub(super) fn read(path: &Path, from: Option<HostTick>) -> Result<Self> {
        let script = ScriptFiles::read(path).load()?;
        let twin = Script::read(script.main(), |name| {
            let end = if name == script.main() { "\n" } else { "" };
            Ok(script.file(name).unwrap_or_default().to_owned() + end)
        })?;
        Ok(Self { path: path.into(), scripts: [script, twin], from })
    }

    /// Its first tick in a room. Unless one was given, that is the last reload's.
    pub(super) fn start(&self, recording: &Recording, to: Tick) -> Result<Tick> {
        let Some(from) = self.from else {
            let reload = reloads(recording).filter(|it| *it <= to).last();
            return Ok(reload.unwrap_or(recording.first_tick()));
        };
        let tick = tick_by(recording, from)?;
        Ok(Tick(tick.0 + u64::from(recording.host_tick_of(tick)? < from)))
    }

    pub(super) fn play<'a>(&'a self, recording: &'a Recording, to: Tick) -> Result<Playback<'a>> {
        let from = self.start(recording, to)?;
        let mut playback = Playback::new(recording, (from, to))?;
        playback.what_if = Some((self, playback.world.script().cloned()));
        if !reloads(recording).any(|it| it == from) {
            let snapshot = playback.world.snapshot().with_script(self.scripts[0].clone());
            playback.world = World::restore(&snapshot)?;
        }
        Ok(playback)
    }
}

fn reloads(recording: &Recording) -> impl Iterator<Item = Tick> {
    let marks = recording.marks().iter();
    marks.filter(|it| it.1 == Mark::Reload && it.0 > recording.first_tick()).map(|it| it.0)
}

pub(super) struct Playback<'a> {
    pub(super) world: World,
    path: &'a Path,
    records: Box<dyn Iterator<Item = Result<TickRecord, FileError>> + 'a>,
    to: Tick,
    /// With the script that the real world has.
    what_if: Option<(&'a WhatIf, Option<Script>)>,
    pub(super) bar: ProgressBar,
}

impl<'a> Playback<'a> {
    /// It starts just before the first tick of the span.
    pub(super) fn new(recording: &'a Recording, (from, to): (Tick, Tick)) -> Result<Self> {
        let start = Tick(from.0.saturating_sub(1)).max(recording.first_tick());
        let (world, records) = (recording.world_at(start)?, Box::new(recording.ticks_after(start)));
        let bar = output::progress(to.0.saturating_sub(start.0));
        Ok(Self { world, path: recording.path(), records, to, what_if: None, bar })
    }

    /// A what-if has its own start.
    pub(super) fn of(
        recording: &'a Recording,
        span: (Tick, Tick),
        what_if: Option<&'a WhatIf>,
    ) -> Result<Self> {
        what_if.map_or_else(|| Self::new(recording, span), |it| it.play(recording, span.1))
    }

    /// Runs the next tick, if there is one, and gives its inputs.
    pub(super) fn step(&mut self) -> Result<Option<Vec<Input>>> {
        if self.world.current_tick() >= self.to {
            return Ok(None);
        }
        let mut record = self.records.next().context("a tick is missing")??;
        if let Some((WhatIf { scripts, .. }, real)) = &mut self.what_if
            && let Some(input) = record.inputs.iter_mut().rfind(|it| script_of(it).is_some())
        {
            let is_new = std::mem::replace(real, script_of(input).cloned()) != *real;
            let has = |n: usize| self.world.script() == Some(&scripts[n]);
            let script = scripts[usize::from(if is_new { has(0) } else { has(1) })].clone();
            match input {
                Input::Upgrade { script: carried, .. } => *carried = Some(script),
                reload => *reload = Input::Reload(script),
            }
        }
        self.world.check_game(&record.inputs)?;
        Crash::catch(&mut self.world, &record.inputs)?;
        let (path, tick) = (self.path.display(), self.world.current_tick());
        ensure!(
            self.what_if.is_some() || record.agrees_with(&self.world),
            "{path} does not replay as it is: it diverges at tick {tick}"
        );
        self.bar.inc(1);
        Ok(Some(record.inputs))
    }
}
