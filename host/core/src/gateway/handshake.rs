//! The handshake: who is let in, and as which player.

use mordant_protocol::{Hello, Lockstep, RefusalCode, RoomChoice, ToHost, Token, Version};
use mordant_sim::{Join, Mode, PlayerId, Presence, RULES_VERSION, Tenure};

use super::addresses::{Address, Occupant, Verdict};
use super::connections::{Connection, Gateway, Session};
use super::router::Passage;
use super::sanctions::ban_notice;
use super::tickets::Login;
use crate::cluster::Answer;
use crate::limits::PING_MS;
use crate::outbox::Outbox;
use crate::peer::{ConnectionHandle, Door};
use crate::room::{Client, NO_SUCH_TOKEN};
use crate::rooms::{Applicant, Destination, Rooms};
use crate::secret::ReplicaPolicy;

fn refusal<T>(code: RefusalCode, text: impl Into<String>) -> Verdict<T> {
    Err((code, text.into()))
}

/// A client that is let in: as which player, who is new if they have a join, and to where.
struct Admission {
    player: Option<PlayerId>,
    join: Option<Join>,
    destination: Destination,
}

impl Gateway {
    #[cold]
    pub(super) fn shake_hands(
        &mut self,
        now_ms: u64,
        handle: ConnectionHandle,
        frame: &[u8],
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        if self.router.waiting.contains_key(&handle) {
            return;
        }
        let connection = &mut self.connections[handle];
        let Some(ToHost::Hello(hello)) = ToHost::read(frame) else {
            connection.address.into_iter().for_each(|address| self.addresses.offend(address));
            let text = "the first message must be a handshake".into();
            return self.refuse(handle, (RefusalCode::HANDSHAKE, text), rooms, outbox);
        };
        connection.may_be_v1 = is_v1(&hello);
        let stays = connection.may_be_v1 || self.doors[connection.peer.door.0 as usize].bots;
        let passage = (rooms.ledger.is_some() && !stays)
            .then(|| Passage::new(hello.clone(), &mut self.accounts));
        if let Err(refusal) = self.greet(now_ms, handle, (hello, passage), rooms, outbox) {
            self.refuse(handle, refusal, rooms, outbox);
        }
    }

    /// Goes on with a handshake that has waited for the directory.
    pub(crate) fn resume(
        &mut self,
        now_ms: u64,
        answer: (u64, Answer),
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        let Some((handle, passage)) = self.take_answer(answer, rooms, outbox) else { return };
        let handshake = (passage.hello.clone(), Some(passage));
        if let Err(refusal) = self.greet(now_ms, handle, handshake, rooms, outbox) {
            self.refuse(handle, refusal, rooms, outbox);
        }
    }

