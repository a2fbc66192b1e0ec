//! `mordant soak`: a host and its bots in lockstep, on a virtual clock.

mod remote;
mod replicas;

use std::fmt::{self, Display};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::Truth;
use anyhow::{Context, Result, anyhow, bail};
use indicatif::ProgressBar;
use mordant_client::{Behaviour, Status};
use mordant_core::{Commit, Opening};
use mordant_protocol::Version;
use mordant_runtime::{Bots, GameScript, Host, Layout, ScriptFiles};
use mordant_runtime::{Config, TickTimes};
use mordant_sim::{Event, Input, MatchResult, Mode, PlayerId, Refusal, Script, Settings, World};
use mordant_store::{Origin, Recording, WorldFile};
use serde::Serialize;
use tracing::{error, info, warn};

use self::replicas::Replicas;
use crate::{DEFAULT_SEED, START_UTC_S};

/// Views are checked this often, and at the end. It is prime, so that it does not keep time with
/// the bots' steps.
const AUDIT_TICKS: u64 = 47;

/// The mismatches that are described in the log. The rest are only counted.
const MISMATCHES_LOGGED: u64 = 5;

/// What to soak, and how. The fields are the flags of `mordant soak`.
#[derive(Debug)]
#[expect(missing_docs)]
pub struct Options {
    pub config: Config,
    pub bots: Option<usize>,
    pub replicas: u16,
    pub key: String,
    pub plant_fault: Option<u64>,
    pub layout: Option<Layout>,
    pub behaviour: Behaviour,
    pub reload_every: Option<NonZeroU64>,
    pub ticks: Option<u64>,
    pub record: Option<PathBuf>,
    pub protocol: Option<Version>,
    pub connect: Option<String>,
    pub ca: Option<PathBuf>,
    pub password: Option<String>,
}

/// What a soak found. Against a remote server, what only a host can know is absent.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    bots: usize,
    ticks: u64,
    moves: u64,
    bytes_out: u64,
    host_tick_us: Option<TickTimes>,
    /// The mean time of each part of a tick.
    parts_us: serde_json::Map<String, serde_json::Value>,
    views_checked: u64,
    view_mismatches: u64,
    replicas: u16,
    replicas_in_step: usize,
    replica_mismatches: u64,
    replica_bytes: u64,
    desyncs: Vec<serde_json::Value>,
    matches: Vec<MatchResult>,
    reloads: u64,
    script_errors: Option<u64>,
    hash: Option<String>,
    elapsed_s: f64,
}

impl Report {
    /// Fails if a view or a replica was wrong.
    pub fn verdict(&self) -> Result<()> {
        if self.view_mismatches > 0 {
            bail!("{} views were not the truth", self.view_mismatches);
        }
        if self.replica_mismatches > 0 {
            bail!("replicas fell out of step {} times", self.replica_mismatches);
        }
        Ok(())
    }

    fn note_view(&mut self, bot: usize, outcome: Result<(), String>) {
        self.views_checked += 1;
        if let Err(what) = outcome {
            self.view_mismatches += 1;
            if self.view_mismatches <= MISMATCHES_LOGGED {
                error!("bot {bot} at tick {}: {what}", self.ticks);
            }
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} bots, {} ticks, in {:.2} s", self.bots, self.ticks, self.elapsed_s)?;
        if let Some(times) = &self.host_tick_us {
            let parts: Vec<_> =
                self.parts_us.iter().map(|(part, us)| format!("{part} {us}")).collect();
            writeln!(f, "host tick  {times}\nof which   {} µs", parts.join(", "))?;
        }
        writeln!(f, "moves      {}", self.moves)?;
        writeln!(f, "bytes out  {}", self.bytes_out)?;
        if let Some(errors) = self.script_errors {
            writeln!(f, "script     {errors} errors, {} reloads", self.reloads)?;
        }
        self.matches.iter().try_for_each(|result| writeln!(f, "{result}"))?;
        if self.replicas > 0 {
            let Self { replicas, replicas_in_step, replica_mismatches, replica_bytes, .. } = self;
            writeln!(
                f,
                "replicas   {replicas_in_step} of {replicas} in step, {replica_mismatches} mismatches, {replica_bytes} bytes"
            )?;
        }
        write!(
            f,
            "views      {} checked, {} mismatches",
            self.views_checked, self.view_mismatches
        )?;
        self.hash.iter().try_for_each(|hash| write!(f, "\nhash       {hash}"))
    }
}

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
    let start = Instant::now();
    let report = match &args.connect {
        Some(addr) => remote::run(args, addr, bar),
        None => in_memory(args, bar),
    };
    bar.finish_and_clear();
    Ok(Report { elapsed_s: start.elapsed().as_millis() as f64 / 1000.0, ..report? })
}

fn bot_count(args: &Options, rules: &Settings) -> usize {
    args.bots.unwrap_or(if rules.mode == Mode::Open { 2000 } else { rules.max_players as usize })
}

