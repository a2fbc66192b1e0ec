//! The records that a script makes: its values and its timers.

use std::sync::Arc;

use smol_str::SmolStr;

use super::hash::Kind;
use super::state::Store;
use super::tables::TimerGroup;
use super::undo::Undo;
use crate::model::{Entry, Holder, PlayerId, Stored, Timer, TimerExtras, UnitId, Value};

/// What a record is counted as taking, beside its key and its value.
const RECORD_BYTES: usize = 64;

fn record_bytes(key: &str, size: Option<usize>) -> usize {
    size.map_or(0, |size| RECORD_BYTES + key.len() + size)
}

impl Store {
    pub(crate) fn value(&self, holder: Holder, key: &str) -> Option<&Stored> {
        self.data.values.get(holder, key)
    }

    /// The keys of what is kept on one holder, in order.
    pub(crate) fn keys(&self, holder: Holder) -> impl Iterator<Item = &SmolStr> {
        self.data
            .values
            .from(holder)
            .map_while(move |((on, key), _)| (*on == holder).then_some(key))
    }

    /// The oldest unit that has a value as one that is dying, and that value.
    pub(crate) fn dying_unit(&self) -> Option<(UnitId, &Stored)> {
        match self.data.values.from(Holder::Dying(UnitId(0))).next()? {
            ((Holder::Dying(id), _), value) => Some((*id, value)),
            _ => None,
        }
    }

    /// A number that the rules have noted for themselves.
    pub(crate) fn noted(&self, on: Option<PlayerId>, key: &str) -> Option<u64> {
        self.value(Holder::Notes(on), key)?.as_int().map(i64::cast_unsigned)
    }

    pub(crate) fn put_note(&mut self, on: Option<PlayerId>, key: &str, new: Option<u64>) {
        if self.noted(on, key) != new {
            let new = new.map(|it| Stored::Plain(Value::Int(it.cast_signed())));
            self.put_value(Holder::Notes(on), key.into(), new);
        }
    }

    /// Whether `script.data_bytes` allows a record with this key to go from one size to another.
    /// One that does not grow always may, so that a script over the limit can clean up.
    pub(crate) fn has_room_for(&self, key: &str, old: Option<usize>, new: usize) -> bool {
        let growth = record_bytes(key, Some(new)).saturating_sub(record_bytes(key, old));
        growth == 0 || self.data.bytes + growth <= self.settings.data_bytes as usize
    }

    /// What `script.data_bytes` counts.
    pub(crate) fn data_bytes(&self) -> usize {
        self.data.bytes
    }

    /// Sets or removes a value, with nothing noted to undo it.
    fn swap_value(&mut self, holder: Holder, key: &SmolStr, new: Option<Stored>) -> Option<Stored> {
        let (new_hash, new_bytes) = self.weigh(holder, key, new.as_ref());
        let old = self.data.values.put((holder, key.clone()), new);
        let (old_hash, old_bytes) = self.weigh(holder, key, old.as_ref());
        self.sum.swap_hashes(old_hash, new_hash);
        self.data.bytes = self.data.bytes + new_bytes - old_bytes;
        old
    }

    /// What a value adds to the hash, and to what `script.data_bytes` counts.
    fn weigh(&mut self, holder: Holder, key: &SmolStr, value: Option<&Stored>) -> (u64, usize) {
        let Some(value) = value else { return (0, 0) };
        let hash = match value.as_table().filter(|_| self.rules.hashes_in_parts) {
            Some(it) => self.sum.hash_of(Kind::Table, &(holder, key, it.is_map(), it.digest())),
            None => self.sum.hash_of(Kind::Value, &(holder, key, value)),
        };
        let is_counted = !matches!(holder, Holder::Notes(_));
        (hash, record_bytes(key, is_counted.then(|| value.size())))
    }

    pub(crate) fn put_value(&mut self, holder: Holder, key: SmolStr, new: Option<Stored>) {
        let old = self.swap_value(holder, &key, new);
        self.note(|| Undo::Value(holder, key, old));
    }

    /// Changes one entry of a list or a map that is there.
    pub(crate) fn put_entry(
        &mut self,
        holder: Holder,
        key: SmolStr,
        entry: Entry,
        new: Option<&Value>,
    ) {
        let Some(Stored::Table(mut table)) = self.swap_value(holder, &key, None) else {
            unreachable!("the rules have checked that there is a table");
        };
        let old = Arc::make_mut(&mut table).put_entry(&entry, new);
        self.swap_value(holder, &key, Some(Stored::Table(table)));
        self.note(|| Undo::Entry(holder, key, entry, old));
    }

    pub(crate) fn remove_values(&mut self, holder: Holder) {
        for key in self.keys(holder).cloned().collect::<Vec<_>>() {
            self.put_value(holder, key, None);
        }
    }

    pub(crate) fn timer(&self, id: u64) -> Option<&Timer> {
        self.data.timers.get(&id)
    }

    pub(super) fn timers(&self) -> impl Iterator<Item = &Timer> {
        self.data.timers.values()
    }

    /// The timer that fell due first, if one has.
    pub(crate) fn due_timer(&self) -> Option<&Timer> {
        let (due_ms, id) = *self.data.agenda.first()?;
        self.timer(id).filter(|_| due_ms <= self.globals.now_ms)
    }

    /// The times and ids of the timers that are due in a span, soonest first.
    pub(crate) fn timers_due(&self, from_ms: u64, to_ms: u64) -> impl Iterator<Item = (u64, u64)> {
        self.data.agenda.range((from_ms, 0)..=(to_ms, u64::MAX)).copied()
    }

    /// By id.
    pub(crate) fn timers_of(&self, group: TimerGroup) -> impl Iterator<Item = &Timer> {
        let ids = self.data.groups.range((group.clone(), 0)..=(group, u64::MAX));
        ids.filter_map(|(_, id)| self.timer(*id))
    }

    /// Counts a timer in or out of the hash, the indexes and the bytes.
    fn count_timer(&mut self, timer: &Timer, is_in: bool) {
        let (id, TimerExtras { player, tag, daily_at_s }) = (timer.id, &timer.extras);
        let groups = [
            player.map(TimerGroup::Player),
            tag.clone().map(TimerGroup::Tag),
            daily_at_s.map(|_| TimerGroup::Daily),
        ];
        let mut hash = self.sum.hash_of(Kind::Timer, timer);
        if groups.iter().any(Option::is_some) {
            hash = hash.wrapping_add(self.sum.hash_of(Kind::TimerExtras, &(id, &timer.extras)));
        }
        let groups = groups.into_iter().flatten().map(|group| (group, id));
        let size = timer.data.size() + tag.as_ref().map_or(0, SmolStr::len);
        let (data, bytes) = (&mut self.data, record_bytes(&timer.name, Some(size)));
        if is_in {
            self.sum.swap_hashes(0, hash);
            data.agenda.insert((timer.due_ms, id));
            data.groups.extend(groups);
            data.bytes += bytes;
        } else {
            self.sum.swap_hashes(hash, 0);
            data.agenda.remove(&(timer.due_ms, id));
            groups.for_each(|it| _ = data.groups.remove(&it));
            data.bytes -= bytes;
        }
    }

    pub(crate) fn put_timer(&mut self, id: u64, new: Option<Timer>) {
        let old = self.data.timers.remove(&id);
        old.iter().for_each(|old| self.count_timer(old, false));
        if let Some(new) = new {
            self.count_timer(&new, true);
            self.data.timers.insert(id, new);
        }
        self.note(|| Undo::Timer(id, old));
    }
}
