//! The rule settings: recorded, hashed and sent to clients.
//!
//! Outside this crate a setting is a key and a text, so that adding one changes no format.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::geometry::{Pos, Rect};
use super::limits;

/// Declares each setting once: its key, field, default, parser and whether a running world may
/// change it.
macro_rules! settings {
    ($($(#[$doc:meta])* $key:literal $field:ident: $type:ty = $default:expr, $parse:expr, $when:ident;)*) => {
        /// The rule settings of a world.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(into = "BTreeMap<String, String>", try_from = "BTreeMap<String, String>")]
        #[non_exhaustive]
        pub struct Settings {
            $($(#[$doc])* #[doc = concat!("\n\nThe key is `", $key, "`.")] pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            /// The key of every setting.
            pub const KEYS: &[&str] = &[$($key),*];

            /// A setting's value, in the form that [`set`](Self::set) reads.
            pub fn get(&self, key: &str) -> Option<String> {
                match key {
                    $($key => Some(self.$field.to_string()),)*
                    _ => None,
                }
            }

            /// Changes one setting. Letter case and surrounding space in the value are ignored.
            pub fn set(&mut self, key: &str, value: &str) -> Result<(), SettingError> {
                let text = value.trim().to_ascii_lowercase();
                let bad = |expected| SettingError::Value {
                    key: key.to_owned(),
                    value: value.to_owned(),
                    expected,
                };
                match key {
                    $($key => self.$field = $parse(&text).map_err(bad)?,)*
                    _ => return Err(SettingError::UnknownKey(key.to_owned())),
                }
                Ok(())
            }

            /// Whether an open world that already exists can take a new value for this setting.
            pub fn can_change(key: &str) -> bool {
                match key {
                    $($key => When::$when == When::Always,)*
                    _ => false,
                }
            }
        }
    };
}

#[derive(PartialEq)]
enum When {
    NewWorld,
    Always,
}

const DAY_MS: u32 = 86_400_000;

settings! {
    /// How the world begins and ends.
    "world.mode" mode: Mode = Mode::Open, Mode::parse, NewWorld;
    /// The shape of the ground, when no map is given.
    "world.shape" shape: Shape = Shape::Rectangle, Shape::parse, NewWorld;
    /// Tiles from west to east.
    "world.width" width: u16 = 256, number(1..=limits::MAP_SIDE), NewWorld;
    /// Tiles from south to north.
    "world.height" height: u16 = 256, number(1..=limits::MAP_SIDE), NewWorld;
    /// Where players start.
    "world.spawn" spawn: Spawn = Spawn::Map, Spawn::parse, Always;
    /// How far a unit sees.
    "world.view_range" view_range: ViewRange = ViewRange::Tiles(5), ViewRange::parse, Always;
    /// Whether opaque tiles hide what is behind them.
    "world.sight" sight: Sight = Sight::Square, Sight::parse, Always;
    /// Ticks a second.
    "world.tick_rate" tick_rate: u16 = 20, number(1..=1000), Always;
    /// The side of a new unit's footprint.
    "unit.size" unit_size: u8 = 1, number(1..=limits::UNIT_SIDE), NewWorld;
    /// The time between two steps.
    "unit.step_ms" step_ms: u32 = 280, number(1..=DAY_MS), Always;
    /// A new unit's hit points.
    "unit.hp" unit_hp: u32 = 100, number(1..=1_000_000_000), Always;
    /// How many units a new player gets.
    "unit.per_player" units_per_player: u32 = 1, number(0..=100_000), Always;
    /// How long the units of a player who can reconnect stay after the connection ends.
    "player.grace_ms" grace_ms: u32 = 30_000, number(0..=DAY_MS), Always;
    /// The hit points that an attack takes.
    "attack.damage" attack_damage: u32 = 10, number(0..=1_000_000_000), Always;
    /// How many steps away a target may be.
    "attack.range" attack_range: u8 = 1, number(1..=limits::ATTACK_RANGE), Always;
    /// How many tiles each way a unit on an attack-move looks for an enemy.
    "attack.seek_range" seek_range: u8 = 5, number(1..=limits::ATTACK_RANGE), Always;
    /// The time between two attacks.
    "attack.wait_ms" attack_wait_ms: u32 = 500, number(1..=DAY_MS), Always;
    /// The work that a tick may spend on paths, in tiles looked at.
    "path.tick_work" path_work: u32 = 100_000, number(100..=100_000_000), Always;
    /// How many must be ready for a match to start by itself.
    "match.min_players" min_players: u32 = 2, number(1..=limits::MATCH_PLAYERS), Always;
    /// How many a lobby takes.
    "match.max_players" max_players: u32 = 8, number(1..=limits::MATCH_PLAYERS), Always;
    /// The most that a player can make the world's width or height.
    "match.max_side" max_side: u16 = 1024, number(1..=limits::MAP_SIDE), Always;
    /// The most that a player can make `unit.per_player`.
    "match.max_units" max_units: u32 = 1000, number(0..=100_000), Always;
    /// How long a match that has ended stands, before the lobby opens again.
    "match.result_ms" result_ms: u32 = 5_000, number(0..=DAY_MS), Always;
    /// Whether the host pauses a match for a player whose replica lags.
    "match.wait_for_players" wait_for_players: bool = false, parse_truth, Always;
    /// How long it pauses for one player in one match, at most.
    "match.wait_ms" wait_ms: u32 = 8_000, number(0..=DAY_MS), Always;
    /// The time between two chat lines, after a first few.
    "chat.wait_ms" chat_wait_ms: u32 = 500, number(0..=DAY_MS), Always;
    /// The operations that one call of a hook may use.
    "script.hook_ops" hook_ops: u32 = 200_000, number(100..=1_000_000_000), Always;
    /// The operations that a tick's hooks may use together.
    "script.tick_ops" tick_ops: u32 = 250_000, number(100..=1_000_000_000), Always;
    /// The operations that `on_start` or `on_reload` may use.
    "script.start_ops" start_ops: u32 = 20_000_000, number(100..=1_000_000_000), Always;
    /// How long a chain of hooks that trigger hooks may be.
    "script.chain_depth" chain_depth: u16 = 16, number(1..=1000), Always;
    /// The size of all the data and timers that the script keeps.
    "script.data_bytes" data_bytes: u32 = 64 << 20, number(0..=1 << 30), Always;
}

impl Settings {
    /// The settings that a lobby's leader can change, unless the game names others.
    pub const LOBBY_KEYS: &[&str] = &[
        "world.shape",
        "world.width",
        "world.height",
        "unit.size",
        "unit.step_ms",
        "unit.hp",
        "unit.per_player",
    ];

    /// The settings whose place a map takes.
    pub const MAP_KEYS: &[&str] = &["world.width", "world.height", "world.shape"];

    /// Every key with its value.
    pub fn pairs(&self) -> impl Iterator<Item = (&'static str, String)> {
        Self::KEYS.iter().filter_map(|key| Some((*key, self.get(key)?)))
    }

    /// All the tiles of the world.
    #[inline]
    pub fn bounds(&self) -> Rect {
        Rect::new(Pos::default(), self.width, self.height)
    }

    /// Checks that each value is in range, and that they work together.
    pub fn check(&self) -> Result<(), SettingError> {
        let mut copy = Self::default();
        self.pairs().try_for_each(|(key, value)| copy.set(key, &value))?;
        let Self { width, height, unit_size, .. } = self;
        if let Spawn::At(pos) = self.spawn
            && !self.bounds().contains(pos)
        {
            return Err(SettingError::Conflict(format!(
                "world.spawn {} lies outside the {width} × {height} world",
                self.spawn
            )));
        }
        if self.min_players > self.max_players {
            return Err(SettingError::Conflict(format!(
                "match.min_players {} is more than match.max_players {}",
                self.min_players, self.max_players
            )));
        }
        self.check_room(Shape::Rectangle.spawn_slots(*width, *height, *unit_size), 0)
    }

    /// Checks that a world with room for so many units holds those of `players`, and of as many
    /// as it needs to start.
    pub(crate) fn check_room(&self, spawn_slots: u64, players: usize) -> Result<(), SettingError> {
        let Self { width, height, unit_size, units_per_player, .. } = self;
        let least = if self.mode == Mode::Match { self.min_players } else { 1 };
        let players = (players as u64).max(least.into());
        let room = spawn_slots.min(limits::UNITS as u64);
        if room >= (players * u64::from(*units_per_player)).max(1) {
            return Ok(());
        }
        let who = if players > 1 { format!(" for {players} players") } else { String::new() };
        Err(SettingError::Conflict(format!(
            "unit.per_player {units_per_player} at unit.size {unit_size}{who} does not fit in the \
             {width} × {height} world, which has room for {room} units"
        )))
    }
}

impl From<Settings> for BTreeMap<String, String> {
    fn from(settings: Settings) -> Self {
        // The first release refuses a key that it does not know.
        let pairs = settings
            .pairs()
            .filter(|(key, _)| *key != "world.sight" || settings.sight != Sight::Square);
        pairs.map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

impl TryFrom<BTreeMap<String, String>> for Settings {
    type Error = SettingError;

    fn try_from(pairs: BTreeMap<String, String>) -> Result<Self, SettingError> {
        let mut settings = Self::default();
        pairs.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        Ok(settings)
    }
}

/// What is wrong with a setting.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// No setting has this key.
    #[error("there is no setting {0:?}")]
    UnknownKey(String),
    /// The setting cannot have this value.
    #[error("{key} cannot be {value:?}: it must be {expected}")]
    Value {
        /// The setting.
        key: String,
        /// What was given.
        value: String,
        /// What it takes.
        expected: String,
    },
    /// The settings cannot work together.
    #[error("{0}")]
    Conflict(String),
}

/// Reads a whole number as a settings file has it. An error says what would do.
pub fn parse_number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let number = text.replace('_', "").parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("a whole number from {} to {}", range.start(), range.end()))
}

fn number<T>(range: RangeInclusive<T>) -> impl FnOnce(&str) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    move |text| parse_number(text, range)
}

/// Reads a yes or a no, in any letter case.
pub fn parse_truth(text: &str) -> Result<bool, String> {
    match &*text.to_ascii_lowercase() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err("true or false".into()),
    }
}

/// Declares a setting whose values are a few words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$each])* $variant,)*
        }

        impl $name {
            fn parse(text: &str) -> Result<Self, String> {
                match text {
                    $($word => Ok(Self::$variant),)*
                    _ => Err([$($word),*].join(" or ")),
                }
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $word,)* })
            }
        }
    };
}

