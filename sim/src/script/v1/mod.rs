//! How rules 1 metered a script: by the whole size of each variable that it names, with rhai's own
//! limits on sizes. It only replays old ticks.

mod engine;
mod meter;
mod qualified;

pub(super) use self::engine::{install, library};
pub(super) use self::qualified::joined;
