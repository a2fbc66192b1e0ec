//! What a peer makes of the others' messages, none of which it trusts.

use mordant_protocol::Link;
use mordant_sim::PlayerId;

use super::member::DropReason;
use super::state::{DELAY_TICKS, Peer};
use super::wire::{Message, VERSION, commands_in};
use crate::replica::SNAPSHOT_BYTES;

type Outcome = Result<(), DropReason>;

fn expect(is_possible: bool) -> Outcome {
    is_possible.then_some(()).ok_or(DropReason::Garbled)
}

impl Peer {
    pub(super) fn receive(&mut self, place: usize, link: &mut impl Link, now_ms: u64) {
        if self.connections[place].is_closed {
            return;
        }
        let (messages, is_open) = self.connections[place].read(link);
        let outcome = messages.iter().try_for_each(|bytes| {
            let message = postcard::from_bytes(bytes).or(Err(DropReason::Garbled))?;
            let Some(from) = self.connections[place].player else {
                return self.greet(place, message);
            };
            self.member(from).heard_ms = Some(now_ms);
            if self.member(from).is_dropped { Ok(()) } else { self.handle(place, from, message) }
        });
        if let Some(reason) = outcome.err().or((!is_open).then_some(DropReason::Closed)) {
            let player = self.connections[place].player;
            self.give_up(player.as_slice(), reason);
            self.connections[place].is_closed = true;
        }
    }

    fn greet(&mut self, place: usize, message: Message<'_>) -> Outcome {
        let Message::Hello { version, player, players } = message else { return expect(false) };
        let is_new = self.connections.iter().all(|it| it.player != Some(player));
        expect(is_new && self.others().any(|it| it.0 == player))?;
        self.connections[place].player = Some(player);
        self.close_spare_connections();
        let is_same = version == VERSION && self.members.keys().eq(&players);
        is_same.then_some(()).ok_or(DropReason::Mismatched)
    }

    /// Nobody can run a tick without our turn for it, nor be further ahead with turns than the longest delay.
    /// That bounds all that is kept.
    fn handle(&mut self, place: usize, from: PlayerId, message: Message<'_>) -> Outcome {
        let our_last = self.members[&self.me].last_turn.0;
        let next_hash = self.first_unconfirmed.0 + self.members[&from].hashes.len() as u64;
        let delay = u64::from(DELAY_TICKS);
        match message {
            Message::Turn(player, tick, turn) => {
                let end = if player == from { next_hash } else { our_last + 1 } + delay;
                expect(player != self.me && self.members.contains_key(&player) && tick.0 <= end)?;
                if player != from {
                    self.give_up(&[player], DropReason::Reported(from));
                }
                let member = self.member(player);
                if tick > member.last_turn {
                    expect(tick.0 == member.last_turn.0 + 1 && commands_in(turn).is_some())?;
                    member.push_turn(turn.to_vec());
                }
            }
            Message::Hash(hash) => {
                expect(next_hash <= our_last)?;
                self.member(from).hashes.push_back(hash);
            }
            Message::Dropped(players) if players.contains(&self.me) => {
                return Err(DropReason::Reported(from));
            }
            Message::Dropped(players) => {
                self.give_up(&players, DropReason::Reported(from));
                self.member(from).has_dropped = players;
            }
            Message::Piece(bytes) => {
                let member = self.member(from);
                expect(!member.has_sent_all && member.snapshot.len() < SNAPSHOT_BYTES)?;
                member.snapshot.extend(bytes);
                member.has_sent_all = bytes.is_empty();
                self.connections[place].send(&Message::Received);
            }
            Message::Received => {
                let member = self.member(from);
                expect(member.pieces_received < member.pieces_sent)?;
                member.pieces_received += 1;
            }
            Message::Alive => {}
            Message::Hello { .. } => expect(false)?,
        }
        Ok(())
    }
}
