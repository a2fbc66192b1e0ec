//! The host's logic, as a state machine with no IO: it is given the time and what arrived, and
//! answers with what to send and what to store.
//!
//! This file only passes things between the parts, each of which owns its state.

mod accounts;
mod connections;
mod crash;
mod gate;
mod limits;
mod log;
mod outbox;
mod pause;
mod post;
mod replicas;
mod script_log;
mod speech;
mod views;

use mordant_protocol::{Arrival, ConnId, ShutdownReason, ToClient, Token};
use mordant_sim::{Event, Input, PlayerId, Probe, Rect, Tick, World};

pub use self::accounts::Account;
use self::accounts::Accounts;
use self::connections::Connections;
pub use self::connections::Parting;
pub use self::crash::{Crash, message_of};
pub use self::limits::{Limits, ReplicaPolicy, Secret};
pub use self::log::Commit;
use self::log::Log;
use self::outbox::Outbox;
pub use self::outbox::Output;
use self::pause::Pause;
use self::post::Post;
pub use self::replicas::{Packed, Packing};
pub use self::script_log::ScriptLog;
use self::speech::{News, Scene};
use self::views::Views;

/// One way into the host, such as a port. Each has its own transport.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Door {
    /// Whether the clients are the host's own bots, which are counted apart and not limited.
    pub bots: bool,
    /// Players start at a random place in here, instead of at the spawn.
    pub within: Option<Rect>,
}

/// Names a [`Door`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DoorId(#[doc(hidden)] pub u32);

/// Names a connection among those of all doors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Peer {
    /// The door that it came through.
    pub door: DoorId,
    /// Its id in that door's transport.
    pub conn: ConnId,
}

slotmap::new_key_type! {
    /// Where each part keeps its state about one connection.
    pub(crate) struct Seat;
}

