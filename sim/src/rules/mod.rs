//! What a tick does: each input, then what time alone brings about, then the units' orders, then
//! the script's timers and `on_tick`.

mod combat;
mod crowd;
mod ground;
mod hooks;
mod matches;
mod movement;
mod orders;
mod players;
mod talk;
mod units;

use self::crowd::Crowd;
use self::hooks::Calls;
pub(crate) use self::hooks::Sequel;
pub(crate) use self::matches::start_in_match;
pub(crate) use self::movement::MARK;
pub use self::movement::step_target;
pub(crate) use self::players::{is_good_name, start_of};
pub(crate) use self::units::{new_unit, remove_unit};
use crate::limits::ID_END;
use crate::script::Hook;
use crate::store::Store;
use crate::{Command, Event, Input, PlayerId, Presence, Probe, Refusal, Stage, WorldHash};

/// Whether an input was applied.
type Outcome = Result<(), Refusal>;

#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) store: Store,
    pub(crate) events: Vec<Event>,
    /// Lasts no longer than a tick, so it is no part of a snapshot.
    calls: Calls,
    crowd: Crowd,
    /// See [`World::work`](crate::World::work).
    pub(crate) work: u64,
    pub(crate) is_tracing: bool,
    pub(crate) probe: Option<Probe>,
    /// What the probe was last told.
    phase: &'static str,
}

impl Rules {
    pub(crate) fn new(store: Store) -> Self {
        Self {
            store,
            events: Vec::new(),
            calls: Calls::default(),
            crowd: Crowd::default(),
            work: 0,
            is_tracing: false,
            probe: None,
            phase: "",
        }
    }

    /// Tells the probe of a part of the tick, and then of the part that it was in.
    #[inline]
    fn timed<T>(&mut self, phase: &'static str, part: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.phase, phase);
        self.probe.inspect(|probe| probe(phase));
        let result = part(self);
        self.phase = outer;
        self.probe.inspect(|probe| probe(outer));
        result
    }

    pub(crate) fn tick(&mut self, inputs: &[Input]) -> WorldHash {
        self.events.clear();
        self.work = 0;
        self.store.forget_changes();
        let tick_rate = self.store.settings().tick_rate;
        self.store.globals.advance(tick_rate);
        if self.store.script().is_some() {
            // Once here, so that no hook has to ask for a stack of its own.
            crate::script::with_deep_stack(|| self.timed("movement", |it| it.run(inputs)));
        } else {
            self.timed("movement", |it| it.run(inputs));
        }
        self.timed("hash", |it| it.store.end_tick())
    }

    /// For a script's tests alone, which change the world between ticks: runs what that has set off,
    /// and brings the hash up to date.
    pub(crate) fn catch_up(&mut self) {
        self.begin_calls();
        self.run_sequels();
        self.store.end_tick();
        self.store.forget_changes();
    }

    fn run(&mut self, inputs: &[Input]) {
        self.begin_calls();
        self.resume_deaths();
        for (index, input) in inputs.iter().enumerate() {
            // `on_start` comes before all but the time of day.
            if !matches!(input, Input::Time(_)) {
                self.start_script();
            }
            if let Err(why) = self.apply(input) {
                self.events.push(Event::Refused { input: index, why });
            }
            self.run_sequels();
        }
        self.start_script();
        // After the inputs, so that a player who returns on the very tick of expiry stays.
        // A match keeps its players to the end.
        while let Some(player) =
            self.store.expired_player().filter(|_| self.store.globals.stage != Stage::Running)
        {
            self.depart(player);
            self.run_sequels();
        }
        self.referee();
        self.timed("paths", Self::march);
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
            Input::Operator(line) => self.operator_command(line),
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
                self.store.put_errand(unit?.id, None);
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
