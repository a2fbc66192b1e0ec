//! The story of a unit, of the players who have had a name, or of the world's data, in one room.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use mordant_core::traveller_in;
use mordant_sim::{
    Action, Audience, Command, Content, Edit, Event, Input, Letter, Message, PlayerId, Refusal,
    UnitId, World, name_key,
};
use serde_json::json;

use super::line::Line;
use super::playback::Playback;

#[derive(Clone, PartialEq)]
pub(super) enum Subject {
    Unit(UnitId),
    Player(PlayerId),
    /// A name can pass from one player to another.
    Name(String),
    World,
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
            Self::Unit(id) => (world.unit(*id).and_then(|it| it.owner), vec![*id]),
            Self::Player(id) => {
                (Some(*id), world.player(*id).map(|it| it.units().to_vec()).unwrap_or_default())
            }
            _ => (None, Vec::new()),
        };
        let own = player.and_then(|it| world.player(it));
        let steers = own.is_some_and(|it| it.units().first() == units.first());
        let is_there = own.is_some() || units.iter().any(|it| world.unit(*it).is_some());
        Members { player, units, steers, is_there }
    }
}

#[derive(Default)]
struct Members {
    player: Option<PlayerId>,
    units: Vec<UnitId>,
    /// Whether the player's steps and the like are its own.
    steers: bool,
    is_there: bool,
}

pub(super) struct Story<'a> {
    /// Whoever has this name is followed from then on.
    name: Option<String>,
    key: Option<&'a str>,
    threads: Vec<(Subject, Members)>,
}

/// Whether an edit is of a key such as `bag.potion`: of that, of a part of it, or of what holds it.
fn is_of_key(Edit { path, old, new, .. }: &Edit, key: &str) -> bool {
    let steps = path.iter().map(|it| it.as_str().map_or(it.to_string(), str::to_owned) + ".");
    let (own, key) = (String::from_iter(steps), format!("{}.", key.trim()));
    let differs_within = |rest: &str| {
        let pointer = format!("/{}", rest.trim_end_matches('.').replace('.', "/"));
        old.pointer(&pointer) != new.pointer(&pointer)
    };
    own.starts_with(&key) || key.strip_prefix(&own).is_some_and(differs_within)
}

impl<'a> Story<'a> {
    /// With a `key`, it has only the changes to that, and the inputs that made them.
    pub(super) fn new(subjects: Vec<Subject>, key: Option<&'a str>) -> Self {
        let (name, subjects) = match &subjects[..] {
            [Subject::Name(name)] => (Some(name.clone()), Vec::new()),
            _ => (None, subjects),
        };
        Self {
            name,
            key,
            threads: subjects.into_iter().map(|it| (it, Members::default())).collect(),
        }
    }

    /// Starts on each new bearer of the name, though they may have come and gone in this tick.
    fn find_namesakes(&mut self, world: &World, inputs: &[Input]) {
        let Some(name) = &self.name else { return };
        let joined = inputs.iter().filter_map(|input| match input {
            Input::Join(it) if name_key(&it.name) == name_key(name) => {
                Some(it.player).filter(|id| world.events().contains(&Event::Joined(*id)))
            }
            // They are in the world for that call alone.
            Input::Receive(letter) => match &letter.content {
                Content::Call(call) => (call.visitor.as_ref())
                    .filter(|it| name_key(it.name()) == name_key(name))
                    .map(|it| it.player()),
                _ => None,
            },
            _ => None,
        });
        for subject in joined.chain(world.player_named(name).map(|it| it.id)).map(Subject::Player) {
            if !self.threads.iter().any(|it| it.0 == subject) {
                self.threads.push((subject, Members::default()));
            }
        }
    }