words! {
    /// How a world begins and ends.
    Mode {
        /// It runs for ever, and anyone may join.
        Open = "open",
        /// A lobby, a match, its result, and a lobby again.
        Match = "match",
    }
}

words! {
    /// The shape of the ground. The tiles outside it are walls.
    Shape {
        /// All tiles.
        Rectangle = "rectangle",
        /// The largest ellipse that fits.
        Circle = "circle",
        /// The largest rhombus that fits.
        Diamond = "diamond",
    }
}

words! {
    /// What a unit sees of all that is within its range.
    Sight {
        /// All of it.
        Square = "square",
        /// What no opaque tile hides.
        Line = "line",
    }
}

/// Where players start. Each of their units gets the nearest free place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spawn {
    /// At the map's spawn, or at (5, 5) if it has none.
    Map,
    /// At this tile.
    At(Pos),
    /// At a random tile.
    Anywhere,
}

impl Spawn {
    fn parse(text: &str) -> Result<Self, String> {
        let tile = || {
            let (x, y) = text.trim_matches(['[', ']', '(', ')']).split_once(',')?;
            Some(Pos::new(x.trim().parse().ok()?, y.trim().parse().ok()?))
        };
        match text {
            "map" => Ok(Self::Map),
            "anywhere" => Ok(Self::Anywhere),
            _ => tile().map(Self::At).ok_or_else(|| "a tile like [5, 5], anywhere or map".into()),
        }
    }
}

impl Display for Spawn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Map => f.write_str("map"),
            Self::At(Pos { x, y }) => write!(f, "[{x}, {y}]"),
            Self::Anywhere => f.write_str("anywhere"),
        }
    }
}

/// How far a unit sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewRange {
    /// This many tiles each way from its footprint.
    Tiles(u16),
    /// Every player sees the whole world.
    All,
}

impl ViewRange {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "all" => Ok(Self::All),
            _ => number(0..=limits::VIEW_RANGE)(text)
                .map(Self::Tiles)
                .map_err(|range| range + ", or all"),
        }
    }

    /// The tiles that a unit with this footprint sees. They may reach past the map.
    #[inline]
    pub fn around(self, footprint: Rect) -> Rect {
        footprint.grow(match self {
            Self::Tiles(tiles) => tiles,
            Self::All => u16::MAX,
        })
    }
}

impl Display for ViewRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tiles(tiles) => tiles.fmt(f),
            Self::All => f.write_str("all"),
        }
    }
}
