//! What an engine of rules 1 has of its own.

use std::any::type_name;
use std::ops::{Range, RangeInclusive};

use rhai::{
    Array, Dynamic, Engine, EvalContext, FuncRegistration, ImmutableString, Locked, Map, Module,
    NativeCallContext, Shared,
};

use super::meter;
use crate::rules::budget;
use crate::script::library::mended;
use crate::script::limits::{ARRAY_ITEMS, MAP_ENTRIES, TEXT_BYTES};
use crate::script::names::{DIRECTIONS, edit_error, find_qualified, without_closure_names};
use crate::script::syntax::Outcome;
use crate::script::{captures, unicode};

pub(in crate::script) fn library() -> Module {
    let mut module = mended(meter::pay_for_copy);
    let pad = |items: &mut Array, length: i64, item: Dynamic| -> Outcome<()> {
        while (items.len() as i64) < length.min(ARRAY_ITEMS as i64 + 1) {
            meter::pay_for_copy(&item)?;
            items.push(item.clone());
        }
        Ok(())
    };
    FuncRegistration::new("pad").with_purity(false).set_into_module(&mut module, pad);
    for name in ["print", "debug", "to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(&mut module, map_as_text);
    }
    module
}

/// Makes the same calls as rhai's own, which quotes keys by the compiler's Unicode tables.
fn map_as_text(context: NativeCallContext<'_>, entries: &mut Map) -> ImmutableString {
    let entry = |(key, value): (&str, &mut Dynamic)| {
        let text = context.call_native_fn_raw("to_debug", true, &mut [value]);
        let text = text.map_or_else(|_| format!("{value:?}"), |text| text.to_string());
        format!("{}: {text}", unicode::quoted(key))
    };
    let all: Vec<_> = entries.iter_mut().map(|(key, value)| entry((key, value))).collect();
    format!("#{{{}}}", all.join(", ")).into()
}

pub(in crate::script) fn install(engine: &mut Engine) {
    engine
        .set_max_string_size(TEXT_BYTES)
        .set_max_array_size(ARRAY_ITEMS)
        .set_max_map_size(MAP_ENTRIES);
    #[expect(deprecated, reason = "rhai marks it as likely to change; its version is pinned")]
    engine.on_var(look_up).on_missing_function(|_, _, _, _| {
        // Looking everywhere for it was not cheap, and a `catch` can ask again.
        budget::spend(10);
        Ok(None)
    });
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
            context.scope_mut().get_mut(name).into_iter().for_each(hide_names);
        }
        return Ok(None);
    }
    let constants = context.global_runtime_state().constants.as_ref();
    let constant = |name: &str| rhai::locked_read(constants?)?.get(name).cloned();
    let qualified = || find_qualified(name, context.iter_imports(), constant);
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

/// What `catch` is given can name a closure or a type, in a text that a script could keep.
fn hide_names(error: &mut Dynamic) {
    // The compiler's names, and those of Rust 1.95.
    const SHARED: &str = "alloc::rc::Rc<core::cell::RefCell<rhai::types::dynamic::Dynamic>>";
    let names = [
        (type_name::<Shared<Locked<Dynamic>>>(), SHARED),
        (type_name::<Range<i64>>(), "core::ops::range::Range<i64>"),
        (type_name::<RangeInclusive<i64>>(), "core::ops::range::RangeInclusive<i64>"),
    ];
    edit_error(error, |text| {
        let text = without_closure_names(text);
        names.iter().fold(text, |text, (name, released)| text.replace(name, released))
    });
}
