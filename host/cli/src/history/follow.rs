//! `mordant replay --follow`: the story of one unit or player.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use mordant_core::Crash;
use mordant_sim::{
    Audience, Command, Event, Input, Message, Order, PlayerId, Refusal, Tick, UnitId, World,
    printable,
};
use mordant_store::{Recording, utc_text};
use serde_json::json;

use crate::output;

enum Subject {
    Unit(UnitId),
    Player(PlayerId),
    /// A name can pass from one player to another.
    Name(String),
}

impl Subject {
    fn of(text: &str) -> Self {
        let lower = text.trim().to_lowercase();
        let id_after = |words: &[&str]| {
            let rest = words.iter().find_map(|word| lower.strip_prefix(word))?;
            rest.trim_start_matches([':', ' ', '#']).parse().ok()
        };
        match (
            id_after(&["unit", ""]).filter(|_| !lower.starts_with('#')),
            id_after(&["player", "#"]),
        ) {
            (Some(id), _) => Self::Unit(UnitId(id)),
            (_, Some(id)) => Self::Player(PlayerId(id)),
            _ => Self::Name(text.trim().trim_start_matches("name:").into()),
        }
    }

    /// Who and what it is in a world now.
    fn members(&self, world: &World) -> Members {
        let (player, units) = match self {
            Self::Unit(id) => {
                (world.unit(*id).and_then(|it| world.player(it.owner?)), Some(vec![*id]))
            }
            Self::Player(id) => (world.player(*id), None),
            Self::Name(name) => (world.player_named(name), None),
        };
        let steers =
            units.as_ref().is_none_or(|it| player.is_some_and(|p| p.units().first() == it.first()));
        let units = units.or(player.map(|it| it.units().to_vec())).unwrap_or_default();
        Members { player: player.map(|it| it.id), units, steers }
    }
}

struct Members {
    player: Option<PlayerId>,
    units: Vec<UnitId>,
    /// Whether the player's steps and the like are its own.
    steers: bool,
}

pub(super) struct Story {
    subject: Subject,
    members: Members,
}

