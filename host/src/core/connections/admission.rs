//! The handshake: who is let in, as which player, and what the world then says to that.

use std::cmp::Reverse;

use mordant_protocol::{Hello, RefusalCode, ToClient, ToHost, Token, Version};
use mordant_sim::{Event, Input, Join, PlayerId, Refusal, Tenure, World};
use tracing::{debug, warn};

use super::{Connections, Playing, Timer};
use crate::core::Seat;
use crate::core::limits::PING_MS;
use crate::core::outbox::Outbox;
use crate::core::speech::Speech;

const NO_SUCH_TOKEN: &str = "that token is wrong, or its player has left the world";

impl Connections {
    pub(super) fn greet(
        &mut self,
        now_ms: u64,
        seat: Seat,
        message: Option<ToHost<'_>>,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        let Some(ToHost::Hello(hello)) = message else {
            let text = "the first message must be a handshake";
            return self.refuse(seat, RefusalCode::HANDSHAKE, text, outbox);
        };
        let door = self.doors[self.seats[seat].peer.door.0 as usize].0;
        if let Err((code, text)) = self.vet(&hello, door.bots) {
            return self.refuse(seat, code, &text, outbox);
        }
        let is_v1 = hello.version == Version::One as u16;
        let player = match hello.token.map(|token| self.tokens.player_of(token)) {
            Some(None) => return self.refuse(seat, RefusalCode::TOKEN, NO_SUCH_TOKEN, outbox),
            Some(Some(player)) => {
                if let Some(&old) = self.by_player.get(&player) {
                    let notice = ToClient::Kicked("this player has connected again from elsewhere");
                    outbox.this_tick.close_with(self.seats[old].peer, &notice);
                    inputs.extend(self.remove(old).map(Input::Lost));
                }
                inputs.push(Input::Return(player));
                Some(player)
            }
            None if hello.lockstep.as_ref().is_some_and(|it| !it.plays) => None,
            None => {
                let mut join = Join::new(self.next_player);
                self.next_player.0 += 1;
                (join.name, join.within, join.is_bot) = (hello.name, door.within, door.bots);
                join.tenure = if is_v1 { Tenure::Connection } else { Tenure::Grace };
                inputs.push(join.clone().into());
                Some(join.player)
            }
        };
        let token = player.filter(|_| !is_v1).map(|player| self.tokens.issue(player));
        let speech = Speech::new((!is_v1).then(|| token.unwrap_or(Token([0; 16]))));
        let is_replica = hello.lockstep.is_some();
        self.seats[seat].playing =
            Some(Playing { player, speech, is_replica, commands: 0, heartbeats: 0, pings: 0 });
        self.by_player.extend(player.map(|player| (player, seat)));
        self.replica_count += usize::from(is_replica);
        self.new_replicas.extend(player.is_none().then_some(seat));
        self.timers.push(Reverse((now_ms + PING_MS, seat, Timer::Ping)));
    }

    fn vet(&self, hello: &Hello, is_own: bool) -> Result<(), (RefusalCode, String)> {
        let Hello { version, lockstep, .. } = hello;
        match (Version::from_number(*version), lockstep) {
            (None, _) => Err((
                RefusalCode::VERSION,
                format!("this server speaks protocol versions 1 and 2, not {version}"),
            )),
            (Some(Version::One), _) if self.runs_matches => Err((
                RefusalCode::VERSION,
                "this server runs matches, which take protocol version 2".into(),
            )),
            (_, Some(lockstep)) if !is_own => {
                let allowed = self.limits.replica_policy.admit(&lockstep.key);
                allowed.map_err(|why| (RefusalCode::REPLICA, why.to_owned()))?;
                let has_room = self.replica_count < self.limits.replicas;
                has_room
                    .then_some(())
                    .ok_or((RefusalCode::FULL, "the server has no room for more replicas".into()))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn refuse(
        &mut self,
        seat: Seat,
        code: RefusalCode,
        text: &str,
        outbox: &mut Outbox,
    ) {
        debug!("refused a client: {text}");
        outbox.urgent.close_with(self.seats[seat].peer, &ToClient::Refused { code, text });
        self.remove(seat);
    }

    /// Acts on one of the events that `inputs` have just caused. `next` are the next tick's.
    pub(in crate::core) fn hear(
        &mut self,
        event: &Event,
        inputs: &[Input],
        next: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        match *event {
            Event::Left(player) => self.tokens.revoke(player),
            Event::Joined(player) | Event::Returned(player) => {
                let Some((seat, playing)) = self.playing(player) else { return };
                debug!("player {player} joined");
                match playing.speech.watcher(player) {
                    _ if playing.is_replica => self.new_replicas.push(seat),
                    watcher => self.seating.push((seat, Some(watcher))),
                }
            }
            Event::Kicked(player, ref reason) => {
                let Some((seat, _)) = self.playing(player) else { return };
                debug!("player {player} is kicked: {reason:?}");
                outbox.this_tick.close_with(self.seats[seat].peer, &ToClient::Kicked(reason));
                self.remove(seat);
            }
            Event::Refused { input, why } => match &inputs[input] {
                Input::Command { player, command, .. } => {
                    if let Some((_, playing)) = self.playing(*player) {
                        playing.speech.refused(command);
                    }
                }
                Input::Return(player) => {
                    let Some((seat, _)) = self.playing(*player) else { return };
                    self.refuse(seat, RefusalCode::TOKEN, NO_SUCH_TOKEN, outbox);
                }
                Input::Join(join)
                    if why == Refusal::Busy && self.by_player.contains_key(&join.player) =>
                {
                    next.push(Input::Join(join.clone()));
                }
                Input::Join(join) => self.turn_away(join.player, why, outbox),
                Input::Operator(line) => warn!("{line:?} was not done: {why}"),
                Input::Set { key, .. } => warn!("{key} was not changed: {why}"),
                _ => {}
            },
            _ => {}
        }
    }

    /// A replica for which the world has no place may still watch.
    fn turn_away(&mut self, player: PlayerId, why: Refusal, outbox: &mut Outbox) {
        self.tokens.revoke(player);
        let Some((seat, playing)) = self.playing(player) else { return };
        let code = match why {
            Refusal::BadName => RefusalCode::NAME,
            _ if playing.is_replica => {
                playing.player = None;
                self.by_player.remove(&player);
                return self.new_replicas.push(seat);
            }
            Refusal::MatchUnderWay => RefusalCode::MATCH,
            _ => RefusalCode::FULL,
        };
        self.refuse(seat, code, &why.to_string(), outbox);
    }

    /// Greets the replicas that this tick has let in.
    pub(in crate::core) fn welcome_replicas(&mut self, world: &World) {
        for seat in self.new_replicas.drain(..) {
            let Some(playing) = self.seats.get(seat).and_then(|it| it.playing.as_ref()) else {
                continue;
            };
            let greeting = playing.speech.greeting(playing.player.unwrap_or_default(), world);
            self.replicas.add(seat, playing.player, greeting, world.current_tick());
        }
    }

    fn playing(&mut self, player: PlayerId) -> Option<(Seat, &mut Playing)> {
        let seat = *self.by_player.get(&player)?;
        Some((seat, self.seats[seat].playing.as_mut()?))
    }
}
