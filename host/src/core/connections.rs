//! The life of each connection: its handshake, its messages as inputs, its timers and its end.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use mordant_protocol::{
    Arrival, CloseReason, RefusalCode, ShutdownReason, ToClient, ToHost, Version,
};
use mordant_sim::{Event, InOrder, Input, Join, PlayerId, Refusal, Tenure};
use slotmap::SlotMap;
use tracing::{debug, warn};

use super::limits::{HANDSHAKE_MS, Limits, PING_MS, PINGS_MISSED, TICK_BYTES};
use super::outbox::Outbox;
use super::speech::{Scene, Speech};
use super::tokens::Tokens;
use super::views::Watcher;
use super::{Door, DoorId, Peer, Seat};

const NO_SUCH_TOKEN: &str = "that token is wrong, or its player has left the world";

#[derive(Debug)]
struct Connection {
    peer: Peer,
    /// Absent until the handshake.
    playing: Option<Playing>,
}

#[derive(Debug)]
struct Playing {
    player: PlayerId,
    speech: Speech,
    /// Since the client was last told anything, which is every tick in which it speaks.
    commands: u32,
    heartbeats: u32,
    /// Since its last frame.
    pings: u8,
}

impl Playing {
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
    tokens: Tokens,
    /// A timer whose connection has ended is dropped when it falls due.
    timers: BinaryHeap<Reverse<(u64, Seat, Timer)>>,
    /// Who has begun or stopped watching the world in this tick.
    seating: Vec<(Seat, Option<Watcher>)>,
    /// Who must be answered in this tick, even if nothing changed in their view.
    owed: Vec<Seat>,
    /// Who could not be told of this tick, and so cannot go on.
    unserved: Vec<Seat>,
    /// The entries of the update being written, kept for its memory.
    scratch: Vec<u8>,
}

impl Connections {
    pub(super) fn new(next_player: PlayerId, limits: Limits, entropy: [u8; 32]) -> Self {
        Self {
            tokens: Tokens::new(entropy),
            limits,
            doors: Vec::new(),
            seats: SlotMap::with_key(),
            by_peer: HashMap::default(),
            by_player: HashMap::default(),
            next_player,
            timers: BinaryHeap::new(),
            seating: Vec::new(),
            owed: Vec::new(),
            unserved: Vec::new(),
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
            inputs.extend(self.remove(seat).map(Input::Lost));
        }
    }

