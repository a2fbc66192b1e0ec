//! What each client must be told so that it holds exactly the units in its range.

mod delta;
mod dirty;
mod fast;
mod general;
mod index;
mod team;
mod tiles;
mod tracker;
mod viewer;

pub(super) use self::delta::ViewDelta;
pub(super) use self::index::Change;
pub(super) use self::tracker::Views;
pub(super) use self::viewer::Subscriber;
