//! What the formats share: their error, and the limits on what they make.

use rhai::{Array, Dynamic, Map};

use crate::model::limits::{KEY_BYTES, VALUE_DEPTH};
use crate::script::limits::{DATA_BYTES, TEXT_BYTES as LONGEST_TEXT};
use crate::script::weight::{ARRAY_BYTES, ENTRY_BYTES, ITEM_BYTES, MAP_BYTES, TEXT_BYTES};

/// What is wrong with a data file.
pub(super) struct Fault {
    /// From 1, or 0 if it is about the file as a whole.
    pub(super) line: usize,
    pub(super) column: usize,
    pub(super) why: String,
}

impl Fault {
    pub(super) fn whole(why: impl Into<String>) -> Self {
        Self { line: 0, column: 1, why: why.into() }
    }
}

/// The bytes that a script's data takes so far.
#[derive(Default)]
pub(super) struct Memory(usize);

impl Memory {
    fn take(&mut self, bytes: usize) -> Result<(), String> {
        self.0 += bytes;
        match self.0 <= DATA_BYTES {
            true => Ok(()),
            false => Err(format!("a script's data takes at most {} MiB", DATA_BYTES >> 20)),
        }
    }

    pub(super) fn text(&mut self, text: &str) -> Result<Dynamic, String> {
        if text.len() > LONGEST_TEXT {
            return Err(format!("a text has at most {} KiB", LONGEST_TEXT >> 10));
        }
        self.take(TEXT_BYTES + text.len()).map(|()| text.into())
    }

    pub(super) fn push(&mut self, items: &mut Array, item: Dynamic) -> Result<(), String> {
        self.take(ITEM_BYTES + if items.is_empty() { ARRAY_BYTES } else { 0 })?;
        items.push(item);
        Ok(())
    }

    pub(super) fn insert(&mut self, map: &mut Map, key: &str, item: Dynamic) -> Result<(), String> {
        if key.len() > KEY_BYTES {
            return Err(format!("a key has at most {KEY_BYTES} bytes"));
        }
        self.take(ENTRY_BYTES + key.len() + if map.is_empty() { MAP_BYTES } else { 0 })?;
        map.insert(key.into(), item).map_or(Ok(()), |_| Err(format!("{key:?} is there twice")))
    }
}

/// The depth of what is in an array or map at this depth.
pub(super) fn deeper(depth: usize) -> Result<usize, String> {
    let too_deep = || format!("data nests at most {VALUE_DEPTH} deep");
    (depth < VALUE_DEPTH).then_some(depth + 1).ok_or_else(too_deep)
}
