//! The commands that read a world file. None of them changes it.

pub(crate) mod diff;
mod follow;
pub(crate) mod info;
pub(crate) mod replay;
mod what_if;

use anyhow::{Result, ensure};
use indicatif::HumanBytes;
use mordant_sim::World;
use mordant_store::{Recording, utc_text};

use crate::{args, report};

/// A world's tick, with its time if it has one.
fn stamp(world: &World) -> String {
    let time = world.unix_time().map(|utc_s| format!(" ({} UTC)", utc_text(utc_s)));
    format!("tick {}{}", world.current_tick(), time.unwrap_or_default())
}

/// `mordant cut`
pub(crate) fn cut(args: &args::Cut) -> Result<()> {
    let (recording, out) = (Recording::open(&args.file)?, args.out.display());
    let (from, to) = recording.find_span(args.from, args.to)?;
    // `--from end --to 500` is the state at that tick alone.
    let from = if args.from == mordant_store::Moment::End { to } else { from };
    ensure!(from <= to, "--from is tick {from}, which is after --to, tick {to}");
    ensure!(args.out.symlink_metadata().is_err(), "{out} exists already, so nothing was written");
    for name in recording.cut(from, to, &args.out)? {
        report::complain(format_args!(
            "{name:?} has left for good since: if you serve {out}, give them a new `token`"
        ));
    }
    let size = HumanBytes(args.out.metadata()?.len());
    report::print(format_args!("{out} has ticks {from} to {to}, in {size}"))
}
