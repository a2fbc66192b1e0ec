//! Who changed a unit or a player, down to the script's line. No result depends on it.

use std::fmt;

use serde_json::Value as Json;

use crate::records::Holder;
use crate::rules::Rules;
use crate::store::Undo;
use crate::{Event, PlayerId, Unit, UnitId, printable};

/// A value is cut here.
const SHOWN_CHARS: usize = 120;

/// One change to a unit or a player. It prints as one line, without naming them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The unit, if it is about one.
    pub unit: Option<UnitId>,
    /// The player, or the unit's.
    pub player: Option<PlayerId>,
    /// What happened, such as `hp 100 -> 90`.
    pub change: String,
    /// What did it, such as `damage() at main.rhai:12`.
    pub cause: String,
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, by {}", printable(&self.change), printable(&self.cause))
    }
}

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

impl Rules {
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
            Undo::Errand(id, _) => {
                let orders = store.errand(*id).map_or(&[][..], |errand| &errand.orders);
                store.unit(*id).map(|it| (Some(*id), it.owner, format!("orders {}", json(&orders))))
            }
            Undo::Value(holder, key, old) => {
                let (unit, player) = match *holder {
                    Holder::Unit(id) => (Some(id), store.unit(id)?.owner),
                    Holder::Player(id) => (None, Some(id)),
                    _ => return None,
                };
                let [old, new] = [old.as_ref(), store.value(*holder, key)]
                    .map(|it| json(&it).to_string().chars().take(SHOWN_CHARS).collect::<String>());
                Some((unit, player, format!("{key:?} {old} -> {new}")))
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
