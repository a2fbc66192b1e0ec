//! The text of Mordant's sample games, so that the host has them wherever it is installed.

/// The game of a world that is given no other.
pub const DEFAULT_GAME: &str = include_str!("main.rhai");

macro_rules! files {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!($path))),*]
    };
}

/// The files of the other games, each with its path. Each folder has a `mordant.toml`.
pub const FILES: &[(&str, &str)] = files![
    "dungeon/bag.rhai",
    "dungeon/cave.tmx",
    "dungeon/dungeon.rhai",
    "dungeon/dungeon.tmx",
    "dungeon/inn.tmx",
    "dungeon/kinds.rhai",
    "dungeon/monsters.rhai",
    "dungeon/mordant.toml",
    "dungeon/portals.rhai",
    "dungeon/shop.rhai",
    "manor/manor.map",
    "manor/manor.rhai",
    "manor/mordant.toml",
    "skirmish/mordant.toml",
    "skirmish/skirmish.rhai",
];
