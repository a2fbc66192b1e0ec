//! Ways into rhai's syntax tree, and the stack that going through one takes.

use rhai::{AST, ASTNode, Dynamic, EvalAltResult, Module, ScriptFuncDef, Shared, StmtBlock};

pub(super) type Outcome<T = Dynamic> = Result<T, Box<EvalAltResult>>;

/// The stack that the deepest script can take, with room to spare. Frames are far larger in a
/// build that is not optimised.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 64 << 20 } else { 6 << 20 };

/// Runs code on a stack that no script can overflow, whatever thread this is.
#[inline]
pub(crate) fn with_deep_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, run)
}

/// The same, for one function of a script.
#[inline]
pub(super) fn with_room_on_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 6, STACK_BYTES, run)
}

/// One function, as something to walk.
pub(super) fn alone(function: &Shared<ScriptFuncDef>) -> AST {
    let mut module = Module::new();
    module.set_script_fn(function.clone());
    AST::new_from_module(module)
}

/// A walk is the one way to them that rhai offers.
pub(super) fn statements_of(function: &Shared<ScriptFuncDef>) -> StmtBlock {
    let mut statements = Vec::new();
    alone(function).walk(&mut |path| {
        if let [ASTNode::Stmt(statement)] = path {
            statements.push((*statement).clone());
        }
        true
    });
    StmtBlock::new(statements, function.body.start_position(), function.body.end_position())
}
