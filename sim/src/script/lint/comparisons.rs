//! Finds a `<`, `>`, `<=` or `>=` that is sure to meet values of two types, or `()`.

use std::collections::{BTreeMap, BTreeSet};

use rhai::{ASTFlags, ASTNode, Expr, FnCallExpr, Position, Stmt};

use crate::model::ScriptError;
use crate::script::api::functions;
use crate::script::mentions::Parsed;

const NUMBER: &str = "a number";
const TEXT: &str = "a text";
const NOTHING: &str = "()";

/// Functions whose result always has one type.
const RESULTS: [(&str, &[&str]); 2] = [
    (TEXT, &["to_string", "to_debug", "name_of", "match_stage", "type_of", "sub_string"]),
    (
        NUMBER,
        &[
            "len",
            "parse_int",
            "to_int",
            "abs",
            "index_of",
            "random",
            "current_tick",
            "current_ms",
            "unix_time",
            "x_of",
            "y_of",
            "hp_of",
            "max_hp_of",
            "kind_of",
            "team_of",
            "size_of",
        ],
    ),
];

struct Knowledge<'a> {
    own_functions: &'a BTreeSet<&'a str>,
    /// Each sort of data with a key that is set, or with none if some key of it is worked out.
    set: BTreeSet<(String, Option<String>)>,
    constants: BTreeMap<&'a str, &'a Expr>,
}

fn each_call(file: &Parsed, mut visit: impl FnMut(&FnCallExpr, bool, Position)) {
    file.as_written.walk(&mut |path| {
        match path.last() {
            Some(ASTNode::Stmt(Stmt::FnCall(call, at)) | ASTNode::Expr(Expr::FnCall(call, at))) => {
                visit(call, false, *at);
            }
            Some(ASTNode::Expr(Expr::MethodCall(call, at))) => visit(call, true, *at),
            _ => {}
        }
        true
    });
}

/// The key that a call such as `player_data(…)` or `set_player_data(…)` is given, if it is one.
fn data_key(call: &FnCallExpr, is_method: bool) -> Option<Option<String>> {
    let function =
        call.name.ends_with("_data").then(|| functions().find(|it| it.name == call.name))??;
    let place = function.params.iter().position(|(name, _)| *name == "key")?;
    Some(match place.checked_sub(is_method.into()).and_then(|place| call.args.get(place)) {
        Some(Expr::StringConstant(key, _)) => Some(key.to_string()),
        _ => None,
    })
}

pub(super) fn mistakes(files: &[Parsed], own_functions: &BTreeSet<&str>) -> Vec<ScriptError> {
    let mut set = BTreeSet::from([("tile_data".to_owned(), Some("mark".to_owned()))]);
    for file in files {
        each_call(file, |call, is_method, _| {
            let sort = call.name.strip_prefix("set_").map(str::to_owned);
            set.extend(sort.zip(data_key(call, is_method)));
        });
    }
    let mut knowledge = Knowledge { own_functions, set, constants: BTreeMap::new() };
    let mut found = Vec::new();
    for file in files {
        let constants = file.as_written.statements().iter().filter_map(|it| match it {
            Stmt::Var(it, flags, _) if flags.contains(ASTFlags::CONSTANT) => {
                Some((it.0.name.as_str(), &it.1))
            }
            _ => None,
        });
        knowledge.constants = constants.collect();
        // A closure's captured variable looks like a constant of the same name.
        file.as_written.walk(&mut |path| {
            if let Some(ASTNode::Stmt(Stmt::Share(captured))) = path.last() {
                let shadowing = captured.iter().filter(|(_, index)| index.is_some());
                shadowing.for_each(|(it, _)| _ = knowledge.constants.remove(it.name.as_str()));
            }
            true
        });
        each_call(file, |call, _, at| {
            found
                .extend(knowledge.objection(call).map(|why| ScriptError::new(&file.name, at, why)));
        });
    }
    found
}

impl Knowledge<'_> {
    fn objection(&self, call: &FnCallExpr) -> Option<String> {
        let ([left, right], operator @ ("<" | ">" | "<=" | ">=")) =
            (&call.args[..], call.name.as_str())
        else {
            return None;
        };
        if let Some(key) = [left, right].into_iter().find_map(|it| self.key_never_set(it)) {
            return Some(format!(
                "nothing sets {key:?}, and {operator} cannot compare (): give a default with ??"
            ));
        }
        match (self.kind(left), self.kind(right)) {
            (Some(a), Some(b)) if a != b => Some(format!("{operator} cannot compare {a} with {b}")),
            (Some(NOTHING), _) | (_, Some(NOTHING)) => {
                Some(format!("{operator} cannot compare (), which one side is"))
            }
            _ => None,
        }
    }

    fn key_never_set(&self, expression: &Expr) -> Option<String> {
        let Expr::FnCall(call, _) = expression else { return None };
        let is_ours = !call.is_qualified() && !self.own_functions.contains(call.name.as_str());
        let key = data_key(call, false).filter(|_| is_ours)??;
        let is_set = |key| self.set.contains(&(call.name.to_string(), key));
        (!is_set(None) && !is_set(Some(key.clone()))).then_some(key)
    }

    /// What a constant, or a field of one, is written as.
    fn written<'e>(&'e self, expression: &'e Expr) -> &'e Expr {
        match expression {
            Expr::Variable(name, ..) if name.0.is_none() && name.2.is_empty() => {
                self.constants.get(name.1.as_str()).copied().unwrap_or(expression)
            }
            _ => expression,
        }
    }

    fn kind(&self, expression: &Expr) -> Option<&'static str> {
        let result = |call: &FnCallExpr| {
            let is_ours = !call.is_qualified() && !self.own_functions.contains(call.name.as_str());
            RESULTS
                .iter()
                .find(|(_, names)| is_ours && names.contains(&call.name.as_str()))
                .map(|it| it.0)
        };
        let literal = |expression: &Expr| match expression {
            Expr::IntegerConstant(..) => Some(NUMBER),
            Expr::StringConstant(..) | Expr::InterpolatedString(..) => Some(TEXT),
            Expr::CharConstant(..) => Some("a character"),
            Expr::BoolConstant(..) => Some("a boolean"),
            Expr::Array(..) => Some("an array"),
            Expr::Map(..) => Some("a map"),
            Expr::Unit(_) => Some(NOTHING),
            _ => None,
        };
        match self.written(expression) {
            // As in `1 < x < 5`.
            Expr::FnCall(call, _)
                if ["<", ">", "<=", ">=", "==", "!="].contains(&call.name.as_str()) =>
            {
                Some("a boolean")
            }
            Expr::FnCall(call, _) => result(call),
            Expr::Dot(link, flags, _) if !flags.contains(ASTFlags::NEGATED) => {
                match (self.written(&link.lhs), &link.rhs) {
                    (_, Expr::MethodCall(call, _)) => result(call),
                    (Expr::Map(map, _), Expr::Property(name, _)) => {
                        let field = map.0.iter().find(|(key, _)| key.name == name.2);
                        field.map_or(Some(NOTHING), |(_, value)| literal(value))
                    }
                    _ => None,
                }
            }
            other => literal(other),
        }
    }
}
