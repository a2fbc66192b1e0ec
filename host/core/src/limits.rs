//! The host's limits and times, each with its reason.

use mordant_protocol::DEFAULT_QUEUE_BYTES;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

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

/// A replica may ask for this many snapshots at once, and then for one each so often. A sound one
/// asks for none.
pub(super) const RESYNCS: u64 = 5;
pub(super) const RESYNC_MS: u64 = 10_000;

/// An address may offend this many times at once, and then once each so often. One more bans it.
pub(super) const OFFENCES: u64 = 20;
pub(super) const OFFENCE_MS: u64 = 3_000;

/// After `limits.per_address` at once, an address may make a lasting player this often.
pub(super) const NEW_NAME_MS: u64 = 60_000;

/// How long the address of a player whom the operator bans is kept out: addresses change hands.
pub(super) const OPERATOR_BAN_MS: u64 = 86_400_000;

/// The addresses with no connection that are remembered, in about 10 MB, and how often those that
/// no longer matter are forgotten.
pub(super) const ADDRESSES: usize = 100_000;
pub(super) const SWEEP_MS: u64 = 60_000;

/// A password or a key. Only its hash is kept, and it does not print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Secret([u8; 32]);

impl Secret {
    /// The secret that this text is, without the spaces at its ends.
    pub fn new(text: &str) -> Self {
        Self(Sha256::digest(text.trim()).into())
    }

    /// The time that this takes tells nothing of the secret.
    pub(super) fn is(self, text: &str) -> bool {
        self.0.ct_eq(&Self::new(text).0).into()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Who may connect as a replica. A replica knows everything: hidden units, and all chat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplicaPolicy {
    /// Nobody, but for the host's own.
    #[default]
    Nobody,
    /// Those with this key.
    Key(Secret),
    /// Anyone.
    Anyone,
}

impl ReplicaPolicy {
    pub(super) fn admit(self, key: &str) -> Result<(), &'static str> {
        match self {
            Self::Nobody => Err("this server allows no replicas (replicas.allow)"),
            Self::Key(secret) if !secret.is(key) => {
                Err("a replica needs this server's key, and that is not it")
            }
            _ => Ok(()),
        }
    }
}

/// The limits that an operator can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Connections at once, bots aside. One more is refused, with the reason.
    pub connections: usize,
    /// The same, from one address.
    pub per_address: usize,
    /// Whether this machine's own addresses are free of all limits on an address.
    pub exempt_loopback: bool,
    /// How long an address that has offended too often is kept out.
    pub ban_ms: u64,
    /// Commands from one client in one tick. More are refused without reaching the world, or its
    /// file. An honest client sends two or three.
    pub commands_per_tick: u32,
    /// Messages of any kind from one client in one second. One that sends more is thrown out.
    pub messages_per_second: u32,
    /// Ticks between snapshots. Recovery replays at most this many.
    pub snapshot_ticks: u64,
    /// What the transports let wait for one client. A replica is sent no more than a quarter of it
    /// ahead of what it has read.
    pub send_queue_bytes: usize,
    /// What a new player must know.
    pub password: Option<Secret>,
    /// Who may be a replica.
    pub replica_policy: ReplicaPolicy,
    /// Replicas at once. One more is refused, with the reason.
    pub replicas: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 100_000,
            per_address: 64,
            exempt_loopback: true,
            ban_ms: 300_000,
            commands_per_tick: 32,
            messages_per_second: 5_000,
            snapshot_ticks: 1_200,
            send_queue_bytes: DEFAULT_QUEUE_BYTES,
            password: None,
            replica_policy: ReplicaPolicy::Nobody,
            replicas: 64,
        }
    }
}
