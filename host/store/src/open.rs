//! Opening a world file to add to it.

use std::fs::File;
use std::ops::Bound::Unbounded;
use std::path::{Path, PathBuf};

use mordant_core::{Commit, Stored};
use mordant_sim::{RULES_VERSION, Tick};
use redb::StorageBackend;
use redb::backends::FileBackend;

use crate::anchor::Anchor;
use crate::error::{Cause, FileError, guarded, unwritable};
use crate::format::{self, Origin};
use crate::header::Header;
use crate::recording::Recording;
use crate::writer::WorldFile;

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
        let last = start.first.last;
        Self::draft(path, origin, replace, |file| file.append(&[start]))?;
        let recording = Recording::open(path)?;
        Self::open(&recording, last, origin).and_then(|file| Ok(file.holding(recording.recover()?)))
    }

    /// Opens a file to add to it, after its `last` tick. The host that is given it takes over its
    /// rooms, tokens and bans. If the world is under older rules, its present state is first saved beside
    /// it. `Host::open` does all of this, and the rest of a restart.
    pub fn resume(path: &Path, last: Tick, origin: Origin) -> Result<Self, FileError> {
        let recording = Recording::open(path)?;
        let stored = recording.recover()?;
        Ok(Self::resume_from(recording, last, origin)?.holding(stored))
    }

    fn holding(mut self, stored: Stored) -> Self {
        self.stored = stored;
        self
    }

    /// The same, for a file that has been read and recovered already.
    #[doc(hidden)]
    pub fn resume_from(
        recording: Recording,
        last: Tick,
        origin: Origin,
    ) -> Result<Self, FileError> {
        let file = Self::open(&recording, last, origin)?;
        if recording.rules_version() < RULES_VERSION {
            let (copy, rules) = (save_beside(&recording)?, recording.rules_version());
            tracing::info!("the world under rules {rules} is saved as {}", copy.display());
        }
        Ok(file)
    }

    fn open(recording: &Recording, wanted: Tick, origin: Origin) -> Result<Self, FileError> {
        let (path, last) = (recording.path(), recording.last_tick());
        let open = || -> Result<_, redb::Error> {
            let file = File::options().read(true).write(true).open(path)?;
            if let Some(header) = recording.reader.wrong_header() {
                mend(&header, file.try_clone()?).map_err(std::io::Error::other)?;
            }
            let anchor = Anchor::new(&file, path)?;
            Ok((format::builder().create_with_backend(FileBackend::new(file))?, anchor))
        };
        let opened = match wanted == last {
            true => guarded(|| open().map_err(unwritable)),
            false => Err(Cause::NotTheEnd { wanted, last }),
        };
        let (database, anchor) = opened.map_err(|cause| cause.at(path))?;
        let mut file = Self::around(database, path, Some(last), origin)?;
        (file.anchor, file.accounts) = (Some(anchor), recording.accounts()?);
        file.waiting = recording.waiting_at(last).to_vec();
        Ok(file)
    }
}

/// Makes the commit that was read count, unless another host has got to the file first.
fn mend(header: &Header, file: File) -> Result<(), redb::BackendError> {
    let file = FileBackend::new(file);
    if file.try_lock_range(Unbounded, Unbounded)? && Header::read(&file)? == *header {
        header.swap_slots(&file)?;
    }
    file.close()
}

/// Copies a world's present state, for the release that wrote it. No other file is replaced.
fn save_beside(recording: &Recording) -> Result<PathBuf, FileError> {
    let (last, rules) = (recording.last_tick(), recording.rules_version());
    let name = |number: u32| match number {
        1 => recording.path().with_added_extension(format!("rules-{rules}")),
        _ => recording.path().with_added_extension(format!("rules-{rules}.{number}")),
    };
    let hash_in = |file: &Recording| file.world_at(file.last_tick()).ok().map(|it| it.hash());
    // An earlier start may have got this far.
    let is_copy = |other: Recording| {
        (other.origin(), other.last_tick(), other.accounts().ok())
            == (Origin::Cut, last, recording.accounts().ok())
            && hash_in(&other) == hash_in(recording)
    };
    for path in (1..).map(name) {
        if path.symlink_metadata().is_err() {
            return recording.cut(last, last, &path).map(|_| path);
        } else if path.is_file() && Recording::open(&path).is_ok_and(is_copy) {
            return Ok(path);
        }
    }
    unreachable!("a folder has fewer files than there are numbers")
}
