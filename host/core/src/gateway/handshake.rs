//! The handshake: who is let in, and as which player.

use mordant_protocol::{Hello, Lockstep, RefusalCode, ToHost, Token, Version};
use mordant_sim::{Join, PlayerId, Presence, RULES_VERSION, Stage, Tenure, World};

use super::addresses::{Address, Occupant, Verdict};
use super::connections::{Gateway, Session};
use crate::limits::PING_MS;
use crate::outbox::Outbox;
use crate::peer::{ConnectionHandle, Door};
use crate::room::{Entrant, NO_SUCH_TOKEN, Role, Room};
use crate::secret::ReplicaPolicy;

fn refusal<T>(code: RefusalCode, text: impl Into<String>) -> Verdict<T> {
    Err((code, text.into()))
}

impl Gateway {
    #[cold]
    pub(super) fn shake_hands(
        &mut self,
        now_ms: u64,
        handle: ConnectionHandle,
        frame: &[u8],
        room: &mut Room,
        outbox: &mut Outbox,
    ) {
        let connection = &mut self.connections[handle];
        let (peer, address) = (connection.peer, connection.address);
        let Some(ToHost::Hello(hello)) = ToHost::read(frame) else {
            address.into_iter().for_each(|address| self.addresses.offend(address));
            let text = "the first message must be a handshake".into();
            return self.refuse(handle, (RefusalCode::HANDSHAKE, text), room, outbox);
        };
        let (door, is_v1) = (self.doors[peer.door.0 as usize], is_v1(&hello));
        connection.may_be_v1 = is_v1;
        let role = match self.admit(&hello, door, address, room.world()) {
            Ok(role) => role,
            Err(refusal) => return self.refuse(handle, refusal, room, outbox),
        };

        let (player, is_replica) = (role.player(), hello.lockstep.is_some());
        if let Some(player) = player {
            self.disconnect(player, "this player has connected again from elsewhere", room, outbox);
            self.by_player.insert(player, handle);
            if is_replica
                && !door.bots
                && matches!(self.limits.replica_policy, ReplicaPolicy::Key(_))
            {
                let world = room.world();
                self.key_holders
                    .retain(|it| *it >= world.next_player() || world.player(*it).is_some());
                self.key_holders.insert(player);
            }
        }
        if let Some(address) = address {
            self.addresses
                .occupy(address, player.map_or(Occupant::Watcher(handle), Occupant::Player));
            self.addresses.end_handshake(address, handle);
        }
        self.connections[handle].session =
            Some(Session { player, is_replica, pings: 0, frames: (0, 0) });
        self.census.opening -= 1;
        *self.census.admitted(door) += 1;
        self.census.replicas += usize::from(is_replica);
        self.pings_due.push_back((now_ms + PING_MS, handle));

        let token = (!is_v1).then(|| self.token_for(&hello, player, door));
        room.enter(handle, Entrant { peer, role, token, is_replica });
    }

    fn admit(
        &mut self,
        hello: &Hello,
        door: Door,
        address: Option<Address>,
        world: &World,
    ) -> Verdict<Role> {
        check_versions(hello, world)?;
        // A ban may have come since it connected.
        address.map_or(Ok(()), |address| self.addresses.check_operator_ban(address))?;
        let known = self.authenticate(hello, door, address, world)?;
        if let Some(why) = known.and_then(|player| self.accounts.ban_of(player)) {
            return refusal(RefusalCode::BANNED, format!("you are banned: {why}"));
        }
        if !door.bots {
            let guesser =
                address.filter(|_| known.is_none_or(|it| !self.key_holders.contains(&it)));
            hello.lockstep.iter().try_for_each(|wish| self.check_replica(wish, guesser))?;
            self.check_capacity(hello, known)?;
        }
        if let Some(player) = known {
            return Ok(Role::Returning(player));
        }

        let join = wants_a_player(hello).then(|| self.join_for(hello, door, world));
        let is_lasting = join.as_ref().is_some_and(|join| join.tenure == Tenure::Lasting);
        address.map_or(Ok(()), |address| self.addresses.admit(address, is_lasting))?;
        self.next_player.0 += u64::from(join.is_some());
        Ok(join.map_or(Role::Watching, Role::Joining))
    }

    /// The player that the client has already, if any. With a token it answers for nothing that
    /// others at its address have done.
    fn authenticate(
        &mut self,
        hello: &Hello,
        door: Door,
        address: Option<Address>,
        world: &World,
    ) -> Verdict<Option<PlayerId>> {
        if let Some(token) = hello.token {
            // No offence: nobody can guess a token, and honest clients bring old ones.
            let player = self.accounts.player_of(token);
            return player.map_or(refusal(RefusalCode::TOKEN, NO_SUCH_TOKEN), |it| Ok(Some(it)));
        }
        if door.bots {
            let takes_one = wants_a_player(hello) && !is_v1(hello);
            let mut former = std::iter::from_fn(|| self.former_bots.pop_if(|_| takes_one));
            return Ok(
                former.find(|id| world.player(*id).is_some_and(|it| it.presence != Presence::Away))
            );
        }
        address.map_or(Ok(()), |address| self.addresses.check_automatic_ban(address))?;
        self.check_password(hello, address)?;
        let claim = hello.claim.filter(|_| wants_a_player(hello));
        Ok(claim.and_then(|claim| self.accounts.claimant(claim)))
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

    fn join_for(&self, hello: &Hello, door: Door, world: &World) -> Join {
        let mut join = Join::new(self.next_player);
        (join.name, join.within, join.is_bot) = (hello.name.clone(), door.within, door.bots);
        join.tenure = match is_v1(hello) {
            true => Tenure::Connection,
            false if join.name.trim().is_empty() || world.stage() != Stage::Open => Tenure::Grace,
            false => Tenure::Lasting,
        };
        join
    }

    fn token_for(&mut self, hello: &Hello, player: Option<PlayerId>, door: Door) -> Token {
        match (hello.token, player) {
            (Some(token), Some(player)) => {
                self.accounts.end_claim(player);
                token
            }
            (None, Some(player)) if !door.bots => self.accounts.issue(player, hello.claim),
            _ => Token([0; 16]),
        }
    }
}

fn is_v1(hello: &Hello) -> bool {
    hello.version == Version::One as u16
}

fn wants_a_player(hello: &Hello) -> bool {
    hello.lockstep.as_ref().is_none_or(|wish| wish.plays)
}

fn check_versions(hello: &Hello, world: &World) -> Verdict {
    let text = match (Version::from_number(hello.version), &hello.lockstep) {
        (None, _) => format!("this server speaks protocol versions 1 and 2, not {}", hello.version),
        (Some(Version::One), _) if world.stage() != Stage::Open => {
            "this server runs matches, which take protocol version 2".into()
        }
        // A live world always has the newest rules.
        (_, Some(Lockstep { rules, .. })) if *rules < RULES_VERSION => format!(
            "this world has rules version {RULES_VERSION}, and this replica knows only {rules}: build it with a newer Mordant"
        ),
        _ => return Ok(()),
    };
    refusal(RefusalCode::VERSION, text)
}
