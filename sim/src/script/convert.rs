//! Between rhai's values and the world's.

use std::sync::Arc;

use rhai::{Array, Dynamic, ImmutableString, Map};

use super::meter;
use super::weight::{ARRAY_BYTES, ENTRY_BYTES, ITEM_BYTES, MAP_BYTES, TEXT_BYTES};
use crate::model::limits::{VALUE_BYTES, VALUE_DEPTH};
use crate::model::{Build, Value};
use crate::rules::budget;

/// It charges for the copy.
pub(super) fn to_dynamic(value: &Value) -> Dynamic {
    match value {
        Value::Nothing => Dynamic::UNIT,
        Value::Bool(truth) => (*truth).into(),
        Value::Int(number) => (*number).into(),
        Value::Char(letter) => (*letter).into(),
        Value::Text(text) => Dynamic::text(text),
        Value::List(items) => Dynamic::list(items.iter().map(to_dynamic).collect()),
        Value::Map(entries) => {
            Dynamic::map(entries.iter().map(|(key, it)| (&**key, to_dynamic(it))).collect())
        }
    }
}

/// It charges for the copy.
impl Build for Dynamic {
    fn plain(value: &Value) -> Self {
        to_dynamic(value)
    }

    fn text(text: &str) -> Self {
        meter::make(TEXT_BYTES + text.len());
        budget::spend(1 + text.len() / 64);
        Self::from(ImmutableString::from(text))
    }

    fn list(items: Array) -> Self {
        meter::make(ARRAY_BYTES + ITEM_BYTES * items.len());
        budget::spend(1 + items.len() / 4);
        Self::from_array(items)
    }

    fn map(entries: Vec<(&str, Self)>) -> Self {
        meter::make(
            MAP_BYTES + entries.iter().map(|(key, _)| ENTRY_BYTES + key.len()).sum::<usize>(),
        );
        budget::spend(1 + 2 * entries.len());
        Self::from_map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}

/// A value to keep or send. It is checked here, because rhai does not hold a map to its size
/// limit. It charges for the copy, and for hashing or encoding it.
pub(super) fn to_value(value: &Dynamic) -> Result<Value, String> {
    let value = copy(value, VALUE_DEPTH)?;
    if !value.is_within_limits() {
        return Err(format!("a value that is kept or sent has at most {} KiB", VALUE_BYTES >> 10));
    }
    budget::pay(value.size() / 16).map(|()| value)
}

/// What `on_command` gave, for its caller. A function gives its last value whether it means to or not,
/// so this costs the hook nothing, and cannot fail it.
pub(super) fn to_answer(value: &Dynamic) -> Value {
    let (copy, _) = budget::with_budget((VALUE_BYTES as u32, "an answer's"), || to_value(value));
    copy.unwrap_or_else(|why| format!("done, but the answer was lost: {why}").as_str().into())
}

fn copy(value: &Dynamic, depth: usize) -> Result<Value, String> {
    let inner = || {
        let too_deep = || format!("a value that is kept or sent nests at most {VALUE_DEPTH} deep");
        depth.checked_sub(1).ok_or_else(too_deep)
    };
    Ok(if let Ok(number) = value.as_int() {
        Value::Int(number)
    } else if let Ok(truth) = value.as_bool() {
        Value::Bool(truth)
    } else if let Ok(letter) = value.as_char() {
        Value::Char(letter)
    } else if value.is_unit() {
        Value::Nothing
    } else if let Some(text) = value.read_lock::<ImmutableString>() {
        text.as_str().into()
    } else if let Some(items) = value.read_lock::<Array>() {
        let depth = inner()?;
        Value::List(items.iter().map(|item| copy(item, depth)).collect::<Result<_, _>>()?)
    } else if let Some(entries) = value.read_lock::<Map>() {
        budget::pay(2 * entries.len())?;
        let depth = inner()?;
        let entries =
            entries.iter().map(|(key, value)| Ok((key.as_str().into(), copy(value, depth)?)));
        Value::Map(Arc::new(entries.collect::<Result<_, String>>()?))
    } else {
        return Err("only numbers, booleans, texts, arrays, maps and () can be kept or sent".into());
    })
}
