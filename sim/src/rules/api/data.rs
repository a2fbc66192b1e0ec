//! What a game keeps: data on the world, players, units and tiles.

use super::checks::key;
use crate::model::limits::{VALUE_BYTES, VALUE_DEPTH};
use crate::model::{Build, Entry, Holder, Stored, Table, Value};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};

impl Ctx {
    /// Fails if `script.data_bytes` does not allow a record to go from one value to one of this size.
    pub(super) fn make_room(&self, name: &str, old: Option<&Stored>, new: usize) -> Fallible<()> {
        if self.store.has_room_for(name, old.map(Stored::size), new) {
            return Ok(());
        }
        let most = self.store.settings().data_bytes;
        Err(format!("the script's data would pass {most} bytes (script.data_bytes)"))
    }

    /// [`Value::Nothing`] removes it. The holder must exist.
    pub(crate) fn set_data(&mut self, holder: Holder, name: &str, value: Value) -> Fallible<()> {
        let new = (value != Value::Nothing).then(|| Stored::new(&value));
        let old = self.store.value(holder, key(name)?);
        budget::pay(old.map_or(0, Stored::size) / 16)?;
        if old != new.as_ref() {
            new.iter().try_for_each(|new| self.make_room(name, old, new.size()))?;
            self.store.put_value(holder, name.into(), new);
        }
        Ok(())
    }

    /// The list or map under a key, if there is any value. It must be of the entry's sort.
    fn table(&self, holder: Holder, name: &str, entry: &Entry) -> Fallible<Option<&Table>> {
        let Some(stored) = self.store.value(holder, name) else { return Ok(None) };
        let is_key = matches!(entry, Entry::Key(_));
        let table = stored.as_table().filter(|table| table.is_map() == is_key);
        table.map(Some).ok_or_else(|| {
            format!(
                "{name:?} is not {}, so it has no entry {entry}",
                if is_key { "a map" } else { "an array" }
            )
        })
    }

    pub(crate) fn entry<T: Build>(
        &self,
        holder: Holder,
        name: &str,
        entry: &Entry,
    ) -> Fallible<Option<T>> {
        Ok(self.table(holder, name, entry)?.and_then(|table| table.entry(entry)))
    }

    /// Makes the list or map if there is none. A list grows at its end, and [`Value::Nothing`] removes
    /// an entry of a map or the last of a list.
    pub(crate) fn set_entry(
        &mut self,
        holder: Holder,
        name: &str,
        entry: Entry,
        value: Value,
    ) -> Fallible<()> {
        let table = self.table(holder, key(name)?, &entry)?;
        let (len, old) = table.map_or((0, None), |it| (it.len(), it.entry::<Value>(&entry)));
        let (key_bytes, removes, empty) = match entry {
            Entry::Key(ref it) => (key(it)?.len(), true, Value::Map(Default::default())),
            Entry::Index(index) if index <= len => (0, index + 1 >= len, Value::List([].into())),
            Entry::Index(index) => {
                return Err(format!("{name:?} has {len} items, so item {index} cannot be set"));
            }
        };
        let new = Some(value).filter(|value| !(removes && *value == Value::Nothing));
        let [old_size, new_size] =
            [&old, &new].map(|it| it.as_ref().map_or(0, |it| key_bytes + it.size()));
        // A map's later entries move up or down.
        let moved = if old.is_some() != new.is_some() && key_bytes > 0 { len } else { 0 };
        budget::pay(old_size / 8 + moved / 32)?;
        if old == new {
            return Ok(());
        }
        let stored = self.store.value(holder, name);
        let size = stored.map_or(empty.size(), Stored::size) + new_size - old_size;
        if size > VALUE_BYTES || new.as_ref().is_some_and(|new| !new.is_within_limits_as_entry()) {
            return Err(format!(
                "a value that is kept has at most {} KiB, and nests at most {VALUE_DEPTH} deep",
                VALUE_BYTES >> 10
            ));
        }
        self.make_room(name, stored, size)?;
        if stored.is_none() {
            self.store.put_value(holder, name.into(), Some(Stored::new(&empty)));
        }
        self.store.put_entry(holder, name.into(), entry, new.as_ref());
        Ok(())
    }
}
