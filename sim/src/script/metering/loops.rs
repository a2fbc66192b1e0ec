//! Gives a loop back the memory of its earlier turns.
//!
//! rhai does not say when a value is dropped. But between two turns of a loop, all that is alive
//! was alive at its first turn, or is in a variable that the loop can reach.

use std::cell::Cell;

use rhai::{Expr, FlowControl, Position, Stmt, StmtBlock};

use super::node::{eval, node};
use super::variables::bytes_in_reach;
use crate::rules::budget;
use crate::script::meter;

/// The variables are weighed again after at least so many bytes are made.
const STRIDE_BYTES: i64 = 16 << 20;

/// With no more operations left than these, and fewer bytes in use, a loop cannot come near the
/// bound on memory. So those of ordinary hooks are spared the weighing.
const FEW_OPS: i64 = 200_000;
const FEW_BYTES: i64 = 32 << 20;

thread_local! {
    /// Of the innermost loop: the bytes at its first turn, and those at which to weigh again.
    static MARKS: Cell<Option<(i64, i64)>> = const { Cell::new(None) };
}

/// The first statement of a loop's body.
fn turn(at: Position) -> Stmt {
    let turn = node(at, |context| {
        budget::refund(2);
        let now = meter::bytes_in_values();
        match MARKS.get() {
            None => MARKS.set(Some((now, now + STRIDE_BYTES))),
            Some((first, due)) if now >= due => {
                meter::recount(first + bytes_in_reach(context) as i64);
                let now = meter::bytes_in_values();
                MARKS.set(Some((first, now + STRIDE_BYTES.max(now / 4))));
            }
            Some(_) => {}
        }
        Ok(().into())
    });
    Stmt::Expr(turn.into())
}

/// The condition and the body, if it is a loop.
pub(super) fn flow(statement: &mut Stmt) -> Option<&mut FlowControl> {
    match statement {
        Stmt::While(flow, _) | Stmt::Do(flow, ..) => Some(flow),
        Stmt::For(each, _) => Some(&mut each.2),
        _ => None,
    }
}

/// Gives a loop marks of its own.
pub(super) fn enclose(plain: Stmt) -> Stmt {
    let (at, mut weighed) = (plain.position(), plain.clone());
    if let Some(FlowControl { body, .. }) = flow(&mut weighed) {
        let turn = turn(body.position());
        body.statements_mut().insert(0, turn);
    }
    let [plain, weighed] =
        [plain, weighed].map(|it| Expr::Stmt(StmtBlock::new([it], at, at).into()));
    let enclosed = node(at, move |context| {
        budget::refund(2);
        if budget::parts_left() <= FEW_OPS * budget::PARTS && meter::bytes_in_values() < FEW_BYTES {
            return eval(context, &plain);
        }
        let outer = MARKS.take();
        let outcome = eval(context, &weighed);
        MARKS.set(outer);
        outcome
    });
    Stmt::Expr(enclosed.into())
}
