//! Puts our own nodes into a file's syntax tree. None changes what a script means, but for the
//! comparisons in `operators`.

use std::collections::BTreeSet;
use std::mem::take;

use rhai::{
    AST, ASTFlags, BinaryExpr, Dynamic, Expr, FnCallExpr, FnCallHashes, FnPtr, ImmutableString,
    Module, OpAssignment, Position, Stmt, StmtBlock,
};

use super::chain::{Action, Chain, Operand, Root, Step};
use super::node::{BodyMaker, eval, node};
use super::{loops, operators, variables};
use crate::rules::budget;
use crate::rules::game::Game;
use crate::script::data::{self, Loaded};
use crate::script::library::{Method, pay_to_remove};
use crate::script::meter::{self, PARTS};
use crate::script::names::{JOINT, edit_error, is_rhais_error, portable};
use crate::script::syntax::{statements_of, with_room_on_stack};
use crate::script::weight::{self, ARRAY_BYTES, Constant, ENTRY_BYTES, MAP_BYTES, TEXT_BYTES};
use crate::script::{captures, coverage, stack};

/// What a literal text or a caught error is let off, in parts. An array or map gets half.
const LITERAL_ALLOWANCE: usize = 4 * PARTS;
/// A text of up to so many bytes is in the price of an operation.
const SHORT_TEXT: usize = 24;
/// For the map in which rhai describes one of its errors to a `catch`.
const CAUGHT_OPS: usize = 14;

pub(in crate::script) struct Rewriter {
    /// The names of the functions of all the script's files.
    functions: BTreeSet<ImmutableString>,
    /// Those of the games in Rust that this process has. rhai gives their errors no place.
    rust_functions: BTreeSet<&'static str>,
    bodies: BodyMaker,
    /// Of the file at hand.
    data: Loaded,
    file: String,
}

/// `run` is given the expression's value, and the price is as if it were not there.
fn after(expression: Expr, run: impl Fn(Dynamic) -> Result<Dynamic, String> + 'static) -> Expr {
    let is_counted = !matches!(expression, Expr::Stmt(_));
    node(expression.position(), move |context| {
        budget::refund(is_counted.into());
        Ok(run(eval(context, &expression)?)?)
    })
}

fn is_chain(expression: &Expr) -> bool {
    matches!(expression, Expr::Index(..) | Expr::Dot(..))
}

