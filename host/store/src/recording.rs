//! Reading a world file, and running it again.

use std::fmt;
use std::path::{Path, PathBuf};

use mordant_core::{Account, Crash, RoomId};
use mordant_protocol::TickRecord;
use mordant_sim::{Input, PlayerId, Snapshot, Tick, World, WorldHash};

use crate::disk::SimDisk;
use crate::error::{Cause, FileError, guarded, run_again};
use crate::format::{self, Mark, Origin};
use crate::index::{About, Index};
use crate::pieces::Gathered;
use crate::reader::Reader;

/// A world file as it was when it was opened. Opening and reading never change the file, even
/// while a host writes it or after a crash. Nor do they hold that host up: history that it has
/// dropped since can no longer be read.
///
/// Its ticks are those of the first room, unless another is chosen with [`room`](Self::room).
pub struct Recording {
    path: PathBuf,
    pub(crate) reader: Reader,
    pub(crate) about: About,
    /// That of the room which is being read.
    pub(crate) index: Index,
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

impl Recording {
    /// Opens a world file, and checks all its checksums.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Self::around(Reader::open(path), path)
    }

    /// Opens a copy of the file on a simulated disk.
    #[doc(hidden)]
    pub fn on(disk: &SimDisk) -> Result<Self, FileError> {
        Self::around(Reader::on(disk), Path::new(SimDisk::NAME))
    }

    fn around(reader: Result<Reader, Cause>, path: &Path) -> Result<Self, FileError> {
        let index = |reader: Reader| Ok((reader.read(About::read)?, reader));
        let ((about, index), reader) = reader.and_then(index).map_err(|cause| cause.at(path))?;
        Ok(Self { path: path.to_owned(), reader, about, index })
    }

    /// The newest version of the format, in which it writes.
    pub const FORMAT_VERSION: u64 = format::VERSION;

    /// The version of the format that this file has.
    pub fn format_version(&self) -> u64 {
        self.about.format
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The newest rules that any of its ticks ran under.
    pub fn rules_version(&self) -> u32 {
        self.about.rules
    }

    pub(crate) fn reading<T>(
        &self,
        work: impl FnOnce() -> Result<T, Cause>,
    ) -> Result<T, FileError> {
        guarded(work).map_err(|cause| cause.at(&self.path))
    }

    /// The host's own table, as of the last tick.
    #[doc(hidden)]
    pub fn accounts(&self) -> Result<Vec<(PlayerId, Account)>, FileError> {
        Ok(self.about.accounts.clone())
    }

    /// The settings and the map that wait for the lobby, if they were given by this tick.
    #[doc(hidden)]
    pub fn waiting_at(&self, tick: Tick) -> &[Input] {
        self.index.waiting.as_ref().filter(|it| it.0 <= tick.0).map_or(&[], |it| &it.1)
    }

    /// The last ticks in which the host panicked, oldest first.
    pub fn crashes(&self) -> Result<Vec<Crash>, FileError> {
        Ok(self.index.crashes.clone())
    }

    /// Its times, reloads and restarts, in order.
    #[doc(hidden)]
    pub fn marks(&self) -> &[(Tick, Mark)] {
        &self.index.marks
    }

    /// The ticks that have a snapshot, in order.
    #[doc(hidden)]
    pub fn snapshot_ticks(&self) -> &[Tick] {
        &self.index.snapshots
    }

    /// What last wrote it.
    pub fn origin(&self) -> Origin {
        self.about.origin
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

    /// The first room's last tick with an input that is `wanted`, among the last so many.
    #[doc(hidden)]
    pub fn last_tick_with(
        &self,
        within: u64,
        wanted: impl Fn(&Input) -> bool,
    ) -> Result<Option<Tick>, FileError> {
        self.reading(|| {
            let (last, mut before) = (self.last_tick().0, u64::MAX);
            while before > last.saturating_sub(within)
                && let Some((end, run)) = self.reader.entry(format::TICKS, 0..=before - 1, true)?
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

    /// The tick and the value of the room's last snapshot at or before a tick.
    fn packed_before(&self, tick: u64) -> Result<Option<(u64, Vec<u8>)>, Cause> {
        Ok(match self.index.room {
            RoomId::FIRST => self.reader.entry(format::SNAPSHOTS, 0..=tick, true)?,
            room => {
                let keys = format::room_key(room, 0)..=format::room_key(room, tick);
                let found = self.reader.entry(format::ROOM_SNAPSHOTS, keys, true)?;
                found.map(|(key, it)| (key as u64, format::split_snapshot(&it).1.to_vec()))
            }
        })
    }

    /// Why something that follows a tick is not there.
    fn missing(&self, after: u64, tick: u64) -> Cause {
        match self.packed_before(after) {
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
        if self.index.room != RoomId::FIRST {
            let run = self.index.logged_from(&self.reader, Tick(tick))?;
            return Some(Vec::from_iter(run.into_iter().map(|it| it.1)))
                .filter(|it| !it.is_empty())
                .ok_or_else(missing);
        }
        let found = self.reader.entry(format::TICKS, tick..=u64::MAX, false)?;
        let (end, run) = found.ok_or_else(missing)?;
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
            run_again(&mut world, &record.inputs)?;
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
        let (at, value) = self.packed_before(tick.0)?.ok_or(Cause::Dropped(tick))?;
        Gathered::read(&self.reader, self.index.room, Tick(at), &value)?.decode()
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("path", &self.path).finish_non_exhaustive()
    }
}
