//! Finds what an action changed, for those who follow a unit or a player, or watch an expression.

use serde_json::{Value as Json, json};

use super::ctx::{Ctx, Tracer};
use crate::model::{
    Edit, EditKind, Entry, Event, Frame, Holder, PlayerId, Trace, Unit, UnitId, Value,
};
use crate::store::{Column, RESOURCE, Savepoint, Undo};

/// A value that differs in more places than this is reported whole.
const EDITS: usize = 16;

impl Tracer {
    fn stack(&self) -> Vec<Frame> {
        let mut stack = Vec::new();
        for (place, (frame, _)) in self.frames.iter().enumerate().rev().filter(|(_, it)| it.1) {
            match self.frames[..place].last().filter(|it| it.0.function == frame.function) {
                Some((call, false)) => stack.push(call.clone()),
                // The body of a hook, which has a frame already.
                Some((hook, true)) if hook.args.is_some() && frame.args.is_none() => {}
                _ => stack.push(frame.clone()),
            }
        }
        stack
    }
}

/// Adds the smallest parts in which two values differ.
fn compare(path: &[Json], old: &Json, new: &Json, edits: &mut Vec<Edit>) {
    let start = edits.len();
    let mut part = |step: Json, old, new| compare(&[path, &[step]].concat(), old, new, edits);
    match (old, new) {
        _ if old == new => return,
        (Json::Object(before), Json::Object(after)) => {
            let added = after.keys().filter(|key| !before.contains_key(*key));
            before.keys().chain(added).for_each(|key| part(json!(key), &old[key], &new[key]));
        }
        // An item that is put in or taken out does not change those that follow it.
        (Json::Array(before), Json::Array(after)) => {
            let first = before.iter().zip(after).take_while(|(a, b)| a == b).count();
            let ends = before[first..].iter().rev().zip(after[first..].iter().rev());
            let same = ends.take_while(|(a, b)| a == b).count();
            let [before, after] = [before, after].map(|it| &it[..it.len() - same]);
            for n in first..before.len().max(after.len()) {
                let [old, new] = [before, after].map(|it| it.get(n).unwrap_or(&Json::Null));
                part(json!(n), old, new);
            }
        }
        _ => {}
    }
    if !(1..=EDITS).contains(&(edits.len() - start)) {
        let (path, old, new) = (path.to_vec(), old.clone(), new.clone());
        edits.splice(start.., [Edit { kind: EditKind::Data, path, old, new }]);
    }
}

fn compare_units(old: Option<Unit>, new: Option<Unit>) -> Vec<Edit> {
    let edit = |kind, key: &str, old, new| Edit { kind, path: vec![json!(key)], old, new };
    let [from, to] = [old, new].map(|it| json!(it.map(|it| [it.x, it.y])));
    let (old, new) = match (old, new) {
        (None, None) => return Vec::new(),
        (None, _) => return vec![edit(EditKind::Made, "place", from, to)],
        (_, None) => return vec![edit(EditKind::Removed, "place", from, to)],
        (Some(old), Some(new)) => (json!(old), json!(new)),
    };
    let is_told = |key: &&String| !key.ends_with("due_ms") && !["x", "y"].contains(&key.as_str());
    let keys = old.as_object().into_iter().flat_map(|it| it.keys()).filter(is_told);
    let fields = keys.map(|key| edit(EditKind::Field, key, old[key].clone(), new[key].clone()));
    fields.chain([edit(EditKind::Field, "place", from, to)]).filter(|it| it.old != it.new).collect()
}

/// Whose they are, and what differs.
type Edits = (Option<UnitId>, Option<PlayerId>, Vec<Edit>);

impl Ctx {
    /// Runs an action. While tracing, what it changes is reported with its `cause`.
    #[inline]
    pub(crate) fn traced<T>(
        &mut self,
        cause: impl FnOnce() -> String,
        action: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let start = self.is_tracing.then(|| self.begin_trace());
        let result = action(self);
        if let Some(start) = start {
            self.report(start, &cause());
        }
        result
    }

    /// Runs a hook, which while tracing is on the stack.
    #[inline]
    pub(super) fn in_frame<T>(
        &mut self,
        (hook, args): (&str, &[Value]),
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if self.is_tracing {
            let frame = Frame { function: hook.into(), args: Some(args.into()), called_at: None };
            self.tracer.frames.push((frame, true));
        }
        let result = run(self);
        self.tracer.frames.pop();
        result
    }

    /// What follows is set off by this input, or by none.
    #[inline]
    pub(super) fn trace_input(&mut self, input: Option<usize>) {
        self.trace_rules();
        self.tracer.input = input;
    }

    /// Tries the watched expression after what the rules themselves have done.
    #[inline]
    pub(super) fn trace_rules(&mut self) {
        if self.tracer.watch.is_some() {
            self.try_watch("the rules");
        }
    }