    /// It has a passage if it may lead to another host.
    fn greet(
        &mut self,
        now_ms: u64,
        handle: ConnectionHandle,
        (mut hello, mut passage): (Box<Hello>, Option<Passage>),
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) -> Verdict {
        let Connection { peer, address, .. } = self.connections[handle];
        let (door, is_v1) = (self.doors[peer.door.0 as usize], is_v1(&hello));
        hello.token.into_iter().for_each(|it| self.accounts.expire_pass(it, now_ms));
        let goal = passage.as_ref().and_then(|it| self.land(&mut hello, it));
        if let Some((goal, passage)) = goal.zip(passage.take_if(|_| goal.is_some())) {
            return self.look_up(handle, (goal, None), passage, rooms);
        }
        let voucher = passage.as_ref().and_then(|it| it.voucher.as_ref());
        let login = match voucher.and_then(|it| it.account.as_deref()) {
            Some(subject) => Some(self.log_in_as(subject, &mut hello)),
            None => self.redeem(&mut hello, rooms)?,
        };
        // A guest of another host's, who has no player here yet.
        let visitor = passage.as_ref().and_then(|it| it.hello.token);
        let visitor = visitor.filter(|_| login.is_none() && hello.token.is_none());
        let known =
            self.identify(&hello, (login.as_ref(), visitor.is_some()), door, address, rooms)?;
        // One who comes again with their claim has had their wish already.
        if known.is_some()
            && hello.token.is_none()
            && login.is_none()
            && hello.room != RoomChoice::List
        {
            hello.room = RoomChoice::Usual;
        }
        let who = (known, wants_a_player(&hello));
        let goal = passage.as_ref().and_then(|it| self.goal_of(&mut hello, who, it, rooms));
        if let Some((goal, passage)) = goal.zip(passage.take_if(|_| goal.is_some())) {
            return self.look_up(handle, (goal, hello.token), passage, rooms);
        } else if hello.room == RoomChoice::List {
            self.send_list(handle, Vec::new(), rooms, outbox);
            return Ok(());
        }
        let Admission { player, join, destination } =
            self.admit(&hello, known, (door, address), rooms)?;
        let has_opened = matches!(hello.room, RoomChoice::Public | RoomChoice::Private);
        if let Some((passage, code)) =
            passage.filter(|_| has_opened).zip(rooms.code_of(destination))
        {
            self.router.note_room(now_ms, passage.request, code);
        }

        let is_replica = hello.lockstep.is_some();
        if let Some(player) = player {
            self.disconnect(
                player,
                "this player has connected again from elsewhere",
                rooms,
                outbox,
            );
            self.by_player.insert(player, handle);
            if is_replica
                && !door.bots
                && matches!(self.limits.replica_policy, ReplicaPolicy::Key(_))
            {
                self.key_holders.retain(|it| self.by_player.contains_key(it) || rooms.exists(*it));
                self.key_holders.insert(player);
            }
        }
        if let Some(address) = address {
            self.addresses
                .occupy(address, player.map_or(Occupant::Watcher(handle), Occupant::Player));
            self.addresses.end_handshake(address, handle);
        }
        self.connections[handle].session = Some(Session {
            player,
            is_replica,
            pings: 0,
            frames: (0, 0),
            ping_ms: None,
            follows_art: false,
        });
        self.census.opening -= 1;
        *self.census.admitted(door) += 1;
        self.census.replicas += usize::from(is_replica);
        self.pings_due.push_back((now_ms + PING_MS, handle));

        let token = match visitor.zip(player) {
            Some((token, player)) => Some(self.accounts.adopt(player, token, None)),
            None => (!is_v1).then(|| self.token_for(&hello, player, door)),
        };
        if let Some((login, player)) = login.zip(player) {
            self.complete(&login, player, &hello.name, rooms);
        }
        let client = Client::new((handle, peer), player, token, is_replica);
        rooms.enter(client, destination, join, &hello.name);
        Ok(())
    }

    /// Makes the checks that have nothing to do with a room, and gives the client's player, if it has one.
    fn identify(
        &mut self,
        hello: &Hello,
        (login, is_visitor): (Option<&Login>, bool),
        door: Door,
        address: Option<Address>,
        rooms: &Rooms,
    ) -> Verdict<Option<PlayerId>> {
        check_versions(hello)?;
        // A ban may have come since it connected.
        address.map_or(Ok(()), |address| self.addresses.check_operator_ban(address))?;
        let known = match login {
            Some(login) => login.player,
            None if is_visitor => None,
            None => self.authenticate(hello, door, address, rooms)?,
        };
        if login.is_none() && !door.bots {
            self.check_guest(hello, known)?;
        }
        match known.and_then(|player| Some((self.accounts.ban_of(player)?, player))) {
            Some((why, player)) => {
                refusal(RefusalCode::BANNED, ban_notice(why, self.accounts.ban_left_ms(player)))
            }
            // One who comes to watch leaves their player where it is.
            None => Ok(known.filter(|_| !matches!(hello.room, RoomChoice::Watch(_)))),
        }
    }

