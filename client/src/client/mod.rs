//! The conversation with a host, in either version.

mod art;
mod drawing;
mod receive;

use std::collections::VecDeque;

use mordant_protocol::{
    Deframer, Hello, Link, Listing, MAX_FRAME_BYTES, Parts, RefusalCode, Seen, ShutdownReason,
    ToHost, Token, Version,
};
use mordant_sim::{Command, Direction, Message, Order, SnapshotError, UnitId, World, limits};

use crate::clock::Clock;
use crate::prediction::Prediction;
use crate::redial::{Redial, Route};
use crate::replica::Replica;
use crate::{Desync, View};

/// How much walking may be unanswered before a player is held still. The host would refuse most
/// of a larger burst, and they would snap back all that way.
const UNANSWERED_MS: u64 = 1500;

/// How a client stands with its host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The handshake is not answered yet.
    Joining,
    /// In the world.
    Playing,
    /// It is over.
    Ended(Ending),
}

/// Why a connection is over. It prints as words for the player. Text from the host is escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Ending {
    /// The handshake was refused.
    #[error("the server refused to let us in: {}", .1.escape_debug())]
    Refused(RefusalCode, String),
    /// The host threw the player out.
    #[error("kicked from the server: {}", .0.escape_debug())]
    Kicked(String),
    /// The host closed its port.
    #[error("the server has {}", if *.0 == ShutdownReason::EXIT { "shut down" } else { "closed for maintenance" })]
    Shutdown(ShutdownReason),
    /// The host answered a goodbye.
    #[error("left the game")]
    Left,
    /// The connection ended without a word.
    #[error("the connection to the server was lost")]
    Lost,
    /// The host sent something that makes no sense.
    #[error("the server does not speak the Mordant protocol, or this port needs tls:// or ws://")]
    Garbled,
    /// A replica was sent a world that it cannot run.
    #[error("the server's world cannot be run here: {0}")]
    BadSnapshot(SnapshotError),
}

/// Counts since the client was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes received.
    pub bytes_in: u64,
    /// Bytes sent.
    pub bytes_out: u64,
    /// Answers to [`Client::heartbeat`].
    pub heartbeats: u64,
    /// Steps sent.
    pub steps: u64,
    /// Steps that did not move the unit. Version 1 can only count its corrections.
    pub refused_steps: u64,
    /// Times that the host put the player's unit somewhere other than was predicted.
    pub corrections: u64,
    /// Times that a replica fell out of step.
    pub desyncs: u64,
}

/// How the player's own unit is tracked.
#[derive(Debug)]
enum Steering {
    /// Version 1 moves at once, and is put back if that was wrong.
    Blind(Option<Seen>),
    /// Version 2 replays what is not yet acknowledged.
    Numbered(Prediction),
}

/// What has been asked of the game's art, on this connection.
#[derive(Debug, Default)]
struct Downloads {
    is_following: bool,
    manifest: Option<String>,
    /// The file that was asked for, as much of it as has come, and whether that is all.
    file: Option<(String, Vec<u8>, bool)>,
}

/// A player's end of the game.
#[derive(Debug)]
pub struct Client {
    deframer: Deframer,
    parts: Parts,
    status: Status,
    pub(crate) view: View,
    clock: Clock,
    steering: Steering,
    step_due_ms: u64,
    outgoing: Vec<u8>,
    unread: VecDeque<Message>,
    traffic: Traffic,
    /// With the token, once there is one.
    hello: Hello,
    has_joined: bool,
    redial: Redial,
    route: Route,
    /// On this connection.
    bytes_read: u64,
    replica: Option<Box<Replica>>,
    rooms: Option<Vec<Listing>>,
    art: Downloads,
}

impl Client {
    /// A client with its handshake ready to send. Version 1 sends no name.
    pub fn new(version: Version, name: &str) -> Self {
        Self::greeting(Hello::new(version, name))
    }

    /// A version 2 client that asks for the player whom a [`token`](Self::token) was given to.
    pub fn returning(token: Token) -> Self {
        let mut hello = Hello::new(Version::Two, "");
        hello.token = Some(token);
        Self::greeting(hello)
    }

    /// A version 2 client that logs in with a JWT. A new account's player gets the name, if it is not empty.
    pub fn with_ticket(ticket: &str, name: &str) -> Self {
        let mut hello = Hello::new(Version::Two, name);
        hello.ticket = ticket.to_owned();
        Self::greeting(hello)
    }

