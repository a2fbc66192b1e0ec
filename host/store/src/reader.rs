//! Reading a file that a host may be writing, or may start to write at any moment.
//!
//! A transaction keeps the host from reusing any page, so none is left open between two reads.

use std::cell::RefCell;
use std::fs::File;
use std::ops::{Bound, Range, RangeInclusive};
use std::path::Path;

use redb::backends::FileBackend;
use redb::{
    Builder, DatabaseError, Key, ReadOnlyTable, ReadTransaction, ReadableDatabase, ReadableTable,
    TableError,
};
use serde::de::DeserializeOwned;

use crate::disk::SimDisk;
use crate::error::{Cause, guarded, unreadable};
use crate::format::{self, Table};
use crate::header::Header;
use crate::overlay::Overlay;

/// How often a file is opened again because a host has started on it meanwhile.
const TRIES: usize = 100;

/// What one transaction of a scan copies.
const BATCH_BYTES: usize = 256 << 10;

pub(crate) struct Reader(RefCell<Opened>);

struct Opened {
    database: Box<dyn ReadableDatabase + Send>,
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
fn repair(
    file: &File,
    header: &Header,
    swap: bool,
) -> Result<Box<dyn ReadableDatabase + Send>, Cause> {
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

    /// The first or the last entry in a range.
    pub(crate) fn entry<K: Number>(
        &self,
        table: Table<K>,
        keys: RangeInclusive<K>,
        is_last: bool,
    ) -> Result<Option<(K, Vec<u8>)>, Cause> {
        self.read(|transaction| {
            let Some(table) = optional(transaction, table)? else { return Ok(None) };
            let mut range = table.range(keys.clone()).map_err(unreadable)?;
            let found = if is_last { range.next_back() } else { range.next() };
            let found = found.transpose().map_err(unreadable)?;
            Ok(found.map(|(key, value)| (key.value(), value.value().to_vec())))
        })
    }

    /// Gives `visit` each entry from a key on, for as long as it returns true. They are read a few
    /// at a time.
    pub(crate) fn scan<K: Number>(
        &self,
        table: Table<K>,
        from: K,
        visit: impl FnMut(K, &[u8]) -> Result<bool, Cause>,
    ) -> Result<(), Cause> {
        self.scan_up_to(table, from, Bound::Unbounded, visit)
    }

    /// The same for all in a range. Gives their number.
    pub(crate) fn each_in<K: Number>(
        &self,
        table: Table<K>,
        keys: Range<K>,
        mut visit: impl FnMut(K, &[u8]) -> Result<(), Cause>,
    ) -> Result<u64, Cause> {
        let mut count = 0;
        self.scan_up_to(table, keys.start, Bound::Excluded(keys.end), |key, value| {
            count += 1;
            visit(key, value).map(|()| true)
        })?;
        Ok(count)
    }

    pub(crate) fn has<K: Number>(&self, table: Table<K>, key: K) -> Result<bool, Cause> {
        Ok(self.entry(table, key..=key, false)?.is_some())
    }

    fn scan_up_to<K: Number>(
        &self,
        table: Table<K>,
        from: K,
        end: Bound<K>,
        mut visit: impl FnMut(K, &[u8]) -> Result<bool, Cause>,
    ) -> Result<(), Cause> {
        let mut start = Bound::Included(from);
        loop {
            let batch = self.read(|transaction| {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                let Some(table) = optional(transaction, table)? else { return Ok(batch) };
                for entry in table.range((start, end)).map_err(unreadable)? {
                    let (key, value) = entry.map_err(unreadable)?;
                    batch.push((key.value(), value.value().to_vec()));
                    bytes += value.value().len() + 1024;
                    if bytes > BATCH_BYTES {
                        break;
                    }
                }
                Ok(batch)
            })?;
            let Some((last, _)) = batch.last() else { return Ok(()) };
            start = Bound::Excluded(*last);
            for (key, value) in batch {
                if !visit(key, &value)? {
                    return Ok(());
                }
            }
        }
    }
}

/// A key that is an integer.
pub(crate) trait Number: for<'a> Key<SelfType<'a> = Self> + Copy + 'static {}
impl Number for u64 {}
impl Number for u128 {}

/// A table that a file need not have.
pub(crate) fn optional<K: Key + 'static>(
    transaction: &ReadTransaction,
    table: Table<K>,
) -> Result<Option<ReadOnlyTable<K, &'static [u8]>>, Cause> {
    match transaction.open_table(table) {
        Err(TableError::TableDoesNotExist(_)) => Ok(None),
        table => table.map(Some).map_err(unreadable),
    }
}

/// All of such a table in a range, decoded.
pub(crate) fn records<K: Number, T: DeserializeOwned>(
    transaction: &ReadTransaction,
    table: Table<K>,
    keys: RangeInclusive<K>,
) -> Result<Vec<(K, T)>, Cause> {
    let Some(table) = optional(transaction, table)? else { return Ok(Vec::new()) };
    let records = table.range(keys).map_err(unreadable)?.map(|entry| {
        let (key, bytes) = entry.map_err(unreadable)?;
        Ok((key.value(), format::decode(bytes.value())?))
    });
    records.collect()
}