impl Story {
    pub(super) fn print(
        recording: &Recording,
        who: &str,
        from: Tick,
        to: Tick,
        as_json: bool,
    ) -> Result<()> {
        let mut world =
            recording.world_at(Tick(from.0.saturating_sub(1)).max(recording.first_tick()))?;
        world.trace(true);
        let subject = Subject::of(who);
        let mut story = Self { members: subject.members(&world), subject };
        let is_there = story.members.player.is_some()
            || story.members.units.iter().any(|it| world.unit(*it).is_some());
        let (mut entries, mut count, mut out) = (Vec::new(), 0, std::io::stdout().lock());
        let mut records = recording.ticks_after(world.current_tick());
        while world.current_tick() < to {
            let record = records.next().context("a tick is missing")??;
            Crash::catch(&mut world, &record.inputs)?;
            let tick = world.current_tick();
            ensure!(
                record.agrees_with(&world),
                "{} diverges at tick {tick}",
                recording.path().display()
            );
            for line in story.lines_of_tick(&world, &record.inputs) {
                let (line, time) = (printable(&line), world.unix_time().map(utc_text));
                count += 1;
                if as_json {
                    entries.push(json!({"tick": tick, "utc": time, "text": line}));
                } else if writeln!(
                    out,
                    "{tick:>8}  {}  {line}",
                    time.unwrap_or_default(),
                    tick = tick.0
                )
                .is_err()
                {
                    return Ok(());
                }
            }
        }
        if count == 0 && !is_there {
            bail!(
                "there is no {who:?} in ticks {from} to {to}: give a unit's id, a name or player:ID"
            );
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

    /// What the tick that `world` has just run has of the subject: their inputs, and then what followed.
    fn lines_of_tick(&mut self, world: &World, inputs: &[Input]) -> Vec<String> {
        let before = std::mem::replace(&mut self.members, self.subject.members(world));
        let now = &self.members;
        let mut units = [&before.units[..], &now.units].concat();
        units.sort_unstable();
        let is_unit = |id: &UnitId| units.binary_search(id).is_ok();
        let is_player = |id: &PlayerId| [before.player, now.player].contains(&Some(*id));
        let is_whole = !matches!(self.subject, Subject::Unit(_));
        let refusals: BTreeMap<usize, Refusal> = (world.events().iter())
            .filter_map(|it| {
                if let Event::Refused { input, why } = it { Some((*input, *why)) } else { None }
            })
            .collect();

        let asked = inputs.iter().enumerate().filter_map(|(place, input)| {
            let line = match input {
                Input::Command { player, command: Command::Order(orders), .. }
                    if is_whole && is_player(player) || orders.units.ids().iter().any(is_unit) =>
                {
                    let queued = if orders.queued { ", queued" } else { "" };
                    let count = orders.units.ids().len();
                    format!(
                        "player {player} orders {count} units to {}{queued}",
                        describe_order(orders.order)
                    )
                }
                Input::Command { command: Command::Order(_), .. } => return None,
                Input::Command { player, command, .. }
                    if is_player(player) && (before.steers || now.steers) =>
                {
                    format!("command: {}", describe(command))
                }
                Input::Leave(player) if is_player(player) => {
                    format!("player {player} says goodbye")
                }
                Input::Lost(player) if is_player(player) => {
                    format!("player {player} loses their connection")
                }
                Input::Forget(player) if is_player(player) => {
                    format!("the operator has player {player} forgotten")
                }
                Input::Restart if before.player.is_some() => "the host starts again".into(),
                _ => return None,
            };
            Some(refusals.get(&place).map_or(line.clone(), |why| format!("{line}; refused: {why}")))
        });
        let happened = world.events().iter().filter_map(|event| {
            Some(match event {
                Event::Joined(id) if is_player(id) => format!("player {id} joins"),
                Event::Returned(id) if is_player(id) => format!("player {id} is back"),
                Event::Kicked(id, why) if is_player(id) => format!("player {id} is kicked: {why}"),
                Event::Left(id) if is_player(id) => match world.player(*id) {
                    Some(_) => format!("player {id} is away, with their units off the map"),
                    None => format!("player {id} leaves, and their units are removed"),
                },
                Event::Stepped { unit, to, .. } if is_unit(unit) => {
                    format!("unit {unit} steps to ({}, {})", to.x, to.y)
                }
                Event::Arrived(unit) if is_unit(unit) => format!("unit {unit} arrives"),
                Event::Died(unit) if is_unit(unit) => {
                    format!("unit {unit} has no hit points left: it dies, and is removed")
                }
                Event::Traced(trace) => match (trace.unit, trace.player) {
                    (Some(unit), owner)
                        if is_unit(&unit) || is_whole && owner.iter().any(is_player) =>
                    {
                        format!("unit {unit}: {trace}")
                    }
                    (None, Some(player)) if is_player(&player) => {
                        format!("player {player}: {trace}")
                    }
                    _ => return None,
                },
                Event::Told(Audience::Player(id), message) if is_whole && is_player(id) => {
                    match &**message {
                        Message::Notice(text) => format!("is told {text:?}"),
                        _ => return None,
                    }
                }
                Event::Rebuilt if before.player.is_some() => {
                    "the world is made anew, and all units are removed".into()
                }
                Event::MatchEnded(result) if now.player.is_some() => result.to_string(),
                _ => return None,
            })
        });
        let appeared = world.changes().units.iter().filter_map(|change| {
            let unit = change.after.filter(|it| it.on_map && is_unit(&it.id))?;
            let is_new = change.before.is_none_or(|before| !before.on_map);
            is_new.then(|| {
                format!(
                    "unit {} is on the map at ({}, {}), with {} hp",
                    unit.id, unit.x, unit.y, unit.hp
                )
            })
        });
        asked.chain(happened).chain(appeared).collect()
    }
}

fn describe_order(order: Order) -> String {
    match order {
        Order::Move(to) => format!("move to ({}, {})", to.x, to.y),
        Order::AttackMove(to) => format!("attack-move to ({}, {})", to.x, to.y),
        Order::Attack(unit) => format!("attack unit {unit}"),
        _ => "stop".into(),
    }
}

fn describe(command: &Command) -> String {
    match json!(command) {
        serde_json::Value::Object(fields) => fields
            .iter()
            .map(|(name, it)| {
                format!("{name} {}", it.as_str().map_or(it.to_string(), str::to_owned))
            })
            .collect(),
        name => name.as_str().unwrap_or_default().into(),
    }
}
