//! Which room a handshake leads to.

use std::cmp::Reverse;

use mordant_protocol::{Listing, RefusalCode, RoomChoice};
use mordant_sim::{Event, Mode, PlayerId, Refusal, RoomKind, Stage};

use super::directory::{Entry, Rank, RoomKey, Rooms};
use super::players::Place;
use crate::cluster::Vacancy;
use crate::limits::{COUNTED_ROOMS, LISTED_ROOMS, QUICK_TRIES};
use crate::room::code_for;
use crate::shared::{Kept, RoomRecord};

type Verdict<T> = Result<T, (RefusalCode, String)>;

/// Where a client is to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    /// Wherever its player is.
    Own,
    Room(RoomKey),
    New {
        is_private: bool,
    },
}

/// Who asks for a room.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Applicant<'a> {
    /// Absent for a newcomer.
    pub(crate) player: Option<PlayerId>,
    /// That of the handshake.
    pub(crate) name: &'a str,
    pub(crate) is_watcher: bool,
    /// Whether it may name a zone or an instance: a replica that only watches, or one of the host's bots.
    pub(crate) is_trusted: bool,
}

fn refusal<T>(text: &str) -> Verdict<T> {
    Err((RefusalCode::ROOM, text.into()))
}

impl Entry {
    /// Those who are in it, or on their way in. A lobby's computer players make way.
    fn headcount(&self) -> usize {
        let world = self.room.world();
        let count = match world.stage() {
            Stage::Lobby => world.present_players().filter(|it| !it.is_a_computer()).count(),
            _ => world.present_count(),
        };
        count + self.room.arriving()
    }

    fn places(&self) -> usize {
        self.room.world().settings().max_players as usize
    }
}

impl Rooms {
    /// Whether asking for this code would be a wrong guess.
    pub(crate) fn is_unknown_code(&self, code: &str, is_trusted: bool) -> bool {
        self.with_code(code, is_trusted).is_none()
    }

    /// Whether a player is in the room with this code.
    pub(crate) fn is_in(&self, player: PlayerId, code: &str) -> bool {
        self.room_of(player).is_some_and(|key| self.named(code) == Some(key))
    }

    fn with_code(&self, code: &str, is_trusted: bool) -> Option<RoomKey> {
        let is_coded =
            |it: &Entry| (is_trusted || it.record.kind == RoomKind::Coded) && !it.is_closing;
        self.named(code).filter(|key| is_coded(&self.entries[*key]))
    }

    pub(crate) fn choose(&self, choice: &RoomChoice, who: Applicant<'_>) -> Verdict<Destination> {
        let destination = match choice {
            RoomChoice::Usual if who.player.is_some() => {
                // A room that is opened for them counts against their address.
                let Some(Place::Kept(kept)) = who.player.map(|it| self.players.place_of(it)) else {
                    return Ok(Destination::Own);
                };
                return self.way_home(&kept).map(|it| {
                    if matches!(it, Destination::New { .. }) { it } else { Destination::Own }
                });
            }
            RoomChoice::Usual if who.is_watcher => {
                Destination::Room(self.start().unwrap_or(self.first))
            }
            RoomChoice::Usual => {
                self.start().map_or_else(|| self.quick_match(who), Destination::Room)
            }
            RoomChoice::Join(code) if who.player.is_some_and(|it| self.is_in(it, code)) => {
                Destination::Own
            }
            RoomChoice::Join(code) | RoomChoice::Watch(code) => {
                match self.with_code(code, who.is_trusted) {
                    Some(key) => Destination::Room(key),
                    None => return refusal("there is no room with that code: it may have closed"),
                }
            }
            _ if who.is_watcher => return refusal("give the code of the room to watch"),
            // A game with one world is its own quick match.
            RoomChoice::Quick if self.plan.room.is_none() => {
                return self.choose(&RoomChoice::Usual, who);
            }
            _ if self.plan.room.is_none() => {
                return refusal("this server has no rooms to open: it needs `serve --rooms N`");
            }
            RoomChoice::Quick => self.quick_match(who),
            choice => Destination::New { is_private: *choice == RoomChoice::Private },
        };
        self.check(destination, who).map(|()| destination)
    }

