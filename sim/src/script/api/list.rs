//! All of a game's functions.

use rhai::Module;

use super::table::Function;
use super::{armies, data, screen, tiles, units, world};
use crate::model::{Ruleset, Signature};

const TABLES: [&[Function]; 6] = [
    world::FUNCTIONS,
    units::FUNCTIONS,
    armies::FUNCTIONS,
    tiles::FUNCTIONS,
    data::FUNCTIONS,
    screen::FUNCTIONS,
];

/// Every function of the world that a script can call, once for each list of parameters.
pub fn functions() -> impl Iterator<Item = &'static Signature> {
    TABLES.into_iter().flatten().map(|function| &function.signature)
}

pub(in crate::script) fn register(module: &mut Module, rules: &Ruleset) {
    let all = TABLES.into_iter().flatten();
    all.filter(|it| rules.includes(it.signature.since)).for_each(|it| (it.register)(module));
}
