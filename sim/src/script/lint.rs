//! Mistakes that rhai would let pass until the line is run, or for good.

use std::collections::BTreeSet;

use rhai::{ASTFlags, ScriptFuncDef, Stmt};

use super::mentions::{Mentions, Parsed, functions};
use super::names::DIRECTIONS;
use super::program::Program;
use super::{comparisons, sandbox};
use crate::model::{Hook, Ruleset, Script, ScriptError};

/// rhai takes these itself, so they are in no table of functions. It writes `curry` for a closure.
const KEYWORDS: &[&str] =
    &["Fn", "call", "curry", "type_of", "is_def_fn", "is_def_var", "is_shared"];

impl Script {
    /// Compiles it, as a world would. If it compiles, this returns what looks like a mistake all
    /// the same, such as a misspelt hook or a function that does not exist.
    pub fn check(&self) -> Result<Vec<ScriptError>, ScriptError> {
        Program::cached(self, self.fingerprint(), Ruleset::newest())?;
        Ok(mistakes(&self.parse(true)?))
    }
}

/// All that looks wrong, by file and line. The main file is the last.
fn mistakes(files: &[Parsed]) -> Vec<ScriptError> {
    let mentions: Vec<_> = files.iter().map(|file| Mentions::of(&file.as_written)).collect();
    let mut defined: BTreeSet<_> =
        sandbox::callables().into_iter().map(|(name, params)| (name, params.len())).collect();
    defined
        .extend(files.iter().flat_map(functions).map(|it| (it.name.to_string(), it.params.len())));
    let own_names: BTreeSet<_> =
        files.iter().flat_map(functions).map(|it| it.name.as_str()).collect();
    let is_own = |name: &str| own_names.contains(name);
    let mut found = comparisons::mistakes(files, &own_names);
    for (number, (file, own)) in files.iter().zip(&mentions).enumerate() {
        let mut report = |at, why: String| found.push(ScriptError::new(&file.name, at, why));
        for function in functions(file) {
            let is_used = mentions.iter().any(|it| it.words.contains(function.name.as_str()));
            if let Some(why) = false_hook(function, number + 1 == files.len(), is_used) {
                report(function.body.start_position(), why);
            }
        }
        for (name, arguments, at, is_method) in &own.calls {
            let exists =
                KEYWORDS.contains(&name.as_str()) || defined.contains(&(name.clone(), *arguments));
            let could_be_a_method =
                is_own(name) || mentions.iter().any(|it| it.keys.contains(name));
            let counts = defined.range((name.clone(), 0)..=(name.clone(), usize::MAX));
            let counts: Vec<_> = counts.map(|(_, count)| count.to_string()).collect();
            if exists || *is_method && could_be_a_method {
                if matches!(name.as_str(), "set_timer" | "set_interval")
                    && !is_own(Hook::Timer.name())
                {
                    report(
                        *at,
                        format!(
                            "{name} calls the hook {}, and there is none",
                            Hook::Timer.signature()
                        ),
                    );
                }
            } else if counts.is_empty() {
                report(*at, format!("there is no function {name}"));
            } else {
                report(
                    *at,
                    format!("{name} takes {} arguments, not {arguments}", counts.join(" or ")),
                );
            }
        }
        for (name, at) in &own.loose_names {
            match top_level_flags(file, name) {
                Some(flags) if flags.contains(ASTFlags::CONSTANT) => {}
                Some(_) => report(
                    *at,
                    format!(
                        "a function cannot see the variable {name}: make it a const, or keep it with set_world_data"
                    ),
                ),
                None if is_own(name) || DIRECTIONS.contains(&name.as_str()) => {}
                None => report(*at, format!("there is no variable {name}")),
            }
        }
    }
    found.sort_by(|a, b| (&a.file, a.line, &a.message).cmp(&(&b.file, b.line, &b.message)));
    found.dedup_by(|a, b| (&a.file, a.line, &a.message) == (&b.file, b.line, &b.message));
    found
}

fn top_level_flags(file: &Parsed, name: &str) -> Option<ASTFlags> {
    file.ast.statements().iter().find_map(|statement| match statement {
        Stmt::Var(variable, flags, _) if variable.0.name == name => Some(*flags),
        _ => None,
    })
}

/// Why a function that looks like a hook will never be called as one.
fn false_hook(function: &ScriptFuncDef, in_main: bool, is_used: bool) -> Option<String> {
    let name = function.name.as_str();
    let plain = |name: &str| name.to_ascii_lowercase().replace('_', "");
    let distance = |hook: &Hook| strsim::osa_distance(&plain(name), &plain(hook.name()));
    if is_used && !Hook::ALL.iter().any(|hook| hook.name() == name) {
        return None;
    }
    let nearest = *Hook::ALL.iter().min_by_key(|hook| distance(hook))?;
    let (given, signature) = (function.params.len(), nearest.signature());
    let is_hook = name == nearest.name();
    if is_hook && in_main && given != signature.params.len() {
        Some(format!(
            "{name} has {given} parameters, so it is never called: the hook is {signature}"
        ))
    } else if is_used || is_hook && in_main {
        None
    } else if is_hook {
        Some(format!("{name} is never called: a hook must be in the main file"))
    } else {
        let looks_like_one = name.starts_with("on_") || name.starts_with("can_") && in_main;
        (looks_like_one || distance(&nearest) <= 1).then(|| {
            format!("{name} is not a hook, and nothing calls it: did you mean {signature}?")
        })
    }
}
