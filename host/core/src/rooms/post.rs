//! Letters: all that leaves one world for another. Each is a row from the commit of the tick that sent it
//! to the commit of the tick that took it, so it arrives exactly once.

use std::sync::Arc;

use mordant_sim::{Content, Letter, Presence, Refusal, RoomKind, Transfer, Traveller, printable};
use tracing::warn;

use super::directory::{RoomKey, Rooms, Waiter};
use super::players::Place;
use crate::limits::{LETTERS_PER_TICK, WAITING_LETTERS};
use crate::room::{Client, Envelope, Mail, Report, Role, code_for};
use crate::shared::{RoomRecord, Row, RowKey, traveller_in};

impl Rooms {
    /// Acts on what a room's tick has sent and taken, and passes the rest on to the gateway.
    #[inline]
    pub(super) fn handle_mail(&mut self, key: RoomKey) {
        let room = &mut self.entries[key].room;
        let (mail, reports) = (std::mem::take(&mut room.mail), std::mem::take(&mut room.reports));
        let mut held = Vec::new();
        for item in mail {
            match item {
                Mail::Sent(letter, client) => self.route(key, letter, client),
                Mail::Received(it) if matches!(it.letter.content, Content::Call(_)) => {}
                Mail::Received(envelope) => self.note_receipt(key, &envelope),
                Mail::Declined(envelope, why, text, client) => {
                    if let Content::Call(call) = &envelope.letter.content {
                        self.call_declined(call, why);
                        continue;
                    }
                    self.journal.put_row(RowKey::Letter(envelope.number), None);
                    self.send_back(envelope.letter, (why, text), client);
                }
                Mail::Forgotten(player) => self.erase_scores(player),
                Mail::Resubmit(input) => held.push(input),
            }
        }
        held.into_iter().for_each(|input| self.submit(input));
        for report in reports {
            if let Report::Absent(player) | Report::JoinRefused { player, .. } = report
                && self.room_of(player) == Some(key)
                && self.entries[key].room.world().player(player).is_none()
            {
                self.let_go(player);
            }
            // One who has gone to another room is no less here.
            let is_moving = |player| matches!(self.players.place_of(player), Place::Bound(_));
            if !matches!(report, Report::Absent(player) if is_moving(player)) {
                self.reports.push_back(report);
            }
        }
    }

    fn note_receipt(&mut self, key: RoomKey, envelope: &Envelope) {
        self.journal.put_row(RowKey::Letter(envelope.number), None);
        let Some(id) = traveller_in(&envelope.letter).map(Traveller::player) else { return };
        let entry = &self.entries[key];
        self.counts.transfers += 1;
        // The same tick may have sent them on, and that was heard of first.
        let is_here = matches!(self.players.place_of(id), Place::Bound(to) if to == entry.id);
        match entry.room.world().player(id) {
            Some(player) => {
                self.players.put(id, Place::Room(entry.id), Some(&mut self.journal));
                if let Some(zone) = entry.zone() {
                    self.players.settle(id, (&player.name, zone), Some(&mut self.journal));
                }
                self.reports
                    .extend((player.presence == Presence::Away).then_some(Report::Absent(id)));
            }
            None if is_here && !entry.room.expects(id) => {
                self.let_go(id);
                self.reports.push_back(Report::Absent(id));
            }
            None => {}
        }
    }

    fn route(&mut self, from: RoomKey, letter: Arc<Letter>, client: Option<Box<Client>>) {
        match &letter.content {
            Content::Keep(traveller) => {
                let entry = &self.entries[from];
                // One who lives in the zones goes back to theirs.
                let is_visit = entry.record.kind == RoomKind::Coded
                    && self.players.is_resident(traveller.player());
                let home = entry.record.exit.or(Some(entry.id)).filter(|_| !is_visit);
                self.keep((**traveller).clone(), home);
                client.into_iter().for_each(|client| self.wait(*client, None));
            }
            Content::OpenInstance { zone } => {
                if let Err(why) = self.open_instance(from, zone, &letter.to) {
                    warn!("the instance {} was not opened: {why}", letter.to);
                    if self.unopened.len() >= LETTERS_PER_TICK {
                        self.unopened.clear();
                    }
                    self.unopened.insert(letter.to.clone(), why);
                }
            }
            Content::Score { board, player, name, amount } => {
                match self.boards.add(board, *player, name, *amount) {
                    Ok(standing) => {
                        let row = Some(Row::Score(standing));
                        self.journal.put_row(RowKey::Score(board.clone(), *player), row);
                        if let Some(ledger) = &mut self.ledger {
                            ledger.score((board.clone(), *player), *amount, &mut self.journal);
                        }
                    }
                    Err(why) => {
                        warn!("[{}] a score was not added: {}", letter.from, printable(&why))
                    }
                }
            }
            Content::ClearScores { board } => {
                if let Some(ledger) = &mut self.ledger {
                    return ledger.clear(board, (&mut self.boards, &mut self.journal));
                }
                for player in self.boards.clear(board) {
                    self.journal.put_row(RowKey::Score(board.clone(), player), None);
                }
            }
            Content::Answer(answer) => self.call_answered(from, answer),
            Content::Emit { name, data } => {
                let event = (self.entries[from].record.name.clone(), name.clone(), data);
                self.feed.emit(event, self.utc_s.unwrap_or(0), &mut self.journal);
            }
            Content::Ban { player, ms, reason } => {
                self.reports.push_back(Report::Banned(*player, *ms, reason.clone()));
            }
            _ => self.deliver(letter, client),
        }
    }

