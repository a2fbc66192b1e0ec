//! Gives a loop back the memory of its earlier turns.
//!
//! rhai does not say when a value is dropped. But between two turns of a loop, all that is alive
//! was alive at its first turn, or is in a variable that the loop can reach.

use std::cell::Cell;

use rhai::{Expr, Position, Stmt, StmtBlock};

use super::node::{eval, node};
use super::variables::bytes_in_reach;
use crate::rules::budget;
use crate::script::meter;

/// The variables are weighed again after at least so many bytes are made.
const STRIDE_BYTES: i64 = 16 << 20;

thread_local! {
    /// Of the innermost loop: the bytes at its first turn, and those at which to weigh again.
    static MARKS: Cell<Option<(i64, i64)>> = const { Cell::new(None) };
}

/// The first statement of a loop's body.
pub(super) fn turn(at: Position) -> Stmt {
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

/// Gives a loop marks of its own.
pub(super) fn enclose(whole: Stmt) -> Stmt {
    let at = whole.position();
    let whole = Expr::Stmt(StmtBlock::new([whole], at, at).into());
    let enclosed = node(at, move |context| {
        budget::refund(2);
        let outer = MARKS.take();
        let outcome = eval(context, &whole);
        MARKS.set(outer);
        outcome
    });
    Stmt::Expr(enclosed.into())
}
