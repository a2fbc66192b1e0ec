//! `mordant chaos`: the real core, storage and clients on a virtual clock, with faults from a seed.

mod actor;
mod faults;
mod guarantees;
mod judge;
mod laws;
mod ledger;
mod machine;
mod plan;
mod purity;
mod rogue;
mod trial;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use mordant_runtime::Config;
use mordant_sim::{Coverage, printable};
use mordant_store::{Origin, Recording};
use serde::Serialize;

use self::faults::Fault;
use self::plan::{BROKEN, Games};
use self::purity::Purity;
use self::trial::Outcome;
use crate::DEFAULT_SEED;
use crate::explorer::describe_never_ran;

/// No run is started after so many have failed: each leaves a file, and one is enough to go on.
const FAILURES: usize = 5;

/// On a small stack, `sim` maps a larger one for each tick of a script, which takes longer than the tick.
const STACK_BYTES: usize = 64 << 20;

/// What to try, and how.
#[derive(Debug)]
pub struct Options {
    /// The user's settings. With no game in them, the built-in ones are played.
    pub config: Config,
    /// How many seeds, counting up from that of `config`.
    pub runs: u64,
    /// Simulated seconds of faults in each run.
    pub seconds: u32,
    /// Runs at once.
    pub jobs: u64,
    /// Whether the world file keeps letters that were delivered, which must be found.
    pub plants_fault: bool,
    /// The command line that runs one seed again, but for its `--seed`.
    pub command: String,
    /// Tells the user of something that is no finding.
    pub complain: fn(String),
}

#[derive(Debug, Serialize)]
struct Failure {
    seed: u64,
    tick: u64,
    what: String,
    command: String,
    file: Option<String>,
    /// The command that shows that file.
    #[serde(skip)]
    look: Option<String>,
}

/// What the runs found.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    runs: u64,
    failures: usize,
    simulated_s: u64,
    elapsed_s: f64,
    jobs: u64,
    ticks: u64,
    transfers: u64,
    views_checked: u64,
    script_errors: u64,
    /// That of the lowest seed, with the seed.
    first_script_error: Option<(u64, String)>,
    /// It follows from the last state of every run.
    digest: String,
    games: BTreeMap<&'static str, u64>,
    faults: BTreeMap<&'static str, u64>,
    never_ran: Vec<String>,
    #[serde(skip)]
    coverage: Coverage,
    failed: Vec<Failure>,
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, failures, simulated_s, elapsed_s, jobs, ticks, views_checked, .. } = self;
        let list = |counts: &BTreeMap<_, _>| {
            counts
                .iter()
                .map(|(name, count)| format!("  {name:<18}{count:>9}\n"))
                .collect::<String>()
        };
        write!(f, "games\n{}faults\n{}", list(&self.games), list(&self.faults))?;
        f.write_str(&describe_never_ran(&self.never_ran))?;
        writeln!(
            f,
            "{ticks} ticks, {} transfers, {views_checked} views checked, digest {}",
            self.transfers, self.digest
        )?;
        if let Some((seed, error)) = &self.first_script_error {
            let (count, error) = (self.script_errors, printable(error));
            writeln!(f, "hooks that threw and were undone: {count}. With seed {seed}: {error}")?;
        }
        for Failure { seed, what, command, look, .. } in &self.failed {
            writeln!(f, "\nseed {seed} FAILED: {}\n  again:  {command}", printable(what))?;
            look.iter().try_for_each(|it| writeln!(f, "  look:   {it}"))?;
        }
        write!(
            f,
            "{runs} runs, {failures} failures: {simulated_s} s simulated in {elapsed_s} s, {jobs} at a time"
        )
    }
}

impl Report {
    /// Fails if any run did.
    pub fn verdict(&self) -> Result<()> {
        if self.failures > 0 {
            bail!("{} of {} runs failed", self.failures, self.runs);
        }
        Ok(())
    }

