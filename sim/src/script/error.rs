//! What is wrong with a script, and where.

use std::fmt;

use rhai::{EvalAltResult, ParseError, Position};

use super::{Hook, meter};
use crate::printable;

/// A message is cut here. A script can throw any amount of text.
const MESSAGE_CHARS: usize = 500;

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
}

impl ScriptError {
    pub(super) fn new(file: &str, at: Position, message: impl fmt::Display) -> Self {
        Self {
            file: file.to_owned(),
            line: at.line().unwrap_or(0) as u32,
            column: at.position().unwrap_or(1) as u32,
            hook: None,
            message: message.to_string().chars().take(MESSAGE_CHARS).collect(),
        }
    }

    pub(super) fn in_hook(self, hook: Hook) -> Self {
        Self { hook: Some(hook.name()), ..self }
    }

    pub(super) fn from_parsing(file: &str, error: &ParseError) -> Self {
        let message = match error.err_type().to_string() {
            message if message.contains("'this'") => {
                "`this` cannot be used in a Mordant script: pass the value as a parameter".into()
            }
            message if message.contains("name of a property") => {
                format!("{message} (there are no fractions in a script)")
            }
            message => message,
        };
        Self::new(file, error.position(), message)
    }

    /// Finds the innermost place of an error in code that starts at `start` in `file`.
    pub(super) fn from_running(file: &str, start: Position, mut error: EvalAltResult) -> Self {
        let (mut place, mut file) = ((file.to_owned(), start), file.to_owned());
        loop {
            let at = error.take_position();
            if !at.is_none() {
                place = (file.clone(), at);
            }
            let message = match error {
                EvalAltResult::ErrorInFunctionCall(_, source, inner, _) => {
                    file = if source.is_empty() { file } else { source };
                    error = *inner;
                    continue;
                }
                _ if meter::is_spent() => meter::complaint(),
                EvalAltResult::ErrorRuntime(value, _) => value.to_string(),
                EvalAltResult::ErrorStackOverflow(_) => {
                    format!(
                        "functions call each other more than {} deep",
                        super::sandbox::CALL_LEVELS
                    )
                }
                EvalAltResult::ErrorFunctionNotFound(call, _) => explain_call(&call),
                EvalAltResult::ErrorDotExpr(why, _) if why.contains("type '()'") => {
                    format!("{why}: {NOTHING}")
                }
                EvalAltResult::ErrorDotExpr(why, _) if why.contains("type 'i64'") => {
                    format!(
                        "{why}: a unit or player is a number, to give to a function such as x_of"
                    )
                }
                other => other.to_string(),
            };
            return Self::new(&place.0, place.1, message);
        }
    }
}

const NOTHING: &str =
    "() means that nothing was found or set: test for it, or give a default with ??";

/// From rhai's `f (i64, ())`. It says the same whether the name or the types are wrong.
fn explain_call(call: &str) -> String {
    let (name, types) = call.split_once(" (").unwrap_or((call, ")"));
    let types = types.replace("&str | ImmutableString | String", "text").replace("i64", "number");
    let hint = if types.contains("()") { format!("; {NOTHING}") } else { String::new() };
    format!("there is no {name} that takes ({types}{hint}")
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.file))?;
        if self.line > 0 {
            write!(f, ":{}:{}", self.line, self.column)?;
        }
        self.hook.iter().try_for_each(|hook| write!(f, ": in {hook}"))?;
        write!(f, ": {}", printable(&self.message))
    }
}
