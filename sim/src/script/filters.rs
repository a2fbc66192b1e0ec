//! `limit_hook`. It is called as a script loads, so a limit is part of the script, and goes with it.

use std::cell::RefCell;

use rhai::{Array, Dynamic, Map, Module};

use super::context;
use super::syntax::Outcome;
use crate::model::{Hook, HookFilter};
use crate::rules::{budget, in_range};

thread_local! {
    static DECLARED: RefCell<Vec<(Hook, HookFilter)>> = const { RefCell::new(Vec::new()) };
}

/// Loads a script, and returns the limits that it set.
pub(super) fn declared_by<T>(load: impl FnOnce() -> T) -> (T, Vec<(Hook, HookFilter)>) {
    let outer = DECLARED.take();
    (load(), DECLARED.replace(outer))
}

pub(super) fn misplaced(hook: &str, _steps: Map) -> Result<(), String> {
    Err(format!("limit_hook({hook:?}, …) belongs at the top of a file, outside any function"))
}

/// Takes the place of the function that the manual lists, which needs a world.
pub(super) fn install(functions: &mut Module) {
    functions.set_native_fn("limit_hook", |name: &str, steps: Map| -> Outcome<()> {
        if context::is_lent() {
            return Ok(misplaced(name, steps)?);
        }
        let hook = HookFilter::HOOKS.into_iter().find(|it| it.name() == name).ok_or_else(|| {
            format!(
                "limit_hook takes one of {}, not {name:?}",
                HookFilter::HOOKS.map(Hook::name).join(", ")
            )
        })?;
        let filter = read(&steps)?;
        DECLARED.with_borrow_mut(|all| {
            all.retain(|it| it.0 != hook);
            all.push((hook, filter));
        });
        Ok(())
    });
}

fn read(steps: &Map) -> Result<HookFilter, String> {
    let mut filter = HookFilter::default();
    for (key, value) in steps {
        match key.as_str() {
            "units" => filter.units = Some(kinds(key, value)?),
            "tiles" => filter.tiles = Some(kinds(key, value)?),
            "marked" if value.as_bool() == Ok(true) => filter.marked = true,
            "marked" => return Err("marked is true, or is left out".into()),
            _ => return Err(format!("limit_hook knows units, tiles and marked, not {key:?}")),
        }
    }
    Ok(filter)
}

fn kinds(key: &str, value: &Dynamic) -> Result<Vec<u16>, String> {
    let wrong = || format!("{key} is an array of kinds, such as [3, 4]");
    let items = value.read_lock::<Array>().ok_or_else(wrong)?;
    budget::pay(items.len())?;
    let kind =
        |it: &Dynamic| in_range("a kind", it.as_int().map_err(|_| wrong())?, 0..=u16::MAX.into());
    let mut kinds = items.iter().map(kind).collect::<Result<Vec<u16>, _>>()?;
    kinds.sort_unstable();
    Ok(kinds)
}
