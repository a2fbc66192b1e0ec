//! The host's limits and times, each with its reason.

use mordant_protocol::DEFAULT_QUEUE_BYTES;

use crate::secret::{ReplicaPolicy, Secret};

/// From DyeWars: a connection that sends no handshake in this time is closed.
pub(crate) const HANDSHAKE_MS: u64 = 5_000;

/// Connections that have yet to give a handshake: in all, and from one address, unless twice
/// `limits.per_address` is more. Past either, the oldest is told to try again.
pub(crate) const HANDSHAKES: usize = 32_768;
pub(crate) const HANDSHAKES_PER_ADDRESS: usize = 128;

/// The hits that one update tells of: 10 KB. Past it, a client sees only hit points change.
pub(crate) const HITS_PER_UPDATE: usize = 1024;

/// And the refusals: as many commands as a client keeps unanswered.
pub(crate) const REFUSALS_PER_UPDATE: usize = 256;

/// What one request for a file of art gets: half of the smallest send queue.
pub(crate) const ART_PART_BYTES: usize = 32 << 10;

/// The art that a tick copies for all clients together. The rest wait their turn.
pub(crate) const ART_TICK_BYTES: usize = 1 << 20;

/// How long a pass to another device holds.
pub(crate) const PASS_MS: u64 = 5 * 60_000;

/// From DyeWars: the time between pings.
pub(crate) const PING_MS: u64 = 10_000;

/// A version 2 client that has sent nothing through this many pings is taken for dead. DyeWars keeps
/// a silent client, so version 1 does too.
pub(crate) const PINGS_MISSED: u8 = 2;

/// A version 1 client that was corrected is corrected once more, when it has stood still this
/// long: a step may have crossed the first correction on the wire.
pub(crate) const MEND_MS: u64 = 1_000;

/// The frames of one tick of a room. Thousands of players who all see each other can pass it, and then the
/// clients that have not been written to yet are dropped.
pub(crate) const TICK_BYTES: usize = 256 << 20;

/// The chat that one tick sends to one client, which is sixty full lines, and to all together, which
/// takes a few milliseconds. The rest waits.
pub(crate) const CHAT_BYTES: usize = 32 << 10;
pub(crate) const CHAT_TICK_BYTES: usize = 8 << 20;

/// The lines that may wait, in at most 32 MB, and those of one speaker. More are refused.
pub(crate) const WAITING_LINES: usize = 16_384;
pub(crate) const WAITING_LINES_EACH: usize = 16;

/// A client may waste this many bytes of the world file on refused commands of one class, and then a
/// byte each so often. A key that is held down at sixty frames a second wastes less.
pub(crate) const WASTE_BURST_BYTES: u64 = 16 << 10;
pub(crate) const WASTE_BYTE_MS: u64 = 2;

/// What else counts as waste: so many ids in an order beyond the player's units are one byte, a
/// command in a lobby is so many, and so is all past so many of a message that no hook takes.
pub(crate) const IDS_PER_WASTED_BYTE: usize = 8;
pub(crate) const LOBBY_COMMAND_BYTES: usize = 128;
pub(crate) const FREE_MESSAGE_BYTES: usize = 256;

/// During a pause, the least time between the ticks that carry chat, returns and kicks.
pub(crate) const HOLD_MS: u64 = 200;

/// With the frames of so many ticks waiting for the disk, distant tiles wait too.
pub(crate) const SLOW_DISK_TICKS: usize = 3;

/// Frames that may wait for storage before the world pauses. It is several ticks of the largest
/// crowd.
pub(crate) const HELD_BYTES: usize = 128 << 20;

/// Ticks that may wait for storage before the world pauses.
pub(crate) const UNCOMMITTED_TICKS: u64 = 2 * QUIET_TICKS;

/// Ticks with no input and no audience are stored together, this many at a time.
pub(crate) const QUIET_TICKS: u64 = 200;

/// The runs of equal tiles that one client is sent in one tick, about 50 KB. The rest of a wide
/// view follows in the next ticks, as fast as the client reads it.
pub(crate) const TILE_RUNS_PER_TICK: usize = 8_192;

/// While there are replicas, a snapshot is kept this often. One that falls out of step within so
/// many ticks of the present can be shown what differed.
pub(crate) const BASE_TICKS: u64 = 400;

/// The ticks that are kept for replicas: a minute of 100,000 players. One that needs more is dropped.
pub(crate) const HISTORY_BYTES: usize = 64 << 20;

/// The least ticks between two snapshots for replicas. Those that ask meanwhile share the next.
pub(crate) const PACKING_TICKS: u64 = 10;

/// A replica may ask for this many snapshots at once, and then for one each so often. A sound one
/// asks for none.
pub(crate) const RESYNCS: u64 = 5;
pub(crate) const RESYNC_MS: u64 = 10_000;

/// An address may offend this many times at once, and then once each so often. One more bans it.
pub(crate) const OFFENCES: u64 = 20;
pub(crate) const OFFENCE_MS: u64 = 3_000;

/// After `limits.per_address` at once, an address may make a lasting player this often.
pub(crate) const NEW_NAME_MS: u64 = 60_000;

/// How long the address of a player whom the operator bans is kept out: addresses change hands.
pub(crate) const OPERATOR_BAN_MS: u64 = 86_400_000;

