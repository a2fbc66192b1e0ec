//! rhai's functions that would follow the compiler's Unicode tables, or its wording. These give
//! what those gave in Rust 1.95, for the same operations.

use std::fmt::Write;
use std::num::IntErrorKind;

use rhai::{
    Array, Dynamic, EvalAltResult, FuncRegistration, ImmutableString, Map, Module, Position,
};

use crate::script::meter;
use crate::script::unicode::{self, push_quoted};

type Text = ImmutableString;
type Convert = fn(&str) -> String;

pub(super) fn register(module: &mut Module) {
    let changing = |name| FuncRegistration::new(name).with_purity(false);
    let cases: [(_, _, Convert); 2] = [
        ("to_lower", "make_lower", unicode::to_lowercase),
        ("to_upper", "make_upper", unicode::to_uppercase),
    ];
    for (to, make, convert) in cases {
        // A character that would become several stays as it is.
        let one = move |it: char| convert(it.encode_utf8(&mut [0; 4])).parse().unwrap_or(it);
        FuncRegistration::new(to)
            .set_into_module(module, move |text: Text| Text::from(convert(&text)));
        FuncRegistration::new(to).set_into_module(module, move |it: char| -> char { one(it) });
        changing(make).set_into_module(module, move |text: &mut Text| *text = convert(text).into());
        changing(make).set_into_module(module, move |it: &mut char| *it = one(*it));
    }
    changing("trim").set_into_module(module, |text: &mut Text| *text = unicode::trim(text).into());
    for name in ["debug", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, |text: &str| {
            let quoted = unicode::quoted(text);
            meter::make(quoted.len());
            Text::from(quoted)
        });
    }
    FuncRegistration::new("parse_int").set_into_module(module, |text: &str| parse_int(text, 10));
    FuncRegistration::new("parse_int").set_into_module(module, parse_int);
}

fn parse_int(text: &str, radix: i64) -> Result<i64, Box<EvalAltResult>> {
    let error = |why| Box::new(EvalAltResult::ErrorArithmetic(why, Position::NONE));
    if !(2..=36).contains(&radix) {
        return Err(error(format!("Invalid radix: '{radix}'")));
    }
    i64::from_str_radix(unicode::trim(text), radix as u32).map_err(|why| {
        let why = match why.kind() {
            IntErrorKind::Empty => "cannot parse integer from empty string",
            IntErrorKind::PosOverflow => "number too large to fit in target type",
            IntErrorKind::NegOverflow => "number too small to fit in target type",
            _ => "invalid digit found in string",
        };
        error(format!("Error parsing integer number '{text}': {why}"))
    })
}

/// A value that could be kept, as rhai's `to_json` writes it.
pub(super) fn push_json(out: &mut String, value: &Dynamic) {
    if let Some(text) = value.read_lock::<Text>() {
        push_quoted(out, &text, '"');
    } else if let Ok(character) = value.as_char() {
        push_quoted(out, character.encode_utf8(&mut [0; 4]), '\'');
    } else if let Some(items) = value.read_lock::<Array>() {
        out.push('[');
        for (number, item) in items.iter().enumerate() {
            out.push_str(if number > 0 { "," } else { "" });
            push_json(out, item);
        }
        out.push(']');
    } else if let Some(entries) = value.read_lock::<Map>() {
        out.push('{');
        for (number, (key, item)) in entries.iter().enumerate() {
            out.push_str(if number > 0 { "," } else { "" });
            push_quoted(out, key, '"');
            out.push(':');
            push_json(out, item);
        }
        out.push('}');
    } else if value.is_unit() {
        out.push_str("null");
    } else {
        _ = write!(out, "{value}");
    }
}
