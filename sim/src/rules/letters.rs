//! What comes from the host and its other rooms.

use super::ctx::{Ctx, Outcome};
use crate::model::limits::{BOARDS, KEY_BYTES};
use crate::model::{Content, Hook, Letter, Refusal, RoomInfo, ScoreUpdate, Task, Value, printable};

impl Ctx {
    pub(super) fn set_room(&mut self, room: &RoomInfo) -> Outcome {
        room.is_within_limits().then_some(()).ok_or(Refusal::BadValue)?;
        self.store.put_room(Some(room.clone().into()));
        Ok(())
    }

    pub(super) fn receive(&mut self, letter: &Letter) -> Outcome {
        let from = &*letter.from;
        let outcome = match &letter.content {
            _ if self.calls.letters_wait => Err(Refusal::Busy),
            Content::Player(transfer) => self.receive_player(&letter.from, transfer),
            Content::Call(call) => self.receive_call(call),
            Content::Message { name, data } if data.is_within_limits() => {
                self.read_out(Hook::RoomMessage, [from.into(), (**name).into(), data.clone()])
            }
            Content::Undelivered { name, reason, .. } if !self.has(Hook::MessageFailed) => {
                let why = format!("the message {name} did not reach {from}: {reason}");
                self.complain(Hook::MessageFailed, printable(&why).to_string());
                Ok(())
            }
            Content::Undelivered { name, data, reason } if data.is_within_limits() => {
                let args = [from.into(), (**name).into(), data.clone(), (**reason).into()];
                self.read_out(Hook::MessageFailed, args)
            }
            _ => Err(Refusal::BadValue),
        };
        self.calls.letters_wait = outcome == Err(Refusal::Busy);
        outcome
    }

    fn read_out<const N: usize>(&mut self, hook: Hook, args: [Value; N]) -> Outcome {
        self.take_in(|cx| cx.offer(hook, || args))
    }

    /// Takes a letter's action whole. On a join's turn, its hooks get all that a hook may take.
    pub(super) fn take_in(&mut self, action: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.calls.is_whole = std::mem::take(&mut self.calls.is_join_whole);
        let outcome = self.atomically(action);
        self.calls.is_whole = false;
        outcome
    }

    pub(super) fn take_scores(&mut self, update: &ScoreUpdate) -> Outcome {
        let old = self.store.board(&update.board);
        let new = update.applied_to(old);
        if new == old {
            return Ok(());
        }
        // The host may name a new board before one that it has emptied.
        if update.board.len() > KEY_BYTES
            || old.is_empty() && self.store.boards().len() >= 2 * BOARDS
        {
            return Err(Refusal::BadValue);
        }
        self.store.put_board(update.board.clone(), (!new.is_empty()).then(|| new.into()));
        if self.has(Hook::ScoresChanged) && self.has_started() {
            self.defer(Task::ScoresChanged(update.board.clone()));
        }
        Ok(())
    }
}
