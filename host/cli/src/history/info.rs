//! `mordant info`

use std::collections::BTreeMap;

use anyhow::Result;
use indicatif::HumanBytes;
use mordant_sim::{Presence, Settings, Tick, printable};
use mordant_store::{Mark, utc_text};
use serde_json::json;

use super::open::open;
use crate::{args, output};

/// The last so many of a list are printed. JSON has them all.
const SHOWN: usize = 8;

pub(super) fn some_of(items: Vec<String>) -> String {
    let skipped = items.len().saturating_sub(SHOWN);
    match (items.len(), items[skipped..].join(", ")) {
        (0, _) => "none".into(),
        (count, last) => format!("{count}: {}{last}", if skipped > 0 { "…, " } else { "" }),
    }
}

pub(crate) fn run(args: &args::Info) -> Result<()> {
    let recording = open(&args.file, args.room.as_deref())?;
    let (first, last, bytes) =
        (recording.first_tick(), recording.last_tick(), args.file.metadata()?.len());
    let (world, marks, crashes) =
        (recording.world_at(last)?, recording.marks(), recording.crashes()?);
    let ticks_of =
        |wanted| marks.iter().filter(|it| it.1 == wanted).map(|it| it.0).collect::<Vec<_>>();
    let (reloads, restarts) = (ticks_of(Mark::Reload), ticks_of(Mark::Restart));
    let span = recording.time_span()?.map(|(first, last)| [first, last].map(utc_text));
    let (players, script) = (world.players(), world.script().map(|script| script.main()));
    let origin = format!("{:?}", recording.origin()).to_lowercase();
    let rules = recording.rules_version();
    let (rooms, elsewhere) = (recording.rooms(), recording.other_crashes()?);
    let elsewhere = elsewhere.iter().filter(|_| args.room.is_none());
    if args.json {
        let rooms = rooms
            .iter()
            .map(|it| json!({"name": it.name, "id": it.id, "kind": it.kind, "open": it.is_open}));
        let players =
            players.iter().map(|it| json!({"id": it.id, "name": it.name, "presence": it.presence}));
        let crashes = crashes.iter().map(|it| json!({"tick": it.tick, "message": it.message}));
        let crashes = crashes.chain(
            elsewhere
                .map(|(room, it)| json!({"tick": it.tick, "message": it.message, "room": room})),
        );
        return output::print(json!({
            "format_version": recording.format_version(), "rules_version": rules, "origin": origin,
            "bytes": bytes, "first_tick": first, "last_tick": last, "utc": span,
            "hash": world.hash().to_string(), "seed": world.seed(), "script": script,
            "game": world.game().map(|(name, version)| json!({"name": name, "version": version})),
            "settings": BTreeMap::from(world.settings().clone()),
            "players": players.collect::<Vec<_>>(), "units": world.units().len(),
            "reloads": reloads, "restarts": restarts, "crashes": crashes.collect::<Vec<_>>(),
            "rooms": rooms.collect::<Vec<_>>(),
        }));
    }

    if args.room.is_none() && rooms.len() > 1 {
        output::complain(
            "but for the list of rooms, this is of the first: give --room for another",
        );
    }
    let at = |ticks: &[Tick]| some_of(ticks.iter().map(|tick| format!("tick {tick}")).collect());
    let usual = Settings::default();
    let settings = world.settings().pairs().zip(usual.pairs()).filter(|(has, usual)| has != usual);
    let settings: String = settings.map(|((key, value), _)| format!("{key} = {value}, ")).collect();
    let away = players.iter().filter(|player| player.presence == Presence::Away).count();
    let (width, height) = (world.map().bounds().width(), world.map().bounds().height());
    let rows = [
        (
            "versions",
            format!("format {}, rules {rules}; written by {origin}", recording.format_version()),
        ),
        ("size", HumanBytes(bytes).to_string()),
        ("ticks", format!("{first} to {last}, ending with hash {}", world.hash())),
        ("time", span.map_or("not known".into(), |[first, last]| format!("{first} to {last} UTC"))),
        (
            "world",
            format!("{width} × {height}, seed {}, {} units", world.seed(), world.units().len()),
        ),
        (
            "settings",
            format!(
                "{settings}{} defaults",
                if settings.is_empty() { "the" } else { "and else the" }
            ),
        ),
        (
            "game",
            world
                .game()
                .map_or("none in Rust".into(), |(name, it)| format!("{name}, version {it}")),
        ),
        ("script", script.unwrap_or("none").into()),
        (
            "players",
            format!("{}; {away} away", some_of(players.iter().map(|it| it.label()).collect())),
        ),
        (
            "rooms",
            format!(
                "{}; {} open",
                some_of(rooms.iter().map(|it| it.name.clone()).collect()),
                rooms.iter().filter(|it| it.is_open).count()
            ),
        ),
        ("reloads", at(&reloads)),
        ("restarts", at(&restarts)),
        (
            "crashes",
            some_of(
                crashes
                    .iter()
                    .map(|it| format!("tick {} ({})", it.tick, it.message))
                    .chain(
                        elsewhere.map(|(room, it)| {
                            format!("tick {} of {room} ({})", it.tick, it.message)
                        }),
                    )
                    .collect(),
            ),
        ),
    ];
    rows.iter()
        .try_for_each(|(name, text)| output::print(format_args!("{name:<9} {}", printable(text))))
}
