//! Counts the operations of the hook that is running. The count belongs to the thread, as an
//! interpreter reports its steps with no world at hand.

use std::cell::Cell;

/// The operations that a hook may take, and the setting that says so.
pub(crate) type Budget = (u32, &'static str);

/// Work is counted in these parts of an operation.
pub(crate) const PARTS: i64 = 64;

/// Once the budget is spent, a script goes on for this many operations before it is stopped
/// outright. Meanwhile any variable or world function fails, and that error keeps its line.
const GRACE_OPS: i64 = 32;

/// The name of a budget that is smaller than a hook's, because the tick has no more.
pub(crate) const TICK_BUDGET: &str = "script.tick_ops";

thread_local! {
    static LEFT: Cell<i64> = const { Cell::new(0) };
    static BUDGET: Cell<Budget> = const { Cell::new((0, "")) };
    /// Why the budget is gone, if not for the operations.
    static CAUSE: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// Runs code on a budget of its own, and returns the operations that it took.
pub(crate) fn with_budget<T>((ops, name): Budget, run: impl FnOnce() -> T) -> (T, i64) {
    let outer = (LEFT.replace(i64::from(ops) * PARTS), BUDGET.replace((ops, name)));
    let cause = CAUSE.take();
    let result = run();
    CAUSE.set(cause);
    BUDGET.set(outer.1);
    (result, i64::from(ops) - LEFT.replace(outer.0).max(0) / PARTS)
}

#[inline]
pub(crate) fn is_spent() -> bool {
    LEFT.get() < 0
}

/// Spends all that is left, for another cause than work.
pub(crate) fn exhaust(cause: &'static str) {
    if !is_spent() {
        LEFT.set(-1);
        CAUSE.set(Some(cause));
    }
}

/// Takes back operations that an interpreter counted for no step of the script's. A budget that is
/// spent stays spent.
#[inline]
pub(crate) fn refund(ops: usize) {
    if !is_spent() {
        LEFT.set(LEFT.get() + ops as i64 * PARTS);
    }
}

pub(crate) fn complaint() -> String {
    if let Some(cause) = CAUSE.get() {
        return cause.to_owned();
    }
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
pub(crate) fn count() -> bool {
    LEFT.set(LEFT.get() - PARTS);
    LEFT.get() >= -GRACE_OPS * PARTS
}

#[inline]
pub(crate) fn spend(ops: usize) {
    spend_parts(ops.saturating_mul(PARTS as usize));
}

#[inline]
pub(crate) fn spend_parts(parts: usize) {
    // One large charge must not use up the grace.
    let left = LEFT.get();
    LEFT.set((left - parts.min(1 << 31) as i64).max(left.min(-1)));
}

/// Pays for work, before it is done wherever its size is known.
#[inline]
pub(crate) fn pay(ops: usize) -> Result<(), String> {
    pay_parts(ops.saturating_mul(PARTS as usize))
}

#[inline]
pub(crate) fn pay_parts(parts: usize) -> Result<(), String> {
    spend_parts(parts);
    if is_spent() { Err(complaint()) } else { Ok(()) }
}

/// What is left, in parts of an operation.
#[inline]
pub(crate) fn parts_left() -> i64 {
    LEFT.get()
}
