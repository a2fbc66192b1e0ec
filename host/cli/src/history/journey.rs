//! `mordant replay --follow`: a story, which goes with a player from room to room.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::{Result, bail};
use mordant_core::{HostTick, traveller_in};
use mordant_sim::{Input, PlayerId, Tick, World, name_key};
use mordant_store::{Recording, utc_text};
use serde_json::{Value, json};

use super::follow::{Story, Subject};
use crate::output;

/// A player's stays in one room.
#[derive(Default)]
struct Stays {
    /// The tick in which each began, and when that was run.
    arrivals: Vec<(Tick, HostTick)>,
    /// The room's last tick in the span.
    last: Tick,
}

/// Whom a name or an id means, and their stays in each room.
fn find_stays(
    recording: &Recording,
    subject: &Subject,
    (from, to): (Tick, Tick),
) -> Result<(BTreeSet<PlayerId>, BTreeMap<u64, Stays>)> {
    let start = Tick(from.0.saturating_sub(1)).max(recording.first_tick());
    let since = recording.host_tick_of(start)?;
    let until = if to == recording.last_tick() {
        HostTick(u64::MAX)
    } else {
        recording.host_tick_of(to)?
    };
    let (mut players, mut rooms) = (BTreeSet::new(), BTreeMap::<u64, Stays>::new());
    let mut see = |(room, tick, at), people: &mut dyn Iterator<Item = (PlayerId, &str)>| {
        let is_meant = |(id, name): &(PlayerId, &str)| match subject {
            Subject::Name(wanted) => name_key(name) == name_key(wanted),
            other => matches!(other, Subject::Player(wanted) if wanted == id),
        };
        for (id, _) in people.filter(is_meant) {
            players.insert(id);
            rooms.entry(room).or_default().arrivals.push((tick, at));
        }
        rooms.entry(room).and_modify(|it| it.last = tick);
    };
    let others = recording.recover_at(since)?.rooms;
    let first = recording.world_at(start)?;
    for (room, world) in others.iter().map(|it| (it.id.0, &it.world)).chain([(0, &first)]) {
        see(
            (room, world.current_tick(), since),
            &mut world
                .players()
                .into_iter()
                .filter(|it| !it.is_a_computer())
                .map(|it| (it.id, &*it.name)),
        );
    }
    for (tick, record) in (start.0 + 1..=to.0).map(Tick).zip(recording.ticks_after(start)) {
        see(
            (0, tick, recording.host_tick_of(tick)?),
            &mut record?.inputs.iter().filter_map(newcomer),
        );
    }
    recording.each_other_tick(|at, room, tick, inputs| {
        if at > since && at <= until {
            see((room, tick, at), &mut inputs.iter().filter_map(newcomer));
        }
    })?;
    Ok((players, rooms))
}

fn newcomer(input: &Input) -> Option<(PlayerId, &str)> {
    match input {
        Input::Join(join) => Some((join.player, &join.name)),
        Input::Receive(letter) => traveller_in(letter).map(|it| (it.player(), it.name())),
        _ => None,
    }
}

fn entry(world: &World, text: String, names_room: bool) -> Value {
    let mut entry =
        json!({"tick": world.current_tick(), "utc": world.unix_time().map(utc_text), "text": text});
    if let Some(room) = world.room().filter(|_| names_room) {
        entry["room"] = json!(room.name);
    }
    entry
}

/// With `has_rooms`, a player is followed through all of them. A unit is always the first room's.
pub(super) fn print(
    mut recording: Recording,
    who: &str,
    span: (Tick, Tick),
    has_rooms: bool,
    as_json: bool,
) -> Result<()> {
    let (subject, (from, to)) = (Subject::of(who), span);
    let (mut entries, mut count, mut out) = (Vec::new(), 0, std::io::stdout().lock());
    let mut show = |entry: Value| {
        count += 1;
        let text = |key: &str| entry[key].as_str().unwrap_or_default();
        let room = entry["room"].as_str().map(|it| format!("{it:<12}")).unwrap_or_default();
        let tick = entry["tick"].to_string();
        let goes_on =
            as_json || writeln!(out, "{room}{tick:>8}  {}  {}", text("utc"), text("text")).is_ok();
        entries.extend(as_json.then_some(entry));
        goes_on
    };
    let (world, is_there) = if has_rooms && !matches!(subject, Subject::Unit(_)) {
        let (players, mut rooms) = find_stays(&recording, &subject, span)?;
        if players.len() > 1 {
            let ids = Vec::from_iter(players.iter().take(20).map(|id| format!("player:{id}")));
            bail!(
                "{} players have been called {who:?}: give one of {}",
                players.len(),
                ids.join(", ")
            );
        }
        if let (Subject::Name(_), Some(player)) = (&subject, players.first()) {
            // They may have had other names in other rooms.
            rooms = find_stays(&recording, &Subject::Player(*player), span)?.1;
        }
        let (world, mut lines) = (recording.world_at(to)?, Vec::new());
        for ((room, Stays { arrivals, last }), player) in
            rooms.into_iter().zip(players.iter().cycle())
        {
            recording.enter(room)?;
            Story::tell(
                &recording,
                Subject::Player(*player),
                (arrivals[0].0, last),
                |world, line| {
                    let stay = arrivals.partition_point(|it| it.0 <= world.current_tick()).max(1);
                    lines.push((arrivals[stay - 1].1, entry(world, line, true)));
                    true
                },
            )?;
        }
        lines.sort_by_key(|it| it.0);
        lines.into_iter().all(|(_, entry)| show(entry));
        (world, !players.is_empty())
    } else {
        Story::tell(&recording, subject, span, |world, line| show(entry(world, line, false)))?
    };
    if count == 0 && !is_there {
        bail!("there is no {who:?} in ticks {from} to {to}: give a unit's id, a name or player:ID");
    }
    match as_json {
        true => output::print(
            json!({"ticks": to, "hash": world.hash().to_string(), "diverged_at": null, "story": entries}),
        ),
        false if count == 0 => {
            output::print(format_args!("nothing happens to them in ticks {from} to {to}"))
        }
        false => Ok(()),
    }
}
