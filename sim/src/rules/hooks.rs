//! When the script's hooks run, what they may spend, and what happens when one fails.
//!
//! A `can_` hook runs in the middle of the action that it judges. Every other hook runs whole,
//! one at a time: what it sets off, such as a death, is a [`Deferred`] that waits until it has
//! ended well. So a failed hook is undone together with all that it would have caused.

use super::budget::TICK_BUDGET;
use super::calls::Deferred;
use super::ctx::{Ctx, Outcome};
use crate::model::{Event, Hook, PlayerId, Refusal, Script, ScriptError, Timer, Value};

/// Operations that cost the tick nothing, for each player who joins or leaves. A crowd can then
/// come or go at once.
const LIFE_OPS: i64 = 500;

/// A timer or a death waits unless the tick has this fraction of a hook's budget left, and `on_tick`
/// is given as much whatever the tick has spent.
const RESERVE_SHARE: i64 = 4;

/// How deep `can_` hooks may be inside other hooks.
const NESTING: u8 = 8;

/// What a failed hook printed is kept, to debug it by: this many of its last lines.
const PRINTS_KEPT: usize = 20;

impl Ctx {
    pub(crate) fn defer(&mut self, next: Deferred) {
        let chain = self.calls.chain + u16::from(self.calls.nesting > 0);
        self.calls.deferred.push_back((chain, next));
    }

    /// The players who are about to be kicked.
    pub(crate) fn kicks(&self) -> impl Iterator<Item = PlayerId> {
        self.calls.deferred.iter().filter_map(|(_, next)| match next {
            Deferred::Kick(player, _) => Some(*player),
            _ => None,
        })
    }

    #[inline]
    pub(super) fn run_deferred(&mut self) {
        while let Some((chain, next)) = self.calls.deferred.pop_front() {
            self.calls.chain = chain;
            match next {
                Deferred::Moved(unit, to) => self.after_moving(unit, to),
                Deferred::Attacked(attacker, target) => self.after_attack(attacker, target),
                Deferred::Damaged(unit, amount, by) => self.after_damage(unit, amount, by),
                Deferred::Dying(unit, by) => self.die(unit, by),
                Deferred::Arrived(unit) => {
                    if self.still_here(Some(unit)).is_some() {
                        self.call(Hook::Arrived, || [unit.into()]);
                    }
                }
                Deferred::EndMatch(winners) => _ = self.end_match(&winners),
                Deferred::Kick(player, reason) => _ = self.kick(player, reason),
            }
        }
        self.calls.chain = 0;
    }

    /// Runs a hook, if the script has it.
    #[inline]
    pub(super) fn call<const N: usize>(&mut self, hook: Hook, args: impl FnOnce() -> [Value; N]) {
        _ = self.ask(hook, args);
    }

    /// As [`Self::call`], for a player who comes or goes.
    pub(super) fn call_for_a_life<const N: usize>(
        &mut self,
        hook: Hook,
        args: impl FnOnce() -> [Value; N],
    ) {
        if !self.store.globals.stage.is_playing() {
            return;
        }
        let before = self.calls.ops_left;
        if self.calls.chain == 0 {
            self.calls.ops_left = before.max(0) + LIFE_OPS;
        }
        self.call(hook, args);
        self.calls.ops_left = self.calls.ops_left.min(before);
    }

    /// As [`Self::call`], for what comes once in a match and must not be left out. It and what it
    /// sets off have a budget apart from the tick's.
    pub(super) fn call_apart<const N: usize>(
        &mut self,
        hook: Hook,
        args: impl FnOnce() -> [Value; N],
    ) {
        let ops_left =
            std::mem::replace(&mut self.calls.ops_left, self.store.settings().start_ops.into());
        self.calls.chain = 0;
        self.call(hook, args);
        self.run_deferred();
        self.calls.ops_left = ops_left;
    }

    /// A player whose `on_player_joined` was cut short would be in the world without being in the
    /// game, so one joins only while the tick has a hook's whole budget.
    pub(super) fn afford_a_join(&mut self) -> Outcome {
        self.calls.joins_wait |=
            self.has(Hook::PlayerJoined) && self.calls.ops_left < self.whole_budget();
        if self.calls.joins_wait { Err(Refusal::Busy) } else { Ok(()) }
    }

