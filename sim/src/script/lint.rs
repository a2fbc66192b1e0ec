//! Mistakes that rhai would let pass until the line is run, or for good.

use std::collections::{BTreeMap, BTreeSet};

use rhai::{ASTFlags, ASTNode, Expr, FnCallExpr, Position, ScriptFuncDef, Stmt};

use super::source::Parsed;
use super::{Hook, ScriptError, sandbox};

/// rhai takes these itself, so they are in no table of functions. It writes `curry` for a closure.
const KEYWORDS: &[&str] =
    &["Fn", "call", "curry", "type_of", "is_def_fn", "is_def_var", "is_shared"];

/// What a file's code refers to.
#[derive(Default)]
struct Mentions {
    /// Calls with no module in front: the name, the number of arguments, the place, and whether it
    /// is written as a method.
    calls: Vec<(String, usize, Position, bool)>,
    /// Names that no variable in reach has.
    loose_names: Vec<(String, Position)>,
    /// Every name or text that could stand for a function.
    words: BTreeSet<String>,
}

impl Mentions {
    fn in_file(file: &Parsed) -> Self {
        let mut found = Self::default();
        file.ast.walk(&mut |path| found.note(path));
        found.calls.sort_by_key(|call| call.2);
        found
    }

    fn note(&mut self, path: &[ASTNode<'_>]) -> bool {
        match path.last() {
            Some(ASTNode::Stmt(Stmt::FnCall(call, at)) | ASTNode::Expr(Expr::FnCall(call, at))) => {
                self.note_call(call, *at, false);
            }
            Some(ASTNode::Expr(Expr::MethodCall(call, at))) => {
                self.note_call(call, *at, true);
                // rhai's walk leaves out a method's arguments.
                call.args
                    .iter()
                    .for_each(|it| _ = it.walk(&mut Vec::new(), &mut |it| self.note(it)));
            }
            Some(ASTNode::Expr(Expr::Variable(name, None, at)))
                if name.0.is_none() && name.2.is_empty() =>
            {
                self.loose_names.push((name.1.to_string(), *at));
                self.words.insert(name.1.to_string());
            }
            Some(ASTNode::Expr(Expr::StringConstant(text, _))) => {
                _ = self.words.insert(text.to_string())
            }
            _ => {}
        }
        true
    }

    fn note_call(&mut self, call: &FnCallExpr, at: Position, is_method: bool) {
        self.words.insert(call.name.to_string());
        if call.namespace.is_empty() && call.op_token.is_none() {
            let arguments = call.args.len() + usize::from(is_method);
            self.calls.push((call.name.to_string(), arguments, at, is_method));
        }
    }
}

fn functions(file: &Parsed) -> impl Iterator<Item = &ScriptFuncDef> {
    file.ast.iter_fn_def().map(|it| &**it).filter(|it| !it.name.starts_with("anon$"))
}

/// Within one call, rhai remembers where it found a function, whichever file asked. Two files in
/// which one name means different functions would be given each other's, from a moment that
/// depends on a hash.
pub(super) fn refuse_twin_functions(files: &[Parsed]) -> Result<(), ScriptError> {
    let Some((main, [_, ..])) = files.split_last() else { return Ok(()) };
    let mut meanings = BTreeMap::new();
    for file in files {
        for (name, arguments, at, is_method) in Mentions::in_file(file).calls {
            // A script's function that is called as a method does not count what is before the dot.
            let params = arguments - usize::from(is_method);
            let defines = |file: &&Parsed| {
                functions(file).any(|it| it.name == name && it.params.len() == params)
            };
            let home = [file, main].into_iter().find(defines).map(|home| &home.name);
            let (first, first_home) =
                *meanings.entry((name.clone(), params)).or_insert((&file.name, home));
            if first_home != home {
                let why = format!("{name} means another function in {first}: rename one of them");
                return Err(ScriptError::new(&file.name, at, why));
            }
        }
    }
    Ok(())
}

/// All that looks wrong, by file and line. The main file is the last.
pub(super) fn mistakes(files: &[Parsed]) -> Vec<ScriptError> {
    let mentions: Vec<_> = files.iter().map(Mentions::in_file).collect();
    let mut defined = sandbox::functions();
    defined
        .extend(files.iter().flat_map(functions).map(|it| (it.name.to_string(), it.params.len())));
    let is_defined =
        |name: &str| defined.range((name.into(), 0)..=(name.into(), usize::MAX)).next().is_some();
    let is_own = |name: &str| files.iter().flat_map(functions).any(|it| it.name == name);
    let mut found = Vec::new();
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
            // A method may be a closure in a map.
            if !exists && !is_method {
                report(
                    *at,
                    match is_defined(name) {
                        true => format!("{name} does not take {arguments} arguments"),
                        false => format!("there is no function {name}"),
                    },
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
                None if is_own(name) || sandbox::DIRECTIONS.contains(&name.as_str()) => {}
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
    let nearest = *Hook::ALL.iter().min_by_key(|hook| distance(hook))?;
    let (given, signature) = (function.params.len(), nearest.signature());
    let is_hook = name == nearest.name();
    if is_hook && in_main && given != nearest.params().len() {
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
