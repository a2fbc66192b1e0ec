//! Makes a script pay for what it does, and for no more. rhai tells a meter only that a variable is
//! used, and not whether it is copied whole or only looked into. So `rewrite` puts `node`s of our own
//! into the syntax tree wherever that matters, and rhai runs the result.

mod chain;
mod loops;
mod node;
mod operators;
mod rewrite;
mod variables;

use rhai::Engine;

pub(super) use self::rewrite::Rewriter;
pub(super) use self::variables::{forget_pending, freeze_exports, was_thrown_at};
use super::meter::PARTS;
use super::weight::Weight;
use crate::rules::budget;

/// Has an engine run rewritten scripts.
pub(super) fn install(engine: &mut Engine) {
    node::install(engine);
    #[expect(deprecated, reason = "rhai marks it as likely to change; its version is pinned")]
    engine.on_var(variables::on_use).on_missing_function(|name, arguments, _, _| {
        if let Some(outcome) = super::rust_functions::call(name, arguments) {
            return outcome.map(Some);
        }
        // A `catch` can ask again, and rhai may have tried each argument as being of any type.
        budget::spend(10 + (1 << arguments.len().min(16)) / 64 * 32 + name.len() / 64 * 8);
        // It finds the form of a callback by trying each, with copies of the arguments.
        let weights = arguments.iter().filter_map(|it| Weight::of(it).ok());
        budget::spend_parts(weights.map(|it| 2 * it.parts.saturating_sub(4 * PARTS)).sum());
        Ok(None)
    });
}
