//! All that a game can ask of the world, whatever language it is in.
//!
//! Each call checks its arguments and leaves the world legal, and pays for work that grows with
//! them. The order of its checks is part of the rules, as a script can catch the first that fails.

mod armies;
mod checks;
mod data;
mod elements;
mod lobby;
mod players;
mod rooms;
mod screen;
mod sight;
mod tiles;
mod timers;
mod units;

pub(crate) use self::checks::in_range;
pub(crate) use self::units::{SpawnOption, UnitOption};
