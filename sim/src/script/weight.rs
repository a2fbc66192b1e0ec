//! What it takes to copy a value, or go through it.

use std::rc::Rc;

use rhai::{Array, Dynamic, FnPtr, ImmutableString, Map};

use super::limits::TEXT_BYTES as LONGEST_TEXT;
use super::meter;
use crate::model::limits::{KEY_BYTES, VALUE_DEPTH};
use crate::rules::budget;

// In parts of an operation.
const PER_BYTE: usize = 1;
/// Text that is not ASCII is worked on a character at a time.
const PER_OTHER_BYTE: usize = 6;
pub(super) const PER_ITEM: usize = 8;
const PER_ENTRY: usize = 16;
const PER_CONTAINER: usize = 32;

// In bytes, as a 64-bit machine allocates them.
pub(super) const TEXT_BYTES: usize = 64;
pub(super) const ARRAY_BYTES: usize = 64;
pub(super) const ITEM_BYTES: usize = 16;
/// A map of one entry has room for eleven.
pub(super) const MAP_BYTES: usize = 448;
pub(super) const ENTRY_BYTES: usize = 80;
pub(super) const CLOSURE_BYTES: usize = 128;

/// How deep a value may nest. Copying or dropping one is recursive.
const DEPTH: usize = 2 * VALUE_DEPTH;

#[derive(Clone, Copy, Default)]
pub(super) struct Weight {
    pub(super) parts: usize,
    pub(super) bytes: usize,
    depth: usize,
}

/// An array or map that never changes, so that all its users can share it. No script ever has one
/// as a value: it gets a copy, of the whole or of the part that it asks for.
#[derive(Clone)]
pub(super) struct Constant(pub(super) Rc<(Dynamic, Weight)>);

#[inline]
pub(super) fn is_scalar(value: &Dynamic) -> bool {
    value.is_int() || value.is_bool() || value.is_unit() || value.is_char()
}

pub(super) fn text_parts(text: &str) -> usize {
    let is_cheap = text.len() > LONGEST_TEXT || text.is_ascii();
    PER_ITEM + text.len() * if is_cheap { PER_BYTE } else { PER_OTHER_BYTE }
}

/// Pays for one copy of a value, or one pass over it.
#[inline]
pub(super) fn pay_for(value: &Dynamic) -> Result<(), String> {
    if is_scalar(value) { budget::pay(0) } else { Weight::of(value)?.pay() }
}

impl Weight {
    /// It stops early once it is past what is left of the budget.
    pub(super) fn of(value: &Dynamic) -> Result<Self, String> {
        Self::up_to(value, budget::parts_left().max(0) as usize)
    }

    pub(super) fn up_to(value: &Dynamic, most_parts: usize) -> Result<Self, String> {
        let mut weight = Self::default();
        if weight.add(value, 0, most_parts).is_none() {
            budget::spend_parts(weight.parts);
            return Err(format!(
                "a value is too large: it is nested more than {DEPTH} deep, or has a text of over {} KiB or a key of over {KEY_BYTES} bytes",
                LONGEST_TEXT >> 10
            ));
        }
        Ok(weight)
    }

    /// The bytes of a value, whatever its shape.
    pub(super) fn bytes_of(value: &Dynamic) -> usize {
        let all = |items: &mut dyn Iterator<Item = &Dynamic>| -> usize {
            items.filter(|item| !is_scalar(item)).map(Self::bytes_of).sum()
        };
        if let Some(items) = value.read_lock::<Array>() {
            ARRAY_BYTES + ITEM_BYTES * items.len() + all(&mut items.iter())
        } else if let Some(entries) = value.read_lock::<Map>() {
            let keys: usize = entries.keys().map(|key| ENTRY_BYTES + key.len()).sum();
            MAP_BYTES + keys + all(&mut entries.values())
        } else if let Some(closure) = value.read_lock::<FnPtr>() {
            CLOSURE_BYTES + TEXT_BYTES * closure.curry().len()
        } else {
            TEXT_BYTES + value.read_lock::<ImmutableString>().map_or(0, |text| text.len())
        }
    }

    pub(super) fn pay(self) -> Result<(), String> {
        meter::make(self.bytes);
        budget::pay_parts(self.parts)
    }

    fn add(&mut self, value: &Dynamic, level: usize, most: usize) -> Option<()> {
        if let Some(text) = value.read_lock::<ImmutableString>() {
            if text.len() > LONGEST_TEXT {
                return None;
            }
            self.parts += text_parts(&text);
            self.bytes += TEXT_BYTES + text.len();
        } else if let Some(items) = value.read_lock::<Array>() {
            self.parts += PER_CONTAINER + PER_ITEM * items.len();
            self.bytes += ARRAY_BYTES + ITEM_BYTES * items.len();
            self.add_all(items.iter(), level, most)?;
        } else if let Some(entries) = value.read_lock::<Map>() {
            self.parts += PER_CONTAINER + PER_ENTRY * entries.len();
            self.bytes += MAP_BYTES + ENTRY_BYTES * entries.len();
            let (mut key_bytes, mut longest) = (0, 0);
            let values = entries.iter().map(|(key, value)| {
                (key_bytes, longest) = (key_bytes + key.len(), longest.max(key.len()));
                value
            });
            self.add_all(values, level, most)?;
            (self.parts, self.bytes) = (self.parts + key_bytes / 2, self.bytes + key_bytes);
            return (longest <= KEY_BYTES).then_some(());
        } else if let Some(closure) = value.read_lock::<FnPtr>() {
            // What it has captured is shared with each copy.
            self.parts += PER_CONTAINER + PER_ENTRY * closure.curry().len();
            self.bytes += CLOSURE_BYTES + TEXT_BYTES * closure.curry().len();
            self.add_all(closure.curry().iter().filter(|it| !it.is_shared()), level, most)?;
        } else if let Some(constant) = value.read_lock::<Constant>() {
            self.depth = self.depth.max(level + constant.0.1.depth);
        } else {
            self.bytes += TEXT_BYTES;
        }
        (self.depth <= DEPTH).then_some(())
    }

    fn add_all<'a>(
        &mut self,
        items: impl Iterator<Item = &'a Dynamic>,
        level: usize,
        most: usize,
    ) -> Option<()> {
        self.depth = self.depth.max(level + 1);
        if self.depth > DEPTH {
            return None;
        }
        for item in items {
            if self.parts > most {
                break;
            } else if !is_scalar(item) {
                self.add(item, level + 1, most)?;
            }
        }
        Some(())
    }
}

impl Constant {
    pub(super) fn new(value: Dynamic) -> Result<Self, String> {
        let weight = Weight::up_to(&value, usize::MAX)?;
        Ok(Self(Rc::new((value, weight))))
    }

    pub(super) fn value(&self) -> &Dynamic {
        &self.0.0
    }

    pub(super) fn weight(&self) -> Weight {
        self.0.1
    }
}
