//! Draining: the host takes no new rooms, lets its matches finish, and exits.

use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::server::Server;

/// How long the last scores get to reach a cluster's directory.
const SCORES_TIME: Duration = Duration::from_secs(20);

impl Server {
    /// It lasts at most so many milliseconds, if any are given. A second order can only shorten it.
    pub(super) fn begin_drain(&mut self, ms: Option<u64>) -> String {
        self.host.core_mut().drain();
        let end = ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
        let drain = self.drain.get_or_insert_default();
        drain.end = drain.end.into_iter().chain(end).min();
        let count = self.host.core().rooms_in_play();
        let text =
            format!("draining: it opens no more rooms, and exits once {count} in play have ended");
        info!("{text}");
        text
    }

    /// Call it after each tick.
    pub(super) fn is_drained(&mut self) -> bool {
        let (Some(drain), core) = (&mut self.drain, self.host.core()) else { return false };
        let count = core.rooms_in_play();
        if drain.end.is_some_and(|end| end <= Instant::now()) && count > 0 {
            warn!("the time for draining is up, with {count} rooms in play");
            return true;
        }
        drain.quiet_since = drain.quiet_since.or(Some(Instant::now())).filter(|_| count == 0);
        drain
            .quiet_since
            .is_some_and(|it| !core.has_unposted_scores() || it.elapsed() >= SCORES_TIME)
    }
}
