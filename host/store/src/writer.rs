//! Writing a world file.

use std::path::{Path, PathBuf};

use mordant_core::Commit;
use mordant_sim::{RULES_VERSION, Tick};
use redb::{Database, ReadableTable};

use super::format::{self, Origin};
use super::tables::{History, Tables};
use super::{Cause, FileError, SimDisk};

/// A world file that is open for writing. Only one can be, across all processes.
#[derive(Debug)]
pub struct WorldFile {
    pub(super) path: PathBuf,
    pub(super) database: Database,
    last: Tick,
    /// What its history takes.
    bytes: u64,
    history: Option<History>,
    /// Whether the last look at the history left some that may have to go.
    may_trim: bool,
}

fn written(error: impl Into<redb::Error>) -> Cause {
    Cause::from_redb("written", error)
}

impl WorldFile {
    /// Makes a file with a first commit, such as [`Commit::snapshot_of`] a new world. It appears
    /// whole or not at all. A file that is there already is replaced only if it is empty or
    /// `replace` is set.
    pub fn create(
        path: &Path,
        start: Commit,
        origin: Origin,
        replace: bool,
    ) -> Result<Self, FileError> {
        let last = start.last;
        Self::draft(path, origin, replace, |file| file.append(&[start]).map(drop))?;
        Self::resume(path, last, origin)
    }

    /// Has `fill` write a file under another name, and then puts it in place.
    pub(super) fn draft(
        path: &Path,
        origin: Origin,
        replace: bool,
        fill: impl FnOnce(&mut Self) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let failed = |error: redb::Error| Cause::from_redb("created", error).at(path);
        // A link is followed, not replaced.
        let place = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = place.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        let begin = || {
            folder.metadata()?;
            let draft = tempfile::Builder::new().prefix(".mordant-").tempfile_in(folder)?;
            Ok((format::builder().create(draft.path())?, draft))
        };
        let (database, draft) = begin().map_err(failed)?;
        let mut file = Self::around(database, path, None, origin)?;
        fill(&mut file)?;
        file.close()?;
        let end = || {
            let vacant = replace || place.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
            let placed = if vacant { draft.persist(place) } else { draft.persist_noclobber(place) };
            placed.map_err(|refusal| refusal.error)?;
            // The new name is safe from a power cut only once its folder is synced.
            #[cfg(unix)]
            std::fs::File::open(folder)?.sync_all()?;
            Ok(())
        };
        end().map_err(failed)
    }

    /// Opens a file to add to it. Read it as a [`Recording`](crate::Recording) first: that checks
    /// what it is without changing it, and gives the `last` tick.
    pub fn resume(path: &Path, last: Tick, origin: Origin) -> Result<Self, FileError> {
        let database = format::builder().open(path).map_err(|error| written(error).at(path))?;
        Self::around(database, path, Some(last), origin)
    }

    /// Opens the file on a simulated disk, which ends at the `last` tick or else is new.
    #[doc(hidden)]
    pub fn on(disk: &SimDisk, last: Option<Tick>) -> Result<Self, FileError> {
        let (path, database) = (Path::new(SimDisk::NAME), SimDisk::open(disk.clone()));
        Self::around(database.map_err(|error| written(error).at(path))?, path, last, Origin::Soak)
    }

    fn around(
        database: Database,
        path: &Path,
        last: Option<Tick>,
        origin: Origin,
    ) -> Result<Self, FileError> {
        let open = || -> Result<_, redb::Error> {
            let mut transaction = database.begin_write()?;
            transaction.set_quick_repair(true);
            let end =
                transaction.open_table(format::TICKS)?.last()?.map(|(tick, _)| Tick(tick.value()));
            if end.is_some() && end != last {
                // Another host has written to it since it was read.
                return Err(redb::Error::DatabaseAlreadyOpen);
            }
            let mut about = transaction.open_table(format::ABOUT)?;
            about.insert(format::FORMAT_KEY, format::VERSION)?;
            about.insert(format::RULES_KEY, u64::from(RULES_VERSION))?;
            about.insert(format::ORIGIN_KEY, origin as u64)?;
            let bytes = about.get(format::BYTES_KEY)?.map_or(0, |bytes| bytes.value());
            drop(about);
            transaction.commit()?;
            Ok(bytes)
        };
        let (bytes, last) =
            (open().map_err(|error| written(error).at(path))?, last.unwrap_or_default());
        Ok(Self { path: path.to_owned(), database, last, bytes, history: None, may_trim: true })
    }

    /// Has it drop what is past `history`, a little with each commit. Else it keeps everything.
    pub fn keeping(self, history: History) -> Self {
        Self { history: Some(history), ..self }
    }

    /// The last tick that it holds.
    pub fn last_tick(&self) -> Tick {
        self.last
    }

    /// Stores commits, which follow each other and the file's last tick, all or nothing. When it
    /// returns they are on the disk.
    #[doc(hidden)]
    pub fn append(&mut self, commits: &[Commit]) -> Result<Tick, FileError> {
        self.write(commits).map_err(|error| written(error).at(&self.path))?;
        self.last = commits.last().map_or(self.last, |commit| commit.last);
        Ok(self.last)
    }

    fn write(&mut self, commits: &[Commit]) -> Result<(), redb::Error> {
        let mut transaction = self.database.begin_write()?;
        // A file that others may read commits so anyway, and a simulated one should be no different.
        transaction.set_two_phase_commit(true);
        transaction.set_quick_repair(self.bytes > format::SMALL_FILE_BYTES / 4);
        let mut tables = Tables::open(&transaction, self.bytes)?;
        commits.iter().try_for_each(|commit| tables.add(commit))?;
        let snapshots = commits.iter().filter(|commit| commit.snapshot.is_some()).count();
        self.may_trim |= snapshots > 0;
        for _ in 0..=snapshots {
            if let Some(history) = self.history.filter(|_| self.may_trim) {
                self.may_trim = tables.trim(history)?;
            }
        }
        self.bytes = tables.bytes;
        drop(tables);
        transaction.open_table(format::ABOUT)?.insert(format::BYTES_KEY, self.bytes)?;
        Ok(transaction.commit()?)
    }

    /// Closes it, so that the next open needs no repair.
    pub fn close(self) -> Result<(), FileError> {
        self.database.close().map_err(|error| written(error).at(&self.path))
    }
}
