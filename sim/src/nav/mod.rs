//! Searches for paths. They read the store, and change nothing in it.

mod field;
mod nearby;
mod patch;
mod paths;
mod way;

pub(crate) use self::field::Field;
pub(crate) use self::nearby::{Nearby, Verdict};
pub(crate) use self::paths::{Paths, Route};
pub(crate) use self::way::Ways;
