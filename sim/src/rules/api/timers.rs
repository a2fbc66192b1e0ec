//! Setting timers, and cancelling them.

use super::checks::{in_range, key};
use crate::model::limits::ID_END;
use crate::model::{PlayerId, Stored, Timer, TimerExtras, Value};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};
use crate::rules::daily::DAY_S;
use crate::store::TimerGroup;

impl Ctx {
    /// Gives its id. `data` is asked for once the wait is known to be good.
    pub(crate) fn set_timer(
        &mut self,
        player: Option<PlayerId>,
        (ms, repeats): (i64, bool),
        name: &str,
        data: impl FnOnce() -> Fallible<Value>,
    ) -> Fallible<u64> {
        player.map(|id| self.player(id)).transpose()?;
        // At most 49 days. Never due in the tick that sets it, so timers cannot keep a tick going.
        let wait_ms = in_range::<u32>("a timer's wait in ms", ms, 0..=u32::MAX.into())?.max(1);
        let (id, data) = (self.store.globals.next_timer, Stored::new(&data()?));
        self.make_room(key(name)?, None, data.size())?;
        if id >= ID_END {
            return Err("there are no timer ids left".into());
        }
        self.store.globals.next_timer += 1;
        let due_ms = self.store.globals.now_ms + u64::from(wait_ms);
        let every_ms = if repeats { wait_ms } else { 0 };
        let extras = TimerExtras { player, ..TimerExtras::default() };
        self.store
            .put_timer(id, Some(Timer { id, due_ms, every_ms, name: name.into(), data, extras }));
        Ok(id)
    }

    /// At a time of day, in a zone that is so many minutes ahead of UTC.
    pub(crate) fn set_daily_timer(
        &mut self,
        [hour, minute, offset]: [i64; 3],
        name: &str,
        data: Value,
    ) -> Fallible<u64> {
        let minutes = 60 * in_range::<i64>("an hour", hour, 0..=23)?
            + in_range::<i64>("a minute", minute, 0..=59)?
            - in_range::<i64>("an offset from UTC in minutes", offset, -14 * 60..=14 * 60)?;
        let id = self.set_timer(None, (DAY_S as i64 * 1000, true), name, || Ok(data))?;
        self.aim_daily_timer(id, (60 * minutes).rem_euclid(DAY_S as i64) as u64, false);
        Ok(id)
    }

    /// Says whether there is such a timer.
    pub(crate) fn tag_timer(&mut self, id: u64, tag: &str) -> Fallible<bool> {
        let Some(mut timer) = self.store.timer(id).cloned() else { return Ok(false) };
        budget::pay(timer.data.size() / 8)?;
        self.make_room(key(tag)?, None, 0)?;
        timer.extras.tag = Some(tag.into());
        self.store.put_timer(id, Some(timer));
        Ok(true)
    }

    /// Says whether there was one.
    pub(crate) fn cancel_timer(&mut self, id: u64) -> Fallible<bool> {
        let size = self.store.timer(id).map(|timer| timer.data.size());
        self.remove_timer(id);
        budget::pay(size.unwrap_or(0) / 16).map(|()| size.is_some())
    }

    /// Cancels those of a group, or those of them with a name. Gives how many there were.
    pub(crate) fn cancel_timers(&mut self, group: TimerGroup, name: Option<&str>) -> Fallible<i64> {
        let mut ids = Vec::new();
        for timer in self.store.timers_of(group) {
            budget::pay(1)?;
            ids.extend(name.is_none_or(|name| *name == *timer.name).then_some(timer.id));
        }
        budget::pay(8 * ids.len())?;
        ids.into_iter().map(|id| self.cancel_timer(id).map(i64::from)).sum()
    }
}