    /// A client with any handshake, such as a replica's.
    pub fn greeting(hello: Hello) -> Self {
        let mut outgoing = Vec::new();
        ToHost::Hello(hello.clone().into()).write(&mut outgoing);
        Self {
            deframer: Deframer::default(),
            parts: Parts::default(),
            status: Status::Joining,
            view: View::default(),
            clock: Clock::default(),
            steering: match Version::from_number(hello.version) {
                Some(Version::One) => Steering::Blind(None),
                _ => Steering::Numbered(Prediction::default()),
            },
            step_due_ms: 0,
            outgoing,
            unread: VecDeque::new(),
            traffic: Traffic::default(),
            replica: hello.lockstep.as_ref().map(|_| Box::default()),
            has_joined: false,
            hello,
            redial: Redial::default(),
            route: Route::default(),
            bytes_read: 0,
            rooms: None,
            art: Downloads::default(),
        }
    }

    /// The version that it speaks.
    pub fn version(&self) -> Version {
        match self.steering {
            Steering::Blind(_) => Version::One,
            Steering::Numbered(_) => Version::Two,
        }
    }

    /// How it stands with its host.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// What the host has described.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// The secret that gives its player back. Version 1 gets none.
    pub fn token(&self) -> Option<Token> {
        self.hello.token
    }

    /// The host's public rooms, once it has answered a handshake that asked for their list.
    pub fn rooms(&self) -> Option<&[Listing]> {
        self.rooms.as_deref()
    }

    /// A replica's world, while it is in step.
    pub fn world(&self) -> Option<&World> {
        self.replica.as_ref()?.world.as_ref()
    }

    /// Takes the report of the last time that a replica fell out of step, once it is back.
    pub fn poll_desync(&mut self) -> Option<Desync> {
        self.replica.as_mut()?.desync.take()
    }

    /// See [`World::plant_fault`].
    #[doc(hidden)]
    pub fn plant_fault(&mut self, unit: UnitId) {
        self.replica.iter_mut().flat_map(|it| &mut it.world).for_each(|it| it.plant_fault(unit));
    }

    /// Where the next link is to lead, if a cluster has sent it to another host: that host's addresses.
    /// With none, it is to the address that you started with. `Endpoint::follow` takes either.
    pub fn redirect(&self) -> &[String] {
        self.route.addresses()
    }

    /// Whether it has lost its host, found it full on its way back or been sent to another, and means to go on.
    pub fn is_reconnecting(&self) -> bool {
        match self.status {
            Status::Ended(Ending::Refused(RefusalCode::ELSEWHERE, _) | Ending::Lost)
                if self.route.is_known() =>
            {
                true
            }
            Status::Ended(
                Ending::Lost
                | Ending::Shutdown(ShutdownReason::MAINTENANCE)
                | Ending::Refused(RefusalCode::FULL, _),
            ) => self.has_joined,
            Status::Joining => self.redial.tries > 0,
            _ => false,
        }
    }

    /// Call this often. When it returns true, the client has started afresh with its token: drop
    /// the old link and carry its bytes over a new one, to any [`redirect`](Self::redirect), or call
    /// [`handle_closed`](Self::handle_closed) if none can be had.
    pub fn poll_redial(&mut self, now_ms: u64) -> bool {
        if self.redial.is_silent(self.traffic.bytes_in, self.status == Status::Playing, now_ms) {
            self.end(Ending::Lost);
        }
        let has_ended = matches!(self.status, Status::Ended(_)) && self.is_reconnecting();
        let jitter = self.token().map_or(self.traffic.bytes_in as u8, |token| token.0[0]);
        match self.status {
            _ if !has_ended => return false,
            Status::Ended(Ending::Refused(RefusalCode::ELSEWHERE, _)) => self.redial.go_on(),
            _ if self.redial.is_due(jitter, now_ms) => self.route.try_again(self.redial.tries == 1),
            _ => return false,
        }
        let fresh = Self::greeting(self.hello.clone());
        let old = std::mem::replace(self, Self { has_joined: self.has_joined, ..fresh });
        self.route = old.route;
        (self.redial, self.traffic, self.unread) = (old.redial, old.traffic, old.unread);
        (self.view.events, self.view.now_ms) = (old.view.events, old.view.now_ms);
        self.view.reset();
        true
    }

    /// Its counts.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// The unit that the player steers, where it will be once the host has heard everything.
    pub fn me(&self) -> Option<Seen> {
        match &self.steering {
            Steering::Blind(me) => me.clone(),
            Steering::Numbered(prediction) => prediction.replay(&self.view),
        }
    }

    /// Takes the oldest notice, chat line, cue or message of the script's. Version 1 gets none.
    pub fn poll_message(&mut self) -> Option<Message> {
        self.unread.pop_front()
    }

    /// Whether so many steps are unanswered that [`walk`](Self::walk) takes no more.
    pub fn is_waiting_for_host(&self) -> bool {
        let Steering::Numbered(prediction) = &self.steering else { return false };
        prediction.pending_steps().saturating_sub(1) * self.step_ms() >= UNANSWERED_MS
    }

