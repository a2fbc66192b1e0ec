//! The handshake: who is let in, as which player, and what the world then says to that.

use std::cmp::Reverse;

use mordant_protocol::{Hello, RefusalCode, ToClient, ToHost, Token, Version};
use mordant_sim::{Event, Input, Join, PlayerId, Presence, Refusal, Stage, Tenure, World};
use tracing::{debug, warn};

use super::{Connections, Parting, Playing, Timer};
use crate::limits::PING_MS;
use crate::outbox::Outbox;
use crate::speech::Speech;
use crate::{Door, Seat};

const NO_SUCH_TOKEN: &str = "that token is wrong, or its player has left the world";

type Verdict<T> = Result<T, (RefusalCode, String)>;

impl Connections {
    pub(super) fn greet(
        &mut self,
        seat: Seat,
        message: Option<ToHost<'_>>,
        world: &World,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        let Some(ToHost::Hello(hello)) = message else {
            let text = "the first message must be a handshake";
            return self.refuse(seat, RefusalCode::HANDSHAKE, text, outbox);
        };
        let door = self.doors[self.seats[seat].peer.door.0 as usize].0;
        let is_v1 = hello.version == Version::One as u16;
        // A ban may have come since it connected.
        let vetted = (self.gate.check_ban(self.seats[seat].address, self.now_ms))
            .and_then(|()| self.vet(&hello, door.bots, world));
        let input = match vetted.and_then(|()| self.identify(seat, &hello, door, world)) {
            Ok(input) => input,
            Err((code, text)) => return self.refuse(seat, code, &text, outbox),
        };
        let player = input.as_ref().map(|input| match input {
            Input::Join(join) => join.player,
            Input::Return(player) => *player,
            _ => unreachable!("a player joins or returns"),
        });
        if let Some(player) = player {
            self.disconnect(
                player,
                "this player has connected again from elsewhere",
                inputs,
                outbox,
            );
        }
        inputs.extend(input);
        let token = (!is_v1).then(|| match (hello.token, player) {
            (Some(token), Some(player)) => {
                self.accounts.end_claim(player);
                token
            }
            (None, Some(player)) if !door.bots => self.accounts.issue(player, hello.claim),
            _ => Token([0; 16]),
        });
        let is_replica = hello.lockstep.is_some();
        self.seats[seat].playing = Some(Playing::new(player, Speech::new(token), is_replica));
        self.by_player.extend(player.map(|player| (player, seat)));
        self.replica_count += usize::from(is_replica);
        self.new_replicas.extend(player.is_none().then_some(seat));
        self.timers.push(Reverse((self.now_ms + PING_MS, seat, Timer::Ping)));
    }

    fn vet(&self, hello: &Hello, is_own: bool, world: &World) -> Verdict<()> {
        let Hello { version, lockstep, token, password, .. } = hello;
        let needs_password = !is_own && token.is_none();
        let is_stranger = self.limits.password.is_some_and(|it| needs_password && !it.is(password));
        let refusal = |code, text: &str| Err((code, text.to_owned()));
        match (Version::from_number(*version), lockstep) {
            (None, _) => refusal(
                RefusalCode::VERSION,
                &format!("this server speaks protocol versions 1 and 2, not {version}"),
            ),
            (Some(Version::One), _) if world.stage() != Stage::Open => refusal(
                RefusalCode::VERSION,
                "this server runs matches, which take protocol version 2",
            ),
            (Some(Version::One), _) if is_stranger => refusal(
                RefusalCode::PASSWORD,
                "this server has a password, which protocol version 1 cannot give",
            ),
            _ if is_stranger => {
                refusal(RefusalCode::PASSWORD, "this server has a password, and that is not it")
            }
            (_, Some(lockstep)) if !is_own => match self.limits.replica_policy.admit(&lockstep.key)
            {
                Err(why) => refusal(RefusalCode::REPLICA, why),
                Ok(()) if self.replica_count < self.limits.replicas => Ok(()),
                Ok(()) => refusal(RefusalCode::FULL, "the server has no room for more replicas"),
            },
            _ => Ok(()),
        }
    }

    /// The input that brings a client's player into the world, unless it only watches.
    fn identify(
        &mut self,
        seat: Seat,
        hello: &Hello,
        door: Door,
        world: &World,
    ) -> Verdict<Option<Input>> {
        let is_v1 = hello.version == Version::One as u16;
        let known = match hello.token {
            Some(token) => {
                let player = self.accounts.player_of(token);
                Some(player.ok_or((RefusalCode::TOKEN, NO_SUCH_TOKEN.to_owned()))?)
            }
            None if hello.lockstep.as_ref().is_some_and(|it| !it.plays) => return Ok(None),
            None if door.bots => std::iter::from_fn(|| self.former_bots.pop_if(|_| !is_v1))
                .find(|id| world.player(*id).is_some()),
            None => hello.claim.and_then(|claim| self.accounts.claimant(claim)),
        };
        if let Some(player) = known {
            return match self.accounts.ban_of(player) {
                Some(why) => Err((RefusalCode::BANNED, format!("you are banned: {why}"))),
                None => Ok(Some(Input::Return(player))),
            };
        }
        let mut join = Join::new(self.next_player);
        (join.name, join.within, join.is_bot) = (hello.name.clone(), door.within, door.bots);
        join.tenure = match is_v1 {
            true => Tenure::Connection,
            false if join.name.trim().is_empty() || world.stage() != Stage::Open => Tenure::Grace,
            false => Tenure::Lasting,
        };
        let address = self.seats[seat].address;
        if join.tenure == Tenure::Lasting && !self.gate.allows_a_name(address, self.now_ms) {
            let text = "your address has made too many players: try again in a minute";
            return Err((RefusalCode::FULL, text.into()));
        }
        self.next_player.0 += 1;
        Ok(Some(join.into()))
    }