    pub(super) fn can_afford_a_hook(&self) -> bool {
        self.calls.ops_left >= self.whole_budget() / RESERVE_SHARE
            && self.calls.chain < self.store.settings().chain_depth
    }

    /// Runs a hook that can wait. Returns false if it must: it was not run, or was cut short.
    pub(super) fn call_if_affordable(&mut self, hook: Hook, args: &[Value]) -> bool {
        if !self.has(hook) {
            return true;
        }
        let (can, had_all) = (self.can_afford_a_hook(), self.calls.ops_left >= self.whole_budget());
        can && (self.run_hook(hook, args) || had_all || self.calls.ops_left > 0)
    }

    fn whole_budget(&self) -> i64 {
        self.store.settings().hook_ops.min(self.store.settings().tick_ops).into()
    }

    /// Gives the script an input that means nothing without it.
    pub(super) fn offer<const N: usize>(
        &mut self,
        hook: Hook,
        args: impl FnOnce() -> [Value; N],
    ) -> Outcome {
        if !self.has(hook) {
            return Err(Refusal::NoHook);
        }
        self.call(hook, args);
        Ok(())
    }

    /// Runs a hook, and refuses if it returns false. One that fails has not refused, so that a bug
    /// in it does not freeze the game. One that could not be run has: else a flood would open
    /// every locked door.
    #[inline]
    pub(super) fn ask<const N: usize>(
        &mut self,
        hook: Hook,
        args: impl FnOnce() -> [Value; N],
    ) -> Outcome {
        if !self.has(hook) || self.may_start(hook) && self.run_hook(hook, &args()) {
            return Ok(());
        }
        Err(Refusal::Forbidden)
    }

    fn may_start(&mut self, hook: Hook) -> bool {
        let limit = self.store.settings().chain_depth;
        if self.calls.chain >= limit {
            let why = format!(
                "not run: {limit} hooks have set each other off, where a timer would break the chain (script.chain_depth)"
            );
            self.complain(hook, why);
        } else if self.calls.nesting >= NESTING {
            self.complain(hook, format!("not run: it is inside {NESTING} other hooks"));
        } else if self.calls.nesting == 0 && self.calls.ops_left <= 0 {
            self.calls.skipped.get_or_insert((hook, 0)).1 += 1;
        } else {
            return true;
        }
        false
    }

    fn complain(&mut self, hook: Hook, message: String) {
        let error = self.game.as_ref().map(|game| game.error_in(hook, message));
        self.events.extend(error.map(|error| Event::ScriptFailed(error.into())));
    }

    /// Runs a hook, all or nothing. Returns false if the hook does, or the tick cuts it short.
    fn run_hook(&mut self, hook: Hook, args: &[Value]) -> bool {
        let settings = self.store.settings();
        let (budget, setting) = match hook {
            Hook::Start | Hook::Reload | Hook::MatchStart | Hook::MatchEnd => {
                (settings.start_ops, "script.start_ops")
            }
            _ if self.calls.ops_left < self.whole_budget() => {
                (self.calls.ops_left.max(0) as u32, TICK_BUDGET)
            }
            _ => (settings.hook_ops, "script.hook_ops"),
        };
        // A hook inside another spends that one's budget.
        let budget = (self.calls.nesting == 0).then_some((budget, setting));
        let (events, deferred) = (self.events.len(), self.calls.deferred.len());
        let game = self.game.clone().expect("it has the hook");
        let savepoint = self.store.savepoint();
        self.calls.nesting += 1;
        let (outcome, ops) = self.timed(hook.name(), |it| game.call(it, hook, args, budget));
        self.calls.nesting -= 1;
        self.calls.ops_left -= ops;
        self.work += ops as u64;
        match outcome {
            Ok(_) => self.store.keep(savepoint),
            Err(_) => self.store.undo(savepoint),
        }
        outcome.unwrap_or_else(|error| {
            self.calls.deferred.truncate(deferred);
            self.take_back_events(events, error);
            !(setting == TICK_BUDGET && self.calls.ops_left <= 0)
        })
    }

