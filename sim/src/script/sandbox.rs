//! The rhai engine, with every way closed in which it would give another result on another
//! machine, or outrun its limits. Each has a test in `tests/scripts/sandbox.rs`.

use std::collections::BTreeSet;

use rhai::packages::{
    BasicArrayPackage, BasicMapPackage, BasicMathPackage, BitFieldPackage, CorePackage,
    LogicPackage, MoreStringPackage, Package,
};
use rhai::{
    Array, Dynamic, Engine, EvalAltResult, EvalContext, FnPtr, FuncInfo, FuncRegistration,
    ImmutableString, Map, Module, NativeCallContext, OptimizationLevel, Shared,
};

use super::program::Recorded;
use super::{api, convert, lending, meter};

/// How deep a script's functions may call each other. rhai's default differs between debug and
/// release builds, as does that for expressions.
pub(super) const CALL_LEVELS: usize = 48;
const EXPRESSION_DEPTH: usize = 64;

/// The largest text, array and map in a variable. An array or map counts all that is nested in it.
const TEXT_BYTES: usize = 256 << 10;
const ARRAY_ITEMS: usize = 1 << 18;
const MAP_ENTRIES: usize = 1 << 16;

/// The stack that the deepest script can take, with room to spare. Frames are far larger in a
/// build that is not optimised.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 64 << 20 } else { 6 << 20 };

/// The names that every script has, with the number of each direction.
pub(super) const DIRECTIONS: [&str; 4] = ["NORTH", "EAST", "SOUTH", "WEST"];

type Outcome<T> = Result<T, Box<EvalAltResult>>;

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
        if value.is_map() && value.read_lock::<Map>().is_some_and(|it| it.contains_key("error")) {
            context.scope_mut().get_mut(name).into_iter().for_each(hide_closure_names);
        }
        return Ok(None);
    }
    let constants = context.global_runtime_state().constants.as_ref();
    if let Some(value) = constants.and_then(|all| rhai::locked_read(all)?.get(name).cloned()) {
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
        while let Some((before, after)) = text.split_once("anon$") {
            *text =
                format!("{before}closure{}", after.get(HASH_DIGITS..).unwrap_or_default()).into();
        }
    }
}

/// All that a script can call, in one table, so that finding a function is one look-up.
fn library() -> Module {
    // Before the first hash is made. Closures are named by one, which is otherwise seeded anew in
    // each build. If the program around us has set a seed, that one stands.
    _ = rhai::config::hashing::set_hashing_seed(Some([0x6d, 0x6f, 0x72, 0x64]));
    let mut module = Module::new();
    CorePackage::init(&mut module);
    BitFieldPackage::init(&mut module);
    LogicPackage::init(&mut module);
    BasicMathPackage::init(&mut module);
    BasicArrayPackage::init(&mut module);
    BasicMapPackage::init(&mut module);
    MoreStringPackage::init(&mut module);
    // Else each look-up that misses would hash the name of every function.
    module.register_lazy_functions();
    withdraw(&mut module);
    mend(&mut module);
    api::register(&mut module);
    module
}

