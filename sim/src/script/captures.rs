//! Variables that closures have captured. rhai counts references to them, so a closure that holds
//! itself would never be freed, and a long chain of them would overflow the stack when it was.
//! None outlives a hook, so each is noted when it is seen, and all are emptied at the end.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rhai::{Array, Dynamic, FnPtr, Map};

thread_local! {
    /// By address, which only keeps one from being noted twice.
    static SEEN: RefCell<BTreeMap<*const Dynamic, Dynamic>> = const { RefCell::new(BTreeMap::new()) };
}

#[inline]
pub(super) fn note(variable: &Dynamic) {
    if variable.is_shared()
        && let Some(inner) = variable.read_lock::<Dynamic>()
    {
        SEEN.with_borrow_mut(|seen| {
            _ = seen.entry(&raw const *inner).or_insert_with(|| variable.clone())
        });
    }
}

/// Runs code, and then empties the variables that it captured.
pub(super) fn freed_after<T>(run: impl FnOnce() -> T) -> T {
    let outer = SEEN.take();
    let result = run();
    if outer.is_empty() && SEEN.with_borrow(BTreeMap::is_empty) {
        return result;
    }
    for variable in SEEN.replace(outer).values_mut() {
        variable.write_lock::<Dynamic>().into_iter().for_each(|mut inner| *inner = Dynamic::UNIT);
    }
    result
}

/// The sum of a measure over the variables that are captured so far.
pub(super) fn sum(measure: impl Fn(&Dynamic) -> usize) -> usize {
    SEEN.with_borrow(|seen| seen.values().map(measure).sum())
}

/// Whether a value is, or holds, a variable that a closure has captured and could change.
pub(super) fn are_in(value: &Dynamic) -> bool {
    value.is_shared()
        || value.read_lock::<Array>().is_some_and(|items| items.iter().any(are_in))
        || value.read_lock::<Map>().is_some_and(|entries| entries.values().any(are_in))
        || value.read_lock::<FnPtr>().is_some_and(|it| it.curry().iter().any(are_in))
}

/// Whether a value is a closure that has captured this very variable.
pub(super) fn has_captured(closure: &Dynamic, variable: &Dynamic) -> bool {
    let address = |it: &Dynamic| it.read_lock::<Dynamic>().map(|inner| &raw const *inner);
    let is_it = |it: &Dynamic| it.is_shared() && address(it) == address(variable);
    closure.read_lock::<FnPtr>().is_some_and(|it| it.curry().iter().any(is_it))
}