    /// Gives `tell` each line, with the world after its tick, for as long as that returns true.
    /// Gives the world at the end, and whether the subject was ever there.
    pub(super) fn tell(
        mut self,
        mut playback: Playback<'_>,
        mut tell: impl FnMut(&World, Line) -> bool,
    ) -> Result<(World, bool)> {
        playback.world.trace(true);
        self.find_namesakes(&playback.world, &[]);
        self.threads.iter_mut().for_each(|it| it.1 = it.0.members(&playback.world));
        let mut is_there = self.threads.iter().any(|it| it.1.is_there);
        'ticks: while let Some(inputs) = playback.step()? {
            let world = &playback.world;
            self.find_namesakes(world, &inputs);
            let has_namesakes = self.threads.len() > 1;
            is_there |= self.name.is_some() && !self.threads.is_empty();
            for (subject, members) in &mut self.threads {
                let before = std::mem::replace(members, subject.members(world));
                is_there |= members.is_there;
                let tick = TickOf::new(subject, [&before, members], world);
                for mut line in tick.lines(&inputs, self.key) {
                    if let Subject::Player(id) = subject {
                        line.fields["following"] = json!(id);
                        if has_namesakes {
                            line.text = format!("#{id}  {}", line.text);
                        }
                    }
                    if !playback.bar.suspend(|| tell(world, line)) {
                        break 'ticks;
                    }
                }
            }
        }
        Ok((playback.world, is_there))
    }
}

/// The tick that a world has just run, as it bears on one subject.
struct TickOf<'a> {
    world: &'a World,
    subject: &'a Subject,
    /// Before it, and after.
    members: [&'a Members; 2],
    units: BTreeSet<UnitId>,
}

