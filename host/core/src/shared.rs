//! What a host has beside its worlds, as plain data: the rooms, and the rows that they share.

use std::sync::Arc;

use mordant_sim::{
    Content, Input, Letter, PlayerId, RoomKind, Setup, Standing, Traveller, Value, World,
};
use serde::{Deserialize, Serialize};

use crate::cluster::{Member, Part};

/// Counts a host's ticks, across restarts. In one of them each room runs a tick of its own, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HostTick(pub u64);

/// Names a room for good, as its code is given out again.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct RoomId(pub u64);

impl RoomId {
    /// The room that every host has.
    pub const FIRST: Self = Self(0);
}

/// A room's entry in the directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoomRecord {
    /// Its code, or the name of its zone or instance.
    pub name: Arc<str>,
    /// Which of those it is.
    pub kind: RoomKind,
    /// Whether only its code leads to it.
    pub is_private: bool,
    /// For an instance, the zone in which its players land once it has closed.
    pub exit: Option<RoomId>,
    /// When it was opened.
    pub opened: HostTick,
    /// When it was closed, if it has been.
    pub closed: Option<HostTick>,
}

impl RoomRecord {
    /// What the first room is called unless it is a zone.
    pub const MAIN: &str = "main";

    /// That of a lasting room.
    pub fn zone(name: &str, opened: HostTick) -> Self {
        let (name, kind) = (name.into(), RoomKind::Zone);
        Self { name, kind, is_private: false, exit: None, opened, closed: None }
    }

    /// Whether the room was open at the end of a host's tick.
    pub fn was_open(&self, at: HostTick) -> bool {
        self.opened <= at && self.closed.is_none_or(|closed| closed > at)
    }
}

/// Names a [`Row`]. World files store these by variant number: add at the end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the row of the same name says it")]
pub enum RowKey {
    Letter(u64),
    Kept(PlayerId),
    Resident(PlayerId),
    Score(Arc<str>, PlayerId),
    Event(u64),
    LastDropped,
    Receipt([u8; 32]),
    Member,
    Part(Arc<str>, PlayerId),
    Cleared(Arc<str>),
}

/// State that belongs to no room. It is stored in the same commit as the tick that changed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Row {
    /// A letter that its room has yet to take.
    Letter(RoomId, Arc<Letter>),
    /// A player who is in no room.
    Kept(Arc<Kept>),
    /// The name of a player who lives in the zones, and so has it in all of them; and their last zone.
    Resident(Arc<str>, RoomId),
    /// One entry of a leaderboard.
    Score(Standing),
    /// One entry of the feed.
    Event(Arc<FeedEvent>),
    /// The id of the newest event that the feed no longer has.
    LastDropped(u64),
    /// The reply to a call, by the hash of its idempotency key.
    Receipt(Arc<Receipt>),
    /// Which host of a cluster this is.
    Member(Member),
    /// This host's part of one entry of a cluster's leaderboard.
    Part(Part),
    /// When such a board was last cleared.
    Cleared(u64),
}

/// What a script has emitted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeedEvent {
    /// Above that of every earlier one.
    pub id: u64,
    /// What it is about.
    pub name: Arc<str>,
    /// Where it happened.
    pub room: Arc<str>,
    /// When, in seconds since 1970 began in UTC.
    pub utc_s: u64,
    pub(crate) at: HostTick,
    /// Encoded, as that can take a tenth of the memory.
    pub(crate) data: Vec<u8>,
}

impl FeedEvent {
    /// Its data.
    pub fn data(&self) -> Value {
        postcard::from_bytes(&self.data).unwrap_or_default()
    }
}

/// What a call was, and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub(crate) at: HostTick,
    pub(crate) request_hash: [u8; 32],
    /// Encoded.
    pub(crate) reply: Vec<u8>,
}

impl Row {
    /// The player's name that it has, if any.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Resident(name, _) | Self::Score(Standing { name, .. }) => Some(name),
            _ => self.traveller().map(Traveller::name),
        }
    }

    /// The player whom it holds, if any.
    pub fn traveller(&self) -> Option<&Traveller> {
        match self {
            Self::Letter(_, letter) => traveller_in(letter),
            Self::Kept(kept) => Some(&kept.traveller),
            _ => None,
        }
    }
}

/// A player who is in no room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kept {
    pub(crate) traveller: Traveller,
    /// Where their token leads, while that will have them.
    pub(crate) home: Option<RoomId>,
    pub(crate) since: HostTick,
}

/// The player whom a letter holds, if any.
pub fn traveller_in(letter: &Letter) -> Option<&Traveller> {
    match &letter.content {
        Content::Player(transfer) => Some(&transfer.traveller),
        Content::Keep(traveller) => Some(traveller),
        _ => None,
    }
}

/// What a game's rooms are made from. Each gets the first room's script, and a seed of its own.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The zone that the first room is, if the game has zones.
    pub first: Option<Arc<str>>,
    /// New players start in the first of these.
    pub zones: Vec<Zone>,
    /// A room with a code, if players may open any.
    pub room: Option<Setup>,
    /// What the codes follow from in a test, in place of the host's entropy.
    pub code_key: Option<[u8; 32]>,
    /// Whether the host is one of a cluster, so that its driver must reach the directory for it.
    pub is_clustered: bool,
}

impl Plan {
    /// Each with whether it is instanced, as a world knows them.
    pub fn zone_names(&self) -> Arc<[(Arc<str>, bool)]> {
        self.zones.iter().map(|it| (it.name.clone(), it.is_instanced)).collect()
    }
}

/// A zone, as a game's settings have it.
#[derive(Clone, Debug)]
pub struct Zone {
    /// In lower case.
    pub name: Arc<str>,
    /// Whether it has no lasting world, but a copy for each party.
    pub is_instanced: bool,
    /// Its settings and its map.
    pub setup: Setup,
}

/// All that a world file has beside its first room and its accounts.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// The last that it holds.
    pub host_tick: HostTick,
    /// As in the last commit.
    pub log_from: HostTick,
    /// No lower id may be given to a new player.
    pub next_player: PlayerId,
    /// Nor to a new room.
    pub next_room: RoomId,
    /// The first room's, if it has one.
    pub first: Option<RoomRecord>,
    /// The others that are open.
    pub rooms: Vec<StoredRoom>,
    /// In the order of their keys.
    pub rows: Vec<(RowKey, Row)>,
}

/// A room that has been recovered.
#[derive(Clone, Debug)]
pub struct StoredRoom {
    /// Which.
    pub id: RoomId,
    /// Its entry.
    pub record: RoomRecord,
    /// As of its last tick.
    pub world: World,
    /// When that was run.
    pub last_run: HostTick,
    /// What has changed for it since.
    pub inputs: Vec<Input>,
    /// The same, of what waits for its lobby.
    pub after_match: Vec<Input>,
}
