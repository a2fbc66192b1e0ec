//! Names that a script did not declare: directions, constants with a module in front, and those
//! in the errors that it catches.

use std::any::type_name;
use std::ops::{Range, RangeInclusive};

use rhai::{Dynamic, ImmutableString, Locked, Map, Module, Shared};

/// The names that every script has, with the number of each direction.
pub(super) const DIRECTIONS: [&str; 4] = ["NORTH", "EAST", "SOUTH", "WEST"];

/// rhai copies a constant such as `prices::BOOTS` without telling the meter. With this in place of
/// each `::` it is a plain name, which rhai asks the sandbox to look up.
pub(super) const JOINT: &str = "__";

/// What a joined name stands for, if it starts with a module. `constant` gives the file's own.
pub(super) fn find_qualified<'a>(
    name: &str,
    mut imports: impl Iterator<Item = (&'a str, &'a Module)>,
    constant: impl Fn(&str) -> Option<Dynamic>,
) -> Option<Result<Dynamic, String>> {
    let found = match after("global", name) {
        Some(rest) => constant(rest),
        None => imports.find_map(|(alias, module)| Some(find_in(module, after(alias, name)?)))?,
    };
    Some(found.ok_or_else(|| {
        format!("there is no constant {}: is it exported?", name.replace(JOINT, "::"))
    }))
}

fn find_in(module: &Module, name: &str) -> Option<Dynamic> {
    let deeper =
        || module.iter_sub_modules().find_map(|(alias, inner)| find_in(inner, after(alias, name)?));
    module.get_var(name).or_else(deeper)
}

fn after<'a>(module: &str, name: &'a str) -> Option<&'a str> {
    name.strip_prefix(module)?.strip_prefix(JOINT)
}

/// Changes each text that could name a closure or a type, if `catch` was given one of rhai's errors.
pub(super) fn edit_error(error: &mut Dynamic, edit: impl Fn(&str) -> String) {
    let is_error = |it: &Map| it.contains_key("error") && it.contains_key("message");
    let Some(mut fields) = error.write_lock::<Map>().filter(|it| is_error(it)) else { return };
    for mut text in fields.values_mut().filter_map(Dynamic::write_lock::<ImmutableString>) {
        if text.contains(['$', ':']) {
            *text = edit(&text).into();
        }
    }
}

/// A closure's name is a hash, which differs between kinds of processor.
pub(super) fn without_closure_names(text: &str) -> String {
    const HASH_DIGITS: usize = 16;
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
    hidden
}

/// The compiler's names for the types that an error can name, with those of Rust 1.95 and ours.
pub(super) fn type_names() -> [(&'static str, &'static str, &'static str); 3] {
    const SHARED: &str = "alloc::rc::Rc<core::cell::RefCell<rhai::types::dynamic::Dynamic>>";
    [
        (type_name::<Shared<Locked<Dynamic>>>(), SHARED, "a captured variable"),
        (type_name::<Range<i64>>(), "core::ops::range::Range<i64>", "range"),
        (type_name::<RangeInclusive<i64>>(), "core::ops::range::RangeInclusive<i64>", "range="),
    ]
}

/// Takes out of an error all that could differ between builds, as a script could keep it.
pub(super) fn hide_type_names(error: &mut Dynamic) {
    edit_error(error, |text| {
        let text = without_closure_names(text);
        match text.contains("::") {
            true => {
                type_names().iter().fold(text, |text, (name, _, ours)| text.replace(name, ours))
            }
            false => text,
        }
    });
}
