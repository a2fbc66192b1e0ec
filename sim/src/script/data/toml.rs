//! TOML, with exact numbers. A date or a time is a text.

use rhai::{Array, Dynamic, Map};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::number::{too_large, whole};
use super::parts::{Fault, Memory, deeper};

pub(super) fn parse(text: &str, memory: &mut Memory) -> Result<Dynamic, Fault> {
    let table = DeTable::parse(text)
        .map_err(|error| (error.span().map_or(0, |it| it.start), error.message().to_owned()));
    let whole = |it: Spanned<_>| Spanned::new(it.span(), DeValue::Table(it.into_inner()));
    table.and_then(|it| convert(&whole(it), 0, memory)).map_err(|(at, why)| {
        let before = text.get(..at).unwrap_or(text);
        let column = 1 + before.chars().rev().take_while(|it| *it != '\n').count();
        Fault { line: 1 + before.matches('\n').count(), column, why }
    })
}

/// An error has the byte at which it is.
fn convert(
    value: &Spanned<DeValue<'_>>,
    depth: usize,
    memory: &mut Memory,
) -> Result<Dynamic, (usize, String)> {
    let here = |why| (value.span().start, why);
    Ok(match value.get_ref() {
        DeValue::Boolean(truth) => (*truth).into(),
        DeValue::Integer(it) => i64::from_str_radix(it.as_str(), it.radix())
            .map_err(|_| here(too_large(&it.to_string())))?
            .into(),
        DeValue::Float(it) => whole(it.as_str()).map_err(here)?.into(),
        DeValue::String(text) => memory.text(text).map_err(here)?,
        DeValue::Datetime(it) => memory.text(&it.to_string()).map_err(here)?,
        DeValue::Array(all) => {
            let (mut items, depth) = (Array::new(), deeper(depth).map_err(here)?);
            for item in all.iter() {
                let item = convert(item, depth, memory)?;
                memory.push(&mut items, item).map_err(here)?;
            }
            items.into()
        }
        DeValue::Table(all) => {
            let (mut entries, depth) = (Map::new(), deeper(depth).map_err(here)?);
            for (key, item) in all {
                let item = convert(item, depth, memory)?;
                let at_key = |why| (key.span().start, why);
                memory.insert(&mut entries, key.get_ref(), item).map_err(at_key)?;
            }
            entries.into()
        }
    })
}
