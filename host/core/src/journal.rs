//! What to store, and when. All rooms' ticks go into one commit, so that the disk is synced as often
//! for a thousand rooms as for one, and what leaves one room and enters another is stored with both.

use std::collections::VecDeque;

use mordant_protocol::TickRecord;
use mordant_sim::{Input, PlayerId, Tick, World};

use crate::account::Account;
use crate::commit::{Commit, Logged, RoomChange, Run};
use crate::crash::Crash;
use crate::limits::QUIET_TICKS;
use crate::shared::{HostTick, RoomId, RoomRecord, Row, RowKey};

/// A world in which nothing has happened needs a snapshot this many times less often.
const IDLE_FACTOR: u64 = 60;

/// A snapshot comes early once the ticks since the last have done this much [work](World::work), which
/// takes about half a second to do again; but not more often than this.
const SNAPSHOT_WORK: u64 = 4_000_000;
const LEAST_TICKS: u64 = 100;

/// The snapshots that one tick takes, unless the rooms need more to keep up. The others wait, which
/// also spreads out those of rooms that opened together.
const SNAPSHOTS_PER_TICK: u64 = 4;

/// What one room has done since its last snapshot.
#[derive(Debug)]
pub(crate) struct SinceSnapshot {
    tick: Tick,
    is_busy: bool,
    work: u64,
    /// When it first ran, if it has and is not the first room.
    first_run: Option<HostTick>,
}

impl SinceSnapshot {
    pub(crate) fn first_run(&self) -> Option<HostTick> {
        self.first_run
    }

    pub(crate) fn new(world: &World) -> Self {
        Self { tick: world.current_tick(), is_busy: false, work: 0, first_run: None }
    }
}

#[derive(Debug)]
pub(crate) struct Journal {
    /// If not, this does nothing but count the ticks.
    is_recorded: bool,
    /// Whole ticks of the host.
    pending: Commit,
    /// The one in progress. If that crashes, none of it is stored.
    current: Commit,
    /// Whether each must go at once. Ticks with no input and no audience can wait.
    is_pending_due: bool,
    is_current_due: bool,
    handed_over: HostTick,
    committed: HostTick,
    snapshot_ticks: u64,
    snapshots_left: u64,
    /// The other rooms that have run since their last snapshot, and when they first did, oldest first.
    /// Recovery reads the log from there. Some have had a snapshot since.
    unsaved: VecDeque<(HostTick, RoomId)>,
    scratch: Vec<u8>,
}

impl Journal {
    pub(crate) fn new(is_recorded: bool, last: (HostTick, Tick), snapshot_ticks: u64) -> Self {
        let (host_tick, first) = (last.0, Run { last: last.1, ..Run::default() });
        Self {
            is_recorded,
            pending: Commit { first, host_tick, ..Commit::default() },
            current: Commit::default(),
            is_pending_due: false,
            is_current_due: false,
            handed_over: host_tick,
            committed: host_tick,
            snapshot_ticks,
            snapshots_left: SNAPSHOTS_PER_TICK,
            unsaved: VecDeque::new(),
            scratch: Vec::new(),
        }
    }

    pub(crate) fn is_recorded(&self) -> bool {
        self.is_recorded
    }

    /// The host's tick that is in progress, or else the next.
    #[inline]
    pub(crate) fn now(&self) -> HostTick {
        HostTick(self.pending.host_tick.0 + 1)
    }

    /// The first room's last tick that is whole.
    pub(crate) fn last_of_first(&self) -> Tick {
        self.pending.first.last
    }

    /// Records the tick that a room has just run. It may take the inputs.
    pub(crate) fn record(
        &mut self,
        (room, since): (RoomId, &mut SinceSnapshot),
        world: &World,
        inputs: &mut Vec<Input>,
    ) {
        if room == RoomId::FIRST {
            self.current.first.last = world.current_tick();
        }
        if !self.is_recorded {
            return;
        }
        let is_play = |it: &Input| !matches!(it, Input::Time(_) | Input::Slept(_));
        self.is_current_due |= !inputs.is_empty();
        since.is_busy |= inputs.iter().any(is_play) || !world.body_changes().units.is_empty();
        since.work += world.work();
        let (tick, host_tick, hash) =
            (world.current_tick(), self.now(), TickRecord::hash_of(world));
        if room == RoomId::FIRST {
            let inputs = std::mem::replace(inputs, Vec::with_capacity(inputs.len()));
            self.current.first.ticks.push(TickRecord { inputs, hash });
            self.current.first.host_ticks.push(host_tick);
            // All rooms' history is dropped in steps of the first's snapshots.
            since.is_busy |= !self.unsaved.is_empty();
        } else {
            self.note_unsaved(room, since, host_tick);
            self.scratch.clear();
            TickRecord::write(inputs, hash, &mut self.scratch);
            Logged { room, tick, host_tick, record: &self.scratch }.write(&mut self.current.log);
        }

        let (ticks, factor) = (tick.0 - since.tick.0, if since.is_busy { 1 } else { IDLE_FACTOR });
        let is_due = room == RoomId::FIRST && ticks >= self.snapshot_ticks * factor
            || ticks >= LEAST_TICKS && since.work >= SNAPSHOT_WORK;
        if is_due && self.snapshots_left > 0 {
            self.snapshot((room, since), world, host_tick);
        }
    }

    /// Hears that a room has ticks in the log, from a time on, that no snapshot covers.
    pub(crate) fn note_unsaved(&mut self, room: RoomId, since: &mut SinceSnapshot, from: HostTick) {
        if since.first_run.is_none() {
            since.first_run = Some(from);
            self.unsaved.push_back((from, room));
        }
    }