    #[cold]
    fn try_watch(&mut self, cause: &str) {
        let Some((holds, expression, at_first)) = self.tracer.watch.clone() else { return };
        // What was undone has lost its events, so the last is about the world as it is.
        let (events, mut held) = (std::mem::take(&mut self.events), at_first);
        for event in &events {
            match event {
                Event::Traced(it) if it.edit.kind == EditKind::Watch => held = it.edit.new == true,
                _ => {}
            }
        }
        let holds = holds(&mut self.clone(), &expression);
        self.events = events;
        if holds != held {
            let (old, new) = (held.into(), holds.into());
            self.tell(None, None, Edit { kind: EditKind::Watch, path: vec![], old, new }, cause);
        }
    }

    fn tell(&mut self, unit: Option<UnitId>, player: Option<PlayerId>, edit: Edit, cause: &str) {
        let (change, cause) = (edit.to_string(), cause.to_owned());
        let (stack, input) = (self.tracer.stack(), self.tracer.input);
        let trace = Trace { unit, player, change, cause, stack, input, edit };
        self.events.push(Event::Traced(trace.into()));
    }

    #[cold]
    fn begin_trace(&mut self) -> (Savepoint, usize, usize) {
        if self.calls.nesting == 0 {
            self.trace_rules();
        }
        (self.store.savepoint(), self.kicks().count(), self.events.len())
    }

    fn edits_of(&self, undo: &Undo) -> Option<Edits> {
        let store = &self.store;
        match undo {
            Undo::Unit(id, old) => {
                let player = old.or(store.unit(*id)).and_then(|it| it.owner);
                Some((Some(*id), player, compare_units(*old, store.unit(*id))))
            }
            Undo::OrderState(id, old) => {
                let [old, new] = [old.as_ref(), store.order_state(*id)]
                    .map(|it| json!(it.map_or(&[][..], |state| &state.orders)));
                let edit = Edit { kind: EditKind::Field, path: vec![json!("orders")], old, new };
                let edits = Vec::from_iter((edit.old != edit.new).then_some(edit));
                Some((Some(*id), store.unit(*id)?.owner, edits))
            }
            Undo::Value(holder, key, _) | Undo::Entry(holder, key, ..) => {
                let (unit, player) = match *holder {
                    Holder::Unit(id) => (Some(id), store.unit(id)?.owner),
                    Holder::Player(id) => (None, Some(id)),
                    Holder::World => (None, None),
                    _ => return None,
                };
                let (stored, key, mut edits) = (store.value(*holder, key), json!(key), Vec::new());
                match undo {
                    Undo::Entry(.., entry, old) => {
                        let new = stored.and_then(|it| it.as_table()?.entry::<Value>(entry));
                        let step = match entry {
                            Entry::Index(index) => json!(index),
                            Entry::Key(key) => json!(key),
                        };
                        compare(&[key, step], &json!(old), &json!(new), &mut edits);
                    }
                    Undo::Value(.., old) => {
                        compare(&[key], &json!(old), &json!(stored), &mut edits)
                    }
                    _ => {}
                }
                Some((unit, player, edits))
            }
            _ => None,
        }
    }

    /// The same for the components and resources of a game in Rust.
    fn edits_of_rows(&self, undo: &Undo) -> Vec<Edits> {
        let (Some(game), Undo::Row(place, ..) | Undo::Rows(place, _)) = (self.store.game(), undo)
        else {
            return Vec::new();
        };
        let Column { name, rows, .. } = &game.columns[*place];
        let edits = |id, old: Option<Value>| {
            let mut edits = Vec::new();
            compare(&[json!(name)], &json!(old), &json!(rows.value(id)), &mut edits);
            ((id != RESOURCE).then_some(id), self.store.unit(id).and_then(|it| it.owner), edits)
        };
        match undo {
            Undo::Row(_, id, old) => {
                vec![edits(*id, old.as_ref().and_then(|it| rows.value_in(it)))]
            }
            Undo::Rows(_, old) => old.values().map(|(id, old)| edits(id, Some(old))).collect(),
            _ => Vec::new(),
        }
    }

    #[cold]
    fn report(&mut self, (savepoint, kicks, events): (Savepoint, usize, usize), cause: &str) {
        let journal = self.store.journal_since(&savepoint);
        let has_changed = !journal.is_empty() || savepoint.globals != self.store.globals;
        let kick = Edit { kind: EditKind::Kicked, path: vec![], old: Json::Null, new: Json::Null };
        let kicked = self.kicks().skip(kicks).map(|id| (None, Some(id), vec![kick.clone()]));
        let edits = |it| self.edits_of(it).into_iter().chain(self.edits_of_rows(it));
        for (unit, player, edits) in Vec::from_iter(journal.iter().flat_map(edits).chain(kicked)) {
            for edit in edits {
                // By a hook inside the action, or for an earlier write of the same record.
                let is_told = self.events.iter().skip(events).any(|event| {
                    matches!(event, Event::Traced(it) if (it.unit, it.player) == (unit, player)
                        && (&it.edit.path, &it.edit.new) == (&edit.path, &edit.new))
                });
                if !is_told {
                    self.tell(unit, player, edit, cause);
                }
            }
        }
        self.store.keep(savepoint);
        if has_changed {
            self.try_watch(cause);
        }
    }
}
