//! `mordant cut` and `mordant report`

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use indicatif::HumanBytes;
use mordant_core::traveller_in;
use mordant_sim::{Action, Command, Content, Input, Tick, printable};
use mordant_store::{Moment, Recording};

use super::info::some_of;
use super::open::open;
use crate::{args, output};

/// A start before the file's stands for that. An end that the file has not reached is refused.
fn span(recording: &Recording, from: Moment, to: Moment, out: &Path) -> Result<(Tick, Tick)> {
    let to = recording.find(to)?;
    // `--from end --to 500` is the state at that tick alone.
    let from = if from == Moment::End { to } else { recording.find_span(from, Moment::End)?.0 };
    ensure!(from <= to, "--from is tick {from}, which is after --to, tick {to}");
    let is_free = out.symlink_metadata().is_err();
    ensure!(is_free, "{} exists already, so nothing was written", out.display());
    Ok((from, to))
}

fn print_size(out: &Path, from: Tick, to: Tick) -> Result<()> {
    let size = HumanBytes(out.metadata()?.len());
    output::print(format_args!("{} has ticks {from} to {to}, in {size}", out.display()))
}

pub(crate) fn cut(args: &args::Cut) -> Result<()> {
    let (recording, out) = (open(&args.file, args.room.as_deref())?, args.out.display());
    let (from, to) = span(&recording, args.from, args.to, &args.out)?;
    let report = recording.copy((from, to), &args.out, true, args.room.is_none())?;
    if !report.erased.is_empty() {
        let who = printable(&some_of(report.erased));
        output::complain(format_args!(
            "serving {out} erases the players who came after tick {to}, {who}"
        ));
    }
    if args.room.is_some() && recording.rooms().len() > 1 {
        output::complain(format_args!(
            "{out} has this room alone: to serve the game from here, cut it with no --room"
        ));
    }
    for name in report.locked_out {
        output::complain(format_args!(
            "{name:?} has left for good since: if you serve {out}, give them a new `token`"
        ));
    }
    print_size(&args.out, from, to)
}

pub(crate) fn report(args: &args::Report) -> Result<()> {
    let recording = open(&args.file, args.room.as_deref())?;
    let (from, to) = span(&recording, args.from, args.to, &args.out)?;
    recording.copy((from, to), &args.out, false, args.room.is_none())?;
    print_size(&args.out, from, to)?;
    // The list is of what was written, and not of what was meant to be.
    let rows = Contents::of(&Recording::open(&args.out)?)?.rows();
    rows.iter()
        .try_for_each(|(name, text)| output::print(format_args!("{name:<9} {}", printable(text))))
}

/// What a file would tell whoever gets it.
#[derive(Default)]
struct Contents {
    rooms: Vec<String>,
    names: BTreeSet<String>,
    scripts: BTreeSet<String>,
    script_versions: usize,
    chat_lines: usize,
    messages: usize,
    operator_lines: usize,
    crashes: usize,
    accounts: usize,
}

impl Contents {
    fn of(recording: &Recording) -> Result<Self> {
        let (start, crashes) = (recording.world_at(recording.first_tick())?, recording.crashes()?);
        let mut contents = Self {
            names: start.players().iter().map(|player| player.name.to_string()).collect(),
            rooms: recording.rooms().into_iter().map(|it| it.name).collect(),
            crashes: crashes.len() + recording.other_crashes()?.len(),
            accounts: recording.accounts()?.len(),
            ..Self::default()
        };
        start.script().into_iter().for_each(|script| contents.add(&Input::Reload(script.clone())));
        for record in recording.ticks_after(recording.first_tick()) {
            record?.inputs.iter().for_each(|input| contents.add(input));
        }
        crashes.iter().flat_map(|crash| &crash.inputs).for_each(|input| contents.add(input));
        recording.each_other_tick(|_, _, _, inputs| {
            inputs.iter().for_each(|input| contents.add(input))
        })?;
        let others = recording.recover_at(recording.host_tick_of(recording.first_tick())?)?;
        contents.names.extend(
            others.rooms.iter().flat_map(|it| it.world.players()).map(|it| it.name.to_string()),
        );
        contents.names.extend(others.rows.iter().filter_map(|it| it.1.name()).map(str::to_owned));
        contents.names.remove("");
        Ok(contents)
    }

    fn add(&mut self, input: &Input) {
        match input {
            Input::Join(join) => _ = self.names.insert(join.name.clone()),
            Input::Receive(letter) => {
                self.names.extend(traveller_in(letter).map(|it| it.name().to_owned()));
                if let Content::Call(call) = &letter.content {
                    self.operator_lines += 1;
                    self.names.extend(call.visitor.as_ref().map(|it| it.name().to_owned()));
                    if let Action::Rename(name) = &call.action {
                        self.names.insert(name.to_string());
                    }
                }
            }
            Input::Command { command: Command::Chat(..), .. } => self.chat_lines += 1,
            Input::Command { command: Command::Message(_) | Command::Answer(_), .. } => {
                self.messages += 1
            }
            Input::Operator(_) | Input::Do(_) | Input::Kick(..) => self.operator_lines += 1,
            Input::Reload(script) | Input::Upgrade { script: Some(script), .. } => {
                self.scripts.insert(script.main().to_owned());
                self.script_versions += 1;
            }
            _ => {}
        }
    }

    fn rows(self) -> [(&'static str, String); 9] {
        let scripts = Vec::from_iter(self.scripts).join(", ");
        [
            ("world", "its map, settings and units, and all data that the script keeps".into()),
            ("rooms", some_of(self.rooms)),
            ("scripts", format!("{} versions, with their source: {scripts}", self.script_versions)),
            ("names", some_of(self.names.into_iter().collect())),
            ("chat", format!("{} lines", self.chat_lines)),
            ("messages", format!("{} from players to the script", self.messages)),
            ("operator", format!("{} `do` commands and reasons for kicks", self.operator_lines)),
            ("crashes", self.crashes.to_string()),
            (
                "accounts",
                format!("{}: the hashes of tokens, subjects and bans are left out", self.accounts),
            ),
        ]
    }
}
