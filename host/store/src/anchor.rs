//! Whether an open file still has its name. One with none is gone as soon as it is closed.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use mordant_sim::Tick;

use crate::error::Cause;

#[derive(Debug)]
#[cfg_attr(not(unix), expect(dead_code))]
pub(crate) struct Anchor {
    file: File,
    path: PathBuf,
    has_moved: bool,
}

impl Anchor {
    pub(crate) fn new(file: &File, path: &Path) -> io::Result<Self> {
        Ok(Self { file: file.try_clone()?, path: std::path::absolute(path)?, has_moved: false })
    }

    /// Call it between commits. A file that has lost its last name is saved under another, and that
    /// is an error.
    #[cfg(unix)]
    pub(crate) fn check(&mut self, last: Tick) -> Result<(), Cause> {
        use std::os::unix::fs::MetadataExt;
        let own = self.file.metadata().map_err(crate::error::unwritable)?;
        if self.path.metadata().is_ok_and(|it| (it.dev(), it.ino()) == (own.dev(), own.ino())) {
            self.has_moved = false;
        } else if own.nlink() == 0 {
            let copy = self.path.with_added_extension(format!("rescued-{last}"));
            return Err(Cause::Unlinked(match self.copy_to(&copy) {
                Ok(()) => format!("all that it held is now in {}", copy.display()),
                Err(why) => format!("it cannot be saved as {}: {why}", copy.display()),
            }));
        } else if !std::mem::replace(&mut self.has_moved, true) {
            tracing::warn!(
                "{} has been moved: the world is still recorded in it, so give its new name to the next start",
                self.path.display()
            );
        }
        Ok(())
    }

    #[cfg(not(unix))]
    pub(crate) fn check(&mut self, _: Tick) -> Result<(), Cause> {
        Ok(())
    }

    #[cfg(unix)]
    fn copy_to(&mut self, path: &Path) -> io::Result<()> {
        let mut draft = crate::draft::Draft::new(path)?;
        io::Seek::rewind(&mut self.file)?;
        io::copy(&mut self.file, &mut draft.file)?;
        draft.publish(false)
    }
}
