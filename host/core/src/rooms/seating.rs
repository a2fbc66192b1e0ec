//! Which room each connection is in, and how it gets there.

use mordant_protocol::RefusalCode;
use mordant_sim::{Content, Input, Join, Letter, PlayerId, RoomKind, Transfer};

use super::directory::{RoomKey, Rooms, Waiter};
use super::matchmaking::{Applicant, Destination};
use super::players::Place;
use crate::outbox::SendBuffer;
use crate::peer::ConnectionHandle;
use crate::room::{Client, NO_SUCH_TOKEN, Reception, Report, Role};
use crate::shared::{HostTick, Kept};

/// A room that has not given a player up in so many ticks is told again.
const RECALL_TICKS: u64 = 20;

impl Rooms {
    /// Takes a client that the gateway has let in, to a destination that has been [reached](Self::reach).
    /// A new player comes with their `join`, and one who has a token may give another `name`.
    pub(crate) fn enter(
        &mut self,
        client: Client,
        to: Destination,
        join: Option<Join>,
        name: &str,
    ) {
        let key = if let Destination::Room(key) = to { Some(key) } else { None };
        match (key, join) {
            (Some(key), Some(mut join)) => {
                let entry = &self.entries[key];
                // A door's area is of the first room's map.
                let is_alike = entry.room.world().map().bounds() == self.world().map().bounds();
                join.within = join.within.filter(|_| is_alike);
                self.players.put(join.player, Place::Room(entry.id), None);
                // In its first tick, a world has yet to be told that it is a room.
                let is_a_room = self.has_many() || entry.room.world().room().is_some();
                if let Some(zone) = entry.zone().filter(|_| is_a_room) {
                    self.players.settle(join.player, (&join.name, zone), Some(&mut self.journal));
                }
                self.seat(key, client, Role::Joining(join));
            }
            (Some(key), None) if client.player.is_none() => self.seat(key, client, Role::Watching),
            _ => {
                let (wish, recall) = (key.map(|key| (key, name.to_owned())), self.journal.now());
                self.try_to_seat(Waiter { client, wish, recall });
            }
        }
    }

    pub(super) fn seat(&mut self, key: RoomKey, client: Client, role: Role) {
        let (connection, id) = (client.connection, self.wake(key).enter(client, role));
        self.seats.insert(connection, (key, id));
        self.rank(key);
    }

    pub(super) fn seat_waiters(&mut self) {
        let mut waiters: Vec<_> = self.waiters.drain().map(|(_, waiter)| waiter).collect();
        waiters.sort_unstable_by_key(|it| it.client.player);
        waiters.into_iter().for_each(|waiter| self.try_to_seat(waiter));
    }

    fn try_to_seat(&mut self, mut waiter: Waiter) {
        let (player, now) = (waiter.client.player.unwrap_or_default(), self.journal.now());
        let wanted = waiter.wish.as_ref().map(|wish| wish.0);
        let is_closed = |key| self.entries.get(key).is_none_or(|it| it.is_closing);
        let refusal = match (self.players.place_of(player), self.room_of(player)) {
            _ if wanted.is_some_and(is_closed) => {
                Some((RefusalCode::ROOM, "that room has closed".into()))
            }
            (Place::Kept(_), _) if self.calls.visitors.contains(&player) => None,
            (Place::Kept(kept), _) => match self.room_for(&kept, wanted) {
                Ok(key) => return self.send_in(&kept, key, waiter),
                Err(refusal) => Some(refusal),
            },
            (_, Some(key)) if wanted.is_none_or(|it| it == key) && !is_closed(key) => {
                return self.seat(key, waiter.client, Role::Returning(player));
            }
            _ if !self.exists(player) => Some((RefusalCode::TOKEN, NO_SUCH_TOKEN.into())),
            (_, Some(key)) if waiter.recall <= now => {
                waiter.recall = HostTick(now.0 + RECALL_TICKS);
                self.wake(key).submit(Input::Recall(player));
                None
            }
            _ => None,
        };
        match refusal {
            Some((code, text)) => {
                self.reports.push_back(Report::Refused(waiter.client.connection, code, text));
                self.reports
                    .extend(self.room_of(player).is_none().then_some(Report::Absent(player)));
            }
            None => _ = self.waiters.insert(waiter.client.connection, waiter),
        }
    }

    fn room_for(
        &mut self,
        kept: &Kept,
        wanted: Option<RoomKey>,
    ) -> Result<RoomKey, (RefusalCode, String)> {
        let destination =
            wanted.map_or_else(|| self.way_home(kept), |key| Ok(Destination::Room(key)))?;
        match self.reach(destination)? {
            Destination::Room(key) => Ok(key),
            _ => Ok(self.first),
        }
    }

    fn send_in(&mut self, kept: &Kept, key: RoomKey, Waiter { client, wish, .. }: Waiter) {
        let name = wish.as_ref().map_or("", |wish| &wish.1);
        let name = self.name_of(Applicant { player: client.player, name, ..Applicant::default() });
        let record = &self.entries[key].record;
        // A zone must not lock out one whose name has been taken there since.
        let must_enter = record.kind == RoomKind::Zone && !kept.traveller.is_new();
        let traveller = kept.traveller.with_name(&name);
        let transfer = Transfer { traveller, place: None, failure: None, must_enter };
        let (to, content) = (record.name.clone(), Content::Player(transfer.into()));
        self.post(key, Letter { from: "".into(), to, content }.into(), Some(client.into()));
    }

    /// A client that is waiting for its room has not been welcomed, so it has nothing to say.
    #[inline]
    pub(crate) fn receive(
        &mut self,
        now_ms: u64,
        connection: ConnectionHandle,
        frame: &[u8],
        out: &mut SendBuffer,
    ) -> Reception {
        let Some(&(key, id)) = self.seats.get(connection) else { return Reception::Taken };
        let room = self.entries.get_mut(key).map(|entry| &mut entry.room);
        room.map_or(Reception::Taken, |room| room.receive(now_ms, id, frame, out))
    }

    /// Hears that a connection has ended. If the host `has_closed` its door, the player's units are
    /// sheltered.
    pub(crate) fn exit(&mut self, connection: ConnectionHandle, has_closed: bool) {
        if let Some((key, id)) =
            self.seats.remove(connection).filter(|it| self.entries.contains_key(it.0))
        {
            self.wake(key).exit(id, has_closed);
        }
        let player = self.waiters.remove(&connection).and_then(|it| it.client.player);
        self.reports.extend(player.filter(|it| self.room_of(*it).is_none()).map(Report::Absent));
    }

    pub(crate) fn note_backlog(&mut self, connection: ConnectionHandle, bytes: usize) {
        if let Some((entry, id)) =
            self.seats.get(connection).and_then(|it| Some((self.entries.get_mut(it.0)?, it.1)))
        {
            entry.room.note_backlog(id, bytes);
        }
    }

    /// The players of the last host's bots, last first.
    pub(crate) fn bots(&self) -> Vec<PlayerId> {
        let players = self.entries.values().flat_map(|it| it.room.world().players());
        let mut bots: Vec<_> = players.filter(|it| it.is_bot).map(|it| it.id).collect();
        bots.sort_unstable_by(|a, b| b.cmp(a));
        bots
    }
}
