//! A file that appears whole or not at all. It has no name while it is written, so however the
//! process ends, nothing is left behind.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

pub(crate) struct Draft {
    pub(crate) file: File,
    place: PathBuf,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."))
}

impl Draft {
    /// Only its owner can read it. A link at `path` is followed, not replaced.
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        let place = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        folder_of(&place).metadata()?;
        let file = tempfile::tempfile_in(folder_of(&place))?;
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        Ok(Self { file, place })
    }

    /// Puts it in place. A file that is there is replaced only if it is empty or `replace` is set.
    pub(crate) fn publish(mut self, replace: bool) -> io::Result<()> {
        self.file.sync_all()?;
        let is_vacant =
            replace || self.place.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
        if is_vacant || self.link(&self.place).is_err() {
            let (named, place) = (self.named()?, &self.place);
            let placed =
                if is_vacant { named.persist(place) } else { named.persist_noclobber(place) };
            placed.map_err(|refusal| refusal.error)?;
        }
        // The new name is safe from a power cut only once its folder is synced.
        #[cfg(unix)]
        File::open(folder_of(&self.place))?.sync_all()?;
        Ok(())
    }

    /// Gives it a passing name, by a copy where it cannot be linked.
    fn named(&mut self) -> io::Result<TempPath> {
        let (mut names, folder) = (Builder::new(), folder_of(&self.place));
        names.prefix(".mordant-");
        if let Ok(link) = names.make_in(folder, |path| self.link(path)) {
            return Ok(link.into_temp_path());
        }
        let mut copy = names.tempfile_in(folder)?;
        self.file.rewind()?;
        io::copy(&mut self.file, copy.as_file_mut())?;
        copy.as_file().sync_all()?;
        Ok(copy.into_temp_path())
    }

    #[cfg(target_os = "linux")]
    fn link(&self, path: &Path) -> io::Result<()> {
        use rustix::fs::{AtFlags, CWD, linkat};
        let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.file));
        Ok(linkat(CWD, own, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn link(&self, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
