//! The world file: a redb database with a world's snapshots and every tick since the first.
//! `docs/world-file.md` describes the format.

mod cut;
mod disk;
mod format;
mod moment;
mod overlay;
mod recording;
mod tables;
mod thread;
mod writer;

use std::path::{Path, PathBuf};

use mordant_sim::{SnapshotError, Tick};

pub use self::disk::SimDisk;
pub use self::format::{Mark, Origin};
pub use self::moment::{Moment, utc_text};
pub use self::recording::{Recording, Replayed};
pub use self::tables::History;
pub use self::thread::Writer;
pub use self::writer::WorldFile;

/// What went wrong with a world file. It prints as one line that names the file and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{} {cause}", path.display())]
pub struct FileError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Cause {
    #[error("is not a Mordant world file")]
    Foreign,
    #[error("is in use by another host")]
    InUse,
    #[error("is from a newer Mordant: it has format version {0}, and this one reads {version}", version = format::VERSION)]
    Newer(u64),
    #[error("is from a newer Mordant: {0}")]
    NewerRules(SnapshotError),
    #[error("is damaged or cut short, so use a backup of it: {0}")]
    Damaged(String),
    #[error("has ticks {first} to {last}, and not tick {wanted}")]
    NoSuchTick { wanted: Tick, first: Tick, last: Tick },
    #[error("has {0}")]
    NoSuchTime(String),
    #[error("does not replay: {0}")]
    Crashed(mordant_core::Crash),
    #[error("does not replay: tick {0} gives another hash than the one recorded")]
    Diverged(Tick),
    #[error("cannot be {0}: {1}")]
    Io(&'static str, String),
}

impl Cause {
    fn at(self, path: &Path) -> FileError {
        FileError { path: path.to_owned(), cause: self }
    }

    /// Sorts out an error that came up while the file was being `done`: read, written or created.
    fn from_redb(done: &'static str, error: impl Into<redb::Error>) -> Self {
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
            other => Self::Damaged(other.to_string()),
        }
    }
}
