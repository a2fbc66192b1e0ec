//! All the records of a world, their caches and their hash; and a snapshot of them.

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
mod tables;
mod tasks;
mod traits;
mod undo;
mod units;

pub use self::difference::Difference;
pub use self::hash::WorldHash;
pub(crate) use self::region::Region;
pub use self::snapshot::{Snapshot, SnapshotError};
pub(crate) use self::space::Space;
pub use self::state::Changes;
pub(crate) use self::state::Store;
pub(crate) use self::tables::TimerGroup;
pub(crate) use self::undo::{Savepoint, Undo};
pub use self::units::UnitChange;
