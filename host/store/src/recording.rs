//! Reading a world file, and running it again.

use std::fmt;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use mordant_core::message_of;
use mordant_core::{Account, Crash};
use mordant_protocol::TickRecord;
use mordant_sim::{PlayerId, RULES_VERSION, Snapshot, SnapshotError, Tick, World, WorldHash};
use redb::{Builder, DatabaseError, ReadOnlyTable, ReadableDatabase, ReadableTable};
use serde::de::DeserializeOwned;

use super::format::{self, Mark, Origin};
use super::overlay::Overlay;
use super::{Cause, FileError, SimDisk};

type Table = ReadOnlyTable<u64, &'static [u8]>;

/// A world file as it was when it was opened. Opening and reading never change the file, even
/// while a host writes it or after a crash.
pub struct Recording {
    path: PathBuf,
    origin: Origin,
    first: Tick,
    last: Tick,
    snapshots: Table,
    ticks: Table,
    accounts: Table,
    crashes: Table,
    marks: ReadOnlyTable<u64, u64>,
    /// Declared last, so that it outlives the tables.
    _database: Box<dyn ReadableDatabase>,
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

fn read(error: impl Into<redb::Error>) -> Cause {
    Cause::from_redb("read", error)
}

/// redb may panic on a damaged page whose checksum it has not been asked to check.
fn guarded<T>(work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(Cause::Damaged(message_of(&*panic))))
}

