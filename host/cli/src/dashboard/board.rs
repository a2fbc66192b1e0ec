//! What the tick's thread shares with the one that serves the dashboard.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::stats::Stats;

/// A host is unhealthy when it has run no tick for this long. The slowest rate is one a second.
const STALL: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub(super) struct Published {
    pub(super) stats: Arc<Stats>,
    /// Since the start.
    pub(super) last_tick: Option<Duration>,
}

#[derive(Clone)]
pub(super) struct Board {
    pub(super) start: Instant,
    published: Arc<Mutex<Published>>,
}

impl Board {
    pub(super) fn new() -> Self {
        Self { start: Instant::now(), published: Arc::default() }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Published> {
        self.published.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The last figures, with what the tick's thread cannot say when it is stuck.
    pub(super) fn stats(&self) -> Stats {
        let (Published { stats, last_tick }, now) = (self.lock().clone(), self.start.elapsed());
        let (mut stats, last) = (Stats::clone(&stats), last_tick.unwrap_or_default());
        stats.uptime_s = now.as_millis() as f64 / 1000.0;
        stats.healthy = last_tick.is_some() && now - last < STALL;
        if !stats.healthy {
            stats.problems.insert(0, format!("No tick for {} s", (now - last).as_secs()));
            stats.freezes_s.push_back([last.as_secs_f64(), stats.uptime_s]);
        }
        stats
    }
}
