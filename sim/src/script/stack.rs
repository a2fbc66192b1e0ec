//! Keeps a script's call stack while its world is traced. rhai has none to ask for, so such a world
//! runs a copy of the script that notes each call, at the same prices.

use std::cell::Cell;

use super::context;
use crate::model::Frame;

thread_local! {
    static IS_WANTED: Cell<bool> = const { Cell::new(false) };
}

/// What this thread compiles meanwhile keeps its stack.
pub(super) fn wanted_for<T>(compile: impl FnOnce() -> T) -> T {
    IS_WANTED.set(true);
    let result = compile();
    IS_WANTED.set(false);
    result
}

pub(super) fn is_wanted() -> bool {
    IS_WANTED.get()
}

/// The frame of a function's body, or with a place that of a call.
pub(super) fn frame(name: &str, called_at: Option<String>) -> Frame {
    // A closure's name is a hash.
    let function = if name.starts_with("anon$") { "closure" } else { name }.into();
    Frame { function, args: None, called_at }
}

pub(super) fn within<T>(frame: &Frame, run: impl FnOnce() -> T) -> T {
    _ = context::borrow(|cx| {
        cx.tracer.frames.push((frame.clone(), frame.called_at.is_none()));
        Ok(())
    });
    let result = run();
    _ = context::borrow(|cx| Ok(cx.tracer.frames.pop()));
    result
}
