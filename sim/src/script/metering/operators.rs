//! The operators that rhai would answer wrongly, or for too little.

use std::cmp::Ordering;

use rhai::{Dynamic, Expr, ImmutableString, Position};

use super::node::{Context, eval, node};
use crate::rules::budget;
use crate::script::library::{kind_of, without};
use crate::script::syntax::Outcome;

/// The orderings for which this operator is true, if it is `<`, `>`, `<=` or `>=`.
pub(super) fn ordering(operator: &str) -> Option<fn(Ordering) -> bool> {
    Some(match operator {
        "<" => Ordering::is_lt,
        ">" => Ordering::is_gt,
        "<=" => Ordering::is_le,
        ">=" => Ordering::is_ge,
        _ => return None,
    })
}

#[inline]
fn operand(context: &mut Context<'_, '_, '_, '_, '_, '_>, expression: &Expr) -> Outcome {
    match expression {
        Expr::IntegerConstant(number, _) => {
            budget::count();
            Ok((*number).into())
        }
        _ => eval(context, expression).map(Dynamic::flatten),
    }
}

/// rhai says false for values of two types, so that gold that was never set passes a price check.
pub(super) fn comparison(
    (operator, holds): (ImmutableString, fn(Ordering) -> bool),
    [left, right]: [Expr; 2],
    at: Position,
) -> Expr {
    node(at, move |context| {
        let (a, b) = (operand(context, &left)?, operand(context, &right)?);
        let order = compare(&a, &b).ok_or_else(|| {
            let hint = match a.is_unit() || b.is_unit() {
                true => "; () means that nothing was found or set: give a default with ??",
                false => "",
            };
            budget::spend(10);
            format!("{operator} cannot compare {} with {}{hint}", kind_of(&a), kind_of(&b))
        })?;
        Ok(holds(order).into())
    })
}

#[inline]
fn compare(a: &Dynamic, b: &Dynamic) -> Option<Ordering> {
    if let (Ok(a), Ok(b)) = (a.as_int(), b.as_int()) {
        Some(a.cmp(&b))
    } else if let (Ok(a), Ok(b)) = (a.as_char(), b.as_char()) {
        Some(a.cmp(&b))
    } else if let (Ok(a), Ok(b)) = (a.as_bool(), b.as_bool()) {
        Some(a.cmp(&b))
    } else {
        Some(a.read_lock::<ImmutableString>()?.cmp(&*b.read_lock::<ImmutableString>()?))
    }
}

/// Between texts, it takes each of the second out of the first.
pub(super) fn minus([left, right]: [Expr; 2], at: Position) -> Expr {
    node(at, move |context| {
        let (mut a, mut b) = (operand(context, &left)?, operand(context, &right)?);
        if let (Ok(a), Ok(b)) = (a.as_int(), b.as_int())
            && let Some(difference) = a.checked_sub(b)
        {
            return Ok(difference.into());
        } else if let Some(text) = a.read_lock::<ImmutableString>()
            && (b.is_string() || b.is_char())
        {
            return Ok(without(&text, &b.to_string())?.into());
        }
        context.call_native_fn_raw("-", false, &mut [&mut a, &mut b])
    })
}
