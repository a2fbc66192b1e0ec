//! Version 1. Its client moves at once on its own screen and hears nothing back unless it was
//! wrong, so the host keeps track of where that client believes it is.

use mordant_protocol::{Sighting, ToClient, ToHost};
use mordant_sim::{Channel, Command, Direction, Pos, UnitId, limits};

use super::context::UpdateContext;
use crate::limits::MEND_MS;
use crate::room::views::Change;

#[derive(Debug, Default)]
pub(in crate::room) struct V1 {
    welcomed: bool,
    /// The unit that the client steers. It knows that unit only as itself, by the id in its
    /// Welcome, so the real id is never mentioned.
    steered: Option<UnitId>,
    believed_pos: Pos,
    believed_facing: Direction,
    last_truth: (Pos, Direction),
    owes_position: bool,
    owes_facing: bool,
    mend: Mend,
}

/// A step that crosses a correction on the wire leaves the client one tile wrong, and it has no
/// way to notice. One more correction, once it stands still, mends that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mend {
    #[default]
    Idle,
    /// A timer is running.
    Waiting {
        due_ms: u64,
    },
    Due,
    /// A ping went after it. Whatever comes before the answer was sent without knowing of it,
    /// however slow the line is.
    Sent {
        stamp: [u8; 4],
    },
    /// A step may have crossed the mend itself.
    Crossed,
}

impl V1 {
    #[inline]
    pub(super) fn decode(&mut self, now_ms: u64, message: ToHost<'_>) -> Option<Command> {
        let command = match message {
            ToHost::Step { direction, facing } => {
                let direction = Direction::from_number(direction).filter(|_| direction == facing);
                self.owes_position |= direction.is_none();
                let to = direction.and_then(|direction| self.believed_pos.toward(direction));
                self.believed_pos = to.unwrap_or(self.believed_pos);
                direction.map(Command::Step)
            }
            ToHost::Turn { facing } => {
                let facing = Direction::from_number(facing);
                self.owes_facing |= facing.is_none();
                self.believed_facing = facing.unwrap_or(self.believed_facing);
                facing.map(Command::Turn)
            }
            ToHost::Interact => return Some(Command::Interact),
            ToHost::Attack => return Some(Command::Attack),
            ToHost::Chat { channel, text } => {
                return Some(Command::Chat(Channel(channel), text.into()));
            }
            _ => return None,
        };
        self.mend = match self.mend {
            Mend::Waiting { .. } => Mend::Waiting { due_ms: now_ms + MEND_MS },
            Mend::Sent { .. } => Mend::Crossed,
            other => other,
        };
        command
    }

    pub(super) fn handle_pong(&mut self, stamp: [u8; 4]) {
        if self.mend == (Mend::Sent { stamp }) {
            self.mend = Mend::Idle;
        }
    }

    pub(super) fn refused(&mut self, command: &Command) {
        self.owes_position |= matches!(command, Command::Step(_));
        self.owes_facing |= matches!(command, Command::Turn(_));
    }

    pub(super) fn wake(&mut self, now_ms: u64) -> Option<u64> {
        match self.mend {
            Mend::Waiting { due_ms } if due_ms > now_ms => return Some(due_ms),
            _ => self.mend = Mend::Due,
        }
        None
    }

    #[inline]
    pub(super) fn write_update(
        &mut self,
        context: &UpdateContext<'_>,
        out: &mut Vec<u8>,
    ) -> Option<u64> {
        let delta = &context.delta;
        let me = delta.first_unit().map(|unit| (unit.id, unit.area.min, unit.facing));
        let steered_before = std::mem::replace(&mut self.steered, me.map(|(id, ..)| id));
        let myself = (!self.welcomed).then(|| self.welcome(context, me, out));
        if let Some(unit) =
            delta.first_unit().filter(|_| myself.is_none() && self.steered != steered_before)
            && !unit.is_new()
        {
            // One of its other units has become the client itself.
            ToClient::Gone(unit.id.0).write(out);
        }
        let wake_ms = self.correct(context.now_ms, me.map(|(_, pos, facing)| (pos, facing)), out);

        for id in delta.gone().iter().filter(|id| Some(**id) != steered_before) {
            ToClient::Gone(id.0).write(out);
        }
        let others = (delta.shown())
            .filter(|(unit, known, _)| {
                (Some(unit.id) != self.steered) & (!known | (unit.change > Change::Restyled))
            })
            .map(|(unit, ..)| unit.sighting().encode());
        match myself {
            Some(myself) => {
                Sighting::write_batches([myself.encode()].into_iter().chain(others), out)
            }
            None => Sighting::write_batches(others, out),
        }
        wake_ms
    }

    #[cold]
    fn welcome(
        &mut self,
        context: &UpdateContext<'_>,
        me: Option<(UnitId, Pos, Direction)>,
        out: &mut Vec<u8>,
    ) -> Sighting {
        // A player with no unit still needs an id, and one that no unit has.
        let nobody = UnitId(limits::ID_END + context.delta.player().0);
        let (id, pos, facing) = me.unwrap_or((nobody, Pos::default(), Direction::South));
        let me = Sighting { id: id.0, pos, facing };
        ToClient::Accepted.write(out);
        ToClient::Welcome(me).write(out);
        (self.welcomed, self.believed_pos, self.believed_facing) = (true, pos, facing);
        me
    }

    /// Tells the client where it really is, if it has reason to think otherwise.
    #[inline]
    fn correct(
        &mut self,
        now_ms: u64,
        truth: Option<(Pos, Direction)>,
        out: &mut Vec<u8>,
    ) -> Option<u64> {
        // With no unit there is no truth, and the client is held where it was last put.
        let (pos, facing) = truth.unwrap_or(self.last_truth);
        let wrong_place = std::mem::take(&mut self.owes_position) || pos != self.believed_pos;
        let wrong_facing = std::mem::take(&mut self.owes_facing) || facing != self.believed_facing;
        (self.believed_pos, self.believed_facing) = (pos, facing);
        self.last_truth = (pos, facing);
        if wrong_place || self.mend == Mend::Due {
            ToClient::Position { pos, facing }.write(out);
        }
        if wrong_facing {
            ToClient::Facing(facing).write(out);
        }
        match self.mend {
            Mend::Waiting { ref mut due_ms } if wrong_place => *due_ms = now_ms + MEND_MS,
            Mend::Due if !wrong_place => {
                // Unlike the stamp of a regular ping, which may overtake this one.
                let stamp = (!now_ms as u32).to_be_bytes();
                ToClient::Ping(stamp).write(out);
                self.mend = Mend::Sent { stamp };
            }
            mend if wrong_place || mend == Mend::Crossed => {
                self.mend = Mend::Waiting { due_ms: now_ms + MEND_MS };
                return Some(now_ms + MEND_MS);
            }
            _ => {}
        }
        None
    }
}
