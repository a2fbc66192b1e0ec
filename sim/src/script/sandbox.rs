//! The rhai engine, with every way closed in which it would give another result on another
//! machine, or outrun its limits. Each has a test in `tests/scripts/sandbox.rs`.

use std::collections::BTreeSet;

use rhai::{
    Dynamic, Engine, EvalAltResult, EvalContext, FuncInfo, ImmutableString, Map, Module,
    OptimizationLevel, Shared,
};

use super::library::library;
use super::program::Recorded;
use super::{captures, lending, meter, qualified};

/// How deep a script's functions may call each other. rhai's default differs between debug and
/// release builds, as does that for expressions.
pub(super) const CALL_LEVELS: usize = 48;
const EXPRESSION_DEPTH: usize = 64;

/// The largest text, array and map in a variable. An array or map counts all that is nested in it.
pub(super) const TEXT_BYTES: usize = 256 << 10;
pub(super) const ARRAY_ITEMS: usize = 1 << 18;
const MAP_ENTRIES: usize = 1 << 16;

/// The stack that the deepest script can take, with room to spare. Frames are far larger in a
/// build that is not optimised.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 64 << 20 } else { 6 << 20 };

/// The names that every script has, with the number of each direction.
pub(super) const DIRECTIONS: [&str; 4] = ["NORTH", "EAST", "SOUTH", "WEST"];

pub(super) type Outcome<T> = Result<T, Box<EvalAltResult>>;

thread_local! {
    static LIBRARY: Shared<Module> = library().into();
    static GAME_ENGINE: Engine = engine();
}

/// Runs code on a stack that no script can overflow, whatever thread this is.
#[inline]
pub(crate) fn with_deep_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, run)
}

pub(super) fn with_game_engine<T>(run: impl FnOnce(&Engine) -> T) -> T {
    GAME_ENGINE.with(run)
}

/// Each function that a game's script can call, with the number of its arguments.
pub(super) fn functions() -> BTreeSet<(String, usize)> {
    let describe = |it: FuncInfo<'_>| Some((it.metadata.name.to_string(), it.metadata.num_params));
    GAME_ENGINE
        .with(|engine| engine.collect_fn_metadata(None, describe, true).into_iter().collect())
}

pub(super) fn engine() -> Engine {
    let library = LIBRARY.with(Shared::clone);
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
        .on_progress(|_| (!meter::count()).then_some(Dynamic::UNIT))
        .on_print(lending::print)
        .on_debug(|text, _, _| lending::print(text));
    #[expect(deprecated, reason = "rhai marks it as likely to change; its version is pinned")]
    engine.on_var(look_up).on_missing_function(|_, _, _, _| {
        // Looking everywhere for it was not cheap, and a `catch` can ask again.
        meter::spend(10);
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
    meter::pay(50)?;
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
