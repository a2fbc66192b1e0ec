//! What to store, and when.

use mordant_protocol::TickRecord;
use mordant_sim::{Input, PlayerId, Snapshot, Tick, World, WorldHash};

use crate::crash::Crash;
use crate::gateway::Account;
use crate::limits::QUIET_TICKS;

/// A world in which nothing has happened needs a snapshot this many times less often.
const IDLE_FACTOR: u64 = 60;

/// A snapshot comes early once the ticks since the last have done this much [work](World::work), which
/// takes about half a second to do again; but not more often than this.
const SNAPSHOT_WORK: u64 = 4_000_000;
const LEAST_TICKS: u64 = 100;

/// What the core asks to have stored, all or nothing.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Commit {
    /// The last of the ticks.
    #[doc(hidden)]
    pub last: Tick,
    /// Ticks in a row, which follow those of the commit before.
    #[doc(hidden)]
    pub ticks: Vec<TickRecord>,
    /// A snapshot at one of them or at the one before, with its hash.
    #[doc(hidden)]
    pub snapshot: Option<(Snapshot, WorldHash)>,
    /// Accounts that are new, changed or gone, in order.
    #[doc(hidden)]
    pub accounts: Vec<(PlayerId, Option<Account>)>,
    /// The tick after the last, if it crashed.
    #[doc(hidden)]
    pub crash: Option<Crash>,
}

impl Commit {
    /// A snapshot and nothing else, as a world file starts with.
    pub fn snapshot_of(world: &World) -> Self {
        let snapshot = Some((world.snapshot(), world.hash()));
        Self { last: world.current_tick(), snapshot, ..Self::default() }
    }
}

#[derive(Debug)]
pub(crate) struct Journal {
    pending: Commit,
    /// Whether `pending` must go now. Ticks with no input and no audience can wait.
    due: bool,
    committed: Tick,
    snapshot_ticks: u64,
    last_snapshot: Tick,
    busy_since_snapshot: bool,
    work_since_snapshot: u64,
}

impl Journal {
    pub(crate) fn new(now: Tick, snapshot_ticks: u64) -> Self {
        Self {
            pending: Commit { last: now, ..Commit::default() },
            due: false,
            committed: now,
            snapshot_ticks,
            last_snapshot: now,
            busy_since_snapshot: false,
            work_since_snapshot: 0,
        }
    }

    /// Records the tick that `world` has just run, and takes its inputs.
    pub(crate) fn record(&mut self, world: &World, inputs: &mut Vec<Input>, audience: bool) {
        let busy = !inputs.is_empty();
        let played = inputs.iter().any(|input| !matches!(input, Input::Time(_)));
        let inputs = std::mem::replace(inputs, Vec::with_capacity(inputs.len()));
        self.pending.ticks.push(TickRecord { inputs, hash: TickRecord::hash_of(world) });
        self.pending.last = world.current_tick();
        self.due |= busy || audience || self.pending.ticks.len() as u64 >= QUIET_TICKS;

        self.work_since_snapshot += world.work();
        self.busy_since_snapshot |= played || !world.changes().units.is_empty();
        let factor = if self.busy_since_snapshot { 1 } else { IDLE_FACTOR };
        let ticks = world.current_tick().0 - self.last_snapshot.0;
        if ticks >= self.snapshot_ticks * factor
            || ticks >= LEAST_TICKS && self.work_since_snapshot >= SNAPSHOT_WORK
        {
            self.checkpoint(world);
        }
    }

    pub(crate) fn checkpoint(&mut self, world: &World) {
        if world.current_tick() > self.last_snapshot {
            self.pending.snapshot = Some((world.snapshot(), world.hash()));
            (self.last_snapshot, self.busy_since_snapshot) = (world.current_tick(), false);
            (self.work_since_snapshot, self.due) = (0, true);
        }
    }

    /// Has the ticks that could have waited stored now.
    pub(crate) fn hurry(&mut self) {
        self.due |= !self.pending.ticks.is_empty();
    }

    pub(crate) fn crash(&mut self, crash: Crash) {
        (self.pending.crash, self.due) = (Some(crash), true);
    }

    /// Takes the changes to `accounts`, which do not wait.
    pub(crate) fn poll_commit(
        &mut self,
        accounts: &mut Vec<(PlayerId, Option<Account>)>,
    ) -> Option<Commit> {
        self.due |= !accounts.is_empty();
        self.pending.accounts.append(accounts);
        let next = Commit { last: self.pending.last, ..Commit::default() };
        std::mem::take(&mut self.due).then(|| std::mem::replace(&mut self.pending, next))
    }

    pub(crate) fn committed(&mut self, tick: Tick) {
        self.committed = tick;
    }

    pub(crate) fn uncommitted(&self) -> u64 {
        self.pending.last.0.saturating_sub(self.committed.0)
    }
}
