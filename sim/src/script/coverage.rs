//! Which of a script's functions have run. No result depends on it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use rhai::ScriptFuncDef;

/// A function's file, line and name.
type Place = (String, usize, String);
type Flag = Rc<Cell<bool>>;

thread_local! {
    static FLAGS: RefCell<Option<BTreeMap<Place, Flag>>> = const { RefCell::new(None) };
}

/// Whether each function has run.
#[derive(Clone, Debug, Default)]
pub struct Coverage(BTreeMap<Place, bool>);

impl Coverage {
    /// Adds what ran elsewhere.
    pub fn merge(&mut self, other: Self) {
        for (place, has_run) in other.0 {
            *self.0.entry(place).or_default() |= has_run;
        }
    }

    /// The hooks and functions that never did, each like `main.rhai:12: on_message`.
    pub fn never_ran(&self) -> impl Iterator<Item = String> {
        let places = self.0.iter().filter(|(_, has_run)| !**has_run);
        places.map(|((file, line, name), _)| format!("{file}:{line}: {name}"))
    }
}

/// What a function that is being compiled sets whenever it runs.
pub(super) fn flag(file: &str, function: &ScriptFuncDef) -> Flag {
    FLAGS.with_borrow_mut(|flags| match flags {
        Some(flags) if !function.name.starts_with("anon$") => {
            let line = function.body.start_position().line().unwrap_or(0);
            flags.entry((file.into(), line, function.name.to_string())).or_default().clone()
        }
        _ => Flag::default(),
    })
}

/// Watches the scripts that this thread compiles meanwhile.
pub(super) fn record<T>(run: impl FnOnce() -> T) -> (T, Coverage) {
    let outer = FLAGS.replace(Some(BTreeMap::new()));
    let result = run();
    let flags = FLAGS.replace(outer).into_iter().flatten();
    (result, Coverage(flags.map(|(place, flag)| (place, flag.get())).collect()))
}
