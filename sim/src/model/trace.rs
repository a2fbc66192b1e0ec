//! Who changed a unit, a player or the world's data, down to the script's line. No result depends on it.

use std::fmt;

use serde::Serialize;
use serde_json::Value as Json;

use super::ids::{PlayerId, UnitId};
use super::text::printable;
use super::value::Value;

/// One change to a unit, a player or the world's data. It prints as one line, without naming them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The unit, if it is about one.
    pub unit: Option<UnitId>,
    /// The player, or the unit's.
    pub player: Option<PlayerId>,
    /// What happened, such as `hp 100 -> 90`.
    pub change: String,
    /// What did it, such as `damage() at main.rhai:12`.
    pub cause: String,
    /// The calls that led there, the innermost first. The last is a hook.
    pub stack: Vec<Frame>,
    /// The place in the tick's list of the input that set it off, if one did.
    pub input: Option<usize>,
    /// The change, in parts.
    #[doc(hidden)]
    pub edit: Edit,
}

/// A hook or a function that is running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Frame {
    /// Its name.
    pub function: String,
    /// What it was given, if it is a hook.
    pub args: Option<Vec<Value>>,
    /// Where it was called, such as `main.rhai:12`, if that is known.
    pub called_at: Option<String>,
}

/// What a [`Trace`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EditKind {
    /// A value that the game keeps.
    Data,
    /// A unit's own field, or its orders.
    Field,
    /// A unit is new.
    Made,
    /// A unit is gone.
    Removed,
    /// A player is to be thrown out.
    Kicked,
    /// Whether the expression holds that is being [watched](crate::World::watch).
    Watch,
}

/// One thing that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// What sort of thing.
    pub kind: EditKind,
    /// Its key or field, and then the keys and indexes that lead into that.
    pub path: Vec<Json>,
    /// What was there, or null.
    pub old: Json,
    /// What is there now.
    pub new: Json,
}

/// A value is cut here.
const SHOWN_CHARS: usize = 120;

fn brief(value: &impl Serialize) -> String {
    let text = serde_json::to_string(value).expect("values serialise");
    let cut = text.char_indices().nth(SHOWN_CHARS).map(|(end, _)| format!("{}…", &text[..end]));
    cut.unwrap_or(text)
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, path, old, new } = self;
        let key = path.first().and_then(Json::as_str).unwrap_or_default();
        let inner = String::from_iter(path.iter().skip(1).map(|it| format!("[{it}]")));
        match kind {
            EditKind::Data => write!(f, "{key:?}{inner} {} -> {}", brief(old), brief(new)),
            EditKind::Field => write!(f, "{key} {} -> {}", brief(old), brief(new)),
            EditKind::Made => write!(f, "made at ({}, {})", new[0], new[1]),
            EditKind::Removed => write!(f, "removed from ({}, {})", old[0], old[1]),
            EditKind::Kicked => write!(f, "kicked"),
            EditKind::Watch => write!(f, "the expression turns {new}"),
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let args = Vec::from_iter(self.args.iter().flatten().map(brief)).join(", ");
        let site =
            self.called_at.as_ref().map(|it| format!(", called at {it}")).unwrap_or_default();
        f.write_str(&printable(&format!("{}({args}){site}", self.function)))
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, by {}", printable(&self.change), printable(&self.cause))
    }
}
