//! Opening a world file at the room that `--room` names.

use std::path::Path;

use mordant_store::{FileError, Recording};

pub(crate) fn open(path: &Path, room: Option<&str>) -> Result<Recording, FileError> {
    room.into_iter().try_fold(Recording::open(path)?, Recording::room)
}
