//! A script's source: its main file, all that it imports, and its data files. Whoever makes one reads
//! them. From then on nothing is read again, so a recording needs none of them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::text::printable;

/// The source of a game. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script(Arc<Files>);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Files {
    main: String,
    files: BTreeMap<String, String>,
}

impl Script {
    pub(crate) fn from_files(main: String, files: BTreeMap<String, String>) -> Self {
        Self(Arc::new(Files { main, files }))
    }

    /// The name of its main file.
    pub fn main(&self) -> &str {
        &self.0.main
    }

    /// The text of one of its files.
    pub fn file(&self, name: &str) -> Option<&str> {
        self.0.files.get(name).map(String::as_str)
    }

    pub(crate) fn files(&self) -> &BTreeMap<String, String> {
        &self.0.files
    }
}

/// What is wrong with a script. It prints as one line, `file:line:column: message`, with nothing
/// in it that could steer a terminal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct ScriptError {
    /// The file, as the script names it.
    pub file: String,
    /// From 1, or 0 if it is about the file as a whole.
    pub line: u32,
    /// From 1.
    pub column: u32,
    /// The hook that was running, if one was.
    pub hook: Option<&'static str>,
    /// What happened.
    pub message: String,
    /// Whether the script's own `throw` raised it. It is never set in a tick of rules 1.
    pub thrown: bool,
    /// The calls that led there from the hook, the innermost first, each like
    /// `pay(), called at shop.rhai:12`.
    pub stack: Vec<String>,
}

impl ScriptError {
    /// Its file, line and hook, which tell nothing of any player.
    #[doc(hidden)]
    pub fn place(&self) -> String {
        let line = (self.line > 0).then(|| format!(":{}:{}", self.line, self.column));
        let hook = self.hook.map(|hook| format!(": in {hook}"));
        printable(&self.file) + &*line.unwrap_or_default() + &*hook.unwrap_or_default()
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place(), printable(&self.message))?;
        if !self.stack.is_empty() {
            write!(f, " (in {})", printable(&self.stack.join("; in ")))?;
        }
        Ok(())
    }
}
