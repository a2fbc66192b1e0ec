//! What one transaction does to the tables: it adds commits, and keeps the file small.

use mordant_core::{Commit, HostTick, RoomId, Run};
use mordant_protocol::{pack, unpack};
use mordant_sim::{Input, Tick};
use redb::{ReadableTable, Table, WriteTransaction};

use crate::counted::{CRASHES, Counted, Done};
use crate::format::{self, Mark, Wake, encode};
use crate::piece_tables::PieceTables;
use crate::pieces::Packed;
use crate::room_tables::RoomTables;

/// Runs smaller than this are mostly overhead, and are joined at the next snapshot.
const SMALL_RUN_BYTES: usize = 256;

/// A joined run ends once it has this much, before it is packed.
const JOINED_RUN_BYTES: usize = 64 << 10;

/// No more runs are joined after so much has been read. A busy world has few small ones.
const JOINING_BYTES: usize = 2 << 20;

/// How much of its past a world file keeps. The last snapshot, and all that follows it, always stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct History {
    /// Of the time that the world has run, whatever the clock says.
    pub days: u64,
    /// Of ticks and snapshots, as they lie in the file.
    pub bytes: u64,
}

impl Default for History {
    fn default() -> Self {
        Self { days: 14, bytes: 4096 << 20 }
    }
}

pub(super) struct Tables<'a> {
    transaction: &'a WriteTransaction,
    about: Table<'a, &'static [u8], u64>,
    ticks: Counted<'a>,
    snapshots: Counted<'a>,
    marks: Table<'a, u64, u64>,
    accounts: Table<'a, u64, &'static [u8]>,
    crashes: Table<'a, u64, &'static [u8]>,
    bytes: u64,
}

impl<'a> Tables<'a> {
    pub(super) fn open(transaction: &'a WriteTransaction, bytes: u64) -> Done<Self> {
        Ok(Self {
            transaction,
            about: transaction.open_table(format::ABOUT)?,
            ticks: Counted(transaction.open_table(format::TICKS)?),
            snapshots: Counted(transaction.open_table(format::SNAPSHOTS)?),
            marks: transaction.open_table(format::MARKS)?,
            accounts: transaction.open_table(format::ACCOUNTS)?,
            crashes: transaction.open_table(format::CRASHES)?,
            bytes,
        })
    }

    /// Gives what the history now takes.
    pub(super) fn close(mut self) -> Done<u64> {
        self.about.insert(format::BYTES_KEY, self.bytes)?;
        // Format 2 only adds to format 1, so this is the whole migration. It is in the transaction of
        // the first tick under newer rules, and until then the first release can serve the file.
        let is_as_released = self.number(format::RULES_KEY)? == 1;
        self.about.insert(format::FORMAT_KEY, if is_as_released { 1 } else { format::VERSION })?;
        Ok(self.bytes)
    }

    pub(super) fn set_waiting(&mut self, tick: Tick, inputs: &[Input]) -> Done {
        self.transaction.delete_table(format::WAITING)?;
        if !inputs.is_empty() {
            self.transaction.open_table(format::WAITING)?.insert(tick.0, &*encode(inputs))?;
        }
        Ok(())
    }

    fn number(&self, key: &[u8]) -> Done<u64> {
        Ok(self.about.get(key)?.map_or(0, |it| it.value()))
    }

    /// Sets a number that never falls.
    pub(super) fn raise(&mut self, key: &[u8], to: u64) -> Done {
        if self.number(key)? < to {
            self.about.insert(key, to)?;
        }
        Ok(())
    }