    #[inline]
    pub(super) fn handle(
        &mut self,
        now_ms: u64,
        peer: Peer,
        arrival: Arrival<'_>,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        match (arrival, self.by_peer.get(&peer).copied()) {
            (Arrival::Opened, None) => self.open(now_ms, peer, outbox),
            (Arrival::Frame(frame), Some(seat)) => self.read(now_ms, seat, frame, inputs, outbox),
            (Arrival::Closed(why), Some(seat)) => {
                let player = self.remove(seat);
                match (player, why) {
                    (Some(player), CloseReason::Overflow) => {
                        warn!("dropped player {player}: {why}")
                    }
                    (Some(player), _) => debug!("player {player} is gone: {why}"),
                    (None, _) => debug!("a connection ended before its handshake: {why}"),
                }
                inputs.extend(player.map(Input::Lost));
            }
            // The connection is on its way out, with its last words still held.
            _ => {}
        }
    }

    fn open(&mut self, now_ms: u64, peer: Peer, outbox: &mut Outbox) {
        let full = self.clients_and_bots().0 >= self.limits.connections;
        let (door, count) = &mut self.doors[peer.door.0 as usize];
        let refused = full && !door.bots;
        *count += 1;
        let seat = self.seats.insert(Connection { peer, playing: None });
        self.by_peer.insert(peer, seat);
        if refused {
            self.refuse(seat, RefusalCode::FULL, "the server has no room for more clients", outbox);
        } else {
            self.timers.push(Reverse((now_ms + HANDSHAKE_MS, seat, Timer::Handshake)));
        }
    }

    #[inline]
    fn read(
        &mut self,
        now_ms: u64,
        seat: Seat,
        frame: &[u8],
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        let message = ToHost::read(frame);
        let Connection { peer, playing } = &mut self.seats[seat];
        let Some(playing) = playing else {
            return self.greet(now_ms, seat, message, inputs, outbox);
        };
        playing.pings = 0;
        match message {
            None | Some(ToHost::Hello { .. } | ToHost::Pong(_)) => return,
            Some(ToHost::Goodbye) => {
                outbox.this_tick.write(*peer, |out| playing.answer_heartbeats(out));
                outbox.this_tick.close_with(*peer, &ToClient::Farewell);
                debug!("player {} said goodbye", playing.player);
                return inputs.extend(self.remove(seat).map(Input::Leave));
            }
            Some(ToHost::Heartbeat) => {
                playing.heartbeats = self.limits.commands_per_tick.min(playing.heartbeats + 1);
            }
            Some(message) => {
                playing.commands = playing.commands.saturating_add(1);
                let allowed = playing.commands <= self.limits.commands_per_tick;
                match playing.speech.hear(now_ms, message) {
                    Some((number, command)) if allowed => {
                        inputs.push(Input::Command { player: playing.player, number, command });
                    }
                    Some((_, command)) => playing.speech.refused(&command),
                    None => {}
                }
            }
        }
        if self.owed.last() != Some(&seat) {
            self.owed.push(seat);
        }
    }

    fn greet(
        &mut self,
        now_ms: u64,
        seat: Seat,
        message: Option<ToHost<'_>>,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        let Some(ToHost::Hello { version, name, token }) = message else {
            let text = "the first message must be a handshake";
            return self.refuse(seat, RefusalCode::HANDSHAKE, text, outbox);
        };
        let Some(version) = Version::from_number(version) else {
            let text = format!("this server speaks protocol versions 1 and 2, not {version}");
            return self.refuse(seat, RefusalCode::VERSION, &text, outbox);
        };
        let player = match token.map(|token| self.tokens.player_of(token)) {
            Some(None) => return self.refuse(seat, RefusalCode::TOKEN, NO_SUCH_TOKEN, outbox),
            Some(Some(player)) => {
                if let Some(&old) = self.by_player.get(&player) {
                    let notice = ToClient::Kicked("this player has connected again from elsewhere");
                    outbox.this_tick.close_with(self.seats[old].peer, &notice);
                    inputs.extend(self.remove(old).map(Input::Lost));
                }
                inputs.push(Input::Return(player));
                player
            }
            None => {
                let mut join = Join::new(self.next_player);
                self.next_player.0 += 1;
                join.name = name.to_owned();
                join.within = self.doors[self.seats[seat].peer.door.0 as usize].0.within;
                join.tenure =
                    if version == Version::One { Tenure::Connection } else { Tenure::Grace };
                inputs.push(join.clone().into());
                join.player
            }
        };
        let speech = Speech::new((version != Version::One).then(|| self.tokens.issue(player)));
        self.seats[seat].playing =
            Some(Playing { player, speech, commands: 0, heartbeats: 0, pings: 0 });
        self.by_player.insert(player, seat);
        self.timers.push(Reverse((now_ms + PING_MS, seat, Timer::Ping)));
    }

    fn refuse(&mut self, seat: Seat, code: RefusalCode, text: &str, outbox: &mut Outbox) {
        debug!("refused a client: {text}");
        outbox.urgent.close_with(self.seats[seat].peer, &ToClient::Refused { code, text });
        self.remove(seat);
    }

    /// Forgets a connection, and returns its player.
    fn remove(&mut self, seat: Seat) -> Option<PlayerId> {
        let Connection { peer, playing } = self.seats.remove(seat)?;
        self.doors[peer.door.0 as usize].1 -= 1;
        self.by_peer.remove(&peer);
        let player = playing?.player;
        self.by_player.remove(&player);
        self.seating.push((seat, None));
        Some(player)
    }

    /// Fires the timers that are due.
    pub(super) fn keep_time(&mut self, now_ms: u64, inputs: &mut Vec<Input>, outbox: &mut Outbox) {
        while let Some(&Reverse((due_ms, seat, timer))) = self.timers.peek()
            && due_ms <= now_ms
        {
            self.timers.pop();
            let Some(Connection { peer, playing }) = self.seats.get_mut(seat) else { continue };
            let again_ms = match (timer, playing) {
                (Timer::Handshake, None) => {
                    let text = "no handshake came within five seconds";
                    self.refuse(seat, RefusalCode::HANDSHAKE, text, outbox);
                    None
                }
                (Timer::Ping, Some(playing)) if playing.pings >= PINGS_MISSED => {
                    debug!("player {} answers no ping", playing.player);
                    outbox.this_tick.close(*peer);
                    inputs.extend(self.remove(seat).map(Input::Lost));
                    None
                }
                (Timer::Ping, Some(playing)) => {
                    playing.pings += u8::from(playing.speech.must_answer_pings());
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

    /// Acts on one of the events that `inputs` have just caused. `next` are the next tick's.
    pub(super) fn hear(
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
                let watcher = playing.speech.watcher(player);
                debug!("player {player} joined");
                self.seating.push((seat, Some(watcher)));
            }
            Event::Kicked(player, ref reason) => {
                let Some((seat, _)) = self.playing(player) else { return };
                debug!("the script kicked player {player}: {reason:?}");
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
                Input::Join(join) => {
                    self.tokens.revoke(join.player);
                    let Some((seat, _)) = self.playing(join.player) else { return };
                    let bad_name = why == Refusal::BadName;
                    let code = if bad_name { RefusalCode::NAME } else { RefusalCode::FULL };
                    self.refuse(seat, code, &why.to_string(), outbox);
                }
                Input::Operator(line) => warn!("{line:?} was not done: {why}"),
                _ => {}
            },
            _ => {}
        }
    }

    fn playing(&mut self, player: PlayerId) -> Option<(Seat, &mut Playing)> {
        let seat = *self.by_player.get(&player)?;
        Some((seat, self.seats[seat].playing.as_mut()?))
    }

    pub(super) fn take_seating(&mut self, mut take: impl FnMut(Seat, Option<Watcher>)) {
        self.seating.drain(..).for_each(|(seat, watcher)| take(seat, watcher));
    }

    pub(super) fn take_owed(&mut self, take: impl FnMut(Seat)) {
        self.owed.drain(..).for_each(take);
    }

    /// Writes all that this tick has for one client, its `mail` last, as one write.
    #[inline]
    pub(super) fn tell(&mut self, seat: Seat, scene: &Scene<'_>, mail: &[u8], outbox: &mut Outbox) {
        let Connection { peer, playing: Some(playing) } = &mut self.seats[seat] else { return };
        if outbox.this_tick.len() > TICK_BYTES {
            return self.unserved.push(seat);
        }
        playing.commands = 0;
        outbox.this_tick.write(*peer, |out| {
            if let Some(due_ms) = playing.speech.tell(scene, &mut self.scratch, out) {
                self.timers.push(Reverse((due_ms, seat, Timer::Speech)));
            }
            if !mail.is_empty() {
                out.extend_from_slice(mail);
            }
            playing.answer_heartbeats(out);
        });
    }

    /// Ends the connections that this tick had no room for. `inputs` are the next tick's.
    pub(super) fn drop_unserved(&mut self, inputs: &mut Vec<Input>, outbox: &mut Outbox) {
        if !self.unserved.is_empty() {
            let count = self.unserved.len();
            warn!(
                "dropped {count} clients: one tick had too much to send; try a smaller world.view_range"
            );
        }
        for seat in std::mem::take(&mut self.unserved) {
            let notice = ToClient::Refused {
                code: RefusalCode::FULL,
                text: "the server has too much to send",
            };
            outbox.this_tick.close_with(self.seats[seat].peer, &notice);
            inputs.extend(self.remove(seat).map(Input::Lost));
        }
    }
}
