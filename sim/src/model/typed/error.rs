//! Why a type is no value, or the reverse.

use std::fmt;

/// Why something cannot be a [`Value`](crate::Value), or be read from one. It names the field.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}", .0.why, if .0.path.is_empty() { String::new() } else { format!(", in the field {}", .0.path) })]
pub struct ValueError(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    path: String,
    why: String,
}

impl ValueError {
    #[cold]
    pub(crate) fn new(why: impl fmt::Display) -> Self {
        Self(Parts { path: String::new(), why: why.to_string() }.into())
    }

    #[cold]
    pub(super) fn within(mut self, field: &str) -> Self {
        let dot = if self.0.path.is_empty() { "" } else { "." };
        self.0.path = format!("{field}{dot}{}", self.0.path);
        self
    }
}

impl serde::ser::Error for ValueError {
    fn custom<T: fmt::Display>(why: T) -> Self {
        Self::new(why)
    }
}

impl serde::de::Error for ValueError {
    fn custom<T: fmt::Display>(why: T) -> Self {
        Self::new(why)
    }
}
