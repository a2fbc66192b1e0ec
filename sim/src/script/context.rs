//! How a script's functions reach the world. rhai's functions cannot borrow it, so it is moved to
//! the thread's own slot for as long as a hook runs.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rhai::EvalAltResult;

use super::{held, meter};
use crate::model::{Event, Globals, Map, Mode, Ruleset};
use crate::rules::{Ctx, budget};
use crate::store::Store;

/// A printed line is cut here.
const PRINT_CHARS: usize = 2000;

/// What a printed line costs, in operations. It bounds the lines of a tick.
pub(super) const PRINT_OPS: usize = 50;

thread_local! {
    static LENT: Cell<Option<Box<Ctx>>> = const { Cell::new(None) };
    /// An empty world, to stand in for the one that is lent.
    static STAND_IN: Cell<Option<Box<Ctx>>> = const { Cell::new(None) };
    /// What is printed while no world is lent.
    static PRINTED: RefCell<Vec<Arc<str>>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn lend<T>(cx: &mut Ctx, run: impl FnOnce() -> T) -> T {
    let mut boxed = STAND_IN.take().unwrap_or_else(|| {
        let map = Map::new(1, 1).expect("the smallest map");
        let globals = Globals::new(0, Mode::Open);
        let store = Store::new(Ruleset::newest(), globals, Arc::default(), map, None);
        Box::new(Ctx::new(store, |_, _| unreachable!("it is never ticked")))
    });
    std::mem::swap(cx, &mut boxed);
    LENT.set(Some(boxed));
    let result = run();
    let mut boxed = LENT.take().expect("each function gives the world back");
    std::mem::swap(cx, &mut boxed);
    STAND_IN.set(Some(boxed));
    result
}

/// Runs code with no world, and returns what it printed.
pub(super) fn withhold<T>(run: impl FnOnce() -> T) -> (T, Vec<Arc<str>>) {
    let (lent, printed) = (LENT.take(), PRINTED.take());
    let result = run();
    LENT.set(lent);
    (result, PRINTED.replace(printed))
}

pub(super) fn is_lent() -> bool {
    borrow(|_| Ok(())).is_ok()
}

/// Does something with the world. The slot is empty meanwhile, so the world can be lent again.
#[inline]
pub(super) fn borrow<T>(
    work: impl FnOnce(&mut Ctx) -> Result<T, String>,
) -> Result<T, Box<EvalAltResult>> {
    let mut cx =
        LENT.take().ok_or("there is no world outside a function: do this in on_start()")?;
    let result = work(&mut cx);
    LENT.set(Some(cx));
    Ok(result?)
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
