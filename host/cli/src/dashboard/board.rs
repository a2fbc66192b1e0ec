//! What the tick's thread shares with the one that serves the dashboard.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::picture::Overview;
use super::stats::Stats;

/// The map is copied only while somebody has asked for it this lately.
pub(super) const ATTENTION: Duration = Duration::from_secs(10);

/// A host is unhealthy when it has run no tick for this long. The slowest rate is one a second.
const STALL: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub(super) struct Published {
    pub(super) stats: Arc<Stats>,
    pub(super) overview: Option<Arc<Overview>>,
    pub(super) overview_until: Option<Instant>,
    pub(super) last_tick: Option<Instant>,
}

#[derive(Clone, Default)]
pub(super) struct Board(Arc<Mutex<Published>>);

impl Board {
    pub(super) fn lock(&self) -> MutexGuard<'_, Published> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_healthy(&self) -> bool {
        self.lock().last_tick.is_some_and(|last| last.elapsed() < STALL)
    }
}
