//! Work that the world owes: what a tick could not afford, and what failed and waits for a reload.

use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::geometry::{Direction, Pos};
use super::ids::{PlayerId, UnitId};
use super::input::Command;

/// How much work a world owes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backlog {
    /// The commands, hooks and timers that are due and have yet to run.
    pub waiting: usize,
    /// How long the oldest of them has waited, in the world's time.
    pub late_ms: u64,
    /// The deaths, timers, joins and departures whose hooks failed. They run again after a reload.
    pub parked: usize,
}

/// One piece of work. Snapshots store these by variant number: add at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Task {
    PlayerMoved(UnitId, Pos),
    UnitMoved(UnitId, Pos),
    /// A tile that it came to or leapt over; and where it must still be, unless that has been checked.
    Entered(UnitId, Pos, Option<Pos>),
    Attacked(UnitId, UnitId),
    Damaged(UnitId, u32, Option<UnitId>),
    Dying(UnitId, Option<UnitId>),
    Arrived(UnitId),
    Kick(PlayerId, Arc<str>),
    EndMatch(Vec<PlayerId>),
    Command(Box<Given>),
    /// The operator's `do`: a name, and its words.
    Operator(Arc<[Box<str>]>),
    /// A player is to be taken off the map, after `on_player_left` if the game was being played.
    Depart {
        player: PlayerId,
        is_heard: bool,
    },
    /// The hook alone, of a player who has come without it.
    Joined(PlayerId),
    /// The rest of a departure: its hook, if that is still owed, and the end of a guest.
    Left {
        player: PlayerId,
        is_heard: bool,
    },
    /// A player is to go to another room.
    Transfer(PlayerId, Box<Destination>),
    /// A player has come from a room, or could not go to it for this reason.
    Transferred(PlayerId, Arc<str>, Option<Arc<str>>),
    /// A player is to be given to the host.
    Recall(PlayerId),
    ScoresChanged(Arc<str>),
    LobbyJoined(PlayerId),
    LobbySet(Arc<str>),
    Missed(UnitId),
}

/// A room, and a place of its map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Destination {
    pub(crate) room: Arc<str>,
    pub(crate) place: Option<Arc<str>>,
}

/// A player's command, with what it meant when it came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Given {
    pub(crate) player: PlayerId,
    pub(crate) number: u32,
    pub(crate) command: Command,
    pub(crate) at_ms: u64,
    /// The unit that they steered, where it stood and the way that it faced.
    pub(crate) aim: Option<(UnitId, Pos, Direction)>,
}

/// Whose share of the budget pays for a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Account {
    #[default]
    Game,
    Player(PlayerId),
}

/// Each account has these queues. A player's are served in this order, and have only the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Lane {
    /// What has been set off, such as a death.
    Hooks,
    Commands,
    /// What is to run from the next tick on.
    Later,
    /// What failed, until the next reload.
    Parked,
}

/// A task's queue, and its place there.
pub(crate) type TaskKey = (Account, Lane, u64);

/// A task that waits. It is kept encoded, as a message can be a hundred times larger when it is not.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Owed {
    /// The world time at which it began to wait.
    pub(crate) since_ms: u64,
    /// How many hooks in a row led to it.
    pub(crate) chain: u16,
    /// The number of its command, or 0.
    pub(crate) number: u32,
    bytes: Arc<[u8]>,
}

impl Owed {
    /// All that the task holds must be within the limits.
    pub(crate) fn new(since_ms: u64, chain: u16, task: &Task) -> Self {
        let number = if let Task::Command(given) = task { given.number } else { 0 };
        let bytes = postcard::to_stdvec(task).expect("tasks serialise").into();
        Self { since_ms, chain, number, bytes }
    }

    pub(crate) fn task(&self) -> Task {
        postcard::from_bytes(&self.bytes).expect("it was written here")
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

#[derive(Serialize)]
struct Record {
    since_ms: u64,
    chain: u16,
    task: Task,
}

impl Serialize for Owed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { since_ms, chain, .. } = *self;
        match serializer.is_human_readable() {
            true => Record { since_ms, chain, task: self.task() }.serialize(serializer),
            false => (since_ms, chain, self.bytes()).serialize(serializer),
        }
    }
}

/// Reads the binary form alone.
impl<'de> Deserialize<'de> for Owed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (since_ms, chain, bytes) = <(u64, u16, &[u8])>::deserialize(deserializer)?;
        Ok(Self::new(since_ms, chain, &postcard::from_bytes(bytes).map_err(D::Error::custom)?))
    }
}
