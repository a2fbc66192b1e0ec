//! A peer, as its user sets it up and reads it.

use std::collections::{BTreeMap, VecDeque};

use mordant_sim::{Command, Difference, Input, Join, PlayerId, Refusal, Snapshot, Tick, World};

use super::member::{DropReason, Member};
use super::wire::{Connection, Message, TURN_BYTES, VERSION, commands_in};

/// Each has a link to every other.
const PEERS: usize = 64;

/// The longest input delay, in ticks. A peer keeps a snapshot for each.
pub(super) const DELAY_TICKS: u8 = 60;

/// How a [`Peer`] plays. Each may have its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerOptions {
    /// How many ticks later its player's commands are run: 3, and at most 60. The game stutters if
    /// that is less than they take to reach the others.
    pub input_delay: u8,
    /// Another who is silent for so long is dropped: 10,000. Each speaks at least four times a second.
    pub timeout_ms: u64,
}

impl Default for PeerOptions {
    fn default() -> Self {
        Self { input_delay: 3, timeout_ms: 10_000 }
    }
}

/// Why a [`Peer`] cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says it")]
pub enum PeerError {
    #[error("there may be {PEERS} players, each with an id of their own, and this peer's is one")]
    Players,
    #[error("the input delay is at most {DELAY_TICKS} ticks")]
    Delay,
}

/// What came of [`Peer::tick`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The world has run one tick.
    Ticked,
    /// The next needs these players. With none, it is not yet due.
    Waiting(Vec<PlayerId>),
    /// A player has been given up. All who are left lose them in the same tick, after the same commands.
    Dropped(PlayerId, DropReason),
    /// The worlds differ, and no more ticks are run.
    Desync {
        /// The first after which they did.
        tick: Tick,
        /// A player whose world is not this one.
        with: PlayerId,
        /// The first thing that differed then, as ours against theirs, unless their world never came.
        difference: Option<Difference>,
    },
}

/// One player's end of a game in lockstep, with no host. Like a [`Client`](crate::Client), it has no IO and
/// no clock. Every peer runs the whole world on the commands of all, and they compare each tick's hash.
#[derive(Debug)]
pub struct Peer {
    pub(super) world: World,
    pub(super) me: PlayerId,
    pub(super) options: PeerOptions,
    pub(super) members: BTreeMap<PlayerId, Member>,
    pub(super) connections: Vec<Connection>,
    /// Those that are yet to be made. A busy script can put one off.
    pub(super) joins: Vec<Join>,
    /// The commands that are yet to be sent.
    pub(super) turn: Vec<u8>,
    pub(super) inputs: Vec<Input>,
    /// The world after each tick whose hash is not confirmed, and the oldest of those ticks.
    pub(super) unconfirmed: VecDeque<Snapshot>,
    pub(super) first_unconfirmed: Tick,
    /// Drops that the user has not been told of.
    pub(super) news: VecDeque<Progress>,
    /// When the next tick is due.
    pub(super) due_us: Option<u64>,
    pub(super) spoke_ms: u64,
    /// After a desync: our packed world, those who differed, and at last the answer.
    pub(super) desync: Option<(Vec<u8>, Vec<PlayerId>)>,
    pub(super) verdict: Option<Progress>,
}

impl Peer {
    /// Every peer gives the same world and the same players, in any order. They join in its next tick, or
    /// return if it has them already.
    pub fn new(
        world: World,
        me: PlayerId,
        players: impl IntoIterator<Item = Join>,
        options: PeerOptions,
    ) -> Result<Self, PeerError> {
        let (mut joins, start) = (Vec::from_iter(players), world.current_tick());
        joins.sort_by_key(|it| it.player);
        let members = BTreeMap::from_iter(joins.iter().map(|it| (it.player, Member::new(start))));
        if members.len() != joins.len() || members.len() > PEERS || !members.contains_key(&me) {
            return Err(PeerError::Players);
        } else if options.input_delay > DELAY_TICKS {
            return Err(PeerError::Delay);
        }
        let players = members.keys().copied().collect();
        let mut peer = Self {
            connections: (1..members.len()).map(|_| Connection::default()).collect(),
            world,
            me,
            options,
            members,
            joins,
            turn: Vec::new(),
            inputs: Vec::new(),
            unconfirmed: VecDeque::new(),
            first_unconfirmed: start,
            news: VecDeque::new(),
            due_us: None,
            spoke_ms: 0,
            desync: None,
            verdict: None,
        };
        peer.broadcast(&Message::Hello { version: VERSION, player: me, players });
        peer.send_hash();
        (0..options.input_delay).for_each(|_| peer.send_turn());
        Ok(peer)
    }

