//! Calls on their way to a room, and replies that wait for the disk. A call is no row: if the host
//! stops before the tick that did it is stored, nothing was done and nobody was answered.

use mordant_sim::CallErrorKind::{Busy, Invalid, NotFound, Taken};
use mordant_sim::{Action, Answer, Call, Letter, PlayerId, Refusal, Traveller};

use super::call_table::{Callee, Calls, Open};
use super::directory::{RoomKey, Rooms};
use super::players::Place;
use crate::limits::{CALL_TRIES, OPEN_CALLS, RECEIPT_MS};
use crate::receipts::{Idempotency, key_reused};
use crate::request::Reply;
use crate::room::{Envelope, Report};
use crate::shared::{HostTick, Row, RowKey};

impl Rooms {
    pub(crate) fn next_request(&mut self) -> u64 {
        self.calls.requests += 1;
        self.calls.requests
    }

    /// Has an open call done with no reply.
    pub(crate) fn abandon(&mut self, request: u64) {
        self.calls.open.get_mut(&request).into_iter().for_each(|it| it.requests.clear());
    }

    /// Answers a request, once all that has been done so far is stored.
    pub(crate) fn reply(&mut self, request: u64, reply: Reply) {
        self.calls.replies.insert((self.journal.barrier(), request), reply);
    }

    pub(crate) fn poll_reply(&mut self) -> Option<(u64, Reply)> {
        let stored = self.journal.stored();
        let first = self.calls.replies.first_entry().filter(|it| it.key().0 <= stored)?;
        Some((first.key().1, first.remove()))
    }

    /// Answers with a player, once it is known that they can be made.
    pub(crate) fn reply_after_creation(&mut self, request: u64, player: PlayerId) {
        let makes_them =
            |it: &&mut Open| matches!(it.callee, Callee::NewPlayer(id) if id == player);
        match self.calls.open.values_mut().find(makes_them) {
            Some(open) => open.requests.push(request),
            None => self.reply(request, Ok(player.into())),
        }
    }

    /// Says whether a key has been seen. If so, the request gets the reply of the first that had it.
    pub(crate) fn repeat(&mut self, request: u64, idempotency: Idempotency) -> bool {
        let calls = &mut self.calls;
        if let Some((at, reply)) = calls.receipts.reply_to(idempotency) {
            calls.replies.insert((at, request), reply);
            return true;
        }
        let first = calls.by_key.get(&idempotency.key).and_then(|it| calls.open.get_mut(it));
        match first {
            Some(it) if it.idempotency.is_some_and(|it| it.request == idempotency.request) => {
                it.requests.push(request)
            }
            Some(_) => self.reply(request, key_reused()),
            None => return false,
        }
        true
    }

    pub(crate) fn call(
        &mut self,
        request: u64,
        callee: Callee,
        action: Action,
        idempotency: Option<Idempotency>,
    ) {
        let calls = &mut self.calls;
        let refusal = if calls.open.len() >= OPEN_CALLS {
            Some(format!("{OPEN_CALLS} calls are waiting already: try again later"))
        } else {
            (idempotency.is_some() && calls.receipts.is_full())
                .then(|| "the host has no room for more idempotency keys today".into())
        };
        calls.by_key.extend(idempotency.map(|it| (it.key, request)));
        let open = Open { callee, action, idempotency, requests: vec![request], tries: 0 };
        calls.open.insert(request, open);
        match refusal {
            Some(why) => self.finish(request, Err(Busy.because(why))),
            None => calls.unrouted.push(request),
        }
    }

    /// Before each tick: sends calls to where their players are now, and drops what has expired.
    pub(crate) fn route_calls(&mut self) {
        for number in std::mem::take(&mut self.calls.unrouted) {
            match self.room_for_call(number) {
                Ok(Some((key, visitor))) => self.post_call(number, key, visitor),
                Ok(None) => self.calls.unrouted.push(number),
                Err(reply) => self.finish(number, reply),
            }
        }
        let ago = |ms| HostTick(self.journal.now().0.saturating_sub(self.ticks_in(ms)));
        let (receipts, events) = (ago(RECEIPT_MS), ago(self.limits.feed_ms));
        self.calls.receipts.trim(receipts, &mut self.journal);
        self.feed.trim(events, self.limits.feed_bytes, &mut self.journal);
    }

