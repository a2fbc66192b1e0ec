//! The gateway, the rooms and the outbox, joined up. It only passes things between them.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use mordant_protocol::{Arrival, ShutdownReason, Token};
use mordant_sim::{Backlog, Input, PlayerId, Probe, Script, Tick, Traveller, World};

use crate::account::Account;
use crate::cluster::Vacancy;
use crate::commit::Commit;
use crate::counts::Counts;
use crate::crash::Crash;
use crate::gateway::{Accounts, Gateway};
use crate::limits::{HELD_BYTES, Limits, UNCOMMITTED_TICKS};
use crate::outbox::{Delivery, Outbox, Output};
use crate::parting::Parting;
use crate::peer::{Door, DoorId, Peer};
use crate::room::{Packed, Packing};
use crate::rooms::{RoomStatus, Rooms};
use crate::shared::{HostTick, Plan, RoomId, Stored};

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
    /// The other rooms, and what they share.
    #[doc(hidden)]
    pub stored: Stored,
    /// What new rooms are made from.
    #[doc(hidden)]
    pub plan: Plan,
}

/// Worlds and their clients, as a state machine with no sockets, files or clock. A `Host` drives one, and so can you:
///
/// 1. Give [`handle`](Self::handle) all that has arrived.
/// 2. At the tick rate, call [`set_time`](Self::set_time) and [`tick`](Self::tick), unless it
///    [`is_backed_up`](Self::is_backed_up).
/// 3. Store what [`poll_commit`](Self::poll_commit) gives, and then call [`committed`](Self::committed).
/// 4. Run what [`poll_packing`](Self::poll_packing) gives, and pass the result to [`packed`](Self::packed).
/// 5. Send what [`poll_output`](Self::poll_output) gives.
///
/// `examples/no_io.rs` does so. It starts threads only if [`Limits::threads`] is above 1.
#[derive(Debug)]
pub struct Core {
    pub(crate) gateway: Gateway,
    pub(crate) rooms: Rooms,
    pub(crate) outbox: Outbox,
    /// When the cluster's directory was last told what the host can take, and what that was.
    pub(crate) heartbeat: Option<(HostTick, u64, Vacancy)>,
    crash: Option<Crash>,
}

impl Core {
    /// A core with no doors. If it is `recorded`, frames are held until their tick is
    /// [`committed`](Self::committed). Players' tokens follow from `entropy`, which must be secret.
    /// The world must be a new one: `Host::open` carries on with a stored one.
    pub fn new(
        world: World,
        opening: Opening,
        limits: Limits,
        recorded: bool,
        entropy: [u8; 32],
    ) -> Self {
        let Opening { inputs, after_match, accounts, stored, plan } = opening;
        let rooms = Rooms::new((world, after_match), (plan, stored), limits, recorded, entropy);
        let mut accounts = Accounts::new(entropy, accounts, |player| rooms.exists(player));
        accounts.prefix = rooms.ledger.as_ref().and(rooms.member).and_then(|it| it.prefix);
        let gateway = Gateway::new(&rooms, limits, accounts);
        let mut core =
            Self { gateway, rooms, outbox: Outbox::default(), heartbeat: None, crash: None };
        if !inputs.is_empty() {
            for input in inputs {
                match input {
                    Input::Time(utc_s) => core.set_time(utc_s),
                    // A room is told its name before all else but this.
                    Input::Upgrade { .. } => core.rooms.upgrade_first(input),
                    input => core.rooms.submit_to_first(input),
                }
            }
            core.tick(0);
            // Else a host that keeps crashing would have more to replay each time.
            core.checkpoint();
        }
        if core.crash.is_none() {
            core.rooms.open_zones();
        }
        core
    }

    /// Sets what is told of the parts of a tick: the world's, and `views` and `encoding`.
    #[doc(hidden)]
    pub fn set_probe(&mut self, probe: Probe) {
        self.rooms.set_probe(probe);
    }

    /// The tick that panicked, if one has. No other is run, and the world is good for nothing.
    pub fn crash(&self) -> Option<&Crash> {
        self.crash.as_ref()
    }

    /// The script's errors that were last logged, oldest first.
    pub fn script_errors(&self) -> impl Iterator<Item = &str> {
        self.rooms.script_log.recent(true)
    }

    /// How many connections have ended for each reason.
    pub fn partings(&self) -> impl Iterator<Item = (Parting, u64)> {
        Parting::ALL.iter().copied().zip(self.gateway.partings)
    }