impl Rewriter {
    pub(in crate::script) fn new<'a>(files: impl Iterator<Item = &'a AST>) -> Self {
        let functions = files.flat_map(AST::iter_fn_def).map(|it| it.name.clone()).collect();
        let games = Game::all_registered();
        let rust_functions = games.iter().flat_map(Game::functions).map(|it| it.0).collect();
        let (bodies, data, file) = (BodyMaker::new(), Loaded::new(), String::new());
        Self { functions, rust_functions, bodies, data, file }
    }

    /// What a call of `load_data` stands for.
    fn loaded(&self, expression: &Expr) -> Option<Constant> {
        let Expr::FnCall(call, _) = expression else { return None };
        let text = |it: &Expr| it.get_literal_value(None)?.into_immutable_string().ok();
        let arguments = (call.name == data::NAME && !call.is_qualified()).then_some(&call.args)?;
        self.data.get(&arguments.iter().map(text).collect::<Option<Vec<_>>>()?).cloned()
    }

    /// An array, map or text that is written out in full, here or in a data file.
    fn literal(&self, expression: &Expr) -> Option<Constant> {
        match expression {
            Expr::Array(..)
            | Expr::Map(..)
            | Expr::StringConstant(..)
            | Expr::InterpolatedString(..) => {
                Constant::new(expression.get_literal_value(None)?).ok()
            }
            _ => self.loaded(expression),
        }
    }

    pub(in crate::script) fn file(&mut self, ast: &AST, data: Loaded) -> AST {
        (self.data, self.file) = (data, ast.source().unwrap_or_default().into());
        let mut functions = Module::new();
        for function in ast.iter_fn_def() {
            let mut body = statements_of(function);
            if body.is_empty() {
                functions.set_script_fn(function.clone());
                continue;
            }
            self.block(&mut body);
            let body = Expr::Stmt(body.into());
            let has_run = coverage::flag(ast.source().unwrap_or_default(), function);
            let frame = stack::is_wanted().then(|| stack::frame(&function.name, None));
            functions.set_script_fn(self.bodies.replace(function, move |context| {
                has_run.set(true);
                budget::refund(2);
                with_room_on_stack(|| match &frame {
                    Some(frame) => stack::within(frame, || eval(context, &body)),
                    None => eval(context, &body),
                })
            }));
        }
        let mut statements = ast.statements().to_vec();
        statements.iter_mut().for_each(|statement| self.statement(statement));
        let mut rewritten = AST::new(statements, functions);
        rewritten.set_source(ast.source().unwrap_or_default());
        rewritten
    }

    fn block(&self, block: &mut StmtBlock) {
        block.statements_mut().iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&self, statement: &mut Stmt) {
        match statement {
            Stmt::If(flow, _) => {
                self.expression(&mut flow.expr);
                [&mut flow.body, &mut flow.branch].into_iter().for_each(|it| self.block(it));
            }
            Stmt::While(..) | Stmt::Do(..) | Stmt::For(..) => {
                let Some(flow) = loops::flow(statement) else { return };
                self.expression(&mut flow.expr);
                self.block(&mut flow.body);
                if !flow.body.is_empty() {
                    *statement = loops::enclose(statement.take());
                }
            }
            Stmt::Switch(switch, _) => {
                let (subject, cases) = &mut **switch;
                for BinaryExpr { lhs, rhs } in &mut cases.expressions {
                    [lhs, rhs].into_iter().for_each(|it| self.expression(it));
                }
                self.expression(subject);
                let parts = 2 * cases.ranges.len().saturating_sub(32);
                *subject = after(subject.take(), move |value| {
                    budget::spend_parts(parts);
                    if value.is_array() || value.is_map() {
                        // It is hashed too.
                        weight::pay_for(&value)?;
                    }
                    // rhai would hash all that a closure has captured, and it matches no case.
                    let value = value.flatten();
                    let plain = || FnPtr::new("closure").map(Dynamic::from).unwrap_or_default();
                    Ok(if captures::are_in(&value) { plain() } else { value })
                });
            }
            Stmt::TryCatch(flow, at) => {
                [&mut flow.body, &mut flow.branch].into_iter().for_each(|it| self.block(it));
                if let Expr::Variable(name, ..) = &flow.expr {
                    flow.branch.statements_mut().insert(0, caught(name.1.clone(), *at));
                }
            }
            Stmt::Assignment(assignment) => {
                let (operator, BinaryExpr { lhs, rhs }) = &mut **assignment;
                self.expression(rhs);
                if is_chain(lhs) {
                    let parts = self.flatten(lhs.take());
                    let assignment = Some((operator.clone(), rhs.take()));
                    *statement =
                        Stmt::Expr(Chain::node(operator.position(), parts, assignment).into());
                } else {
                    self.expression(lhs);
                    *rhs = assigned(operator, lhs, rhs.take());
                }
            }
            Stmt::FnCall(call, at) => {
                let is_noted = self.is_noted(call);
                let mut expression = Expr::FnCall(call.clone(), *at);
                self.expression(&mut expression);
                *statement = match expression {
                    Expr::FnCall(call, at) => Stmt::FnCall(call, at),
                    other if is_noted => Stmt::Expr(
                        node(*at, move |context| {
                            budget::refund(2);
                            eval(context, &other)
                        })
                        .into(),
                    ),
                    other => Stmt::Expr(
                        after(other, |value| {
                            budget::refund(1);
                            Ok(value)
                        })
                        .into(),
                    ),
                };
            }
            Stmt::Return(value, flags, at) if flags.contains(ASTFlags::BREAK) => {
                let (at, given) = (*at, value.take());
                let is_added = given.is_none();
                let mut thrown = given.map_or(Expr::Unit(at), |it| *it);
                self.expression(&mut thrown);
                *value = Some(Box::new(after(thrown, move |value| {
                    budget::refund(is_added.into());
                    variables::note_throw(at);
                    Ok(value)
                })));
            }
            Stmt::Var(variable, flags, at) if flags.contains(ASTFlags::CONSTANT) => {
                match self.loaded(&variable.1) {
                    Some(data) => variable.1 = node(*at, move |_| Ok(Dynamic::from(data.clone()))),
                    None => self.expression(&mut variable.1),
                }
            }
            Stmt::Var(variable, ..) => {
                self.expression(&mut variable.1);
                variable.1 = variables::copied(variable.1.take());
            }
            Stmt::Block(block) => self.block(block),
            Stmt::Expr(expression)
            | Stmt::BreakLoop(Some(expression), ..)
            | Stmt::Return(Some(expression), ..) => self.expression(expression),
            _ => {}
        }
    }

    fn expression(&self, expression: &mut Expr) {
        let at = expression.position();
        if let Some(constant) = self.literal(expression) {
            let weight::Weight { parts, bytes, .. } = constant.weight();
            if !constant.value().is_string() || bytes > TEXT_BYTES + SHORT_TEXT {
                let allowance =
                    LITERAL_ALLOWANCE / if constant.value().is_string() { 1 } else { 2 };
                *expression = node(at, move |_| {
                    meter::make(bytes);
                    budget::pay_parts(parts.saturating_sub(allowance))?;
                    Ok(constant.value().clone())
                });
            }
            return;
        }
        let made = |expression: &mut Expr, bytes: usize| {
            *expression = after(expression.take(), move |value| {
                meter::make(bytes);
                Ok(value)
            });
        };
        match expression {
            Expr::Array(items, _) => {
                items.iter_mut().for_each(|it| self.expression(it));
                let bytes = ARRAY_BYTES + TEXT_BYTES * items.len();
                made(expression, bytes);
            }
            Expr::Map(map, _) => {
                map.0.iter_mut().for_each(|(_, it)| self.expression(it));
                let keys = map.1.keys().map(|key| ENTRY_BYTES + TEXT_BYTES + key.len());
                let bytes = MAP_BYTES + keys.sum::<usize>();
                made(expression, bytes);
            }
            Expr::InterpolatedString(parts, _) => {
                parts.iter_mut().for_each(|it| self.expression(it))
            }
            Expr::And(sides, _) | Expr::Or(sides, _) | Expr::Coalesce(sides, _) => {
                sides.iter_mut().for_each(|it| self.expression(it));
            }
            Expr::Variable(variable, ..) if !variable.2.is_empty() => {
                let path = variable.2.path.iter().map(|it| it.name.as_str());
                let name = path.chain([variable.1.as_str()]).collect::<Vec<_>>().join(JOINT);
                let at = variable.2.position();
                *expression =
                    Expr::Variable((None, name.into(), Default::default(), 0).into(), None, at);
            }
            Expr::Stmt(block) => match closure(block) {
                Some(closure) => *expression = closure,
                None => self.block(block),
            },
            Expr::Index(..) | Expr::Dot(..) => {
                *expression = Chain::node(at, self.flatten(expression.take()), None);
            }
            Expr::FnCall(call, _) => {
                if let Some(replacement) = self.call(call, at) {
                    *expression = replacement;
                } else if self.is_noted(call) {
                    let site = format!("{}:{}", self.file, at.line().unwrap_or(0));
                    let (frame, call) = (stack::frame(&call.name, Some(site)), expression.take());
                    *expression = node(at, move |context| {
                        budget::refund(1);
                        stack::within(&frame, || eval(context, &call))
                    });
                }
            }
            _ => {}
        }
    }

    /// Whether a call is to be put on the stack, in a node that knows its place.
    fn is_noted(&self, call: &FnCallExpr) -> bool {
        stack::is_wanted() && self.functions.contains(&call.name)
            || self.rust_functions.contains(call.name.as_str())
    }

    /// Rewrites a call's arguments, or gives what takes its place.
    fn call(&self, call: &mut FnCallExpr, at: Position) -> Option<Expr> {
        let is_rhais = !call.is_qualified() && !self.functions.contains(&call.name);
        // `x in items` and `len(items)` copy nothing either.
        if is_rhais
            && matches!(
                (call.name.as_str(), call.args.len()),
                ("len" | "is_empty", 1) | ("contains", 2)
            )
            && (matches!(call.args[0], Expr::Variable(..))
                || is_chain(&call.args[0])
                || self.literal(&call.args[0]).is_some())
        {
            let receiver = call.args.remove(0);
            let (root, mut steps, mut operands) = self.flatten(receiver);
            // The receiver is worked out first, and after `a?.b` a missing `a` must not skip the call.
            let must_go_first = |it: &Step| it.is_optional || matches!(it.action, Action::Call(_));
            if matches!(root, Root::Result(_)) || steps.iter().any(must_go_first) {
                let receiver = Chain::node(at, (root, take(&mut steps), take(&mut operands)), None);
                call.args.iter_mut().for_each(|it| self.expression(it));
                call.args.insert(0, receiver);
                return None;
            }
            let method = FnCallExpr { op_token: None, ..call.clone() };
            let mut step = self.step(Expr::MethodCall(method.into(), at), false, at, &mut operands);
            step.action = Action::Call(Method::as_function(&call.name));
            steps.push(step);
            return Some(Chain::node(at, (root, steps, operands), None));
        }
        call.args.iter_mut().for_each(|it| self.expression(it));
        if is_rhais {
            call.hashes = FnCallHashes::from_native_only(call.hashes.native());
        }
        let [left, right] = &mut call.args[..] else { return None };
        call.op_token.as_ref()?;
        let has_number = [&*left, &*right].iter().any(|it| matches!(it, Expr::IntegerConstant(..)));
        if let Some(holds) = operators::ordering(&call.name) {
            Some(operators::comparison((call.name.clone(), holds), [left.take(), right.take()], at))
        } else {
            (call.name == "-" && !has_number)
                .then(|| operators::minus([left.take(), right.take()], at))
        }
    }

    /// rhai nests a chain to the right, with each link's flags for the step that follows it.
    fn flatten(&self, mut rest: Expr) -> (Root, Vec<Step>, Vec<Operand>) {
        let (mut root, mut steps, mut operands) = (None, Vec::new(), Vec::new());
        let mut link: Option<(bool, ASTFlags, Position)> = None;
        loop {
            let is_index = matches!(rest, Expr::Index(..));
            let goes_on = link
                .is_none_or(|(is_index, flags, _)| !is_index || !flags.contains(ASTFlags::BREAK));
            let (part, next) = match rest {
                Expr::Index(pair, flags, at) | Expr::Dot(pair, flags, at) if goes_on => {
                    let BinaryExpr { lhs, rhs } = *pair;
                    (lhs, Some((rhs, (is_index, flags, at))))
                }
                last => (last, None),
            };
            match link {
                None => root = Some(self.root(part)),
                Some((is_index, flags, at)) => {
                    let step = self.step(part, is_index, at, &mut operands);
                    steps.push(Step { is_optional: flags.contains(ASTFlags::NEGATED), ..step });
                }
            }
            let Some((rhs, next)) = next else { break };
            (rest, link) = (rhs, Some(next));
        }
        (root.expect("the first part is the root"), steps, operands)
    }

    fn root(&self, mut root: Expr) -> Root {
        if let Some(constant) = self.literal(&root) {
            return Root::Literal(constant);
        }
        self.expression(&mut root);
        if matches!(root, Expr::Variable(..)) { Root::Variable(root) } else { Root::Result(root) }
    }

    fn step(
        &self,
        mut part: Expr,
        is_index: bool,
        at: Position,
        operands: &mut Vec<Operand>,
    ) -> Step {
        let first = operands.len();
        let mut hoist = |operand: &mut Expr| {
            let mut expression =
                std::mem::replace(operand, variables::placeholder(operand.start_position()));
            self.expression(&mut expression);
            operands.push(match expression {
                Expr::IntegerConstant(number, _) => Operand::Value(number.into()),
                Expr::StringConstant(text, _) if text.len() <= SHORT_TEXT => {
                    Operand::Value(text.into())
                }
                other => Operand::Expression(other),
            });
        };
        let action = match &mut part {
            Expr::Property(property, _) if !is_index => Action::Property(property.2.clone()),
            Expr::MethodCall(call, _) if !is_index => {
                call.args.iter_mut().for_each(hoist);
                let is_rhais = !self.functions.contains(&call.name);
                if is_rhais {
                    call.hashes = FnCallHashes::from_native_only(call.hashes.native());
                }
                Action::Call(Method::named(&call.name, is_rhais))
            }
            index => {
                hoist(index);
                Action::Index
            }
        };
        Step { action, expression: part, is_optional: false, at, operands: first..operands.len() }
    }
}