    fn add(&mut self, args: &Options, seed: u64, outcome: Outcome) {
        self.runs += 1;
        self.coverage.merge(outcome.coverage);
        self.simulated_s += outcome.simulated_ms / 1000;
        self.ticks += outcome.ticks;
        self.transfers += outcome.transfers;
        self.views_checked += outcome.views_checked;
        self.script_errors += outcome.script_errors;
        let errors =
            [self.first_script_error.take(), outcome.first_script_error.map(|it| (seed, it))];
        self.first_script_error = errors.into_iter().flatten().min();
        *self.games.entry(outcome.game).or_default() += 1;
        for (fault, count) in Fault::ALL.iter().zip(outcome.faults) {
            *self.faults.entry(fault.name()).or_default() += count;
        }
        let Some((what, bytes)) = outcome.failure else { return };
        let file = (!bytes.is_empty()).then(|| format!("chaos-{seed}.mordant")).filter(|file| {
            let complain = |why| (args.complain)(format!("cannot write {file}: {why}"));
            save(Path::new(file), &bytes).map_err(complain).is_ok()
        });
        // The usual viewer cannot run a game in Rust.
        let own = args.config.game.as_ref().and(args.command.split_once(" chaos"));
        let tool =
            own.map_or("mordant-viewer --replay".into(), |it| format!("{} replay --dump", it.0));
        self.failed.push(Failure {
            look: file.as_ref().map(|it| format!("{tool} {it} --to {}", outcome.ticks)),
            seed,
            tick: outcome.ticks,
            what,
            command: format!("{} --seed {seed}", args.command),
            file,
        });
        self.failures += 1;
    }
}

/// Replaces the file of an earlier trial, and no other.
fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.exists() && Recording::open(path)?.origin() != Origin::Soak {
        bail!("it is a world that has been served, or cut from one");
    }
    Ok(std::fs::write(path, bytes)?)
}

/// Runs the seeds, and counts them on `bar`.
pub fn run(args: &Options, bar: &ProgressBar) -> Result<Report> {
    let (mut config, purity) = (args.config.clone(), Purity::default());
    config.game = config.game.map(|game| purity.watch(game));
    let games = Games::find(config, args.complain)?;
    let first = games.given.seed.unwrap_or(DEFAULT_SEED);
    let (runs, jobs) = (args.runs, args.jobs.min(args.runs));

    let report = Mutex::new(Report { jobs, ..Report::default() });
    let lock = || report.lock().expect("nothing panics with the report");
    let (next, digest) = (AtomicU64::new(0), AtomicU64::new(0));
    let start = Instant::now();
    let work = || -> Result<()> {
        while lock().failures < FAILURES
            && let number = next.fetch_add(1, Ordering::Relaxed)
            && number < runs
        {
            let seed = first.wrapping_add(number);
            let mut outcome =
                trial::run(games.plan(seed)?, u64::from(args.seconds) * 1000, args.plants_fault);
            if let Some(((what, _), cause)) = outcome.failure.as_mut().zip(purity.verdict()) {
                *what = format!("{what}; {cause}");
            }
            digest.fetch_add(outcome.digest, Ordering::Relaxed);
            lock().add(args, seed, outcome);
            bar.inc(1);
        }
        Ok(())
    };
    let worked = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs)
            .map(|_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work))
            .collect::<Result<_, _>>()?;
        workers.into_iter().try_for_each(|it| it.join().expect("a trial catches its panics"))
    });
    bar.finish_and_clear();
    worked?;

    let mut report = std::mem::take(&mut *lock());
    report.failed.sort_by_key(|failure| failure.seed);
    report.never_ran = report.coverage.never_ran().filter(|it| !it.starts_with(BROKEN)).collect();
    report.digest = format!("{:016x}", digest.into_inner());
    report.elapsed_s = start.elapsed().as_millis() as f64 / 1000.0;
    Ok(report)
}
