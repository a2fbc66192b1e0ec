//! What a tick does: each input, then what time alone brings about, then the units' orders, then
//! the script's timers and `on_tick`.

use super::ctx::{Ctx, Outcome};
use crate::model::limits::ID_END;
use crate::model::{Command, Event, Hook, Input, PlayerId, Presence, Refusal, Stage};
use crate::store::WorldHash;

impl Ctx {
    pub(crate) fn tick(&mut self, inputs: &[Input]) -> WorldHash {
        self.events.clear();
        self.work = 0;
        self.store.forget_changes();
        let tick_rate = self.store.settings().tick_rate;
        self.store.globals.advance(tick_rate);
        self.timed("movement", |it| it.run(inputs));
        self.timed("hash", Self::end_tick)
    }

    /// For a script's tests alone, which change the world between ticks: runs what that has set off,
    /// and brings the hash up to date.
    pub(crate) fn catch_up(&mut self) {
        self.begin_calls();
        self.run_deferred();
        self.end_tick();
        self.store.forget_changes();
    }

    fn run(&mut self, inputs: &[Input]) {
        let is_upgrade = self.take_upgrade(inputs.first());
        self.begin_calls();
        self.resume_deaths();
        for (index, input) in inputs.iter().enumerate().skip(is_upgrade.into()) {
            // `on_start` comes before all but the time of day.
            if !matches!(input, Input::Time(_)) {
                self.start_script();
            }
            if let Err(why) = self.apply(input) {
                self.events.push(Event::Refused { input: index, why });
            }
            self.run_deferred();
        }
        self.start_script();
        // After the inputs, so that a player who returns on the very tick of expiry stays.
        // A match keeps its players to the end.
        while let Some(player) =
            self.store.expired_player().filter(|_| self.store.globals.stage != Stage::Running)
        {
            self.depart(player);
            self.run_deferred();
        }
        self.referee();
        self.timed("paths", Self::run_orders);
        self.end_calls();
    }

    fn apply(&mut self, input: &Input) -> Outcome {
        match input {
            Input::Command { player, number, command } => self.command(*player, *number, command),
            Input::Join(join) => self.join(join),
            Input::Leave(player) => self.leave(*player),
            Input::Lost(player) => self.lose(*player),
            Input::Return(player) => self.readmit(*player),
            Input::Restart => self.lose_everyone(),
            Input::Set { key, value } => self.set(key, value),
            Input::Time(utc_s) => self.set_time(*utc_s),
            Input::Reload(script) => self.reload(script),
            Input::Operator(line) => self.operator_command(line.split_whitespace()),
            Input::Do(words) => self.operator_command(words.iter().map(|word| &**word)),
            Input::Upgrade { .. } => Err(Refusal::BadValue),
            Input::StartMatch => self.start_match(),
            Input::EndMatch => self.end_match(&[]),
            Input::Rebuild => self.return_to_lobby(),
            Input::Kick(player, reason) => self.kick(*player, (**reason).into()),
            Input::Forget(player) => self.forget(*player),
            Input::Remap(map) => self.remap(map),
        }
    }

    fn command(&mut self, id: PlayerId, number: u32, command: &Command) -> Outcome {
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
        let unit = first.and_then(|id| self.store.load_unit(id)).ok_or(Refusal::NoUnit);
        match command {
            Command::Ready(ready) => self.set_ready(id, *ready),
            Command::Set(setting) => self.set_as(id, &setting.0, &setting.1),
            Command::Chat(channel, text) => self.chat(id, *channel, text),
            _ if !self.store.globals.stage.is_playing() => Err(Refusal::WrongStage),
            Command::Order(orders) => self.order_as(id, orders),
            Command::Step(direction) => {
                // Steering by hand takes over from orders.
                self.store.put_order_state(unit?.id, None);
                self.step(unit?, *direction)
            }
            Command::Turn(facing) => self.turn(unit?, *facing),
            Command::Interact => self.interact(unit?),
            Command::Attack => self.attack(unit?).map(drop),
            Command::Action(key) => self.offer(Hook::Action, || [id.into(), (*key).into()]),
            Command::Choose(menu, row) => self.choose(id, menu, *row),
            Command::Message(message) => self.client_message(id, &message.0, &message.1),
        }
    }

    fn set_time(&mut self, utc_s: u64) -> Outcome {
        if utc_s >= ID_END {
            return Err(Refusal::BadValue);
        }
        let globals = &mut self.store.globals;
        (globals.utc_s, globals.utc_at_ms) = (utc_s, globals.now_ms);
        Ok(())
    }
}
