//! rhai's own functions: those that a script gets as they are, and those that are withdrawn or
//! replaced because they differ between machines or do more work than they are charged for.

mod arrays;
mod format;
mod letters;
mod mended;
mod methods;
mod texts;

use rhai::Module;

pub(super) use self::format::{kind_of, push_display};
pub(super) use self::mended::mended;
pub(super) use self::methods::{CHANGE_BY_CLOSURE, Method};
pub(super) use self::texts::{pay_to_remove, without};
use super::weight;
use crate::rules::budget;

/// All of them in one table, so that finding a function is one look-up.
pub(super) fn library() -> Module {
    let pay_for_copy = |item: &rhai::Dynamic| {
        budget::spend_parts(2 * weight::PER_ITEM);
        weight::pay_for(item)
    };
    let mut module = mended(pay_for_copy);
    mended::close_the_rest(&mut module, pay_for_copy);
    arrays::register(&mut module);
    format::register(&mut module);
    texts::register(&mut module);
    module
}
