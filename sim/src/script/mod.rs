//! Game scripts, in rhai. `docs/scripting.md` is their manual.
//!
//! A world holds only a script's source. What is compiled from it is a cache that belongs to the
//! thread, as rhai's types do, and no result depends on it.

mod api;
mod captures;
mod context;
mod convert;
mod error;
mod game;
mod library;
mod limits;
mod lint;
mod mentions;
mod meter;
mod modules;
mod program;
mod qualified;
mod sandbox;
mod source;
mod testing;

pub use self::api::functions;
pub(crate) use self::game::compile;
pub use self::game::hooks;
pub(crate) use self::sandbox::with_deep_stack;
pub use self::testing::TestOutcome;
