//! All the records of a world, their caches and their hash; and a snapshot of them.

mod changes;
mod components;
mod data;
mod difference;
mod format;
mod hash;
mod opacity;
mod orders;
mod players;
mod region;
mod restore;
mod rooms;
mod snapshot;
mod space;
mod state;
mod steering;
mod tables;
mod tasks;
mod traits;
mod undo;
mod units;
mod values;

pub use self::changes::{BodyChange, Changes, UnitChange};
pub(crate) use self::components::UNITS_FOR_A_VIEW;
pub use self::difference::Difference;
pub use self::hash::WorldHash;
pub(crate) use self::region::Region;
pub use self::snapshot::{Snapshot, SnapshotError};
pub(crate) use self::space::Space;
pub(crate) use self::state::Store;
pub(crate) use self::tables::TimerGroup;
pub(crate) use self::undo::{Savepoint, Undo};
