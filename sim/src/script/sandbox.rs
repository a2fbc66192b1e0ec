//! The rhai engines, with every way closed in which they would give another result on another
//! machine, or outrun their limits. Each has a test in `tests/scripts/sandbox.rs`.

use std::any::TypeId;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use rhai::{Array, Dynamic, Engine, FnPtr, FuncInfo, ImmutableString, Map, OptimizationLevel};

use super::limits::{
    ARRAY_ITEMS, CALL_LEVELS, EXPRESSION_DEPTH, MAP_ENTRIES, TEXT_BYTES, WRITTEN_ENTRIES,
};
use super::modules::Recorded;
use super::{api, context, filters, library, metering, v1};
use crate::model::{RULES_VERSION, Ruleset};
use crate::rules::budget;

thread_local! {
    static PARSERS: [Engine; 2] = [MAP_ENTRIES, WRITTEN_ENTRIES].map(parser);
    /// One for each version of the rules, made when it is first needed.
    static GAME_ENGINES: [OnceCell<Engine>; RULES_VERSION as usize] = Default::default();
}

/// One that `is_linear` refuses a map that would take long to parse.
pub(super) fn with_parser<T>(is_linear: bool, run: impl FnOnce(&Engine) -> T) -> T {
    PARSERS.with(|parsers| run(&parsers[usize::from(is_linear)]))
}

pub(super) fn with_game_engine<T>(rules: &Ruleset, run: impl FnOnce(&Engine) -> T) -> T {
    GAME_ENGINES.with(|engines| run(engines[rules.index()].get_or_init(|| engine(rules))))
}

/// Each function and operator that a script can call by name, with the type of each parameter.
pub fn callables() -> BTreeSet<(String, Vec<&'static str>)> {
    let types = [
        (TypeId::of::<i64>(), "number"),
        (TypeId::of::<bool>(), "boolean"),
        (TypeId::of::<char>(), "character"),
        (TypeId::of::<ImmutableString>(), "text"),
        (TypeId::of::<Array>(), "array"),
        (TypeId::of::<Map>(), "map"),
        (TypeId::of::<FnPtr>(), "function"),
        (TypeId::of::<Range<i64>>(), "range"),
        (TypeId::of::<RangeInclusive<i64>>(), "range="),
        (TypeId::of::<()>(), "()"),
        (TypeId::of::<Dynamic>(), "any"),
    ];
    let name = |id: TypeId| types.iter().find(|(known, _)| *known == id).map_or("other", |it| it.1);
    let describe = |it: FuncInfo<'_>| {
        let ids = it.metadata.param_types.iter();
        Some((it.metadata.name.to_string(), ids.copied().map(name).collect()))
    };
    with_game_engine(Ruleset::newest(), |engine| {
        engine.collect_fn_metadata(None, describe, true).into_iter().collect()
    })
}

fn bare_engine() -> Engine {
    // Before the first hash is made. Closures are named by one, which is otherwise seeded anew in
    // each build. If the program around us has set a seed, that one stands.
    _ = rhai::config::hashing::set_hashing_seed(Some([0x6d, 0x6f, 0x72, 0x64]));
    let mut engine = Engine::new_raw();
    // The count of operations depends on it.
    engine.set_optimization_level(OptimizationLevel::None);
    engine
}

fn parser(map_entries: usize) -> Engine {
    let mut engine = bare_engine();
    engine
        .set_max_expr_depths(EXPRESSION_DEPTH, EXPRESSION_DEPTH)
        .set_max_string_size(TEXT_BYTES)
        .set_max_array_size(ARRAY_ITEMS)
        .set_max_map_size(map_entries)
        .disable_symbol("eval")
        .disable_symbol("curry")
        // The meter sees each value that a script names, and it is not told of `this`.
        .disable_symbol("this");
    engine
}

pub(super) fn engine(rules: &Ruleset) -> Engine {
    let mut engine = bare_engine();
    let mut functions = if rules.meters_by_use {
        metering::install(&mut engine);
        library::library()
    } else {
        v1::install(&mut engine);
        v1::library()
    };
    api::register(&mut functions, rules);
    if api::functions().any(|it| it.name == "limit_hook" && rules.includes(it.since)) {
        filters::install(&mut functions);
    }
    engine
        .register_global_module(functions.into())
        .set_module_resolver(Recorded)
        .set_max_call_levels(CALL_LEVELS)
        .set_max_variables(1024)
        .on_progress(|_| (!budget::count()).then_some(Dynamic::UNIT))
        .on_print(context::print)
        .on_debug(|text, _, _| context::print(text));
    engine
}
