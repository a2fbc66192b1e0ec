//! A client's own copy of the world, which it runs on the host's inputs: lockstep.

use std::fmt;

use mordant_protocol::{TickRecord, unpack_snapshot};
use mordant_sim::{Difference, Input, Snapshot, SnapshotError, Tick, World};
use serde::Serialize;

/// The largest snapshot that is unpacked: several times one of a million units.
pub(crate) const SNAPSHOT_BYTES: usize = 512 << 20;

/// A tick that gave a replica another hash than the host. It prints as one line, and serialises to
/// all that is needed to study it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Desync {
    /// The first tick that differed.
    pub tick: Tick,
    /// The first thing that differed after it, as the replica's value against the host's.
    pub difference: Option<Difference>,
    /// That tick's inputs.
    pub inputs: Vec<Input>,
    /// The replica's world after it.
    pub replica: Snapshot,
    /// The host's, unless it no longer had that tick.
    pub host: Option<Snapshot>,
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "out of step at tick {}: ", self.tick)?;
        match (&self.difference, &self.host) {
            (Some(difference), _) => write!(f, "{difference} on the host"),
            (None, Some(_)) => f.write_str("the worlds are equal, and only their hashes differ"),
            (None, None) => f.write_str("the host no longer had that tick to compare with"),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Replica {
    /// Absent until the first snapshot, and from a desync until the next.
    pub(crate) world: Option<World>,
    /// A desync, until the host's side of it comes.
    pending: Option<Desync>,
    /// The last one that is complete, until it is polled.
    pub(crate) desync: Option<Desync>,
}

impl Replica {
    /// The snapshot is checked as a file from a stranger would be, and against its hash.
    pub(crate) fn load(&mut self, packed: &[u8]) -> Result<&World, SnapshotError> {
        let (snapshot, hash) = unpack_snapshot(packed, SNAPSHOT_BYTES)?;
        let world = World::restore(&snapshot)?;
        if world.hash() != hash {
            return Err(SnapshotError::Invalid("it does not have the hash that it claims".into()));
        }
        if let Some(mut desync) = self.pending.take() {
            desync.host = Some(snapshot).filter(|host| host.tick() == desync.tick);
            desync.difference =
                desync.host.as_ref().and_then(|it| desync.replica.first_difference(it));
            self.desync = Some(desync);
        }
        Ok(self.world.insert(world))
    }

    /// Runs a tick, unless a snapshot is awaited. Fails with the tick if that falls out of step.
    pub(crate) fn run(&mut self, record: TickRecord) -> Result<Option<&World>, Tick> {
        let Some(mut world) = self.world.take() else { return Ok(None) };
        world.tick(&record.inputs);
        if record.agrees_with(&world) {
            return Ok(Some(self.world.insert(world)));
        }
        let (tick, replica) = (world.current_tick(), world.snapshot());
        self.pending =
            Some(Desync { tick, difference: None, inputs: record.inputs, replica, host: None });
        Err(tick)
    }
}
