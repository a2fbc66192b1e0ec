//! Custom properties, as the values that a script will see.

use std::collections::BTreeMap;
use std::sync::Arc;

use mordant_sim::Value;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

#[derive(Clone, Default)]
pub(super) struct Properties(pub(super) BTreeMap<Arc<str>, Value>);

impl Properties {
    pub(super) fn collides(&self) -> Option<bool> {
        self.truth_of("collides")
    }

    pub(super) fn opaque(&self) -> Option<bool> {
        self.truth_of("opaque")
    }

    pub(super) fn above(&self) -> Option<bool> {
        self.truth_of("above")
    }

    /// What a property says, if it is there and says either.
    fn truth_of(&self, name: &str) -> Option<bool> {
        let named = self.0.iter().filter(|(key, _)| key.trim().eq_ignore_ascii_case(name));
        let truths = named.filter_map(|(_, value)| match value {
            Value::Bool(truth) => Some(*truth),
            Value::Int(number) => Some(*number != 0),
            Value::Text(text) => truth(text),
            _ => None,
        });
        truths.max()
    }
}

fn truth(text: &str) -> Option<bool> {
    match &*text.trim().to_ascii_lowercase() {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

/// A value that is no class or list, from its type and text. Scripts have no fractions, so one
/// becomes a text.
pub(super) fn scalar(kind: &str, text: &str) -> Result<Value, String> {
    let word = if text.trim().is_empty() { "0" } else { text.trim() };
    let value = match kind {
        "bool" => truth(word).map(Value::from),
        "int" | "object" => word.parse::<i64>().ok().map(Value::from),
        "float" => word.parse::<f32>().ok().map(|number| match number.fract() == 0.0 {
            true => (number as i64).into(),
            false => number.to_string().as_str().into(),
        }),
        "color" => (u32::from_str_radix(word.trim_start_matches('#'), 16).ok())
            .map(|argb| (argb & 0xff_ffff).into()),
        _ => Some(text.into()),
    };
    value.ok_or_else(|| format!("a property of the type {kind} cannot be {text:?}"))
}

/// A property or a list's item, which has its `type` beside its `value`.
fn typed(property: &Json) -> Result<Value, String> {
    from_json(property["type"].as_str().unwrap_or_default(), &property["value"])
}

fn members(object: &serde_json::Map<String, Json>) -> Result<BTreeMap<Arc<str>, Value>, String> {
    object.iter().map(|(key, value)| Ok((key.as_str().into(), from_json("", value)?))).collect()
}

/// The members of a class are saved with no type, and then `kind` is empty.
fn from_json(kind: &str, value: &Json) -> Result<Value, String> {
    match value {
        Json::Null if kind == "class" => Ok(Value::Map(Arc::default())),
        Json::Null if kind == "list" => Ok(Value::List(Arc::default())),
        Json::Null => scalar(kind, ""),
        Json::Bool(truth) => Ok((*truth).into()),
        Json::Number(number) => match number.as_i64() {
            Some(whole) if kind != "float" => Ok(whole.into()),
            _ => scalar("float", &number.to_string()),
        },
        Json::String(text) => scalar(kind, text),
        Json::Array(items) => {
            let item =
                |it: &Json| if it["type"].is_string() { typed(it) } else { from_json("", it) };
            items.iter().map(item).collect()
        }
        Json::Object(object) => Ok(Value::Map(Arc::new(members(object)?))),
    }
}

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let named = |it: &Json| Ok((it["name"].as_str().unwrap_or_default().into(), typed(it)?));
        let properties = match Json::deserialize(from)? {
            Json::Array(list) => list.iter().map(named).collect(),
            // As Tiled saved them before 1.2.
            Json::Object(object) => members(&object),
            Json::Null => Ok(BTreeMap::new()),
            _ => Err("properties must be a list".into()),
        };
        properties.map(Self).map_err(D::Error::custom)
    }
}
