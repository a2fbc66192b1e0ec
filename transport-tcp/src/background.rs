//! The threads that run handshakes, and send the last bytes of closed connections. All ports share
//! them, and none is started before it is needed.

use std::sync::{Mutex, PoisonError};

use smol::lock::Semaphore;
use smol::{Executor, Task};

static EXECUTOR: Executor<'static> = Executor::new();

/// A turn for each thread, for work that takes milliseconds.
pub(crate) static TURNS: Semaphore = Semaphore::new(0);

/// Runs a task, with at least so many `threads` for all.
pub(crate) fn spawn<T: Send + 'static>(
    threads: usize,
    task: impl Future<Output = T> + Send + 'static,
) -> Task<T> {
    static STARTED: Mutex<usize> = Mutex::new(0);
    let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    while *started < threads {
        let thread = std::thread::Builder::new().name(format!("handshakes-{started}"));
        let run = || async_io::block_on(EXECUTOR.run(std::future::pending::<()>()));
        if let Err(error) = thread.spawn(run) {
            tracing::warn!("cannot start a thread for handshakes: {error}");
            break;
        }
        *started += 1;
        TURNS.add_permits(1);
    }
    EXECUTOR.spawn(task)
}
