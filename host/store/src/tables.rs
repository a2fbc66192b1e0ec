//! What one transaction does to the tables: it adds commits, and keeps the file small.

use mordant_core::Commit;
use mordant_protocol::{pack, pack_snapshot, unpack};
use mordant_sim::{Input, Snapshot, Tick};
use redb::{ReadableTable, Table, WriteTransaction};

use crate::format::{self, Mark, encode};

/// Runs smaller than this are mostly overhead, and are joined at the next snapshot.
const SMALL_RUN_BYTES: usize = 256;

/// A joined run ends once it has this much, before it is packed.
const JOINED_RUN_BYTES: usize = 64 << 10;

/// The crash records that are kept.
const CRASHES: usize = 16;

const PAGE_BYTES: u64 = 4096;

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

/// About what a value takes in the file. redb gives a large one a power of two of pages.
fn room_for(value: &[u8]) -> u64 {
    match value.len() as u64 + 32 {
        large @ PAGE_BYTES.. => large.next_power_of_two(),
        small => PAGE_BYTES / (PAGE_BYTES / small),
    }
}

type Done<T = ()> = Result<T, redb::Error>;

/// A table of history, whose size is kept count of.
struct Counted<'a>(Table<'a, u64, &'static [u8]>);

impl Counted<'_> {
    fn put(&mut self, tick: u64, value: &[u8], bytes: &mut u64) -> Done {
        let old = self.0.insert(tick, value)?.map_or(0, |old| room_for(old.value()));
        *bytes = (*bytes + room_for(value)).saturating_sub(old);
        Ok(())
    }

    fn remove(&mut self, ticks: std::ops::Range<u64>, bytes: &mut u64) -> Done {
        Ok(self.0.retain_in(ticks, |_, value| {
            *bytes = bytes.saturating_sub(room_for(value));
            false
        })?)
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
        Ok(self.bytes)
    }

    pub(super) fn set_waiting(&mut self, tick: Tick, inputs: &[Input]) -> Done {
        self.transaction.delete_table(format::WAITING)?;
        if !inputs.is_empty() {
            self.transaction.open_table(format::WAITING)?.insert(tick.0, &*encode(inputs))?;
        }
        Ok(())
    }

    /// Has the file say that it needs these rules, so that an older Mordant calls it newer.
    fn need_rules(&mut self, rules: u32) -> Done {
        let needed = self.about.get(format::RULES_KEY)?.map_or(0, |it| it.value());
        Ok(self.about.insert(format::RULES_KEY, needed.max(rules.into())).map(drop)?)
    }

    pub(super) fn add(&mut self, commit: &Commit) -> Done {
        let Commit { last, ticks, snapshot, accounts, crash, .. } = commit;
        if !ticks.is_empty() {
            self.ticks.put(last.0, &format::pack_ticks(ticks), &mut self.bytes)?;
        }
        for (record, tick) in ticks.iter().rev().zip((0..=last.0).rev()) {
            for input in &record.inputs {
                Mark::of(input).into_iter().try_for_each(|mark| self.mark(tick, mark))?;
                match input {
                    Input::Rebuild => self.set_waiting(Tick(tick), &[])?,
                    Input::Upgrade { rules, .. } => self.need_rules(*rules)?,
                    _ => {}
                }
            }
        }
        if let Some((snapshot, hash)) = snapshot {
            let tick = snapshot.tick().0;
            let before = self.snapshots.0.last()?.map_or(tick, |(tick, _)| tick.value());
            self.join_small_runs(before, tick)?;
            self.mark_run_time(before, snapshot)?;
            self.need_rules(snapshot.rules_version())?;
            self.snapshots.put(tick, &pack_snapshot(snapshot, *hash), &mut self.bytes)?;
            snapshot
                .unix_time()
                .into_iter()
                .try_for_each(|it| self.mark(tick, Mark::Snapshot(it)))?;
        }
        for (player, account) in accounts {
            match account {
                Some(account) => self.accounts.insert(player.0, &*encode(account))?,
                None => self.accounts.remove(player.0)?,
            };
        }
        if let Some(crash) = crash {
            self.crashes.insert(crash.tick.0, &*encode(crash))?;
            if self.crashes.iter()?.count() > CRASHES {
                self.crashes.pop_first()?;
            }
        }
        Ok(())
    }

    fn mark(&mut self, tick: u64, mark: Mark) -> Done {
        let (key, value) = mark.key(tick);
        Ok(self.marks.insert(key, value).map(drop)?)
    }

    fn run_time_ms(&self, tick: u64) -> Done<Option<u64>> {
        Ok(self.marks.get(format::run_time_key(tick))?.map(|it| it.value()))
    }

    /// Counts on from the snapshot `before`. Those of a file with no such marks get theirs now.
    fn mark_run_time(&mut self, before: u64, snapshot: &Snapshot) -> Done {
        let (tick, rate) = (snapshot.tick().0, u64::from(snapshot.settings().tick_rate));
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
        for run in self.ticks.0.range(after + 1..up_to.max(after) + 1)? {
            let (end, packed) = run?;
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
    /// Says whether it did.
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
        self.snapshots.remove(0..second, &mut self.bytes)?;
        self.ticks.remove(0..second + 1, &mut self.bytes)?;
        self.marks.retain_in(..second * Mark::KINDS, |_, _| false)?;
        self.crashes.retain_in(..=second, |_, _| false)?;
        Ok(true)
    }
}
