//! Writing a world file.

use std::path::{Path, PathBuf};

use mordant_core::{Account, Commit, Stored};
use mordant_sim::{Input, PlayerId, Tick};
use redb::backends::FileBackend;
use redb::{Database, ReadableTable};

use crate::anchor::Anchor;
use crate::deferred::{Deferred, PackedSnapshots, SnapshotJob, has_snapshots};
use crate::disk::SimDisk;
use crate::draft::Draft;
use crate::error::{Cause, FileError, unwritable};
use crate::format::{self, Origin};
use crate::tables::{History, Tables};

/// A world file that is open for writing. Only one can be, across all processes.
#[derive(Debug)]
pub struct WorldFile {
    pub(crate) path: PathBuf,
    pub(crate) database: Database,
    pub(crate) anchor: Option<Anchor>,
    /// As they were when it was opened, until a host takes them.
    pub(crate) accounts: Vec<(PlayerId, Account)>,
    pub(crate) waiting: Vec<Input>,
    pub(crate) stored: Stored,
    pub(crate) deferred: Deferred,
    last: Tick,
    /// What its history takes.
    bytes: u64,
    history: Option<History>,
    /// Whether the last look at the history left some that may have to go.
    may_trim: bool,
}

impl WorldFile {
    /// Has `fill` write a new file, and then puts it in place.
    pub(crate) fn draft(
        path: &Path,
        origin: Origin,
        replace: bool,
        fill: impl FnOnce(&mut Self) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let failed = |error: redb::Error| Cause::from_redb("created", error).at(path);
        let begin = || {
            let draft = Draft::new(path)?;
            let backend = FileBackend::new(draft.file.try_clone()?);
            Ok((format::builder().create_with_backend(backend)?, draft))
        };
        let (database, draft) = begin().map_err(failed)?;
        let mut file = Self::around(database, path, None, origin)?;
        fill(&mut file)?;
        file.close()?;
        draft.publish(replace).map_err(|error| failed(error.into()))
    }

    /// Opens the file on a simulated disk, which ends at the `last` tick or else is new.
    #[doc(hidden)]
    pub fn on(disk: &SimDisk, last: Option<Tick>) -> Result<Self, FileError> {
        let (path, database) = (Path::new(SimDisk::NAME), SimDisk::open(disk.clone()));
        Self::around(
            database.map_err(|error| unwritable(error).at(path))?,
            path,
            last,
            Origin::Soak,
        )
    }

    pub(crate) fn around(
        database: Database,
        path: &Path,
        last: Option<Tick>,
        origin: Origin,
    ) -> Result<Self, FileError> {
        let open = || -> Result<_, redb::Error> {
            let transaction = database.begin_write()?;
            let end =
                transaction.open_table(format::TICKS)?.last()?.map(|(tick, _)| Tick(tick.value()));
            // Another host may have written to it since it was read.
            if let Some(end) = end.filter(|end| Some(*end) != last) {
                return Ok(Err(Cause::NotTheEnd { wanted: last.unwrap_or_default(), last: end }));
            }
            let mut about = transaction.open_table(format::ABOUT)?;
            about.insert(format::ORIGIN_KEY, origin as u64)?;
            let bytes = about.get(format::BYTES_KEY)?.map_or(0, |bytes| bytes.value());
            drop(about);
            transaction.commit()?;
            Ok(Ok(bytes))
        };
        Ok(Self {
            bytes: open().map_err(unwritable).flatten().map_err(|cause| cause.at(path))?,
            path: path.to_owned(),
            database,
            anchor: None,
            accounts: Vec::new(),
            waiting: Vec::new(),
            stored: Stored::default(),
            deferred: Deferred::default(),
            last: last.unwrap_or_default(),
            history: None,
            may_trim: true,
        })
    }

