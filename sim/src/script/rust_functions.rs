//! A game's functions in Rust, for its script. All worlds of a thread share one engine, so they are found
//! where it finds nothing.

use rhai::Dynamic;

use super::context;
use super::convert::{to_dynamic, to_value};
use super::held::Mark;
use super::syntax::Outcome;

/// None if the game has no such function.
pub(super) fn call(name: &str, args: &[&mut Dynamic]) -> Option<Outcome<Dynamic>> {
    context::is_lent().then_some(())?;
    context::borrow(|cx| {
        let before = Mark::of(cx);
        let answer =
            cx.call_function((name, args.len()), || args.iter().map(|it| to_value(it)).collect());
        before.count_since(cx);
        Ok(answer.transpose()?.as_ref().map(to_dynamic))
    })
    .transpose()
}
