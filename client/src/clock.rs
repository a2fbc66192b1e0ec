//! The round trip, and what time it is at the host.

use std::collections::VecDeque;

use mordant_sim::Tick;

const HEARTBEAT_MS: u64 = 1000;

/// A heartbeat that is not answered in this time was one too many for its tick.
const LOST_MS: u64 = 10_000;

/// The round trips that are remembered.
const SAMPLES: usize = 5;

/// Updates are late by chance, and never early. So one that is late moves the clock back by only this
/// part of that.
const DRIFT: f64 = 1.0 / 16.0;

#[derive(Debug, Default)]
pub(crate) struct Clock {
    now_ms: Option<u64>,
    /// When the heartbeat that is being timed was sent, and how many are unanswered.
    sent_ms: Option<u64>,
    unanswered: u32,
    round_trips_ms: VecDeque<u64>,
    /// The tick whose update would arrive now, if nothing held it up.
    arriving: Option<f64>,
    pub(crate) host_tick: Option<f64>,
    /// Ticks in a millisecond.
    rate: f64,
}

impl Clock {
    /// `tick_rate` is 0 while the match is paused. Says whether a heartbeat is due.
    pub(crate) fn advance(&mut self, now_ms: u64, tick_rate: u16) -> bool {
        let elapsed_ms = now_ms - self.now_ms.replace(now_ms).unwrap_or(now_ms);
        self.rate = f64::from(tick_rate) / 1000.0;
        self.arriving = self.arriving.map(|tick| tick + elapsed_ms as f64 * self.rate);
        self.estimate();
        let since_ms = self.sent_ms.map_or(u64::MAX, |sent_ms| now_ms - sent_ms);
        if since_ms >= LOST_MS && self.sent_ms.is_some() {
            self.unanswered = 0;
        }
        since_ms >= HEARTBEAT_MS && self.unanswered == 0
    }

    /// It waits, and does not run back.
    fn estimate(&mut self) {
        let one_way_ms = self.round_trips_ms.iter().min().map_or(0.0, |ms| *ms as f64 / 2.0);
        let tick = self.arriving.map(|tick| tick + one_way_ms * self.rate);
        self.host_tick = tick.map(|tick| tick.max(self.host_tick.unwrap_or(tick)));
    }

    pub(crate) fn handle_tick(&mut self, tick: Tick) {
        let tick = tick.0 as f64;
        let late = self.arriving.map_or(0.0, |it| it - tick).max(0.0);
        // The host has stalled for a second, and will not make that up.
        if late > 1000.0 * self.rate {
            self.forget_ticks();
        }
        let kept = if self.arriving.is_some() { late * (1.0 - DRIFT) } else { 0.0 };
        self.arriving = self.now_ms.and(Some(tick + kept));
        self.estimate();
    }

    /// Another room counts its own.
    pub(crate) fn forget_ticks(&mut self) {
        (self.arriving, self.host_tick) = (None, None);
    }

    pub(crate) fn handle_heartbeat_sent(&mut self) {
        if self.unanswered == 0 {
            self.sent_ms = self.now_ms;
        }
        self.unanswered = self.unanswered.saturating_add(1);
    }

    /// Of several that were under way, the last answer counts.
    pub(crate) fn handle_heartbeat_answered(&mut self) {
        let times = self.now_ms.zip(self.sent_ms).filter(|_| self.unanswered == 1);
        self.unanswered = self.unanswered.saturating_sub(1);
        self.round_trips_ms.extend(times.map(|(now_ms, sent_ms)| now_ms - sent_ms));
        self.round_trips_ms.drain(..self.round_trips_ms.len().saturating_sub(SAMPLES));
    }

    pub(crate) fn round_trip_ms(&self) -> Option<u64> {
        let mut sorted = Vec::from(self.round_trips_ms.clone());
        sorted.sort_unstable();
        sorted.get(sorted.len() / 2).copied()
    }
}
