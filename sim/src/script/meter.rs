//! Counts a script's memory beside its operations, the same way on every machine.

use std::cell::Cell;

use super::captures;
use crate::rules::budget::{self, Budget};

/// Work is counted in these parts of an operation.
pub(super) const PARTS: usize = budget::PARTS as usize;

/// What any operation may have allocated, beyond what it declares.
const BYTES_PER_OP: i64 = 12;

/// A hook's values, messages and changes. Only one with a large budget can come near it.
const HOOK_BYTES: i64 = 256 << 20;
const OUT_OF_MEMORY: &str = "stopped at 256 MiB of values, messages and changes: an endless loop?";

#[derive(Clone, Copy)]
struct Memory {
    /// With [`BYTES_PER_OP`] taken off for each operation that is left, this is no less than the
    /// script's values take.
    made: i64,
    /// What is not given back before the hook ends, such as its messages and its undo log.
    kept: i64,
}

thread_local! {
    /// None if there is no bound.
    static MEMORY: Cell<Option<Memory>> = const { Cell::new(None) };
}

impl Memory {
    #[inline]
    fn in_values(self) -> i64 {
        self.made - budget::parts_left() / budget::PARTS * BYTES_PER_OP
    }
}

/// Runs a script's code on a budget of its own, and returns the operations that it took.
pub(super) fn with_budget<T>(
    budget: Budget,
    bounds_memory: bool,
    run: impl FnOnce() -> T,
) -> (T, i64) {
    let fresh = Memory { made: i64::from(budget.0) * BYTES_PER_OP, kept: 0 };
    let outer = MEMORY.replace(bounds_memory.then_some(fresh));
    let outcome = budget::with_budget(budget, || captures::freed_after(run));
    MEMORY.set(outer);
    outcome
}

#[inline]
fn allocate(change: impl FnOnce(&mut Memory)) {
    let Some(mut memory) = MEMORY.get() else { return };
    change(&mut memory);
    MEMORY.set(Some(memory));
    if memory.in_values() + memory.kept > HOOK_BYTES {
        budget::exhaust(OUT_OF_MEMORY);
    }
}

/// Counts the memory of a new value. Past the bound, the budget is spent.
#[inline]
pub(super) fn make(bytes: usize) {
    allocate(|memory| memory.made += bytes.min(1 << 31) as i64);
}

/// Counts memory that is held until the hook ends.
#[inline]
pub(super) fn keep(bytes: usize) {
    allocate(|memory| memory.kept += bytes.min(1 << 31) as i64);
}

/// No less than the bytes that the script's values take.
#[inline]
pub(super) fn bytes_in_values() -> i64 {
    MEMORY.get().map_or(0, Memory::in_values)
}

/// Forgets values that are gone, now that no more than `bytes` are known to be left.
pub(super) fn recount(bytes: i64) {
    allocate(|memory| memory.made -= (memory.in_values() - bytes).max(0));
}
