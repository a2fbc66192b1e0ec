//! The text of Mordant's sample games, so that the host has them wherever it is installed.

/// The game of a world that is given no other.
pub const DEFAULT_GAME: &str = include_str!("main.rhai");

/// Its tests.
#[doc(hidden)]
pub const DEFAULT_TESTS: &str = include_str!("main.test.rhai");

macro_rules! files {
    ($include:ident: $($path:literal),* $(,)?) => {
        &[$(($path, $include!($path))),*]
    };
}

/// The files of the other games, each with its path. Each folder has a `mordant.toml`.
pub const FILES: &[(&str, &str)] = files![include_str:
    "bombs/arena.rhai",
    "bombs/arena.tmx",
    "bombs/art.toml",
    "bombs/blasts.rhai",
    "bombs/bombs.rhai",
    "bombs/bombs.test.rhai",
    "bombs/computers.rhai",
    "bombs/kinds.rhai",
    "bombs/mordant.toml",
    "coins/garden.map",
    "coins/main.rhai",
    "coins/main.test.rhai",
    "coins/mordant.toml",
    "dungeon/bag.rhai",
    "dungeon/cave.tmx",
    "dungeon/dungeon.rhai",
    "dungeon/dungeon.test.rhai",
    "dungeon/dungeon.tmx",
    "dungeon/inn.tmx",
    "dungeon/kinds.rhai",
    "dungeon/monsters.rhai",
    "dungeon/mordant.toml",
    "dungeon/portals.rhai",
    "dungeon/shop.rhai",
    "manor/manor.map",
    "manor/manor.rhai",
    "manor/manor.test.rhai",
    "manor/mordant.toml",
    "skirmish/mordant.toml",
    "skirmish/skirmish.rhai",
    "skirmish/skirmish.test.rhai",
];

/// Their pictures and sounds.
#[doc(hidden)]
pub const ART: &[(&str, &[u8])] = files![include_bytes:
    "bombs/boom.wav",
    "bombs/drop.wav",
    "bombs/effects.png",
    "bombs/go.wav",
    "bombs/item.wav",
    "bombs/miners.png",
    "bombs/out.wav",
    "bombs/things.png",
    "bombs/thud.wav",
    "bombs/tiles.png",
    "bombs/win.wav",
    "dungeon/tiles.png",
];

/// The sample in Rust, but for its `Cargo.toml`.
#[doc(hidden)]
pub const WILDFIRE: &[(&str, &[u8])] = files![include_bytes:
    "wildfire/art.toml",
    "wildfire/mordant.toml",
    "wildfire/src/bin/viewer.rs",
    "wildfire/src/lib.rs",
    "wildfire/src/main.rs",
    "wildfire/tests/forest.rs",
    "wildfire/trees.png",
];
