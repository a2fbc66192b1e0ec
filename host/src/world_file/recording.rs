//! Reading a world file, and running it again.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use mordant_protocol::TickRecord;
use mordant_sim::{RULES_VERSION, SnapshotError, Tick, World};
use redb::{Builder, DatabaseError, ReadOnlyTable, ReadableDatabase, ReadableTable};

use super::format::{self, Origin};
use super::overlay::Overlay;
use super::{Cause, FileError};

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

impl Recording {
    /// Opens a world file, and checks its checksums.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Self::load(path).map_err(|cause| cause.at(path))
    }

    fn load(path: &Path) -> Result<Self, Cause> {
        let database: Box<dyn ReadableDatabase> =
            match format::builder().set_check_integrity_on_open(true).open_read_only(path) {
                Err(DatabaseError::RepairAborted) => {
                    let overlay = File::open(path).and_then(Overlay::new).map_err(read)?;
                    let mut builder = Builder::new();
                    builder.set_cache_size(0).set_check_integrity_on_open(true);
                    Box::new(builder.create_with_backend(overlay).map_err(read)?)
                }
                opened => Box::new(opened.map_err(read)?),
            };
        let transaction = database.begin_read().map_err(read)?;
        let about = transaction.open_table(format::ABOUT).map_err(read)?;
        let about = |key| about.get(key).map_err(read)?.map(|it| it.value()).ok_or(Cause::Foreign);
        let version = about(format::FORMAT_KEY)?;
        if version != format::VERSION {
            return Err(Cause::Newer(version));
        }
        let rules = about(format::RULES_KEY)?;
        if rules != u64::from(RULES_VERSION) {
            return Err(SnapshotError::Version(rules as u32).into());
        }
        let by_soak = about(format::ORIGIN_KEY)? == Origin::Soak as u64;

        let snapshots = transaction.open_table(format::SNAPSHOTS).map_err(read)?;
        let ticks = transaction.open_table(format::TICKS).map_err(read)?;
        let first = snapshots.first().map_err(read)?.map(|(tick, _)| Tick(tick.value()));
        let first = first.ok_or_else(|| Cause::Damaged("it has no snapshot".into()))?;
        let last = ticks.last().map_err(read)?.map_or(first, |(tick, _)| Tick(tick.value()));
        Ok(Self {
            path: path.to_owned(),
            origin: if by_soak { Origin::Soak } else { Origin::Serve },
            first,
            last,
            snapshots,
            ticks,
            _database: database,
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
        self.run(from, to, progress).map_err(|cause| cause.at(&self.path))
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
        let Self { first, last, .. } = *self;
        if let Some(wanted) = [from, to].into_iter().find(|tick| !(first..=last).contains(tick)) {
            return Err(Cause::NoSuchTick { wanted, first, last });
        }
        let mut snapshots = self.snapshots.range(..=from.min(to).0).map_err(read)?;
        let (_, start) = snapshots.next_back().expect("the first is in range").map_err(read)?;
        let (snapshot, recorded) = format::unpack_snapshot(start.value())?;
        let mut world = World::restore(&snapshot)?;
        let mut agrees = world.hash() == recorded;

        let mut records = self.records_after(world.current_tick());
        while agrees && world.current_tick() < to {
            let record = records.next().expect("`to` is in range")?;
            world.tick(&record.inputs);
            progress(&world);
            agrees = world.hash() == record.hash && self.snapshot_agrees(&world)?;
        }
        Ok(Replayed { diverged_at: (!agrees).then(|| world.current_tick()), world })
    }

    /// A host recovers from a snapshot, so one that differs from the ticks is a divergence too.
    fn snapshot_agrees(&self, world: &World) -> Result<bool, Cause> {
        let Some(stored) = self.snapshots.get(world.current_tick().0).map_err(read)? else {
            return Ok(true);
        };
        let (snapshot, hash) = format::unpack_snapshot(stored.value())?;
        Ok(hash == world.hash() && snapshot.encode() == world.snapshot().encode())
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("path", &self.path).finish_non_exhaustive()
    }
}
