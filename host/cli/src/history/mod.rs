//! The commands that read a world file. None of them changes it.

pub(crate) mod cut;
pub(crate) mod diff;
mod follow;
pub(crate) mod info;
mod journey;
mod open;
pub(crate) mod replay;
mod what_if;
