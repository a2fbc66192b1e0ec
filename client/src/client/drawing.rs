//! What an engine draws from: events, and the time.

use super::{Client, Status, Steering};
use crate::event::Event;

impl Client {
    /// Takes the oldest change to its view. Take them all in each frame. If too many go unread they
    /// are dropped, and the next is a [`Event::Reset`]. Version 1 has only those of others' moves.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.view.poll_event()
    }

    /// Gives it the time, on any clock that does not run back. Call it in each frame, before
    /// [`receive`](Self::receive): units then [glide](crate::View::place), and it times the
    /// connection with a heartbeat each second.
    pub fn set_time(&mut self, now_ms: u64) {
        self.view.set_time(now_ms);
        let tick_rate =
            if self.view.waiting_for.is_some() { 0 } else { self.view.settings.tick_rate };
        let is_due = self.clock.advance(self.view.now_ms.unwrap_or(now_ms), tick_rate);
        if is_due && self.status == Status::Playing {
            self.heartbeat();
        }
    }

    /// How long an answer takes, with its wait for the host's next tick: the median of the last five.
    pub fn round_trip_ms(&self) -> Option<u64> {
        self.clock.round_trip_ms()
    }

    /// The tick that the host is at now, and how far into it. It runs on while nothing arrives, and
    /// runs back only in another room, or after the host has stalled for a second. Version 1 has none.
    pub fn host_tick(&self) -> Option<f64> {
        self.clock.host_tick
    }

    #[inline]
    pub(super) fn show_prediction(&mut self) {
        if let Steering::Numbered(prediction) = &self.steering {
            let me = self.view.is_drawn().then(|| prediction.replay(&self.view)).flatten();
            self.view.predict(me.as_ref());
        }
    }
}
