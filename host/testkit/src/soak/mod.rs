//! `mordant soak`: bots on a host of their own, or on any server.

mod cpu;
mod in_memory;
mod options;
mod remote;
mod replicas;
mod report;
mod tour;

use std::time::Instant;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use mordant_protocol::Version;
use mordant_runtime::Bots;

pub(crate) use self::in_memory::stamped;
pub use self::options::Options;
pub use self::report::Report;

/// Runs a soak, and counts its ticks on `bar`.
pub fn run(args: &Options, bar: &ProgressBar) -> Result<Report> {
    if args.bots > Some(Bots::MAX) {
        bail!("--bots is at most {}", Bots::MAX);
    }
    if args.ticks == Some(0) {
        bail!("--ticks is at least 1");
    }
    if (args.ca.is_some() || args.password.is_some()) && args.connect.is_none() {
        bail!("--ca and --password go with --connect");
    }
    if args.rooms.is_some_and(|rooms| {
        args.bots.is_some_and(|bots| bots < rooms.get()) || args.protocol == Some(Version::One)
    }) {
        bail!("--rooms takes at least one bot for each room, and --protocol 2");
    }
    if args.explores && args.connect.is_some() {
        bail!("--behaviour explore does not go with --connect: it needs a host of its own");
    }
    let start = Instant::now();
    let report = match &args.connect {
        Some(addr) => remote::run(args, addr, bar),
        None if args.explores => {
            let (report, coverage) = mordant_sim::with_coverage(|| in_memory::run(args, bar));
            report.map(|it| Report { never_ran: Some(coverage.never_ran().collect()), ..it })
        }
        None => in_memory::run(args, bar),
    };
    bar.finish_and_clear();
    Ok(Report { elapsed_s: start.elapsed().as_millis() as f64 / 1000.0, ..report? })
}
