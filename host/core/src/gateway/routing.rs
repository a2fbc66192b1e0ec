//! Which host of a cluster a handshake leads to. It waits here for the directory's answer, and is then
//! taken from its start again. Only the host that has a room ever gives a seat in it.

use std::cmp::Reverse;

use mordant_protocol::{Hello, Listing, RefusalCode, RoomChoice, ToClient, Token};
use mordant_sim::PlayerId;
use slotmap::{Key, KeyData};

use super::addresses::Verdict;
use super::connections::Gateway;
use super::router::Passage;
use crate::cluster::{Answer, Goal, Lookup, Prefix, Vacancy, Voucher};
use crate::limits::{LISTED_ROOMS, LOOKUPS};
use crate::outbox::Outbox;
use crate::parting::Parting;
use crate::peer::ConnectionHandle;
use crate::room::NO_SUCH_TOKEN;
use crate::rooms::Rooms;

fn later<T>(text: &str) -> Verdict<T> {
    Err((RefusalCode::FULL, text.into()))
}

impl Gateway {
    pub(crate) fn vacancy(&self, rooms: &Rooms) -> Vacancy {
        if self.takes_clients() { rooms.vacancy() } else { Vacancy::default() }
    }

    /// Another host's token is that host's to judge. Once it has vouched for it, or is gone, this leaves in
    /// the handshake what it means here: a guest has one secret on all hosts, and a player on each.
    pub(super) fn land(&self, hello: &mut Hello, passage: &Passage) -> Option<Goal> {
        let (token, own) = (hello.token?, self.accounts.prefix);
        let knows = |it| self.accounts.player_of(it).or(self.accounts.holder_of(it)).is_some();
        let prefix = Prefix::of_token(token);
        // A ticket needs nobody to vouch for it, so its token only shows the way back to their player.
        let counts = hello.ticket.is_empty() || prefix.is_some() && hello.room == RoomChoice::Usual;
        if !counts || knows(token) || own.is_some() && prefix == own {
            return None;
        } else if !passage.has_landed {
            return Some(Goal::Token(prefix));
        }
        let (token, voucher) = (own.map_or(token, |it| it.stamp(token)), passage.voucher.as_ref());
        hello.token = Some(token).filter(|it| voucher.is_none() || knows(*it));
        if let Some(voucher) = voucher.filter(|_| hello.name.trim().is_empty()) {
            hello.name.clone_from(&voucher.name);
        }
        None
    }

    /// What the directory must be asked before a client that has been identified is let in.
    pub(super) fn goal_of(
        &self,
        hello: &mut Hello,
        (player, plays): (Option<PlayerId>, bool),
        passage: &Passage,
        rooms: &Rooms,
    ) -> Option<Goal> {
        match &hello.room {
            RoomChoice::Public | RoomChoice::Private if plays && rooms.has_codes() => {
                let opened = self.router.opened.get(&passage.request);
                match opened.filter(|code| !rooms.is_unknown_code(code, false)) {
                    Some(code) => hello.room = RoomChoice::Join(code.clone()),
                    None => return (!passage.is_placed).then_some(Goal::New),
                }
                None
            }
            _ if passage.is_placed => None,
            RoomChoice::List => Some(Goal::List),
            RoomChoice::Join(code) | RoomChoice::Watch(code) => Prefix::of_code(code)
                .filter(|it| Some(*it) != self.accounts.prefix && rooms.is_unknown_code(code, true))
                .map(Goal::Code),
            choice => (plays && rooms.is_quick_match(choice, player)).then_some(Goal::Quick),
        }
    }

    /// Has a handshake wait for the directory. It vouches for the player whose `token` that is.
    pub(super) fn look_up(
        &mut self,
        handle: ConnectionHandle,
        (goal, token): (Goal, Option<Token>),
        passage: Passage,
        rooms: &Rooms,
    ) -> Verdict {
        if self.router.waiting.len() >= LOOKUPS {
            return later("too many are looking for a room at once: try again");
        }
        let player =
            token.and_then(|it| self.accounts.player_of(it).or(self.accounts.holder_of(it)));
        let voucher = passage.voucher.clone().or(player.map(|it| Voucher {
            name: rooms.whereabouts(it).map_or("", |it| it.name()).into(),
            account: self.accounts.subject_of(it).map(str::to_owned),
        }));
        let Vacancy { rooms, seats, .. } = self.vacancy(rooms);
        self.router.lookups.push(Lookup {
            number: handle.data().as_ffi(),
            request: passage.request.clone(),
            goal,
            fits_here: rooms > 0 || goal == Goal::Quick && seats > 0,
            voucher,
        });
        self.router.waiting.insert(handle, (goal, passage));
        Ok(())
    }

    /// Acts on an answer, and gives the handshake if it is to go on here.
    pub(super) fn take_answer(
        &mut self,
        (number, answer): (u64, Answer),
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) -> Option<(ConnectionHandle, Passage)> {
        let handle = ConnectionHandle::from(KeyData::from_ffi(number));
        let (goal, mut passage) = self.router.waiting.remove(&handle)?;
        if matches!((goal, &answer), (Goal::Quick | Goal::New, Answer::Here(_))) {
            self.router.arrived.push(passage.request.clone());
        }
        let peer = self.connections.get(handle)?.peer;
        let is_return = passage.hello.room == RoomChoice::Usual;
        let verdict = match (goal, answer) {
            (_, Answer::Unavailable) => later(
                "this server cannot reach its cluster's directory just now, so it can find no room: try again",
            ),
            (_, Answer::There(addresses)) => {
                let text = format!("that is on another host, at {}", addresses.join(" or "));
                let addresses = addresses.iter().map(String::as_str).collect();
                let redirect = ToClient::Redirect { claim: passage.claim, addresses };
                outbox.urgent.write(peer, |out| redirect.write(out));
                Err((RefusalCode::ELSEWHERE, text))
            }
            (_, Answer::Rooms(others)) => {
                self.send_list(handle, others, rooms, outbox);
                return None;
            }
            (Goal::Token(_), Answer::Here(voucher)) => {
                (passage.has_landed, passage.voucher) = (true, voucher);
                Ok(())
            }
            (Goal::Token(_), Answer::Away) if is_return => {
                later("your player's host is away, and may come back: try again")
            }
            (Goal::Token(None), _) => Err((RefusalCode::TOKEN, NO_SUCH_TOKEN.into())),
            (Goal::Token(_), _) => {
                passage.has_landed = true;
                Ok(())
            }
            (Goal::Code(_), Answer::Away | Answer::Gone) => {
                Err((RefusalCode::ROOM, "that room's host is away: it may come back".into()))
            }
            (Goal::Quick | Goal::New, Answer::Nowhere) => {
                later("all the servers' rooms are in use: try again later")
            }
            _ => {
                passage.is_placed = true;
                Ok(())
            }
        };
        verdict.map_err(|refusal| self.refuse(handle, refusal, rooms, outbox)).ok()?;
        Some((handle, passage))
    }

    /// Lists this host's public rooms, among any `others`, and ends the connection.
    pub(super) fn send_list(
        &mut self,
        handle: ConnectionHandle,
        others: Vec<Listing>,
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        let mut all = [rooms.list(), others].concat();
        all.sort_by_key(|it| Reverse((it.is_open, it.players)));
        all.truncate(LISTED_ROOMS);
        outbox
            .this_tick
            .write(self.connections[handle].peer, |out| ToClient::Rooms(all).write(out));
        self.close(handle, Parting::Goodbye, &ToClient::Farewell, rooms, outbox);
    }
}
