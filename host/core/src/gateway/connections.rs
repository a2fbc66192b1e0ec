//! The table of connections, and how one ends.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use mordant_protocol::{RefusalCode, ShutdownReason, ToClient};
use mordant_sim::{InOrder, PlayerId};
use slotmap::SlotMap;
use tracing::debug;

use super::accounts::Accounts;
use super::addresses::{Address, AddressLimiter, Occupant};
use super::router::Router;
use crate::auth::Auth;
use crate::limits::Limits;
use crate::outbox::Outbox;
use crate::parting::Parting;
use crate::peer::{ConnectionHandle, Door, DoorId, Peer};
use crate::room::Report;
use crate::rooms::Rooms;

#[derive(Debug)]
pub(super) struct Connection {
    pub(super) peer: Peer,
    pub(super) address: Option<Address>,
    /// True until a handshake names another version.
    pub(super) may_be_v1: bool,
    /// Absent until it is let in.
    pub(super) session: Option<Session>,
}

#[derive(Debug)]
pub(super) struct Session {
    /// Absent if it only watches.
    pub(super) player: Option<PlayerId>,
    pub(super) is_replica: bool,
    /// Since its last frame.
    pub(super) pings: u8,
    /// The second of its last frame, and its frames in that second.
    pub(super) frames: (u32, u32),
    /// The round trip of the last ping that it answered.
    pub(super) ping_ms: Option<u16>,
    /// Whether it is told when the game's art changes.
    pub(super) follows_art: bool,
}

/// The game's art, and who waits for some of it.
#[derive(Debug, Default)]
pub(super) struct ArtShelf {
    pub(super) manifest: String,
    pub(super) files: BTreeMap<String, Arc<[u8]>>,
    /// Each client's last request that has no answer yet: a file and an offset.
    pub(super) fetches: BTreeMap<ConnectionHandle, (String, u64)>,
    pub(super) turns: VecDeque<ConnectionHandle>,
}

/// Connections, by what the limits make of them.
#[derive(Debug, Default)]
pub(super) struct Census {
    pub(super) opening: usize,
    pub(super) clients: usize,
    pub(super) bots: usize,
    /// Each is a client or a bot too.
    pub(super) replicas: usize,
}

impl Census {
    pub(super) fn admitted(&mut self, door: Door) -> &mut usize {
        if door.bots { &mut self.bots } else { &mut self.clients }
    }
}

#[derive(Debug)]
pub(crate) struct Gateway {
    pub(super) limits: Limits,
    pub(super) doors: Vec<Door>,
    /// Those that are open, and not for the host's own bots.
    public_doors: Vec<DoorId>,
    pub(super) connections: SlotMap<ConnectionHandle, Connection>,
    pub(super) by_peer: HashMap<Peer, ConnectionHandle, InOrder>,
    pub(super) by_player: HashMap<PlayerId, ConnectionHandle, InOrder>,
    pub(super) census: Census,
    /// When each handshake and each ping is due, earliest first. An entry whose connection has moved
    /// on is dropped when it falls due.
    pub(super) handshakes_due: VecDeque<(u64, ConnectionHandle)>,
    pub(super) pings_due: VecDeque<(u64, ConnectionHandle)>,
    pub(super) addresses: AddressLimiter,
    pub(crate) accounts: Accounts,
    pub(crate) auth: Auth,
    pub(crate) router: Router,
    /// That of the tickets which have been checked since the last tick.
    pub(super) ticket_cost: u32,
    /// The bytes that waited for each client that was behind with its reading, in the last tick and since.
    pub(super) backlogs: [HashMap<ConnectionHandle, usize>; 2],
    pub(super) art: ArtShelf,
    /// The players of the last host's bots, for this one's bots to take over.
    pub(super) former_bots: Vec<PlayerId>,
    /// The players who have given the replicas' key, and so are not guessing when they give it again.
    pub(super) key_holders: HashSet<PlayerId>,
    /// How many connections have ended, by [`Parting`].
    pub(crate) partings: [u64; Parting::ALL.len()],
}

impl Gateway {
    pub(crate) fn new(rooms: &Rooms, limits: Limits, accounts: Accounts) -> Self {
        Self {
            limits,
            doors: Vec::new(),
            public_doors: Vec::new(),
            connections: SlotMap::with_key(),
            by_peer: HashMap::default(),
            by_player: HashMap::default(),
            census: Census::default(),
            handshakes_due: VecDeque::new(),
            pings_due: VecDeque::new(),
            addresses: AddressLimiter::new(limits),
            accounts,
            auth: Auth::default(),
            router: Router::default(),
            ticket_cost: 0,
            backlogs: Default::default(),
            art: ArtShelf::default(),
            key_holders: HashSet::new(),
            former_bots: rooms.bots(),
            partings: Default::default(),
        }
    }

    pub(crate) fn clients_and_bots(&self) -> (usize, usize) {
        (self.census.clients + self.census.opening, self.census.bots)
    }

    /// If a player is connected: their ping, once it is known, and the bytes that wait for them.
    pub(crate) fn line_of(&self, player: PlayerId) -> Option<(Option<u16>, usize)> {
        let handle = self.by_player.get(&player)?;
        let ping_ms = self.connections[*handle].session.as_ref()?.ping_ms;
        Some((ping_ms, self.backlogs[0].get(handle).copied().unwrap_or(0)))
    }

