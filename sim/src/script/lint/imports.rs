//! Functions and constants with a module in front, which that module does not have.

use std::collections::{BTreeMap, BTreeSet};

use rhai::{ASTFlags, ASTNode, Expr, FnAccess, Stmt};

use super::calls::wrong_count;
use crate::script::mentions::{Parsed, Qualified, functions};
use crate::script::modules::resolve;
use crate::script::spelling::{Spelling, did_you_mean, spellings};

/// What a file has for others.
#[derive(Default)]
struct Module<'a> {
    name: &'a str,
    /// The files that each name stands for, in one function or another.
    aliases: BTreeMap<String, BTreeSet<usize>>,
    /// The numbers of parameters of each.
    public: BTreeMap<&'a str, BTreeSet<usize>>,
    private: BTreeSet<&'a str>,
    variables: BTreeSet<&'a str>,
    exported: BTreeSet<&'a str>,
    spellings: Vec<Spelling>,
}

pub(super) struct Imports<'a>(Vec<Module<'a>>);

impl<'a> Module<'a> {
    fn of(file: &'a Parsed, files: &[Parsed]) -> Self {
        let mut module = Self { name: &file.name, ..Self::default() };
        file.as_written.walk(&mut |path| {
            if let Some(ASTNode::Stmt(Stmt::Import(import, _))) = path.last()
                && let (Expr::StringConstant(path, _), alias) = &**import
                && let Ok(name) = resolve(&file.name, path)
            {
                let number = files.iter().position(|it| it.name == name);
                module.aliases.entry(alias.name.to_string()).or_default().extend(number);
            }
            true
        });
        for function in functions(file) {
            match function.access {
                FnAccess::Public => {
                    module.public.entry(&function.name).or_default().insert(function.params.len())
                }
                _ => module.private.insert(&function.name),
            };
        }
        for statement in file.as_written.statements() {
            match statement {
                Stmt::Var(variable, flags, _) => {
                    let name = variable.0.name.as_str();
                    module.variables.insert(name);
                    module.exported.extend(flags.contains(ASTFlags::EXPORTED).then_some(name));
                }
                Stmt::Export(names, _) => {
                    let name = if names.1.name.is_empty() { &names.0 } else { &names.1 };
                    module.exported.insert(name.name.as_str());
                }
                _ => {}
            }
        }
        module.spellings = spellings(module.public.keys().chain(&module.exported).copied());
        module
    }

    fn objection(&self, Qualified { name, arguments, .. }: &Qualified) -> Option<String> {
        let (file, name) = (self.name, name.as_str());
        let meant = || did_you_mean(Spelling::new(name).nearest(&self.spellings));
        Some(match (*arguments, self.public.get(name)) {
            (Some(given), Some(counts)) if counts.contains(&given) => return None,
            (Some(given), Some(counts)) => wrong_count(name, counts, given),
            (Some(_), None) if self.private.contains(name) => {
                format!("{name} is private to {file}")
            }
            (Some(_), None) => format!("{file} has no function {name}{}", meant()),
            (None, _) if self.exported.contains(name) => return None,
            (None, _) if self.variables.contains(name) => {
                format!("{file} does not export {name}: write export in front of it there")
            }
            (None, Some(_)) => format!("{name} is a function of {file}: call it, or use a closure"),
            (None, None) => format!("{file} has no constant {name}{}", meant()),
        })
    }
}

impl<'a> Imports<'a> {
    pub(super) fn new(files: &'a [Parsed]) -> Self {
        Self(files.iter().map(|file| Module::of(file, files)).collect())
    }

    /// What is wrong with a name in the file with this number.
    pub(super) fn objection(&self, used: &Qualified, file: usize) -> Option<String> {
        // A file has the imports of those that call into it, and they come later.
        let mut homes: BTreeSet<_> = (file..self.0.len()).collect();
        for (depth, alias) in used.modules.iter().map(|it| it.name.as_str()).enumerate() {
            let known = || homes.iter().map(|home| &self.0[*home].aliases);
            let own = self.0[file].aliases.get(alias).filter(|_| depth == 0).cloned();
            let found = own.unwrap_or_else(|| {
                known().filter_map(|aliases| aliases.get(alias)).flatten().copied().collect()
            });
            if found.is_empty() && alias == "global" && depth == 0 {
                let is_there = self.0[file..].iter().any(|it| it.variables.contains(&*used.name));
                let is_missing = used.arguments.is_none() && !is_there;
                return is_missing.then(|| format!("there is no constant {}", used.name));
            } else if found.is_empty() {
                let names = spellings(known().flat_map(BTreeMap::keys).map(String::as_str));
                let meant = did_you_mean(Spelling::new(alias).nearest(&names));
                return Some(format!("nothing is imported as {alias}{meant}"));
            }
            homes = found;
        }
        let objections: Option<Vec<_>> =
            homes.iter().map(|it| self.0[*it].objection(used)).collect();
        objections?.into_iter().next()
    }
}
