//! Two links that are joined to each other, for peers.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mordant_protocol::{DEFAULT_QUEUE_BYTES, Link};

/// What waits for each end, and whether a queue has overflowed.
type Queues = ([Vec<u8>; 2], bool);

/// One end of a [`pair`]. Dropping it ends the connection.
#[derive(Debug)]
pub struct PairedLink {
    queues: Arc<Mutex<Queues>>,
    end: usize,
}

/// What one end writes, the other reads.
pub fn pair() -> [PairedLink; 2] {
    let queues = Arc::<Mutex<Queues>>::default();
    [0, 1].map(|end| PairedLink { queues: queues.clone(), end })
}

impl PairedLink {
    fn lock(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link for PairedLink {
    fn write(&mut self, bytes: &[u8]) {
        let (queues, is_broken) = &mut *self.lock();
        *is_broken |= queues[1 - self.end].len() + bytes.len() > DEFAULT_QUEUE_BYTES;
        if !*is_broken {
            queues[1 - self.end].extend(bytes);
        }
    }

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool {
        let is_open = Arc::strong_count(&self.queues) == 2 && !self.lock().1;
        let bytes = std::mem::take(&mut self.lock().0[self.end]);
        if !bytes.is_empty() {
            take(&bytes);
        }
        is_open
    }
}
