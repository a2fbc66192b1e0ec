//! The world of a multiplayer tile game and its rules. The same [`Input`]s give the same
//! [`Event`]s and the same [`WorldHash`] on any machine: there is no IO, clock, thread or float.
//!
//! ```
//! use mordant_sim::{Command, Direction, Input, PlayerId, Pos, Setup, World};
//!
//! let mut world = World::new(Setup::default())?;
//! let player = PlayerId(1);
//! world.tick(&[Input::join(player), Input::command(player, Command::Step(Direction::South))]);
//! assert_eq!(world.first_unit(player).unwrap().pos(), Pos::new(5, 4));
//!
//! let twin = World::restore(&world.snapshot())?;
//! assert_eq!(twin.hash(), world.hash());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(clippy::float_arithmetic)]

mod difference;
mod event;
mod geometry;
mod hash;
mod id_map;
mod ids;
mod input;
pub mod limits;
mod map;
mod message;
mod order;
mod paths;
mod random;
mod records;
mod rules;
mod script;
mod settings;
mod snapshot;
mod space;
mod store;
mod text;
mod trace;
mod value;
mod world;

pub use difference::Difference;
pub use event::{Event, MatchResult, Refusal};
pub use geometry::{Direction, Pos, Rect};
pub use hash::WorldHash;
pub use ids::{PlayerId, Tick, UnitId};
pub use input::{Command, Input, Join};
pub use map::{Chunk, ChunkPos, Map, Place, Tile};
pub use message::{Audience, Channel, Message, Panel, PanelKind};
pub use order::{Group, Order, Orders};
pub use random::Random;
pub use records::{Player, Presence, Stage, Tenure, Unit};
pub use rules::step_target;
pub use script::{Script, ScriptError, TestOutcome};
pub use settings::{Mode, SettingError, Settings, Shape, Spawn, ViewRange};
pub use snapshot::{RULES_VERSION, Snapshot, SnapshotError};
pub use store::{Changes, UnitChange};
pub use text::printable;
pub use trace::Trace;
pub use value::Value;
pub use world::{Probe, Setup, SetupError, World};
// Shared with the host, and no part of the promised API.
#[doc(hidden)]
pub use {id_map::InOrder, settings::parse_number, settings::parse_truth};
