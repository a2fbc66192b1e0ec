//! Functions that look like hooks, and will never be called as one.

use rhai::{Position, ScriptFuncDef};

use crate::model::Hook;
use crate::script::mentions::{Parsed, functions};
use crate::script::spelling::{Spelling, spellings};

pub(super) fn false_hooks(
    file: &Parsed,
    in_main: bool,
    is_used: impl Fn(&str) -> bool,
) -> Vec<(Position, String)> {
    let hooks = spellings(Hook::ALL.iter().map(|hook| hook.name()));
    let judge = |it: &ScriptFuncDef| {
        Some((it.body.start_position(), objection(it, in_main, is_used(&it.name), &hooks)?))
    };
    functions(file).filter_map(judge).collect()
}

fn objection(
    function: &ScriptFuncDef,
    in_main: bool,
    is_used: bool,
    hooks: &[Spelling],
) -> Option<String> {
    let (name, given) = (function.name.as_str(), function.params.len());
    let named = |name: &str| Hook::ALL.iter().map(|it| it.signature()).find(|it| it.name == name);
    match named(name) {
        Some(hook) if in_main && given != hook.params.len() => Some(format!(
            "{name} has {given} parameters, so it is never called: the hook is {hook}"
        )),
        _ if is_used => None,
        Some(_) if in_main => None,
        Some(_) => Some(format!("{name} is never called: a hook must be in the main file")),
        None => {
            let spelling = Spelling::new(name);
            let meant = spelling.nearest(hooks).and_then(named);
            let looks_like_one = name.starts_with("on_")
                || name.starts_with("can_") && in_main
                || meant.is_some() && matches!(spelling.first_word(), "on" | "can") && in_main
                || hooks.iter().any(|hook| spelling.slips_from(hook).is_some_and(|it| it <= 1));
            let help =
                meant.map_or("`mordant doc` lists them".into(), |it| format!("did you mean {it}?"));
            looks_like_one.then(|| format!("{name} is not a hook, and nothing calls it: {help}"))
        }
    }
}
