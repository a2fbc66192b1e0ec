//! What the log says of work that is late, or parked.

use std::time::{Duration, Instant};

use mordant_core::Counts;
use mordant_runtime::Host;
use mordant_sim::Backlog;
use tracing::{info, warn};

/// How often the world is asked, and how often the log says that it is still behind.
const SAMPLE: Duration = Duration::from_secs(1);
const REPEAT: Duration = Duration::from_secs(10);

/// Work that has waited for less is a burst, which players hardly notice.
const LATE_MS: u64 = 250;

pub(super) fn describe(
    Backlog { waiting, late_ms, parked, .. }: Backlog,
    counts: Counts,
) -> String {
    format!(
        "{waiting} commands and hooks wait, for up to {late_ms} ms; {} lines of chat wait, for up to {} \
         ticks; {parked} failed hooks are parked",
        counts.waiting_chat, counts.chat_late_ticks
    )
}

#[derive(Default)]
pub(super) struct BacklogLog {
    sampled: Option<Instant>,
    /// While work is late: when the log last said so.
    warned: Option<Instant>,
    parked: usize,
}

impl BacklogLog {
    /// Call it after each tick.
    pub(super) fn update(&mut self, host: &Host) {
        if self.sampled.is_some_and(|last| last.elapsed() < SAMPLE) {
            return;
        }
        self.sampled = Some(Instant::now());
        let (backlog, counts) = (host.core().backlog(), host.counts());
        let chat_ms = counts.chat_late_ticks * 1000 / u64::from(host.world().settings().tick_rate);
        let is_late = backlog.late_ms.max(chat_ms) >= LATE_MS;
        if self.warned.is_some_and(|last| last.elapsed() < REPEAT) {
            return;
        }
        let has_parked_more = backlog.parked > std::mem::replace(&mut self.parked, backlog.parked);
        let was_behind = self.warned.take().is_some();
        if is_late {
            warn!("work is late: {}", describe(backlog, counts));
        } else if has_parked_more {
            warn!("{} failed hooks are parked: they run again after a reload", backlog.parked);
        } else if was_behind && backlog.parked == 0 {
            info!("no work is late or parked any more");
        }
        self.warned = (is_late || has_parked_more).then(Instant::now);
    }
}
