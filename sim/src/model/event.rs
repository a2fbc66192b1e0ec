//! What a tick reports. The state that results is in [`Changes`](crate::Changes).

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::geometry::Pos;
use super::ids::{PlayerId, Tick, UnitId};
use super::message::{Audience, Message, PanelKind};
use super::rooms::Letter;
use super::source::ScriptError;
use super::text::printable;
use super::trace::Trace;

/// Something that happened during a tick, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A player came into the world, for the first time or back from being away.
    Joined(PlayerId),
    /// A player's connection ended, and their units stay for the grace period or until
    /// `on_player_left` has run.
    Dropped(PlayerId),
    /// A dropped player came back within the grace period.
    Returned(PlayerId),
    /// A player and their units left the map: for good, or to be away.
    Left(PlayerId),
    /// A unit took a step.
    Stepped {
        /// Which.
        unit: UnitId,
        /// Where it now stands.
        to: Pos,
        /// Whether the script moved it, which takes none of its time.
        is_shove: bool,
    },
    /// The script or the operator threw a player out, for this reason. [`Event::Left`] follows,
    /// once `on_player_left` has run.
    Kicked(PlayerId, Arc<str>),
    /// A unit was damaged.
    Hit {
        /// Which.
        unit: UnitId,
        /// Where it stood.
        at: Pos,
        /// The unit that did it, if one did.
        by: Option<UnitId>,
        /// The damage, which may be more than it had left.
        amount: u32,
    },
    /// A unit died and was removed.
    Died(UnitId),
    /// There is a message for some players.
    Told(Audience, Arc<Message>),
    /// A panel changed for one player, or for all. See [`World::panel`](crate::World::panel).
    Shown(Option<PlayerId>, PanelKind),
    /// The element with this name changed for one player, or for all. See
    /// [`World::element`](crate::World::element).
    ElementChanged(Option<PlayerId>, Arc<str>),
    /// The script printed something.
    Printed {
        /// What.
        text: Arc<str>,
        /// Whether its hook then failed. The failure is the next event but for more of these.
        undone: bool,
    },
    /// A hook failed and its changes were undone, or a new script did not compile.
    ScriptFailed(Arc<ScriptError>),
    /// A unit came to the end of a move, at its tile or as near as it could get.
    Arrived(UnitId),
    /// A player's team changed, or whether they are watching.
    Regrouped(PlayerId),
    /// A setting has a new value, or the lobby has a new lock, leader or option.
    SettingChanged,
    /// The world was made anew: for a match, its lobby or a map of another size. Forget all units,
    /// tiles and panels: the tick's changes do not list those that went.
    Rebuilt,
    /// The world has taken an edited map.
    Remapped,
    /// A match started.
    MatchStarted,
    /// A match ended.
    MatchEnded(Arc<MatchResult>),
    /// What changed a unit, a player or the world's data, while [`World::trace`](crate::World::trace) is on.
    Traced(Arc<Trace>),
    /// A command that had to wait has been applied or refused.
    /// See [`World::first_waiting_command`](crate::World::first_waiting_command).
    Answered {
        /// Whose it was.
        player: PlayerId,
        /// Its number.
        number: u32,
        /// Why it was refused, if it was. The player is sent a notice of that.
        refusal: Option<Refusal>,
    },
    /// An operator's command to the script has run, in the tick of its input or a later one.
    Done {
        /// Its name, and its words.
        words: Arc<[Box<str>]>,
        /// What went wrong, if anything.
        error: Option<Arc<str>>,
    },
    /// The world has sent a letter, which the host is to deliver once this tick is stored.
    #[doc(hidden)]
    Sent(Arc<Letter>),
    /// An input was illegal, or the script would not have it.
    Refused {
        /// The input's place in the tick's list.
        input: usize,
        /// Why.
        why: Refusal,
    },
}

/// How a match ended. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MatchResult {
    /// Which match of its world it was, from 1.
    pub number: u64,
    /// When it ended.
    pub tick: Tick,
    /// Who won, if anyone.
    pub winners: Vec<PlayerId>,
    /// What they are called.
    pub names: Vec<String>,
}

impl fmt::Display for MatchResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = if self.names.is_empty() { "nobody".into() } else { self.names.join(", ") };
        write!(f, "match {} ended at tick {}: {} won", self.number, self.tick, printable(&names))
    }
}

/// Why an input was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says it")]
pub enum Refusal {
    #[error("there is no such player")]
    UnknownPlayer,
    #[error("the player is not connected")]
    NotConnected,
    #[error("the player is not away")]
    NotAway,
    #[error("the player is connected already")]
    AlreadyConnected,
    #[error("that player id is used up or out of range")]
    BadId,
    #[error(
        "a name has at most {} characters, and no control characters, and is not like `Player 7` or `#7`",
        crate::model::limits::NAME_CHARS
    )]
    BadName,
    #[error("that name belongs to another player: choose another, or come back with its token")]
    NameTaken,
    #[error("the world is full")]
    Full,
    #[error("a command with that number or a later one has been applied")]
    Repeated,
    #[error("the player has no unit")]
    NoUnit,
    #[error("the unit faces another way")]
    WrongFacing,
    #[error("too soon after the last one")]
    TooSoon,
    #[error("the way is blocked")]
    Blocked,
    #[error("that setting cannot take that value now")]
    BadSetting,
    #[error("the tick has too little left for its hooks: give it again in the next")]
    Busy,
    #[error("the script does not allow it")]
    Forbidden,
    #[error("it is empty, too large or out of range")]
    BadValue,
    #[error("that menu is not open, or has no such row")]
    BadChoice,
    #[error("the script does not load")]
    BadScript,
    #[error("the script has no hook for it")]
    NoHook,
    #[error("a unit in it is someone else's")]
    NotYours,
    #[error("the target is not in sight")]
    OutOfSight,
    #[error("a match is under way: join when it has ended")]
    MatchUnderWay,
    #[error("the match has all the players that it can take")]
    MatchFull,
    #[error("that cannot be done at this stage of a match, or without one")]
    WrongStage,
    #[error("only the leader can do that: the lobby's first player, unless they pass it on")]
    NotLeader,
    #[error("too many commands are waiting already")]
    TooManyWaiting,
    #[error("the script failed on it")]
    HookFailed,
    #[error("the room is locked")]
    Locked,
    #[error("the room's leader has thrown that player out")]
    Banned,
    #[error("the map has no such place")]
    NoSuchPlace,
    #[error("the room cannot hold the player's data (script.data_bytes)")]
    TooMuchData,
    #[error("the player is muted")]
    Muted,
    #[error("the player is shown no such button or prompt")]
    NotShown,
}
