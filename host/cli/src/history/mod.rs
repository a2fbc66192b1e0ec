//! The commands that read a world file. None of them changes it.

mod bisect;
pub(crate) mod cut;
pub(crate) mod diff;
mod follow;
pub(crate) mod info;
mod journey;
mod line;
mod open;
mod playback;
pub(crate) mod replay;
mod span;
mod what_if;
