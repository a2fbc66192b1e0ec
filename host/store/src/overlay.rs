//! A file that takes writes in memory alone. redb must repair a file that a crash left behind
//! before it can read it, and reading must not change the file.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use crate::header::Header;

const PAGE_BYTES: u64 = 4096;

#[derive(Debug)]
pub(super) struct Overlay(Mutex<Pages>);

#[derive(Debug)]
struct Pages {
    file: FileBackend,
    /// Once the file has another, a host is writing to it, and no more is read.
    header: Header,
    /// How much of the file still shows through.
    file_len: u64,
    len: u64,
    written: BTreeMap<u64, Vec<u8>>,
}

impl Overlay {
    pub(super) fn new(file: FileBackend, header: Header) -> Result<Self, BackendError> {
        let len = file.len()?;
        Ok(Self(Mutex::new(Pages { file, header, file_len: len, len, written: BTreeMap::new() })))
    }

    fn lock(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pages {
    fn read(&mut self, page: u64) -> Result<Vec<u8>, BackendError> {
        if let Some(bytes) = self.written.get(&page) {
            return Ok(bytes.clone());
        }
        let mut bytes = vec![0; PAGE_BYTES as usize];
        let from_file = self.file_len.saturating_sub(page * PAGE_BYTES).min(PAGE_BYTES);
        self.file.read(page * PAGE_BYTES, &mut bytes[..from_file as usize])?;
        if Header::read(&self.file)? != self.header {
            return Err(io::Error::other("a host has started on it").into());
        }
        Ok(bytes)
    }

    fn write(&mut self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        for (page, in_page, in_data) in pieces(offset, data.len()) {
            let mut bytes = self.read(page)?;
            bytes[in_page..][..in_data.len()].copy_from_slice(&data[in_data]);
            self.written.insert(page, bytes);
        }
        Ok(())
    }
}

/// Each page that a span touches, with where the piece starts in it and lies in the span.
fn pieces(offset: u64, len: usize) -> impl Iterator<Item = (u64, usize, std::ops::Range<usize>)> {
    let end = offset + len as u64;
    (offset / PAGE_BYTES..end.div_ceil(PAGE_BYTES)).map(move |page| {
        let (from, to) = (offset.max(page * PAGE_BYTES), end.min((page + 1) * PAGE_BYTES));
        (page, (from % PAGE_BYTES) as usize, (from - offset) as usize..(to - offset) as usize)
    })
}

impl StorageBackend for Overlay {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.lock().len)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let mut pages = self.lock();
        if offset.saturating_add(out.len() as u64) > pages.len {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        for (page, in_page, in_out) in pieces(offset, out.len()) {
            out[in_out.clone()].copy_from_slice(&pages.read(page)?[in_page..][..in_out.len()]);
        }
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut pages = self.lock();
        if len < pages.len {
            // What is cut off must read as zeros if the file grows again.
            pages.written.split_off(&len.div_ceil(PAGE_BYTES));
            pages.write(len, &vec![0; (len.next_multiple_of(PAGE_BYTES) - len) as usize])?;
            pages.file_len = pages.file_len.min(len);
        }
        pages.len = len;
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.lock().write(offset, data)
    }
}
