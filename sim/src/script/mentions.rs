//! The names that a file's code refers to, and the rule about them that decides what compiles.

use std::collections::{BTreeMap, BTreeSet};

use rhai::{AST, ASTNode, Expr, FnCallExpr, Ident, ImmutableString, Position, ScriptFuncDef, Stmt};

use super::syntax::alone;
use crate::model::{ScriptError, Value};

/// A file, parsed.
pub(super) struct Parsed {
    pub(super) name: String,
    /// As it is run, with what the meter needs.
    pub(super) ast: AST,
    pub(super) as_written: AST,
}

pub(super) struct Call {
    pub(super) name: String,
    /// A method's receiver is the first.
    pub(super) arguments: Vec<Argument>,
    pub(super) at: Position,
    pub(super) is_method: bool,
}

/// What is known of one that is written out.
#[derive(Default)]
pub(super) struct Argument {
    /// Its type, as [`callables`](super::callables) names it.
    pub(super) kind: Option<&'static str>,
    pub(super) text: Option<ImmutableString>,
    /// A map's keys, each with its value if that is a plain one.
    pub(super) fields: Option<Vec<(String, Option<Value>)>>,
}

/// A function or constant with a module in front.
pub(super) struct Qualified {
    pub(super) modules: Vec<Ident>,
    pub(super) name: String,
    /// Their number, if it is a call.
    pub(super) arguments: Option<usize>,
}

impl Qualified {
    pub(super) fn at(&self) -> Position {
        self.modules[0].pos
    }
}

/// What a file's code refers to.
#[derive(Default)]
pub(super) struct Mentions {
    /// Calls with no module in front.
    pub(super) calls: Vec<Call>,
    pub(super) qualified: Vec<Qualified>,
    /// Names that no variable in reach has.
    pub(super) loose_names: Vec<(String, Position)>,
    /// Every name or text that could stand for a function. A closure may be under any key of a map.
    pub(super) words: BTreeSet<String>,
    pub(super) keys: BTreeSet<String>,
}

impl Mentions {
    pub(super) fn of(ast: &AST) -> Self {
        let mut found = Self::default();
        ast.clone_statements_only().walk(&mut |path| found.note(path));
        for function in ast.iter_fn_def() {
            let before = found.loose_names.len();
            alone(function).walk(&mut |path| found.note(path));
            // What a closure does not have, it captures, and that is judged where it is made.
            if is_closure(function) {
                found.loose_names.truncate(before);
            }
        }
        found.calls.sort_by_key(|call| call.at);
        found
    }

    pub(super) fn calls_of(ast: &AST, name: &str) -> Vec<Call> {
        Self::of(ast).calls.into_iter().filter(|call| call.name == name).collect()
    }

    fn note(&mut self, path: &[ASTNode<'_>]) -> bool {
        match path.last() {
            Some(ASTNode::Stmt(Stmt::FnCall(call, at)) | ASTNode::Expr(Expr::FnCall(call, at))) => {
                self.note_call(call, *at, false);
            }
            Some(ASTNode::Expr(Expr::MethodCall(call, at))) => {
                self.note_call(call, *at, true);
            }
            Some(ASTNode::Expr(Expr::Variable(name, None, at)))
                if name.0.is_none() && name.2.is_empty() =>
            {
                let is_captured = matches!(path, [.., ASTNode::Expr(Expr::FnCall(call, _)), _] if call.name == "curry");
                self.loose_names.extend((!is_captured).then(|| (name.1.to_string(), *at)));
                self.words.insert(name.1.to_string());
            }
            Some(ASTNode::Expr(Expr::Variable(name, ..))) => {
                self.note_qualified(&name.2.path, &name.1, None);
            }
            // It leaves out the condition of some cases too.
            Some(ASTNode::Stmt(Stmt::Switch(switch, _))) => {
                let cases = switch.1.expressions.iter().map(|case| &case.lhs);
                cases.for_each(|it| _ = it.walk(&mut Vec::new(), &mut |it| self.note(it)));
            }
            Some(ASTNode::Stmt(Stmt::Share(captured))) => {
                let loose = captured.iter().filter(|(_, index)| index.is_none());
                self.loose_names.extend(loose.map(|(it, _)| (it.name.to_string(), it.pos)));
            }
            Some(ASTNode::Expr(Expr::Map(map, _))) => {
                self.keys.extend(map.1.keys().map(ToString::to_string))
            }
            Some(ASTNode::Expr(Expr::Property(property, _))) => {
                _ = self.keys.insert(property.2.to_string())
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
            let receiver = is_method.then(Argument::default);
            let arguments =
                receiver.into_iter().chain(call.args.iter().map(Argument::of)).collect();
            self.calls.push(Call { name: call.name.to_string(), arguments, at, is_method });
        }
        self.note_qualified(&call.namespace.path, &call.name, Some(call.args.len()));
    }

    fn note_qualified(&mut self, path: &[Ident], name: &str, arguments: Option<usize>) {
        if !path.is_empty() {
            self.qualified.push(Qualified { modules: path.to_vec(), name: name.into(), arguments });
        }
    }
}

impl Argument {
    fn of(expression: &Expr) -> Self {
        let kind = match expression {
            Expr::StringConstant(text, _) => {
                return Self { kind: Some("text"), text: Some(text.clone()), fields: None };
            }
            Expr::InterpolatedString(..) => "text",
            Expr::IntegerConstant(..) => "number",
            Expr::CharConstant(..) => "character",
            Expr::BoolConstant(..) => "boolean",
            Expr::Array(..) => "array",
            Expr::Map(map, _) => {
                let fields = map.0.iter().map(|(key, it)| (key.name.to_string(), plain_value(it)));
                return Self { kind: Some("map"), text: None, fields: Some(fields.collect()) };
            }
            Expr::Unit(_) => "()",
            _ => return Self::default(),
        };
        Self { kind: Some(kind), ..Self::default() }
    }
}

fn plain_value(expression: &Expr) -> Option<Value> {
    Some(match expression {
        Expr::StringConstant(text, _) => text.as_str().into(),
        Expr::IntegerConstant(number, _) => (*number).into(),
        Expr::BoolConstant(truth, _) => (*truth).into(),
        _ => return None,
    })
}

pub(super) fn functions(file: &Parsed) -> impl Iterator<Item = &ScriptFuncDef> {
    file.as_written.iter_fn_def().map(|it| &**it).filter(|it| !is_closure(it))
}

fn is_closure(function: &ScriptFuncDef) -> bool {
    function.name.starts_with("anon$")
}

/// Within one call, rhai remembers where it found a function, whichever file asked. Two files in
/// which one name means different functions would be given each other's, from a moment that
/// depends on a hash.
pub(super) fn refuse_twin_functions(files: &[Parsed]) -> Result<(), ScriptError> {
    let Some((main, [_, ..])) = files.split_last() else { return Ok(()) };
    let signatures = |file| -> BTreeSet<_> {
        functions(file).map(|it| (it.name.as_str(), it.params.len())).collect()
    };
    let (in_main, mut meanings) = (signatures(main), BTreeMap::new());
    for file in files {
        let in_file = signatures(file);
        for Call { name, arguments, at, is_method } in Mentions::of(&file.as_written).calls {
            // A script's function that is called as a method does not count what is before the dot.
            let params = arguments.len() - usize::from(is_method);
            let homes = [(file, &in_file), (main, &in_main)].into_iter();
            let home = homes
                .filter(|(_, all)| all.contains(&(name.as_str(), params)))
                .map(|(home, _)| &home.name)
                .next();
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