    /// Has it drop what is past `history`, a little with each commit. Else it keeps everything.
    pub fn keeping(self, history: History) -> Self {
        Self { history: Some(history), ..self }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The last tick that it holds.
    pub fn last_tick(&self) -> Tick {
        self.last
    }

    /// The accounts that it had when it was opened, for its host.
    #[doc(hidden)]
    pub fn take_accounts(&mut self) -> Vec<(PlayerId, Account)> {
        std::mem::take(&mut self.accounts)
    }

    /// The same of its other rooms.
    #[doc(hidden)]
    pub fn take_stored(&mut self) -> Stored {
        std::mem::take(&mut self.stored)
    }

    /// The inputs that wait for the lobby.
    #[doc(hidden)]
    pub fn waiting(&self) -> &[Input] {
        &self.waiting
    }

    /// Stores others in their place. The tick that makes the lobby clears them.
    #[doc(hidden)]
    pub fn set_waiting(&mut self, inputs: &[Input]) -> Result<(), FileError> {
        if self.waiting != inputs {
            let last = self.last;
            self.write(|tables| tables.set_waiting(last, inputs))?;
            self.waiting = inputs.to_vec();
        }
        Ok(())
    }

    /// Stores commits, which follow each other and the file's last tick, all or nothing. When it
    /// returns they are on the disk.
    pub fn append(&mut self, commits: &[Commit]) -> Result<(), FileError> {
        self.append_with(commits, |tables| {
            commits.iter().try_for_each(|commit| tables.add(commit, false))?;
            Ok(commits.iter().filter(|commit| commit.first.snapshot.is_some()).count())
        })
    }

    /// The same but for their snapshots, which must then be given to [`defer`](Self::defer). It also
    /// stores some of those that are [`packed`](Self::packed).
    #[doc(hidden)]
    pub fn append_ticks(&mut self, commits: &[Commit]) -> Result<(), FileError> {
        let mut deferred = std::mem::take(&mut self.deferred);
        let stored = self.append_with(commits, |tables| {
            let snapshots = usize::from(deferred.store_some(tables)?);
            let mut defers = !deferred.is_empty();
            for commit in commits {
                defers |= has_snapshots(commit);
                tables.add(commit, defers)?;
            }
            Ok(snapshots)
        });
        self.deferred = deferred;
        stored
    }

    /// Queues the snapshots of a commit whose ticks are stored.
    #[doc(hidden)]
    pub fn defer(&mut self, commit: Commit) {
        self.deferred.push(commit);
    }

    /// The next of those to pack, if any.
    #[doc(hidden)]
    pub fn poll_job(&mut self) -> Result<Option<SnapshotJob>, FileError> {
        self.deferred.poll_job(&self.database).map_err(|error| unwritable(error).at(&self.path))
    }

    /// Takes the result of that job.
    #[doc(hidden)]
    pub fn packed(&mut self, packed: PackedSnapshots) {
        self.deferred.packed(packed);
    }

    /// `add` stores the commits, and says how many snapshots the first room has got.
    fn append_with(
        &mut self,
        commits: &[Commit],
        add: impl FnOnce(&mut Tables<'_>) -> Result<usize, redb::Error>,
    ) -> Result<(), FileError> {
        let (history, mut may_trim) = (self.history, self.may_trim);
        self.write(|tables| {
            let snapshots = add(tables)?;
            may_trim |= snapshots > 0;
            for _ in 0..=snapshots {
                if let Some(history) = history.filter(|_| may_trim) {
                    may_trim = tables.trim(history)?;
                }
            }
            Ok(())
        })?;
        (self.last, self.may_trim) =
            (commits.last().map_or(self.last, |it| it.first.last), may_trim);
        self.check_name()
    }

    pub(crate) fn write(
        &mut self,
        change: impl FnOnce(&mut Tables<'_>) -> Result<(), redb::Error>,
    ) -> Result<(), FileError> {
        let write = || {
            let mut transaction = self.database.begin_write()?;
            // A file that others may read commits so anyway, and a simulated one should be no different.
            transaction.set_two_phase_commit(true);
            let mut tables = Tables::open(&transaction, self.bytes)?;
            change(&mut tables)?;
            let bytes = tables.close()?;
            transaction.commit()?;
            Ok(bytes)
        };
        self.bytes = write().map_err(|error: redb::Error| unwritable(error).at(&self.path))?;
        Ok(())
    }

    fn check_name(&mut self) -> Result<(), FileError> {
        let checked = self.anchor.as_mut().map_or(Ok(()), |anchor| anchor.check(self.last));
        checked.map_err(|cause| cause.at(&self.path))
    }

    /// Closes it, so that the next open needs no repair.
    pub fn close(mut self) -> Result<(), FileError> {
        self.check_name()?;
        self.database.close().map_err(|error| unwritable(error).at(&self.path))
    }
}
