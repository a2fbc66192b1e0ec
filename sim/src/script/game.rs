//! A script as a game that the rules can call.

use std::rc::Rc;
use std::sync::Arc;

use super::coverage::{self, Coverage};
use super::program::Program;
use super::{context, convert, meter, sandbox, stack};
use crate::model::{Hook, HookFilter, Ruleset, Script, ScriptError, Signature, Value};
use crate::rules::budget::{self, Budget};
use crate::rules::{Ctx, Hooks};

/// Every hook.
pub fn hooks() -> impl Iterator<Item = &'static Signature> {
    Hook::ALL.iter().map(|hook| hook.signature())
}

/// Notes which functions of scripts run on this thread meanwhile.
pub fn with_coverage<T>(run: impl FnOnce() -> T) -> (T, Coverage) {
    Program::forget_all();
    coverage::record(run)
}

/// A script that is known to compile under its rules.
#[derive(Debug)]
struct Game {
    source: Script,
    rules: &'static Ruleset,
    fingerprint: u128,
}

pub(crate) fn compile(
    source: &Script,
    rules: &'static Ruleset,
) -> Result<Arc<dyn Hooks>, ScriptError> {
    let fingerprint = source.fingerprint();
    Program::cached(source, fingerprint, rules)?;
    Ok(Arc::new(Game { source: source.clone(), rules, fingerprint }))
}

impl Game {
    fn program(&self) -> Rc<Program> {
        Program::cached(&self.source, self.fingerprint, self.rules).expect("it has compiled before")
    }
}

impl Hooks for Game {
    fn defines(&self, hook: Hook) -> bool {
        self.program().body(hook).is_some()
    }

    fn filters(&self) -> Vec<(Hook, HookFilter)> {
        self.program().filters.clone()
    }

    fn call(
        &self,
        cx: &mut Ctx,
        hook: Hook,
        args: &[Value],
        budget: Option<Budget>,
    ) -> (Result<Value, ScriptError>, i64) {
        let traced = || Program::cached(&self.source, !self.fingerprint, self.rules);
        let program = match cx.is_tracing {
            true => stack::wanted_for(traced).expect("it has compiled before"),
            false => self.program(),
        };
        let body = program.body(hook).expect("it has the hook");
        let call = || {
            budget::spend(hook.signature().price as usize);
            sandbox::with_game_engine(self.rules, |engine| body.call(engine, &program.global, args))
        };
        let (outcome, ops) = context::lend(cx, || match budget {
            Some(budget) => meter::with_budget(budget, self.rules.meters_by_use, call),
            None => (call(), 0),
        });
        let verdict = outcome.map(|value| match value.as_int() {
            _ if hook == Hook::Command => convert::to_answer(&value),
            Ok(number) if hook.has_an_answer() => number.into(),
            _ if hook.has_an_answer() && value.is_string() => value.to_string().as_str().into(),
            _ => Value::Bool(value.as_bool() != Ok(false)),
        });
        (verdict.map_err(|error| error.in_hook(hook)), ops)
    }

    fn error_in(&self, hook: Hook, message: String) -> ScriptError {
        let at = self.program().body(hook).map_or(rhai::Position::NONE, |body| body.position());
        ScriptError::new(self.source.main(), at, message).in_hook(hook)
    }

    fn printed_on_loading(&self) -> Vec<Arc<str>> {
        self.program().printed.clone()
    }
}
