//! The two versions of the protocol, as the host speaks them to one client.

mod context;
mod outcomes;
mod v1;
mod v2;
mod versions;

pub(super) use self::context::{Broadcast, Hit, UpdateContext};
pub(super) use self::v2::Progress;
pub(super) use self::v2::needs_no_place;
pub(super) use self::versions::Codec;
