//! Commands that wait for a tick. An operator hears that something is done only once the world has
//! done it, and a crash can no longer undo it.

use std::sync::mpsc::Sender;

use mordant_client::Status;
use mordant_core::{Core, Reply, RoomRecord};
use mordant_runtime::{Bots, Host};
use mordant_sim::{Event, PlayerId, Refusal, Stage, Value, World, printable};

use crate::admin::command::Answer;
use crate::admin::players::terminal_json;
use crate::admin::waits::Waits;

/// What a command is to bring about.
pub(super) enum Effect {
    Reload,
    /// It has been done already.
    Stored,
    /// This request of the core's. If the command has no words for its success, the value is printed.
    Reply(u64),
    /// A key, and its value as the world writes it.
    Setting(String, String),
    /// The world is no longer at this stage.
    Left(Stage),
    Forgotten(PlayerId),
    /// There are so many in all.
    Bots(usize),
}

#[derive(Default)]
pub(super) struct Pending {
    commands: Vec<(Option<String>, Effect, String, Sender<Answer>)>,
    /// Why a bot was last turned away.
    pub(super) bot_trouble: String,
    pub(super) waits: Waits,
}

impl Pending {
    /// `text` is the answer if all goes well, in that room or else the first.
    pub(super) fn push(
        &mut self,
        core: &mut Core,
        room: Option<String>,
        effect: Effect,
        text: String,
        reply: Sender<Answer>,
    ) {
        match effect {
            Effect::Stored => self.waits.once_stored(core, move || _ = reply.send(Ok(text))),
            Effect::Reply(request) => {
                self.waits.on_reply(request, move |it| _ = reply.send(in_words(it, text)))
            }
            _ => self.commands.push((room, effect, text, reply)),
        }
    }

    /// Lets those who wait know that there will be no answer.
    pub(super) fn clear(&mut self) {
        *self = Self::default();
    }

    /// Call it after each tick.
    pub(super) fn answer(&mut self, host: &mut Host, bots: &Bots) {
        for (name, effect, text, reply) in std::mem::take(&mut self.commands) {
            let (core, first) = (host.core(), host.world().room().map(|it| &*it.name));
            let room = name.as_deref().or(first).unwrap_or(RoomRecord::MAIN);
            let outcome = match core.room(room) {
                None => Some(Err(format!("the room {room} has closed"))),
                Some(room)
                    if !room.has_run
                        && !matches!(effect, Effect::Forgotten(_) | Effect::Bots(_)) =>
                {
                    None
                }
                Some(room) => self.outcome(&effect, (core, room.world), bots),
            };
            match outcome {
                Some(outcome) => self
                    .waits
                    .once_stored(host.core_mut(), move || _ = reply.send(outcome.map(|()| text))),
                None => self.commands.push((name, effect, text, reply)),
            }
        }
    }

    /// Nothing, while it is under way.
    fn outcome(
        &self,
        effect: &Effect,
        (core, world): (&Core, &World),
        bots: &Bots,
    ) -> Option<Result<(), String>> {
        let failure = match effect {
            Effect::Reload => refused_script(world),
            Effect::Setting(key, value) => (world.settings().get(key).as_ref() != Some(value))
                .then(|| match world.check_setting(key, value) {
                    Err(why) => why.to_string(),
                    Ok(()) => format!("{key} was changed again in the same tick"),
                }),
            Effect::Left(stage) => (world.stage() == *stage)
                .then(|| last_error(world.events()).unwrap_or("the world has refused that".into())),
            Effect::Stored | Effect::Reply(_) => None,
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

fn in_words(reply: Reply, success: String) -> Answer {
    match reply {
        Ok(Value::Nothing) if success.is_empty() => Ok("done".into()),
        Ok(value) if success.is_empty() => Ok(terminal_json(&value)),
        Ok(_) => Ok(success),
        Err(error) => Err(error.trace.unwrap_or_else(|| printable(&error.message))),
    }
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
