//! What a method costs for the value that it is called on. Most go through all of it.

use rhai::{Array, Dynamic, FnPtr, ImmutableString, Map};

use super::arrays::position;
use crate::rules::budget;
use crate::script::meter::{self, PARTS};
use crate::script::weight::{Weight, is_scalar, pay_for};

/// The methods that take a closure and change what they are called on.
pub(in crate::script) const CHANGE_BY_CLOSURE: &[&str] =
    &["sort", "sort_by", "retain", "drain", "dedup"];
/// Those that change nothing.
const READ_BY_CLOSURE: &[&str] = &[
    "map",
    "filter",
    "some",
    "all",
    "find",
    "find_map",
    "index_of",
    "reduce",
    "reduce_rev",
    "zip",
    "for_each",
    "order",
    "order_by",
];

/// What is known from a method's name.
pub(in crate::script) struct Method {
    /// A map's closure of this name is called in place of rhai's function.
    key: Option<ImmutableString>,
    reach: Reach,
    /// Whether it can leave a value with less in it than it has room for.
    shrinks: bool,
    /// Whether it gives the same for a copy of the value, and calls a closure meanwhile.
    pub(in crate::script) reads_by_closure: bool,
}

/// How much of an array or map it touches.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Length,
    IsEmpty,
    Contains,
    IndexOf,
    Get,
    /// One place, or what is added.
    Part,
    /// It moves an array's items along, and looks at none.
    Shift,
    Whole,
}

impl Method {
    /// `is_rhais` says that the script has no function of this name.
    pub(in crate::script) fn named(name: &ImmutableString, is_rhais: bool) -> Self {
        let reach = match name.as_str() {
            _ if !is_rhais => Reach::Whole,
            "len" => Reach::Length,
            "is_empty" => Reach::IsEmpty,
            "contains" => Reach::Contains,
            "index_of" => Reach::IndexOf,
            "get" => Reach::Get,
            "push" | "pop" | "set" | "append" | "mixin" | "fill_with" | "clear" | "truncate"
            | "type_of" => Reach::Part,
            "insert" | "remove" | "shift" | "reverse" | "chop" => Reach::Shift,
            _ => Reach::Whole,
        };
        let shrinks = [
            "clear", "truncate", "chop", "crop", "drain", "retain", "splice", "split", "dedup",
            "pop",
        ];
        Self {
            key: Some(name.clone()),
            reach,
            shrinks: shrinks.contains(&name.as_str()),
            reads_by_closure: is_rhais && READ_BY_CLOSURE.contains(&name.as_str()),
        }
    }

    /// For a call that is written with its receiver in the brackets.
    pub(in crate::script) fn as_function(name: &ImmutableString) -> Self {
        Self { key: None, ..Self::named(name, true) }
    }

    fn is_a_closure_of(&self, entries: &Map) -> bool {
        self.key
            .as_ref()
            .and_then(|key| entries.get(key.as_str()))
            .is_some_and(Dynamic::is::<FnPtr>)
    }

    /// Its answer, paid for, if it only looks into an array or map. A constant is then not copied.
    pub(in crate::script) fn peek(
        &self,
        receiver: &Dynamic,
        arguments: &[Dynamic],
    ) -> Result<Option<Dynamic>, String> {
        if matches!(self.reach, Reach::Part | Reach::Shift | Reach::Whole) {
            return Ok(None);
        }
        let copy = |part: Option<&Dynamic>| {
            part.map_or(Ok(Dynamic::UNIT), |it| pay_for(it).map(|()| it.clone()))
        };
        let answer = if let Some(items) = receiver.read_lock::<Array>() {
            match (self.reach, arguments) {
                (Reach::Length, []) => (items.len() as i64).into(),
                (Reach::IsEmpty, []) => items.is_empty().into(),
                (Reach::Contains, [item]) => position(&items, item, 0)?.is_some().into(),
                (Reach::IndexOf, [item]) if !item.is::<FnPtr>() => {
                    position(&items, item, 0)?.map_or(-1, |at| at as i64).into()
                }
                (Reach::Get, [index]) => {
                    let Ok(index) = index.as_int() else { return Ok(None) };
                    let at = if index < 0 {
                        index.saturating_add(items.len() as i64).max(0)
                    } else {
                        index
                    };
                    copy(usize::try_from(at).ok().and_then(|at| items.get(at)))?
                }
                _ => return Ok(None),
            }
        } else if let Some(entries) =
            receiver.read_lock::<Map>().filter(|it| !self.is_a_closure_of(it))
        {
            let key = arguments.first().and_then(Dynamic::read_lock::<ImmutableString>);
            match (self.reach, arguments.len(), key) {
                (Reach::Length, 0, _) => (entries.len() as i64).into(),
                (Reach::IsEmpty, 0, _) => entries.is_empty().into(),
                (Reach::Contains, 1, Some(key)) => entries.contains_key(key.as_str()).into(),
                (Reach::Get, 1, Some(key)) => copy(entries.get(key.as_str()))?,
                _ => return Ok(None),
            }
        } else {
            return Ok(None);
        };
        budget::pay(1).map(|()| Some(answer))
    }

    /// Pays to call it, less `allowance` parts. Says whether its result is still to be paid for, as
    /// that is a part of the receiver.
    pub(in crate::script) fn pay(
        &self,
        receiver: &Dynamic,
        allowance: usize,
    ) -> Result<bool, String> {
        let is_narrow = matches!(self.reach, Reach::Part | Reach::Shift);
        if let Some(items) = receiver.read_lock::<Array>() {
            if self.shrinks && self.key.as_ref().is_some_and(|name| name != "pop") {
                meter::keep(16 * items.len());
            }
            if is_narrow {
                budget::pay_parts(if self.reach == Reach::Shift { items.len() / 2 } else { 0 })?;
                return Ok(true);
            }
        } else if let Some(entries) = receiver.read_lock::<Map>() {
            if self.is_a_closure_of(&entries) {
                let closure = self.key.as_ref().and_then(|key| entries.get(key.as_str()));
                return closure.map_or(Ok(()), pay_for).map(|()| false);
            } else if is_narrow {
                return budget::pay(1).map(|()| true);
            }
            let rebuilds = |name: &ImmutableString| {
                ["drain", "retain", "map", "filter"].contains(&name.as_str())
            };
            if self.key.as_ref().is_some_and(rebuilds) {
                budget::pay(4 * entries.len().saturating_sub(8))?;
            }
        } else if is_scalar(receiver) {
            return budget::pay(1).map(|()| false);
        } else if let Some(text) = receiver.read_lock::<ImmutableString>().filter(|_| self.shrinks)
        {
            meter::keep(text.len() / 8);
        }
        let mut weight = Weight::of(receiver)?;
        weight.parts = PARTS + weight.parts.saturating_sub(allowance);
        weight.pay().map(|()| false)
    }
}
