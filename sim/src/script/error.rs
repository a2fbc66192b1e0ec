//! What is wrong with a script, and where.

use std::fmt;

use rhai::{EvalAltResult, ParseError, Position};

use super::library::push_display;
use super::limits::CALL_LEVELS;
use super::metering::was_thrown_at;
use crate::model::{Hook, ScriptError};
use crate::rules::budget;

/// A message is cut here. A script can throw any amount of text.
const MESSAGE_CHARS: usize = 500;

impl ScriptError {
    pub(super) fn new(file: &str, at: Position, message: impl fmt::Display) -> Self {
        Self {
            file: file.to_owned(),
            line: at.line().unwrap_or(0) as u32,
            column: at.position().unwrap_or(1) as u32,
            hook: None,
            message: message.to_string().chars().take(MESSAGE_CHARS).collect(),
            thrown: false,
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
                _ if budget::is_spent() => budget::complaint(),
                EvalAltResult::ErrorRuntime(value, _) => {
                    let mut text = String::new();
                    // On a budget of its own, so that saying what failed costs the hook nothing.
                    budget::with_budget((MESSAGE_CHARS as u32, ""), || {
                        push_display(&mut text, &value)
                    });
                    let error = Self::new(&place.0, place.1, text);
                    return Self { thrown: was_thrown_at(at), ..error };
                }
                EvalAltResult::ErrorStackOverflow(_) => {
                    format!("functions call each other more than {CALL_LEVELS} deep")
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
