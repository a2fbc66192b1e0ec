//! A settings file, as a list of keys and values.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::ConfigError;
use crate::text_file::read_text;

/// A thousand times what a settings file with every key and a comment on each takes.
const SETTINGS_BYTES: u64 = 1 << 20;

/// Gives `set` each dotted key with its value. An error is given the file and the line.
pub(super) fn read(
    path: &Path,
    mut set: impl FnMut(&str, &str) -> Result<(), ConfigError>,
) -> Result<(), ConfigError> {
    let text = read_text(path, SETTINGS_BYTES).map_err(ConfigError)?;
    let at = |offset: usize, why: &dyn Display| {
        let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        ConfigError(format!("{}:{line}: {why}", path.display()))
    };
    let table = DeTable::parse(&text)
        .map_err(|error| at(error.span().map_or(0, |span| span.start), &error.message()))?;
    let mut entries = Vec::new();
    flatten("", table.get_ref(), &mut entries);
    entries.sort_by_key(|(_, value)| value.span().start);
    let mut seen = BTreeSet::new();
    for (key, value) in entries {
        if !seen.insert(key.to_ascii_lowercase()) {
            return Err(at(value.span().start, &format_args!("{key:?} is set twice")));
        }
        set(&key, &as_typed(value, &text)).map_err(|error| at(value.span().start, &error))?;
    }
    Ok(())
}

fn flatten<'a>(
    prefix: &str,
    table: &'a DeTable<'a>,
    entries: &mut Vec<(String, &'a Spanned<DeValue<'a>>)>,
) {
    for (key, value) in table {
        let key = format!("{prefix}{}", key.get_ref());
        match value.get_ref() {
            // A zone need have nothing of its own.
            DeValue::Table(inner) if inner.is_empty() && prefix.eq_ignore_ascii_case("zones.") => {
                entries.push((key, value))
            }
            DeValue::Table(inner) => flatten(&(key + "."), inner, entries),
            _ => entries.push((key, value)),
        }
    }
}

/// A value as it would be typed after `--set KEY=`.
fn as_typed(value: &Spanned<DeValue<'_>>, text: &str) -> String {
    match value.get_ref() {
        DeValue::String(string) => string.to_string(),
        DeValue::Integer(number) if number.radix() != 10 => {
            let decimal = u64::from_str_radix(number.as_str(), number.radix());
            decimal.map_or_else(|_| number.to_string(), |decimal| decimal.to_string())
        }
        DeValue::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| as_typed(item, text)).collect();
            format!("[{}]", items.join(", "))
        }
        _ => text[value.span()].to_owned(),
    }
}