    /// Refuses what can be told before a player leaves their room, or a new one is opened for them.
    fn check(&self, destination: Destination, who: Applicant<'_>) -> Verdict<()> {
        let refuse = |why: Refusal| (code_for(why), why.to_string());
        match destination {
            Destination::New { .. } if self.is_draining => Err((
                RefusalCode::FULL,
                "this server is about to shut down, and opens no more rooms: try again".into(),
            )),
            Destination::New { .. } if self.coded >= self.limits.rooms => Err((
                RefusalCode::FULL,
                "all the server's rooms are in use: try again later".into(),
            )),
            Destination::New { .. } => match self.world().admits(&self.name_of(who), None) {
                Err(why @ Refusal::BadName) => Err(refuse(why)),
                _ => Ok(()),
            },
            Destination::Room(key) if who.player.is_some() => self.admits(key, who).map_err(refuse),
            Destination::Room(key)
                if !who.is_watcher && self.entries[key].record.kind != RoomKind::Coded =>
            {
                self.players
                    .resident_named(who.name)
                    .map_or(Ok(()), |_| Err(refuse(Refusal::NameTaken)))
            }
            _ => Ok(()),
        }
    }

    fn admits(&self, key: RoomKey, who: Applicant<'_>) -> Result<(), Refusal> {
        match who.player.and_then(|player| self.room_of(player)) == Some(key) {
            true => Ok(()),
            false => self.entries[key].room.world().admits(&self.name_of(who), who.player),
        }
    }

    /// One who has a player may take another name for another room, unless theirs holds in the zones.
    pub(super) fn name_of(&self, who: Applicant<'_>) -> String {
        let keeps_theirs =
            |it: &PlayerId| who.name.trim().is_empty() || self.players.is_resident(*it);
        let own = who.player.filter(keeps_theirs).and_then(|id| match self.players.place_of(id) {
            Place::Kept(kept) => Some(kept.traveller.name().to_owned()),
            _ => Some(self.world_of(id)?.player(id)?.name.to_string()),
        });
        own.unwrap_or_else(|| who.name.to_owned())
    }

    /// Where new players start, unless that is in a quick match.
    pub(super) fn start(&self) -> Option<RoomKey> {
        let zone = self.plan.zones.first().and_then(|zone| self.named(&zone.name));
        let has_zones = self.world().room().is_some_and(|it| !it.zones.is_empty());
        zone.or((has_zones || self.plan.room.is_none()).then_some(self.first))
    }

    /// The rooms that are listed and matched, best first.
    fn public(&self) -> impl Iterator<Item = &Rank> {
        self.listed.iter().take_while(|_| !self.is_draining)
    }

    /// Whether players may open rooms.
    pub(crate) fn has_codes(&self) -> bool {
        self.plan.room.is_some()
    }

    /// Whether a choice would come to a quick match.
    pub(crate) fn is_quick_match(&self, choice: &RoomChoice, player: Option<PlayerId>) -> bool {
        let is_homeless = |player| match self.players.place_of(player) {
            Place::Kept(kept) => self.home_of(&kept).is_none(),
            _ => !self.exists(player),
        };
        self.has_codes()
            && (*choice == RoomChoice::Quick
                || *choice == RoomChoice::Usual
                    && self.start().is_none()
                    && player.is_none_or(is_homeless))
    }

    pub(crate) fn vacancy(&self) -> Vacancy {
        let Some(setup) = self.plan.room.as_ref().filter(|_| !self.is_draining) else {
            return Vacancy::default();
        };
        let open = || self.public().take_while(|rank| rank.0.0).take(COUNTED_ROOMS);
        let seats = |rank: &Rank| {
            Some(self.entries[self.with_id(rank.2)?].places().saturating_sub(rank.1.0))
        };
        Vacancy {
            rooms: self.limits.rooms.saturating_sub(self.coded),
            places: setup.settings.max_players as usize,
            seats: open().filter_map(seats).sum(),
            fullest: open().next().map_or(0, |rank| rank.1.0),
        }
    }

    pub(crate) fn code_of(&self, destination: Destination) -> Option<&str> {
        let Destination::Room(key) = destination else { return None };
        Some(&self.entries[key].record.name)
    }

    fn quick_match(&self, who: Applicant<'_>) -> Destination {
        let open = self.public().take_while(|rank| rank.0.0).take(QUICK_TRIES);
        let mut keys = open.filter_map(|rank| self.with_id(rank.2));
        let found = keys.find(|key| self.admits(*key, who).is_ok());
        found.map_or(Destination::New { is_private: false }, Destination::Room)
    }

