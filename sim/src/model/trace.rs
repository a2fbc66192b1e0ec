//! Who changed a unit or a player, down to the script's line. No result depends on it.

use std::fmt;

use super::ids::{PlayerId, UnitId};
use super::text::printable;

/// One change to a unit or a player. It prints as one line, without naming them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The unit, if it is about one.
    pub unit: Option<UnitId>,
    /// The player, or the unit's.
    pub player: Option<PlayerId>,
    /// What happened, such as `hp 100 -> 90`.
    pub change: String,
    /// What did it, such as `damage() at main.rhai:12`.
    pub cause: String,
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, by {}", printable(&self.change), printable(&self.cause))
    }
}
