//! JSON, with exact numbers and no key twice.

use std::fmt;

use rhai::{Array, Dynamic, Map};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::number::whole;
use super::parts::{Fault, Memory, deeper};

pub(super) fn parse(text: &str, memory: &mut Memory) -> Result<Dynamic, Fault> {
    let mut json = serde_json::Deserializer::from_str(text);
    let value = Seed { memory, numbers: &mut Numbers(text), depth: 0 }.deserialize(&mut json);
    value.and_then(|value| json.end().map(|()| value)).map_err(|error| {
        let (line, column, why) = (error.line(), error.column(), error.to_string());
        let why = why.trim_end_matches(&format!(" at line {line} column {column}")).to_owned();
        Fault { line, column: column.max(1), why }
    })
}

/// What follows the last number that was read. serde_json rounds one that has a point.
struct Numbers<'a>(&'a str);

impl Numbers<'_> {
    fn next<E: Error>(&mut self) -> Result<Dynamic, E> {
        let (mut is_in_text, mut is_escaped) = (false, false);
        let start = self.0.bytes().position(|byte| {
            is_in_text ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            !is_in_text && (byte == b'-' || byte.is_ascii_digit())
        });
        let rest = &self.0[start.unwrap_or(self.0.len())..];
        self.0 = rest.trim_start_matches(|it: char| it.is_ascii_digit() || "+-.eE".contains(it));
        whole(&rest[..rest.len() - self.0.len()]).map(Dynamic::from).map_err(E::custom)
    }
}

struct Seed<'a, 't> {
    memory: &'a mut Memory,
    numbers: &'a mut Numbers<'t>,
    depth: usize,
}

impl<'t> Seed<'_, 't> {
    fn inner<E: Error>(&mut self) -> Result<Seed<'_, 't>, E> {
        let depth = deeper(self.depth).map_err(E::custom)?;
        Ok(Seed { memory: self.memory, numbers: self.numbers, depth })
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = Dynamic;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Dynamic, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_, '_> {
    type Value = Dynamic;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E: Error>(self) -> Result<Dynamic, E> {
        Ok(Dynamic::UNIT)
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<Dynamic, E> {
        Ok(truth.into())
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<Dynamic, E> {
        self.numbers.next()
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<Dynamic, E> {
        self.numbers.next()
    }

    #[expect(clippy::disallowed_types, reason = "the number is read from its text")]
    fn visit_f64<E: Error>(self, _: f64) -> Result<Dynamic, E> {
        self.numbers.next()
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Dynamic, E> {
        self.memory.text(text).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut json: A) -> Result<Dynamic, A::Error> {
        let mut items = Array::new();
        while let Some(item) = json.next_element_seed(self.inner()?)? {
            self.memory.push(&mut items, item).map_err(Error::custom)?;
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut json: A) -> Result<Dynamic, A::Error> {
        let mut entries = Map::new();
        while let Some(key) = json.next_key::<String>()? {
            let item = json.next_value_seed(self.inner()?)?;
            self.memory.insert(&mut entries, &key, item).map_err(Error::custom)?;
        }
        Ok(entries.into())
    }
}