    /// Ends a player's connection, if they have one, and leaves them in the world.
    pub(crate) fn disconnect(
        &mut self,
        player: PlayerId,
        why: &str,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        if let Some(&seat) = self.by_player.get(&player) {
            outbox.this_tick.close_with(self.seats[seat].peer, &ToClient::Kicked(why));
            inputs.extend(self.remove(seat, Parting::Replaced).map(Input::Lost));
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
        // Nobody can guess a token, and honest clients bring old ones.
        let offences = [RefusalCode::HANDSHAKE, RefusalCode::REPLICA, RefusalCode::PASSWORD];
        if offences.contains(&code) {
            self.gate.offend(self.seats[seat].address, self.now_ms);
        }
        outbox.urgent.close_with(self.seats[seat].peer, &ToClient::Refused { code, text });
        self.remove(seat, Parting::Refused);
    }

    /// Acts on one of the events that `inputs` have just caused. `next` are the next tick's.
    pub(crate) fn hear(
        &mut self,
        event: &Event,
        world: &World,
        inputs: &[Input],
        next: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        match *event {
            Event::Left(player) if world.player(player).is_none() => self.accounts.remove(player),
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
                self.remove(seat, Parting::Kicked);
                // They came back later in the same tick, on the connection that has just been closed.
                let is_back =
                    world.player(player).is_some_and(|it| it.presence == Presence::Connected);
                next.extend(is_back.then_some(Input::Lost(player)));
            }
            Event::Refused { input, why } => match &inputs[input] {
                Input::Command { player, command, .. } => {
                    if let Some((_, playing)) = self.playing(*player) {
                        playing.speech.refused(command);
                    }
                }
                Input::Return(player) => match (self.playing(*player), why) {
                    (None, _) | (_, Refusal::AlreadyConnected) => {}
                    (Some((seat, _)), Refusal::Busy) => {
                        match self.accounts.ban_of(*player).is_some() {
                            true => {
                                self.refuse(seat, RefusalCode::BANNED, "you are banned", outbox)
                            }
                            false => next.push(Input::Return(*player)),
                        }
                    }
                    (Some((seat, _)), Refusal::Full) => {
                        self.refuse(seat, RefusalCode::FULL, &why.to_string(), outbox)
                    }
                    (Some((seat, _)), _) => {
                        self.refuse(seat, RefusalCode::TOKEN, NO_SUCH_TOKEN, outbox)
                    }
                },
                Input::Join(join)
                    if why == Refusal::Busy && self.by_player.contains_key(&join.player) =>
                {
                    next.push(Input::Join(join.clone()));
                }
                Input::Join(join) => self.turn_away(join, why, outbox),
                Input::Operator(line) => warn!("{line:?} was not done: {why}"),
                Input::Forget(player) => warn!("player {player} was not forgotten: {why}"),
                Input::Remap(_) => warn!("the edited map was not taken: {why}"),
                Input::Set { key, .. } => warn!("{key} was not changed: {why}"),
                _ => {}
            },
            _ => {}
        }
    }

    /// A replica for which the world has no place may still watch.
    fn turn_away(&mut self, join: &Join, why: Refusal, outbox: &mut Outbox) {
        let player = join.player;
        self.accounts.remove(player);
        if let (Tenure::Lasting, Some(seat)) = (join.tenure, self.by_player.get(&player)) {
            self.gate.refund_a_name(self.seats[*seat].address);
        }
        let Some((seat, playing)) = self.playing(player) else { return };
        let code = match why {
            Refusal::BadName | Refusal::NameTaken => RefusalCode::NAME,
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
    pub(crate) fn welcome_replicas(&mut self, world: &World) {
        for seat in self.new_replicas.drain(..) {
            let Some(playing) = self.seats.get(seat).and_then(|it| it.playing.as_ref()) else {
                continue;
            };
            let greeting = playing.speech.greeting(playing.player.unwrap_or_default(), world);
            self.replicas.add(seat, playing.player, greeting, world.current_tick());
        }
    }

    /// Keeps a player's token out, and for a while the address that they are at now.
    pub(crate) fn ban(&mut self, player: PlayerId, why: &str) {
        self.accounts.set_ban(player, Some(why.to_owned()));
        if let Some(address) = self.by_player.get(&player).and_then(|it| self.seats[*it].address) {
            self.gate.ban(address, player, self.now_ms);
        }
    }

    /// Says whether there was a ban.
    pub(crate) fn unban(&mut self, player: PlayerId) -> bool {
        let was_banned = self.accounts.ban_of(player).is_some();
        self.accounts.set_ban(player, None);
        self.gate.unban(player) || was_banned
    }

    fn playing(&mut self, player: PlayerId) -> Option<(Seat, &mut Playing)> {
        let seat = *self.by_player.get(&player)?;
        Some((seat, self.seats[seat].playing.as_mut()?))
    }
}
