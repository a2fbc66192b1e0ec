//! What a tick's events mean for the clients.

use mordant_protocol::RefusalCode;
use mordant_sim::{Command, Event, Input, Join, PlayerId, Presence, Refusal, Tenure};
use tracing::{debug, warn};

use super::screening::chat_notice;
use super::state::{Report, Room};
use crate::peer::ConnectionHandle;

pub(crate) const NO_SUCH_TOKEN: &str = "that token is wrong, or its player has left the world";

impl Room {
    pub(super) fn handle_events(&mut self) {
        for index in 0..self.world.events().len() {
            match self.world.events()[index] {
                Event::Stepped { .. } => self.counts.moves += 1,
                Event::Left(player) => {
                    self.waste.remove(&player);
                    self.reports.push_back(Report::Absent(player));
                }
                Event::Joined(player) | Event::Returned(player) => {
                    debug!("player {player} joined");
                    self.clients.welcome(player);
                }
                Event::Kicked(player, ref reason) => {
                    let Some(handle) = self.clients.handle_of(player) else { continue };
                    debug!("player {player} is kicked: {reason:?}");
                    self.reports.push_back(Report::Kicked(handle, reason.clone()));
                    self.remove(handle);
                    // They came back later in the same tick, on the connection that has just been closed.
                    if self
                        .world
                        .player(player)
                        .is_some_and(|it| it.presence == Presence::Connected)
                    {
                        self.queue.push(Input::Lost(player));
                    }
                }
                Event::Answered { player, .. } => {
                    self.clients
                        .handle_of(player)
                        .into_iter()
                        .for_each(|it| self.clients.owe_answer(it));
                }
                Event::Refused { input, why } => self.handle_refusal(input, why),
                _ => {}
            }
        }
    }

    fn handle_refusal(&mut self, input: usize, why: Refusal) {
        match &self.inputs[input] {
            refused @ Input::Command { player, command, .. } => {
                let Some(handle) = self.clients.handle_of(*player) else { return };
                let Some(client) = self.clients.get_mut(handle) else { return };
                client.codec.refused(command);
                client.waste.charge_refused(refused, &mut self.queue.scratch);
                let notice = match (command, why) {
                    (Command::Chat(..), _) => chat_notice(why),
                    // Its sender sees that, as their unit is put back.
                    (Command::Step(_) | Command::Turn(_), _) => return,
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
            Input::Return(player) => self.handle_refused_return(*player, why),
            Input::Join(join) => self.handle_refused_join(join.clone(), why),
            Input::Do(words) => self.refused_dos.push((words.clone(), why)),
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
            self.remove(handle);
            self.reports.push_back(Report::Refused(handle, code, text));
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
        let (code, text) = match why {
            Refusal::BadName | Refusal::NameTaken => (RefusalCode::NAME, why.to_string()),
            // A replica for which the world has no place may still watch.
            _ if client.is_replica => return self.clients.make_watcher(handle),
            Refusal::MatchUnderWay => (RefusalCode::MATCH, why.to_string()),
            _ => (RefusalCode::FULL, why.to_string()),
        };
        self.remove(handle);
        self.reports.push_back(Report::Refused(handle, code, text));
    }

    /// Tells a client why a command was refused. It gets one such notice a tick.
    pub(super) fn notify(&mut self, handle: ConnectionHandle, text: &'static str) {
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
