//! A chain such as `a[i].b.push(x)`, priced by what it touches and not by the size of `a`.
//!
//! Its operands are worked out first, in rhai's order. A look along it then finds the price. What
//! that look cannot finish, which is all that changes a value or calls a function, rhai runs, with
//! placeholders for the operands.

use std::cell::OnceCell;
use std::mem::take;

use rhai::{
    ASTFlags, Array, BinaryExpr, Dynamic, Expr, FnPtr, ImmutableString, Map, OpAssignment,
    Position, Stmt, StmtBlock,
};
use smallvec::SmallVec;

use super::node::{Context, eval, node};
use super::variables::{Found, find, placeholder, supply, use_next_in_place};
use crate::rules::budget;
use crate::script::captures;
use crate::script::library::{Method, pay_to_remove};
use crate::script::meter::{self, PARTS};
use crate::script::syntax::Outcome;
use crate::script::weight::{Constant, Weight, pay_for, text_parts};

/// What the first method on a result is let off, as making that result was paid for.
const RESULT_ALLOWANCE: usize = 16 * PARTS;
/// In parts. To change a part of a text, rhai builds it anew, a character at a time.
const REBUILT_BYTE: usize = 64;

pub(super) enum Root {
    Variable(Expr),
    Literal(Constant),
    Result(Expr),
}

pub(super) enum Operand {
    Value(Dynamic),
    Expression(Expr),
}

pub(super) enum Action {
    Index,
    Property(ImmutableString),
    Call(Method),
}

pub(super) struct Step {
    pub(super) action: Action,
    /// As rhai has it, with placeholders for its operands.
    pub(super) expression: Expr,
    /// Written with `?.` or `?[`.
    pub(super) is_optional: bool,
    pub(super) at: Position,
    /// Its share of the chain's operands.
    pub(super) operands: std::ops::Range<usize>,
}

pub(super) struct Chain {
    root: Root,
    steps: Vec<Step>,
    operands: Vec<Operand>,
    assignment: Option<(OpAssignment, Expr)>,
    /// What rhai runs from each step on, up to a call or the end. The last starts at the variable.
    runs: Vec<OnceCell<(Expr, usize)>>,
}

type Values = SmallVec<[Dynamic; 4]>;

/// Whose value a look is at.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Variable,
    /// A variable that the method's closure has captured. rhai would find it in use, so the method
    /// gets a copy.
    Captured,
    Constant,
    /// With the parts that it is let off.
    Result(usize),
}

enum Look {
    /// The value before this step.
    Reached(Dynamic, usize),
    /// rhai must go on from this step, with a copy of the value there if it is a constant's. And
    /// whether what it gives is then still to be paid for.
    Stopped(usize, Option<Dynamic>, bool),
}

fn position_in(length: usize, index: &Dynamic) -> Option<usize> {
    let index = index.as_int().ok()?;
    let from_start = if index < 0 { index.checked_add(length as i64)? } else { index };
    usize::try_from(from_start).ok().filter(|at| *at < length)
}

impl Step {
    fn with_key<T>(&self, values: &[Dynamic], find: impl FnOnce(&str) -> T) -> Option<T> {
        match &self.action {
            Action::Property(name) => Some(find(name)),
            Action::Index => {
                values[self.operands.start].read_lock::<ImmutableString>().map(|it| find(&it))
            }
            Action::Call(_) => None,
        }
    }

    /// Moves the part that this step leads to out of a value, if it is in an array or map.
    fn take_from(&self, value: &mut Dynamic, values: &[Dynamic]) -> Option<Dynamic> {
        if let Some(mut entries) = value.write_lock::<Map>() {
            return self.with_key(values, |key| entries.get_mut(key).map(take).unwrap_or_default());
        }
        let mut items =
            value.write_lock::<Array>().filter(|_| matches!(self.action, Action::Index))?;
        position_in(items.len(), &values[self.operands.start]).map(|at| take(&mut items[at]))
    }
}

impl Chain {
    pub(super) fn node(
        at: Position,
        (root, steps, operands): (Root, Vec<Step>, Vec<Operand>),
        assignment: Option<(OpAssignment, Expr)>,
    ) -> Expr {
        let runs = vec![OnceCell::new(); steps.len() + 1];
        let chain = Self { root, steps, operands, assignment, runs };
        node(at, move |context| chain.run(context))
    }

