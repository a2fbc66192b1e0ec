//! Calling the game's hooks, all or nothing.
//!
//! A `can_` hook runs in the middle of the action that it judges. Every other hook runs whole,
//! one at a time: what it sets off, such as a death, is a [`Task`] that waits until it has
//! ended well. So a failed hook is undone together with all that it would have caused.

use std::sync::Arc;

use super::budget::Budget;
use super::ctx::{Ctx, Outcome};
use crate::model::{Event, Hook, PlayerId, Refusal, ScriptError, Task, Value};

/// How deep `can_` hooks may be inside other hooks.
const NESTING: u8 = 8;

/// What a failed hook printed is kept, to debug it by: this many of its last lines.
const PRINTS_KEPT: usize = 20;

/// A hook that was undone.
pub(super) struct Failure {
    error: ScriptError,
    printed: Vec<Arc<str>>,
}

impl Ctx {
    pub(super) fn defer(&mut self, task: Task) {
        let chain = self.calls.chain + u16::from(self.calls.nesting > 0);
        self.calls.deferred.push_back((chain, task));
    }

    /// The players who are about to be kicked.
    pub(super) fn kicks(&self) -> impl Iterator<Item = PlayerId> {
        self.calls.deferred.iter().filter_map(|(_, task)| match task {
            Task::Kick(player, _) => Some(*player),
            _ => None,
        })
    }

    #[inline]
    pub(super) fn run_deferred(&mut self) {
        if !self.calls.deferred.is_empty() {
            self.scheduler().run_deferred(self);
        }
        self.calls.chain = 0;
    }

    /// Runs a `can_` hook, if the game has it. The answer is [`Refusal::Forbidden`] if it gives false,
    /// [`Refusal::HookFailed`] if it fails, and [`Refusal::Busy`] if the tick cannot afford it.
    #[inline]
    pub(super) fn ask<const N: usize>(
        &mut self,
        hook: Hook,
        args: impl FnOnce() -> [Value; N],
    ) -> Outcome {
        if self.has(hook) { self.scheduler().call(self, hook, &args()) } else { Ok(()) }
    }

    /// The same for any other hook, whose value means nothing.
    #[inline]
    pub(super) fn call<const N: usize>(
        &mut self,
        hook: Hook,
        args: impl FnOnce() -> [Value; N],
    ) -> Outcome {
        self.ask(hook, args)
            .or_else(|why| if why == Refusal::Forbidden { Ok(()) } else { Err(why) })
    }

    /// The same, with all that a hook may take, whatever the tick has left.
    pub(super) fn call_whole<const N: usize>(
        &mut self,
        hook: Hook,
        args: impl FnOnce() -> [Value; N],
    ) -> Outcome {
        let outer = std::mem::replace(&mut self.calls.is_whole, true);
        let outcome = self.call(hook, args);
        self.calls.is_whole = outer;
        outcome
    }

    /// Gives the game an input that means nothing without it.
    pub(super) fn offer<const N: usize>(
        &mut self,
        hook: Hook,
        args: impl FnOnce() -> [Value; N],
    ) -> Outcome {
        if self.has(hook) { self.call(hook, args) } else { Err(Refusal::NoHook) }
    }

