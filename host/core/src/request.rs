//! What an operator or a website can ask of a host.

use mordant_sim::{CallError, PlayerId, Value};

/// What came of a [`Request`]: the value of `on_command`, or else the id of the player.
pub type Reply = Result<Value, CallError>;

/// One player.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Who {
    /// By their id.
    Id(PlayerId),
    /// By their name, in any spelling that reads the same.
    Name(String),
    /// By the subject of their tickets.
    Account(String),
}

/// Something that is answered once it is done and stored.
#[derive(Clone, Debug)]
pub enum Request {
    /// `on_command` runs.
    Do {
        /// Its name, and then its words.
        words: Box<[Box<str>]>,
        /// Where.
        target: Target,
        /// A request with the same key is done once, and gets the same reply each time.
        key: Option<String>,
    },
    /// An account gets a player, unless it has one.
    Create {
        /// Its subject.
        account: String,
        /// The player's, if they are new.
        name: Option<String>,
    },
    /// Something is done to a player.
    Moderate(Who, Measure),
}

/// Where a command runs.
#[derive(Clone, Debug, serde::Serialize)]
pub enum Target {
    /// In the first room.
    First,
    /// In the room with this code or name.
    Room(String),
    /// Wherever this player is.
    Player(Who),
}

/// What is done to a player.
#[derive(Clone, Debug)]
pub enum Measure {
    /// They are thrown out, for this reason.
    Kick(String),
    /// And kept out: for so many milliseconds, or for good.
    Ban(String, Option<u64>),
    /// They are let in again.
    Unban,
    /// They cannot chat for so many milliseconds. 0 ends a mute.
    Mute(u64),
    /// They get another name.
    Rename(String),
    /// The tickets with this subject lead to them.
    Link(String),
    /// Their connection ends, and no token or ticket that was issued so far lets them in.
    LogOut,
    /// They are removed for good, with their account and their scores.
    Erase,
}
