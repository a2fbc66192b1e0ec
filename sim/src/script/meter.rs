//! Counts a script's work, the same way on every machine.
//!
//! rhai's own count leaves out callbacks, and prices copying a large array like adding two
//! numbers. This one is told of every operation, and charges for the size of what is touched.

use std::cell::Cell;

use rhai::{Array, Dynamic, FnPtr, ImmutableString, Map};

use crate::limits::{KEY_BYTES, VALUE_DEPTH};

/// Work is counted in these parts of an operation.
const PARTS: i64 = 64;

// What it costs to touch each of these, in parts.
const PER_BYTE: usize = 1;
/// Text that is not ASCII is worked on a character at a time.
const PER_OTHER_BYTE: usize = 6;
const PER_ITEM: usize = 8;
const PER_ENTRY: usize = 16;
const PER_CONTAINER: usize = 32;

/// Once the budget is spent, a script goes on for this many operations before it is stopped
/// outright. Meanwhile any variable or world function fails, and that error keeps its line.
const GRACE_OPS: i64 = 32;

/// How deep a value in a variable may nest. Copying or dropping one is recursive.
const DEPTH: usize = 2 * VALUE_DEPTH;

/// The name of a budget that is smaller than a hook's, because the tick has no more.
pub(crate) const TICK_BUDGET: &str = "script.tick_ops";

thread_local! {
    static LEFT: Cell<i64> = const { Cell::new(0) };
    /// The running budget, and what it is called.
    static BUDGET: Cell<(u32, &'static str)> = const { Cell::new((0, "")) };
}

/// Runs code on a budget of its own, and returns the operations that it took.
pub(super) fn with_budget<T>(ops: u32, name: &'static str, run: impl FnOnce() -> T) -> (T, i64) {
    let outer = (LEFT.replace(i64::from(ops) * PARTS), BUDGET.replace((ops, name)));
    let result = super::captures::freed_after(run);
    BUDGET.set(outer.1);
    (result, i64::from(ops) - LEFT.replace(outer.0).max(0) / PARTS)
}

#[inline]
pub(super) fn is_spent() -> bool {
    LEFT.get() < 0
}

pub(super) fn complaint() -> String {
    let (ops, name) = BUDGET.get();
    match name {
        TICK_BUDGET => {
            format!("stopped after {ops} operations, all that the tick had left ({name})")
        }
        _ => format!(
            "stopped after {ops} operations ({name}): an endless loop, or a large array or map in a loop?"
        ),
    }
}

/// Counts one operation, and says whether the script may go on.
#[inline]
pub(super) fn count() -> bool {
    LEFT.set(LEFT.get() - PARTS);
    LEFT.get() >= -GRACE_OPS * PARTS
}

#[inline]
pub(super) fn spend(ops: usize) {
    spend_parts(ops.saturating_mul(PARTS as usize));
}

#[inline]
fn spend_parts(parts: usize) {
    // One large charge must not use up the grace.
    let left = LEFT.get();
    LEFT.set((left - parts.min(1 << 31) as i64).max(left.min(-1)));
}

/// Pays for work, before it is done wherever its size is known.
#[inline]
pub(super) fn pay(ops: usize) -> Result<(), String> {
    spend(ops);
    if is_spent() { Err(complaint()) } else { Ok(()) }
}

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
    if *parts as i64 > LEFT.get() {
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
