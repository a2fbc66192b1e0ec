//! Commands that wait for a tick. An operator hears that something is done only once the world has
//! done it, and a crash can no longer undo it.

use std::collections::HashMap;
use std::sync::mpsc::Sender;

use mordant_client::Status;
use mordant_core::{Core, RoomRecord, RoomStatus};
use mordant_runtime::{Bots, Host};
use mordant_sim::{Event, PlayerId, Refusal, Stage, World, printable};
use mordant_store::FileError;

use crate::admin::command::Answer;

/// What a command is to bring about.
pub(super) enum Effect {
    Reload,
    Do(Box<[Box<str>]>),
    /// A key, and its value as the world writes it.
    Setting(String, String),
    /// The world is no longer at this stage.
    Left(Stage),
    /// A kick, which cannot fail.
    Kicked,
    Forgotten(PlayerId),
    /// There are so many in all.
    Bots(usize),
}

#[derive(Default)]
pub(super) struct Pending {
    commands: Vec<(Option<String>, Effect, String, Sender<Answer>)>,
    /// Why a bot was last turned away.
    pub(super) bot_trouble: String,
}

impl Pending {
    /// `text` is the answer if all goes well, in that room or else the first.
    pub(super) fn push(
        &mut self,
        room: Option<String>,
        effect: Effect,
        text: String,
        reply: Sender<Answer>,
    ) {
        self.commands.push((room, effect, text, reply));
    }

    /// Lets those who wait know that there will be no answer.
    pub(super) fn clear(&mut self) {
        self.commands.clear();
    }

    /// Call it after each tick.
    pub(super) fn answer(&mut self, host: &mut Host, bots: &Bots) -> Result<(), FileError> {
        if self.commands.is_empty() {
            return Ok(());
        }
        let (mut answers, mut ended, core) = (Vec::new(), HashMap::new(), host.core());
        for (name, effect, text, reply) in std::mem::take(&mut self.commands) {
            let room = name
                .as_deref()
                .or(host.world().room().map(|it| &*it.name))
                .unwrap_or(RoomRecord::MAIN);
            let outcome = match core.room(room) {
                None => Some(Err(format!("the room {room} has closed"))),
                Some(room)
                    if !room.has_run
                        && !matches!(
                            effect,
                            Effect::Kicked | Effect::Forgotten(_) | Effect::Bots(_)
                        ) =>
                {
                    None
                }
                Some(room) => {
                    let ended = ended.entry(room.name).or_insert_with(|| ended_commands(&room));
                    self.outcome(&effect, (core, room.world), bots, ended)
                }
            };
            match outcome {
                Some(outcome) => answers.push((outcome.map(|()| text), reply)),
                None => self.commands.push((name, effect, text, reply)),
            }
        }
        if !answers.is_empty() {
            host.settle()?;
        }
        answers.into_iter().for_each(|(answer, reply)| _ = reply.send(answer));
        Ok(())
    }

    /// Nothing, while it is under way.
    fn outcome(
        &self,
        effect: &Effect,
        (core, world): (&Core, &World),
        bots: &Bots,
        ended: &mut Vec<Ended<'_>>,
    ) -> Option<Result<(), String>> {
        let failure = match effect {
            Effect::Reload => refused_script(world),
            Effect::Do(words) => ended.remove(ended.iter().position(|it| *it.0 == **words)?).1,
            Effect::Setting(key, value) => (world.settings().get(key).as_ref() != Some(value))
                .then(|| match world.check_setting(key, value) {
                    Err(why) => why.to_string(),
                    Ok(()) => format!("{key} was changed again in the same tick"),
                }),
            Effect::Left(stage) => (world.stage() == *stage)
                .then(|| last_error(world.events()).unwrap_or("the world has refused that".into())),
            Effect::Kicked => None,
            Effect::Forgotten(id) => {
                core.has_player(*id).then(|| format!("#{id} has just come back"))
            }
            Effect::Bots(_) if bots.clients().any(|(_, it)| *it.status() == Status::Joining) => {
                return None;
            }
            Effect::Bots(wanted) => {
                let count =
                    bots.clients().filter(|(_, it)| *it.status() == Status::Playing).count();
                let why = &self.bot_trouble;
                (count < *wanted)
                    .then(|| format!("there are {count} bots, and not {wanted}: {why}"))
            }
        };
        Some(failure.map_or(Ok(()), Err))
    }
}

/// A command to the script, and its error.
type Ended<'a> = (&'a [Box<str>], Option<String>);

/// Those that the last tick ran, oldest first, and then those that it refused.
fn ended_commands<'a>(room: &RoomStatus<'a>) -> Vec<Ended<'a>> {
    let run = room.world.events().iter().filter_map(|event| match event {
        Event::Done { words, error } => Some((&**words, error.as_deref().map(printable))),
        _ => None,
    });
    let refused = room.refused_dos.iter();
    run.chain(refused.map(|(words, why)| (&**words, Some(format!("refused: {why}"))))).collect()
}

fn last_error(events: &[Event]) -> Option<String> {
    events.iter().rev().find_map(|event| match event {
        Event::ScriptFailed(error) => Some(error.to_string()),
        _ => None,
    })
}

/// A tick has one reload at most, and its error comes before its refusal.
fn refused_script(world: &World) -> Option<String> {
    let is_refusal = |it: &Event| matches!(it, Event::Refused { why: Refusal::BadScript, .. });
    let place = world.events().iter().position(is_refusal)?;
    last_error(&world.events()[..place]).or(Some(Refusal::BadScript.to_string()))
}
