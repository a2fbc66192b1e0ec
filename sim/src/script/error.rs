//! What is wrong with a script, and where.

use std::fmt;

use rhai::{EvalAltResult, ParseError, ParseErrorType, Position};

use super::library::push_display;
use super::limits::CALL_LEVELS;
use super::metering::was_thrown_at;
use super::names::portable;
use super::reference::call_meant;
use super::spelling::{did_you_mean, word_meant};
use crate::model::{Hook, ScriptError};
use crate::rules::budget;

/// A message is cut here. A script can throw any amount of text.
const MESSAGE_CHARS: usize = 500;

/// Of a call stack, so many of the innermost calls are kept.
const STACK_CALLS: usize = 12;

impl ScriptError {
    pub(super) fn new(file: &str, at: Position, message: impl fmt::Display) -> Self {
        Self {
            file: file.to_owned(),
            line: at.line().unwrap_or(0) as u32,
            column: at.position().unwrap_or(1) as u32,
            hook: None,
            message: message.to_string().chars().take(MESSAGE_CHARS).collect(),
            thrown: false,
            stack: Vec::new(),
        }
    }

    pub(super) fn in_hook(self, hook: Hook) -> Self {
        Self { hook: Some(hook.name()), ..self }
    }

    pub(super) fn from_parsing(file: &str, text: &str, error: &ParseError) -> Self {
        let message = match error.err_type().to_string() {
            message if is_at_key_of_a_block(text, error.position()) => {
                format!("{message}: a map starts with #{{, as in #{{ kind: 2 }}")
            }
            message if message.contains("'this'") => {
                "`this` cannot be used in a Mordant script: pass the value as a parameter".into()
            }
            message if message.contains("name of a property") => {
                format!("{message} (there are no fractions in a script)")
            }
            message => match error.err_type() {
                ParseErrorType::Reserved(word) => message + &*did_you_mean(word_meant(word)),
                ParseErrorType::LiteralTooLarge(what, _) if what.contains("map") => {
                    format!("{message}: keep so large a table in a file, for load_data")
                }
                _ => message,
            },
        };
        Self::new(file, error.position(), message)
    }

    /// Finds the innermost place of an error in code that starts at `start` in `file`.
    pub(super) fn from_running(file: &str, start: Position, mut error: EvalAltResult) -> Self {
        let (mut place, mut file) = ((file.to_owned(), start), file.to_owned());
        let (mut calls, mut thrown) = (Vec::new(), false);
        loop {
            let at = error.take_position();
            if !at.is_none() {
                place = (file.clone(), at);
            }
            let message = match error {
                EvalAltResult::ErrorInFunctionCall(name, source, inner, _) => {
                    calls.push((name, file.clone(), at.line()));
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
                    thrown = was_thrown_at(at);
                    text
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
                EvalAltResult::ErrorVariableNotFound(name, _) => {
                    format!("Variable not found: {name}{}", did_you_mean(word_meant(&name)))
                }
                EvalAltResult::ErrorDataRace(..) => IN_USE.to_owned(),
                other => portable(&other.to_string()),
            };
            return Self { thrown, stack: stack(calls), ..Self::new(&place.0, place.1, message) };
        }
    }
}

const NOTHING: &str =
    "() means that nothing was found or set: test for it, or give a default with ??";

const IN_USE: &str = "a closure uses a variable while a method is working on it: \
    copy the variable first, with `let before = …;`, and use the copy in the closure";

/// From each call's name, file and line, the outermost first. A recursion shows once.
fn stack(mut calls: Vec<(String, String, Option<usize>)>) -> Vec<String> {
    calls.dedup();
    let describe = |(name, file, line): (String, String, Option<usize>)| {
        // A closure's name is a hash, which differs between kinds of processor.
        let name = if name.starts_with("anon$") { "a closure".into() } else { name + "()" };
        match line {
            Some(line) => format!("{name}, called at {file}:{line}"),
            None => name,
        }
    };
    calls.into_iter().rev().take(STACK_CALLS).map(describe).collect()
}

/// Whether this is the `:` of `{ kind: 2 }`, which rhai takes for a block.
fn is_at_key_of_a_block(text: &str, at: Position) -> bool {
    let (Some(line), Some(column)) = (at.line(), at.position()) else { return false };
    let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let Some((offset, ':')) = text[start..].char_indices().nth(column - 1) else { return false };
    let before = text[..start + offset].trim_ascii_end();
    let before_key = match before.strip_suffix('"') {
        Some(open) => open.rsplit_once('"').map_or("", |it| it.0),
        None => before.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || it == '_'),
    };
    before_key.trim_ascii_end().strip_suffix('{').is_some_and(|it| !it.ends_with(['#', '$']))
}

/// From rhai's `f (i64, ())`. It says the same whether the name or the types are wrong.
fn explain_call(call: &str) -> String {
    let (name, types) = call.split_once(" (").unwrap_or((call, ")"));
    let types = types.replace("&str | ImmutableString | String", "text").replace("i64", "number");
    let hint = if types.contains("()") { format!("; {NOTHING}") } else { String::new() };
    format!("there is no {name} that takes ({types}{}{hint}", call_meant(name))
}