    fn admit(
        &mut self,
        hello: &Hello,
        known: Option<PlayerId>,
        (door, address): (Door, Option<Address>),
        rooms: &mut Rooms,
    ) -> Verdict<Admission> {
        if !door.bots {
            let guesser =
                address.filter(|_| known.is_none_or(|it| !self.key_holders.contains(&it)));
            hello.lockstep.iter().try_for_each(|wish| self.check_replica(wish, guesser))?;
            self.check_capacity(hello, known)?;
        }
        if let Some(player) = known {
            self.revive(player, rooms);
            if !hello.name.trim().is_empty() {
                rooms.propose_name(player, hello.name.trim());
            }
        }
        let destination = self.find_room(hello, known, (door, address), rooms)?;
        let (mode, has_code) = rooms.describe(destination);
        if is_v1(hello) && mode != Mode::Open {
            let text = "this server runs matches, which take protocol version 2";
            return refusal(RefusalCode::VERSION, text);
        }
        let is_new = known.is_none() && wants_a_player(hello);
        let join = is_new.then(|| join_for(rooms.next_player, hello, door, mode));
        if let Some(address) = address {
            if known.is_none() {
                let may_last =
                    |it: &Join| it.tenure == Tenure::Lasting || has_code && !is_v1(hello);
                self.addresses.admit(address, join.as_ref().is_some_and(may_last))?;
            }
            if matches!(destination, Destination::New { .. }) {
                self.addresses.open_room(address)?;
            }
        }
        let destination = rooms.reach(destination)?;
        rooms.next_player.0 += u64::from(is_new);
        Ok(Admission { player: known.or(join.as_ref().map(|it| it.player)), join, destination })
    }

    fn find_room(
        &mut self,
        hello: &Hello,
        player: Option<PlayerId>,
        (door, address): (Door, Option<Address>),
        rooms: &Rooms,
    ) -> Verdict<Destination> {
        let is_watcher = player.is_none() && !wants_a_player(hello);
        let is_trusted = door.bots || is_watcher && hello.lockstep.is_some();
        let choice = &hello.room;
        let is_thin_watcher = matches!(choice, RoomChoice::Watch(_)) && hello.lockstep.is_none();
        if is_thin_watcher && !self.limits.rooms_can_be_watched {
            return refusal(RefusalCode::ROOM, "this game lets nobody watch (rooms.watch)");
        }
        if let RoomChoice::Join(code) | RoomChoice::Watch(code) = choice
            && !player.is_some_and(|player| rooms.is_in(player, code))
        {
            self.addresses.try_secret(address, || !rooms.is_unknown_code(code, is_trusted))?;
        }
        rooms.choose(choice, Applicant { player, name: &hello.name, is_watcher, is_trusted })
    }

    /// The player that the client has already, if any. With a token it answers for nothing that
    /// others at its address have done.
    fn authenticate(
        &mut self,
        hello: &Hello,
        door: Door,
        address: Option<Address>,
        rooms: &Rooms,
    ) -> Verdict<Option<PlayerId>> {
        if let Some(token) = hello.token {
            // No offence: nobody can guess a token, and honest clients bring old ones.
            let player = self.accounts.player_of(token).or_else(|| self.accounts.holder_of(token));
            // The answer to a pass may have been lost.
            let player = player.or_else(|| self.accounts.claimant(hello.claim?));
            return player.map_or(refusal(RefusalCode::TOKEN, NO_SUCH_TOKEN), |it| Ok(Some(it)));
        }
        if door.bots {
            let takes_one =
                wants_a_player(hello) && !is_v1(hello) && hello.room == RoomChoice::Usual;
            let mut former = std::iter::from_fn(|| self.former_bots.pop_if(|_| takes_one));
            return Ok(former.find(|id| {
                rooms
                    .world_of(*id)
                    .and_then(|it| it.player(*id))
                    .is_some_and(|it| it.presence != Presence::Away)
            }));
        }
        address.map_or(Ok(()), |address| self.addresses.check_automatic_ban(address))?;
        self.check_password(hello, address)?;
        let claim = hello.claim.filter(|_| wants_a_player(hello));
        let Some(player) = claim.and_then(|claim| self.accounts.claimant(claim)) else {
            return Ok(None);
        };
        // A guest who has left is still in the world while their failed hook is parked.
        let has_left = rooms
            .world_of(player)
            .and_then(|it| Some((it.player(player)?, it.room())))
            .is_some_and(|(it, room)| {
                it.presence == Presence::Away
                    && it.tenure != Tenure::Lasting
                    && (it.name.is_empty() || room.is_none())
            });
        if has_left {
            self.accounts.end_claim(player);
        }
        Ok((!has_left).then_some(player))
    }

