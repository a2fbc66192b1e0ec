//! Finding players, wherever they are, in time that does not grow with their number.

use mordant_sim::{Leaderboards, Player, PlayerId, Traveller, World};

use super::directory::Rooms;
use super::players::Place;
use crate::shared::RoomId;

/// Where a player is.
#[derive(Clone, Copy, Debug)]
pub enum Whereabouts<'a> {
    /// In the room of this name: here, or away.
    Room(&'a str, &'a World, &'a Player),
    /// On their way to the room of this name.
    Transfer(&'a str, &'a Traveller),
    /// In no room.
    Kept(&'a Traveller),
}

impl<'a> Whereabouts<'a> {
    /// Their name, or nothing.
    pub fn name(self) -> &'a str {
        match self {
            Self::Room(.., player) => &player.name,
            Self::Transfer(_, it) | Self::Kept(it) => it.name(),
        }
    }
}

impl Rooms {
    pub(crate) fn whereabouts(&self, player: PlayerId) -> Option<Whereabouts<'_>> {
        let id = match self.players.place_ref(player) {
            Some(Place::Kept(kept)) => return Some(Whereabouts::Kept(&kept.traveller)),
            Some(Place::Room(id) | Place::Bound(id)) => *id,
            None => RoomId::FIRST,
        };
        let entry = &self.entries[self.with_id(id)?];
        let (name, world) = (&*entry.record.name, entry.room.world());
        let inside = world.player(player).map(|it| Whereabouts::Room(name, world, it));
        inside.or_else(|| Some(Whereabouts::Transfer(name, entry.room.traveller(player)?)))
    }

    /// The first so many players from an id on.
    pub(crate) fn player_ids(&self, from: PlayerId, count: usize) -> Vec<PlayerId> {
        let (here, away) = self.world().player_ids(from);
        let others = self.players.ids(from).take(count);
        let mut ids: Vec<_> = here.take(count).chain(away.take(count)).chain(others).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.truncate(count);
        ids
    }

    /// A name that holds in all zones means one player. Rooms with codes may have several of another.
    pub(crate) fn players_named(&self, name: &str) -> Vec<PlayerId> {
        self.players.resident_named(name).map(|it| vec![it]).unwrap_or_else(|| {
            let inside = self.entries.values().filter_map(|it| it.room.world().player_named(name));
            let people = inside.filter(|it| !it.is_a_computer()).map(|it| it.id);
            people.chain(self.players.kept_named(name)).take(20).collect()
        })
    }

    pub(crate) fn room_id(&self, name: &str) -> Option<RoomId> {
        Some(self.entries[self.named(name)?].id)
    }

    pub(crate) fn boards(&self) -> &Leaderboards {
        &self.boards
    }

    /// Makes a player who is in no room yet: for an account that is new, or has outlasted its last.
    pub(crate) fn create(&mut self, player: PlayerId, name: &str) {
        self.keep(Traveller::new(player, name), None);
    }

    /// Lets such a player try another name, unless one is held for them.
    pub(crate) fn propose_name(&mut self, player: PlayerId, name: &str) {
        if let Place::Kept(kept) = self.players.place_of(player)
            && kept.traveller.is_new()
            && !self.players.is_resident(player)
        {
            self.keep(kept.traveller.with_name(name), kept.home);
        }
    }
}