    fn run(&self, context: &mut Context<'_, '_, '_, '_, '_, '_>) -> Outcome {
        let assigned = self.assignment.as_ref().map(|(_, it)| eval(context, it)).transpose()?;
        let mut values = Values::new();
        for operand in &self.operands {
            values.push(match operand {
                Operand::Value(value) => value.clone(),
                Operand::Expression(expression) => eval(context, expression)?.flatten(),
            });
        }
        values.extend(assigned.map(Dynamic::flatten));
        let (mut value, mut next) = match &self.root {
            Root::Variable(variable) => self.start_at_variable(context, variable, &mut values)?,
            Root::Result(expression) => (eval(context, expression)?.flatten(), 0),
            Root::Literal(constant) => {
                let look = self.look(constant.value(), 0, &values, Owner::Constant)?;
                self.go_on(context, look, None, &mut values)?
            }
        };
        let mut allowance = RESULT_ALLOWANCE;
        while let Some(step) = self.steps.get(next) {
            if let Some(part) = step.take_from(&mut value, &values) {
                budget::spend(1);
                (value, next) = (part, next + 1);
                continue;
            }
            let look = self.look(&value, next, &values, Owner::Result(take(&mut allowance)))?;
            (value, next) = self.go_on(context, look, Some(value), &mut values)?;
        }
        Ok(value)
    }

    fn start_at_variable(
        &self,
        context: &mut Context<'_, '_, '_, '_, '_, '_>,
        variable: &Expr,
        values: &mut Values,
    ) -> Outcome<(Dynamic, usize)> {
        let Expr::Variable(name, ..) = variable else { unreachable!("it is a variable's root") };
        let look = match find(context, &name.1, name.0.map_or(0, Into::into))? {
            Found::Variable(value)
                if value.is_shared() && self.is_read_by_closure(value, values) =>
            {
                self.look(value, 0, values, Owner::Captured)?
            }
            Found::Variable(value) => self.look(value, 0, values, Owner::Variable)?,
            Found::Constant(constant) if self.assignment.is_none() => {
                budget::spend(1);
                let look = match self.look(constant.value(), 0, values, Owner::Constant)? {
                    Look::Stopped(at, copy, owes) => {
                        Look::Stopped(at, copy.map(Dynamic::into_read_only), owes)
                    }
                    reached => reached,
                };
                return self.go_on(context, look, None, values);
            }
            Found::Value(value) => self.look(&value, 0, values, Owner::Variable)?,
            Found::Constant(_) | Found::Nothing => Look::Stopped(0, None, false),
        };
        match look {
            Look::Stopped(_, None, owes) => self.have_rhai_run(context, None, values, owes),
            look => self.go_on(context, look, None, values),
        }
    }

    /// Whether its first method only reads, with a closure that has captured the variable.
    fn is_read_by_closure(&self, variable: &Dynamic, values: &[Dynamic]) -> bool {
        let first = self.steps.iter().find(|it| matches!(it.action, Action::Call(_)));
        first.filter(|_| self.assignment.is_none()).is_some_and(|step| {
            matches!(&step.action, Action::Call(method) if method.reads_by_closure)
                && values[step.operands.clone()]
                    .iter()
                    .any(|it| captures::has_captured(it, variable))
        })
    }

    fn go_on(
        &self,
        context: &mut Context<'_, '_, '_, '_, '_, '_>,
        look: Look,
        result: Option<Dynamic>,
        values: &mut Values,
    ) -> Outcome<(Dynamic, usize)> {
        match look {
            Look::Reached(value, next) => Ok((value, next)),
            Look::Stopped(at, copy, owes) => self.have_rhai_run(
                context,
                Some((at, copy.or(result).unwrap_or_default())),
                values,
                owes,
            ),
        }
    }