fn in_memory(args: &Options, bar: &ProgressBar) -> Result<Report> {
    let config = &args.config;
    let (rules, count) = (&config.rules, bot_count(args, &config.rules));
    let players = rules.min_players as usize..=rules.max_players as usize;
    if rules.mode == Mode::Match && !players.contains(&count) {
        bail!(
            "a match takes {} to {} bots, not {count}: set match.min_players or match.max_players",
            players.start(),
            players.end()
        );
    }
    let world = config.new_world(DEFAULT_SEED)?;
    let count = match (args.bots, rules.mode) {
        (None, Mode::Open) => as_many_as_fit(args, &world, count)?,
        _ => count,
    };
    let (seed, first_player) = (world.seed(), world.next_player());
    let file = args.record.as_deref().map(|path| record_to(path, &world)).transpose()?;
    let mut host = Host::new(world, Opening::default(), config.limits, file);
    let mut bots =
        Bots::new(&mut host, args.protocol, args.behaviour, seed, config.limits.send_queue_bytes);
    bots.add(count, args.layout.unwrap_or(Layout::Spread)).map_err(|why| anyhow!(why))?;

    let ticks = args.ticks.unwrap_or(2000);
    let mut report = Report { bots: count, replicas: args.replicas, ..Report::default() };
    let mut replicas = Replicas::new(args, ticks);
    bar.set_length(ticks);
    while report.ticks < ticks {
        let now_ms = report.ticks * 1000 / u64::from(config.rules.tick_rate);
        host.set_time(START_UTC_S + now_ms / 1000);
        if args.reload_every.is_some_and(|every| report.ticks > 0 && report.ticks % every == 0) {
            report.reloads += 1;
            let script = match &config.script {
                GameScript::File(path) => ScriptFiles::read(path).source()?,
                _ => host.world().script().context("there is no script to reload")?.clone(),
            };
            host.submit(Input::Reload(stamped(&script, report.reloads)?));
        }
        bots.act(now_ms);
        host.tick(now_ms)?;
        // Waiting for the disk keeps what the bots know, and so the hash, apart from its speed.
        host.settle()?;
        report.ticks += 1;
        for event in host.world().events() {
            if let Event::MatchEnded(result) = event {
                report.matches.push(MatchResult::clone(result));
            }
        }
        replicas.run(&mut report, || Ok(bots.connect()))?;
        if let Err(trouble) = bots.listen() {
            let is_full = trouble.ends_with(&Refusal::Full.to_string());
            let advice = if is_full { ": give fewer --bots, or a larger world" } else { "" };
            bail!("at tick {}, {trouble}{advice}", report.ticks);
        }
        if report.ticks % AUDIT_TICKS == 1 || report.ticks == ticks {
            let truth = Truth::of(host.world());
            // The host numbers its players in the order of their handshakes.
            for (bot, client) in bots.clients().filter(|(_, it)| *it.status() == Status::Playing) {
                report.note_view(bot, truth.check(PlayerId(first_player.0 + bot as u64), client));
            }
        }
        bar.inc(1);
    }
    bar.finish_and_clear();

    let waiting = bots.clients().filter(|(_, client)| *client.status() == Status::Joining).count();
    if waiting > 0 {
        warn!("{waiting} bots were still waiting to join: on_player_joined takes much of a tick");
    }
    replicas.finish(&mut report, Some(host.world()))?;
    (report.moves, report.bytes_out) = (host.counts().moves, host.counts().bytes_out);
    report.script_errors = Some(host.counts().script_errors);
    report.host_tick_us = Some(TickTimes::of(host.tick_ns()));
    let mean_us =
        |time: std::time::Duration| (time.as_nanos() / 100 / u128::from(ticks)) as f64 / 10.0;
    report.parts_us =
        host.parts().iter().map(|(part, time)| ((*part).into(), mean_us(*time).into())).collect();
    report.hash = Some(host.world().hash().to_string());
    host.finish()?;
    Ok(report)
}

/// Has `most` bots join a copy of the world, and counts those who get in.
fn as_many_as_fit(args: &Options, world: &World, most: usize) -> Result<usize> {
    let rehearse = || {
        let (limits, copy) = (args.config.limits, World::restore(&world.snapshot())?);
        let mut host = Host::new(copy, Opening::default(), limits, None);
        let mut bots = Bots::new(
            &mut host,
            args.protocol,
            args.behaviour,
            world.seed(),
            limits.send_queue_bytes,
        );
        bots.add(most, args.layout.unwrap_or(Layout::Spread)).map_err(|why| anyhow!(why))?;
        for tick in 0.. {
            let (before, now_ms) =
                (host.world().players().len(), tick * 1000 / u64::from(world.settings().tick_rate));
            host.set_time(START_UTC_S + now_ms / 1000);
            bots.act(now_ms);
            host.tick(now_ms)?;
            if tick > 0 && host.world().players().len() <= before {
                break;
            }
        }
        anyhow::Ok(host.world().players().len())
    };
    // What the script prints belongs in the log only once.
    let count =
        tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), rehearse)?;
    if count == 0 {
        bail!("the world has no room for a bot");
    } else if count < most {
        info!(
            "the world has room for {count} bots, so it takes that many; --bots gives another number"
        );
    }
    Ok(count)
}

/// The script with a comment at its end, so that each reload has new source to compile and hash.
pub(crate) fn stamped(script: &Script, reload: u64) -> Result<Script> {
    let read = |name: &str| {
        let text = script.file(name).unwrap_or_default();
        Ok(format!(
            "{}\n// soak reload {reload}",
            text.split("\n// soak reload").next().unwrap_or(text)
        ))
    };
    Ok(Script::read(script.main(), read)?)
}

/// An earlier soak's recording can be made again from its seed, so it alone is replaced.
fn record_to(path: &Path, world: &World) -> Result<WorldFile> {
    let replace = path.metadata().is_ok_and(|file| file.len() > 0);
    if replace {
        let advice = "--record replaces only the recording of another soak";
        if Recording::open(path).context(advice)?.origin() != Origin::Soak {
            bail!("{advice}: {} is a world that has been served, or cut from one", path.display());
        }
        info!("replacing the earlier soak in {}", path.display());
    }
    Ok(WorldFile::create(path, Commit::snapshot_of(world), Origin::Soak, replace)?)
}
