//! What a host and the directory tell each other.

use std::sync::Arc;

use mordant_protocol::Listing;
use mordant_sim::PlayerId;
use serde::{Deserialize, Serialize};

use super::prefix::Prefix;
use super::records::Tally;

/// From the core.
#[derive(Debug)]
pub enum ToDirectory {
    /// Each takes the place of the last, but for its `arrived`.
    Heartbeat(Heartbeat),
    /// Each must be answered.
    Lookup(Lookup),
    /// It must be sent until it is [`FromDirectory::Posted`]. There is no other until then.
    Batch(Batch),
}

/// To the core.
#[derive(Debug)]
pub enum FromDirectory {
    /// The host has this prefix, and the directory may lack any of what it was told before.
    Joined(Prefix),
    /// To the lookup with this number.
    Answer(u64, Answer),
    /// For each posting of the batch, the epochs of its board and of its entry.
    Posted(Vec<(u64, u64)>),
    /// When boards were last cleared, and the best of those that have changed. One with none is gone.
    Boards(Vec<(String, u64)>, Vec<(String, Vec<Ranked>)>),
}

/// What a host can take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Vacancy {
    /// The rooms that it can open, and the places of each.
    pub rooms: usize,
    /// See `rooms`.
    pub places: usize,
    /// The free places of its public rooms.
    pub seats: usize,
    /// How many are in the fullest of those.
    pub fullest: usize,
}

/// A host has ticked.
#[derive(Clone, Debug, Default)]
pub struct Heartbeat {
    /// What it can take.
    pub vacancy: Vacancy,
    /// The requests that were sent to it, and that `vacancy` now counts.
    pub arrived: Vec<String>,
    /// Its public rooms, best first.
    pub rooms: Vec<Listing>,
}

/// What a handshake needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The host that its request was sent to, or else the one that gave its token.
    Token(Option<Prefix>),
    /// The host of a code.
    Code(Prefix),
    /// A seat in a public room.
    Quick,
    /// A new room.
    New,
    /// The other hosts' public rooms.
    List,
}

/// One host's word to another for a client, whose token it knows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Voucher {
    pub(crate) name: String,
    pub(crate) account: Option<String>,
}

/// A handshake's question.
#[derive(Clone, Debug)]
pub struct Lookup {
    /// For the answer.
    pub number: u64,
    /// The same for each try of one request, at any host. Nothing can be learned from it.
    pub request: String,
    /// What it needs.
    pub goal: Goal,
    /// Whether this host could meet that.
    pub fits_here: bool,
    /// For the host that it is sent to.
    pub voucher: Option<Voucher>,
}

/// To a [`Lookup`].
#[derive(Clone, Debug)]
pub enum Answer {
    /// This host.
    Here(Option<Voucher>),
    /// The host with these addresses.
    There(Vec<String>),
    /// That host was there a moment ago.
    Away,
    /// That host has long been away.
    Gone,
    /// There is no such host, or none has room.
    Nowhere,
    /// For [`Goal::List`].
    Rooms(Vec<Listing>),
    /// The directory cannot be reached.
    Unavailable,
}

/// Scores that a crash can no longer undo. Each is a state, not a change, so it can be sent twice.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Batch {
    /// When boards were last cleared.
    pub cleared: Vec<(Arc<str>, u64)>,
    /// In order.
    pub postings: Vec<Posting>,
}

/// One player's [`Part`](super::Part) of one entry.
#[derive(Clone, Debug, Serialize)]
pub struct Posting {
    pub(crate) board: Arc<str>,
    pub(crate) player: PlayerId,
    /// Names the part among all hosts'.
    pub(crate) part: String,
    /// Absent if the player's scores have been erased.
    pub(crate) entry: Option<Box<str>>,
    /// The entries that are to lose it.
    pub(crate) former: Vec<Box<str>>,
    pub(crate) name: Arc<str>,
    pub(crate) account: Option<String>,
    pub(crate) epoch: u64,
    pub(crate) changed: u64,
    pub(crate) tally: Tally,
    #[serde(skip)]
    pub(crate) unconfirmed: Tally,
}

impl Posting {
    /// What of it only takes its part out of entries, if anything does.
    pub fn into_retraction(self) -> Option<Self> {
        (!self.former.is_empty()).then_some(Self { entry: None, ..self })
    }
}

/// An entry of a shared leaderboard.
#[derive(Clone, Debug)]
pub struct Ranked {
    /// Names it on all hosts.
    pub entry: String,
    /// What it was called when it last scored.
    pub name: String,
    /// Its subject, unless it is a guest's.
    pub account: Option<String>,
    /// Of all hosts.
    pub score: i64,
}
