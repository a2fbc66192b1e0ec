//! What a world knows of the host's other rooms, and what goes between them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::call::{Answer, Call};
use super::ids::PlayerId;
use super::limits::{KEY_BYTES, ZONES};
use super::scores::Score;
use super::traveller::Traveller;
use super::value::Value;

/// What sort of room a world is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RoomKind {
    /// A lasting room, with a name and a map.
    Zone,
    /// A private copy of a zone.
    Instance,
    /// One that a player opened.
    Coded,
}

impl RoomKind {
    /// As an operator sees it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zone => "zone",
            Self::Instance => "instance",
            Self::Coded => "coded",
        }
    }
}

/// A world's place among the rooms of its host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoomInfo {
    /// Never that of another room of the host, though names are used again.
    pub id: u64,
    /// A zone's name, a code, or an instance's `ZONE-ROOMID-N`.
    pub name: Arc<str>,
    /// What sort it is.
    pub kind: RoomKind,
    /// The host's zones, each with whether it is instanced.
    pub zones: Arc<[(Arc<str>, bool)]>,
    /// How long a lobby with a code keeps the place of a leader whose connection has ended.
    pub hold_ms: u32,
}

impl RoomInfo {
    /// The zone that it is, or is a copy of.
    pub(crate) fn zone(&self) -> Option<&str> {
        match self.kind {
            RoomKind::Zone => Some(&self.name),
            RoomKind::Instance => self.name.rsplitn(3, '-').last(),
            RoomKind::Coded => None,
        }
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        let mut names = self.zones.iter().map(|(name, _)| name).chain([&self.name]);
        self.zones.len() <= ZONES && names.all(|name| (1..=KEY_BYTES).contains(&name.len()))
    }
}

/// Something that one room sends to another, or to the host. The host delivers each exactly once,
/// and in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Letter {
    /// The room that sent it. Empty for a player whom the host had kept.
    pub from: Arc<str>,
    /// The room that it is for, in any letter case. Empty for what is for the host itself.
    pub to: Arc<str>,
    /// What it is.
    pub content: Content,
}

/// What a [`Letter`] holds. World files store these by variant number: add at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// A player.
    Player(Box<Transfer>),
    /// Data for the other room's `on_room_message`.
    Message {
        /// What it is about.
        name: Arc<str>,
        /// The data.
        data: Value,
    },
    /// A message on its way back.
    Undelivered {
        /// What it was about.
        name: Arc<str>,
        /// Its data.
        data: Value,
        /// Why it did not arrive.
        reason: Arc<str>,
    },
    /// The host is to open a copy of a zone, under the name that the letter is addressed to.
    OpenInstance {
        /// Which.
        zone: Arc<str>,
    },
    /// The host is to change a player's total.
    Score {
        /// On which leaderboard.
        board: Arc<str>,
        /// Whose.
        player: PlayerId,
        /// What they are called.
        name: Arc<str>,
        /// How much.
        amount: Score,
    },
    /// The host is to empty a leaderboard.
    ClearScores {
        /// Which.
        board: Arc<str>,
    },
    /// The host is to keep a player who is in no room, until they come again.
    Keep(Box<Traveller>),
    /// An operator or a website asks something of the room.
    Call(Box<Call>),
    /// The room tells the host what came of that.
    Answer(Box<Answer>),
    /// The host is to add an event to its feed.
    Emit {
        /// What it is about.
        name: Arc<str>,
        /// The data.
        data: Value,
    },
    /// The host is to throw a player out, and keep them out.
    Ban {
        /// Whom.
        player: PlayerId,
        /// For how long. With 0, their ban is lifted.
        ms: u64,
        /// What they are told.
        reason: Arc<str>,
    },
}

/// A player on their way to a room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    /// All of the player.
    pub traveller: Traveller,
    /// The place of the map at which they arrive, if not at the spawn.
    pub place: Option<Arc<str>>,
    /// On their way back, why they could not enter.
    pub failure: Option<Arc<str>>,
    /// Whether they have nowhere else to go. It is then never refused, but as
    /// [`Refusal::Busy`](crate::Refusal::Busy).
    pub must_enter: bool,
}

impl From<Call> for Letter {
    fn from(call: Call) -> Self {
        Self { from: "".into(), to: "".into(), content: Content::Call(call.into()) }
    }
}

impl Letter {
    /// The letter that goes back to its sender, if this one cannot be delivered. There is none for
    /// one that is on its way back already, or that is for the host.
    pub fn returned(self, reason: &str) -> Option<Self> {
        let content = match self.content {
            Content::Player(it) if it.failure.is_none() => Content::Player(Box::new(Transfer {
                traveller: it.traveller,
                place: None,
                failure: Some(reason.into()),
                must_enter: true,
            })),
            Content::Message { name, data } => {
                Content::Undelivered { name, data, reason: reason.into() }
            }
            _ => return None,
        };
        Some(Self { from: self.to, to: self.from, content })
    }
}
