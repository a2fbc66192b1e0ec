//! The phases of a tick, and how they share `script.tick_ops`. Work may be late, but is never lost.
//!
//! A hook is tried with what its account can spend. If that is too little, it is undone without a
//! trace and waits in the world's queue. Each tick opens with one task from there, which gets all
//! that a hook may take, so the queue always moves.
//!
//! While inputs are applied, half of the budget is split evenly among those who sent any, and
//! nobody can spend another's share. The other half goes to whoever needs it first.

use super::budget::TICK_BUDGET;
use super::ctx::{Ctx, Outcome, Scheduler};
use super::game::Phase;
use super::queue::Work;
use crate::model::limits::WAITING_HOOKS;
use crate::model::{Account, Command, Event, Hook, Input, Lane, PlayerId, Refusal, Task, Value};

/// Operations that cost the tick nothing, for each player who joins. A crowd can then come at once.
const JOIN_OPS: i64 = 500;

/// In one tick of so many, a join or a letter takes the place of the task that opens it.
const JOIN_TURN: u64 = 4;

/// A hook is whole until the tick has spent this fraction of its budget. So an endless loop is
/// found and named, even in a `can_step` that cannot wait.
const EARLY: i64 = 8;

/// Orders and timers each get this fraction of the budget, whatever came before them. A player's
/// turn at the queue lasts for as much.
const SLICE: i64 = 16;

/// The note that `on_tick` has run out of operations. Until it next ends, it gets only what a tick has left,
/// so that two endless loops do not hold a tick for twice as long as one.
const RUN_OUT: &str = "on_tick has run out";

pub(super) struct FairShares;

impl Scheduler for FairShares {
    fn begin_tick(&self, cx: &mut Ctx, inputs: &[Input]) {
        let (half, calls) = (tick_ops(cx) / 2, &mut cx.calls);
        let is_order = |it: &Input| matches!(it, Input::Command { command: Command::Order(_), .. });
        let is_spent = cx.game.is_some() || inputs.iter().any(is_order);
        let senders = if is_spent { count_senders(inputs) } else { 0 };
        // The game is one more, for joins, departures and the operator.
        (calls.ops_left, calls.share, calls.spent) = (half, half / (senders + 1), 0);
        (calls.account, calls.joins_wait, calls.is_join_whole) = (Account::Game, false, false);
        calls.letters_wait = false;
        calls.taken.clear();
    }

    fn run_tick(&self, cx: &mut Ctx, inputs: &[Input], first: usize) {
        let is_held = inputs.contains(&Input::Hold);
        open_with_late_work(cx, inputs, is_held);
        cx.apply_inputs(inputs, first);
        (cx.calls.account, cx.calls.share) = (Account::Game, 0);
        if is_held {
            return run_owed_work(cx, true);
        }
        allow(cx, if cx.has_late_work() { 2 } else { 1 });
        cx.expire_players();
        cx.referee();
        cx.run_phase(Phase::BeforeOrders);
        cx.timed("paths", Ctx::run_orders);
        cx.run_phase(Phase::AfterOrders);
        run_owed_work(cx, false);
        run_on_tick(cx);
        cx.run_phase(Phase::Last);
    }

    fn call(&self, cx: &mut Ctx, hook: Hook, args: &[Value]) -> Outcome {
        if !cx.may_nest(hook) {
            return Err(Refusal::Forbidden);
        }
        let (calls, whole) = (&cx.calls, cx.store.settings().hook_ops);
        let key = if let Account::Player(id) = calls.account { Some(id) } else { None };
        let taken = calls.taken.get(key).copied().unwrap_or(0);
        let own = (calls.share - taken).max(0);
        let allowed = own + calls.ops_left.max(0);
        let is_whole = allowed >= whole.into()
            || calls.is_whole
            || calls.nesting > 0
            || calls.spent * EARLY < tick_ops(cx);
        let budget = cx.start_budget(hook).unwrap_or(match is_whole {
            true => (whole, "script.hook_ops"),
            false => (allowed as u32, TICK_BUDGET),
        });
        if budget.0 > 0 {
            let overload = (cx.store.task_count(Lane::Hooks) + cx.store.task_count(Lane::Later)
                >= WAITING_HOOKS)
                .then(|| {
                    format!("it sets off more hooks, and {WAITING_HOOKS} are waiting already")
                });
            let (outcome, ops) = cx.invoke(hook, args, budget, overload);
            cx.calls.spent += ops;
            cx.calls.ops_left -= (ops - own).max(0);
            if own > 0 {
                cx.calls.taken.put(key, Some(taken + ops));
            }
            match outcome {
                Ok(allows) => return allows.then_some(()).ok_or(Refusal::Forbidden),
                Err(_) if budget.1 == TICK_BUDGET && ops >= allowed => {}
                Err(failure) => {
                    cx.report_failure(failure);
                    return Err(Refusal::HookFailed);
                }
            }
        }
        cx.calls.is_short = true;
        Err(Refusal::Busy)
    }