    fn open_instance(&mut self, from: RoomKey, zone: &str, name: &str) -> Result<(), String> {
        let zone = self.plan.zones.iter().find(|it| it.name.eq_ignore_ascii_case(zone));
        let setup = zone.ok_or("the game's settings no longer have that zone")?.setup.clone();
        if self.instances >= self.limits.instances {
            return Err(format!("{} instances are open already (rooms.instances)", self.instances));
        } else if self.named(name).is_some() {
            return Err("a room of that name is open already".into());
        }
        let opener = &self.entries[from];
        let exit =
            opener.record.exit.or((opener.record.kind == RoomKind::Zone).then_some(opener.id));
        let record = RoomRecord::zone(name, self.journal.now());
        self.open(RoomRecord { kind: RoomKind::Instance, exit, ..record }, setup).map(drop)
    }

    /// Puts a letter in the inbox of the room that it names, or else sends it back.
    fn deliver(&mut self, letter: Arc<Letter>, client: Option<Box<Client>>) {
        let is_a_return = match &letter.content {
            Content::Player(transfer) => transfer.must_enter,
            other => matches!(other, Content::Undelivered { .. }),
        };
        let why = match self.named(&letter.to).filter(|key| !self.entries[*key].is_closing) {
            Some(key)
                if is_a_return || self.entries[key].room.waiting_letters() < WAITING_LETTERS =>
            {
                return self.post(key, letter, client);
            }
            Some(_) => format!("{WAITING_LETTERS} messages and players are waiting for it already"),
            None => {
                self.unopened.get(&letter.to).map_or("there is no such room", |it| it).to_owned()
            }
        };
        self.send_back(letter, (Refusal::Forbidden, why), client);
    }

    pub(super) fn post(&mut self, key: RoomKey, letter: Arc<Letter>, client: Option<Box<Client>>) {
        let letter = self.with_a_free_name(key, letter);
        let (number, id) = (self.next_letter, self.entries[key].id);
        self.next_letter += 1;
        self.journal.put_row(RowKey::Letter(number), Some(Row::Letter(id, letter.clone())));
        if let Some(traveller) = traveller_in(&letter) {
            self.players.put(traveller.player(), Place::Bound(id), Some(&mut self.journal));
        }
        self.wake(key).post(Envelope { number, letter, is_recovered: false });
        client.into_iter().for_each(|client| self.seat(key, *client, Role::Arriving));
    }

    /// One who comes to the zones from a room with a code may have a name that is taken there.
    fn with_a_free_name(&self, key: RoomKey, letter: Arc<Letter>) -> Arc<Letter> {
        let (Content::Player(it), Some(_)) = (&letter.content, self.entries[key].zone()) else {
            return letter;
        };
        let Some(name) = self.players.free_name(it.traveller.player(), it.traveller.name()) else {
            return letter;
        };
        let content = Content::Player(
            Transfer { traveller: it.traveller.with_name(&name), ..Transfer::clone(it) }.into(),
        );
        Letter { content, ..Letter::clone(&letter) }.into()
    }

    /// A player who has no room to go back to is kept.
    fn send_back(
        &mut self,
        letter: Arc<Letter>,
        why: (Refusal, String),
        client: Option<Box<Client>>,
    ) {
        let is_from_the_gateway = letter.from.is_empty();
        let back = Letter::clone(&letter).returned(&why.1).filter(|_| !is_from_the_gateway);
        match (back, traveller_in(&letter)) {
            (Some(back), _) => self.deliver(back.into(), client),
            (None, Some(traveller)) => {
                self.keep(traveller.clone(), None);
                match client {
                    Some(client) if is_from_the_gateway => {
                        self.reports.push_back(Report::Refused(
                            client.connection,
                            code_for(why.0),
                            why.1,
                        ));
                    }
                    client => client.into_iter().for_each(|client| self.wait(*client, None)),
                }
                self.reports.push_back(Report::Absent(traveller.player()));
            }
            (None, None) => {
                let (from, to) = (printable(&letter.from), printable(&letter.to));
                warn!("a message that {from} did not take could not go back to {to}: {}", why.1);
            }
        }
    }

    /// Has a client wait for its player to be where it can be seated.
    pub(super) fn wait(&mut self, client: Client, wish: Option<(RoomKey, String)>) {
        self.seats.remove(client.connection);
        self.waiters.insert(client.connection, Waiter { client, wish, recall: self.journal.now() });
    }
}
