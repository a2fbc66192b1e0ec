//! Parses a file in a time that grows only with its length. For each variable, rhai's parser goes
//! through all the functions that it has seen, so a file with many is parsed a piece at a time.

use std::collections::BTreeSet;

use rhai::{AST, Engine, FnAccess, Module, Scope};

const FUNCTIONS_IN_A_PIECE: usize = 128;

/// It follows each piece. It is a function there only if a function could begin at the cut, which
/// is not so in a comment, a text or a block.
const SENTINEL: &str = "end_of_this_piece_";

/// The file, or none if it is short, or has a mistake that only parsing it whole will name.
pub(super) fn in_pieces(engine: &Engine, text: &str) -> Option<AST> {
    let cuts = cuts(text);
    if cuts.is_empty() {
        return None;
    }
    let (mut statements, mut functions, mut seen) = (Vec::new(), Module::new(), BTreeSet::new());
    let (mut start, mut lines_before) = (0, String::new());
    for end in cuts.into_iter().map(Some).chain([None]) {
        let piece = &text[start..end.unwrap_or(text.len())];
        let sentinel = end.map(|_| format!("fn {SENTINEL}() {{}}")).unwrap_or_default();
        let parts = [&lines_before, piece, &sentinel];
        let ast = engine.compile_scripts_with_scope(&Scope::new(), parts).ok()?;
        let mut is_cut_well = end.is_none();
        for function in ast.iter_fn_def() {
            let key = (function.name.clone(), function.params.len(), function.this_type.clone());
            if end.is_some() && function.name == SENTINEL && function.params.is_empty() {
                is_cut_well = function.access == FnAccess::Public;
            } else if seen.insert(key) {
                functions.set_script_fn(function.clone());
            } else if !function.name.starts_with("anon$") {
                return None;
            }
        }
        if !is_cut_well {
            return None;
        }
        statements.extend_from_slice(ast.statements());
        // rhai counts lines in 16 bits.
        let room = usize::from(u16::MAX) - lines_before.len();
        lines_before.extend(piece.matches('\n').take(room));
        start += piece.len();
    }
    Some(AST::new(statements, functions))
}

/// The starts of some of the lines that seem to begin a function.
fn cuts(text: &str) -> Vec<usize> {
    let starts = text.match_indices('\n').map(|(at, _)| at + 1);
    let begins_one = |at: &usize| {
        let line = text[*at..].trim_start_matches([' ', '\t']);
        line.starts_with("fn ") || line.starts_with("private fn ")
    };
    starts.filter(begins_one).skip(FUNCTIONS_IN_A_PIECE).step_by(FUNCTIONS_IN_A_PIECE).collect()
}
