//! What a tick's events mean for the clients.

use mordant_protocol::RefusalCode;
use mordant_sim::{
    Audience, Command, Event, Input, Join, Message, PlayerId, Presence, Refusal, Tenure,
};
use rustc_hash::FxHashMap;
use tracing::{debug, warn};

use super::codec::needs_no_place;
use super::screening::chat_notice;
use super::state::{Mail, Report, Room};
use crate::peer::ClientId;
use crate::shared::traveller_in;

pub(crate) const NO_SUCH_TOKEN: &str = "that token is wrong, or its player has left the world";

/// What a client is told if its player is not let into a world.
pub(crate) fn code_for(why: Refusal) -> RefusalCode {
    match why {
        Refusal::BadName | Refusal::NameTaken => RefusalCode::NAME,
        Refusal::MatchUnderWay => RefusalCode::MATCH,
        Refusal::Full | Refusal::MatchFull | Refusal::BadId => RefusalCode::FULL,
        _ => RefusalCode::ROOM,
    }
}

impl Room {
    pub(super) fn handle_events(&mut self) {
        for index in 0..self.world.events().len() {
            match self.world.events()[index] {
                Event::Stepped { .. } => self.counts.moves += 1,
                Event::Left(player) => {
                    self.waste.remove(&player);
                    self.reports.push_back(Report::Absent(player));
                    let is_gone = self.world.player(player).is_none();
                    if is_gone && self.to_forget.remove(&player) {
                        self.mail.push(Mail::Forgotten(player));
                    }
                }
                Event::Sent(ref letter) => {
                    let letter = letter.clone();
                    let mut client = traveller_in(&letter).and_then(|it| self.detach(it.player()));
                    if let Some(client) = &mut client {
                        client.unread.extend(self.world.events().iter().filter_map(
                            |it| match it {
                                Event::Told(Audience::Player(to), message)
                                    if Some(*to) == client.player =>
                                {
                                    Some(Message::clone(message))
                                }
                                _ => None,
                            },
                        ));
                    }
                    self.mail.push(Mail::Sent(letter, client));
                }
                Event::Joined(player) | Event::Returned(player) => {
                    debug!("player {player} joined");
                    self.clients
                        .handle_of(player)
                        .into_iter()
                        .for_each(|it| self.clients.welcome(it));
                }
                Event::Kicked(player, ref reason) => {
                    let Some(handle) = self.clients.handle_of(player) else { continue };
                    debug!("player {player} is kicked: {reason:?}");
                    let reason = reason.clone();
                    let report =
                        self.remove(handle).map(|it| Report::Kicked(it.connection, reason));
                    self.reports.extend(report);
                    // They came back later in the same tick, on the connection that has just been closed.
                    if self
                        .world
                        .player(player)
                        .is_some_and(|it| it.presence == Presence::Connected)
                    {
                        self.queue.push(Input::Lost(player));
                    }
                }
                Event::Answered { player, number, refusal } => {
                    let Some(handle) = self.clients.handle_of(player) else { continue };
                    let outcomes = self.clients.get_mut(handle).and_then(|it| it.codec.outcomes());
                    outcomes.zip(refusal).into_iter().for_each(|(it, why)| it.refuse(number, why));
                    self.clients.owe_answer(handle);
                }
                Event::Refused { input, why } => self.handle_refusal(input, why),
                _ => {}
            }
        }
        self.to_forget.clear();
    }

    /// Reports the letters that the tick has dealt with. A player in one may have gained or lost their
    /// connection on the way.
    pub(super) fn settle_letters(&mut self) {
        if self.queue.inbox.len() == 0 {
            return;
        }
        let refusals =
            FxHashMap::from_iter(self.world.events().iter().filter_map(|it| match *it {
                Event::Refused { input, why } => Some((input, why)),
                _ => None,
            }));
        for (envelope, refusal) in self.queue.inbox.settle(|it| refusals.get(&it).copied()) {
            let player = traveller_in(&envelope.letter).map(|it| it.player());
            let held: Vec<_> = self.on_arrival.extract_if(.., |it| Some(it.0) == player).collect();
            held.into_iter().for_each(|(_, input)| self.mail.push(Mail::Resubmit(input)));
            if let Some(why) = refusal {
                let text = player.map_or(why.to_string(), |player| self.reason_for(player, why));
                let client = player.and_then(|player| self.detach(player));
                self.mail.push(Mail::Declined(envelope, why, text, client));
                continue;
            }
            let is_recovered = envelope.is_recovered;
            self.mail.push(Mail::Received(envelope));
            let Some(player) = player.and_then(|player| self.world.player(player)) else {
                continue;
            };
            let (id, handle) = (player.id, self.clients.handle_of(player.id));
            match (
                player.presence == Presence::Connected,
                handle.and_then(|it| self.clients.get_mut(it)),
            ) {
                (true, None) if is_recovered => self.queue.push(Input::SendAway(id)),
                (true, None) => self.queue.push(Input::Lost(id)),
                (false, Some(client)) => {
                    client.is_join_waiting = false;
                    self.queue.push_return(id);
                }
                _ => {}
            }
        }
    }

