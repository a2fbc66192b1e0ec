//! The host's logic, as a state machine with no IO: it is given the time and what arrived, and
//! answers with what to send and what to store.
//!
//! This file only passes things between the parts, each of which owns its state.

mod connections;
mod limits;
mod log;
mod outbox;
mod speech;
mod views;

use mordant_protocol::{Arrival, ConnId, ShutdownReason};
use mordant_sim::{Event, Input, Rect, Tick, World};

use self::connections::Connections;
pub use self::limits::Limits;
use self::log::Log;
pub use self::log::{Commit, TickRecord};
use self::outbox::Outbox;
pub use self::outbox::Output;
use self::speech::Scene;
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
pub struct DoorId(pub(crate) u32);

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
    /// Steps taken by all units.
    pub moves: u64,
    /// Bytes handed to the transports.
    pub bytes_out: u64,
    /// Writes handed to the transports.
    pub writes: u64,
}

/// A world and its clients.
#[derive(Debug)]
pub struct Core {
    world: World,
    /// For the next tick.
    inputs: Vec<Input>,
    connections: Connections,
    views: Views,
    outbox: Outbox,
    /// Absent if nothing is recorded. Frames then wait for nothing.
    log: Option<Log>,
    counts: Counts,
}

impl Core {
    /// A core with no doors. Any `opening` inputs make up a tick of their own, before there are
    /// clients. If it is `recorded`, frames are held until their tick is
    /// [`committed`](Self::committed).
    pub fn new(mut world: World, mut opening: Vec<Input>, limits: Limits, recorded: bool) -> Self {
        let mut log = recorded.then(|| Log::new(world.current_tick(), limits.snapshot_ticks));
        if !opening.is_empty() {
            world.tick(&opening);
            log.iter_mut().for_each(|log| log.record(&world, &mut opening, false));
        }
        Self {
            inputs: Vec::new(),
            connections: Connections::new(world.next_player(), limits),
            views: Views::new(&world),
            outbox: Outbox::default(),
            log,
            counts: Counts::default(),
            world,
        }
    }

    /// The world, as of the last tick.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// What it has and has done.
    pub fn counts(&self) -> Counts {
        let (clients, bots) = self.connections.clients_and_bots();
        Counts { clients, bots, ..self.counts }
    }

    /// Adds a door.
    pub fn open_door(&mut self, door: Door) -> DoorId {
        self.connections.open_door(door)
    }

    /// Tells a door's clients why, and ends their connections. The notice does not wait for
    /// frames that are still held.
    pub fn close_door(&mut self, door: DoorId, reason: ShutdownReason) {
        self.connections.close_door(door, reason, &mut self.inputs, &mut self.outbox);
    }

    /// Takes what a transport reported. `now_ms` is any clock that never runs backwards.
    #[inline]
    pub fn handle(&mut self, now_ms: u64, peer: Peer, arrival: Arrival<'_>) {
        self.connections.handle(now_ms, peer, arrival, &mut self.inputs, &mut self.outbox);
    }

    /// Whether storage has fallen so far behind that the next tick should wait for it.
    pub fn is_backed_up(&self) -> bool {
        self.outbox.held_bytes() > limits::HELD_BYTES
            || self.log.as_ref().is_some_and(|log| log.uncommitted() > limits::UNCOMMITTED_TICKS)
    }

    /// Runs one tick on all that has been handled since the last, and writes its frames.
    pub fn tick(&mut self, now_ms: u64) {
        let Self { world, inputs, connections, views, outbox, .. } = self;
        connections.keep_time(now_ms, outbox);
        world.tick(inputs);
        for event in world.events() {
            match event {
                Event::Stepped { .. } => self.counts.moves += 1,
                other => connections.hear(other, inputs, outbox),
            }
        }

        connections.take_seating(|seat, watcher| views.seat(seat, watcher));
        views.begin_tick(world);
        connections.take_owed(|seat| views.stir(seat));
        views.look_all(world, |seat, sight| {
            connections.tell(seat, &Scene { now_ms, world, sight }, outbox);
        });
        views.end_tick();

        let audience = outbox.seal(world.current_tick());
        match &mut self.log {
            Some(log) => log.record(world, inputs, audience),
            None => outbox.release(world.current_tick()),
        }
        inputs.clear();
    }

    /// Asks for all ticks to be stored now, with a snapshot, as before an exit.
    pub fn checkpoint(&mut self) {
        self.log.iter_mut().for_each(|log| log.checkpoint(&self.world));
    }

    /// The next thing to store, if any.
    pub fn poll_commit(&mut self) -> Option<Commit> {
        self.log.as_mut()?.poll_commit()
    }

    /// Hears that all ticks up to this one are safely stored, which releases their frames.
    pub fn committed(&mut self, tick: Tick) {
        self.log.iter_mut().for_each(|log| log.committed(tick));
        self.outbox.release(tick);
    }

    /// Hands over all that may be sent now.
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
