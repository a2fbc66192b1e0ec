//! Timers that follow the time of day, which goes on while a world is stopped.

use super::ctx::Ctx;
use crate::model::limits::ID_END;
use crate::store::TimerGroup;

pub(super) const DAY_S: u64 = 86_400;

impl Ctx {
    /// Has a timer be due at the next Unix time that is whole days from `at_s`. If `at_s` has passed and
    /// it `makes_up`, it is due now.
    pub(super) fn aim_daily_timer(&mut self, id: u64, at_s: u64, makes_up: bool) {
        let Some(mut timer) = self.store.timer(id).cloned() else { return };
        let (globals, now_s) = (&self.store.globals, self.store.globals.unix_time_s());
        // A clock that is put back a little does not bring the same day round again.
        let is_kept = makes_up && at_s <= now_s + 2 * DAY_S;
        let at_s =
            if is_kept { at_s } else { now_s + DAY_S - (now_s + DAY_S - at_s % DAY_S) % DAY_S };
        let due_ms = globals.utc_at_ms + at_s.saturating_sub(globals.utc_s) * 1000;
        (timer.due_ms, timer.extras.daily_at_s) =
            (due_ms.clamp(globals.now_ms, ID_END), Some(at_s.min(ID_END)));
        self.store.put_timer(id, Some(timer));
    }

    /// After the time of day is set. A timer whose time has passed meanwhile runs once, unless the
    /// world had not known the time before.
    pub(super) fn follow_the_clock(&mut self, was_known: bool) {
        let daily = self
            .store
            .timers_of(TimerGroup::Daily)
            .filter_map(|it| Some((it.id, it.extras.daily_at_s?)));
        for (id, at_s) in daily.collect::<Vec<_>>() {
            self.aim_daily_timer(id, at_s, was_known);
        }
    }
}