    /// Has `change` write the other rooms' tables, which a host with one room never opens.
    pub(super) fn with_rooms(&mut self, change: impl FnOnce(&mut RoomTables<'_>) -> Done) -> Done {
        change(&mut RoomTables::open(self.transaction, &mut self.bytes)?)
    }

    /// If it `defers`, what it leaves out is for [`Self::add_late`].
    pub(super) fn add(&mut self, commit: &Commit, defers: bool) -> Done {
        let Commit { first, log, changes, rows, accounts, .. } = commit;
        self.add_run(first)?;
        if !(log.is_empty() && changes.is_empty() && rows.is_empty()) {
            self.with_rooms(|tables| tables.add(commit, defers))?;
            // It is 0 only in a file that has none of their tables.
            let next_room = changes.iter().map(|(room, _)| room.0 + 1).max();
            self.raise(format::ROOMS_KEY, next_room.unwrap_or(1))?;
        }
        self.raise(format::PLAYERS_KEY, commit.next_player.0)?;
        self.raise(format::HOST_TICK_KEY, commit.host_tick.0)?;
        if !defers {
            self.raise(format::LOG_FROM_KEY, commit.log_from.0)?;
            if let Some(snapshot) = &first.snapshot {
                self.add_snapshot(&PieceTables(self.transaction).pack(RoomId::FIRST, snapshot)?)?;
            }
        }
        for (player, account) in accounts {
            match account {
                Some(account) => self.accounts.insert(player.0, &*encode(account))?,
                None => self.accounts.remove(player.0)?,
            };
        }
        Ok(())
    }

    fn add_run(&mut self, Run { last, ticks, host_ticks, snapshot, crash }: &Run) -> Done {
        if !ticks.is_empty() {
            self.ticks.put(last.0, &format::pack_ticks(ticks), &mut self.bytes)?;
        }
        let numbers = || last.0 + 1 - ticks.len() as u64..;
        for (record, tick) in ticks.iter().zip(numbers()) {
            for input in &record.inputs {
                Mark::of(input).into_iter().try_for_each(|mark| self.mark(tick, mark))?;
                match input {
                    Input::Rebuild => self.set_waiting(Tick(tick), &[])?,
                    // So that an older Mordant calls the file newer.
                    Input::Upgrade { rules, .. } => {
                        self.raise(format::RULES_KEY, (*rules).into())?
                    }
                    _ => {}
                }
            }
        }
        let mut skipped = self.number(format::SKIPPED_KEY)?;
        let snapshot_tick = snapshot.as_ref().map(|(it, _)| it.tick().0);
        let mut at_snapshot = skipped;
        for (host_tick, tick) in host_ticks.iter().zip(numbers()) {
            if host_tick.0 > tick + skipped {
                skipped = host_tick.0 - tick;
                self.marks.insert(format::skipped_key(tick), skipped)?;
            }
            at_snapshot = if Some(tick) <= snapshot_tick { skipped } else { at_snapshot };
        }
        self.raise(format::SKIPPED_KEY, skipped)?;
        if let Some(tick) = snapshot_tick.filter(|_| at_snapshot > 0) {
            self.marks.insert(format::skipped_key(tick), at_snapshot)?;
        }
        if let Some(crash) = crash {
            self.crashes.insert(crash.tick.0, &*encode(crash))?;
            if self.crashes.iter()?.count() > CRASHES {
                self.crashes.pop_first()?;
            }
        }
        Ok(())
    }

    /// Adds one of the first room's, whose tick is stored.
    fn add_snapshot(&mut self, packed: &Packed) -> Done {
        let tick = packed.tick.0;
        let before = self.snapshots.0.last()?.map_or(tick, |(tick, _)| tick.value());
        self.join_small_runs(before, tick)?;
        self.mark_run_time(before, packed)?;
        self.raise(format::RULES_KEY, packed.rules.into())?;
        PieceTables(self.transaction).add(packed, &mut self.bytes)?;
        self.snapshots.put(tick, &packed.value, &mut self.bytes)?;
        if self.number(format::ROOMS_KEY)? > 0 {
            self.marks.insert(format::log_from_key(tick), self.number(format::LOG_FROM_KEY)?)?;
        }
        packed.unix_time.into_iter().try_for_each(|it| self.mark(tick, Mark::Snapshot(it)))
    }

    pub(super) fn put_pieces(&mut self, room: RoomId, pieces: &[(u64, Vec<u8>)]) -> Done {
        PieceTables(self.transaction).put(room, pieces, &mut self.bytes)
    }

    /// Adds the snapshots that commits up to `host_tick` have left out.
    pub(super) fn add_late(
        &mut self,
        snapshots: &[(HostTick, Packed)],
        host_tick: HostTick,
        log_from: HostTick,
    ) -> Done {
        let (first, others) =
            snapshots.split_at(snapshots.partition_point(|it| it.1.room == RoomId::FIRST));
        // It gets the earlier `log_from`, as the others may be of later ticks than itself.
        first.iter().try_for_each(|(_, packed)| self.add_snapshot(packed))?;
        if !others.is_empty() {
            self.with_rooms(|tables| {
                let mut wake = Wake::default();
                others.iter().try_for_each(|(at, it)| tables.add_snapshot(*at, it, &mut wake))?;
                tables.add_wake(host_tick.0, wake)
            })?;
        }
        self.raise(format::LOG_FROM_KEY, log_from.0)
    }

    fn mark(&mut self, tick: u64, mark: Mark) -> Done {
        let (key, value) = mark.key(tick);
        Ok(self.marks.insert(key, value).map(drop)?)
    }

    fn run_time_ms(&self, tick: u64) -> Done<Option<u64>> {
        self.marked(format::run_time_key(tick))
    }

    fn marked(&self, key: u64) -> Done<Option<u64>> {
        Ok(self.marks.get(key)?.map(|it| it.value()))
    }

    /// Counts on from the snapshot `before`. Those of a file with no such marks get theirs now.
    fn mark_run_time(&mut self, before: u64, snapshot: &Packed) -> Done {
        let (tick, rate) = (snapshot.tick.0, u64::from(snapshot.tick_rate));
        let ms = |ticks: u64| ticks * 1000 / rate.max(1);
        let then_ms = self.run_time_ms(before)?;
        if then_ms.is_none() {
            for entry in self.snapshots.0.iter()? {
                let tick = entry?.0.value();
                self.marks.insert(format::run_time_key(tick), ms(tick))?;
            }
        }
        let now_ms = then_ms.unwrap_or(ms(before)) + ms(tick.saturating_sub(before));
        Ok(self.marks.insert(format::run_time_key(tick), now_ms).map(drop)?)
    }

    /// A run's tokens can simply be put after those of the one before.
    fn join_small_runs(&mut self, after: u64, up_to: u64) -> Done {
        let (mut groups, mut is_open) = (Vec::<(u64, u64, Vec<u8>)>::new(), false);
        let mut read_bytes = 0;
        for run in self.ticks.0.range(after + 1..up_to.max(after) + 1)? {
            let (end, packed) = run?;
            read_bytes += packed.value().len();
            if read_bytes > JOINING_BYTES {
                break;
            }
            let small = Some(packed.value()).filter(|it| it.len() < SMALL_RUN_BYTES);
            let Some(tokens) = small.and_then(|it| unpack(it, usize::MAX)) else {
                is_open = false;
                continue;
            };
            match groups.last_mut().filter(|group| is_open && group.2.len() < JOINED_RUN_BYTES) {
                Some(group) => (group.1, ()) = (end.value(), group.2.extend(tokens)),
                None => groups.push((end.value(), end.value(), tokens)),
            }
            is_open = true;
        }
        for (first, last, tokens) in groups.into_iter().filter(|group| group.0 < group.1) {
            self.ticks.remove(first..last, &mut self.bytes)?;
            self.ticks.put(last, &pack(&tokens), &mut self.bytes)?;
        }
        Ok(())
    }

    /// Drops the first snapshot and the ticks up to the second, if they are too old or too much.
    /// The other rooms' history goes up to the same moment. Says whether it did.
    pub(super) fn trim(&mut self, history: History) -> Done<bool> {
        let tick = |entry: Option<Result<(redb::AccessGuard<'_, u64>, _), redb::StorageError>>| {
            entry.transpose().map(|entry| entry.map(|(tick, _)| tick.value()))
        };
        let second = tick(self.snapshots.0.iter()?.nth(1))?;
        let Some((second, last)) = second.zip(tick(self.snapshots.0.iter()?.next_back())?) else {
            return Ok(false);
        };
        let times = self.run_time_ms(last)?.zip(self.run_time_ms(second)?);
        let age_ms = times.map_or(0, |(now, then)| now.saturating_sub(then));
        if age_ms < history.days.saturating_mul(86_400_000) && self.bytes <= history.bytes {
            return Ok(false);
        }
        if let Some(log_from) = self.marked(format::log_from_key(second))? {
            let horizon = HostTick(second + self.marked(format::skipped_key(second))?.unwrap_or(0));
            self.with_rooms(|tables| tables.trim(horizon, HostTick(log_from)))?;
        }
        if let Some((first, next)) = self.snapshots.0.first()?.zip(self.snapshots.0.get(second)?) {
            let pieces = PieceTables(self.transaction);
            pieces.remove(RoomId::FIRST, first.1.value(), next.value(), &mut self.bytes)?;
        }
        self.snapshots.remove(0..second, &mut self.bytes)?;
        self.ticks.remove(0..second + 1, &mut self.bytes)?;
        self.marks.retain_in(..second * Mark::KINDS, |_, _| false)?;
        self.crashes.retain_in(..=second, |_, _| false)?;
        Ok(true)
    }
}
