//! The life of each connection: its handshake, its messages as inputs, its timers and its end.

mod admission;
mod parting;
mod telling;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::net::IpAddr;

use mordant_protocol::{Arrival, CloseReason, RefusalCode, ShutdownReason, ToClient, ToHost};
use mordant_sim::{InOrder, Input, PlayerId, World};
use slotmap::SlotMap;
use tracing::{debug, warn};

pub use self::parting::Parting;
use super::accounts::Accounts;
use super::gate::Gate;
use super::limits::{HANDSHAKE_MS, Limits, PING_MS, PINGS_MISSED};
use super::outbox::Outbox;
use super::replicas::Replicas;
use super::speech::Speech;
use super::views::Watcher;
use super::{Door, DoorId, Peer, Seat};

#[derive(Debug)]
struct Connection {
    peer: Peer,
    /// What the gate counts it under.
    address: Option<IpAddr>,
    /// Absent until the handshake.
    playing: Option<Playing>,
}

#[derive(Debug)]
struct Playing {
    /// Absent for a replica that only watches.
    player: Option<PlayerId>,
    speech: Speech,
    is_replica: bool,
    /// Since the client was last told anything, which is every tick in which it speaks.
    commands: u32,
    heartbeats: u32,
    /// Since its last frame.
    pings: u8,
    /// The second of its last frame, and its frames in that second.
    frames: (u32, u32),
}

impl Playing {
    fn new(player: Option<PlayerId>, speech: Speech, is_replica: bool) -> Self {
        Self { player, speech, is_replica, commands: 0, heartbeats: 0, pings: 0, frames: (0, 0) }
    }

