//! The inputs that wait for the next tick, and the order that it gets them in.

use mordant_sim::{Command, Input, PlayerId, Random, World};
use rustc_hash::FxHashSet;

use super::inbox::Inbox;
use super::pause::Pace;

#[derive(Debug)]
pub(super) struct InputQueue {
    /// The time that the room has slept through since its last tick.
    pub(super) slept_ms: u64,
    /// This too must be a tick's first input. Only a world that has never slept needs one.
    pub(super) upgrade: Option<Input>,
    /// These go between the two lists below.
    pub(super) inbox: Inbox,
    /// Arrivals, departures and the operator's inputs, as they came. They go first.
    general: Vec<Input>,
    /// Players' commands, and whatever must follow them.
    commands: Vec<Input>,
    /// The players who have a departure among `commands`.
    exiting: FxHashSet<PlayerId>,
    /// Whether a player's commands may have another's between them.
    is_interleaved: bool,
    pub(super) has_operator_input: bool,
    /// It tells one tick's commands from the next's.
    pub(super) batch: u32,
    /// The ticks that a pause has put off since the last batch. Each allows a client one more command.
    pub(super) ticks_put_off: u32,
    coin: Random,
    after_match: Vec<Input>,
    /// The minute of the last time of day that the world was given.
    minute: Option<u64>,
    /// Kept for its memory.
    pub(super) scratch: Vec<u8>,
}

fn player_of(input: &Input) -> PlayerId {
    match *input {
        Input::Command { player, .. }
        | Input::Lost(player)
        | Input::Leave(player)
        | Input::SendAway(player)
        | Input::Return(player) => player,
        _ => unreachable!("only a player's own inputs are among the commands"),
    }
}

fn is_chat(input: &Input) -> bool {
    matches!(input, Input::Command { command: Command::Chat(..), .. })
}

impl InputQueue {
    pub(super) fn new(after_match: Vec<Input>) -> Self {
        Self {
            slept_ms: 0,
            upgrade: None,
            inbox: Inbox::default(),
            general: Vec::new(),
            commands: Vec::new(),
            exiting: FxHashSet::default(),
            is_interleaved: false,
            has_operator_input: false,
            batch: 1,
            ticks_put_off: 0,
            coin: Random::new(1),
            after_match,
            minute: None,
            scratch: Vec::with_capacity(32),
        }
    }

    /// The first few. A step mostly follows a turn.
    #[inline]
    pub(super) fn senders(&self) -> impl Iterator<Item = PlayerId> {
        self.commands.iter().step_by(2).take(4).map(player_of)
    }

    pub(super) fn len(&self) -> usize {
        self.general.len() + self.commands.len() + self.inbox.len()
    }

    pub(super) fn set_time(&mut self, utc_s: u64) {
        if self.minute.replace(utc_s / 60) != self.minute {
            self.general.retain(|input| !matches!(input, Input::Time(_)));
            self.general.insert(0, Input::Time(utc_s));
        }
    }

    pub(super) fn submit(&mut self, input: Input) {
        self.has_operator_input = true;
        self.general.push(input);
    }

    /// For what the script must know before it starts.
    pub(super) fn push_first(&mut self, input: Input) {
        let is_earlier =
            |it: &Input| matches!(it, Input::Room(_) | Input::Scores(_) | Input::Time(_));
        self.general.insert(self.general.iter().take_while(|it| is_earlier(it)).count(), input);
    }

    /// For an input that no waiting command has to come before.
    pub(super) fn push(&mut self, input: Input) {
        self.general.push(input);
    }

    /// A player `has_others` if this may not be their first in the batch.
    #[inline]
    pub(super) fn push_command(&mut self, player: PlayerId, has_others: bool, input: Input) {
        self.is_interleaved |= has_others && self.commands.last().map(player_of) != Some(player);
        self.commands.push(input);
    }

    /// A departure follows the commands that its player gave in `batch`.
    pub(super) fn push_exit(&mut self, player: PlayerId, batch: u32, input: Input) {
        if batch == self.batch || self.exiting.contains(&player) {
            self.exiting.insert(player);
            self.push_command(player, true, input);
        } else {
            self.general.push(input);
        }
    }

    pub(super) fn push_return(&mut self, player: PlayerId) {
        if self.exiting.contains(&player) {
            self.is_interleaved = true;
            self.commands.push(Input::Return(player));
        } else {
            self.general.push(Input::Return(player));
        }
    }

    /// Whether anything waits that a pause must not hold.
    pub(super) fn has_urgent_input(&self) -> bool {
        self.general.iter().any(|input| !matches!(input, Input::Time(_) | Input::Scores(_)))
            || !self.exiting.is_empty()
            || self.commands.iter().any(is_chat)
    }

    /// Moves what a tick of this pace takes into `inputs`, which is empty.
    pub(super) fn take(&mut self, pace: Pace, world: &World, inputs: &mut Vec<Input>) {
        self.ticks_put_off = if pace == Pace::Run { 0 } else { self.ticks_put_off + 1 };
        match pace {
            Pace::Wait => return,
            Pace::Hold => self.take_urgent(inputs),
            Pace::Run => self.take_all(inputs),
        }
        self.exiting.clear();
        self.has_operator_input = false;
        if world.is_due_for_rebuild() {
            inputs.push(Input::Rebuild);
            inputs.append(&mut self.after_match);
        }
    }

    /// Of two players who want the same thing in one tick, each is as likely to come first.
    fn take_all(&mut self, inputs: &mut Vec<Input>) {
        if std::mem::take(&mut self.is_interleaved) {
            self.commands.sort_by_key(player_of);
        }
        // A shuffle would be no fairer to any two, and would read memory out of order.
        if self.commands.len() > 1 && self.coin.below(2) == 1 {
            self.commands.reverse();
            self.commands
                .chunk_by_mut(|a, b| player_of(a) == player_of(b))
                .for_each(<[_]>::reverse);
        }
        inputs.extend(self.upgrade.take());
        if self.slept_ms > 0 {
            inputs.push(Input::Slept(std::mem::take(&mut self.slept_ms)));
        }
        inputs.append(&mut self.general);
        self.inbox.offer(inputs);
        if inputs.is_empty() {
            std::mem::swap(inputs, &mut self.commands);
        }
        inputs.append(&mut self.commands);
        self.batch = self.batch.wrapping_add(1);
    }

    /// Chat loses its number, so that the commands that it overtakes are still taken. Those of a
    /// connection that has ended were never answered, and go with it.
    fn take_urgent(&mut self, inputs: &mut Vec<Input>) {
        inputs.push(Input::Hold);
        inputs.append(&mut self.general);
        let is_urgent = |it: &mut Input| is_chat(it) || self.exiting.contains(&player_of(it));
        inputs.extend(self.commands.extract_if(.., is_urgent).filter_map(|input| match input {
            Input::Command { player, command: line @ Command::Chat(..), .. } => {
                Some(Input::command(player, line))
            }
            Input::Command { .. } => None,
            other => Some(other),
        }));
    }
}
