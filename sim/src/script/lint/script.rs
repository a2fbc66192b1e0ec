//! Goes through a script with each check.

use std::collections::{BTreeMap, BTreeSet};

use rhai::{ASTFlags, Position, Stmt};

use super::calls::Functions;
use super::imports::Imports;
use super::{closures, comparisons, hooks, results};
use crate::model::{Ruleset, Script, ScriptError};
use crate::script::mentions::{Mentions, Parsed, functions};
use crate::script::names::DIRECTIONS;
use crate::script::program::Program;
use crate::script::spelling::{Spelling, did_you_mean, spellings, word_meant};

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
    let own_names: BTreeSet<_> =
        files.iter().flat_map(functions).map(|it| it.name.as_str()).collect();
    let (known, imports) = (Functions::new(files, &mentions), Imports::new(files));
    let has_our_shuffle = !own_names.contains(results::NAME);
    let mut found = comparisons::mistakes(files, &own_names);
    for (number, (file, own)) in files.iter().zip(&mentions).enumerate() {
        let is_used = |name: &str| mentions.iter().any(|it| it.words.contains(name));
        let calls = own.calls.iter().filter_map(|it| Some((it.at, known.objection(it, number)?)));
        let qualified =
            own.qualified.iter().filter_map(|it| Some((it.at(), imports.objection(it, number)?)));
        let all = (hooks::false_hooks(file, number + 1 == files.len(), is_used).into_iter())
            .chain(calls)
            .chain(qualified)
            .chain(unknown_variables(file, own, &own_names))
            .chain(closures::mistakes(file))
            .chain(has_our_shuffle.then(|| results::mistakes(file)).into_iter().flatten());
        found.extend(all.map(|(at, why)| ScriptError::new(&file.name, at, why)));
    }
    found.sort_by(|a, b| (&a.file, a.line, &a.message).cmp(&(&b.file, b.line, &b.message)));
    found.dedup_by(|a, b| (&a.file, a.line, &a.message) == (&b.file, b.line, &b.message));
    found
}

fn unknown_variables(
    file: &Parsed,
    mentions: &Mentions,
    functions: &BTreeSet<&str>,
) -> Vec<(Position, String)> {
    let mut is_constant = BTreeMap::new();
    for statement in file.ast.statements() {
        if let Stmt::Var(variable, flags, _) = statement {
            is_constant
                .entry(variable.0.name.as_str())
                .or_insert(flags.contains(ASTFlags::CONSTANT));
        }
    }
    let known = spellings(DIRECTIONS.into_iter().chain(is_constant.keys().copied()));
    let objection = |name: &str| match is_constant.get(name) {
        Some(true) => None,
        Some(false) => Some(format!(
            "a function cannot see the variable {name}: make it a const, or keep it with set_world_data"
        )),
        None if functions.contains(name) || DIRECTIONS.contains(&name) => None,
        None => {
            let meant = word_meant(name).or_else(|| Spelling::new(name).nearest(&known));
            Some(format!("there is no variable {name}{}", did_you_mean(meant)))
        }
    };
    mentions.loose_names.iter().filter_map(|(name, at)| Some((*at, objection(name)?))).collect()
}
