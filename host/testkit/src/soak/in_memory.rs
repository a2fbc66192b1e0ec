//! A host and its bots in lockstep, on a virtual clock.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail};
use indicatif::ProgressBar;
use mordant_client::Status;
use mordant_core::{Commit, Opening};
use mordant_runtime::{Bots, GameScript, Host, Layout, ScriptFiles, TickTimes};
use mordant_sim::{Event, Input, MatchResult, Mode, PlayerId, Refusal, Script, World};
use mordant_store::{Origin, Recording, WorldFile};
use tracing::{info, warn};

use super::cpu::CpuMeter;
use super::options::{Options, bot_count, first_bots, later_bots};
use super::replicas::Replicas;
use super::report::Report;
use super::tour::Tour;
use crate::{DEFAULT_SEED, START_UTC_S, Truth};

/// Views are checked this often, and at the end. It is prime, so that it does not keep time with
/// the bots' steps.
const AUDIT_TICKS: u64 = 47;

pub(super) fn run(args: &Options, bar: &ProgressBar) -> Result<Report> {
    let mut config = args.config.clone();
    config.limits.rooms = args.rooms.map_or(config.limits.rooms, usize::from);
    // Only this thread notes which functions have run.
    config.limits.threads = if args.explores { 1 } else { config.limits.threads };
    let (rules, count) = (&config.rules, bot_count(args, &config.rules));
    let players = rules.min_players as usize..=rules.max_players as usize;
    let rooms = args.rooms.map_or(1, usize::from);
    let odd = [count / rooms, count.div_ceil(rooms)].into_iter().find(|it| !players.contains(it));
    if let Some(count) = odd
        .filter(|_| rules.mode == Mode::Match && (args.rooms.is_some() || config.limits.rooms == 0))
    {
        bail!(
            "a match takes {} to {} bots, not {count}: set match.min_players or match.max_players",
            players.start(),
            players.end()
        );
    }
    let world = config.new_world(DEFAULT_SEED)?;
    let count = match (args.bots, rules.mode) {
        (None, Mode::Open) if config.limits.rooms == 0 => as_many_as_fit(args, &world, count)?,
        _ => count,
    };
    let (seed, first_player) = (world.seed(), world.next_player());
    let file = args.record.as_deref().map(|path| record_to(path, &world)).transpose()?;
    let mut opening = Opening::default();
    opening.plan = config.plan(None)?;
    opening.plan.code_key = Some(std::array::from_fn(|byte| seed.to_le_bytes()[byte % 8]));
    let mut host = Host::new(world, opening, config.limits, file);
    let mut bots =
        Bots::new(&mut host, args.protocol, args.behaviour, seed, config.limits.send_queue_bytes);
    let (layout, (first, choice)) =
        (args.layout.unwrap_or(Layout::Spread), first_bots(args, count));
    bots.add_to_room(first, layout, &choice).map_err(Error::msg)?;
    let mut has_more = first < count;

    let ticks = args.ticks.unwrap_or(2000);
    let mut report = Report { bots: count, replicas: args.replicas, ..Report::default() };
    let mut replicas = Replicas::new(args, ticks);
    let mut tour = Tour::new(args, host.world(), ticks);
    // For `on_reload`.
    let halfway = NonZeroU64::new(ticks / 2 + 1).filter(|_| host.world().script().is_some());
    let reload_every = args.reload_every.or(halfway.filter(|_| args.explores));
    bar.set_length(ticks);
    let time_of = |tick: u64| tick * 1000 / u64::from(config.rules.tick_rate);
    if first > Bots::JOINS_PER_TICK {
        for tick in 0..first.div_ceil(Bots::JOINS_PER_TICK) as u64 {
            host.set_time(START_UTC_S + time_of(tick) / 1000);
            host.tick(time_of(tick))?;
            host.settle()?;
            listen(&mut bots, 0)?;
            report.join_ticks += 1;
        }
        report.join_tick_us = Some(TickTimes::of(&host.take_tick_ns()));
    }
    let mut cpu = CpuMeter::start();
    while report.ticks < ticks {
        let now_ms = time_of(report.join_ticks + report.ticks);
        host.set_time(START_UTC_S + now_ms / 1000);
        if reload_every.is_some_and(|every| report.ticks > 0 && report.ticks % every == 0) {
            report.reloads += 1;
            let script = match &config.script {
                GameScript::File(path) => ScriptFiles::read(path).source()?,
                _ => host.world().script().context("there is no script to reload")?.clone(),
            };
            host.submit(Input::Reload(stamped(&script, report.reloads)?));
        }
        match &mut tour {
            Some(tour) => tour.act(&mut host, &mut bots, report.ticks, now_ms),
            None => bots.act(now_ms),
        }
        // Waiting for the disk keeps what the bots know, and so the hash, apart from its speed.
        cpu.measure(|| host.tick(now_ms).and_then(|_| Ok(host.settle()?)))?;
        report.ticks += 1;
        for event in host.core().rooms_run().flat_map(|it| it.world.events()) {
            if let Event::MatchEnded(result) = event {
                report.matches.push(MatchResult::clone(result));
            }
        }
        replicas.run(&mut report, || Ok(bots.connect()))?;
        listen(&mut bots, report.ticks)?;
        if let Some(rooms) = has_more.then(|| later_bots(bots.clients(), count)).flatten() {
            rooms
                .iter()
                .try_for_each(|room| bots.add_to_room(1, layout, room))
                .map_err(Error::msg)?;
            has_more = false;
        }
        if report.ticks % AUDIT_TICKS == 1 || report.ticks == ticks {
            let mut truths = HashMap::new();
            for (bot, client) in bots.clients().filter(|(_, it)| *it.status() == Status::Playing) {
                // The host numbers its players in the order of their handshakes.
                let player = PlayerId(first_player.0 + bot as u64);
                let outcome = match host.core().room_of(player) {
                    Some(room) => truths
                        .entry(room.name)
                        .or_insert_with(|| Truth::of(room.world))
                        .check(player, client),
                    None if host.core().has_player(player) => continue,
                    None => Err("its player is in no room".into()),
                };
                report.note_view(bot, outcome);
            }
        }
        tour.iter().try_for_each(|tour| tour.check(&host, report.ticks))?;
        bar.inc(1);
    }
    cpu.finish(&mut report);
    bar.finish_and_clear();

    let waiting = bots.clients().filter(|(_, client)| *client.status() == Status::Joining).count();
    if waiting > 0 {
        warn!("{waiting} bots were still waiting to join: on_player_joined takes much of a tick");
    }
    replicas.finish(&mut report, Some(host.world()))?;
    (report.moves, report.bytes_out) = (host.counts().moves, host.counts().bytes_out);
    (report.rooms, report.transfers) = (host.counts().rooms, Some(host.counts().transfers));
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

fn listen(bots: &mut Bots, tick: u64) -> Result<()> {
    bots.listen().map_err(|trouble| {
        let is_full = trouble.ends_with(&Refusal::Full.to_string());
        let advice = if is_full { ": give fewer --bots, or a larger world" } else { "" };
        anyhow!("at tick {tick}, {trouble}{advice}")
    })
}

/// Has `most` bots join a copy of the world, and counts those who get in.
fn as_many_as_fit(args: &Options, world: &World, most: usize) -> Result<usize> {
    let rehearse = || {
        let (limits, copy) = (args.config.limits, world.clone());
        let mut opening = Opening::default();
        opening.plan = args.config.plan(None)?;
        let mut host = Host::new(copy, opening, limits, None);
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
            "the world has room for {count} bots, so it takes that many; to leave them room to walk, give fewer with --bots"
        );
    }
    Ok(count)
}

/// The script with a comment at the end of its main file, so that each reload has new source to
/// compile and hash.
pub(crate) fn stamped(script: &Script, reload: u64) -> Result<Script> {
    const STAMP: &str = "\n// soak reload";
    let read = |name: &str| {
        let text = script.file(name).unwrap_or_default();
        let bare = text.split(STAMP).next().unwrap_or(text);
        Ok(if name == script.main() { format!("{bare}{STAMP} {reload}") } else { text.into() })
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
