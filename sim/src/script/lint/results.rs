//! A call that changes nothing, and whose result is thrown away.

use rhai::{ASTNode, Expr, Position, Stmt};

use crate::script::mentions::Parsed;
use crate::script::syntax::statements_of;

/// In other languages it changes the array that it is given.
pub(super) const NAME: &str = "shuffle";

pub(super) fn mistakes(file: &Parsed) -> Vec<(Position, String)> {
    let mut found = Vec::new();
    // The last statement of a block is its value, but for that of a loop.
    let mut judge = |block: &[Stmt], has_value: bool| {
        found.extend(block[..block.len().saturating_sub(has_value.into())].iter().filter_map(call));
    };
    file.as_written.iter_fn_def().for_each(|it| judge(statements_of(it).statements(), true));
    file.as_written.walk(&mut |path| {
        match path.last() {
            Some(ASTNode::Stmt(Stmt::If(flow, _) | Stmt::TryCatch(flow, _))) => {
                [&flow.body, &flow.branch].into_iter().for_each(|it| judge(it.statements(), true))
            }
            Some(ASTNode::Stmt(Stmt::While(flow, _) | Stmt::Do(flow, ..))) => {
                judge(flow.body.statements(), false)
            }
            Some(ASTNode::Stmt(Stmt::For(each, _))) => judge(each.2.body.statements(), false),
            Some(ASTNode::Stmt(Stmt::Block(block)) | ASTNode::Expr(Expr::Stmt(block))) => {
                judge(block.statements(), true)
            }
            _ => {}
        }
        true
    });
    let why = "shuffle gives a copy, which is lost here: write `deck = shuffle(deck);`";
    found.into_iter().map(|at| (at, why.to_owned())).collect()
}

/// Where the statement ends in such a call, if it does.
fn call(statement: &Stmt) -> Option<Position> {
    let Stmt::Expr(expression) = statement else { return None };
    let mut last = &**expression;
    while let Expr::Dot(link, ..) | Expr::Index(link, ..) = last {
        last = &link.rhs;
    }
    let (Expr::FnCall(call, at) | Expr::MethodCall(call, at)) = last else { return None };
    (call.name == NAME && !call.is_qualified()).then_some(*at)
}