    #[inline]
    fn answer_heartbeats(&mut self, out: &mut Vec<u8>) {
        (0..std::mem::take(&mut self.heartbeats)).for_each(|_| ToClient::Alive.write(out));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Handshake,
    Ping,
    Speech,
}

#[derive(Debug)]
pub(super) struct Connections {
    limits: Limits,
    /// Each with the number of its connections.
    doors: Vec<(Door, usize)>,
    seats: SlotMap<Seat, Connection>,
    by_peer: HashMap<Peer, Seat, InOrder>,
    by_player: HashMap<PlayerId, Seat, InOrder>,
    next_player: PlayerId,
    /// The players of the last host's bots, for this one's bots to take over.
    former_bots: Vec<PlayerId>,
    pub(super) accounts: Accounts,
    gate: Gate,
    /// The latest time that it has been told.
    now_ms: u64,
    /// How many connections have ended, by [`Parting`].
    pub(super) partings: [u64; Parting::ALL.len()],
    pub(super) replicas: Replicas,
    /// Those that have yet to be let in too.
    replica_count: usize,
    /// The replicas that have been let in, in this tick.
    new_replicas: Vec<Seat>,
    /// A timer whose connection has ended is dropped when it falls due.
    timers: BinaryHeap<Reverse<(u64, Seat, Timer)>>,
    /// Who has begun or stopped watching the world in this tick.
    seating: Vec<(Seat, Option<Watcher>)>,
    /// Who must be answered in this tick, even if nothing changed in their view.
    owed: Vec<Seat>,
    /// Who has said goodbye. They are answered by the tick that has them leave, which a pause puts off.
    leavers: Vec<Peer>,
    /// Who could not be told of this tick, and so cannot go on.
    unserved: Vec<Seat>,
    /// The entries of the update being written, kept for its memory.
    scratch: Vec<u8>,
}

impl Connections {
    pub(super) fn new(world: &World, limits: Limits, accounts: Accounts) -> Self {
        let bots = world.players().into_iter().rev().filter(|player| player.is_bot);
        Self {
            accounts,
            former_bots: bots.map(|player| player.id).collect(),
            gate: Gate::new(limits),
            now_ms: 0,
            partings: Default::default(),
            limits,
            doors: Vec::new(),
            seats: SlotMap::with_key(),
            by_peer: HashMap::default(),
            by_player: HashMap::default(),
            next_player: world.next_player(),
            replicas: Replicas::new(limits.send_queue_bytes / 4),
            replica_count: 0,
            new_replicas: Vec::new(),
            timers: BinaryHeap::new(),
            seating: Vec::new(),
            owed: Vec::new(),
            unserved: Vec::new(),
            leavers: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub(super) fn clients_and_bots(&self) -> (usize, usize) {
        let bots = self.doors.iter().filter(|(door, _)| door.bots).map(|(_, count)| count).sum();
        (self.seats.len() - bots, bots)
    }

    pub(super) fn open_door(&mut self, door: Door) -> DoorId {
        self.doors.push((door, 0));
        DoorId(self.doors.len() as u32 - 1)
    }

    pub(super) fn close_door(
        &mut self,
        door: DoorId,
        reason: ShutdownReason,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        let seats = self.seats.iter().filter(|(_, connection)| connection.peer.door == door);
        for (seat, peer) in seats.map(|(seat, it)| (seat, it.peer)).collect::<Vec<_>>() {
            outbox.urgent.close_with(peer, &ToClient::Shutdown(reason));
            inputs.extend(self.remove(seat, Parting::Shutdown).map(Input::Lost));
        }
    }

    #[inline]
    pub(super) fn handle(
        &mut self,
        now_ms: u64,
        peer: Peer,
        arrival: Arrival<'_>,
        world: &World,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        self.now_ms = now_ms;
        match (arrival, self.by_peer.get(&peer).copied()) {
            (Arrival::Opened(address), None) => self.open(peer, address, outbox),
            (Arrival::Frame(frame), Some(seat)) => self.read(seat, frame, world, inputs, outbox),
            (Arrival::Closed(why), Some(seat)) => {
                let parting = match why {
                    CloseReason::Overflow => Parting::Slow,
                    CloseReason::BadHeader => Parting::Garbage,
                    _ => Parting::Closed,
                };
                let player = self.remove(seat, parting);
                match (player, why) {
                    (Some(player), CloseReason::Overflow) => {
                        warn!("dropped player {player}: {why}")
                    }
                    (Some(player), _) => debug!("player {player} is gone: {why}"),
                    (None, _) => debug!("a connection with no player ended: {why}"),
                }
                inputs.extend(player.map(Input::Lost));
            }
            // The connection is on its way out, with its last words still held.
            _ => {}
        }
    }

    fn open(&mut self, peer: Peer, address: Option<IpAddr>, outbox: &mut Outbox) {
        let is_full = self.clients_and_bots().0 >= self.limits.connections;
        let (door, count) = &mut self.doors[peer.door.0 as usize];
        *count += 1;
        let address = address.and_then(|address| self.gate.key(address));
        let mut verdict = address.map_or(Ok(()), |address| self.gate.enter(address, self.now_ms));
        if is_full && !door.bots {
            verdict = Err((RefusalCode::FULL, "the server has no room for more clients".into()));
        }
        let seat = self.seats.insert(Connection { peer, address, playing: None });
        self.by_peer.insert(peer, seat);
        match verdict {
            Ok(()) => {
                self.timers.push(Reverse((self.now_ms + HANDSHAKE_MS, seat, Timer::Handshake)))
            }
            Err((code, text)) => self.refuse(seat, code, &text, outbox),
        }
    }

    #[inline]
    fn read(
        &mut self,
        seat: Seat,
        frame: &[u8],
        world: &World,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        let (message, now_ms) = (ToHost::read(frame), self.now_ms);
        let Connection { peer, playing, .. } = &mut self.seats[seat];
        let Some(playing) = playing else {
            return self.greet(seat, message, world, inputs, outbox);
        };
        let second = (now_ms / 1000) as u32;
        let earlier = if playing.frames.0 == second { playing.frames.1 } else { 0 };
        (playing.pings, playing.frames) = (0, (second, earlier + 1));
        if earlier >= self.limits.messages_per_second {
            return self.throw_out(seat, "you sent too many messages", inputs, outbox);
        }
        match message {
            None | Some(ToHost::Hello(_)) => return,
            Some(ToHost::Pong(stamp)) => return playing.speech.hear_pong(stamp),
            Some(ToHost::Goodbye) => {
                outbox.this_tick.write(*peer, |out| playing.answer_heartbeats(out));
                self.leavers.push(*peer);
                let player = self
                    .remove(seat, Parting::Goodbye)
                    .inspect(|player| debug!("player {player} said goodbye"));
                return inputs.extend(player.map(Input::Leave));
            }
            Some(ToHost::Progress { tick, bytes }) => {
                return self.replicas.hear_progress(seat, tick, bytes);
            }
            Some(ToHost::Resync(tick)) => {
                if !self.replicas.hear_desync(seat, tick, now_ms) {
                    self.throw_out(seat, "this replica keeps falling out of step", inputs, outbox);
                }
                return;
            }
            Some(ToHost::Heartbeat) => {
                playing.heartbeats = self.limits.commands_per_tick.min(playing.heartbeats + 1);
            }
            Some(message) => {
                playing.commands = playing.commands.saturating_add(1);
                let player =
                    playing.player.filter(|_| playing.commands <= self.limits.commands_per_tick);
                match (playing.speech.hear(now_ms, message), player) {
                    (Some((number, command)), Some(player)) => {
                        inputs.push(Input::Command { player, number, command });
                    }
                    (refused, _) => {
                        refused.iter().for_each(|(_, command)| playing.speech.refused(command));
                        if playing.is_replica {
                            self.replicas.acknowledge(seat, playing.speech.heard());
                        }
                    }
                }
            }
        }
        if self.owed.last() != Some(&seat) {
            self.owed.push(seat);
        }
    }

    #[cold]
    fn throw_out(&mut self, seat: Seat, why: &str, inputs: &mut Vec<Input>, outbox: &mut Outbox) {
        debug!("threw a client out: {why}");
        outbox.this_tick.close_with(self.seats[seat].peer, &ToClient::Kicked(why));
        inputs.extend(self.remove(seat, Parting::Flood).map(Input::Lost));
    }

    /// Forgets a connection, and returns its player.
    fn remove(&mut self, seat: Seat, why: Parting) -> Option<PlayerId> {
        let Connection { peer, address, playing } = self.seats.remove(seat)?;
        self.partings[why as usize] += 1;
        if matches!(why, Parting::Flood | Parting::Garbage) {
            self.gate.offend(address, self.now_ms);
        }
        address.into_iter().for_each(|address| self.gate.leave(address));
        self.doors[peer.door.0 as usize].1 -= 1;
        self.by_peer.remove(&peer);
        let Playing { player, is_replica, .. } = playing?;
        if is_replica {
            self.replica_count -= 1;
            self.replicas.remove(seat);
        }
        let player = player?;
        self.by_player.remove(&player);
        self.seating.push((seat, None));
        Some(player)
    }

    /// Fires the timers that are due.
    pub(super) fn keep_time(&mut self, now_ms: u64, inputs: &mut Vec<Input>, outbox: &mut Outbox) {
        self.now_ms = now_ms;
        while let Some(&Reverse((due_ms, seat, timer))) = self.timers.peek()
            && due_ms <= now_ms
        {
            self.timers.pop();
            let Some(Connection { peer, playing, .. }) = self.seats.get_mut(seat) else { continue };
            let again_ms = match (timer, playing) {
                (Timer::Handshake, None) => {
                    let text = "no handshake came within five seconds";
                    self.refuse(seat, RefusalCode::HANDSHAKE, text, outbox);
                    None
                }
                (Timer::Ping, Some(playing)) if playing.pings >= PINGS_MISSED => {
                    debug!("a client answers no ping");
                    outbox.this_tick.close(*peer);
                    inputs.extend(self.remove(seat, Parting::Silent).map(Input::Lost));
                    None
                }
                (Timer::Ping, Some(playing)) => {
                    playing.pings += u8::from(playing.speech.is_version_2());
                    let ping = ToClient::Ping((now_ms as u32).to_be_bytes());
                    outbox.urgent.write(*peer, |out| ping.write(out));
                    Some(now_ms + PING_MS)
                }
                (Timer::Speech, Some(playing)) => {
                    let again_ms = playing.speech.wake(now_ms);
                    self.owed.extend(again_ms.is_none().then_some(seat));
                    again_ms
                }
                _ => None,
            };
            self.timers.extend(again_ms.map(|due_ms| Reverse((due_ms, seat, timer))));
        }
    }

    pub(super) fn bid_farewell(&mut self, outbox: &mut Outbox) {
        self.leavers
            .drain(..)
            .for_each(|peer| outbox.this_tick.close_with(peer, &ToClient::Farewell));
    }

    /// Lets each client give one more command, for a tick that a pause has put off.
    pub(super) fn allow_one_more(&mut self) {
        for playing in self.seats.values_mut().filter_map(|it| it.playing.as_mut()) {
            playing.commands =
                playing.commands.min(self.limits.commands_per_tick).saturating_sub(1);
        }
    }

    pub(super) fn take_seating(&mut self, mut take: impl FnMut(Seat, Option<Watcher>)) {
        self.seating.drain(..).for_each(|(seat, watcher)| take(seat, watcher));
    }

    pub(super) fn take_owed(&mut self, take: impl FnMut(Seat)) {
        self.owed.drain(..).for_each(take);
    }
}
