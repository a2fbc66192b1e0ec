//! The rhai engine, with every way closed in which it would give another result on another
//! machine, or outrun its limits. Each has a test in `tests/scripts/sandbox.rs`.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rhai::{
    Dynamic, Engine, EvalContext, FuncInfo, ImmutableString, Map, Module, OptimizationLevel,
};

use super::library::{Outcome, library};
use super::limits::{ARRAY_ITEMS, CALL_LEVELS, EXPRESSION_DEPTH, MAP_ENTRIES, TEXT_BYTES};
use super::modules::Recorded;
use super::{captures, context, meter, qualified};
use crate::model::{RULES_VERSION, Ruleset};
use crate::rules::budget;

/// The stack that the deepest script can take, with room to spare. Frames are far larger in a
/// build that is not optimised.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 64 << 20 } else { 6 << 20 };

/// The names that every script has, with the number of each direction.
pub(super) const DIRECTIONS: [&str; 4] = ["NORTH", "EAST", "SOUTH", "WEST"];

thread_local! {
    /// One for each version of the rules, made when it is first needed.
    static GAME_ENGINES: [OnceCell<Engine>; RULES_VERSION as usize] = Default::default();
}

/// Runs code on a stack that no script can overflow, whatever thread this is.
#[inline]
pub(crate) fn with_deep_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, run)
}

pub(super) fn with_game_engine<T>(rules: &Ruleset, run: impl FnOnce(&Engine) -> T) -> T {
    GAME_ENGINES.with(|engines| run(engines[rules.index()].get_or_init(|| engine(rules))))
}

/// Each function that a game's script can call, with the number of its arguments.
pub(super) fn functions() -> BTreeSet<(String, usize)> {
    let describe = |it: FuncInfo<'_>| Some((it.metadata.name.to_string(), it.metadata.num_params));
    with_game_engine(Ruleset::newest(), |engine| {
        engine.collect_fn_metadata(None, describe, true).into_iter().collect()
    })
}

pub(super) fn engine(rules: &Ruleset) -> Engine {
    let library = library(rules).into();
    let mut engine = Engine::new_raw();
    engine
        .register_global_module(library)
        .set_module_resolver(Recorded)
        // The count of operations depends on it.
        .set_optimization_level(OptimizationLevel::None)
        .set_max_call_levels(CALL_LEVELS)
        .set_max_expr_depths(EXPRESSION_DEPTH, EXPRESSION_DEPTH)
        .set_max_string_size(TEXT_BYTES)
        .set_max_array_size(ARRAY_ITEMS)
        .set_max_map_size(MAP_ENTRIES)
        .set_max_variables(1024)
        .disable_symbol("eval")
        .disable_symbol("curry")
        // The meter sees each value that a script names, and it is not told of `this`.
        .disable_symbol("this")
        .on_progress(|_| (!budget::count()).then_some(Dynamic::UNIT))
        .on_print(context::print)
        .on_debug(|text, _, _| context::print(text));
    #[expect(deprecated, reason = "rhai marks it as likely to change; its version is pinned")]
    engine.on_var(look_up).on_missing_function(|_, _, _, _| {
        // Looking everywhere for it was not cheap, and a `catch` can ask again.
        budget::spend(10);
        Ok(None)
    });
    engine
}

/// Charges for each use of a variable, and lets functions see their file's constants.
fn look_up(
    name: &str,
    _: usize,
    mut context: EvalContext<'_, '_, '_, '_, '_, '_>,
) -> Outcome<Option<Dynamic>> {
    if let Some(value) = context.scope().get(name) {
        meter::pay_for(value)?;
        captures::note(value);
        if value.is_map()
            && value
                .read_lock::<Map>()
                .is_some_and(|it| it.contains_key("error") && it.contains_key("message"))
        {
            context.scope_mut().get_mut(name).into_iter().for_each(hide_closure_names);
        }
        return Ok(None);
    }
    let constants = context.global_runtime_state().constants.as_ref();
    let constant = |name: &str| rhai::locked_read(constants?)?.get(name).cloned();
    let qualified = || qualified::find(name, context.iter_imports(), constant);
    if let Some(value) = constant(name).map(Ok).or_else(qualified).transpose()? {
        meter::pay_for_copy(&value)?;
        return Ok(Some(value));
    }
    if let Some(number) = DIRECTIONS.iter().position(|direction| *direction == name) {
        return Ok(Some((number as i64).into()));
    }
    // A function's name is a value too. Of several, rhai would pick one in hash order.
    let mut namesakes: Vec<_> = (context.iter_namespaces().flat_map(Module::iter_script_fn_info))
        .filter_map(|(_, _, other, count, _)| (other == name).then_some(count))
        .collect();
    budget::pay(50)?;
    namesakes.dedup();
    match namesakes.len() {
        0 | 1 => Ok(None),
        _ => Err(format!("several functions are named {name}: write Fn({name:?})").into()),
    }
}

/// What `catch` is given can name a closure, in a text that a script could keep.
fn hide_closure_names(error: &mut Dynamic) {
    const HASH_DIGITS: usize = 16;
    let Some(mut fields) = error.write_lock::<Map>() else { return };
    for mut text in fields.values_mut().filter_map(Dynamic::write_lock::<ImmutableString>) {
        let mut pieces = text.split("anon$");
        let mut hidden = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_at_checked(HASH_DIGITS) {
                Some((hash, rest)) if hash.bytes().all(|it| it.is_ascii_hexdigit()) => {
                    hidden.extend(["closure", rest])
                }
                _ => hidden.extend(["anon$", piece]),
            }
        }
        *text = hidden.into();
    }
}
