//! What a tick does: each input, and then what time alone brings about.

mod movement;
mod players;

pub use self::movement::step_target;
pub(crate) use self::players::is_good_name;
use crate::store::Store;
use crate::{Command, Event, Input, PlayerId, Presence, Refusal, Settings, WorldHash};

/// Whether an input was applied.
type Outcome = Result<(), Refusal>;

#[derive(Debug)]
pub(crate) struct Rules {
    store: Store,
    events: Vec<Event>,
}

impl Rules {
    pub(crate) fn new(store: Store) -> Self {
        Self { store, events: Vec::new() }
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) fn events(&self) -> &[Event] {
        &self.events
    }

    pub(crate) fn tick(&mut self, inputs: &[Input]) -> WorldHash {
        self.events.clear();
        self.store.forget_changes();
        let tick_rate = self.store.settings().tick_rate;
        self.store.globals.advance(tick_rate);
        for (index, input) in inputs.iter().enumerate() {
            if let Err(why) = self.apply(input) {
                self.events.push(Event::Refused { input: index, why });
            }
        }
        // After the inputs, so that a player who returns on the very tick of expiry stays.
        while let Some(player) = self.store.expired_player() {
            self.depart(player);
        }
        self.store.end_tick()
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
        match *command {
            Command::Step(direction) => self.step(unit?, direction),
            Command::Turn(facing) => self.turn(unit?, facing),
        }
    }

    fn set(&mut self, key: &str, value: &str) -> Outcome {
        let mut settings = self.store.settings().clone();
        if !Settings::can_change(key) || settings.set(key, value).and(settings.check()).is_err() {
            return Err(Refusal::BadSetting);
        }
        self.store.put_settings(settings);
        Ok(())
    }
}