/// The value for a variable, which is then changed where it is.
fn assigned(operator: &OpAssignment, variable: &Expr, value: Expr) -> Expr {
    let removes = operator.get_op_assignment_info().is_some_and(|info| info.3 == "-=");
    let name = match variable {
        Expr::Variable(variable, ..) if removes => Some(variable.1.clone()),
        _ => None,
    };
    let is_counted = !matches!(value, Expr::Stmt(_));
    node(value.position(), move |context| {
        budget::refund(is_counted.into());
        let value = eval(context, &value)?.flatten();
        if let Some(target) =
            name.as_ref().filter(|_| !value.is_int()).and_then(|it| context.scope().get(it))
        {
            pay_to_remove(target, &value)?;
        }
        variables::use_next_in_place();
        Ok(value)
    })
}

/// The first statement of a `catch` that has a variable.
fn caught(name: ImmutableString, at: Position) -> Stmt {
    let first = node(at, move |context| {
        budget::refund(2);
        if let Some(error) = context.scope_mut().get_mut(&name) {
            // First, as the price too must not depend on the compiler.
            edit_error(error, portable);
            let mut weight = weight::Weight::of(error)?;
            weight.parts = weight.parts.saturating_sub(LITERAL_ALLOWANCE);
            budget::spend(if is_rhais_error(error) { CAUGHT_OPS } else { 0 });
            weight.pay()?;
        }
        Ok(().into())
    });
    Stmt::Expr(first.into())
}

/// rhai writes a closure that captures as a block, which shares its variables and curries them.
fn closure(block: &StmtBlock) -> Option<Expr> {
    let [Stmt::Share(captured), Stmt::Expr(curry)] = block.statements() else { return None };
    let Expr::FnCall(curry, _) = &**curry else { return None };
    let function = curry.args.first()?.get_literal_value(None)?.try_cast::<FnPtr>()?;
    let captured = captured.iter().map(|(name, index)| (name.clone(), index.map_or(0, Into::into)));
    Some(variables::closure(function, captured.collect(), block.position()))
}