    /// Why a player was not let in: in the script's words, if it has given any.
    fn reason_for(&self, player: PlayerId, why: Refusal) -> String {
        let told = |event: &Event| match event {
            Event::Told(Audience::Player(to), message) if *to == player => match &**message {
                Message::Notice(text) => Some(text.to_string()),
                _ => None,
            },
            _ => None,
        };
        let words = matches!(why, Refusal::Forbidden | Refusal::BadName)
            .then(|| self.world.events().iter().rev().find_map(told));
        words.flatten().unwrap_or_else(|| why.to_string())
    }

    fn turn_away(&mut self, handle: ClientId, code: RefusalCode, text: String) {
        let report = self.remove(handle).map(|it| Report::Refused(it.connection, code, text));
        self.reports.extend(report);
    }

    fn handle_refusal(&mut self, input: usize, why: Refusal) {
        match &self.inputs[input] {
            Input::Command { player, command, .. }
                if why == Refusal::UnknownPlayer && self.clients.handle_of(*player).is_none() =>
            {
                for mail in self.mail.iter_mut().filter(|_| needs_no_place(command)) {
                    if let Mail::Sent(_, Some(client)) = mail
                        && client.player == Some(*player)
                    {
                        client.carried.push(command.clone());
                    }
                }
            }
            refused @ Input::Command { player, number, command } => {
                let Some(handle) = self.clients.handle_of(*player) else { return };
                let Some(client) = self.clients.get_mut(handle) else { return };
                client.codec.refused(*number, command, why);
                client.waste.charge_refused(refused, &mut self.queue.scratch);
                let notice = match (command, why) {
                    (Command::Chat(..), _) => chat_notice(why),
                    (Command::Answer(_), Refusal::BadValue) => "your answer is too long",
                    // Its sender sees that, as their unit is put back.
                    (Command::Step(_) | Command::Turn(_), _) => return,
                    // The world has said why.
                    (Command::Kick(_) | Command::Lead(_), Refusal::UnknownPlayer) => return,
                    (_, Refusal::TooManyWaiting) => {
                        "too many of your commands are waiting, and one was refused"
                    }
                    (_, Refusal::HookFailed) => "that was not done: the game's script failed on it",
                    (_, Refusal::UnknownPlayer | Refusal::NotConnected) => {
                        "that was not done: you were not in the world yet"
                    }
                    _ => return,
                };
                self.notify(handle, notice);
            }
            // It follows one whom this tick has sent to another room first.
            kick @ Input::Kick(player, _) => {
                let holds = |it: &Mail| matches!(it, Mail::Sent(letter, _) if traveller_in(letter).is_some_and(|it| it.player() == *player));
                let follows = self.mail.iter().any(holds);
                self.mail.extend(follows.then(|| Mail::Resubmit(kick.clone())));
            }
            Input::Return(player) => self.handle_refused_return(*player, why),
            Input::Join(join) => self.handle_refused_join(join.clone(), why),
            Input::Do(words) => warn!("{words:?} was not done: {why}"),
            Input::Operator(line) => warn!("{line:?} was not done: {why}"),
            Input::Forget(player) => warn!("player {player} was not forgotten: {why}"),
            Input::Remap(_) => warn!("the edited map was not taken: {why}"),
            Input::Set { key, .. } => warn!("{key} was not changed: {why}"),
            _ => {}
        }
    }

    fn handle_refused_return(&mut self, player: PlayerId, why: Refusal) {
        let handle = self.clients.handle_of(player);
        let client = handle.and_then(|handle| self.clients.get_mut(handle));
        // A client that has come again with its claim takes over the join that is waiting.
        if why == Refusal::AlreadyConnected || client.is_some_and(|it| it.is_join_waiting) {
            return;
        }
        if let Some(handle) = handle {
            let (code, text) = match why {
                Refusal::Busy => return self.queue.push(Input::Return(player)),
                Refusal::Full => (RefusalCode::FULL, format!("{why}: try again later")),
                _ => (RefusalCode::TOKEN, NO_SUCH_TOKEN.into()),
            };
            self.turn_away(handle, code, text);
        }
        self.reports.push_back(Report::Absent(player));
    }

    fn handle_refused_join(&mut self, join: Box<Join>, why: Refusal) {
        let (player, is_lasting) = (join.player, join.tenure == Tenure::Lasting);
        let handle = self.clients.handle_of(player);
        let mut client = handle.and_then(|handle| self.clients.get_mut(handle));
        if let (Refusal::Busy, Some(client)) = (why, &mut client) {
            client.is_join_waiting = true;
            return self.queue.push(Input::Join(join));
        }
        self.reports.push_back(Report::JoinRefused { player, is_lasting });
        let Some((handle, client)) = handle.zip(client) else { return };
        // A replica for which the world has no place may still watch.
        if client.is_replica && ![RefusalCode::NAME, RefusalCode::ROOM].contains(&code_for(why)) {
            return self.clients.make_watcher(handle);
        }
        self.turn_away(handle, code_for(why), self.reason_for(player, why));
    }

    /// Tells a client why a command was refused. It gets one such notice a tick.
    pub(super) fn notify(&mut self, handle: ClientId, text: &'static str) {
        match self.clients.get_mut(handle) {
            Some(client) if client.is_replica => self.replicas.notify(handle, text),
            Some(client) if client.codec.is_version_2() => {
                client.notice = Some(text);
                self.clients.owe_answer(handle);
            }
            _ => {}
        }
    }
}