    /// The next room that may be due for a snapshot, and since when it has needed one.
    pub(crate) fn pop_overdue(&mut self) -> Option<(HostTick, RoomId)> {
        let (now, is_spare) = (self.now().0, self.snapshots_left > 0);
        self.unsaved.pop_front_if(|it| is_spare && it.0.0 + self.snapshot_ticks <= now)
    }

    /// Stores a world, which last ran `at` a host's tick.
    pub(crate) fn snapshot(
        &mut self,
        (room, since): (RoomId, &mut SinceSnapshot),
        world: &World,
        at: HostTick,
    ) {
        if self.is_recorded {
            *since = SinceSnapshot::new(world);
            add_snapshot(&mut self.current, (at, room), world);
            self.snapshots_left = self.snapshots_left.saturating_sub(1);
            self.is_current_due = true;
        }
    }

    /// Takes a snapshot of each room between two ticks, unless it has one there.
    pub(crate) fn checkpoint<'a>(
        &mut self,
        rooms: impl Iterator<Item = ((RoomId, &'a mut SinceSnapshot), &'a World, HostTick)>,
    ) {
        for ((room, since), world, at) in rooms.filter(|_| self.is_recorded) {
            if world.current_tick() > since.tick || since.first_run.is_some() {
                *since = SinceSnapshot::new(world);
                add_snapshot(&mut self.pending, (at, room), world);
                self.is_pending_due = true;
            }
        }
        self.unsaved.clear();
    }

    pub(crate) fn put_room(&mut self, room: RoomId, record: &RoomRecord) {
        if self.is_recorded {
            self.current.changes.push((room, RoomChange::Record(record.clone())));
            self.is_current_due = true;
        }
    }

    pub(crate) fn put_row(&mut self, key: RowKey, row: Option<Row>) {
        if self.is_recorded {
            self.current.rows.push((self.now(), key, row));
            self.is_current_due = true;
        }
    }

    /// Has the tick in progress, or else the next, stored as soon as it ends; and gives it.
    pub(crate) fn barrier(&mut self) -> HostTick {
        self.is_current_due = true;
        self.now()
    }

    /// The last tick that a crash cannot undo.
    pub(crate) fn stored(&self) -> HostTick {
        if self.is_recorded { self.committed } else { self.pending.host_tick }
    }

    /// Makes the host's tick whole. It `is_urgent` if anyone waits for it to be stored.
    pub(crate) fn end_tick(&mut self, is_urgent: bool, next_player: PlayerId) {
        let (now, Self { pending, current, .. }) = (self.now(), &mut *self);
        // While the first room is paused, the ticks that could have waited are stored.
        let is_paused = current.first.ticks.is_empty() && !pending.first.ticks.is_empty();
        (pending.host_tick, pending.next_player) = (now, next_player);
        pending.first.last = pending.first.last.max(current.first.last);
        pending.first.ticks.append(&mut current.first.ticks);
        pending.first.host_ticks.append(&mut current.first.host_ticks);
        pending.first.snapshot = current.first.snapshot.take().or(pending.first.snapshot.take());
        pending.log.append(&mut current.log);
        pending.changes.append(&mut current.changes);
        pending.rows.append(&mut current.rows);
        self.is_pending_due |= std::mem::take(&mut self.is_current_due)
            || is_urgent
            || is_paused
            || now.0 - self.handed_over.0 >= QUIET_TICKS;
        self.snapshots_left =
            SNAPSHOTS_PER_TICK + 2 * self.unsaved.len() as u64 / self.snapshot_ticks;
    }

    /// Drops the tick in progress, and stores its crash in its place.
    pub(crate) fn crash(&mut self, room: RoomId, crash: Crash) {
        // A room that crashed in its first tick is stored as one that opened and closed at once.
        let (at, started) = (self.pending.host_tick, std::mem::take(&mut self.current).changes);
        for (_, mut change) in started.into_iter().filter(|it| it.0 == room && crash.tick.0 == 1) {
            if let RoomChange::Record(record) = &mut change {
                (record.opened, record.closed) = (at, Some(at).filter(|_| room != RoomId::FIRST));
            }
            self.pending.changes.push((room, change));
        }
        match room {
            RoomId::FIRST => self.pending.first.crash = Some(crash),
            _ => self.pending.changes.push((room, RoomChange::Crash(crash))),
        }
        self.is_pending_due = true;
        // The snapshots that were dropped cover nothing.
        self.unsaved.push_front((HostTick(0), room));
    }

    /// Takes the changes to `accounts`, which do not wait.
    pub(crate) fn poll_commit(
        &mut self,
        accounts: &mut Vec<(PlayerId, Option<Account>)>,
    ) -> Option<Commit> {
        let is_due = std::mem::take(&mut self.is_pending_due) || !accounts.is_empty();
        if !(is_due && self.is_recorded) {
            return None;
        }
        self.pending.accounts.append(accounts);
        self.pending.log_from = self.unsaved.front().map_or(self.now(), |it| it.0);
        let Commit { host_tick, next_player, first: Run { last, .. }, .. } = self.pending;
        let first = Run { last, ..Run::default() };
        self.handed_over = host_tick;
        let next = Commit { first, host_tick, next_player, ..Commit::default() };
        Some(std::mem::replace(&mut self.pending, next))
    }

    pub(crate) fn committed(&mut self, tick: HostTick) {
        self.committed = tick;
    }

    pub(crate) fn uncommitted(&self) -> u64 {
        self.pending.host_tick.0.saturating_sub(self.committed.0)
    }
}

fn add_snapshot(commit: &mut Commit, (at, room): (HostTick, RoomId), world: &World) {
    let snapshot = (world.snapshot(), world.hash());
    match room {
        RoomId::FIRST => commit.first.snapshot = Some(snapshot),
        _ => commit.changes.push((room, RoomChange::Snapshot(at, snapshot.into()))),
    }
}
