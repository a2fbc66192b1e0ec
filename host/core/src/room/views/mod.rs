//! What each client must be told so that it holds exactly the units that it sees, and learns of no
//! change to a tile that it does not.

mod blocks;
mod delta;
mod dirty;
mod general;
mod ground;
mod index;
mod pairs;
mod scene;
mod shards;
mod team;
mod tiles;
mod tracker;
mod viewer;
mod vision;

pub(super) use self::delta::ViewDelta;
pub(super) use self::index::Change;
pub(crate) use self::shards::Workspace;
pub(super) use self::tracker::Views;
pub(super) use self::viewer::Subscriber;
