//! Finds what an action changed, for those who follow a unit or a player.

use serde_json::Value as Json;

use super::ctx::Ctx;
use crate::model::{Event, Holder, Trace, Unit, Value};
use crate::store::Undo;

/// A value is cut here.
const SHOWN_CHARS: usize = 120;

fn json(record: &impl serde::Serialize) -> Json {
    serde_json::to_value(record).expect("records serialise")
}

fn describe(old: Option<Unit>, new: Option<Unit>) -> Option<String> {
    let (old, new) = match (old, new) {
        (None, new) => return new.map(|it| format!("made at ({}, {})", it.x, it.y)),
        (Some(old), None) => return Some(format!("removed from ({}, {})", old.x, old.y)),
        (Some(old), Some(new)) => (json(&old), json(&new)),
    };
    let fields =
        old.as_object()?.iter().filter(|(key, it)| new[key] != **it && !key.ends_with("due_ms"));
    let changes: Vec<_> = fields.map(|(key, it)| format!("{key} {it} -> {}", new[key])).collect();
    (!changes.is_empty()).then(|| changes.join(", "))
}

impl Ctx {
    /// Runs an action. While tracing, what it changes is reported with its `cause`.
    #[inline]
    pub(crate) fn traced<T>(
        &mut self,
        cause: impl FnOnce() -> String,
        action: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let start = self.is_tracing.then(|| (self.store.savepoint(), self.kicks().count()));
        let result = action(self);
        if let Some((savepoint, kicks)) = start {
            self.report(savepoint, kicks, &cause());
        }
        result
    }

    #[cold]
    fn report(&mut self, savepoint: crate::store::Savepoint, kicks: usize, cause: &str) {
        let (store, mut units) = (&self.store, Vec::new());
        let owner = |id| store.unit(id).and_then(|unit| unit.owner);
        let changes = store.journal_since(&savepoint).iter().filter_map(|undo| match undo {
            Undo::Unit(id, old) if !units.contains(id) => {
                units.push(*id);
                let player = old.and_then(|it| it.owner).or(owner(*id));
                Some((Some(*id), player, describe(*old, store.unit(*id))?))
            }
            Undo::OrderState(id, _) => {
                let orders = store.order_state(*id).map_or(&[][..], |state| &state.orders);
                store.unit(*id).map(|it| (Some(*id), it.owner, format!("orders {}", json(&orders))))
            }
            Undo::Value(holder, key, _) | Undo::Entry(holder, key, ..) => {
                let (unit, player) = match *holder {
                    Holder::Unit(id) => (Some(id), store.unit(id)?.owner),
                    Holder::Player(id) => (None, Some(id)),
                    _ => return None,
                };
                let stored = store.value(*holder, key);
                let (what, old, new) = match undo {
                    Undo::Entry(.., entry, old) => {
                        let new = stored.and_then(|it| it.as_table()?.entry::<Value>(entry));
                        (format!("{key:?}[{entry}]"), json(old), json(&new))
                    }
                    Undo::Value(.., old) => (format!("{key:?}"), json(old), json(&stored)),
                    _ => return None,
                };
                let [old, new] = [old, new]
                    .map(|it| it.to_string().chars().take(SHOWN_CHARS).collect::<String>());
                Some((unit, player, format!("{what} {old} -> {new}")))
            }
            _ => None,
        });
        let kicked = self.kicks().skip(kicks).map(|id| (None, Some(id), "kicked".to_owned()));
        let event = |(unit, player, change)| {
            Event::Traced(Trace { unit, player, change, cause: cause.to_owned() }.into())
        };
        let events: Vec<_> = changes.chain(kicked).map(event).collect();
        self.events.extend(events);
        self.store.keep(savepoint);
    }
}
