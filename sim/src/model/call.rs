//! What an operator or a website asks of a world, and the answer. Both travel as letters, so a call
//! keeps its place behind a player who is on their way, and is answered in the tick that takes it.

use serde::{Deserialize, Serialize};

use super::ids::PlayerId;
use super::traveller::Traveller;
use super::value::Value;

/// Something that a world does whole in one tick, and answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The caller's own. The [`Answer`] has it too.
    pub number: u64,
    /// What is to be done.
    pub action: Action,
    /// Whom it is about. A world that lacks them refuses the letter, so that it can follow them.
    pub player: Option<PlayerId>,
    /// That player, if they are in no room. They are away in this one for the call alone.
    pub visitor: Option<Traveller>,
}

/// What a [`Call`] asks for. World files store these by variant number: add at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// `on_command` runs, with a name and then its words.
    Command(Box<[Box<str>]>),
    /// The player takes another name.
    Rename(Box<str>),
    /// The player cannot chat for so many milliseconds from now.
    Mute(u64),
    /// The player is thrown out, or if they are away removed for good.
    Erase,
}

/// What came of a [`Call`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The call's.
    pub number: u64,
    /// What `on_command` gave, or why nothing was done.
    pub outcome: Result<Value, CallError>,
    /// The call's visitor as they now are, unless they were removed for good.
    pub visitor: Option<Traveller>,
}

/// Why a call did nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallError {
    /// What sort of reason it is.
    pub kind: CallErrorKind,
    /// The reason, or what the script threw.
    pub message: String,
    /// If a hook failed, its whole error, with the line and the calls that led there.
    pub trace: Option<String>,
}

/// World files store these by variant number: add at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallErrorKind {
    /// The script would not have it.
    Refused,
    /// The script has a bug.
    ScriptFailed,
    /// There is no such player, room or hook.
    NotFound,
    /// It could never be done.
    Invalid,
    /// The name or the account is another player's.
    Taken,
    /// Its idempotency key is that of another call.
    KeyReused,
    /// There are too many now.
    Busy,
}

impl CallErrorKind {
    /// An error of this sort.
    pub fn because(self, why: impl ToString) -> CallError {
        CallError { kind: self, message: why.to_string(), trace: None }
    }
}
