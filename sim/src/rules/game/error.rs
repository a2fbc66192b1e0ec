//! Why a system or a hook failed.

use std::panic::Location;

use crate::model::{ScriptError, ValueError};

/// What a system, a hook or a call of [`Ctx`](crate::game::Ctx) gives.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why one failed, and at which line of the game. All that it did is then undone, and the world
/// reports [`Event::ScriptFailed`](crate::Event::ScriptFailed).
///
/// One that is made from a text, as by `Err("too far")?`, is like a script's `throw`: a refusal that the game
/// means. Chaos takes any other for a bug.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    place: &'static Location<'static>,
    is_thrown: bool,
}

impl Error {
    #[track_caller]
    pub(crate) fn fault(message: impl ToString) -> Self {
        Self { message: message.to_string(), place: Location::caller(), is_thrown: false }
    }

    /// For one that arose outside the game's own code.
    pub(super) fn at(self, place: &'static Location<'static>) -> Self {
        Self { place, ..self }
    }

    pub(super) fn report(self, hook: Option<&'static str>) -> ScriptError {
        let Self { message, place, is_thrown: thrown } = self;
        let (file, line, column) = (place.file().into(), place.line(), place.column());
        ScriptError { file, line, column, hook, message, thrown, stack: Vec::new() }
    }
}

impl From<String> for Error {
    #[track_caller]
    fn from(message: String) -> Self {
        Self { is_thrown: true, ..Self::fault(message) }
    }
}

impl From<&str> for Error {
    #[track_caller]
    fn from(message: &str) -> Self {
        Self::from(message.to_owned())
    }
}

impl From<ValueError> for Error {
    #[track_caller]
    fn from(error: ValueError) -> Self {
        Self::fault(error)
    }
}
