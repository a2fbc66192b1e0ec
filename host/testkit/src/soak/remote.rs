//! `mordant soak --connect`: the same bots, in real time, over sockets, against any server.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, bail, ensure};
use indicatif::ProgressBar;
use mordant_client::{Client, Seen, Status, Swarm};
use mordant_protocol::{RoomChoice, Version};
use mordant_runtime::{Beat, Bots, Pacer};
use mordant_sim::{Rect, Settings, Stage, UnitId};
use mordant_transport_tcp::{Endpoint, TcpLink};

use super::options::{Options, bot_count, first_bots, later_bots};
use super::replicas::Replicas;
use super::report::Report;
use crate::DEFAULT_SEED;

/// How long the server gets to let every bot in.
const JOIN_TIME: Duration = Duration::from_secs(30);

/// A handshake of TLS or WebSocket waits for the server's next tick.
const DIALS_AT_ONCE: usize = 64;

/// After the last step: long enough for its answer, and too short for version 1's second
/// correction, which is no refusal.
const ANSWER_TIME: Duration = Duration::from_millis(500);

/// After that: long enough for the second correction too.
const SETTLE_TIME: Duration = Duration::from_millis(1200);

pub(super) fn run(args: &Options, addr: &str, bar: &ProgressBar) -> Result<Report> {
    if args.record.is_some() || args.layout.is_some() || args.reload_every.is_some() {
        bail!(
            "--record, --layout and --reload-every do not go with --connect: they are up to the server"
        );
    }
    let config = &args.config;
    let addr = mordant_runtime::endpoint(addr, args.ca.as_deref())?;
    // If this fails, so will a connection, which says why.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    let password = args.password.as_deref().unwrap_or_default();
    let mut swarm = Swarm::new(
        args.protocol
            .or((args.password.is_some() || args.rooms.is_some() || config.zones().count() > 0)
                .then_some(Version::Two))
            .unwrap_or(Bots::version_for(&config.rules)),
        args.behaviour,
        config.rules.step_ms,
        config.seed.unwrap_or(DEFAULT_SEED),
    );
    let bots = bot_count(args, &config.rules);
    let dial = |bot| {
        TcpLink::connect(addr.clone())
            .with_context(|| format!("bot {bot} cannot connect to {addr}"))
    };
    let add = |swarm: &mut Swarm<TcpLink>, rooms: &[RoomChoice]| {
        for batch in rooms.chunks(DIALS_AT_ONCE) {
            std::thread::scope(|scope| {
                let numbers = (swarm.clients().len()..).take(batch.len());
                let dials: Vec<_> = numbers.map(|bot| scope.spawn(move || dial(bot))).collect();
                dials.into_iter().zip(batch).try_for_each(|(it, room)| {
                    it.join()
                        .expect("dialling does not panic")
                        .map(|link| swarm.add_to_room(link, password, room.clone()))
                })
            })?;
            hear(swarm, &addr)?;
        }
        let all_in =
            |swarm: &Swarm<_>| swarm.clients().all(|(_, it)| *it.status() == Status::Playing);
        listen(swarm, &addr, JOIN_TIME, all_in)?;
        ensure!(all_in(swarm), "{addr} did not let every bot in within {} s", JOIN_TIME.as_secs());
        Ok(())
    };
    let (first, choice) = first_bots(args, bots);
    add(&mut swarm, &vec![choice; first])?;
    let later = later_bots(swarm.clients(), bots).unwrap_or_default();
    add(&mut swarm, &later)?;

    let ticks = args.ticks.unwrap_or(200);
    let mut report = Report { bots, replicas: args.replicas, ..Report::default() };
    let mut replicas = Replicas::new(args, ticks);
    bar.set_length(ticks);
    let start = Instant::now();
    let mut pacer = Pacer::new(config.rules.tick_rate);
    while report.ticks < ticks {
        if let Beat::Wait(time) = pacer.poll(start.elapsed()) {
            std::thread::sleep(time);
            continue;
        }
        hear(&mut swarm, &addr)?;
        swarm.act(start.elapsed().as_millis() as u64);
        report.ticks += 1;
        replicas.run(&mut report, || Ok(TcpLink::connect(addr.clone())?))?;
        bar.inc(1);
    }
    bar.finish_and_clear();

    replicas.finish(&mut report, None)?;
    listen(&mut swarm, &addr, ANSWER_TIME, |_| false)?;
    report.moves = swarm.clients().map(|(_, client)| steps_taken(client)).sum();
    listen(&mut swarm, &addr, SETTLE_TIME, |_| false)?;
    report.bytes_out = swarm.clients().map(|(_, client)| client.traffic().bytes_in).sum();

    let mut rooms = BTreeMap::<_, BTreeMap<UnitId, Seen>>::new();
    for (_, client) in swarm.clients() {
        rooms.entry(client.view().room()).or_default().extend(client.me().map(|me| (me.id, me)));
    }
    report.rooms = rooms.len();
    // In a match, armies do not stand still to be compared.
    for (bot, client) in swarm.clients().filter(|(_, it)| it.view().roster().stage == Stage::Open) {
        let told = Some(client.view().settings()).filter(|_| client.version() != Version::One);
        report.note_view(
            bot,
            agrees(client, &rooms[&client.view().room()], told.unwrap_or(&config.rules)),
        );
    }
    swarm.clear();
    Ok(report)
}

fn steps_taken(client: &Client) -> u64 {
    client.traffic().steps.saturating_sub(client.traffic().refused_steps)
}

fn hear(swarm: &mut Swarm<TcpLink>, addr: &Endpoint) -> Result<()> {
    let dial = |other: &[String]| {
        (addr.follow(other).and_then(TcpLink::connect))
            .map_err(|why| format!("cannot follow a redirect to {other:?}: {why}"))
    };
    swarm.listen_and_follow(dial).map_err(Error::msg)
}

fn listen(
    swarm: &mut Swarm<TcpLink>,
    addr: &Endpoint,
    time: Duration,
    done: impl Fn(&Swarm<TcpLink>) -> bool,
) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < time && !done(swarm) {
        std::thread::sleep(Duration::from_millis(25));
        hear(swarm, addr)?;
    }
    Ok(())
}

/// The server's state is out of reach, so once all stand still the bots are checked against each
/// other: each must see the others in its range, where they say they are, and no more of them.
fn agrees(client: &Client, bots: &BTreeMap<UnitId, Seen>, rules: &Settings) -> Result<(), String> {
    let Some(me) = client.me() else { return Ok(()) };
    // Version 1 is told neither sizes nor which other units are its own.
    let (is_v1, range) = (client.version() == Version::One, rules.view_range);
    let area = |unit: &Seen| {
        if is_v1 { Rect::square(unit.pos, rules.unit_size) } else { unit.footprint() }
    };
    let may_see_more = is_v1 && rules.units_per_player > 1;
    let eyes = client.view().own_units().chain([&me]);
    let windows: Vec<_> = eyes.map(|eye| range.around(area(eye))).collect();
    for other in bots.values().filter(|other| other.id != me.id) {
        let in_range = windows.iter().any(|window| window.overlaps(area(other)));
        let expected = in_range.then_some((other.pos, other.facing));
        let seen = client.view().unit(other.id).map(|unit| (unit.pos, unit.facing));
        if seen != expected && (in_range || !may_see_more) {
            return Err(format!(
                "with a view range of {range} it should hold unit {} as {expected:?}, and holds {seen:?}",
                other.id
            ));
        }
    }
    Ok(())
}