/// The addresses with no connection that are remembered, in about 10 MB, and how often those that
/// no longer matter are forgotten.
pub(crate) const ADDRESSES: usize = 100_000;
pub(crate) const SWEEP_MS: u64 = 60_000;

/// The numbers that a client's commands skip when it changes rooms. It has fewer on their way.
pub(crate) const TRANSFER_GAP: u32 = 1_024;

/// The letters that a room takes in one tick, and those that may wait for it. A message or a
/// transfer past that goes back to its sender.
pub(crate) const LETTERS_PER_TICK: usize = 1_024;
pub(crate) const WAITING_LETTERS: usize = 16_384;

/// The rooms that take a new script in one tick.
pub(crate) const RELOADS_PER_TICK: usize = 8;

/// The rooms that are listed, and those that a quick match tries before it opens one.
pub(crate) const LISTED_ROOMS: usize = 100;
pub(crate) const QUICK_TRIES: usize = 32;

/// After `rooms.per_address` at once, an address may open a room this often.
pub(crate) const NEW_ROOM_MS: u64 = 30_000;

/// How long a player who is in no room and has nothing to keep can still come back, in the time that
/// the host has run; and how many such there may be, past which the oldest goes early.
pub(crate) const IDLE_PLAYER_MS: u64 = 86_400_000;
pub(crate) const IDLE_PLAYERS: usize = 100_000;

/// The least time between two updates of a room's leaderboards.
pub(crate) const SCORES_MS: u64 = 1_000;

/// The handshakes that may wait for a cluster's directory. One more is told to try again.
pub(crate) const LOOKUPS: usize = 4_096;

/// For how long a request that is made again leads to the room that it has opened.
pub(crate) const REQUEST_MS: u64 = 60_000;

/// The most and the least time between two heartbeats to the directory.
pub(crate) const HEARTBEAT_MS: u64 = 1_000;
pub(crate) const HEARTBEAT_GAP_MS: u64 = 100;

/// The rooms whose free places a heartbeat counts.
pub(crate) const COUNTED_ROOMS: usize = 256;

/// The changed scores in one batch for the directory, and as many that refill it. That holds it for about 10 ms.
pub(crate) const POSTINGS: usize = 256;

/// The calls that may wait for their rooms. One more is refused.
pub(crate) const OPEN_CALLS: usize = 4_096;

/// The rooms in a row in which a call may miss its player. It takes one for each of their moves.
pub(crate) const CALL_TRIES: u32 = 200;

/// How long the reply to an idempotency key is kept, in the time that the host has run; and what all may
/// take, which is half a million small ones. Past that, a call with a new key is refused.
pub(crate) const RECEIPT_MS: u64 = 86_400_000;
pub(crate) const RECEIPTS_BYTES: usize = 128 << 20;

/// The old events, and the old replies, that one tick drops.
pub(crate) const EXPIRED_PER_TICK: usize = 1_024;

/// The longest subject of an account, in bytes, as in OpenID Connect.
pub(crate) const SUBJECT_BYTES: usize = 255;

/// The cost of the tickets that one tick checks, in about tenths of a millisecond. More are told to try
/// again.
pub(crate) const TICKET_COST_PER_TICK: u32 = 256;

/// The players whom one step of a search looks at.
pub(crate) const SEARCH_STEP: usize = 1_024;

/// Counts one more of what may happen `burst` times at once, and then once in `each_ms`.
pub fn is_within_rate(due_ms: &mut u64, now_ms: u64, each_ms: u64, burst: u64) -> bool {
    let is_within = *due_ms <= now_ms + each_ms * (burst - 1);
    if is_within {
        *due_ms = now_ms.max(*due_ms) + each_ms;
    }
    is_within
}

/// The limits that an operator can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Connections at once, bots aside. One more is refused, with the reason.
    pub connections: usize,
    /// Players from one address, those whose connection is lost included. One with a token is let in
    /// all the same.
    pub per_address: usize,
    /// Whether this machine's own addresses are free of the limits on an address, but for that on
    /// guessing. One that a proxy has forwarded never is.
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
    /// The rooms with codes that players may have open at once. With 0 they can open none.
    pub rooms: usize,
    /// Those that one address may open at once. It may then open one each half minute.
    pub rooms_per_address: usize,
    /// Instances of zones at once.
    pub instances: usize,
    /// How long a room with a code, or an instance, lasts with nobody connected to it.
    pub empty_room_ms: u32,
    /// Whether anyone with a room's code may watch all of it.
    pub rooms_can_be_watched: bool,
    /// How long the feed keeps an event, in the time that the host has run.
    #[doc(hidden)]
    pub feed_ms: u64,
    /// What all its events may take. Past that, the oldest go early.
    #[doc(hidden)]
    pub feed_bytes: usize,
    /// The threads that share a tick's rooms and views, the caller's included. No result depends on
    /// it. It is 1 here, and one for each core in a `Config`.
    pub threads: usize,
    /// The clients that a thread takes at a time, which is a power of two. Work is shared only if there is
    /// about as much as they make, so tests lower it.
    #[doc(hidden)]
    pub clients_per_job: usize,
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
            rooms: 0,
            rooms_per_address: 16,
            instances: 1_000,
            empty_room_ms: 300_000,
            rooms_can_be_watched: false,
            feed_ms: 7 * 86_400_000,
            feed_bytes: 64 << 20,
            threads: 1,
            clients_per_job: 2_048,
        }
    }
}
