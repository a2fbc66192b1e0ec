//! `mordant chaos`.

use anyhow::Result;
use mordant_runtime::Config;
use mordant_testkit::chaos::{self, Options};

use crate::{args, logging, output};

pub(crate) fn run(args: &args::Chaos) -> Result<()> {
    if args.verbose {
        logging::start(std::io::stderr);
    }
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let options = Options {
        config: args.config(None)?,
        runs: args.runs.map_or(if args.has_seed() { 1 } else { 100 }, u64::from),
        seconds: args.seconds,
        plants_fault: args.plant_fault,
        jobs: args.jobs.map_or(if args.verbose { 1 } else { cores }, |it| it.get().into()),
        command: command_line()?,
        complain: output::complain,
    };
    let found = chaos::run(&options, &output::progress_in(options.runs, "runs"))?;
    output::print(if args.json { serde_json::to_string(&found)? } else { found.to_string() })?;
    found.verdict()?;
    anyhow::ensure!(
        !args.plant_fault,
        "no fault was planted, as no run had a transfer and then a restart"
    );
    Ok(())
}

/// A game in Rust has a binary of its own.
fn program() -> String {
    let own = mordant_runtime::game().and(std::env::args_os().next());
    own.map_or("mordant".into(), |it| it.to_string_lossy().into())
}

/// This command line, without its seeds, and without the secrets, which no run uses.
fn command_line() -> Result<String> {
    let (mut words, mut kept) =
        (mordant_runtime::arguments()?.into_iter().peekable(), vec![program()]);
    let is_secret = |pair: &String| pair.split_once('=').is_some_and(|it| Config::is_secret(it.0));
    while let Some(word) = words.next() {
        match word.as_str() {
            "--seed" | "--runs" | "--jobs" => _ = words.next(),
            "--set" if words.next_if(is_secret).is_some() => {}
            "--json" => {}
            _ => kept.push(word),
        }
    }
    Ok(shlex::try_join(kept.iter().map(String::as_str))?)
}
