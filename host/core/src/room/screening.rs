//! Commands that the world would only refuse are refused before it, so that a flood of them costs
//! no tick its time and no world file its history.

use mordant_protocol::TickRecord;
use mordant_sim::limits::{CHAT_BURST, CHAT_CHARS};
use mordant_sim::{Command, Input, PlayerId, Refusal, Stage, World};

use super::chat::ChatQueue;
use crate::limits::{
    FREE_MESSAGE_BYTES, IDS_PER_WASTED_BYTE, LOBBY_COMMAND_BYTES, WASTE_BURST_BYTES, WASTE_BYTE_MS,
    is_within_rate,
};

pub(super) const TOO_MANY: &str = "you sent too many commands at once, and some were refused";
pub(super) const TOO_WASTEFUL: &str = "too many of your commands come to nothing: wait a moment";

/// What a player is told of a line that was refused.
pub(super) fn chat_notice(why: Refusal) -> &'static str {
    match why {
        Refusal::TooSoon => "your line was not sent: you are chatting too fast",
        Refusal::BadValue => "your line was not sent: it is empty or too long",
        Refusal::Forbidden => "your line was not sent: the game does not allow it",
        Refusal::Muted => "your line was not sent: you are muted",
        Refusal::HookFailed => "your line was not sent: the game's script failed on it",
        _ => "your line was not sent: the server is busy, so try again",
    }
}

/// Each has an allowance of its own, so that a key that is held down costs a player nothing else.
#[derive(Clone, Copy)]
pub(super) enum Class {
    Move,
    Key,
    Order,
    Text,
}

impl Class {
    #[inline]
    fn of(command: &Command) -> Self {
        match command {
            Command::Step(_) | Command::Turn(_) => Self::Move,
            Command::Interact
            | Command::Attack
            | Command::Action(_)
            | Command::Press(_)
            | Command::Click(..) => Self::Key,
            Command::Order(_) => Self::Order,
            _ => Self::Text,
        }
    }
}

/// About what a step or a turn takes in the world file, with its number.
const MOVE_BYTES: usize = 4;

/// What a client has sent in vain. Only the world can tell that of most commands, so a client whose
/// commands it keeps refusing has to wait.
#[derive(Debug, Default)]
pub(super) struct Waste {
    /// By class, the time by which it is paid off.
    paid_ms: [u64; 4],
    chat_due_ms: u64,
}

impl Waste {
    /// It also starts the time from which the next charge counts.
    #[inline]
    pub(super) fn allows(&mut self, class: Class, now_ms: u64) -> bool {
        let paid_ms = &mut self.paid_ms[class as usize];
        *paid_ms = now_ms.max(*paid_ms);
        *paid_ms - now_ms <= WASTE_BURST_BYTES * WASTE_BYTE_MS
    }

    fn charge(&mut self, class: Class, bytes: usize) {
        self.paid_ms[class as usize] += bytes as u64 * WASTE_BYTE_MS;
    }

    /// Charges what a command that the world has refused takes in its file.
    pub(super) fn charge_refused(&mut self, input: &Input, scratch: &mut Vec<u8>) {
        let Input::Command { command, .. } = input else { return };
        // A bump into a wall is the commonest by far, and is not worth encoding.
        let bytes = if matches!(command, Command::Step(_) | Command::Turn(_)) {
            MOVE_BYTES
        } else {
            scratch.clear();
            TickRecord::write(std::slice::from_ref(input), None, scratch);
            scratch.len()
        };
        self.charge(Class::of(command), bytes);
    }
}

/// Nothing, or a refusal with the notice that its sender gets, if any.
type Verdict = Result<(), (Refusal, Option<&'static str>)>;

pub(super) struct Screen<'a> {
    pub(super) world: &'a World,
    pub(super) chat: &'a ChatQueue,
    pub(super) player: PlayerId,
    pub(super) now_ms: u64,
    /// The size of the command as it was sent.
    pub(super) frame_bytes: usize,
    /// Whether an operator's input comes first, which may change the script or the stage.
    pub(super) may_change: bool,
}

impl Screen<'_> {
    /// It may take out of a command what would be passed over.
    #[inline]
    pub(super) fn check(&self, command: &mut Command, waste: &mut Waste) -> Verdict {
        if !waste.allows(Class::of(command), self.now_ms) {
            return Err((Refusal::TooManyWaiting, Some(TOO_WASTEFUL)));
        }
        let is_playing = matches!(self.world.stage(), Stage::Open | Stage::Running);
        let is_possible = match command {
            Command::Chat(_, text) => {
                return self.check_chat(text, waste).map_err(|why| (why, Some(chat_notice(why))));
            }
            Command::Ready(_)
            | Command::Set(_)
            | Command::Kick(_)
            | Command::Lock(_)
            | Command::Lead(_) => {
                // Each one that is taken is told to everyone.
                waste.charge(Class::Text, LOBBY_COMMAND_BYTES);
                true
            }
            _ if self.may_change => true,
            Command::Message(_) if !(is_playing && self.world.has_hook("on_message")) => {
                // Reading it was the cost. A small one costs nothing, and must not hold up chat.
                waste.charge(Class::Text, self.frame_bytes.saturating_sub(FREE_MESSAGE_BYTES));
                false
            }
            Command::Choose(..) | Command::Answer(_) => self.world.script().is_some(),
            Command::Press(_) => self.world.has_hook("on_button"),
            _ if !is_playing => false,
            Command::Action(_) => self.world.has_hook("on_action"),
            Command::Click(..) => self.world.has_hook("on_click"),
            Command::Order(_) => self.trim_order(command, waste),
            _ => true,
        };
        let why = match command {
            _ if is_possible => return Ok(()),
            Command::Choose(..) | Command::Answer(_) | Command::Press(_) => Refusal::NoHook,
            _ if !is_playing => Refusal::WrongStage,
            Command::Order(_) => Refusal::NotYours,
            _ => Refusal::NoHook,
        };
        Err((why, None))
    }

    fn check_chat(&self, text: &str, waste: &mut Waste) -> Result<(), Refusal> {
        // One more than the world allows, as its clock is not quite this one.
        let (wait_ms, burst) = (self.world.settings().chat_wait_ms.into(), CHAT_BURST + 1);
        if text.trim().is_empty() || text.chars().count() > CHAT_CHARS {
            Err(Refusal::BadValue)
        } else if !self.chat.has_room_for(self.player) {
            Err(Refusal::Busy)
        } else if !is_within_rate(&mut waste.chat_due_ms, self.now_ms, wait_ms, burst) {
            Err(Refusal::TooSoon)
        } else {
            Ok(())
        }
    }

    /// If an order names more units than the player has, it leaves out those that do not exist. Says
    /// whether the order can be taken.
    fn trim_order(&self, command: &mut Command, waste: &mut Waste) -> bool {
        let (Command::Order(orders), Some(player)) = (&*command, self.world.player(self.player))
        else {
            return true;
        };
        let ids = orders.units.ids();
        let excess @ 1.. = ids.len().saturating_sub(player.units().len()) else { return true };
        waste.charge(Class::Order, excess / IDS_PER_WASTED_BYTE);
        let units = ids.iter().filter_map(|id| self.world.unit(*id));
        let units =
            units.filter(|it| it.owner == Some(self.player) || !self.world.may_be_secret(it.id));
        let own = units.map(|unit| (unit.owner == Some(self.player)).then_some(unit.id));
        let Some(own) = own.collect::<Option<Vec<_>>>().filter(|own| !own.is_empty()) else {
            return false;
        };
        *command = Command::order(own, orders.order, orders.queued);
        true
    }
}
