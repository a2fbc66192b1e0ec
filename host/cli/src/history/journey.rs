//! `mordant replay --follow`: a story, which goes with a player from room to room.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::{Result, bail};
use mordant_core::{HostTick, traveller_in};
use mordant_sim::{Action, Content, Input, PlayerId, Tick, World, name_key};
use mordant_store::{Recording, utc_text};
use serde_json::{Value, json};

use super::follow::{Story, Subject};
use super::line::{Line, stack_lines};
use super::playback::{Playback, WhatIf};
use super::span::HostSpan;
use crate::{args, output};

/// A player's stays in one room.
#[derive(Default)]
struct Stays {
    /// The tick in which each began, and when that was run.
    arrivals: Vec<(Tick, HostTick)>,
    /// The room's last tick in the span.
    last: Tick,
}

/// The players who are meant, and their stays in each room.
fn find_stays(
    recording: &Recording,
    is_meant: impl Fn(PlayerId, &str) -> bool,
    (from, to): (Tick, Tick),
) -> Result<(BTreeSet<PlayerId>, BTreeMap<u64, Stays>)> {
    let start = Tick(from.0.saturating_sub(1)).max(recording.first_tick());
    let HostSpan(since, until) = HostSpan::of(recording, (start, to))?;
    let (mut players, mut rooms) = (BTreeSet::new(), BTreeMap::<u64, Stays>::new());
    let mut see = |(room, tick, at), people: &mut dyn Iterator<Item = (PlayerId, &str)>| {
        for (id, _) in people.filter(|(id, name)| is_meant(*id, name)) {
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
        Input::Receive(letter) => match &letter.content {
            Content::Call(call) => match (&call.action, &call.visitor) {
                (Action::Rename(name), _) => Some((call.player?, name)),
                (_, visitor) => visitor.as_ref().map(|it| (it.player(), it.name())),
            },
            _ => traveller_in(letter).map(|it| (it.player(), it.name())),
        },
        _ => None,
    }
}

fn entry(world: &World, line: Line, names_room: bool) -> Value {
    let mut entry = json!({"tick": world.current_tick(), "utc": world.unix_time().map(utc_text)});
    if let Some(room) = world.room().filter(|_| names_room) {
        entry["room"] = json!(room.name);
    }
    line.add_to(entry)
}

/// The stories of those whom a name or an id means, in all rooms, in order; and whether there are any.
fn journeys(
    recording: &mut Recording,
    (subject, key): (&Subject, Option<&str>),
    span: (Tick, Tick),
    what_if: Option<&WhatIf>,
) -> Result<(Vec<Value>, bool)> {
    let is_meant = |id, name: &str| match subject {
        Subject::Name(wanted) => name_key(name) == name_key(wanted),
        other => *other == Subject::Player(id),
    };
    let (players, mut rooms) = find_stays(recording, is_meant, span)?;
    let subjects = Vec::from_iter(players.iter().copied().map(Subject::Player));
    if matches!(subject, Subject::Name(_)) {
        // They may have had other names in other rooms.
        rooms = find_stays(recording, |id, _| players.contains(&id), span)?.1;
    }
    let mut lines = Vec::new();
    for (room, Stays { arrivals, last }) in rooms {
        recording.enter(room)?;
        let playback = Playback::of(recording, (arrivals[0].0, last), what_if)?;
        Story::new(subjects.clone(), key).tell(playback, |world, line| {
            let stay = arrivals.partition_point(|it| it.0 <= world.current_tick()).max(1);
            lines.push((arrivals[stay - 1].1, entry(world, line, true)));
            true
        })?;
    }
    lines.sort_by_key(|it| it.0);
    Ok((lines.into_iter().map(|it| it.1).collect(), !subjects.is_empty()))
}

/// With `has_rooms`, a player is followed through all of them. A unit is always the first room's.
pub(super) fn print(
    mut recording: Recording,
    args: &args::Replay,
    span: (Tick, Tick),
    what_if: Option<&WhatIf>,
    has_rooms: bool,
) -> Result<()> {
    let (who, key, (from, to)) = (args.follow.as_deref(), args.key.as_deref(), span);
    let subject = who.map_or(Subject::World, Subject::of);
    let (mut entries, mut count, mut out) = (Vec::new(), 0, std::io::stdout().lock());
    let mut show = |entry: Value| {
        count += 1;
        let text = |key: &str| entry[key].as_str().unwrap_or_default();
        let room = entry["room"].as_str().map(|it| format!("{it:<12}")).unwrap_or_default();
        let (tick, utc) = (entry["tick"].to_string(), text("utc"));
        let goes_on = args.json
            || writeln!(out, "{room}{tick:>8}  {utc}  {}{}", text("text"), stack_lines(&entry))
                .is_ok();
        entries.extend(args.json.then_some(entry));
        goes_on
    };
    let (world, is_there) = if has_rooms && matches!(subject, Subject::Name(_) | Subject::Player(_))
    {
        let mut end = Playback::of(&recording, (to, to), what_if)?;
        while end.step()?.is_some() {}
        let world = { end }.world;
        let (lines, is_there) = journeys(&mut recording, (&subject, key), span, what_if)?;
        lines.into_iter().all(&mut show);
        (world, is_there)
    } else {
        let playback = Playback::of(&recording, span, what_if)?;
        Story::new(vec![subject], key)
            .tell(playback, |world, line| show(entry(world, line, false)))?
    };
    if let Some(who) = who.filter(|_| count == 0 && !is_there) {
        let room = if has_rooms { ", and for a unit outside the first room, --room" } else { "" };
        bail!(
            "there is no {who:?} in ticks {from} to {to}: give a unit's id, a name or player:ID{room}"
        );
    }
    match (args.json, key) {
        (true, _) => output::print(
            json!({"ticks": to, "hash": world.hash().to_string(), "diverged_at": null, "story": entries}),
        ),
        _ if count > 0 => Ok(()),
        (_, Some(key)) => {
            output::print(format_args!("nothing changes {key:?} in ticks {from} to {to}"))
        }
        _ => output::print(format_args!("nothing happens to them in ticks {from} to {to}")),
    }
}