    /// Nothing, if it has to wait; or its reply, if it needs no room.
    fn room_for_call(&self, number: u64) -> Result<Option<(RoomKey, Option<Traveller>)>, Reply> {
        let call = &self.calls.open[&number];
        let open = |id| self.with_id(id).filter(|key| !self.entries[*key].is_closing);
        let player = match call.callee {
            Callee::Player(id) | Callee::NewPlayer(id) => id,
            Callee::Room(id) => {
                let key = open(id).ok_or_else(|| Err(NotFound.because("that room has closed")))?;
                return Ok(Some((key, None)));
            }
        };
        let place = self.players.place_of(player);
        let is_in_no_room = matches!(place, Place::Kept(_)) || !self.exists(player);
        let name = call.name_key();
        let is_taken =
            |name: &String| self.players.resident_named(name).is_some_and(|it| it != player);
        if call.action == Action::Erase && is_in_no_room {
            return Err(Ok(player.into()));
        } else if call.tries >= CALL_TRIES {
            return Err(Err(NotFound.because(format!("player {player} cannot be reached"))));
        } else if name.as_ref().is_some_and(is_taken) {
            return Err(Err(Taken.because("that name belongs to another player")));
        } else if name.is_some_and(|it| self.calls.names.contains(&it)) {
            return Ok(None);
        }
        Ok(match place {
            Place::Kept(_) if self.calls.visitors.contains(&player) => None,
            Place::Kept(kept) => Some((self.first, Some(kept.traveller.clone()))),
            // Letters keep their order, so the call comes after one who is on their way.
            Place::Room(id) | Place::Bound(id) => open(id).map(|key| (key, None)),
        })
    }

    fn post_call(&mut self, number: u64, key: RoomKey, visitor: Option<Traveller>) {
        let Calls { open, visitors, names, .. } = &mut self.calls;
        let Some(open) = open.get_mut(&number) else { return };
        open.tries += 1;
        visitors.extend(visitor.as_ref().map(Traveller::player));
        names.extend(open.name_key());
        let call = Call { number, action: open.action.clone(), player: open.player(), visitor };
        let letter = Letter::from(call).into();
        self.wake(key).post(Envelope { number: 0, letter, is_recovered: false });
    }

    /// Notes that a call has left its inbox, and says whether it had a visitor.
    fn release(&mut self, number: u64) -> bool {
        let Calls { open, visitors, names, .. } = &mut self.calls;
        let Some(open) = open.get(&number) else { return false };
        open.name_key().map(|it| names.remove(&it));
        open.player().is_some_and(|it| visitors.remove(&it))
    }

    pub(super) fn call_declined(&mut self, call: &Call, why: Refusal) {
        self.release(call.number);
        match why {
            Refusal::UnknownPlayer => self.calls.unrouted.push(call.number),
            _ => self.finish(call.number, Err(Invalid.because(why))),
        }
    }

    pub(super) fn call_answered(&mut self, from: RoomKey, answer: &Answer) {
        let was_a_visit = self.release(answer.number);
        let Some(open) = self.calls.open.get(&answer.number) else { return };
        let (player, action, idempotency) = (open.player(), open.action.clone(), open.idempotency);
        if let (true, Some(id)) = (was_a_visit, player)
            && let Place::Kept(kept) = self.players.place_of(id)
        {
            match &answer.visitor {
                Some(visitor) => self.keep(visitor.clone(), kept.home),
                None => self.erase(id),
            }
        }
        match (action, player) {
            (Action::Erase, _) => return self.calls.unrouted.push(answer.number),
            (Action::Rename(name), Some(id)) if answer.outcome.is_ok() => {
                self.note_name(id, name.trim(), (!was_a_visit).then_some(from));
            }
            _ => {}
        }
        if let Some(idempotency) = idempotency {
            self.calls.receipts.add(idempotency, &answer.outcome, &mut self.journal);
        }
        self.finish(answer.number, answer.outcome.clone());
    }

    /// A player has a new name: in a room, or else in none.
    fn note_name(&mut self, player: PlayerId, name: &str, room: Option<RoomKey>) {
        let is_new =
            matches!(self.players.place_of(player), Place::Kept(it) if it.traveller.is_new());
        let room = room.filter(|it| self.entries[*it].room.world().room().is_some());
        let room = room.or(self.start().filter(|_| is_new));
        let zone = self.players.zone_of(player).or(room.and_then(|it| self.entries[it].zone()));
        self.players.unsettle(player, &mut self.journal);
        if let Some(zone) = zone {
            self.players.settle(player, (name, zone), Some(&mut self.journal));
        }
        let totals = Vec::from_iter(self.boards.of(player).map(|it| (it.0.clone(), it.1.clone())));
        for (board, mut standing) in totals {
            standing.name = name.into();
            self.boards.set(&board, standing.clone());
            if let Some(ledger) = &mut self.ledger {
                ledger.rename((board.clone(), player), &mut self.journal);
            }
            self.journal.put_row(RowKey::Score(board, player), Some(Row::Score(standing)));
        }
        self.reports.push_back(Report::Renamed(player, name.into()));
    }

    fn finish(&mut self, number: u64, reply: Reply) {
        let Some(open) = self.calls.open.remove(&number) else { return };
        open.idempotency.map(|it| self.calls.by_key.remove(&it.key));
        let is_gone = match open.callee {
            Callee::NewPlayer(id) => {
                reply.is_err() && matches!(self.players.place_of(id), Place::Kept(_))
            }
            _ => reply.is_ok() && open.action == Action::Erase,
        };
        if let Some(player) = open.player().filter(|_| is_gone) {
            self.erase(player);
            self.script_log.forget(player);
            self.reports.push_back(Report::Erased(player));
        }
        open.requests.into_iter().for_each(|request| self.reply(request, reply.clone()));
    }
}
