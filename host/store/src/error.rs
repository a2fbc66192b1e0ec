//! What can go wrong with a world file.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use mordant_sim::{Input, SnapshotError, Tick, World};

/// What went wrong with a world file. It prints as one line that names the file and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{} {cause}", path.display())]
pub struct FileError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("is not a Mordant world file")]
    Foreign,
    #[error("is in use by another host")]
    InUse,
    #[error("is from a newer Mordant: it has format version {has}, and this one reads {known}")]
    Newer { has: u64, known: u64 },
    #[error("is from a newer Mordant: {0}")]
    NewerRules(SnapshotError),
    #[error("cannot be run here: {0}")]
    OtherGame(SnapshotError),
    #[error(
        "cannot be run here from tick {0}: {1}. A build runs only the ticks of its own version: choose \
         those with --from or --to. Before a newer one serves it, start and stop the older's host cleanly"
    )]
    OtherVersion(Tick, SnapshotError),
    #[error("ends at tick {last}, so tick {given} cannot be recorded next")]
    NotTheNext { given: Tick, last: Tick },
    #[error("is damaged or cut short, so use a backup of it: {0}")]
    Damaged(String),
    #[error("has ticks {first} to {last}, and not tick {wanted}")]
    NoSuchTick { wanted: Tick, first: Tick, last: Tick },
    #[error("no longer has tick {0}: its host has dropped that history since it was opened")]
    Dropped(Tick),
    #[error("ends at tick {last}, so it cannot go on from tick {wanted}: cut it there first")]
    NotTheEnd { wanted: Tick, last: Tick },
    #[error("was removed or replaced while its host ran, and {0}")]
    #[cfg(unix)]
    Unlinked(String),
    #[error("has {0}")]
    NoSuchTime(String),
    #[error("has no room {0:?}: `mordant info` lists those that it has")]
    NoSuchRoom(String),
    #[error("{1}, in the room {0}")]
    InRoom(String, Box<Cause>),
    #[error("does not replay: {0}")]
    Crashed(mordant_core::Crash),
    #[error("does not replay: tick {0} gives another hash than the one recorded")]
    Diverged(Tick),
    #[error("cannot be {0}: {1}")]
    Io(&'static str, String),
}

impl Cause {
    pub(crate) fn at(self, path: &Path) -> FileError {
        FileError { path: path.to_owned(), cause: self }
    }

    /// Sorts out an error that came up while the file was being `done`: read, written or created.
    pub(crate) fn from_redb(done: &'static str, error: impl Into<redb::Error>) -> Self {
        use std::io::ErrorKind::{InvalidData, UnexpectedEof};
        match error.into() {
            redb::Error::DatabaseAlreadyOpen => Self::InUse,
            redb::Error::Corrupted(what) => Self::Damaged(what),
            redb::Error::TableDoesNotExist(_)
            | redb::Error::TableTypeMismatch(_)
            | redb::Error::UpgradeRequired(_) => Self::Foreign,
            redb::Error::Io(error) if error.kind() == InvalidData => Self::Foreign,
            redb::Error::Io(error) if error.kind() == UnexpectedEof => {
                Self::Damaged("it is cut short".into())
            }
            redb::Error::Io(error) => Self::Io(done, error.to_string()),
            other => Self::Io(done, other.to_string()),
        }
    }
}

impl From<SnapshotError> for Cause {
    fn from(error: SnapshotError) -> Self {
        match error {
            SnapshotError::Version(_) => Self::NewerRules(error),
            SnapshotError::Game { .. } | SnapshotError::ChangedGame(..) => Self::OtherGame(error),
            other => Self::Damaged(other.to_string()),
        }
    }
}

/// Runs a stored tick, if this build can.
pub(crate) fn run_again(world: &mut World, inputs: &[Input]) -> Result<(), Cause> {
    world.check_game(inputs).map_err(|why| Cause::OtherVersion(world.current_tick(), why))?;
    mordant_core::Crash::catch(world, inputs).map_err(Cause::Crashed)
}

pub(crate) fn unreadable(error: impl Into<redb::Error>) -> Cause {
    Cause::from_redb("read", error)
}

pub(crate) fn unwritable(error: impl Into<redb::Error>) -> Cause {
    Cause::from_redb("written", error)
}

/// redb may panic on a page that has gone bad since its checksum was checked.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(Cause::Damaged(mordant_core::message_of(&*panic))))
}
