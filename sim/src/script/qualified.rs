//! Constants with a module in front, such as `prices::BOOTS` or `global::SPEED`.
//!
//! rhai copies one on each use without telling the meter. So before a file is compiled for good,
//! each `::` in one becomes `__`. That makes it a plain name of the same length, which rhai asks
//! the sandbox to look up, and no line or column moves.

use rhai::{AST, Dynamic, Module, Position};

use super::mentions::Mentions;

const JOINT: &str = "__";

/// The text with those names joined, if it has any. Fails at a `::` that has space beside it.
pub(super) fn joined(text: &str, ast: &AST) -> Result<Option<String>, Position> {
    let modules = Mentions::of(ast).modules_of_constants;
    if modules.is_empty() {
        return Ok(None);
    }
    let mut lines: Vec<Vec<char>> = text.split('\n').map(|line| line.chars().collect()).collect();
    for (name, at) in modules {
        let line = at.line().and_then(|line| lines.get_mut(line - 1));
        let after = at.position().map(|column| column - 1 + name.len());
        match line.zip(after).and_then(|(line, after)| line.get_mut(after..after + 3)) {
            Some([a @ (':' | '_'), b @ (':' | '_'), next]) if !next.is_whitespace() => {
                (*a, *b) = ('_', '_')
            }
            _ => return Err(at),
        }
    }
    Ok(Some(lines.into_iter().map(String::from_iter).collect::<Vec<_>>().join("\n")))
}

/// What a joined name stands for, if it starts with a module. `constant` gives the file's own.
pub(super) fn find<'a>(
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
