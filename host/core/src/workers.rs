//! The threads that share a tick. No result depends on how many there are, or on which does what.

use std::sync::{Mutex, OnceLock, PoisonError};

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use tracing::warn;

/// More than the deepest script takes, so that none has to be given a stack of its own.
const STACK_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(crate) struct Workers {
    /// With the caller's.
    threads: usize,
    /// Started when there is first enough to share.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), pool: OnceLock::new() }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// Does each job, on this thread alone unless they `are_shared`. Each thread has one of `scratch`.
    #[inline]
    pub(crate) fn for_each<S: Default + Send, J>(
        &self,
        are_shared: bool,
        scratch: &mut Vec<S>,
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(&mut S, J) + Sync,
    ) {
        let threads = if are_shared { self.threads.min(jobs.size_hint().0).max(1) } else { 1 };
        scratch.resize_with(scratch.len().max(threads), S::default);
        let (own, others) = scratch[..threads].split_first_mut().expect("there is this thread");
        let Some(pool) = (threads > 1).then(|| self.pool()).flatten() else {
            return jobs.for_each(|job| work(own, job));
        };
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = |scratch: &mut S| std::iter::from_fn(next).for_each(|job| work(scratch, job));
        pool.in_place_scope(|scope| {
            others.iter_mut().for_each(|scratch| scope.spawn(|_| drain(scratch)));
            drain(own);
        });
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let builder =
                ThreadPoolBuilder::new().num_threads(self.threads - 1).stack_size(STACK_BYTES);
            let pool = builder.thread_name(|number| format!("worker-{number}")).build();
            pool.inspect_err(|why| warn!("ticks run on one thread, as no other starts: {why}")).ok()
        };
        self.pool.get_or_init(start).as_ref()
    }
}
