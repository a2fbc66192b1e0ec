//! A closure that uses the variable which its method is changing.

use rhai::{ASTNode, Expr, FnCallExpr, Position, Stmt};

use crate::script::library::CHANGE_BY_CLOSURE;
use crate::script::mentions::Parsed;

pub(super) fn mistakes(file: &Parsed) -> Vec<(Position, String)> {
    let mut found = Vec::new();
    file.as_written.walk(&mut |path| {
        if let Some(ASTNode::Expr(Expr::Dot(link, ..) | Expr::Index(link, ..))) = path.last()
            && let Expr::Variable(variable, ..) = &link.lhs
            && !is_a_later_link(path)
            && let Some((call, at)) = first_method(&link.rhs)
            && CHANGE_BY_CLOSURE.contains(&call.name.as_str())
            && call.args.iter().any(|it| captures(it, &variable.1))
        {
            let (name, method) = (&variable.1, &call.name);
            let why = format!(
                "the closure uses {name} while {method} is changing it: \
                 write `let before = {name};` above, and use before in the closure"
            );
            found.push((at, why));
        }
        true
    });
    found
}

/// In `a[i].b`, rhai has `i.b` as a link of its own.
fn is_a_later_link(path: &[ASTNode<'_>]) -> bool {
    matches!(path, [.., ASTNode::Expr(Expr::Dot(link, ..) | Expr::Index(link, ..)), ASTNode::Expr(last)]
        if std::ptr::eq(&link.rhs, *last))
}

fn first_method(rest: &Expr) -> Option<(&FnCallExpr, Position)> {
    match rest {
        Expr::MethodCall(call, at) => Some((call, *at)),
        Expr::Dot(link, ..) | Expr::Index(link, ..) => match &link.lhs {
            Expr::MethodCall(..) => first_method(&link.lhs),
            _ => first_method(&link.rhs),
        },
        _ => None,
    }
}

fn captures(argument: &Expr, name: &str) -> bool {
    let Expr::Stmt(block) = argument else { return false };
    matches!(block.statements(), [Stmt::Share(captured), _] if captured.iter().any(|it| it.0.name == name))
}
