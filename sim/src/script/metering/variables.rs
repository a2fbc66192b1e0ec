//! What a name stands for, and what using it costs.

use std::cell::{Cell, RefCell};

use rhai::{Array, Dynamic, Expr, FnPtr, Ident, Module, Position, Stmt, StmtBlock};

use super::node::{Context, eval, node};
use crate::rules::budget;
use crate::script::names::{DIRECTIONS, JOINT, find_qualified};
use crate::script::syntax::Outcome;
use crate::script::weight::{CLOSURE_BYTES, Constant, Weight, is_scalar, pay_for};
use crate::script::{captures, meter};

/// Finding a variable is free among this many.
const NEAR_VARIABLES: usize = 64;

thread_local! {
    /// Whether the next variable that rhai looks up is used where it is, and not copied.
    static IS_IN_PLACE: Cell<bool> = const { Cell::new(false) };
    /// Values that are worked out already, the next one last.
    static OPERANDS: RefCell<Vec<Dynamic>> = const { RefCell::new(Vec::new()) };
    /// Where the last `throw` was. rhai gives it the same error as a function of ours that fails.
    static LAST_THROW: Cell<Option<Position>> = const { Cell::new(None) };
}

pub(super) enum Found<'a> {
    Variable(&'a Dynamic),
    Constant(Constant),
    /// A constant that is cheap to copy.
    Value(Dynamic),
    Nothing,
}

#[inline]
pub(super) fn use_next_in_place() {
    IS_IN_PLACE.set(true);
}

/// Sets what the next [`placeholder`]s give.
#[inline]
pub(super) fn supply(values: impl DoubleEndedIterator<Item = Dynamic>) {
    OPERANDS.with_borrow_mut(|operands| operands.extend(values.rev()));
}

pub(super) fn placeholder(at: Position) -> Expr {
    node(at, |_| Ok(OPERANDS.with_borrow_mut(Vec::pop).unwrap_or_default()))
}

pub(super) fn note_throw(at: Position) {
    LAST_THROW.set(Some(at));
}

pub(in crate::script) fn was_thrown_at(at: Position) -> bool {
    LAST_THROW.get() == Some(at)
}

/// Code that was stopped may have left these set.
pub(in crate::script) fn forget_pending() {
    IS_IN_PLACE.set(false);
    LAST_THROW.set(None);
    OPERANDS.with_borrow_mut(Vec::clear);
}

/// Makes an array or map a [`Constant`].
fn freeze(value: &mut Dynamic) -> Result<(), String> {
    if value.is_array() || value.is_map() {
        // A walk first, so that a value that is too deep stays as it is.
        Weight::up_to(value, usize::MAX)?;
        *value = Dynamic::from(Constant::new(std::mem::take(value).flatten())?);
    }
    Ok(())
}

/// A module gives out only copies of what it exports, and that of a [`Constant`] is cheap.
pub(in crate::script) fn freeze_exports(module: &mut Module) -> Result<(), String> {
    let mut frozen = Module::new();
    for (name, value) in module.iter_var() {
        let mut value = value.clone();
        freeze(&mut value)?;
        frozen.set_var(name, value);
    }
    module.combine(frozen).build_index();
    Ok(())
}

/// `index` is rhai's count back to it in the scope, or 0 if the parser did not know.
#[inline]
pub(super) fn find<'a>(
    context: &'a Context<'_, '_, '_, '_, '_, '_>,
    name: &str,
    index: usize,
) -> Result<Found<'a>, String> {
    let passed = if index > 0 { index } else { context.scope().len() };
    if passed > NEAR_VARIABLES {
        budget::spend_parts(2 * (passed - NEAR_VARIABLES));
    }
    match context.scope().get(name) {
        // A closure has captured it, or it is a data file.
        Some(value) if value.is_variant() && value.is::<Constant>() => Ok(constant(value.clone())),
        Some(value) => Ok(Found::Variable(value)),
        None => find_constant(context, name),
    }
}

fn constant(value: Dynamic) -> Found<'static> {
    value.try_cast_result::<Constant>().map_or_else(Found::Value, Found::Constant)
}

fn find_constant(
    context: &Context<'_, '_, '_, '_, '_, '_>,
    name: &str,
) -> Result<Found<'static>, String> {
    let own = |name: &str| {
        let mut constants = rhai::locked_write(context.global_runtime_state().constants.as_ref()?)?;
        let value = constants.get_mut(name)?;
        Some(freeze(value).map(|()| value.clone()))
    };
    let qualified = || {
        if !name.contains(JOINT) {
            return None;
        }
        budget::spend_parts(4 * context.global_runtime_state().num_imports());
        find_qualified(name, context.iter_imports(), |name| own(name)?.ok())
    };
    let direction =
        || DIRECTIONS.iter().position(|it| *it == name).map(|it| Ok((it as i64).into()));
    Ok(own(name)
        .or_else(qualified)
        .or_else(direction)
        .transpose()?
        .map_or(Found::Nothing, constant))
}

