//! How a script's functions reach the world, which rhai's functions cannot borrow.

use std::cell::RefCell;
use std::sync::Arc;

use rhai::EvalAltResult;

use super::{held, meter};
use crate::model::Event;
use crate::rules::{Ctx, budget};

/// A printed line is cut here.
const PRINT_CHARS: usize = 2000;

/// What a printed line costs, in operations. It bounds the lines of a tick.
pub(super) const PRINT_OPS: usize = 50;

scoped_tls_hkt::scoped_thread_local!(static mut LENT: Ctx);

thread_local! {
    /// What is printed while no world is lent.
    static PRINTED: RefCell<Vec<Arc<str>>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub(super) fn lend<T>(cx: &mut Ctx, run: impl FnOnce() -> T) -> T {
    LENT.set(cx, run)
}

/// Runs code with no world, and returns what it printed.
pub(super) fn withhold<T>(run: impl FnOnce() -> T) -> (T, Vec<Arc<str>>) {
    let printed = PRINTED.take();
    let result = if is_lent() { LENT.with(|_| run()) } else { run() };
    (result, PRINTED.replace(printed))
}

pub(super) fn is_lent() -> bool {
    LENT.is_set()
}

/// Does something with the world. The slot is empty meanwhile, so the world can be lent again.
#[inline]
pub(super) fn borrow<T>(
    work: impl FnOnce(&mut Ctx) -> Result<T, String>,
) -> Result<T, Box<EvalAltResult>> {
    match is_lent() {
        true => Ok(LENT.with(work)?),
        false => Err("there is no world outside a function: do this in on_start()".into()),
    }
}

pub(super) fn print(text: &str) {
    budget::spend(PRINT_OPS);
    let line: Arc<str> = text.chars().take(PRINT_CHARS).collect::<String>().into();
    meter::keep(held::SLOT_BYTES + line.len());
    let printed = borrow(|cx| {
        cx.events.push(Event::Printed { text: line.clone(), undone: false });
        Ok(())
    });
    if printed.is_err() {
        PRINTED.with_borrow_mut(|lines| lines.push(line));
    }
}
