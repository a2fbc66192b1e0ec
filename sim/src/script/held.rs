//! The memory that a hook's changes and messages hold until it ends.

use std::sync::Arc;

use super::meter;
use super::weight::{ARRAY_BYTES, ENTRY_BYTES, MAP_BYTES, TEXT_BYTES};
use crate::model::{Content, Event, Message, Value};
use crate::rules::Ctx;
use crate::store::Undo;

/// A place in the undo log or among the events.
pub(super) const SLOT_BYTES: usize = 128;
/// What a unit, timer or value takes in the world's tables, beside its data.
const RECORD_BYTES: usize = 256;

/// How long the undo log and the list of events were.
pub(super) struct Mark(usize, usize);

impl Mark {
    #[inline]
    pub(super) fn of(cx: &Ctx) -> Self {
        Self(cx.store.journal().len(), cx.events.len())
    }

    pub(super) fn count_since(self, cx: &Ctx) {
        let changes = cx.store.journal().get(self.0..).unwrap_or_default();
        let events = cx.events.get(self.1..).unwrap_or_default();
        if !changes.is_empty() || !events.is_empty() {
            let changes = changes.iter().map(|undo| of_change(cx, undo));
            meter::keep(changes.chain(events.iter().map(of_event)).map(|it| SLOT_BYTES + it).sum());
        }
    }
}

/// What the change put in the world, and what it keeps that the world had packed.
fn of_change(cx: &Ctx, undo: &Undo) -> usize {
    match undo {
        Undo::Tile(..) | Undo::Unit(_, Some(_)) => 0,
        Undo::Value(holder, key, _) => {
            RECORD_BYTES + key.len() + cx.store.value(*holder, key).map_or(0, |it| 2 * it.size())
        }
        Undo::Entry(.., old) => RECORD_BYTES + old.as_ref().map_or(0, of_value),
        Undo::Timer(id, _) => {
            RECORD_BYTES + cx.store.timer(*id).map_or(0, |it| it.name.len() + 2 * it.data.size())
        }
        _ => RECORD_BYTES,
    }
}

fn of_event(event: &Event) -> usize {
    match event {
        Event::Told(_, message) => match &**message {
            Message::Data { name, value } => SLOT_BYTES + name.len() + of_value(value),
            Message::Cue(cue) => SLOT_BYTES + of_value(&cue.clone().into()),
            Message::Notice(text) | Message::Chat { text, .. } => SLOT_BYTES + text.len(),
        },
        Event::Sent(letter) => match &letter.content {
            Content::Message { name, data } | Content::Emit { name, data } => {
                2 * RECORD_BYTES + name.len() + of_value(data)
            }
            _ => 2 * RECORD_BYTES,
        },
        _ => 0,
    }
}

fn of_value(value: &Value) -> usize {
    match value {
        Value::Text(text) => TEXT_BYTES + text.len(),
        Value::List(items) => ARRAY_BYTES + items.iter().map(|it| 24 + of_value(it)).sum::<usize>(),
        Value::Map(entries) => {
            let entry =
                |(key, it): (&Arc<str>, _)| ENTRY_BYTES + TEXT_BYTES + key.len() + of_value(it);
            MAP_BYTES + entries.iter().map(entry).sum::<usize>()
        }
        _ => 0,
    }
}
