//! Running a game's systems, hooks and functions, each all or nothing.

use std::panic::Location;
use std::sync::Arc;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::builder::{Game, Phase};
use super::context;
use super::error::{Error, Result};
use super::handler::Callback;
use crate::model::limits::WAITING_HOOKS;
use crate::model::{Account, Event, Hook, HookFilter, Input, Lane, Refusal, ScriptError, Value};
use crate::rules::budget::{self, Budget};
use crate::rules::ctx::{Ctx, Fallible, Hooks, Outcome};

fn hash_of(record: &impl Serialize) -> u64 {
    xxh3_64(&postcard::to_stdvec(record).expect("records serialise"))
}

impl Ctx {
    /// The world's game in Rust, if this build has that version.
    #[inline]
    pub(crate) fn code(&self) -> Option<Game> {
        Some(Game(self.store.game()?.code.clone()?.downcast().ok()?))
    }

    /// A script's hooks, together with those in Rust.
    pub(in crate::rules) fn beside_rust(
        &self,
        script: Option<Arc<dyn Hooks>>,
    ) -> Option<Arc<dyn Hooks>> {
        match self.code() {
            Some(game) => Some(Arc::new(Both { game, script })),
            None => script,
        }
    }

    /// The rules decide which steps to leave out before they call either side.
    pub(in crate::rules) fn check_limits(&self, script: &dyn Hooks) -> Result<(), ScriptError> {
        let Some(game) = self.code() else { return Ok(()) };
        let shared = script.filters().into_iter().find(|it| game.has_hook(it.0));
        let why = "limit_hook cannot limit a hook that the game has in Rust too";
        shared.map_or(Ok(()), |(hook, _)| Err(script.error_in(hook, why.into())))
    }

    pub(in crate::rules) fn has_systems(&self) -> bool {
        self.code().is_some_and(|game| game.0.systems.iter().any(|it| it.0 != Phase::Migration))
    }

    pub(super) fn start_trail(&mut self, inputs: &[Input]) {
        if self.code().is_some_and(|game| game.0.watcher.is_some()) {
            self.calls.trail =
                Some(hash_of(&(self.store.hash_at_rest(), self.store.globals, inputs)));
        }
    }

    #[inline]
    pub(in crate::rules) fn run_phase(&mut self, phase: Phase) {
        if let Some(game) = self.code() {
            for (_, system) in game.0.systems.iter().filter(|it| it.0 == phase) {
                if self.store.globals.stage.is_playing() {
                    _ = self.run_system(&game, system);
                }
            }
        }
    }

    pub(super) fn run_system(&mut self, game: &Game, system: &Callback) -> Outcome {
        let waiting = self.store.task_count(Lane::Hooks) + self.store.task_count(Lane::Later);
        self.calls.account = Account::Game;
        self.calls.nesting += 1;
        let outcome = self.timed(system.name, |cx| {
            cx.undo_if_failed(|cx| {
                cx.run_rust(game, system, &[], true)?;
                if waiting >= WAITING_HOOKS && !cx.calls.deferred.is_empty() {
                    let why =
                        format!("it sets off more hooks, and {WAITING_HOOKS} are waiting already");
                    return Err(Error::fault(why).at(system.place));
                }
                Ok(())
            })
        });
        self.calls.nesting -= 1;
        self.run_deferred();
        outcome.map_err(|error| {
            self.events.push(Event::ScriptFailed(error.report(Some(system.name)).into()));
            Refusal::HookFailed
        })
    }

    /// Runs the game's function with this name and as many parameters, if it has one.
    pub(crate) fn call_function(
        &mut self,
        (name, params): (&str, usize),
        args: impl FnOnce() -> Fallible<Vec<Value>>,
    ) -> Option<Fallible<Value>> {
        let game = self.code()?;
        let (price, function) =
            game.0.functions.iter().find(|it| (it.1.name, it.1.params) == (name, params))?;
        Some(budget::pay(*price as usize).and_then(|()| args()).and_then(|args| {
            let outcome = self.undo_if_failed(|cx| cx.run_rust(&game, function, &args, false));
            outcome.map_err(|error| format!("{name}: {error}"))
        }))
    }

