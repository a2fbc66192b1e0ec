//! Values as text. rhai calls a function by its name for each item, and copies a text to add to it.

use std::fmt::Write;

use rhai::{Array, Dynamic, Engine, FnPtr, FuncRegistration, ImmutableString, Map, Module};

use crate::rules::budget;
use crate::script::meter::{self, PARTS};
use crate::script::syntax::Outcome;
use crate::script::unicode::push_quoted;

type Text = ImmutableString;

pub(super) fn register(module: &mut Module) {
    macro_rules! containers {
        ($($type:ty),*) => {$(
            for name in ["print", "debug", "to_string", "to_debug"] {
                let format = |it: &mut $type| -> Outcome<Text> {
                    let whole = Dynamic::from(std::mem::take(it));
                    let text = text_of("", &whole, "");
                    *it = whole.cast();
                    text
                };
                FuncRegistration::new(name).set_into_module(module, format);
            }
        )*};
    }
    containers!(Array, Map);
    FuncRegistration::new("to_string")
        .set_into_module(module, |number: i64| Text::from(number.to_string()));
    FuncRegistration::new("+")
        .set_into_module(module, |text: Text, item: Dynamic| joined(&text, &item, ""));
    FuncRegistration::new("+")
        .set_into_module(module, |item: Dynamic, text: Text| joined("", &item, &text));
    for name in ["+=", "append"] {
        let append = |text: &mut Text, item: Dynamic| -> Outcome<()> {
            text.make_mut().push_str(&joined("", &item, "")?);
            Ok(())
        };
        FuncRegistration::new(name).with_purity(false).set_into_module(module, append);
    }
}

fn joined(before: &str, item: &Dynamic, after: &str) -> Outcome<Text> {
    budget::spend(1);
    text_of(before, item, after)
}

fn text_of(before: &str, item: &Dynamic, after: &str) -> Outcome<Text> {
    let mut out = String::with_capacity(before.len() + after.len() + 24);
    out.push_str(before);
    push_display(&mut out, item);
    out.push_str(after);
    meter::make(out.len());
    budget::pay(0)?;
    Ok(out.as_str().into())
}

/// As `to_string` has it. It spends an operation for each item, and stops with the budget.
pub(in crate::script) fn push_display(out: &mut String, value: &Dynamic) {
    match value.read_lock::<Text>() {
        Some(text) => out.push_str(&text),
        None if value.is_unit() => {}
        None => push_item(out, value),
    }
}

fn push_item(out: &mut String, value: &Dynamic) {
    if let Ok(number) = value.as_int() {
        _ = write!(out, "{number}");
    } else if let Some(text) = value.read_lock::<Text>() {
        push_quoted(out, &text, '"');
    } else if let Some(items) = value.read_lock::<Array>() {
        push_all(out, ("[", "]"), items.iter().map(|item| (None, item)));
    } else if let Some(entries) = value.read_lock::<Map>() {
        push_all(out, ("#{", "}"), entries.iter().map(|(key, item)| (Some(key.as_str()), item)));
    } else if let Some(function) = value.read_lock::<FnPtr>() {
        out.push_str(name_of(&function));
    } else if value.is_unit() {
        out.push_str("()");
    } else {
        out.push_str(Engine::RAW.map_type_name(&value.to_string()));
    }
}

fn push_all<'a>(
    out: &mut String,
    (open, close): (&str, &str),
    items: impl Iterator<Item = (Option<&'a str>, &'a Dynamic)>,
) {
    out.push_str(open);
    for (number, (key, item)) in items.take_while(|_| !budget::is_spent()).enumerate() {
        budget::spend_parts(PARTS);
        out.push_str(if number > 0 { ", " } else { "" });
        if let Some(key) = key {
            push_quoted(out, key, '"');
            out.push_str(": ");
        }
        push_item(out, item);
    }
    out.push_str(close);
}

/// A closure's own name is a hash, which differs between kinds of processor.
pub(super) fn name_of(function: &FnPtr) -> &str {
    if function.is_anonymous() { "closure" } else { function.fn_name() }
}

/// Its type, in the manual's words.
pub(in crate::script) fn kind_of(value: &Dynamic) -> &'static str {
    match value {
        _ if value.is_unit() => "()",
        _ if value.is_int() => "a number",
        _ if value.is_string() => "a text",
        _ if value.is_bool() => "a boolean",
        _ if value.is_char() => "a character",
        _ if value.is_array() => "an array",
        _ if value.is_map() => "a map",
        _ if value.is::<FnPtr>() => "a function",
        _ => "a range",
    }
}