    fn check_password(&mut self, hello: &Hello, address: Option<Address>) -> Verdict {
        let Some(password) = self.limits.password else { return Ok(()) };
        let why = if is_v1(hello) {
            "which protocol version 1 cannot give"
        } else if hello.password.is_empty() {
            "and none was given"
        } else if self.addresses.try_secret(address, || password.is(&hello.password))? {
            return Ok(());
        } else {
            "and that is not it"
        };
        refusal(RefusalCode::PASSWORD, format!("this server has a password, {why}"))
    }

    fn check_replica(&mut self, wish: &Lockstep, address: Option<Address>) -> Verdict {
        let text = match self.limits.replica_policy {
            ReplicaPolicy::Nobody => "this server allows no replicas (replicas.allow)",
            ReplicaPolicy::Key(key)
                if wish.key.is_empty()
                    || !self.addresses.try_secret(address, || key.is(&wish.key))? =>
            {
                "a replica needs this server's key, and that is not it"
            }
            _ => return Ok(()),
        };
        refusal(RefusalCode::REPLICA, text)
    }

    /// A player's old connection makes way for their new one.
    fn check_capacity(&self, hello: &Hello, known: Option<PlayerId>) -> Verdict {
        let old = known.and_then(|player| self.by_player.get(&player));
        let old = old.and_then(|handle| self.connections[*handle].session.as_ref());
        let needs_a_replica = hello.lockstep.is_some() && !old.is_some_and(|it| it.is_replica);
        let what = if old.is_none() && self.census.clients >= self.limits.connections {
            "clients"
        } else if needs_a_replica && self.census.replicas >= self.limits.replicas {
            "replicas"
        } else {
            return Ok(());
        };
        refusal(
            RefusalCode::FULL,
            format!("the server has no room for more {what}: try again later"),
        )
    }

    fn token_for(&mut self, hello: &Hello, player: Option<PlayerId>, door: Door) -> Token {
        match (hello.token, player) {
            (Some(token), Some(player)) if self.accounts.player_of(token) == Some(player) => {
                self.accounts.end_claim(player);
                token
            }
            (_, Some(player)) if !door.bots => self.accounts.issue(player, hello.claim),
            _ => Token([0; 16]),
        }
    }
}

fn join_for(player: PlayerId, hello: &Hello, door: Door, mode: Mode) -> Join {
    let mut join = Join::new(player);
    (join.name, join.within, join.is_bot) = (hello.name.clone(), door.within, door.bots);
    join.tenure = match is_v1(hello) {
        true => Tenure::Connection,
        false if join.name.trim().is_empty() || mode != Mode::Open => Tenure::Grace,
        false => Tenure::Lasting,
    };
    join
}

fn is_v1(hello: &Hello) -> bool {
    hello.version == Version::One as u16
}

fn wants_a_player(hello: &Hello) -> bool {
    hello.lockstep.as_ref().is_none_or(|wish| wish.plays)
        && !matches!(hello.room, RoomChoice::Watch(_))
}

fn check_versions(hello: &Hello) -> Verdict {
    let text = match (Version::from_number(hello.version), &hello.lockstep) {
        (None, _) => format!("this server speaks protocol versions 1 and 2, not {}", hello.version),
        // A live world always has the newest rules.
        (_, Some(Lockstep { rules, .. })) if *rules < RULES_VERSION => format!(
            "this world has rules version {RULES_VERSION}, and this replica knows only {rules}: build it with a newer Mordant"
        ),
        _ => return Ok(()),
    };
    refusal(RefusalCode::VERSION, text)
}