    /// Runs what comes once in a script's life or in a match. It has a budget apart from the tick's.
    pub(super) fn apart<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let start_ops = self.store.settings().start_ops.into();
        let outer = (std::mem::replace(&mut self.calls.ops_left, start_ops), self.calls.spent);
        self.calls.chain = 0;
        let result = run(self);
        self.run_deferred();
        (self.calls.ops_left, self.calls.spent) = outer;
        result
    }

    /// Refuses an action whose hooks would only join a queue.
    #[inline]
    pub(super) fn expect_to_afford(&self, hooks: &[Hook]) -> Outcome {
        let must_wait = |hook: &Hook| self.has(*hook) && !self.scheduler().may_set_off(self, *hook);
        if hooks.iter().any(must_wait) { Err(Refusal::Busy) } else { Ok(()) }
    }

    /// Takes an action whole. If one of its hooks lacks the budget to end, nothing has happened, and
    /// the answer is [`Refusal::Busy`].
    pub(super) fn atomically(&mut self, action: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.game.is_none() || self.calls.nesting > 0 {
            return action(self);
        }
        let (events, deferred) = (self.events.len(), self.calls.deferred.len());
        let (savepoint, outer) = (self.store.savepoint(), std::mem::take(&mut self.calls.is_short));
        let outcome = action(self);
        if std::mem::replace(&mut self.calls.is_short, outer) || outcome == Err(Refusal::Busy) {
            self.store.undo(savepoint);
            self.events.truncate(events);
            self.calls.deferred.truncate(deferred);
            return Err(Refusal::Busy);
        }
        self.store.keep(savepoint);
        outcome
    }

    /// Undoes an action that is refused, with the hooks that ran in it. What they printed is kept, and
    /// their errors.
    pub(super) fn or_undo(&mut self, action: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let (events, deferred) = (self.events.len(), self.calls.deferred.len());
        let savepoint = self.store.savepoint();
        let outcome = action(self);
        if outcome.is_ok() {
            self.store.keep(savepoint);
        } else {
            self.store.undo(savepoint);
            self.calls.deferred.truncate(deferred);
            let is_undone =
                |it: &mut Event| !matches!(it, Event::Printed { .. } | Event::ScriptFailed(_));
            self.events.extract_if(events.., is_undone).for_each(drop);
        }
        outcome
    }

    /// Says whether one more hook may run inside those that are running, and else reports that.
    pub(super) fn may_nest(&mut self, hook: Hook) -> bool {
        if self.calls.nesting >= NESTING {
            self.complain(hook, format!("not run: it is inside {NESTING} other hooks"));
        }
        self.calls.nesting < NESTING
    }

    pub(super) fn complain(&mut self, hook: Hook, message: String) {
        let error = self.game.as_ref().map(|game| game.error_in(hook, message));
        self.events.extend(error.map(|error| Event::ScriptFailed(error.into())));
    }

    /// The budget of a hook that starts a script or a match, or ends one.
    pub(super) fn start_budget(&self, hook: Hook) -> Option<Budget> {
        matches!(
            hook,
            Hook::Start
                | Hook::Reload
                | Hook::MatchStart
                | Hook::MatchEnd
                | Hook::Check
                | Hook::Lobby
        )
        .then(|| (self.store.settings().start_ops, "script.start_ops"))
    }

    /// Runs a hook, and undoes it if it fails, or if it sets something off where `overload` forbids
    /// that. Gives whether it returned anything but false, and the operations that it took. One
    /// inside a script's spends that one's budget.
    pub(super) fn invoke(
        &mut self,
        hook: Hook,
        args: &[Value],
        budget: Budget,
        overload: Option<String>,
    ) -> (Result<bool, Failure>, i64) {
        self.trace_rules();
        let is_in_rust = std::mem::take(&mut self.calls.is_unmetered);
        let budget = (self.calls.nesting == 0 || is_in_rust).then_some(budget);
        let (events, deferred) = (self.events.len(), self.calls.deferred.len());
        let game = self.game.clone().expect("it has the hook");
        let savepoint = self.store.savepoint();
        self.calls.nesting += 1;
        let (mut outcome, ops) = self.in_frame((hook.name(), args), |cx| {
            cx.timed(hook.name(), |cx| game.call(cx, hook, args, budget))
        });
        self.calls.nesting -= 1;
        self.calls.is_unmetered = is_in_rust;
        self.work += ops as u64;
        if let Some(why) = overload.filter(|_| self.calls.deferred.len() > deferred) {
            outcome = outcome.and(Err(game.error_in(hook, why)));
        }
        match outcome {
            Ok(_) => self.store.keep(savepoint),
            Err(_) => self.store.undo(savepoint),
        }
        let fail = |error| {
            self.calls.deferred.truncate(deferred);
            let printed = self.events.drain(events..).filter_map(|event| match event {
                Event::Printed { text, .. } => Some(text),
                _ => None,
            });
            Failure { error, printed: printed.collect() }
        };
        let verdict = outcome.map_err(fail).map(|answer| {
            self.calls.answer = answer;
            !matches!(self.calls.answer, Value::Bool(false))
        });
        (verdict, ops)
    }

    pub(super) fn report_failure(&mut self, Failure { error, mut printed }: Failure) {
        let last = printed.drain(printed.len().saturating_sub(PRINTS_KEPT)..);
        self.events.extend(last.map(|text| Event::Printed { text, undone: true }));
        self.events.push(Event::ScriptFailed(error.into()));
    }

    /// The last failure that this tick has reported.
    pub(crate) fn last_failure(&self) -> Option<&ScriptError> {
        self.events.iter().rev().find_map(|event| match event {
            Event::ScriptFailed(error) => Some(&**error),
            _ => None,
        })
    }

    /// Runs `on_check`. Whatever it changes stays, so this is for a copy of a world.
    pub(crate) fn check_game(&mut self) -> Result<(), ScriptError> {
        let Some(game) = self.game.clone().filter(|_| self.has(Hook::Check)) else { return Ok(()) };
        let refusal = game.error_in(Hook::Check, "it gave false".into());
        let budget = self.start_budget(Hook::Check);
        (game.call(self, Hook::Check, &[], budget).0? != false.into()).then_some(()).ok_or(refusal)
    }
}