    pub(crate) fn step_ms(&self) -> u64 {
        let own = self.view.own_units().next().map(|me| me.step_ms).filter(|own| *own > 0);
        own.unwrap_or(self.view.settings.step_ms).into()
    }

    /// Turns if need be and steps, unless the last step was too recent for the host to take
    /// another. Call it on every frame while a key is held. Says whether it stepped.
    pub fn walk(&mut self, direction: Direction, now_ms: u64) -> bool {
        if now_ms < self.step_due_ms || self.is_waiting_for_host() || self.me().is_none() {
            return false;
        }
        self.step_due_ms = now_ms + self.step_ms();
        self.turn_and_step(direction)
    }

    pub(crate) fn turn_and_step(&mut self, direction: Direction) -> bool {
        if self.me().is_some_and(|me| me.facing != direction) {
            self.command(Command::Turn(direction));
        }
        self.command(Command::Step(direction))
    }

    /// Gives an order to any number of units, in as many commands as that takes. Says whether it
    /// could send them all.
    pub fn order(&mut self, units: &[UnitId], order: Order, queued: bool) -> bool {
        let command = Command::order(units.iter().copied(), order, queued);
        if units.len() <= limits::GROUP_UNITS && fits_in_a_frame(&command) {
            return self.command(command);
        }
        units.chunks(units.len().div_ceil(2)).all(|half| self.order(half, order, queued))
    }

    /// Sends a command as it is, with no regard for time. Says whether it could: not before the
    /// client is playing, nor while too many are unanswered, nor if its version has no such thing
    /// or it does not fit in a frame.
    pub fn command(&mut self, command: Command) -> bool {
        if self.status != Status::Playing || !fits_in_a_frame(&command) {
            return false;
        }
        let is_step = matches!(command, Command::Step(_));
        let message = match (&mut self.steering, &command) {
            (Steering::Numbered(prediction), _) => match prediction.push(command.clone()) {
                Some(number) => ToHost::Command { number, command: Some(command) },
                None => return false,
            },
            (Steering::Blind(Some(me)), &Command::Step(direction)) => {
                me.pos = me.pos.toward(direction).unwrap_or(me.pos);
                ToHost::Step { direction: direction as u8, facing: me.facing as u8 }
            }
            (Steering::Blind(Some(me)), &Command::Turn(facing)) => {
                me.facing = facing;
                ToHost::Turn { facing: facing as u8 }
            }
            (Steering::Blind(_), Command::Interact) => ToHost::Interact,
            (Steering::Blind(_), Command::Attack) => ToHost::Attack,
            (Steering::Blind(_), Command::Chat(channel, text)) => {
                ToHost::Chat { channel: channel.0, text }
            }
            _ => return false,
        };
        message.write(&mut self.outgoing);
        self.traffic.steps += u64::from(is_step);
        self.show_prediction();
        true
    }

    /// Asks the host for an answer, by which to time the round trip. [`set_time`](Self::set_time) does that for you.
    pub fn heartbeat(&mut self) {
        self.clock.handle_heartbeat_sent();
        ToHost::Heartbeat.write(&mut self.outgoing);
    }

    /// Says goodbye. The host answers and closes.
    pub fn leave(&mut self) {
        ToHost::Goodbye.write(&mut self.outgoing);
    }

    /// Takes the bytes that are waiting to go to the host.
    pub fn poll_bytes(&mut self) -> Vec<u8> {
        self.traffic.bytes_out += self.outgoing.len() as u64;
        std::mem::take(&mut self.outgoing)
    }

    /// Writes what is waiting to `link`.
    pub fn send(&mut self, link: &mut impl Link) {
        if !self.outgoing.is_empty() {
            link.write(&self.outgoing);
            self.traffic.bytes_out += self.outgoing.len() as u64;
            self.outgoing.clear();
        }
    }

    /// Handles all that has arrived on `link`, its end included.
    pub fn receive(&mut self, link: &mut impl Link) {
        if !link.read(&mut |bytes| self.handle_bytes(bytes)) {
            self.handle_closed();
        }
    }

    /// Handles the end of the connection.
    pub fn handle_closed(&mut self) {
        self.end(Ending::Lost);
    }
}

fn fits_in_a_frame(command: &Command) -> bool {
    if matches!(command, Command::Step(_) | Command::Turn(_)) {
        return true;
    }
    let mut bytes = Vec::new();
    ToHost::Command { number: u32::MAX, command: Some(command.clone()) }.write(&mut bytes);
    bytes.len() <= MAX_FRAME_BYTES
}
