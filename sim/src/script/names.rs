//! Names that a script did not declare: directions, constants with a module in front, and those
//! in the errors that it catches.

use rhai::{Dynamic, ImmutableString, Map, Module};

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

pub(super) fn is_rhais_error(caught: &Dynamic) -> bool {
    caught
        .read_lock::<Map>()
        .is_some_and(|it| it.contains_key("error") && it.contains_key("message"))
}

/// Changes each text that could name a closure or a type, if `catch` was given one of rhai's errors.
pub(super) fn edit_error(error: &mut Dynamic, edit: impl Fn(&str) -> String) {
    let is_error = is_rhais_error(error);
    let Some(mut fields) = error.write_lock::<Map>().filter(|_| is_error) else { return };
    for mut text in fields.values_mut().filter_map(Dynamic::write_lock::<ImmutableString>) {
        if text.contains('$') || text.contains("::") {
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

/// Takes out of an error's text all that could differ between builds, as a script could keep it: the
/// name of a closure, and the compiler's name for any type.
pub(super) fn portable(text: &str) -> String {
    const CRATES: [&str; 5] = ["alloc::", "core::", "std::", "rhai::", "mordant_sim::"];
    let (text, mut kept) = (without_closure_names(text), String::new());
    let is_in_path = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | ':');
    let mut rest = text.as_str();
    while let Some(start) = rest.find(is_in_path) {
        kept += &rest[..start];
        rest = &rest[start..];
        let (is_type, mut depth) = (CRATES.iter().any(|it| rest.starts_with(it)), 0);
        let ends = |it: char| {
            let was_inside = depth > 0;
            depth += i32::from(is_type && it == '<') - i32::from(was_inside && it == '>');
            !was_inside && depth == 0 && !is_in_path(it)
        };
        let (word, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        kept += match word {
            _ if !is_type => word,
            _ if word.contains("Dynamic") => "a captured variable",
            _ if word.contains("Constant") => "a constant",
            _ if word.contains("String") => "string",
            _ => "range",
        };
        rest = after;
    }
    kept + rest
}
