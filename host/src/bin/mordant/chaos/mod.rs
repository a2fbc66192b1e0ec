//! `mordant chaos`: the real core, storage and clients on a virtual clock, with faults from a seed.

mod actor;
mod faults;
mod judge;
mod laws;
mod machine;
mod plan;
mod rogue;
mod trial;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Result, bail};
use mordant_sim::printable;
use serde::Serialize;

use self::faults::Fault;
use self::plan::Games;
use self::trial::Outcome;
use crate::soak::DEFAULT_SEED;
use crate::{args, logging, report};

/// No run is started after so many have failed: each leaves a file, and one is enough to go on.
const FAILURES: usize = 5;

/// On a small stack, `sim` maps a larger one for each tick of a script, which takes longer than the tick.
const STACK_BYTES: usize = 64 << 20;

#[derive(Serialize)]
struct Failure {
    seed: u64,
    tick: u64,
    what: String,
    command: String,
    file: Option<String>,
}

#[derive(Default, Serialize)]
struct Report {
    runs: u64,
    failures: usize,
    simulated_s: u64,
    elapsed_s: f64,
    jobs: u64,
    ticks: u64,
    views_checked: u64,
    script_errors: u64,
    /// That of the lowest seed, with the seed.
    first_script_error: Option<(u64, String)>,
    /// It follows from the last state of every run.
    digest: String,
    games: BTreeMap<&'static str, u64>,
    faults: BTreeMap<&'static str, u64>,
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
        writeln!(f, "{ticks} ticks, {views_checked} views checked, digest {}", self.digest)?;
        if let Some((seed, error)) = &self.first_script_error {
            let (count, error) = (self.script_errors, printable(error));
            writeln!(f, "hooks that failed and were undone: {count}. With seed {seed}: {error}")?;
        }
        for Failure { seed, tick, what, command, file } in &self.failed {
            writeln!(f, "\nseed {seed} FAILED: {}\n  again:  {command}", printable(what))?;
            file.iter().try_for_each(|it| {
                writeln!(f, "  look:   mordant-viewer --replay {it} --to {tick}")
            })?;
        }
        write!(
            f,
            "{runs} runs, {failures} failures: {simulated_s} s simulated in {elapsed_s} s, {jobs} at a time"
        )
    }
}

impl Report {
    fn add(&mut self, seed: u64, outcome: Outcome) -> Result<()> {
        self.runs += 1;
        self.simulated_s += outcome.simulated_ms / 1000;
        self.ticks += outcome.ticks;
        self.views_checked += outcome.views_checked;
        self.script_errors += outcome.script_errors;
        let errors =
            [self.first_script_error.take(), outcome.first_script_error.map(|it| (seed, it))];
        self.first_script_error = errors.into_iter().flatten().min();
        *self.games.entry(outcome.game).or_default() += 1;
        for (fault, count) in Fault::ALL.iter().zip(outcome.faults) {
            *self.faults.entry(fault.name()).or_default() += count;
        }
        let Some((what, bytes)) = outcome.failure else { return Ok(()) };
        let file = (!bytes.is_empty()).then(|| format!("chaos-{seed}.mordant")).filter(|file| {
            let complain = |why| report::complain(format_args!("cannot write {file}: {why}"));
            std::fs::write(file, bytes).map_err(complain).is_ok()
        });
        self.failed.push(Failure {
            seed,
            tick: outcome.ticks,
            what,
            command: command_for(seed)?,
            file,
        });
        self.failures += 1;
        Ok(())
    }
}

/// This command line, for one seed alone, and without the secrets, which no run uses.
fn command_for(seed: u64) -> Result<String> {
    let (mut words, mut kept) = (args::words()?.into_iter().peekable(), vec!["mordant".to_owned()]);
    let is_secret = |pair: &String| {
        let pair = pair.trim().to_ascii_lowercase();
        pair.starts_with("host.password") || pair.starts_with("replicas.key")
    };
    while let Some(word) = words.next() {
        match word.as_str() {
            "--seed" | "--runs" | "--jobs" => _ = words.next(),
            "--set" if words.next_if(is_secret).is_some() => {}
            "--json" => {}
            _ => kept.push(word),
        }
    }
    Ok(format!("{} --seed {seed}", shlex::try_join(kept.iter().map(String::as_str))?))
}

pub(crate) fn run(args: &args::Chaos) -> Result<()> {
    if args.verbose {
        logging::start(std::io::stderr);
    }
    let games = Games::find(args)?;
    let first = games.given.seed.unwrap_or(DEFAULT_SEED);
    let runs = args.runs.map_or(if args.has_seed() { 1 } else { 100 }, u64::from);
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let jobs =
        args.jobs.map_or(if args.verbose { 1 } else { cores }, |it| it.get().into()).min(runs);

    let report = Mutex::new(Report { jobs, ..Report::default() });
    let lock = || report.lock().expect("nothing panics with the report");
    let (next, digest) = (AtomicU64::new(0), AtomicU64::new(0));
    let (start, bar) = (Instant::now(), report::progress_in(runs, "runs"));
    let work = || -> Result<()> {
        while lock().failures < FAILURES
            && let number = next.fetch_add(1, Ordering::Relaxed)
            && number < runs
        {
            let seed = first.wrapping_add(number);
            let outcome = trial::run(games.plan(seed)?, u64::from(args.seconds) * 1000);
            digest.fetch_add(outcome.digest, Ordering::Relaxed);
            lock().add(seed, outcome)?;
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

    let report = &mut *lock();
    report.failed.sort_by_key(|failure| failure.seed);
    report.digest = format!("{:016x}", digest.into_inner());
    report.elapsed_s = start.elapsed().as_millis() as f64 / 1000.0;
    report::print(if args.json { serde_json::to_string(report)? } else { report.to_string() })?;
    if report.failures > 0 {
        bail!("{} of {} runs failed", report.failures, report.runs);
    }
    Ok(())
}
