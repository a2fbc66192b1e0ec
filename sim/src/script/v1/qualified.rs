//! Constants with a module in front, such as `prices::BOOTS` or `global::SPEED`.
//!
//! rhai copies one on each use without telling the meter. So before a file is compiled for good,
//! each `::` in one becomes `__`. That makes it a plain name of the same length, which rhai asks
//! the sandbox to look up, and no line or column moves.

use rhai::{AST, Ident, Position};

use crate::model::is_space;
use crate::script::mentions::Mentions;

/// The text with those names joined, if it has any. Fails at a `::` that has space beside it.
pub(in crate::script) fn joined(text: &str, ast: &AST) -> Result<Option<String>, Position> {
    let constants = Mentions::of(ast).qualified.into_iter().filter(|it| it.arguments.is_none());
    let modules: Vec<_> = constants.flat_map(|it| it.modules).collect();
    if modules.is_empty() {
        return Ok(None);
    }
    let mut lines: Vec<Vec<char>> = text.split('\n').map(|line| line.chars().collect()).collect();
    for Ident { name, pos: at } in modules {
        let line = at.line().and_then(|line| lines.get_mut(line - 1));
        let after = at.position().map(|column| column - 1 + name.len());
        match line.zip(after).and_then(|(line, after)| line.get_mut(after..after + 3)) {
            Some([a @ (':' | '_'), b @ (':' | '_'), next]) if !is_space(*next) => {
                (*a, *b) = ('_', '_')
            }
            _ => return Err(at),
        }
    }
    Ok(Some(lines.into_iter().map(String::from_iter).collect::<Vec<_>>().join("\n")))
}