    fn run_deferred(&self, cx: &mut Ctx) {
        while let Some((chain, task)) = cx.calls.deferred.pop_front() {
            let account = cx.calls.account;
            cx.calls.chain = chain;
            if matches!(task, Task::Kick(..) | Task::EndMatch(_)) {
                // They are not put off, or play would go on. Their own hooks can wait.
                _ = cx.perform(&task);
            } else if chain >= cx.store.settings().chain_depth {
                cx.put_off(Account::Game, Lane::Later, 0, task);
            } else if let Task::Transfer(player, _) = task {
                _ = self.submit(cx, Account::Player(player), task);
            } else if cx.store.owes(account, Lane::Hooks)
                || cx.atomically(|cx| cx.perform(&task)) == Err(Refusal::Busy)
            {
                cx.put_off(account, Lane::Hooks, chain, task);
            }
        }
    }

    /// A share is spent on what its player is owed first, so they need not wait for a turn.
    fn catch_up(&self, cx: &mut Ctx, player: PlayerId) {
        let (common, account) = (std::mem::take(&mut cx.calls.ops_left), Account::Player(player));
        let has_share = |cx: &Ctx| {
            cx.calls.share + cx.calls.ops_left
                > cx.calls.taken.get(Some(player)).copied().unwrap_or(0)
        };
        while let Some(key) =
            cx.store.next_players_task(player).filter(|key| key.0 == account && has_share(cx))
            && cx.run_work(Work::Task(key), false).is_ok()
        {}
        cx.calls.ops_left += common;
    }

    fn submit(&self, cx: &mut Ctx, account: Account, task: Task) -> Outcome {
        // The operator waits for nothing but their own commands.
        let is_behind = cx.store.owes(account, Lane::Commands)
            || account != Account::Game && cx.store.owes(account, Lane::Hooks);
        let outcome =
            if is_behind { Err(Refusal::Busy) } else { cx.atomically(|cx| cx.perform(&task)) };
        match outcome {
            Err(Refusal::Busy) => cx.queue_command(account, &task),
            outcome => outcome,
        }
    }

    /// A player is never in the world before their hook has run, so a join does not wait there. The
    /// host gives it again.
    fn admit(
        &self,
        cx: &mut Ctx,
        player: PlayerId,
        place: &dyn Fn(&mut Ctx) -> Outcome,
    ) -> Outcome {
        if cx.calls.joins_wait {
            return Err(Refusal::Busy);
        }
        let (left, spent) = (cx.calls.ops_left, cx.calls.spent);
        cx.calls.ops_left = left.max(0) + JOIN_OPS;
        cx.calls.is_whole = std::mem::take(&mut cx.calls.is_join_whole);
        let share = std::mem::take(&mut cx.calls.share);
        let outcome = cx.atomically(|cx| {
            place(cx)?;
            cx.events.push(Event::Joined(player));
            if cx.store.globals.stage.is_playing() {
                _ = cx.call_on_player_joined(player, false);
            } else {
                _ = cx.call_in_lobby(Hook::LobbyJoined, player);
            }
            Ok(())
        });
        let calls = &mut cx.calls;
        (calls.ops_left, calls.spent) =
            (calls.ops_left.min(left), spent.max(calls.spent - JOIN_OPS));
        (calls.share, calls.is_whole, calls.joins_wait) =
            (share, false, outcome == Err(Refusal::Busy));
        outcome
    }

    fn may_set_off(&self, cx: &Ctx, _: Hook) -> bool {
        cx.calls.nesting > 0 || !cx.store.owes(cx.calls.account, Lane::Hooks)
    }
}

impl Ctx {
    /// Pays for work of the engine's own as for a hook, before it is done.
    pub(super) fn afford(&mut self, ops: i64) -> Outcome {
        if !self.store.rules().owes_work {
            return Ok(());
        }
        let is_whole = self.calls.is_whole || self.calls.spent * EARLY < tick_ops(self);
        let calls = &mut self.calls;
        let key = if let Account::Player(id) = calls.account { Some(id) } else { None };
        let taken = calls.taken.get(key).copied().unwrap_or(0);
        let own = (calls.share - taken).max(0);
        if !is_whole && ops > own + calls.ops_left.max(0) {
            return Err(Refusal::Busy);
        }
        calls.spent += ops;
        calls.ops_left -= (ops - own).max(0);
        calls.taken.put(key, Some(taken + ops));
        self.work += ops as u64;
        Ok(())
    }
}