    pub(crate) fn open_door(&mut self, door: Door) -> DoorId {
        let id = DoorId(self.doors.len() as u32);
        self.doors.push(door);
        self.public_doors.extend((!door.bots).then_some(id));
        id
    }

    /// Whether a new client could come in.
    pub(crate) fn takes_clients(&self) -> bool {
        !self.public_doors.is_empty() && self.census.clients < self.limits.connections
    }

    pub(crate) fn close_door(
        &mut self,
        door: DoorId,
        reason: ShutdownReason,
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        self.public_doors.retain(|it| *it != door);
        let inside = self.connections.iter().filter(|(_, it)| it.peer.door == door);
        for handle in inside.map(|(handle, _)| handle).collect::<Vec<_>>() {
            self.close(handle, Parting::Shutdown, &ToClient::Shutdown(reason), rooms, outbox);
        }
    }

    pub(super) fn refuse(
        &mut self,
        handle: ConnectionHandle,
        (code, text): (RefusalCode, String),
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        debug!("refused a client: {text}");
        self.close(
            handle,
            Parting::Refused,
            &ToClient::Refused { code, text: &text },
            rooms,
            outbox,
        );
    }

    /// Ends a connection, with its last words.
    pub(super) fn close(
        &mut self,
        handle: ConnectionHandle,
        why: Parting,
        words: &ToClient<'_>,
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        let Some(Connection { peer, may_be_v1, .. }) = self.remove(handle, why, rooms) else {
            return;
        };
        let tells_of_the_world = !matches!(why, Parting::Refused | Parting::Shutdown);
        let buffer = if tells_of_the_world { &mut outbox.this_tick } else { &mut outbox.urgent };
        buffer.close_with(peer, |out| {
            words.write(out);
            // The DyeWars client knows no other sign that it is offline.
            if may_be_v1 && matches!(words, ToClient::Refused { .. } | ToClient::Kicked(_)) {
                ToClient::Shutdown(ShutdownReason::EXIT).write(out);
            }
        });
    }

    /// Forgets a connection. Its player is lost, unless the room has let them go already.
    pub(super) fn remove(
        &mut self,
        handle: ConnectionHandle,
        why: Parting,
        rooms: &mut Rooms,
    ) -> Option<Connection> {
        let connection = self.connections.remove(handle)?;
        let Connection { peer, address, ref session, .. } = connection;
        self.partings[why as usize] += 1;
        self.by_peer.remove(&peer);
        let Some(session) = session else {
            self.census.opening -= 1;
            address.into_iter().for_each(|address| self.addresses.end_handshake(address, handle));
            return Some(connection);
        };
        // Before a handshake, what is not a frame is a browser, a scanner or a health check.
        if let (Parting::Flood | Parting::Garbage, Some(address)) = (why, address) {
            self.addresses.offend(address);
        }
        *self.census.admitted(self.doors[peer.door.0 as usize]) -= 1;
        self.census.replicas -= usize::from(session.is_replica);
        match session.player {
            Some(player) => _ = self.by_player.remove(&player),
            None => self.addresses.vacate(Occupant::Watcher(handle)),
        }
        rooms.exit(handle, why == Parting::Shutdown);
        Some(connection)
    }

    /// Acts on what a room's tick has done to its clients and players.
    pub(crate) fn handle_reports(&mut self, rooms: &mut Rooms, outbox: &mut Outbox) {
        while let Some(report) = rooms.reports.pop_front() {
            match report {
                Report::Refused(handle, code, text) => {
                    self.refuse(handle, (code, text), rooms, outbox);
                }
                Report::Dropped(handle, code, text) => {
                    self.close(
                        handle,
                        Parting::Overload,
                        &ToClient::Refused { code, text },
                        rooms,
                        outbox,
                    );
                }
                Report::Kicked(handle, why) => {
                    self.close(handle, Parting::Kicked, &ToClient::Kicked(&why), rooms, outbox);
                }
                Report::JoinRefused { player, is_lasting } => {
                    self.accounts.remove(player);
                    if is_lasting {
                        self.addresses.refund_name(player);
                    }
                    self.addresses.vacate(Occupant::Player(player));
                    // A replica stays, to watch.
                    let handle = self.by_player.remove(&player);
                    let session = handle.and_then(|it| self.connections[it].session.as_mut());
                    session.into_iter().for_each(|session| session.player = None);
                }
                Report::Banned(player, 0, _) => _ = self.unban(player),
                Report::Banned(player, ms, why) => {
                    if ms > self.accounts.ban_left_ms(player) {
                        self.ban(player, (&why, Some(ms)), rooms, outbox);
                    }
                }
                Report::Renamed(player, name) => {
                    if self.accounts.subject_of(player).is_some() {
                        self.accounts.edit(player, |it| it.profile.name = name);
                    }
                }
                Report::Erased(player) => {
                    self.disconnect(player, "this player has been erased", rooms, outbox);
                    self.accounts.remove(player);
                }
                Report::Absent(player) => {
                    if !rooms.exists(player) {
                        self.accounts.outlast(player);
                    }
                    if !self.by_player.contains_key(&player) {
                        self.addresses.vacate(Occupant::Player(player));
                    }
                }
            }
        }
    }
}
