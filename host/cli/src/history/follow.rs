//! The story of one unit or player in one room.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use mordant_core::{Crash, traveller_in};
use mordant_sim::{
    Audience, Command, Content, Event, Input, Letter, Message, Order, PlayerId, Refusal, Tick,
    UnitId, World, printable,
};
use mordant_store::Recording;
use serde_json::json;

#[derive(Clone)]
pub(super) enum Subject {
    Unit(UnitId),
    Player(PlayerId),
    /// A name can pass from one player to another.
    Name(String),
}

impl Subject {
    pub(super) fn of(text: &str) -> Self {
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
    /// Gives `tell` each line, with the world after its tick, for as long as that returns true.
    /// Gives the world at the end, and whether the subject was there at the start.
    pub(super) fn tell(
        recording: &Recording,
        subject: Subject,
        (from, to): (Tick, Tick),
        mut tell: impl FnMut(&World, String) -> bool,
    ) -> Result<(World, bool)> {
        let mut world =
            recording.world_at(Tick(from.0.saturating_sub(1)).max(recording.first_tick()))?;
        world.trace(true);
        let mut story = Self { members: subject.members(&world), subject };
        let is_there = story.members.player.is_some()
            || story.members.units.iter().any(|it| world.unit(*it).is_some());
        let mut records = recording.ticks_after(world.current_tick());
        while world.current_tick() < to {
            let record = records.next().context("a tick is missing")??;
            Crash::catch(&mut world, &record.inputs)?;
            let (path, tick) = (recording.path().display(), world.current_tick());
            ensure!(record.agrees_with(&world), "{path} diverges at tick {tick}");
            if !story
                .lines_of_tick(&world, &record.inputs)
                .iter()
                .all(|line| tell(&world, printable(line)))
            {
                break;
            }
        }
        Ok((world, is_there))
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
        let holds =
            |letter: &Letter| traveller_in(letter).is_some_and(|it| is_player(&it.player()));
        let is_sent =
            world.events().iter().any(|it| matches!(it, Event::Sent(letter) if holds(letter)));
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
                Input::Receive(letter) if holds(letter) => match &letter.content {
                    Content::Player(it) if it.failure.is_some() => {
                        format!("is sent back from {}: {}", letter.from, it.failure.as_deref()?)
                    }
                    _ if letter.from.is_empty() => "comes in, from no room".into(),
                    _ => format!("comes from {}", letter.from),
                },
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
                Event::Sent(letter) if holds(letter) && letter.to.is_empty() => {
                    "leaves the room, and the host keeps their data".into()
                }
                Event::Sent(letter) if holds(letter) => format!("goes to {}", letter.to),
                Event::Left(id) if is_player(id) && !is_sent => match world.player(*id) {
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
