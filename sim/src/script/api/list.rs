//! All of a game's functions.

use rhai::Module;

use super::table::Function;
use super::{armies, data, lobby, rooms, screen, sight, tiles, units, website, world};
use crate::model::{Ruleset, Signature};

const SECTIONS: &[(&str, &[Function])] = &[
    ("The world and players", world::FUNCTIONS),
    ("Units", units::FUNCTIONS),
    ("Armies and matches", armies::FUNCTIONS),
    ("The lobby", lobby::FUNCTIONS),
    ("Rooms and leaderboards", rooms::FUNCTIONS),
    ("Websites and moderation", website::FUNCTIONS),
    ("Tiles", tiles::FUNCTIONS),
    ("Sight", sight::FUNCTIONS),
    ("Data and timers", data::FUNCTIONS),
    ("Telling and showing", screen::FUNCTIONS),
];

/// The tables of functions, each with its heading in the manual.
pub(in crate::script) fn sections() -> impl Iterator<Item = (&'static str, &'static [Function])> {
    SECTIONS.iter().copied()
}

/// Every function of the world that a script can call, once for each list of parameters.
pub fn functions() -> impl Iterator<Item = &'static Signature> {
    sections().flat_map(|(_, table)| table).map(|function| &function.signature)
}

pub(in crate::script) fn register(module: &mut Module, rules: &Ruleset) {
    let all = sections().flat_map(|(_, table)| table);
    all.filter(|it| rules.includes(it.signature.since)).for_each(|it| (it.register)(module));
}
