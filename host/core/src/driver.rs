//! The gateway, a room and the journal, joined up. It only passes things between them.

use std::net::IpAddr;

use mordant_protocol::{Arrival, ShutdownReason, Token};
use mordant_sim::{Input, PlayerId, Probe, Refusal, Tick, World};

use crate::counts::Counts;
use crate::crash::Crash;
use crate::gateway::{Account, Accounts, Gateway};
use crate::journal::{Commit, Journal};
use crate::limits::{HELD_BYTES, Limits, UNCOMMITTED_TICKS};
use crate::outbox::{Outbox, Output};
use crate::parting::Parting;
use crate::peer::{Door, DoorId, Peer};
use crate::room::{Packed, Packing, Room};

/// How a stored world carries on. A new one has the default.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Opening {
    /// These make up a tick of their own, before there are clients.
    pub inputs: Vec<Input>,
    /// These wait for the lobby.
    pub after_match: Vec<Input>,
    /// As they were last stored.
    #[doc(hidden)]
    pub accounts: Vec<(PlayerId, Account)>,
}

/// A world and its clients. A `Host` drives it: the methods for that are hidden.
#[derive(Debug)]
pub struct Core {
    gateway: Gateway,
    room: Room,
    outbox: Outbox,
    /// Absent if nothing is recorded. Frames then wait for nothing.
    journal: Option<Journal>,
    crash: Option<Crash>,
    /// The last tick that ran to its end.
    finished: Tick,
}

impl Core {
    /// A core with no doors. If it is `recorded`, frames are held until their tick is
    /// [`committed`](Self::committed). Players' tokens follow from `entropy`, which must be secret.
    #[doc(hidden)]
    pub fn new(
        world: World,
        opening: Opening,
        limits: Limits,
        recorded: bool,
        entropy: [u8; 32],
    ) -> Self {
        let accounts = Accounts::new(entropy, opening.accounts, &world);
        let mut core = Self {
            gateway: Gateway::new(&world, limits, accounts),
            outbox: Outbox::default(),
            journal: recorded.then(|| Journal::new(world.current_tick(), limits.snapshot_ticks)),
            crash: None,
            finished: world.current_tick(),
            room: Room::new(world, opening.after_match, limits),
        };
        if !opening.inputs.is_empty() {
            opening.inputs.into_iter().for_each(|input| core.submit(input));
            core.tick(0);
            // Else a host that keeps crashing would have more to replay each time.
            core.checkpoint();
        }
        core
    }

    /// Sets what is told of the parts of a tick: the world's, and `views` and `encoding`.
    #[doc(hidden)]
    pub fn set_probe(&mut self, probe: Probe) {
        self.room.set_probe(probe);
    }

    /// The tick that panicked, if one has. No other is run, and the world is good for nothing.
    pub fn crash(&self) -> Option<&Crash> {
        self.crash.as_ref()
    }

    /// The script's errors that were last logged, oldest first.
    pub fn script_errors(&self) -> impl Iterator<Item = &str> {
        self.room.script_log.recent()
    }

    /// How many connections have ended for each reason.
    pub fn partings(&self) -> impl Iterator<Item = (Parting, u64)> {
        Parting::ALL.iter().copied().zip(self.gateway.partings)
    }

    /// Throws a player out and keeps them out: their token until [`unban`](Self::unban), and the
    /// address that they are at for a day, or until the host exits.
    pub fn ban(&mut self, player: PlayerId, why: &str) {
        self.gateway.ban(player, why, &mut self.room, &mut self.outbox);
    }

    /// Lifts a ban, and says whether there was one.
    pub fn unban(&mut self, player: PlayerId) -> bool {
        self.gateway.unban(player)
    }

    /// Lifts any ban on an address, the operator's or an automatic one, and says whether there was one.
    pub fn unban_address(&mut self, address: IpAddr) -> bool {
        self.gateway.unban_address(address)
    }

    /// Why a player is banned, if they are.
    pub fn ban_of(&self, player: PlayerId) -> Option<&str> {
        self.gateway.accounts.ban_of(player)
    }

    /// Gives a player a new token in place of their last, and ends their connection. It is stored
    /// with the next commit.
    pub fn reissue_token(&mut self, player: PlayerId) -> Token {
        let why = "this player has been given a new token";
        self.gateway.disconnect(player, why, &mut self.room, &mut self.outbox);
        self.gateway.accounts.issue(player, None)
    }

    /// The world, as of the last tick.
    pub fn world(&self) -> &World {
        self.room.world()
    }

    /// What it has and has done.
    pub fn counts(&self) -> Counts {
        let (clients, bots) = self.gateway.clients_and_bots();
        let (bytes_out, writes) = (self.outbox.bytes_out, self.outbox.writes);
        Counts { clients, bots, bytes_out, writes, ..self.room.counts() }
    }

    /// Adds a door.
    #[doc(hidden)]
    pub fn open_door(&mut self, door: Door) -> DoorId {
        self.gateway.open_door(door)
    }

    /// Tells a door's clients why, and ends their connections. The notice does not wait for
    /// frames that are still held.
    #[doc(hidden)]
    pub fn close_door(&mut self, door: DoorId, reason: ShutdownReason) {
        self.gateway.close_door(door, reason, &mut self.room, &mut self.outbox);
    }

