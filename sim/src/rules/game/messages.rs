//! A game's own commands and events, which travel as the messages that a script has.

use std::any::{TypeId, type_name};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::builder::Game;
use super::context::Ctx;
use super::error::Result;
use crate::model::limits::{VALUE_BYTES, VALUE_DEPTH};
use crate::model::{Audience, Command, Message, Value, ValueError};

fn pack<T: Serialize>(
    name: Option<&'static str>,
    what: &str,
    data: &T,
) -> Result<(&'static str, Value), ValueError> {
    let name = name.ok_or_else(|| {
        ValueError::new(format!("the game declares no {what} {}", type_name::<T>()))
    })?;
    let too_large = || {
        ValueError::new(format!(
            "the {what} {name} may have {VALUE_BYTES} bytes, and nest {VALUE_DEPTH} deep"
        ))
    };
    Some(Value::of(data)?)
        .filter(Value::is_within_limits)
        .map(|it| (name, it))
        .ok_or_else(too_large)
}

impl Game {
    /// One of its [commands](Self::command), for a client, a peer or an input.
    pub fn encode<T: Serialize + 'static>(&self, command: &T) -> Result<Command, ValueError> {
        let found = self.0.commands.iter().find(|it| it.0 == TypeId::of::<T>());
        let (name, data) = pack(found.map(|it| it.1.name), "command", command)?;
        Ok(Command::Message((name.to_owned(), data).into()))
    }

    /// The [event](Self::event) in a message, if it is one of that type.
    pub fn decode<T: DeserializeOwned + 'static>(&self, message: &Message) -> Option<T> {
        match message {
            Message::Data { name, value } if Some(&**name) == self.event_name::<T>() => {
                value.read().ok()
            }
            _ => None,
        }
    }

    /// One of its commands, with data of the right type, for a bot.
    #[doc(hidden)]
    pub fn any_command(&self, seed: u64) -> Option<Command> {
        let place = seed.checked_rem(self.0.commands.len() as u64)?;
        let (_, callback, guess) = &self.0.commands[place as usize];
        Some(Command::Message((callback.name.to_owned(), guess(seed)?).into()))
    }

    fn event_name<T: 'static>(&self) -> Option<&'static str> {
        self.0.events.iter().find(|it| it.0 == TypeId::of::<T>()).map(|it| it.1)
    }
}

impl Ctx<'_> {
    /// Sends some players one of the game's [events](Game::event).
    #[track_caller]
    pub fn send<T: Serialize + 'static>(&mut self, audience: Audience, event: &T) -> Result {
        let name = self.0.code().and_then(|game| game.event_name::<T>());
        let (name, data) = pack(name, "event", event)?;
        self.act("send", |cx| cx.send_message(audience, name, || Ok(data)))
    }
}
