//! What each client must be told so that it holds exactly the units that it sees, and learns of no
//! change to a tile that it does not.

mod delta;
mod dirty;
mod fast;
mod general;
mod ground;
mod index;
mod team;
mod tiles;
mod tracker;
mod viewer;
mod vision;

pub(super) use self::delta::ViewDelta;
pub(super) use self::index::Change;
pub(super) use self::tracker::Views;
pub(crate) use self::tracker::Workspace;
pub(super) use self::viewer::Subscriber;