    fn undo_if_failed<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (mut result, events) = (None, self.events.len());
        let outcome = self
            .or_undo(|cx| result.insert(run(cx)).as_ref().map(drop).or(Err(Refusal::HookFailed)));
        for event in self.events.iter_mut().skip(events).filter(|_| outcome.is_err()) {
            if let Event::Printed { undone, .. } = event {
                *undone = true;
            }
        }
        result.expect("it has run")
    }

    fn run_rust(
        &mut self,
        game: &Game,
        callback: &Callback,
        args: &[Value],
        is_free: bool,
    ) -> Result<Value> {
        let outer = std::mem::replace(&mut self.calls.is_unmetered, is_free);
        let watch = game.0.watcher.as_ref().zip(self.calls.trail).map(|(watcher, trail)| {
            let before = hash_of(&(trail, callback.name));
            self.calls.trail = Some(before);
            (watcher, before, self.store.savepoint())
        });
        let outcome = (callback.run)(&mut context::Ctx(self), args);
        if let Some((watcher, before, savepoint)) = watch {
            let state = self.store.hash_since(&savepoint);
            self.store.keep(savepoint);
            let set_off = format!("{:?}", self.calls.deferred);
            let after = hash_of(&(before, state, set_off, outcome.as_ref().ok()));
            self.calls.trail = Some(after);
            watcher(callback.name, before, after);
        }
        self.calls.is_unmetered = outer;
        outcome
    }
}

impl Game {
    pub(crate) fn has_hook(&self, hook: Hook) -> bool {
        self.callback(hook).is_some()
    }

    fn callback(&self, hook: Hook) -> Option<&Callback> {
        self.0.hooks.iter().find(|it| it.0 == hook).map(|it| &it.1)
    }
}

/// A game's hooks in Rust, and then its script's.
#[derive(Debug)]
struct Both {
    game: Game,
    script: Option<Arc<dyn Hooks>>,
}

impl Both {
    fn script_with(&self, hook: Hook) -> Option<&dyn Hooks> {
        self.script.as_deref().filter(|it| it.defines(hook))
    }

    /// What Rust makes of a hook. None leaves it to the script.
    fn call_rust(
        &self,
        cx: &mut Ctx,
        hook: Hook,
        args: &[Value],
    ) -> Result<Option<Value>, ScriptError> {
        let mut run = |it: &Callback, args: &[Value]| {
            cx.run_rust(&self.game, it, args, true).map_err(|error| error.report(Some(it.name)))
        };
        if let (Hook::Message, [player, Value::Text(name), data]) = (hook, args) {
            if let Some((_, command, _)) =
                self.game.0.commands.iter().find(|it| *it.1.name == **name)
            {
                return run(command, &[player.clone(), data.clone()]).map(Some);
            } else if !self.game.has_hook(hook) && self.script_with(hook).is_none() {
                let error = self.error_in(hook, format!("there is no command {name:?}"));
                return Err(ScriptError { thrown: true, ..error });
            }
        }
        let Some(callback) = self.game.callback(hook) else { return Ok(None) };
        let answer = run(callback, args)?;
        let goes_on = matches!(answer, Value::Nothing | Value::Bool(true));
        Ok((!goes_on || self.script_with(hook).is_none()).then_some(answer))
    }
}

impl Hooks for Both {
    fn defines(&self, hook: Hook) -> bool {
        self.game.has_hook(hook)
            || hook == Hook::Message && !self.game.0.commands.is_empty()
            || self.script_with(hook).is_some()
    }

    fn filters(&self) -> Vec<(Hook, HookFilter)> {
        self.script.as_ref().map(|it| it.filters()).unwrap_or_default()
    }

    /// Rust pays for the call alone.
    fn call(
        &self,
        cx: &mut Ctx,
        hook: Hook,
        args: &[Value],
        budget: Option<Budget>,
    ) -> (Result<Value, ScriptError>, i64) {
        let price = hook.signature().price;
        match (self.call_rust(cx, hook, args).transpose(), &self.script, budget) {
            (Some(outcome), _, Some(_)) => (outcome, price.into()),
            (Some(outcome), _, None) => {
                budget::spend(price as usize);
                (outcome, 0)
            }
            (None, script, _) => {
                script.as_ref().expect("one side has it").call(cx, hook, args, budget)
            }
        }
    }

    fn error_in(&self, hook: Hook, message: String) -> ScriptError {
        if let Some(script) = self.script_with(hook) {
            return script.error_in(hook, message);
        }
        let mut all =
            self.game.callback(hook).into_iter().chain(self.game.0.commands.iter().map(|it| &it.1));
        let place = all.next().map_or(Location::caller(), |it| it.place);
        Error::fault(message).at(place).report(Some(hook.name()))
    }

    fn printed_on_loading(&self) -> Vec<Arc<str>> {
        self.script.as_ref().map(|it| it.printed_on_loading()).unwrap_or_default()
    }
}