    /// Has its player do something. This is [`Refusal::Busy`] if the tick's 64 KB of commands are full, and
    /// [`Refusal::BadValue`] if it could never be sent. What the world refuses is among its events.
    pub fn command(&mut self, command: &Command) -> Result<(), Refusal> {
        let bytes = postcard::to_stdvec(command).or(Err(Refusal::BadValue))?;
        if bytes.len() > TURN_BYTES || commands_in(&bytes).is_none() {
            return Err(Refusal::BadValue);
        } else if self.turn.len() + bytes.len() > TURN_BYTES {
            return Err(Refusal::Busy);
        }
        self.turn.extend(bytes);
        Ok(())
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Those of its last tick, for a recorder.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// Gives another player up, such as one who is heard from and yet keeps all waiting. The others do too.
    pub fn drop_player(&mut self, player: PlayerId) {
        self.give_up(&[player], DropReason::Asked);
    }

    pub(super) fn broadcast(&mut self, message: &Message<'_>) {
        self.connections.iter_mut().for_each(|it| it.send(message));
    }

    pub(super) fn member(&mut self, player: PlayerId) -> &mut Member {
        self.members.get_mut(&player).expect("they are one of the players")
    }

    /// The others who have not been dropped.
    pub(super) fn others(&self) -> impl Iterator<Item = (PlayerId, &Member)> {
        let all = self.members.iter().map(|(id, it)| (*id, it));
        all.filter(|(id, it)| *id != self.me && !it.is_dropped)
    }

    pub(super) fn dropped(&self) -> Vec<PlayerId> {
        self.members.iter().filter(|it| it.1.is_dropped).map(|it| *it.0).collect()
    }

    pub(super) fn send_turn(&mut self) {
        let (me, turn) = (self.me, std::mem::take(&mut self.turn));
        let tick = Tick(self.member(me).last_turn.0 + 1);
        self.broadcast(&Message::Turn(me, tick, &turn));
        self.member(me).push_turn(turn);
    }

    pub(super) fn send_hash(&mut self) {
        let hash = self.world.hash();
        self.unconfirmed.push_back(self.world.snapshot());
        self.member(self.me).hashes.push_back(hash);
        self.broadcast(&Message::Hash(hash));
    }

    /// One who drops may have sent more turns to some than to others. So each who is left stops listening to
    /// them, passes on what it has of all who have dropped, and names those. Once all have named the same,
    /// all have the same turns, however many drop meanwhile.
    pub(super) fn give_up(&mut self, players: &[PlayerId], reason: DropReason) {
        let new = Vec::from_iter(self.others().map(|it| it.0).filter(|it| players.contains(it)));
        if new.is_empty() {
            return;
        }
        for &player in &new {
            self.member(player).is_dropped = true;
            self.news.push_back(Progress::Dropped(player, reason));
        }
        let dropped = self.dropped();
        for connection in &mut self.connections {
            let is_dropped = connection.player.is_some_and(|it| dropped.contains(&it));
            for (id, member) in self.members.iter().filter(|it| it.1.is_dropped && !is_dropped) {
                let first = member.last_turn.0 + 1 - member.turns.len() as u64;
                for (tick, turn) in (first..).zip(&member.turns) {
                    connection.send(&Message::Turn(*id, Tick(tick), turn));
                }
            }
            connection.send(&Message::Dropped(dropped.clone()));
            connection.is_closed |= is_dropped;
        }
        self.close_spare_connections();
    }

    /// Nothing is kept for the links of those who dropped before they said who they are.
    pub(super) fn close_spare_connections(&mut self) {
        let is_linked = |player| self.connections.iter().any(|it| it.player == Some(player));
        let awaits_nobody = self.others().all(|it| is_linked(it.0));
        self.connections
            .iter_mut()
            .for_each(|it| it.is_closed |= awaits_nobody && it.player.is_none());
    }
}
