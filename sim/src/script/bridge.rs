//! What a game in Rust can do only in a build that has scripts.

use rhai::{Caches, EvalContext, Position, Scope};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::convert::{to_dynamic, to_value};
use super::{context, sandbox};
use crate::model::{ScriptError, Value};
use crate::rules::game::{Ctx, Game, Handler, Result};

impl Game {
    /// Gives scripts a function. A call costs them `price` operations, and what the work that it asks of
    /// the [`Ctx`] would. If it fails, it is undone, and they can catch that.
    #[track_caller]
    pub fn function<S>(self, name: &'static str, price: u32, function: impl Handler<S>) -> Self {
        let is_free = sandbox::callables().into_iter().all(|it| it.0 != name);
        self.expect(is_free, || format!("scripts have a function {name} already"))
            .with_function(name, price, function)
    }
}

impl Ctx<'_> {
    /// Calls any function that a script can, such as `cx.call("set_hidden", (unit, true))`. `mordant doc`
    /// lists them. The arguments are a tuple, and the result is of whichever type can be
    /// [read](Value::read) from it: say `()` to ignore it.
    #[track_caller]
    pub fn call<R: DeserializeOwned>(&mut self, name: &str, args: impl Serialize) -> Result<R> {
        let args = match Value::of(&args)? {
            Value::Nothing => [].into(),
            Value::List(args) => args,
            one => [one].into(),
        };
        self.act(name, |cx| {
            let mut args = Vec::from_iter(args.iter().map(to_dynamic));
            // This call is traced already, and with its line.
            let is_tracing = std::mem::take(&mut cx.is_tracing);
            let outcome = sandbox::with_game_engine(cx.store.rules(), |engine| {
                let (global, caches) = (&mut engine.new_global_runtime_state(), &mut Caches::new());
                context::lend(cx, || {
                    EvalContext::new(engine, global, caches, &mut Scope::new(), None)
                        .call_native_fn_raw(name, false, &mut Vec::from_iter(&mut args))
                })
            });
            cx.is_tracing = is_tracing;
            let answer =
                outcome.map_err(|it| ScriptError::from_running("", Position::NONE, *it).message)?;
            to_value(&answer)?.read().map_err(|why| format!("the result of {name}: {why}"))
        })
    }
}