/// What a host has and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Connections now, bots aside.
    pub clients: usize,
    /// The host's own bots now.
    pub bots: usize,
    /// Replicas now. Each is one of those too.
    pub replicas: usize,
    /// The units in all thin clients' views now, added up.
    pub tracked: u64,
    /// Changes to units: one for each unit in each tick that changed it.
    pub changes: u64,
    /// Steps taken by all units.
    pub moves: u64,
    /// Bytes handed to the transports.
    pub bytes_out: u64,
    /// Writes handed to the transports.
    pub writes: u64,
    /// Hooks that failed.
    pub script_errors: u64,
}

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
    world: World,
    /// For the next tick.
    inputs: Vec<Input>,
    after_match: Vec<Input>,
    crash: Option<Crash>,
    probe: Probe,
    connections: Connections,
    views: Views,
    post: Post,
    news: News,
    pause: Pause,
    script_log: ScriptLog,
    /// The minute of the last time of day that the world was given.
    minute: Option<u64>,
    outbox: Outbox,
    /// Absent if nothing is recorded. Frames then wait for nothing.
    log: Option<Log>,
    counts: Counts,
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
            inputs: opening.inputs,
            after_match: opening.after_match,
            crash: None,
            probe: |_| {},
            connections: Connections::new(&world, limits, accounts),
            views: Views::new(&world),
            post: Post::default(),
            news: News::default(),
            pause: Pause::default(),
            script_log: ScriptLog::default(),
            minute: None,
            outbox: Outbox::default(),
            log: recorded.then(|| Log::new(world.current_tick(), limits.snapshot_ticks)),
            counts: Counts::default(),
            world,
        };
        if !core.inputs.is_empty() {
            core.run(0);
            // Else a host that keeps crashing would have more to replay each time.
            core.checkpoint();
        }
        core
    }

    /// Sets what is told of the parts of a tick: the world's, and `views` and `encoding`.
    #[doc(hidden)]
    pub fn set_probe(&mut self, probe: Probe) {
        self.probe = probe;
        self.world.set_probe(Some(probe));
    }

    /// The tick that panicked, if one has. No other is run, and the world is good for nothing.
    pub fn crash(&self) -> Option<&Crash> {
        self.crash.as_ref()
    }

    /// The script's errors that were last logged, oldest first.
    pub fn script_errors(&self) -> impl Iterator<Item = &str> {
        self.script_log.recent()
    }

    /// How many connections have ended for each reason.
    pub fn partings(&self) -> impl Iterator<Item = (Parting, u64)> {
        Parting::ALL.iter().copied().zip(self.connections.partings)
    }

    /// Throws a player out and keeps them out: their token until [`unban`](Self::unban), and the
    /// address that they are at for a day, or until the host exits.
    pub fn ban(&mut self, player: PlayerId, why: &str) {
        self.connections.ban(player, why);
        self.submit(Input::Kick(player, format!("you are banned: {why}").into()));
    }

    /// Lifts a ban, and says whether there was one.
    pub fn unban(&mut self, player: PlayerId) -> bool {
        self.connections.unban(player)
    }

    /// Why a player is banned, if they are.
    pub fn ban_of(&self, player: PlayerId) -> Option<&str> {
        self.connections.accounts.ban_of(player)
    }

    /// Gives a player a new token in place of their last, and ends their connection. It is stored
    /// with the next commit.
    pub fn reissue_token(&mut self, player: PlayerId) -> Token {
        let why = "this player has been given a new token";
        self.connections.disconnect(player, why, &mut self.inputs, &mut self.outbox);
        self.connections.accounts.issue(player, None)
    }

    /// The world, as of the last tick.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// What it has and has done.
    pub fn counts(&self) -> Counts {
        let (clients, bots) = self.connections.clients_and_bots();
        Counts {
            clients,
            bots,
            replicas: self.connections.replicas.len(),
            script_errors: self.script_log.errors(),
            tracked: self.views.tracked,
            ..self.counts
        }
    }

    /// Adds a door.
    #[doc(hidden)]
    pub fn open_door(&mut self, door: Door) -> DoorId {
        self.connections.open_door(door)
    }

    /// Tells a door's clients why, and ends their connections. The notice does not wait for
    /// frames that are still held.
    #[doc(hidden)]
    pub fn close_door(&mut self, door: DoorId, reason: ShutdownReason) {
        self.connections.close_door(door, reason, &mut self.inputs, &mut self.outbox);
    }

    /// Takes what a transport reported. `now_ms` is any clock that never runs backwards.
    #[inline]
    #[doc(hidden)]
    pub fn handle(&mut self, now_ms: u64, peer: Peer, arrival: Arrival<'_>) {
        self.connections.handle(
            now_ms,
            peer,
            arrival,
            &self.world,
            &mut self.inputs,
            &mut self.outbox,
        );
    }

    /// Takes the time of day, in seconds since 1970 began in UTC. Give it before each tick: the
    /// world gets it as an input the first time, and then once a minute.
    pub fn set_time(&mut self, utc_s: u64) {
        if self.minute.replace(utc_s / 60) != self.minute {
            self.inputs.retain(|input| !matches!(input, Input::Time(_)));
            self.inputs.insert(0, Input::Time(utc_s));
        }
    }

    /// Has the next tick take an operator's input, such as a new script or a setting.
    pub fn submit(&mut self, input: Input) {
        self.inputs.push(input);
    }

    /// How many inputs wait for the next tick.
    #[doc(hidden)]
    pub fn waiting_inputs(&self) -> usize {
        self.inputs.len()
    }

    /// The player whom the match is paused for, if it is.
    pub fn waiting_for(&self) -> Option<PlayerId> {
        self.pause.waiting_for()
    }

    /// Whether storage has fallen so far behind that the next tick should wait for it.
    #[doc(hidden)]
    pub fn is_backed_up(&self) -> bool {
        self.outbox.held_bytes() > limits::HELD_BYTES
            || self.log.as_ref().is_some_and(|log| log.uncommitted() > limits::UNCOMMITTED_TICKS)
    }

    /// Runs one tick on all that has been handled since the last, and writes its frames. While the
    /// match waits for a player, or after a crash, it runs none, and returns false.
    #[doc(hidden)]
    pub fn tick(&mut self, now_ms: u64) -> bool {
        if self.crash.is_some() {
            return false;
        }
        let Self { world, inputs, connections, pause, outbox, .. } = self;
        connections.keep_time(now_ms, inputs, outbox);
        let was_waiting_for = pause.waiting_for();
        pause.decide(world, &connections.replicas, now_ms);
        if pause.waiting_for() != was_waiting_for {
            connections.announce(&ToClient::Waiting(pause.waiting_for()), outbox);
        }
        if pause.waiting_for().is_some() {
            connections.replicas.plan(world, true);
            connections.tell_replicas(false, inputs, outbox);
            connections.allow_one_more();
            outbox.seal(world.current_tick());
            self.log.iter_mut().for_each(Log::hurry);
            return false;
        }
        self.run(now_ms);
        self.crash.is_none()
    }

    fn run(&mut self, now_ms: u64) {
        let Self { world, inputs, connections, views, post, news, outbox, .. } = self;
        if world.is_due_for_rebuild() {
            inputs.push(Input::Rebuild);
            inputs.append(&mut self.after_match);
        }
        if let Err(crash) = Crash::catch(world, inputs) {
            self.log.iter_mut().for_each(|log| log.crash(crash.clone()));
            return self.crash = Some(crash);
        }
        (self.probe)("views");
        self.counts.changes += world.changes().units.len() as u64;
        let mut next = Vec::new();
        for event in world.events() {
            match event {
                Event::Stepped { .. } => self.counts.moves += 1,
                other => connections.hear(other, world, inputs, &mut next, outbox),
            }
        }

        self.script_log.hear(world);

        connections.take_seating(|seat, watcher| {
            views.seat(seat, watcher);
            post.seat(seat, watcher, world);
        });
        let is_news = news.gather(world);
        views.begin_tick(world, news.is_rebuilt, is_news);
        post.sort(world, views);
        connections.take_owed(|seat| views.stir(seat));
        views.look_all(world, self.probe, |seat, sight| {
            connections.tell(
                seat,
                &Scene { now_ms, world, sight, news },
                post.mail_for(seat),
                outbox,
            );
        });
        views.end_tick();
        post.end_tick();
        (self.probe)("encoding");
        connections.drop_unserved(&mut next, outbox);
        connections.welcome_replicas(world);
        connections.replicas.record(world, inputs);
        connections.replicas.plan(world, false);
        connections.bid_farewell(outbox);
        connections.tell_replicas(true, &mut next, outbox);

        (self.probe)("storage");
        let audience = outbox.seal(world.current_tick());
        match &mut self.log {
            Some(log) => log.record(world, inputs, audience),
            None => {
                outbox.release(world.current_tick());
                connections.accounts.changes.clear();
            }
        }
        inputs.clear();
        inputs.append(&mut next);
    }

    /// Asks for all ticks to be stored now, with a snapshot, as before an exit.
    #[doc(hidden)]
    pub fn checkpoint(&mut self) {
        self.log
            .iter_mut()
            .filter(|_| self.crash.is_none())
            .for_each(|log| log.checkpoint(&self.world));
    }

    /// The next snapshot to make ready for replicas, if any. There is no other until it is
    /// [`packed`](Self::packed).
    #[doc(hidden)]
    pub fn poll_packing(&mut self) -> Option<Packing> {
        self.connections.replicas.poll_packing()
    }

    /// Takes the result of a [`Packing`].
    #[doc(hidden)]
    pub fn packed(&mut self, packed: Packed) {
        self.connections.replicas.packed(packed);
    }

    /// The next thing to store, if any.
    #[doc(hidden)]
    pub fn poll_commit(&mut self) -> Option<Commit> {
        self.log.as_mut()?.poll_commit(&mut self.connections.accounts.changes)
    }

    /// Hears that all ticks up to this one are safely stored, which releases their frames.
    #[doc(hidden)]
    pub fn committed(&mut self, tick: Tick) {
        self.log.iter_mut().for_each(|log| log.committed(tick));
        self.outbox.release(tick);
    }

    /// Hands over all that may be sent now.
    #[doc(hidden)]
    pub fn poll_output(&mut self, mut take: impl FnMut(Peer, Output<'_>)) {
        self.outbox.drain(|peer, output| {
            if let Output::Send(bytes) = output {
                self.counts.bytes_out += bytes.len() as u64;
                self.counts.writes += 1;
            }
            take(peer, output);
        });
    }
}
