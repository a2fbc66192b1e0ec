//! Game scripts, in rhai. `docs/scripting.md` is their manual.
//!
//! A world holds only a script's source. What is compiled from it is a cache that belongs to the
//! thread, as rhai's types do, and no result depends on it.

mod api;
mod captures;
mod convert;
mod error;
mod hook;
mod lending;
mod library;
mod lint;
mod mentions;
mod meter;
mod program;
mod qualified;
mod sandbox;
mod source;
mod testing;

use std::sync::Arc;

pub use self::error::ScriptError;
pub(crate) use self::hook::Hook;
pub(crate) use self::meter::TICK_BUDGET;
use self::program::Program;
pub(crate) use self::sandbox::with_deep_stack;
pub use self::source::Script;
pub use self::testing::TestOutcome;
use crate::Value;
use crate::rules::Rules;

/// A script that is known to compile.
#[derive(Debug)]
pub(crate) struct Loaded {
    source: Script,
    fingerprint: u128,
    /// A bit for each hook that it defines.
    hooks: u32,
}

impl Loaded {
    pub(crate) fn new(source: Script) -> Result<Self, ScriptError> {
        let fingerprint = source.fingerprint();
        let program = Program::cached(&source, fingerprint)?;
        let defined = Hook::ALL.iter().filter(|hook| program.body(**hook).is_some());
        Ok(Self { source, fingerprint, hooks: defined.map(|hook| 1 << *hook as u32).sum() })
    }

    pub(crate) fn source(&self) -> &Script {
        &self.source
    }

    #[inline]
    pub(crate) fn has(&self, hook: Hook) -> bool {
        self.hooks >> hook as u32 & 1 == 1
    }

    fn program(&self) -> std::rc::Rc<Program> {
        Program::cached(&self.source, self.fingerprint).expect("it has compiled before")
    }

    /// What the statements outside its functions printed.
    pub(crate) fn printed_on_loading(&self) -> Vec<Arc<str>> {
        self.program().printed.clone()
    }

    /// An error at the start of a hook that it defines.
    pub(crate) fn error_in(&self, hook: Hook, message: String) -> ScriptError {
        let at = self.program().body(hook).map_or(rhai::Position::NONE, |body| body.position());
        ScriptError::new(self.source.main(), at, message).in_hook(hook)
    }
}

/// Runs a hook that the script defines, with a budget and the name of its setting, or else on the
/// budget of the hook that is running. Returns whether it gave anything but false, and the
/// operations that it took of a budget of its own.
pub(crate) fn run(
    rules: &mut Rules,
    hook: Hook,
    args: &[Value],
    budget: Option<(u32, &'static str)>,
) -> (Result<bool, ScriptError>, i64) {
    let program = rules.store.script().expect("it has the hook").program();
    let body = program.body(hook).expect("it has the hook");
    let call = || sandbox::with_game_engine(|engine| body.call(engine, &program.global, args));
    let (outcome, ops) = lending::lend(rules, || match budget {
        Some((ops, setting)) => meter::with_budget(ops, setting, call),
        None => (call(), 0),
    });
    (outcome.map(|value| value.as_bool() != Ok(false)).map_err(|error| error.in_hook(hook)), ops)
}