fn withdraw(module: &mut Module) {
    fn gone(context: &NativeCallContext<'_>) -> Outcome<()> {
        Err(format!("{} cannot be used in a Mordant script", context.fn_name()).into())
    }
    type Context<'a> = NativeCallContext<'a>;
    // It blocks the tick.
    module.set_native_fn("sleep", |it: Context<'_>, _: i64| gone(&it));
    // They make values that the meter does not know, or compile text.
    module.set_native_fn("to_blob", |it: Context<'_>, _: &str| gone(&it));
    module.set_native_fn("parse_json", |it: Context<'_>, _: &str| gone(&it));
    // They answer in hash order.
    module.set_native_fn("get_fn_metadata_list", |it: Context<'_>| gone(&it));
    module.set_native_fn("get_fn_metadata_list", |it: Context<'_>, _: &str| gone(&it));
}

fn mend(module: &mut Module) {
    // A closure's name is a hash, which differs between kinds of processor.
    let name_of =
        |it: &mut FnPtr| if it.is_anonymous() { "closure" } else { it.fn_name() }.to_owned();
    for name in ["name", "get$name", "to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, name_of);
    }

    module.set_native_fn("to_json", |map: Map| -> Outcome<String> {
        convert::to_value(&map.clone().into())?;
        Ok(rhai::format_map_as_json(&map))
    });

    // When its comparer fails, rhai's sort falls back on an order that differs between machines.
    for name in ["sort", "sort_by"] {
        let sort = |context: NativeCallContext<'_>, items: &mut Array, comparer: FnPtr| {
            sorted(&context, items.clone(), &comparer).map(|sorted| *items = sorted)
        };
        FuncRegistration::new(name).with_purity(false).set_into_module(module, sort);
    }
    for name in ["order", "order_by"] {
        module.set_native_fn(
            name,
            |context: NativeCallContext<'_>, items: Array, comparer: FnPtr| {
                sorted(&context, items, &comparer)
            },
        );
    }

    // rhai's own allocate before they check, or do any amount of work for one operation, and
    // padding with an empty text never ends.
    macro_rules! changing {
        ($name:literal, $function:expr) => {
            FuncRegistration::new($name).with_purity(false).set_into_module(module, $function)
        };
    }
    type Text = ImmutableString;
    macro_rules! splitting {
        ($($delimiter:ty),*) => {$(
            module.set_native_fn("split", |text: &str, at: $delimiter| pieces(text.split(at)));
            module.set_native_fn("rsplit", |text: &str, at: $delimiter| pieces(text.rsplit(at)));
            module.set_native_fn("split", |text: &str, at: $delimiter, most: i64| pieces(text.splitn(count(most), at)));
            module.set_native_fn("rsplit", |text: &str, at: $delimiter, most: i64| pieces(text.rsplitn(count(most), at)));
        )*};
    }
    splitting!(&str, char);
    module.set_native_fn("split", |text: &str| pieces(text.split_whitespace()));
    module.set_native_fn("to_chars", |text: &str| -> Outcome<Array> {
        meter::pay(text.len() / 4)?;
        Ok(text.chars().map(Dynamic::from).collect())
    });
    changing!("replace", |text: &mut Text, old: &str, new: &str| replace(text, old, new));
    changing!("replace", |text: &mut Text, old: char, new: &str| replace(
        text,
        &old.to_string(),
        new
    ));
    changing!("pad", |text: &mut Text, length: i64, with: &str| pad(text, length, with));
    changing!("pad", |text: &mut Text, length: i64, with: char| pad(
        text,
        length,
        &with.to_string()
    ));
    changing!("pad", |items: &mut Array, length: i64, item: Dynamic| -> Outcome<()> {
        while (items.len() as i64) < length.min(ARRAY_ITEMS as i64 + 1) {
            meter::pay_for_copy(&item)?;
            items.push(item.clone());
        }
        Ok(())
    });
}

fn count(most: i64) -> usize {
    most.clamp(1, ARRAY_ITEMS as i64) as usize
}

fn pieces<'a>(pieces: impl Iterator<Item = &'a str>) -> Outcome<Array> {
    Ok(pieces.map(|piece| meter::pay(1).map(|()| piece.into())).collect::<Result<_, _>>()?)
}

fn fit_text(bytes: u64) -> Outcome<()> {
    if bytes > TEXT_BYTES as u64 {
        return Err(format!("a text has at most {} KiB", TEXT_BYTES >> 10).into());
    }
    Ok(meter::pay(bytes as usize / 16)?)
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Outcome<()> {
    let count = text.matches(old).count() as u64;
    fit_text(text.len() as u64 - count * old.len() as u64 + count * new.len() as u64)?;
    meter::pay(count as usize / 2)?;
    *text = text.as_str().replace(old, new).into();
    Ok(())
}

fn pad(text: &mut ImmutableString, length: i64, with: &str) -> Outcome<()> {
    fit_text(length.max(0) as u64)?;
    let missing = (length.max(0) as usize).saturating_sub(text.chars().count());
    text.make_mut().extend(with.chars().cycle().take(missing));
    Ok(())
}

/// A stable merge sort. The standard library's may change which pairs it compares, and the
/// comparer is a script that can tell.
fn sorted(context: &NativeCallContext<'_>, mut items: Array, comparer: &FnPtr) -> Outcome<Array> {
    if items.len() < 2 {
        return Ok(items);
    }
    let right = sorted(context, items.split_off(items.len() / 2), comparer)?;
    let left = sorted(context, items, comparer)?;
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    let mut merged = Array::new();
    while let Some((a, b)) = left.peek().zip(right.peek()) {
        [a, b].into_iter().try_for_each(meter::pay_for_copy)?;
        let verdict = comparer.call_raw(context, None, [a.clone(), b.clone()])?;
        let in_order = verdict.as_int().map(|order| order <= 0).or_else(|_| verdict.as_bool());
        let in_order = in_order.map_err(|_| "a comparer returns a number or a boolean")?;
        merged.extend(if in_order { left.next() } else { right.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}
