//! A disk in memory, with the faults of a real one.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mordant_sim::Random;
use redb::{BackendError, Builder, Database, DatabaseError, StorageBackend};

/// A disk writes this much whole, or not at all.
const SECTOR_BYTES: usize = 512;

/// One file on a simulated disk. Its clones are the same file.
#[derive(Clone, Debug, Default)]
pub struct SimDisk(Arc<Mutex<Platter>>);

#[derive(Debug, Default)]
struct Platter {
    /// What a read gets.
    bytes: Vec<u8>,
    /// Each write since the last sync, with its offset, and what was there before.
    unsynced: Vec<(usize, Vec<u8>, Vec<u8>)>,
    /// Writes and syncs until it dies.
    life: Option<u64>,
    capacity: Option<usize>,
}

impl Platter {
    fn wear(&mut self) -> io::Result<()> {
        if let Some(life) = &mut self.life {
            *life = life.checked_sub(1).ok_or_else(|| io::Error::other("the disk has failed"))?;
        }
        Ok(())
    }
}

impl SimDisk {
    pub(super) const NAME: &str = "the simulated world file";

    pub(super) fn open(self) -> Result<Database, DatabaseError> {
        Builder::new().set_cache_size(1 << 20).create_with_backend(self)
    }

    fn lock(&self) -> MutexGuard<'_, Platter> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A disk that holds these bytes.
    pub fn holding(bytes: Vec<u8>) -> Self {
        Self(Arc::new(Mutex::new(Platter { bytes, ..Platter::default() })))
    }

    /// The file, as a process that starts now would read it.
    pub fn bytes(&self) -> Vec<u8> {
        self.lock().bytes.clone()
    }

    /// After so many more writes and syncs, each fails.
    pub fn fail_after(&self, operations: u64) {
        self.lock().life = Some(operations);
    }

    /// From now on the file cannot grow.
    pub fn fill_up(&self) {
        let mut platter = self.lock();
        platter.capacity = Some(platter.bytes.len());
    }

    /// Takes back [`fail_after`](Self::fail_after) and [`fill_up`](Self::fill_up).
    pub fn mend(&self) {
        let mut platter = self.lock();
        (platter.life, platter.capacity) = (None, None);
    }

    /// Cuts the power, so that this disk takes no more. Gives the disk that comes up, on which
    /// each write since the last sync is whole, lost or torn; and how many were not whole.
    pub fn cut_power(&self, random: &mut Random) -> (Self, usize) {
        let mut platter = self.lock();
        platter.life = Some(0);
        let (mut bytes, mut harmed) = (platter.bytes.clone(), 0);
        let mut put = |offset: usize, data: &[u8]| {
            let room = bytes.iter_mut().skip(offset);
            room.zip(data).for_each(|(byte, new)| *byte = *new);
        };
        platter.unsynced.iter().rev().for_each(|(offset, _, old)| put(*offset, old));
        for (offset, new, _) in &platter.unsynced {
            let fate = random.below(3);
            harmed += usize::from(fate > 0);
            for (number, sector) in new.chunks(SECTOR_BYTES).enumerate() {
                if fate == 0 || fate == 1 && random.below(2) == 0 {
                    put(offset + number * SECTOR_BYTES, sector);
                }
            }
        }
        (Self::holding(bytes), harmed)
    }
}

fn past_the_end() -> BackendError {
    io::Error::from(io::ErrorKind::UnexpectedEof).into()
}

impl StorageBackend for SimDisk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.lock().bytes.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let (platter, start) = (self.lock(), offset as usize);
        out.copy_from_slice(platter.bytes.get(start..start + out.len()).ok_or_else(past_the_end)?);
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut platter = self.lock();
        platter.wear()?;
        if platter.capacity.is_some_and(|capacity| len as usize > capacity) {
            return Err(io::Error::from(io::ErrorKind::StorageFull).into());
        }
        platter.bytes.resize(len as usize, 0);
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        let mut platter = self.lock();
        platter.wear()?;
        platter.unsynced.clear();
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let (mut platter, start) = (self.lock(), offset as usize);
        platter.wear()?;
        let place = platter.bytes.get_mut(start..start + data.len()).ok_or_else(past_the_end)?;
        let old = place.to_vec();
        place.copy_from_slice(data);
        platter.unsynced.push((start, data.to_vec(), old));
        Ok(())
    }
}
