//! The commands of players and of the operator. A step or a turn is taken or refused at once. Any
//! other may have to wait, and then still means what it did when it came.

use std::sync::Arc;

use super::ctx::{Ctx, Outcome};
use crate::model::limits::{CHAT_CHARS, KEY_BYTES};
use crate::model::{
    Account, Command, Event, Given, Hook, Lane, PlayerId, Presence, Refusal, Task, Unit, Value,
};

/// Whether it may be kept. What is not is refused when it is run, too.
fn is_within_limits(command: &Command) -> bool {
    match command {
        Command::Chat(_, text) => text.chars().count() <= CHAT_CHARS,
        Command::Message(message) => message.0.len() <= KEY_BYTES && message.1.is_within_limits(),
        Command::Press(name) => name.len() <= KEY_BYTES,
        Command::Answer(it) => {
            it.0.len() + it.1.as_ref().map_or(0, String::len) <= KEY_BYTES + 4 * CHAT_CHARS
        }
        Command::Order(orders) => orders.units.is_within_limits(),
        _ => true,
    }
}

impl Ctx {
    #[inline]
    pub(super) fn command(&mut self, id: PlayerId, number: u32, command: &Command) -> Outcome {
        if self.store.task_count(Lane::Hooks) + self.store.task_count(Lane::Commands) > 0 {
            self.scheduler().catch_up(self, id);
        }
        let player = self.store.player(id).ok_or(Refusal::UnknownPlayer)?;
        if player.presence != Presence::Connected {
            return Err(Refusal::NotConnected);
        }
        let first = player.units().first().copied();
        if number != 0 {
            if number <= player.last_command {
                return Err(Refusal::Repeated);
            }
            self.store.edit_player(id, |player| player.last_command = number);
        }
        self.calls.account = Account::Player(id);
        let unit = first.and_then(|id| self.store.load_unit(id)).filter(|it| !self.is_frozen(it));
        match *command {
            Command::Step(_) | Command::Turn(_) if !self.store.globals.stage.is_playing() => {
                Err(Refusal::WrongStage)
            }
            Command::Step(direction) => {
                let unit = unit.ok_or(Refusal::NoUnit)?;
                // Steering by hand takes over from orders.
                self.store.put_order_state(unit.id, None);
                self.step(unit, direction)
            }
            Command::Turn(facing) => self.turn(unit.ok_or(Refusal::NoUnit)?, facing),
            _ => {
                let (at_ms, aim) =
                    (self.store.globals.now_ms, unit.map(|it| (it.id, it.pos(), it.facing)));
                let given = Given { player: id, number, command: command.clone(), at_ms, aim };
                match is_within_limits(command) {
                    true => self.scheduler().submit(
                        self,
                        Account::Player(id),
                        Task::Command(given.into()),
                    ),
                    false => self.run_command(&given),
                }
            }
        }
    }

    pub(super) fn run_command(&mut self, given: &Given) -> Outcome {
        let Given { player, ref command, at_ms, aim, .. } = *given;
        self.store.player(player).ok_or(Refusal::UnknownPlayer)?;
        let mut unit = || {
            let (id, pos, facing) = aim.ok_or(Refusal::NoUnit)?;
            let unit = self
                .store
                .load_unit(id)
                .filter(|it| it.on_map && !self.is_a_corpse(it) && !self.is_frozen_by_the_game(id));
            unit.map(|unit| Unit { facing, ..unit.at(pos) }).ok_or(Refusal::NoUnit)
        };
        let unit = unit();
        match command {
            Command::Ready(ready) => self.set_ready(player, *ready),
            Command::Set(setting) => self.set_as(player, &setting.0, &setting.1),
            Command::Chat(channel, text) => self.chat(player, *channel, text, at_ms),
            Command::Kick(other) => self.kick_as(player, *other),
            Command::Lock(is_locked) => self.lock_as(player, *is_locked),
            Command::Lead(other) => self.pass_lead_as(player, *other),
            Command::Choose(menu, row) if self.is_live() => self.choose(player, menu, *row),
            Command::Press(name) if self.is_live() => self.press(player, name),
            Command::Answer(it) if self.is_live() => self.answer(player, &it.0, it.1.as_deref()),
            _ if !self.store.globals.stage.is_playing() => Err(Refusal::WrongStage),
            _ if !is_within_limits(command) => Err(Refusal::BadValue),
            Command::Order(orders) => self.order_as(player, orders),
            Command::Interact => self.interact(unit?),
            Command::Attack => self.attack(unit?, at_ms).map(drop),
            Command::Action(key) => self.offer(Hook::Action, || [player.into(), (*key).into()]),
            Command::Message(it) => {
                self.offer(Hook::Message, || [player.into(), (*it.0).into(), it.1.clone()])
            }
            Command::Click(at, unit) => self.click(player, *at, *unit),
            Command::Step(_)
            | Command::Turn(_)
            | Command::Choose(..)
            | Command::Press(_)
            | Command::Answer(_) => Err(Refusal::BadValue),
        }
    }

    pub(super) fn operator_command(&mut self, words: Arc<[Box<str>]>) -> Outcome {
        #[cfg(feature = "planted-panic")]
        assert!(words.join(" ") != "planted panic", "a planted panic");
        let (name, rest) = name_and_rest(&words)?;
        if name.len() > KEY_BYTES || !rest.is_within_limits() {
            return Err(Refusal::BadValue);
        }
        if !self.has(Hook::Command) {
            return Err(Refusal::NoHook);
        }
        self.scheduler().submit(self, Account::Game, Task::Operator(words))
    }

    pub(super) fn call_on_command(&mut self, words: &[Box<str>]) -> Outcome {
        let (name, rest) = name_and_rest(words)?;
        self.offer(Hook::Command, || [name.into(), rest])
    }

    pub(super) fn run_operator_command(&mut self, words: &Arc<[Box<str>]>) -> Outcome {
        let error = match self.call_on_command(words) {
            Ok(()) => None,
            Err(Refusal::Busy) => return Err(Refusal::Busy),
            Err(Refusal::HookFailed) => self.last_failure().map(ToString::to_string),
            Err(why) => Some(why.to_string()),
        };
        self.events.push(Event::Done { words: words.clone(), error: error.map(Arc::from) });
        Ok(())
    }
}

fn name_and_rest(words: &[Box<str>]) -> Result<(&str, Value), Refusal> {
    let (name, rest) = words.split_first().ok_or(Refusal::BadValue)?;
    Ok((name, rest.iter().map(|word| &**word).collect()))
}