    /// Takes what a transport reported. `now_ms` is any clock that never runs backwards.
    #[inline]
    #[doc(hidden)]
    pub fn handle(&mut self, now_ms: u64, peer: Peer, arrival: Arrival<'_>) {
        self.gateway.handle(now_ms, peer, arrival, &mut self.room, &mut self.outbox);
    }

    /// Takes the time of day, in seconds since 1970 began in UTC. Give it before each tick: the
    /// world gets it as an input the first time, and then once a minute.
    pub fn set_time(&mut self, utc_s: u64) {
        self.room.set_time(utc_s);
    }

    /// Has the next tick take an operator's input, such as a new script or a setting.
    pub fn submit(&mut self, input: Input) {
        self.room.submit(input);
    }

    /// How many inputs wait for the next tick.
    #[doc(hidden)]
    pub fn waiting_inputs(&self) -> usize {
        self.room.waiting_inputs()
    }

    /// The words of each [`Input::Do`] that the last tick refused.
    #[doc(hidden)]
    pub fn refused_dos(&self) -> &[(Box<[Box<str>]>, Refusal)] {
        &self.room.refused_dos
    }

    /// The player whom the match is paused for, if it is.
    pub fn waiting_for(&self) -> Option<PlayerId> {
        self.room.waiting_for()
    }

    /// Whether storage has fallen so far behind that the next tick should wait for it.
    #[doc(hidden)]
    pub fn is_backed_up(&self) -> bool {
        self.outbox.held_bytes() > HELD_BYTES
            || self
                .journal
                .as_ref()
                .is_some_and(|journal| journal.uncommitted() > UNCOMMITTED_TICKS)
    }

    /// Runs one tick on all that has been handled since the last, and writes its frames. While the
    /// match waits for a player and nothing is urgent, or after a crash, it runs none, and returns false.
    #[doc(hidden)]
    pub fn tick(&mut self, now_ms: u64) -> bool {
        if self.crash.is_some() {
            return false;
        }
        let Self { gateway, room, outbox, .. } = self;
        gateway.fire_timers(now_ms, room, outbox);
        match room.tick(now_ms, outbox) {
            Ok(has_run) => {
                gateway.handle_reports(room, outbox);
                self.record(has_run);
                has_run
            }
            Err(crash) => {
                self.record_crash(crash);
                false
            }
        }
    }

    /// Gives the journal the room's last tick, if it `has_run` one, and holds the frames for it.
    fn record(&mut self, has_run: bool) {
        (self.room.probe)("storage");
        let mut inputs = std::mem::take(&mut self.room.inputs);
        let (world, tick) = (self.room.world(), self.room.world().current_tick());
        let has_audience = self.outbox.seal(tick);
        match &mut self.journal {
            Some(journal) if has_run => journal.record(world, &mut inputs, has_audience),
            Some(journal) => journal.hurry(),
            None => {
                self.outbox.release(tick);
                self.gateway.accounts.changes.clear();
            }
        }
        inputs.clear();
        (self.room.inputs, self.finished) = (inputs, tick);
    }

    fn record_crash(&mut self, crash: Crash) {
        self.journal.iter_mut().for_each(|journal| journal.crash(crash.clone()));
        self.crash = Some(crash);
    }

    /// Hears that one of its methods has panicked. That is stored as a crash of the tick after the
    /// last whole one, and nothing else of that tick is stored or sent.
    #[doc(hidden)]
    pub fn record_panic(&mut self, message: String) {
        if self.crash.is_none() {
            self.gateway.accounts.changes.clear();
            let (tick, inputs) = (Tick(self.finished.0 + 1), std::mem::take(&mut self.room.inputs));
            self.record_crash(Crash { tick, message, inputs });
        }
    }

    /// Asks for all ticks to be stored now, with a snapshot, as before an exit.
    #[doc(hidden)]
    pub fn checkpoint(&mut self) {
        self.journal
            .iter_mut()
            .filter(|_| self.crash.is_none())
            .for_each(|journal| journal.checkpoint(self.room.world()));
    }

    /// The next snapshot to make ready for replicas, if any. There is no other until it is
    /// [`packed`](Self::packed).
    #[doc(hidden)]
    pub fn poll_packing(&mut self) -> Option<Packing> {
        self.room.replicas.poll_packing()
    }

    /// Takes the result of a [`Packing`].
    #[doc(hidden)]
    pub fn packed(&mut self, packed: Packed) {
        self.room.replicas.packed(packed);
    }

    /// The next thing to store, if any.
    #[doc(hidden)]
    pub fn poll_commit(&mut self) -> Option<Commit> {
        self.journal.as_mut()?.poll_commit(&mut self.gateway.accounts.changes)
    }

    /// Hears that all ticks up to this one are safely stored, which releases their frames.
    #[doc(hidden)]
    pub fn committed(&mut self, tick: Tick) {
        self.journal.iter_mut().for_each(|journal| journal.committed(tick));
        self.outbox.release(tick);
    }

    /// Hands over all that may be sent now.
    #[doc(hidden)]
    pub fn poll_output(&mut self, take: impl FnMut(Peer, Output<'_>)) {
        self.outbox.drain(take);
    }
}