impl Recording {
    /// Opens a world file. Its checksums are checked unless it is so large that this would be slow.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Self::load(path, !path.metadata().is_ok_and(|it| it.len() > format::SMALL_FILE_BYTES))
    }

    /// Opens a world file, and checks all its checksums.
    pub fn open_checked(path: &Path) -> Result<Self, FileError> {
        Self::load(path, true)
    }

    /// Opens a copy of the file on a simulated disk.
    #[doc(hidden)]
    pub fn on(disk: &SimDisk) -> Result<Self, FileError> {
        let path = Path::new(SimDisk::NAME);
        let database = SimDisk::holding(disk.bytes()).open().map_err(read);
        database.and_then(|it| Self::around(Box::new(it), path)).map_err(|cause| cause.at(path))
    }

    fn load(path: &Path, check: bool) -> Result<Self, FileError> {
        let open = || {
            let database: Box<dyn ReadableDatabase> =
                match format::builder().set_check_integrity_on_open(check).open_read_only(path) {
                    Err(DatabaseError::RepairAborted) => {
                        let overlay = File::open(path).and_then(Overlay::new).map_err(read)?;
                        let mut builder = Builder::new();
                        builder.set_cache_size(0).set_check_integrity_on_open(check);
                        Box::new(builder.create_with_backend(overlay).map_err(read)?)
                    }
                    opened => Box::new(opened.map_err(read)?),
                };
            Self::around(database, path)
        };
        guarded(open).map_err(|cause| cause.at(path))
    }

    fn around(database: Box<dyn ReadableDatabase>, path: &Path) -> Result<Self, Cause> {
        let transaction = database.begin_read().map_err(read)?;
        let about = transaction.open_table(format::ABOUT).map_err(read)?;
        let about = |key| about.get(key).map_err(read)?.map(|it| it.value()).ok_or(Cause::Foreign);
        let version = about(format::FORMAT_KEY)?;
        if version != format::VERSION {
            return Err(Cause::Newer(version));
        }
        let rules = about(format::RULES_KEY)?;
        if rules > u64::from(RULES_VERSION) {
            return Err(SnapshotError::Version(rules as u32).into());
        }
        let origin = about(format::ORIGIN_KEY)?;
        let origin = [Origin::Soak, Origin::Cut].into_iter().find(|it| *it as u64 == origin);

        let snapshots = transaction.open_table(format::SNAPSHOTS).map_err(read)?;
        let ticks = transaction.open_table(format::TICKS).map_err(read)?;
        let first = snapshots.first().map_err(read)?.map(|(tick, _)| Tick(tick.value()));
        let first = first.ok_or_else(|| Cause::Damaged("it has no snapshot".into()))?;
        let last = ticks.last().map_err(read)?.map_or(first, |(tick, _)| Tick(tick.value()));
        Ok(Self {
            path: path.to_owned(),
            origin: origin.unwrap_or(Origin::Serve),
            first,
            last,
            snapshots,
            ticks,
            accounts: transaction.open_table(format::ACCOUNTS).map_err(read)?,
            crashes: transaction.open_table(format::CRASHES).map_err(read)?,
            marks: transaction.open_table(format::MARKS).map_err(read)?,
            _database: database,
        })
    }

    /// The version of its format.
    pub const FORMAT_VERSION: u64 = format::VERSION;

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn reading<T>(&self, work: impl FnOnce() -> Result<T, Cause>) -> Result<T, FileError> {
        guarded(work).map_err(|cause| cause.at(&self.path))
    }

    fn records<T: DeserializeOwned>(&self, table: &Table) -> Result<Vec<(u64, T)>, FileError> {
        self.reading(|| {
            let records = table.iter().map_err(read)?.map(|entry| {
                let (key, bytes) = entry.map_err(read)?;
                let record = postcard::from_bytes(bytes.value());
                Ok((key.value(), record.map_err(|error| Cause::Damaged(error.to_string()))?))
            });
            records.collect()
        })
    }

    /// The host's own table, as of the last tick.
    #[doc(hidden)]
    pub fn accounts(&self) -> Result<Vec<(PlayerId, Account)>, FileError> {
        Ok(self.records(&self.accounts)?.into_iter().map(|(id, it)| (PlayerId(id), it)).collect())
    }

    /// The last ticks in which `sim` panicked, oldest first.
    pub fn crashes(&self) -> Result<Vec<Crash>, FileError> {
        Ok(self.records(&self.crashes)?.into_iter().map(|(_, crash)| crash).collect())
    }

    /// Its times, reloads and restarts, in order.
    #[doc(hidden)]
    pub fn marks(&self) -> Result<Vec<(Tick, Mark)>, FileError> {
        self.reading(|| {
            let mut marks = Vec::new();
            for entry in self.marks.iter().map_err(read)? {
                let (key, value) =
                    entry.map(|(key, it)| (key.value(), it.value())).map_err(read)?;
                marks.extend(Mark::read(key, value).map(|mark| (Tick(key / Mark::KINDS), mark)));
            }
            Ok(marks)
        })
    }

    /// What last wrote it.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The tick of its starting state, which need not be 0.
    pub fn first_tick(&self) -> Tick {
        self.first
    }

    /// The last tick that it holds.
    pub fn last_tick(&self) -> Tick {
        self.last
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

    fn records_after(&self, tick: Tick) -> impl Iterator<Item = Result<TickRecord, Cause>> {
        let (mut next, mut run) = (tick.0 + 1, Vec::new().into_iter());
        std::iter::from_fn(move || {
            if next > self.last.0 {
                return None;
            }
            let record = run.next().map_or_else(
                || {
                    run = guarded(|| self.run_from(next))?.into_iter();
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
        let missing = || Cause::Damaged(format!("tick {tick} is missing"));
        let found = self.ticks.range(tick..).map_err(read)?.next();
        let (end, run) = found.ok_or_else(missing)?.map_err(read)?;
        let mut run = format::unpack_ticks(run.value())?;
        let skipped = (run.len() as u64).checked_sub(end.value() - tick + 1).ok_or_else(missing)?;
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

    pub(super) fn check_tick(&self, wanted: Tick) -> Result<(), Cause> {
        let Self { first, last, .. } = *self;
        (first..=last).contains(&wanted).then_some(()).ok_or(Cause::NoSuchTick {
            wanted,
            first,
            last,
        })
    }

    pub(super) fn snapshot_at(&self, tick: Tick) -> Result<Option<(Snapshot, WorldHash)>, Cause> {
        let stored = self.snapshots.get(tick.0).map_err(read)?;
        stored.map(|stored| format::unpack_snapshot(stored.value())).transpose()
    }

    /// The nearest snapshot at or before a tick.
    pub fn snapshot_before(&self, tick: Tick) -> Result<Snapshot, FileError> {
        self.reading(|| Ok(self.start_for(tick.max(self.first))?.0))
    }

    fn start_for(&self, tick: Tick) -> Result<(Snapshot, WorldHash), Cause> {
        let mut snapshots = self.snapshots.range(..=tick.0).map_err(read)?;
        let (_, start) = snapshots.next_back().expect("the first is in range").map_err(read)?;
        format::unpack_snapshot(start.value())
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("path", &self.path).finish_non_exhaustive()
    }
}
