//! What a game keeps: data on the world, players, units and tiles, and timers.

use super::checks::{in_range, key};
use crate::model::limits::ID_END;
use crate::model::{Holder, Timer, Value};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};

impl Ctx {
    /// Fails if `script.data_bytes` does not allow a record to go from one value to another.
    pub(super) fn make_room(&self, name: &str, old: Option<&Value>, new: &Value) -> Fallible<()> {
        if self.store.has_room_for(name, old, new) {
            return Ok(());
        }
        let most = self.store.settings().data_bytes;
        Err(format!("the script's data would pass {most} bytes (script.data_bytes)"))
    }

    /// [`Value::Nothing`] removes it. The holder must exist.
    pub(crate) fn set_data(&mut self, holder: Holder, name: &str, value: Value) -> Fallible<()> {
        let new = Some(value).filter(|value| *value != Value::Nothing);
        let old = self.store.value(holder, key(name)?);
        budget::pay(old.map_or(0, Value::size) / 16)?;
        if old != new.as_ref() {
            new.iter().try_for_each(|new| self.make_room(name, old, new))?;
            self.store.put_value(holder, name.into(), new);
        }
        Ok(())
    }

    /// Gives its id. `data` is asked for once the wait is known to be good.
    pub(crate) fn set_timer(
        &mut self,
        ms: i64,
        repeats: bool,
        name: &str,
        data: impl FnOnce() -> Fallible<Value>,
    ) -> Fallible<u64> {
        // At most 49 days. Never due in the tick that sets it, so timers cannot keep a tick going.
        let wait_ms = in_range::<u32>("a timer's wait in ms", ms, 0..=u32::MAX.into())?.max(1);
        let (id, data) = (self.store.globals.next_timer, data()?);
        self.make_room(key(name)?, None, &data)?;
        if id >= ID_END {
            return Err("there are no timer ids left".into());
        }
        self.store.globals.next_timer += 1;
        let due_ms = self.store.globals.now_ms + u64::from(wait_ms);
        let every_ms = if repeats { wait_ms } else { 0 };
        self.store.put_timer(id, Some(Timer { id, due_ms, every_ms, name: name.into(), data }));
        Ok(id)
    }

    /// Says whether there was one.
    pub(crate) fn cancel_timer(&mut self, id: u64) -> Fallible<bool> {
        let size = self.store.timer(id).map(|timer| timer.data.size());
        self.store.put_timer(id, None);
        budget::pay(size.unwrap_or(0) / 16).map(|()| size.is_some())
    }
}
