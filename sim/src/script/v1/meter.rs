//! Charges for the size of all that a script names.

use rhai::{Array, Dynamic, FnPtr, ImmutableString, Map};

use crate::model::limits::{KEY_BYTES, VALUE_DEPTH};
use crate::rules::budget::{self, pay, spend_parts};

// What it costs to touch each of these, in 64ths of an operation.
const PER_BYTE: usize = 1;
/// Text that is not ASCII is worked on a character at a time.
const PER_OTHER_BYTE: usize = 6;
const PER_ITEM: usize = 8;
const PER_ENTRY: usize = 16;
const PER_CONTAINER: usize = 32;

/// How deep a value in a variable may nest. Copying or dropping one is recursive.
const DEPTH: usize = 2 * VALUE_DEPTH;

/// Pays for touching a value, which may copy it.
#[inline]
pub(super) fn pay_for(value: &Dynamic) -> Result<(), String> {
    if !is_scalar(value) {
        let mut parts = 0;
        let weighed = weigh(value, DEPTH, &mut parts);
        spend_parts(parts);
        weighed
            .ok_or_else(|| format!("a value is nested more than {DEPTH} deep, holds itself, or has a key of over {KEY_BYTES} bytes"))?;
    }
    pay(0)
}

/// Pays for a copy of a value that is certain to be made.
pub(super) fn pay_for_copy(value: &Dynamic) -> Result<(), String> {
    spend_parts(2 * PER_ITEM);
    (0..2).try_for_each(|_| pay_for(value))
}

#[inline]
fn is_scalar(value: &Dynamic) -> bool {
    !value.is_shared() && (value.is_int() || value.is_bool() || value.is_unit() || value.is_char())
}

/// It stops early once the budget is spent: closures can share one value in countless ways.
fn weigh(value: &Dynamic, depth: usize, parts: &mut usize) -> Option<()> {
    if *parts as i64 > budget::parts_left() {
        return Some(());
    }
    let mut weigh_all = |items: &mut dyn ExactSizeIterator<Item = &Dynamic>, each: usize| {
        *parts += PER_CONTAINER + each * items.len();
        let depth = depth.checked_sub(1)?;
        items.filter(|item| !is_scalar(item)).try_for_each(|item| weigh(item, depth, parts))
    };
    if let Some(items) = value.read_lock::<Array>() {
        match items.iter().all(is_scalar) {
            true => *parts += PER_CONTAINER + PER_ITEM * items.len(),
            false => weigh_all(&mut items.iter(), PER_ITEM)?,
        }
    } else if let Some(text) = value.read_lock::<ImmutableString>() {
        *parts += PER_ITEM + text.len() * if text.is_ascii() { PER_BYTE } else { PER_OTHER_BYTE };
    } else if let Some(entries) = value.read_lock::<Map>() {
        weigh_all(&mut entries.values(), PER_ENTRY)?;
        *parts += entries
            .keys()
            .map(|key| (key.len() <= KEY_BYTES).then_some(key.len() / 2))
            .sum::<Option<usize>>()?;
    } else if let Some(closure) = value.read_lock::<FnPtr>() {
        weigh_all(&mut closure.curry().iter(), PER_ENTRY)?;
    }
    Some(())
}