    fn take_back_events(&mut self, from: usize, error: ScriptError) {
        let undo = |event| match event {
            Event::Printed { text, .. } => Some(Event::Printed { text, undone: true }),
            _ => None,
        };
        let mut prints: Vec<_> = self.events.drain(from..).filter_map(undo).collect();
        self.events.extend(prints.drain(prints.len().saturating_sub(PRINTS_KEPT)..));
        self.events.push(Event::ScriptFailed(error.into()));
    }

    /// Runs `on_check`. Whatever it changes stays, so this is for a copy of a world.
    pub(crate) fn check_game(&mut self) -> Result<(), ScriptError> {
        let Some(game) = self.game.clone().filter(|_| self.has(Hook::Check)) else {
            return Ok(());
        };
        let refusal = game.error_in(Hook::Check, "it gave false".into());
        let budget = Some((self.store.settings().start_ops, "script.start_ops"));
        game.call(self, Hook::Check, &[], budget).0?.then_some(()).ok_or(refusal)
    }

    pub(super) fn begin_calls(&mut self) {
        self.calls.ops_left = self.store.settings().tick_ops.into();
        self.calls.joins_wait = false;
    }

    #[inline]
    pub(super) fn start_script(&mut self) {
        if !self.store.globals.started && self.store.script().is_some() {
            self.set_up();
        }
    }

    pub(super) fn reload(&mut self, script: &Script) -> Outcome {
        self.load(script).map_err(|error| self.refuse_script(error))?;
        self.set_up();
        Ok(())
    }

    pub(super) fn refuse_script(&mut self, error: ScriptError) -> Refusal {
        self.events.push(Event::ScriptFailed(error.into()));
        Refusal::BadScript
    }

    /// A world's first script gets `on_start`, and each later one `on_reload`. Their budget is
    /// apart from the tick's.
    fn set_up(&mut self) {
        if !self.store.globals.stage.is_playing() {
            return;
        }
        let started = std::mem::replace(&mut self.store.globals.started, true)
            && !self.store.globals.start_failed;
        let printed = self.game.as_ref().map(|it| it.printed_on_loading()).unwrap_or_default();
        self.events.extend(printed.into_iter().map(|text| Event::Printed { text, undone: false }));
        let (ops_left, earlier) = (self.calls.ops_left, self.events.len());
        self.calls.ops_left = self.store.settings().start_ops.into();
        self.call(if started { Hook::Reload } else { Hook::Start }, || []);
        // A hook's own failure is the last thing that it reports.
        self.store.globals.start_failed = matches!(
            self.events.get(earlier..),
            Some([.., Event::ScriptFailed(error)]) if error.hook == Some(Hook::Start.name())
        );
        self.run_deferred();
        self.calls.ops_left = ops_left;
    }

    /// The timers that are due, and then `on_tick`.
    pub(super) fn end_calls(&mut self) {
        // A timer waits for the next tick, rather than be cut short and lost.
        let may_run = |cx: &Self| cx.store.globals.stage.is_playing() && cx.can_afford_a_hook();
        while let Some(timer) = self.store.due_timer().filter(|_| may_run(self)).cloned() {
            let due_ms =
                (timer.due_ms + u64::from(timer.every_ms)).max(self.store.globals.now_ms + 1);
            let again = (timer.every_ms > 0).then(|| Timer { due_ms, ..timer.clone() });
            self.store.put_timer(timer.id, again);
            self.calls.ops_left -= 10 + timer.data.size() as i64 / 8;
            if self.has(Hook::Timer) {
                self.run_hook(Hook::Timer, &[Value::Text(timer.name), timer.data]);
                self.run_deferred();
            }
        }
        if self.has(Hook::Tick) && self.store.globals.stage.is_playing() {
            self.calls.ops_left = self.calls.ops_left.max(self.whole_budget() / RESERVE_SHARE);
            self.run_hook(Hook::Tick, &[Value::Int(self.store.globals.tick.0 as i64)]);
            self.run_deferred();
        }
        if let Some((hook, count)) = self.calls.skipped.take() {
            let ops = self.store.settings().tick_ops;
            self.complain(hook, format!(
                "not run, and {count} hooks in all: the tick has used its {ops} operations (script.tick_ops)"
            ));
        }
    }
}
