//! The records that a script makes: its values and its timers.

use smol_str::SmolStr;

use super::hash::Kind;
use super::state::Store;
use super::undo::Undo;
use crate::model::{Datum, Holder, PlayerId, Timer, UnitId, Value};

/// What a record is counted as taking, beside its key and its value.
const RECORD_BYTES: usize = 64;

fn record_bytes(key: &str, value: Option<&Value>) -> usize {
    value.map_or(0, |value| RECORD_BYTES + key.len() + value.size())
}

impl Store {
    pub(crate) fn value(&self, holder: Holder, key: &str) -> Option<&Value> {
        self.data.values.get(&(holder, key.into()))
    }

    /// The keys of what is kept on one holder, in order.
    pub(crate) fn keys(&self, holder: Holder) -> impl Iterator<Item = &SmolStr> {
        let from_here = self.data.values.range((holder, SmolStr::default())..);
        from_here.map_while(move |((on, key), _)| (*on == holder).then_some(key))
    }

    /// All that is kept on players, by player.
    pub(crate) fn player_values(&self) -> impl Iterator<Item = (PlayerId, &str, &Value)> {
        let start = |holder| (holder, SmolStr::default());
        let all = start(Holder::Player(PlayerId(0)))..start(Holder::Unit(UnitId(0)));
        self.data.values.range(all).filter_map(|((on, key), value)| match on {
            Holder::Player(id) => Some((*id, key.as_str(), value)),
            _ => None,
        })
    }

    /// The oldest unit whose death has been put off.
    pub(crate) fn dying_unit(&self) -> Option<(UnitId, &Value)> {
        match self.data.values.range((Holder::Dying(UnitId(0)), SmolStr::default())..).next()? {
            ((Holder::Dying(id), _), killer) => Some((*id, killer)),
            _ => None,
        }
    }

    pub(super) fn all_data(&self) -> impl Iterator<Item = Datum> {
        let datum = |((on, key), value): (&(Holder, SmolStr), &Value)| Datum {
            on: *on,
            key: key.clone(),
            value: value.clone(),
        };
        self.data.values.iter().map(datum)
    }

    /// Whether `script.data_bytes` allows a record with this key to go from one value to another.
    /// One that does not grow always may, so that a script over the limit can clean up.
    pub(crate) fn has_room_for(&self, key: &str, old: Option<&Value>, new: &Value) -> bool {
        let growth = record_bytes(key, Some(new)).saturating_sub(record_bytes(key, old));
        growth == 0 || self.data.bytes + growth <= self.settings.data_bytes as usize
    }

    pub(crate) fn put_value(&mut self, holder: Holder, key: SmolStr, new: Option<Value>) {
        let old = match new.clone() {
            Some(new) => self.data.values.insert((holder, key.clone()), new),
            None => self.data.values.remove(&(holder, key.clone())),
        };
        self.data.bytes += record_bytes(&key, new.as_ref());
        self.data.bytes -= record_bytes(&key, old.as_ref());
        let [before, after] = [&old, &new].map(|value| Some((holder, &key, value.as_ref()?)));
        self.sum.swap(Kind::Value, before.as_ref(), after.as_ref());
        self.note(|| Undo::Value(holder, key, old));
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

    pub(crate) fn put_timer(&mut self, id: u64, new: Option<Timer>) {
        let old = self.data.timers.remove(&id);
        self.sum.swap(Kind::Timer, old.as_ref(), new.as_ref());
        if let Some(old) = &old {
            self.data.agenda.remove(&(old.due_ms, id));
            self.data.bytes -= record_bytes(&old.name, Some(&old.data));
        }
        if let Some(new) = new {
            self.data.agenda.insert((new.due_ms, id));
            self.data.bytes += record_bytes(&new.name, Some(&new.data));
            self.data.timers.insert(id, new);
        }
        self.note(|| Undo::Timer(id, old));
    }
}