fn tick_ops(cx: &Ctx) -> i64 {
    cx.store.settings().tick_ops.into()
}

/// The players who have a command among the inputs. Ids that are far apart may count as one.
fn count_senders(inputs: &[Input]) -> i64 {
    let mut seen = [0_u64; 256];
    for input in inputs {
        if let Input::Command { player, .. } = input {
            seen[player.0 as usize / 64 % 256] |= 1 << (player.0 % 64);
        }
    }
    seen.iter().map(|bits| i64::from(bits.count_ones())).sum()
}

/// Gives the next phase one of so many parts of what the tick has left.
fn allow(cx: &mut Ctx, parts: i64) {
    cx.calls.ops_left = ((tick_ops(cx) - cx.calls.spent) / parts).max(tick_ops(cx) / SLICE);
}

/// The game's work and the players' take it in turns to go first.
fn open_with_late_work(cx: &mut Ctx, inputs: &[Input], is_held: bool) {
    let tick = cx.store.globals.tick.0;
    let is_heard = [Hook::PlayerJoined, Hook::LobbyJoined, Hook::CanJoin, Hook::CanName]
        .iter()
        .any(|it| cx.has(*it));
    let is_join = |input: &Input| match input {
        Input::Join(_) | Input::Return(_) => is_heard,
        other => matches!(other, Input::Receive(_)),
    };
    cx.calls.is_join_whole = tick.is_multiple_of(JOIN_TURN) && inputs.iter().any(is_join);
    if cx.calls.is_join_whole || !cx.has_late_work() {
        return;
    }
    let games = cx.next_of_the_game(is_held, cx.tick_ms());
    let players = cx.next_of_the_players();
    // It is no part of any share, which are for this tick's inputs.
    let share = std::mem::take(&mut cx.calls.share);
    if let Some(work) = if tick % JOIN_TURN == 2 { games.or(players) } else { players.or(games) } {
        _ = cx.run_work(work, true);
        cx.end_turn(work);
    }
    cx.calls.share = share;
}

/// Timers, and all that waits. While players wait too, the game has half of what is left at first.
fn run_owed_work(cx: &mut Ctx, is_held: bool) {
    let run_games = |cx: &mut Ctx| {
        while let Some(work) = cx.next_of_the_game(is_held, 0).filter(|_| cx.calls.ops_left > 0) {
            cx.run_work(work, false).ok()?;
        }
        Some(())
    };
    let do_players_wait = cx.next_of_the_players().is_some();
    allow(cx, if do_players_wait { 2 } else { 1 });
    run_games(cx);
    cx.calls.ops_left = tick_ops(cx) - cx.calls.spent;
    let mut turn = (Account::Game, 0);
    while let Some(work) = cx.next_of_the_players().filter(|_| cx.calls.ops_left > 0) {
        if turn.0 != work.account() {
            turn = (work.account(), cx.calls.spent + tick_ops(cx) / SLICE);
        }
        cx.begin_turn(work);
        if cx.run_work(work, false).is_err() {
            break;
        } else if cx.calls.spent >= turn.1 {
            cx.end_turn(work);
            turn.0 = Account::Game;
        }
    }
    if do_players_wait {
        run_games(cx);
    }
    cx.forget_turn_if_idle();
}

fn run_on_tick(cx: &mut Ctx) {
    if cx.has(Hook::Tick) && cx.store.globals.stage.is_playing() {
        let tick = cx.store.globals.tick.0 as i64;
        cx.calls.account = Account::Game;
        let (has_run_out, spent) = (cx.store.noted(None, RUN_OUT).is_some(), cx.calls.spent);
        allow(cx, 1);
        let args = || [tick.into()];
        let outcome =
            if has_run_out { cx.call(Hook::Tick, args) } else { cx.call_whole(Hook::Tick, args) };
        let is_endless =
            outcome.is_err() && cx.calls.spent - spent >= cx.store.settings().hook_ops.into();
        cx.store.put_note(
            None,
            RUN_OUT,
            (is_endless || outcome == Err(Refusal::Busy)).then_some(1),
        );
        allow(cx, 1);
        cx.run_deferred();
    }
}