    /// Follows the steps from `at` through arrays and maps, and pays for what is done there.
    fn look(&self, value: &Dynamic, at: usize, values: &[Dynamic], owner: Owner) -> Outcome<Look> {
        let stop = |owes| -> Outcome<Look> {
            let is_copied = matches!(owner, Owner::Constant | Owner::Captured);
            let copy = is_copied.then(|| pay_for(value).map(|()| value.flatten_clone()));
            Ok(Look::Stopped(at, copy.transpose()?, owes))
        };
        let Some(step) = self.steps.get(at) else {
            if self.assignment.is_none() {
                pay_for(value)?;
                if owner == Owner::Constant {
                    // As for a whole constant.
                    pay_for(value)?;
                }
                return Ok(Look::Reached(value.clone(), at));
            }
            values.last().map_or(Ok(()), |removed| pay_to_remove(value, removed))?;
            return stop(false);
        };
        if step.is_optional && value.is_unit() {
            return Ok(Look::Reached(Dynamic::UNIT, self.steps.len()));
        }
        let removes = |(operator, _): &(OpAssignment, Expr)| {
            operator.get_op_assignment_info().is_some_and(|info| info.3 == "-=")
        };
        let ends_here =
            at + 1 == self.steps.len() && self.assignment.as_ref().is_some_and(|it| !removes(it));
        if let Action::Call(method) = &step.action {
            let arguments = &values[step.operands.clone()];
            if let Some(answer) = method.peek(value, arguments)? {
                return Ok(Look::Reached(answer, at + 1));
            }
            let allowance = match owner {
                Owner::Result(parts) => parts,
                Owner::Constant | Owner::Captured => usize::MAX,
                Owner::Variable => 0,
            };
            return stop(method.pay(value, allowance)?);
        } else if let Some(text) = value.read_lock::<ImmutableString>() {
            // Each step can go through the text.
            let is_call = |it: &Step| matches!(it.action, Action::Call(_));
            let rest = &self.steps[at..];
            let passes = rest.iter().position(is_call).map_or(rest.len(), |call| call + 1);
            let is_changed = self.assignment.is_some();
            let rebuilding =
                if is_changed { REBUILT_BYTE * text.len().saturating_sub(24) } else { 0 };
            meter::make(passes * text.len());
            budget::pay_parts(passes * text_parts(&text) + rebuilding)?;
        } else if ends_here {
            budget::pay_parts(if value.is_map() { PARTS } else { 0 })?;
        } else if let Some(entries) = value.read_lock::<Map>() {
            if let Some(entry) = step.with_key(values, |key| entries.get(key)) {
                budget::spend(1);
                return self.look(entry.unwrap_or(&Dynamic::UNIT), at + 1, values, owner);
            }
        } else if let Some(items) = value.read_lock::<Array>() {
            match &step.action {
                Action::Index => {
                    if let Some(index) = position_in(items.len(), &values[step.operands.start]) {
                        budget::spend_parts(PARTS / 2);
                        return self.look(&items[index], at + 1, values, owner);
                    }
                }
                Action::Property(name) if self.assignment.is_none() && name == "len" => {
                    return Ok(Look::Reached((items.len() as i64).into(), at + 1));
                }
                Action::Property(name) if self.assignment.is_none() && name == "is_empty" => {
                    return Ok(Look::Reached(items.is_empty().into(), at + 1));
                }
                _ => {}
            }
        } else if value.is::<FnPtr>() {
            Weight::of(value)?.pay()?;
        }
        stop(false)
    }

    /// Runs the steps up to the next call or the end: from a step and its value, or from the variable.
    fn have_rhai_run(
        &self,
        context: &mut Context<'_, '_, '_, '_, '_, '_>,
        start: Option<(usize, Dynamic)>,
        values: &mut Values,
        owes_for_result: bool,
    ) -> Outcome<(Dynamic, usize)> {
        let from = start.as_ref().map(|(at, _)| *at);
        let (run, end) =
            self.runs[from.unwrap_or(self.steps.len())].get_or_init(|| self.build(from));
        let steps = &self.steps[from.unwrap_or(0)..*end];
        let operands = steps[0].operands.start..steps[steps.len() - 1].operands.end;
        let assigned = self.assignment.as_ref().and_then(|_| values.pop());
        // What rhai counts before its first step: the chain, the root, each operand, and each step
        // unless there is only one, with no operands.
        let listed = if steps.len() == 1 && operands.is_empty() { 0 } else { steps.len() };
        budget::refund(2 + listed + operands.len() + usize::from(assigned.is_some()));
        // The look and rhai both go along the way.
        budget::spend(steps.len() - 1);
        let root = start.map(|(_, value)| value);
        if root.is_none() {
            use_next_in_place();
        }
        supply(assigned.into_iter().chain(values[operands].iter_mut().map(take)).chain(root));
        let result = eval(context, run)?;
        if owes_for_result {
            pay_for(&result)?;
        }
        Ok((result, *end))
    }

    fn build(&self, from: Option<usize>) -> (Expr, usize) {
        let start = from.unwrap_or(0);
        let call = self.steps[start..].iter().position(|it| matches!(it.action, Action::Call(_)));
        // rhai assigns to nothing that has a call on the way.
        let call = call.filter(|_| self.assignment.is_none());
        let steps = &self.steps[start..call.map_or(self.steps.len(), |at| start + at + 1)];
        let root = match (&self.root, from) {
            (Root::Variable(variable), None) => variable.clone(),
            _ => placeholder(steps[0].at),
        };
        let before = std::iter::once(root).chain(steps.iter().map(|it| it.expression.clone()));
        let mut before: Vec<_> = before.collect();
        let mut chain = before.pop().unwrap_or_default();
        for (step, lhs) in steps.iter().zip(before).rev() {
            let flags = if step.is_optional { ASTFlags::NEGATED } else { ASTFlags::empty() };
            let link = if matches!(step.action, Action::Index) { Expr::Index } else { Expr::Dot };
            chain = link(BinaryExpr { lhs, rhs: chain }.into(), flags, step.at);
        }
        if let Some((operator, _)) = &self.assignment {
            let at = operator.position();
            let sides = BinaryExpr { lhs: chain, rhs: placeholder(at) };
            let statement = Stmt::Assignment((operator.clone(), sides).into());
            chain = Expr::Stmt(StmtBlock::new([statement], at, at).into());
        }
        (chain, start + steps.len())
    }
}