impl<'a> TickOf<'a> {
    fn new(subject: &'a Subject, members: [&'a Members; 2], world: &'a World) -> Self {
        let units = members.iter().flat_map(|it| &it.units).copied().collect();
        Self { world, subject, members, units }
    }

    fn is_player(&self, id: &PlayerId) -> bool {
        self.members.iter().any(|it| it.player == Some(*id))
    }

    /// Whether the subject is this player, and not only one of their units.
    fn is_wholly(&self, id: &PlayerId) -> bool {
        *self.subject == Subject::Player(*id)
    }

    fn holds(&self, letter: &Letter) -> bool {
        traveller_in(letter).is_some_and(|it| self.is_player(&it.player()))
    }

    /// Their inputs, and others' that changed them; and then what followed.
    fn lines(&self, inputs: &[Input], key: Option<&str>) -> Vec<Line> {
        let (mut happened, mut causes) = (Vec::new(), BTreeSet::new());
        let mut refusals = BTreeMap::<usize, Refusal>::new();
        for event in self.world.events() {
            match event {
                Event::Refused { input, why } => _ = refusals.insert(*input, *why),
                Event::Traced(it) => {
                    let is_own = match (it.unit, &it.player) {
                        (Some(unit), owner) => {
                            self.units.contains(&unit) || owner.iter().any(|it| self.is_wholly(it))
                        }
                        (None, Some(player)) => self.is_player(player),
                        (None, None) => *self.subject == Subject::World,
                    };
                    if is_own && key.is_none_or(|key| is_of_key(&it.edit, key)) {
                        causes.extend(it.input);
                        happened.push(Line::of_trace(it));
                    }
                }
                Event::Stepped { .. } if key.is_some_and(|it| it == "place") => {
                    happened.extend(self.line_of(event))
                }
                _ if key.is_none() => happened.extend(self.line_of(event)),
                _ => {}
            }
        }
        let is_told = |(place, input): &(usize, &Input)| {
            causes.contains(place) || key.is_none() && self.is_own(input)
        };
        let asked = inputs.iter().enumerate().filter(is_told).map(|(place, input)| {
            let (mut line, refusal) = (Line::of_input(input, place), refusals.get(&place));
            line.text += &*refusal.map(|why| format!("; refused: {why}")).unwrap_or_default();
            line.fields["refused"] = json!(refusal.map(Refusal::to_string));
            line
        });
        let changes = if key.is_none() { self.world.changes().units } else { &[] };
        let appeared = changes.iter().filter_map(|change| {
            let unit = change.after.filter(|it| it.on_map && self.units.contains(&it.id))?;
            change.before.is_none_or(|before| !before.on_map).then_some(())?;
            let (id, x, y, hp) = (unit.id, unit.x, unit.y, unit.hp);
            let text = format!("unit {id} is on the map at ({x}, {y}), with {hp} hp");
            Some(Line::new("appeared", text, json!({"unit": id, "place": [x, y], "hp": hp})))
        });
        asked.chain(happened).chain(appeared).collect()
    }

    fn is_own(&self, input: &Input) -> bool {
        // A command to the script is theirs if one of its words is their name.
        let names_them =
            |word: &str| self.world.player_named(word).is_some_and(|it| self.is_wholly(&it.id));
        match input {
            Input::Command { player, command: Command::Order(orders), .. } => {
                self.is_wholly(player)
                    || orders.units.ids().iter().any(|it| self.units.contains(it))
            }
            Input::Command { player, .. } => {
                self.is_player(player) && self.members.iter().any(|it| it.steers)
            }
            Input::Leave(player)
            | Input::Lost(player)
            | Input::SendAway(player)
            | Input::Forget(player)
            | Input::Kick(player, _) => self.is_player(player),
            Input::Operator(line) => line.split_whitespace().any(names_them),
            Input::Do(words) => words.iter().any(|it| names_them(it)),
            Input::Receive(letter) => match &letter.content {
                Content::Call(call) => match (&call.player, &call.action) {
                    (Some(player), _) => self.is_player(player),
                    (None, Action::Command(words)) => words.iter().any(|it| names_them(it)),
                    _ => false,
                },
                _ => self.holds(letter),
            },
            Input::Restart | Input::Reload(_) | Input::Set { .. } => self.members[0].is_there,
            _ => false,
        }
    }

    fn line_of(&self, event: &Event) -> Option<Line> {
        let player = |kind, id: &PlayerId, text: &str| {
            let line = || Line::new(kind, format!("player {id} {text}"), json!({"player": id}));
            self.is_player(id).then(line)
        };
        let unit = |kind, id: &UnitId, text: &str| {
            self.units
                .contains(id)
                .then(|| Line::new(kind, format!("unit {id} {text}"), json!({"unit": id})))
        };
        let is_sent = |it: &Event| matches!(it, Event::Sent(letter) if self.holds(letter));
        let (mut line, key, value) = match event {
            Event::Joined(id) => return player("joined", id, "joins"),
            Event::Returned(id) => return player("returned", id, "is back"),
            Event::Arrived(id) => return unit("arrived", id, "arrives"),
            Event::Died(id) => {
                return unit("died", id, "has no hit points left: it dies, and is removed");
            }
            Event::Left(id) if self.is_player(id) && !self.world.events().iter().any(is_sent) => {
                return match self.world.player(*id) {
                    Some(_) => player("away", id, "is away, with their units off the map"),
                    None => player("left", id, "leaves, and their units are removed"),
                };
            }
            Event::Rebuilt if self.members[0].is_there => {
                let text = "the world is made anew, and all units are removed";
                return Some(Line::new("rebuilt", text, json!({})));
            }
            Event::Kicked(id, why) => {
                (player("thrown_out", id, &format!("is kicked: {why}"))?, "reason", json!(why))
            }
            Event::Stepped { unit: id, to, .. } if self.units.contains(id) => {
                let text = format!("steps to ({}, {})", to.x, to.y);
                (unit("stepped", id, &text)?, "place", json!([to.x, to.y]))
            }
            Event::Sent(letter) if self.holds(letter) => {
                let text = match &*letter.to {
                    "" => "leaves the room, and the host keeps their data".into(),
                    to => format!("goes to {to}"),
                };
                (Line::new("departure", text, json!({})), "to", json!(letter.to))
            }
            Event::Told(Audience::Player(id), message) if self.is_wholly(id) => {
                let Message::Notice(text) = &**message else { return None };
                (player("notice", id, &format!("is told {text:?}"))?, "notice", json!(text))
            }
            Event::MatchEnded(result) if self.members[1].is_there => {
                let line = Line::new("match_ended", result.to_string(), json!({}));
                (line, "winners", json!(result.winners))
            }
            _ => return None,
        };
        line.fields[key] = value;
        Some(line)
    }
}
