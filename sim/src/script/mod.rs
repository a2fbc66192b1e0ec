//! Game scripts, in rhai. `docs/scripting.md` is their manual.
//!
//! A world holds only a script's source. What is compiled from it is a cache that belongs to the
//! thread, as rhai's types do, and no result depends on it.

mod api;
mod bench;
mod bridge;
mod captures;
mod context;
mod convert;
mod coverage;
mod data;
mod error;
mod filters;
mod game;
mod held;
mod library;
mod limits;
mod lint;
mod mentions;
mod meter;
mod metering;
mod modules;
mod names;
mod parsing;
mod program;
mod query;
mod reference;
mod rust_functions;
mod sandbox;
mod source;
mod spelling;
mod stack;
mod syntax;
mod test_functions;
mod testing;
mod unicode;
mod v1;
mod vocabulary;
mod weight;

pub use self::api::functions;
pub use self::bench::TestRooms;
pub use self::coverage::Coverage;
pub(crate) use self::game::compile;
pub use self::game::{hooks, with_coverage};
pub(crate) use self::query::{evaluate, holds};
pub use self::reference::{Section, name_meant, reference};
pub use self::sandbox::callables;
pub(crate) use self::syntax::with_deep_stack;
pub use self::testing::TestOutcome;
pub use self::vocabulary::Vocabulary;