/// A function's name is a value too. Of several, rhai would pick one in hash order.
fn function_named(context: &Context<'_, '_, '_, '_, '_, '_>, name: &str) -> Outcome<()> {
    let all: usize = context.iter_namespaces().map(|module| module.count().1).sum();
    budget::pay(50.max(all / 3))?;
    let functions = context.iter_namespaces().flat_map(Module::iter_script_fn_info);
    let mut counts =
        functions.filter_map(|(_, _, other, count, _)| (other == name).then_some(count));
    match counts.next().is_some_and(|first| counts.any(|count| count != first)) {
        true => Err(format!("several functions are named {name}: write Fn({name:?})").into()),
        false => Ok(()),
    }
}

/// Charges for each copy of a variable, and lets functions see their file's constants.
pub(super) fn on_use(
    name: &str,
    index: usize,
    context: Context<'_, '_, '_, '_, '_, '_>,
) -> Outcome<Option<Dynamic>> {
    let is_in_place = IS_IN_PLACE.replace(false);
    if is_in_place && index > 0 {
        return Ok(budget::pay(0).map(|()| None)?);
    }
    match find(&context, name, index)? {
        Found::Variable(_) if is_in_place => Ok(budget::pay(0).map(|()| None)?),
        Found::Variable(value) => Ok(pay_for(value).map(|()| None)?),
        Found::Constant(constant) => {
            // rhai goes through the copy again, to mark it as a constant.
            budget::spend_parts(constant.weight().parts);
            constant.weight().pay()?;
            Ok(Some(constant.value().clone()))
        }
        Found::Value(value) => Ok(pay_for(&value).map(|()| Some(value))?),
        Found::Nothing => function_named(&context, name).map(|()| None),
    }
}

/// The same expression at the same price. If it is a variable with an array, its numbers are copied
/// several times as fast as rhai would.
pub(super) fn copied(expression: Expr) -> Expr {
    let Expr::Variable(variable, _, at) = &expression else { return expression };
    let (name, index) = (variable.1.clone(), variable.0.map_or(0, usize::from));
    if !(1..=NEAR_VARIABLES).contains(&index) {
        return expression;
    }
    node(*at, move |context| {
        let own = context.scope().get(&name).filter(|it| !it.is_shared() && it.tag() == 0);
        let Some((value, items)) = own.and_then(|it| Some((it, it.read_lock::<Array>()?))) else {
            budget::refund(1);
            return eval(context, &expression);
        };
        pay_for(value)?;
        let copy = |item: &Dynamic| match item.as_int() {
            Ok(number) if item.tag() == 0 && !item.is_shared() => Dynamic::from_int(number),
            _ => item.clone(),
        };
        Ok(Dynamic::from_array(items.iter().map(copy).collect()))
    })
}

/// Makes a closure. It shares the variables that it names, and copies no constant.
pub(super) fn closure(function: FnPtr, captured: Vec<(Ident, usize)>, at: Position) -> Expr {
    let prepare = |(name, index): (Ident, usize)| {
        let rhai_index = std::num::NonZeroUsize::new(index);
        let share = Stmt::Share(Box::new([(name.clone(), rhai_index)].into_iter().collect()));
        let variable = (rhai_index, name.name.clone(), Default::default(), 0);
        let variable = Expr::Variable(variable.into(), None, name.pos);
        (name.name, index, Expr::Stmt(StmtBlock::new([share], at, at).into()), variable)
    };
    let captured: Vec<_> = captured.into_iter().map(prepare).collect();
    node(at, move |context| {
        meter::make(CLOSURE_BYTES * (1 + captured.len()));
        budget::pay(2 + captured.len())?;
        let mut function = function.clone();
        for (name, index, share, variable) in &captured {
            let value = match find(context, name, *index)? {
                Found::Constant(constant) => Dynamic::from(constant),
                Found::Value(value) => value,
                Found::Nothing => eval(context, variable)?,
                Found::Variable(value) if value.is_shared() => value.clone(),
                Found::Variable(_) => {
                    use_next_in_place();
                    _ = eval(context, share)?;
                    let shared = context.scope().get(name).cloned().unwrap_or_default();
                    captures::note(&shared);
                    meter::keep(CLOSURE_BYTES);
                    shared
                }
            };
            function.add_curry(value);
        }
        Ok(function.into())
    })
}

/// The bytes of the variables that the running function can change.
pub(super) fn bytes_in_reach(context: &Context<'_, '_, '_, '_, '_, '_>) -> usize {
    let own = context.scope().iter_raw().map(|(_, _, value)| value);
    let own = own.filter(|value| !value.is_shared() && !is_scalar(value)).map(Weight::bytes_of);
    own.sum::<usize>() + captures::sum(Weight::bytes_of)
}
