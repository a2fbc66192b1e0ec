//! The host's limits and times, each with its reason.

use mordant_protocol::DEFAULT_QUEUE_BYTES;
use sha2::{Digest, Sha256};

/// From DyeWars: a connection that sends no handshake in this time is closed.
pub(super) const HANDSHAKE_MS: u64 = 5_000;

/// From DyeWars: the time between pings.
pub(super) const PING_MS: u64 = 10_000;

/// A version 2 client that has sent nothing through this many pings is taken for dead. DyeWars keeps
/// a silent client, so version 1 does too.
pub(super) const PINGS_MISSED: u8 = 2;

/// A version 1 client that was corrected is corrected once more, when it has stood still this
/// long: a step may have crossed the first correction on the wire.
pub(super) const MEND_MS: u64 = 1_000;

/// A step that arrives this soon after that second correction may have crossed it in turn: it
/// covers a commit, a slow round trip and the wait for a tick.
pub(super) const CROSSING_MS: u64 = 500;

/// The frames of one tick. Thousands of players who all see each other can pass it, and then the
/// clients that have not been written to yet are dropped.
pub(super) const TICK_BYTES: usize = 256 << 20;

/// A client with this much mail in one tick is given no more chat in it. It is sixty full lines.
pub(super) const CHAT_BYTES: usize = 32 << 10;

/// Frames that may wait for storage before the world pauses. It is several ticks of the largest
/// crowd.
pub(super) const HELD_BYTES: usize = 128 << 20;

/// Ticks that may wait for storage before the world pauses.
pub(super) const UNCOMMITTED_TICKS: u64 = 2 * QUIET_TICKS;

/// Ticks with no input and no audience are stored together, this many at a time.
pub(super) const QUIET_TICKS: u64 = 200;

/// The runs of equal tiles that one client is sent in one tick, about 50 KB. The rest of a wide
/// view follows in the next ticks.
pub(super) const TILE_RUNS_PER_TICK: usize = 8_192;

/// While there are replicas, a snapshot is kept this often. One that falls out of step within so
/// many ticks of the present can be shown what differed.
pub(super) const BASE_TICKS: u64 = 400;

/// The ticks that are kept for replicas: a minute of 100,000 players. One that needs more is dropped.
pub(super) const HISTORY_BYTES: usize = 64 << 20;

/// The least ticks between two snapshots for replicas. Those that ask meanwhile share the next.
pub(super) const PACKING_TICKS: u64 = 10;

/// Who may connect as a replica. A replica knows everything: hidden units, and all chat.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplicaPolicy {
    /// Nobody, but for the host's own.
    #[default]
    Nobody,
    /// Those with the key that has this hash: see [`ReplicaPolicy::with_key`].
    Key([u8; 32]),
    /// Anyone.
    Anyone,
}

impl ReplicaPolicy {
    /// For those who know `key`. Only hashes are compared, so the time taken tells nothing of it.
    pub fn with_key(key: &str) -> Self {
        Self::Key(Sha256::digest(key).into())
    }

    pub(super) fn admit(self, key: &str) -> Result<(), &'static str> {
        match self {
            Self::Nobody => Err("this server allows no replicas (replicas.allow)"),
            Self::Key(_) if self != Self::with_key(key) => {
                Err("a replica needs this server's key, and that is not it")
            }
            _ => Ok(()),
        }
    }
}

impl std::fmt::Debug for ReplicaPolicy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Nobody => "Nobody",
            Self::Key(_) => "Key(..)",
            Self::Anyone => "Anyone",
        })
    }
}

/// The limits that an operator can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Connections at once, bots aside. One more is refused, with the reason.
    pub connections: usize,
    /// Commands from one client in one tick. More are refused without reaching the world, or its
    /// file. An honest client sends two or three.
    pub commands_per_tick: u32,
    /// Ticks between snapshots. Recovery replays at most this many.
    pub snapshot_ticks: u64,
    /// What the transports let wait for one client. A replica is sent no more than a quarter of it
    /// ahead of what it has read.
    pub send_queue_bytes: usize,
    /// Who may be a replica.
    pub replica_policy: ReplicaPolicy,
    /// Replicas at once. One more is refused, with the reason.
    pub replicas: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 100_000,
            commands_per_tick: 32,
            snapshot_ticks: 1_200,
            send_queue_bytes: DEFAULT_QUEUE_BYTES,
            replica_policy: ReplicaPolicy::Nobody,
            replicas: 64,
        }
    }
}
