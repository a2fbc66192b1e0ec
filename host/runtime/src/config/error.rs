//! A mistake in the settings or in the files that they name.

use std::fmt::Display;

/// What is wrong with the settings, as one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

impl ConfigError {
    pub(crate) fn new(error: impl Display) -> Self {
        Self(error.to_string())
    }
}
