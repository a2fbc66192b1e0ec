//! What a tick does. Each file adds one part of that to [`Ctx`]: start at `tick.rs`.

mod api;
pub(crate) mod budget;
mod calls;
mod chat;
mod combat;
mod commands;
mod ctx;
mod death;
mod hooks;
mod import_players;
mod letters;
mod lobby;
mod matches;
mod movement;
mod orders;
mod panels;
mod placement;
mod players;
mod queue;
mod reload;
mod remap;
mod scheduler;
mod sight;
mod sleep;
mod tick;
mod trace;
mod travel;
mod units;
mod upgrade;
mod v1;

pub(crate) use self::api::{SpawnOption, UnitOption, in_range};
pub use self::ctx::Probe;
pub(crate) use self::ctx::{Ctx, Fallible, Hooks};
pub(crate) use self::import_players::import_players;
pub(crate) use self::movement::MARK;
pub use self::movement::step_target;
