//! Reading a world file, and running it again.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::path::{Path, PathBuf};

use mordant_core::{Account, Crash};
use mordant_protocol::TickRecord;
use mordant_sim::{
    Input, PlayerId, RULES_VERSION, Snapshot, SnapshotError, Tick, World, WorldHash,
};
use redb::{ReadTransaction, ReadableTable, TableDefinition, TableError};
use serde::de::DeserializeOwned;

use crate::disk::SimDisk;
use crate::error::{Cause, FileError, guarded, unreadable};
use crate::format::{self, Mark, Origin};
use crate::reader::Reader;

type Table = TableDefinition<'static, u64, &'static [u8]>;

/// A world file as it was when it was opened. Opening and reading never change the file, even
/// while a host writes it or after a crash. Nor do they hold that host up: history that it has
/// dropped since can no longer be read.
pub struct Recording {
    path: PathBuf,
    pub(crate) reader: Reader,
    index: Index,
}

/// All but the ticks and the snapshots, from one transaction.
struct Index {
    origin: Origin,
    rules: u32,
    first: Tick,
    last: Tick,
    /// The ticks that have one.
    snapshots: Vec<Tick>,
    accounts: Vec<(u64, Account)>,
    crashes: Vec<(u64, Crash)>,
    waiting: Option<(u64, Vec<Input>)>,
    marks: Vec<(Tick, Mark)>,
}

/// Where a replay got to.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// The world at the last tick that was run.
    pub world: World,
    /// That tick, if its hash is not the one recorded.
    pub diverged_at: Option<Tick>,
}

/// A table that is absent has none.
fn records<T: DeserializeOwned>(
    transaction: &ReadTransaction,
    table: Table,
) -> Result<Vec<(u64, T)>, Cause> {
    let table = match transaction.open_table(table) {
        Err(TableError::TableDoesNotExist(_)) => return Ok(Vec::new()),
        table => table.map_err(unreadable)?,
    };
    let records = table.iter().map_err(unreadable)?.map(|entry| {
        let (key, bytes) = entry.map_err(unreadable)?;
        Ok((key.value(), format::decode(bytes.value())?))
    });
    records.collect()
}

impl Index {
    fn read(transaction: &ReadTransaction) -> Result<Self, Cause> {
        let about = transaction.open_table(format::ABOUT).map_err(unreadable)?;
        let about =
            |key| about.get(key).map_err(unreadable)?.map(|it| it.value()).ok_or(Cause::Foreign);
        let version = about(format::FORMAT_KEY)?;
        if version != format::VERSION {
            return Err(Cause::Newer { has: version, known: format::VERSION });
        }
        let rules = u32::try_from(about(format::RULES_KEY)?).unwrap_or(u32::MAX);
        if rules > RULES_VERSION {
            return Err(SnapshotError::Version(rules).into());
        }
        let origin = about(format::ORIGIN_KEY)?;
        let origin = [Origin::Soak, Origin::Cut].into_iter().find(|it| *it as u64 == origin);

        let snapshots = transaction.open_table(format::SNAPSHOTS).map_err(unreadable)?;
        let snapshots = snapshots.iter().map_err(unreadable)?.map(|it| Ok(Tick(it?.0.value())));
        let snapshots = snapshots.collect::<Result<Vec<_>, redb::Error>>().map_err(unreadable)?;
        let first =
            *snapshots.first().ok_or_else(|| Cause::Damaged("it has no snapshot".into()))?;
        let ticks = transaction.open_table(format::TICKS).map_err(unreadable)?;
        let last = ticks.last().map_err(unreadable)?.map_or(first, |(tick, _)| Tick(tick.value()));
        let (table, mut marks) =
            (transaction.open_table(format::MARKS).map_err(unreadable)?, Vec::new());
        for entry in table.iter().map_err(unreadable)? {
            let (key, value) =
                entry.map(|(key, it)| (key.value(), it.value())).map_err(unreadable)?;
            marks.extend(Mark::read(key, value).map(|mark| (Tick(key / Mark::KINDS), mark)));
        }
        Ok(Self {
            origin: origin.unwrap_or(Origin::Serve),
            rules,
            first,
            last,
            snapshots,
            accounts: records(transaction, format::ACCOUNTS)?,
            crashes: records(transaction, format::CRASHES)?,
            waiting: records(transaction, format::WAITING)?.pop(),
            marks,
        })
    }
}

