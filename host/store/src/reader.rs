//! Reading a file that a host may be writing, or may start to write at any moment.
//!
//! A transaction keeps the host from reusing any page, so none is left open between two reads.

use std::cell::RefCell;
use std::fs::File;
use std::path::Path;

use redb::backends::FileBackend;
use redb::{Builder, DatabaseError, ReadTransaction, ReadableDatabase};

use crate::disk::SimDisk;
use crate::error::{Cause, guarded, unreadable};
use crate::format;
use crate::header::Header;
use crate::overlay::Overlay;

/// How often a file is opened again because a host has started on it meanwhile.
const TRIES: usize = 100;

pub(crate) struct Reader(RefCell<Opened>);

struct Opened {
    database: Box<dyn ReadableDatabase>,
    /// A file that a crash left is read with no lock, so a host that starts on it does not know of us.
    unlocked: Option<Unlocked>,
}

struct Unlocked {
    file: File,
    /// As it was before anything else was read.
    header: Header,
    is_swapped: bool,
}

fn backend(file: &File) -> Result<FileBackend, Cause> {
    file.try_clone().map(FileBackend::new).map_err(unreadable)
}

fn header_of(file: &File) -> Result<Header, Cause> {
    Header::read(&backend(file)?).map_err(|_| Cause::Damaged("it is cut short".into()))
}

/// Repairs a file in memory, from the commit that counts or else from the other.
fn repair(file: &File, header: &Header, swap: bool) -> Result<Box<dyn ReadableDatabase>, Cause> {
    let overlay =
        Overlay::new(backend(file)?, header.clone())
            .and_then(|overlay| {
                if swap { header.swap_slots(&overlay).map(|()| overlay) } else { Ok(overlay) }
            })
            .map_err(|error| unreadable(std::io::Error::other(error)))?;
    let mut builder = Builder::new();
    builder.set_cache_size(0).set_check_integrity_on_open(true);
    guarded(|| Ok(Box::new(builder.create_with_backend(overlay).map_err(unreadable)?) as _))
}

impl Opened {
    fn new(file: File) -> Result<Self, Cause> {
        for _ in 0..TRIES {
            let header = header_of(&file);
            if !header.as_ref().is_ok_and(|it| it.is_closed() && it.hides_a_commit()) {
                let shared = backend(&file)?;
                match guarded(|| Ok(format::builder().open_read_only_with_backend(shared)))? {
                    Ok(database) => {
                        return Ok(Self { database: Box::new(database), unlocked: None });
                    }
                    Err(DatabaseError::RepairAborted) => {}
                    Err(error) => return Err(unreadable(error)),
                }
            }
            let header = header?;
            let newer =
                header.hides_a_commit().then(|| repair(&file, &header, true).ok()).flatten();
            let is_swapped = newer.is_some();
            let database = newer.map_or_else(|| repair(&file, &header, false), Ok);
            if header_of(&file)? == header {
                let unlocked = Some(Unlocked { file, header, is_swapped });
                return Ok(Self { database: database?, unlocked });
            }
        }
        Err(Cause::InUse)
    }

    /// The file, if it has been written to behind our back.
    fn outdated(&self) -> Result<Option<File>, Cause> {
        match &self.unlocked {
            Some(Unlocked { file, header, .. }) if header_of(file)? != *header => {
                file.try_clone().map(Some).map_err(unreadable)
            }
            _ => Ok(None),
        }
    }
}

impl Reader {
    /// Opens a file, and checks every page of it.
    pub(crate) fn open(path: &Path) -> Result<Self, Cause> {
        Ok(Self(Opened::new(File::open(path).map_err(unreadable)?)?.into()))
    }

    /// Opens a copy of a simulated disk.
    pub(crate) fn on(disk: &SimDisk) -> Result<Self, Cause> {
        let database = SimDisk::holding(disk.bytes()).open().map_err(unreadable)?;
        Ok(Self(Opened { database: Box::new(database), unlocked: None }.into()))
    }

    /// The header, if the commit that is being read is not the one that it names.
    pub(crate) fn wrong_header(&self) -> Option<Header> {
        let opened = self.0.borrow();
        opened.unlocked.as_ref().filter(|it| it.is_swapped).map(|it| it.header.clone())
    }

    /// Runs `work` in a transaction. It should only copy bytes, and may be run again.
    pub(crate) fn read<T>(
        &self,
        work: impl Fn(&ReadTransaction) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let opened = &mut *self.0.borrow_mut();
        for _ in 0..TRIES {
            if let Some(file) = opened.outdated()? {
                *opened = Opened::new(file)?;
            }
            let result = guarded(|| work(&opened.database.begin_read().map_err(unreadable)?));
            if opened.outdated()?.is_none() {
                return result;
            }
        }
        Err(Cause::InUse)
    }
}