    /// The room that a player who is in none can go back to.
    fn home_of(&self, kept: &Kept) -> Option<RoomKey> {
        let who = Applicant { player: Some(kept.traveller.player()), ..Applicant::default() };
        let is_open =
            |key: &RoomKey| !self.entries[*key].is_closing && self.admits(*key, who).is_ok();
        let home = kept.home.and_then(|id| self.with_id(id)).filter(is_open);
        let zone = self.players.zone_of(kept.traveller.player()).and_then(|id| self.with_id(id));
        home.or(zone.filter(|it| !self.entries[*it].is_closing)).or(self.start())
    }

    /// Where their token leads.
    pub(super) fn way_home(&self, kept: &Kept) -> Verdict<Destination> {
        let who = Applicant { player: Some(kept.traveller.player()), ..Applicant::default() };
        match self.home_of(kept).map_or_else(|| self.quick_match(who), Destination::Room) {
            new @ Destination::New { .. } => self.check(new, who).map(|()| new),
            room => Ok(room),
        }
    }

    /// Whether the world there is one of matches, and whether its room has a code.
    pub(crate) fn describe(&self, destination: Destination) -> (Mode, bool) {
        match (destination, &self.plan.room) {
            (Destination::Room(key), _) => {
                let Entry { room, record, .. } = &self.entries[key];
                (room.world().settings().mode, record.kind == RoomKind::Coded)
            }
            (Destination::New { .. }, Some(setup)) => (setup.settings.mode, true),
            _ => (self.world().settings().mode, false),
        }
    }

    /// Opens the room, if it is a new one.
    pub(crate) fn reach(&mut self, destination: Destination) -> Verdict<Destination> {
        let (Destination::New { is_private }, Some(setup)) = (destination, &self.plan.room) else {
            return Ok(destination);
        };
        let (setup, mut code) = (setup.clone(), self.codes.draw());
        while self.named(&code).is_some() {
            code = self.codes.draw();
        }
        let record = RoomRecord::zone(&code, self.journal.now());
        let opened = self.open(RoomRecord { kind: RoomKind::Coded, is_private, ..record }, setup);
        opened
            .map(Destination::Room)
            .map_err(|why| (RefusalCode::ROOM, format!("no room can be opened: {why}")))
    }

    /// Brings a room's place in the list up to date.
    #[inline]
    pub(super) fn rank(&mut self, key: RoomKey) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        let is_listed =
            entry.record.kind == RoomKind::Coded && !entry.record.is_private && !entry.is_closing;
        let world = entry.room.world();
        let is_lobby = is_listed && world.stage() == Stage::Lobby;
        let state = is_lobby.then(|| (world.present_count(), entry.headcount(), world.is_locked()));
        let is_new = |it: &Event| matches!(it, Event::SettingChanged | Event::Remapped);
        if state.is_some() && state == entry.ranked_with && !world.events().iter().any(is_new) {
            return;
        }
        entry.ranked_with = state;
        let rank = is_listed.then(|| {
            let (world, count) = (entry.room.world(), entry.headcount());
            let is_open = count < entry.places() && world.admits("", None).is_ok();
            (Reverse(is_open), Reverse(count), entry.id)
        });
        if rank != entry.rank {
            std::mem::replace(&mut entry.rank, rank).map(|old| self.listed.remove(&old));
            self.listed.extend(rank);
        }
    }

    pub(crate) fn list(&self) -> Vec<Listing> {
        let describe = |&(Reverse(is_open), Reverse(players), id): &_| {
            let entry = &self.entries[self.with_id(id)?];
            let (world, mut listing) = (entry.room.world(), Listing::default());
            let leader = world.leader().filter(|_| world.stage() == Stage::Lobby);
            let leader = leader
                .and_then(|it| world.player(it))
                .or(world.present_players().find(|it| !it.is_a_computer()));
            (listing.code, listing.stage) = (entry.record.name.to_string(), world.stage());
            (listing.players, listing.places) = (players as u32, entry.places() as u32);
            (listing.is_open, listing.leader) =
                (is_open, leader.map_or(String::new(), |it| it.name.to_string()));
            Some(listing)
        };
        self.public().take(LISTED_ROOMS).filter_map(describe).collect()
    }
}