    /// Throws a player out and keeps them out: their token until [`unban`](Self::unban), and the
    /// address that they are at for a day, or until the host exits.
    pub fn ban(&mut self, player: PlayerId, why: &str) {
        self.gateway.ban(player, (why, None), &mut self.rooms, &mut self.outbox);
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
        self.gateway.disconnect(player, why, &mut self.rooms, &mut self.outbox);
        self.gateway.accounts.issue(player, None)
    }

    /// Takes the game's art, for the clients that ask: its files by name, and which is the manifest.
    #[doc(hidden)]
    pub fn set_art(&mut self, manifest: String, files: BTreeMap<String, Arc<[u8]>>) {
        self.gateway.set_art(manifest, files, &mut self.outbox);
    }

    /// From now on it opens no room with a code, matches and lists none, and closes each after its match.
    pub fn drain(&mut self) {
        self.rooms.is_draining = true;
    }

    /// The rooms that an exit would cut short: those with a match or its result, and those of an open
    /// world, zones aside, that someone is connected to.
    pub fn rooms_in_play(&self) -> usize {
        self.rooms.in_play()
    }

    /// Every room that is open, oldest first.
    pub fn rooms(&self) -> impl Iterator<Item = RoomStatus<'_>> {
        self.rooms.statuses()
    }

    /// The room with a code or a name, in any letter case.
    pub fn room(&self, name: &str) -> Option<RoomStatus<'_>> {
        self.rooms.status_of(name)
    }

    /// The room whose world has a player.
    pub fn room_of(&self, player: PlayerId) -> Option<RoomStatus<'_>> {
        self.rooms.status_around(player)
    }

    /// Those that ran the last tick and are still awake, in no order.
    #[doc(hidden)]
    pub fn rooms_run(&self) -> impl Iterator<Item = RoomStatus<'_>> {
        self.rooms.statuses_run()
    }

    /// Whether the game has zones, or rooms with codes.
    #[doc(hidden)]
    pub fn has_rooms(&self) -> bool {
        self.rooms.has_many()
    }

    /// The last of the host's ticks that has been run.
    #[doc(hidden)]
    pub fn host_tick(&self) -> HostTick {
        HostTick(self.rooms.journal.now().0 - 1)
    }

    /// The players who are in no room, in no order.
    #[doc(hidden)]
    pub fn kept_players(&self) -> impl Iterator<Item = &Traveller> {
        self.rooms.kept_players()
    }

    /// Whether there is such a player: in a room, between two or in none.
    #[doc(hidden)]
    pub fn has_player(&self, player: PlayerId) -> bool {
        self.rooms.exists(player)
    }

    /// How much work all rooms owe. This looks at all of that.
    pub fn backlog(&self) -> Backlog {
        self.rooms.backlog()
    }

    /// The first room's world, as of the last tick.
    pub fn world(&self) -> &World {
        self.rooms.world()
    }

    /// What it has and has done.
    pub fn counts(&self) -> Counts {
        let (clients, bots) = self.gateway.clients_and_bots();
        let (bytes_out, writes) = (self.outbox.bytes_out, self.outbox.writes);
        Counts { clients, bots, bytes_out, writes, ..self.rooms.counts() }
    }

    /// Adds a door.
    pub fn open_door(&mut self, door: Door) -> DoorId {
        self.gateway.open_door(door)
    }

    /// Tells a door's clients why, and ends their connections. The notice does not wait for
    /// frames that are still held.
    pub fn close_door(&mut self, door: DoorId, reason: ShutdownReason) {
        self.gateway.close_door(door, reason, &mut self.rooms, &mut self.outbox);
    }

    /// Takes what a transport reported. `now_ms` is any clock that never runs backwards.
    #[inline]
    pub fn handle(&mut self, now_ms: u64, peer: Peer, arrival: Arrival<'_>) {
        self.gateway.handle(now_ms, peer, arrival, &mut self.rooms, &mut self.outbox);
    }

    /// Takes the time of day, in seconds since 1970 began in UTC. Give it before each tick: the
    /// world gets it as an input the first time, and then once a minute.
    pub fn set_time(&mut self, utc_s: u64) {
        self.rooms.set_time(utc_s);
        self.gateway.accounts.utc_s = utc_s;
    }

    /// Has the next tick take an operator's input, such as a new script or a setting. Those two go
    /// to all rooms, a kick to its player's, and any other to the first.
    pub fn submit(&mut self, input: Input) {
        self.rooms.submit(input);
    }

    /// Has one room take an input, and says whether there is such a room.
    pub fn submit_to(&mut self, room: &str, input: Input) -> bool {
        self.rooms.submit_to(room, input)
    }

    /// Submits a new script, unless it fails on a copy of one of several zones.
    #[doc(hidden)]
    pub fn reload(&mut self, script: Script) -> Result<(), String> {
        self.rooms.reload(script)
    }

    /// How many inputs wait for the next tick.
    #[doc(hidden)]
    pub fn waiting_inputs(&self) -> usize {
        self.rooms.waiting_inputs()
    }

    /// The player whom the first room's match is paused for, if it is.
    pub fn waiting_for(&self) -> Option<PlayerId> {
        self.rooms.waiting_for()
    }

    /// Whether storage has fallen so far behind that the next tick should wait for it.
    pub fn is_backed_up(&self) -> bool {
        let journal = &self.rooms.journal;
        self.outbox.held_bytes() > HELD_BYTES
            || journal.is_recorded() && journal.uncommitted() > UNCOMMITTED_TICKS
    }

    /// Runs one tick on all that has been handled since the last, and writes its frames. It returns
    /// false if no room has run one: the only match waits for a player, or there has been a crash.
    pub fn tick(&mut self, now_ms: u64) -> bool {
        if self.crash.is_some() {
            return false;
        }
        let Self { gateway, rooms, outbox, .. } = self;
        gateway.fire_timers(now_ms, rooms, outbox);
        rooms.route_calls();
        gateway.send_art(outbox);
        let has_run = match rooms.tick(now_ms, outbox) {
            Ok(has_run) => has_run,
            Err((room, crash)) => {
                self.record_crash(room, crash);
                return false;
            }
        };
        gateway.handle_reports(rooms, outbox);
        let accounts = &gateway.accounts;
        rooms.post_scores(accounts.changes.iter().map(|it| it.0), |it| accounts.subject_of(it));
        let now = rooms.journal.now();
        rooms.end_tick(outbox.seal(now));
        if !rooms.journal.is_recorded() {
            outbox.release(now);
            rooms.feed.stored = now;
            gateway.accounts.changes.clear();
        }
        has_run
    }

    fn record_crash(&mut self, room: RoomId, crash: Crash) {
        self.gateway.accounts.changes.clear();
        self.rooms.journal.crash(room, crash.clone());
        self.crash = Some(crash);
    }

    /// Hears that one of its methods has panicked. That is stored as a crash of the tick after the
    /// last whole one, and nothing else of that tick is stored or sent.
    #[doc(hidden)]
    pub fn record_panic(&mut self, message: String) {
        if self.crash.is_none() {
            let tick = Tick(self.rooms.journal.last_of_first().0 + 1);
            let inputs = self.rooms.take_inputs();
            self.record_crash(RoomId::FIRST, Crash { tick, message, inputs });
        }
    }

    /// Asks for all ticks to be stored now, with a snapshot, as before an exit.
    pub fn checkpoint(&mut self) {
        if self.crash.is_none() {
            self.rooms.checkpoint();
        }
    }

    /// The next snapshot to make ready for replicas, if any. There is no other until it is
    /// [`packed`](Self::packed).
    pub fn poll_packing(&mut self) -> Option<Packing> {
        self.rooms.poll_packing()
    }

    /// Takes the result of a [`Packing`].
    pub fn packed(&mut self, packed: Packed) {
        self.rooms.packed(packed);
    }

    /// The next thing to store, if any.
    pub fn poll_commit(&mut self) -> Option<Commit> {
        self.rooms.journal.poll_commit(&mut self.gateway.accounts.changes)
    }

    /// Hears that the commits up to the one with this [`host_tick`](Commit::host_tick) are safely stored, which releases their frames.
    pub fn committed(&mut self, tick: HostTick) {
        self.rooms.journal.committed(tick);
        self.rooms.feed.stored = tick;
        self.outbox.release(tick);
    }

    /// As [`poll_output`](Self::poll_output), a door at a time.
    #[doc(hidden)]
    pub fn poll_deliveries(&mut self, take: impl FnMut(Delivery<'_>)) {
        self.outbox.drain(take);
    }

    /// Hands over all that may be sent now, in order for each connection.
    pub fn poll_output(&mut self, mut take: impl FnMut(Peer, Output<'_>)) {
        self.outbox.drain(|delivery| delivery.each(&mut take));
    }
}
