//! Where a connection comes from, and its names.

use mordant_protocol::ConnId;
use mordant_sim::Rect;

/// One way into the host, such as a port. Each has its own transport.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Door {
    /// Whether the clients are the host's own bots, which are counted apart and not limited.
    pub bots: bool,
    /// Players start at a random place in here, instead of at the spawn.
    pub within: Option<Rect>,
}

/// Names a [`Door`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DoorId(#[doc(hidden)] pub u32);

/// Names a connection among those of all doors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Peer {
    /// The door that it came through.
    pub door: DoorId,
    /// Its id in that door's transport.
    pub conn: ConnId,
}

slotmap::new_key_type! {
    /// Where the gateway keeps its state about one connection.
    pub(crate) struct ConnectionHandle;

    /// Where a room keeps its own. Each room counts for itself, so a small one takes little memory.
    pub(crate) struct ClientId;
}

impl ClientId {
    /// Its place in a table. No two of a room's clients have the same.
    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0.as_ffi() as u32).wrapping_sub(1) as usize
    }
}