impl Recording {
    /// Opens a world file, and checks all its checksums.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Self::around(Reader::open(path), path)
    }

    /// The same.
    pub fn open_checked(path: &Path) -> Result<Self, FileError> {
        Self::open(path)
    }

    /// Opens a copy of the file on a simulated disk.
    #[doc(hidden)]
    pub fn on(disk: &SimDisk) -> Result<Self, FileError> {
        Self::around(Reader::on(disk), Path::new(SimDisk::NAME))
    }

    fn around(reader: Result<Reader, Cause>, path: &Path) -> Result<Self, FileError> {
        let index = |reader: Reader| Ok((reader.read(Index::read)?, reader));
        let (index, reader) = reader.and_then(index).map_err(|cause| cause.at(path))?;
        Ok(Self { path: path.to_owned(), reader, index })
    }

    /// The version of its format.
    pub const FORMAT_VERSION: u64 = format::VERSION;

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The newest rules that any of its ticks ran under.
    pub fn rules_version(&self) -> u32 {
        self.index.rules
    }

    fn reading<T>(&self, work: impl FnOnce() -> Result<T, Cause>) -> Result<T, FileError> {
        guarded(work).map_err(|cause| cause.at(&self.path))
    }

    /// The host's own table, as of the last tick.
    #[doc(hidden)]
    pub fn accounts(&self) -> Result<Vec<(PlayerId, Account)>, FileError> {
        Ok(self.index.accounts.iter().map(|(id, it)| (PlayerId(*id), it.clone())).collect())
    }

    /// The settings and the map that wait for the lobby, if they were given by this tick.
    #[doc(hidden)]
    pub fn waiting_at(&self, tick: Tick) -> &[Input] {
        self.index.waiting.as_ref().filter(|it| it.0 <= tick.0).map_or(&[], |it| &it.1)
    }

    /// The last ticks in which the host panicked, oldest first.
    pub fn crashes(&self) -> Result<Vec<Crash>, FileError> {
        Ok(self.index.crashes.iter().map(|(_, crash)| crash.clone()).collect())
    }

    /// Its times, reloads and restarts, in order.
    #[doc(hidden)]
    pub fn marks(&self) -> &[(Tick, Mark)] {
        &self.index.marks
    }

    /// What last wrote it.
    pub fn origin(&self) -> Origin {
        self.index.origin
    }

    /// The tick of its starting state, which need not be 0.
    pub fn first_tick(&self) -> Tick {
        self.index.first
    }

    /// The last tick that it holds.
    pub fn last_tick(&self) -> Tick {
        self.index.last
    }

    /// Runs it from the nearest snapshot at or before `from`, up to `to` or to the first tick
    /// that gives another hash than the one recorded. Each snapshot on the way is checked too.
    /// `progress` sees the world after each tick.
    pub fn replay(
        &self,
        from: Tick,
        to: Tick,
        progress: impl FnMut(&World),
    ) -> Result<Replayed, FileError> {
        self.reading(|| self.run(from, to, progress))
    }

    /// The world at a tick, by the shortest way.
    pub fn world_at(&self, tick: Tick) -> Result<World, FileError> {
        let Replayed { world, diverged_at } = self.replay(tick, tick, |_| {})?;
        diverged_at.map_or(Ok(world), |tick| Err(Cause::Diverged(tick).at(&self.path)))
    }

    /// The ticks that follow one, in order. After an error there are no more.
    pub fn ticks_after(&self, tick: Tick) -> impl Iterator<Item = Result<TickRecord, FileError>> {
        self.records_after(tick).map(|record| record.map_err(|cause| cause.at(&self.path)))
    }

    /// The last tick with an input that is `wanted`, among the last so many.
    #[doc(hidden)]
    pub fn last_tick_with(
        &self,
        within: u64,
        wanted: impl Fn(&Input) -> bool,
    ) -> Result<Option<Tick>, FileError> {
        self.reading(|| {
            let (last, mut before) = (self.last_tick().0, u64::MAX);
            while before > last.saturating_sub(within)
                && let Some((end, run)) = self.entry(format::TICKS, ..before, true)?
            {
                let run = format::unpack_ticks(&run)?;
                let mut ticks = (0..=end).rev().zip(run.iter().rev());
                let found = ticks.find(|(tick, it)| *tick <= last && it.inputs.iter().any(&wanted));
                if let Some((tick, _)) = found {
                    return Ok(Some(Tick(tick)));
                }
                before = end;
            }
            Ok(None)
        })
    }

    /// The first or the last entry in a range.
    fn entry(
        &self,
        table: Table,
        keys: impl RangeBounds<u64>,
        is_last: bool,
    ) -> Result<Option<(u64, Vec<u8>)>, Cause> {
        let keys: (Bound<u64>, Bound<u64>) =
            (keys.start_bound().cloned(), keys.end_bound().cloned());
        self.reader.read(|transaction| {
            let table = transaction.open_table(table).map_err(unreadable)?;
            let mut range = table.range(keys).map_err(unreadable)?;
            let found = if is_last { range.next_back() } else { range.next() };
            let found = found.transpose().map_err(unreadable)?;
            Ok(found.map(|(key, value)| (key.value(), value.value().to_vec())))
        })
    }

    /// Why something that follows a tick is not there.
    fn missing(&self, after: u64, tick: u64) -> Cause {
        match self.entry(format::SNAPSHOTS, ..=after, false) {
            Ok(None) => Cause::Dropped(Tick(tick)),
            Ok(Some(_)) => Cause::Damaged(format!("tick {tick} is missing")),
            Err(cause) => cause,
        }
    }

    fn records_after(&self, tick: Tick) -> impl Iterator<Item = Result<TickRecord, Cause>> {
        let (mut next, mut run) = (tick.0 + 1, Vec::new().into_iter());
        std::iter::from_fn(move || {
            if next > self.last_tick().0 {
                return None;
            }
            let record = run.next().map_or_else(
                || {
                    run = self.run_from(next)?.into_iter();
                    Ok(run.next().expect("a run has the tick that was asked for"))
                },
                Ok,
            );
            next = if record.is_ok() { next + 1 } else { u64::MAX };
            Some(record)
        })
    }

    /// A tick, and the rest of its run.
    fn run_from(&self, tick: u64) -> Result<Vec<TickRecord>, Cause> {
        let missing = || self.missing(tick - 1, tick);
        let (end, run) = self.entry(format::TICKS, tick.., false)?.ok_or_else(missing)?;
        let mut run = format::unpack_ticks(&run)?;
        let skipped = (run.len() as u64).checked_sub(end - tick + 1).ok_or_else(missing)?;
        run.drain(..skipped as usize);
        Ok(run)
    }

    fn run(
        &self,
        from: Tick,
        to: Tick,
        mut progress: impl FnMut(&World),
    ) -> Result<Replayed, Cause> {
        self.check_tick(from).and(self.check_tick(to))?;
        let (snapshot, recorded) = self.start_for(from.min(to))?;
        let mut world = World::restore(&snapshot)?;
        let mut agrees = world.hash() == recorded;

        let mut records = self.records_after(world.current_tick());
        while agrees && world.current_tick() < to {
            let record = records.next().expect("`to` is in range")?;
            Crash::catch(&mut world, &record.inputs).map_err(Cause::Crashed)?;
            progress(&world);
            agrees = record.agrees_with(&world) && self.snapshot_agrees(&world)?;
        }
        Ok(Replayed { diverged_at: (!agrees).then(|| world.current_tick()), world })
    }

    /// A host recovers from a snapshot, so one that differs from the ticks is a divergence too.
    fn snapshot_agrees(&self, world: &World) -> Result<bool, Cause> {
        Ok(self.snapshot_at(world.current_tick())?.is_none_or(|(snapshot, hash)| {
            hash == world.hash() && snapshot.encode() == world.snapshot().encode()
        }))
    }

    pub(crate) fn check_tick(&self, wanted: Tick) -> Result<(), Cause> {
        let Index { first, last, .. } = self.index;
        let error = Cause::NoSuchTick { wanted, first, last };
        (first..=last).contains(&wanted).then_some(()).ok_or(error)
    }

    pub(crate) fn snapshot_at(&self, tick: Tick) -> Result<Option<(Snapshot, WorldHash)>, Cause> {
        self.index.snapshots.binary_search(&tick).ok().map(|_| self.start_for(tick)).transpose()
    }

    /// The nearest snapshot at or before a tick.
    pub fn snapshot_before(&self, tick: Tick) -> Result<Snapshot, FileError> {
        self.reading(|| Ok(self.start_for(tick.clamp(self.first_tick(), self.last_tick()))?.0))
    }

    fn start_for(&self, tick: Tick) -> Result<(Snapshot, WorldHash), Cause> {
        let start = self.entry(format::SNAPSHOTS, ..=tick.0, true)?;
        format::unpack_snapshot(&start.ok_or(Cause::Dropped(tick))?.1)
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("path", &self.path).finish_non_exhaustive()
    }
}
