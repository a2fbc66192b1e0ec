//! One budget for all, spent in the order of arrival. A hook past it is cut short or left out.

use crate::model::{
    Account, Event, Holder, Hook, Input, PlayerId, Refusal, Stage, Stored, Task, Timer, UnitId,
    Value,
};
use crate::rules::budget::TICK_BUDGET;
use crate::rules::ctx::{Ctx, Outcome, Scheduler};

/// Operations that cost the tick nothing, for each player who joins or leaves.
const LIFE_OPS: i64 = 500;

/// A timer or a death waits unless the tick has this fraction of a hook's budget left, and `on_tick`
/// is given as much whatever the tick has spent.
const RESERVE_SHARE: i64 = 4;

pub(in crate::rules) struct FirstCome;

impl Scheduler for FirstCome {
    fn begin_tick(&self, cx: &mut Ctx, _: &[Input]) {
        cx.calls.ops_left = cx.store.settings().tick_ops.into();
        cx.calls.joins_wait = false;
    }

    fn run_tick(&self, cx: &mut Ctx, inputs: &[Input], first: usize) {
        resume_deaths(cx);
        cx.apply_inputs(inputs, first);
        cx.expire_players();
        cx.referee();
        cx.timed("paths", Ctx::run_orders);
        run_timers(cx);
        if cx.has(Hook::Tick) && cx.store.globals.stage.is_playing() {
            cx.calls.ops_left = cx.calls.ops_left.max(whole_budget(cx) / RESERVE_SHARE);
            run_hook(cx, Hook::Tick, &[Value::Int(cx.store.globals.tick.0 as i64)]);
            cx.run_deferred();
        }
        if let Some((hook, count)) = cx.calls.skipped.take() {
            let ops = cx.store.settings().tick_ops;
            cx.complain(hook, format!(
                "not run, and {count} hooks in all: the tick has used its {ops} operations (script.tick_ops)"
            ));
        }
    }

    /// One that fails has not refused, and one that could not be run has.
    fn call(&self, cx: &mut Ctx, hook: Hook, args: &[Value]) -> Outcome {
        if may_start(cx, hook) && run_hook(cx, hook, args) {
            Ok(())
        } else {
            Err(Refusal::Forbidden)
        }
    }

    fn run_deferred(&self, cx: &mut Ctx) {
        while let Some((chain, task)) = cx.calls.deferred.pop_front() {
            cx.calls.chain = chain;
            match task {
                Task::Dying(unit, by) => die(cx, unit, by),
                task => _ = cx.perform(&task),
            }
        }
    }

    fn submit(&self, cx: &mut Ctx, _: Account, task: Task) -> Outcome {
        match task {
            Task::Depart { player, .. } => {
                call_for_a_life(cx, Hook::PlayerLeft, player);
                cx.remove_player(player, false);
                Ok(())
            }
            Task::Operator(words) => cx.call_on_command(&words),
            task => cx.perform(&task),
        }
    }

    fn admit(
        &self,
        cx: &mut Ctx,
        player: PlayerId,
        place: &dyn Fn(&mut Ctx) -> Outcome,
    ) -> Outcome {
        if cx.store.globals.stage == Stage::Open {
            cx.calls.joins_wait |=
                cx.has(Hook::PlayerJoined) && cx.calls.ops_left < whole_budget(cx);
            if cx.calls.joins_wait {
                return Err(Refusal::Busy);
            }
        }
        place(cx)?;
        cx.events.push(Event::Joined(player));
        call_for_a_life(cx, Hook::PlayerJoined, player);
        Ok(())
    }

    fn may_set_off(&self, cx: &Ctx, hook: Hook) -> bool {
        hook != Hook::Arrived || can_afford_a_hook(cx)
    }
}

fn whole_budget(cx: &Ctx) -> i64 {
    cx.store.settings().hook_ops.min(cx.store.settings().tick_ops).into()
}

fn can_afford_a_hook(cx: &Ctx) -> bool {
    cx.calls.ops_left >= whole_budget(cx) / RESERVE_SHARE
        && cx.calls.chain < cx.store.settings().chain_depth
}

fn may_start(cx: &mut Ctx, hook: Hook) -> bool {
    let limit = cx.store.settings().chain_depth;
    if cx.calls.chain >= limit {
        cx.complain(hook, format!(
            "not run: {limit} hooks have set each other off, where a timer would break the chain (script.chain_depth)"
        ));
        return false;
    }
    let is_spent = cx.calls.nesting == 0 && cx.calls.ops_left <= 0;
    if is_spent {
        cx.calls.skipped.get_or_insert((hook, 0)).1 += 1;
    }
    !is_spent && cx.may_nest(hook)
}

/// Returns false if the hook does, or the tick cuts it short.
fn run_hook(cx: &mut Ctx, hook: Hook, args: &[Value]) -> bool {
    let budget = cx.start_budget(hook).unwrap_or(match cx.calls.ops_left < whole_budget(cx) {
        true => (cx.calls.ops_left.max(0) as u32, TICK_BUDGET),
        false => (cx.store.settings().hook_ops, "script.hook_ops"),
    });
    let (outcome, ops) = cx.invoke(hook, args, budget, None);
    cx.calls.ops_left -= ops;
    outcome.unwrap_or_else(|failure| {
        cx.report_failure(failure);
        !(budget.1 == TICK_BUDGET && cx.calls.ops_left <= 0)
    })
}

fn call_for_a_life(cx: &mut Ctx, hook: Hook, player: PlayerId) {
    if cx.store.globals.stage.is_playing() {
        let before = cx.calls.ops_left;
        if cx.calls.chain == 0 {
            cx.calls.ops_left = before.max(0) + LIFE_OPS;
        }
        _ = cx.call(hook, || [player.into()]);
        cx.calls.ops_left = cx.calls.ops_left.min(before);
    }
}

fn resume_deaths(cx: &mut Ctx) {
    while let Some((id, killer)) = cx.store.dying_unit().filter(|_| can_afford_a_hook(cx)) {
        let by = killer.as_int().map(|by| UnitId(by as u64));
        cx.store.remove_values(Holder::Dying(id));
        die(cx, id, by);
        cx.run_deferred();
    }
}

/// If the tick cannot afford `on_death`, or cuts it short, the unit waits with no hit points.
fn die(cx: &mut Ctx, id: UnitId, by: Option<UnitId>) {
    let by = cx.still_here(by);
    if cx.dead_unit(id).is_some() && cx.has(Hook::Death) {
        let had_all = cx.calls.ops_left >= whole_budget(cx);
        let has_run = can_afford_a_hook(cx)
            && (run_hook(cx, Hook::Death, &[id.into(), by.into()])
                || had_all
                || cx.calls.ops_left > 0);
        if !has_run {
            return cx.store.put_value(
                Holder::Dying(id),
                "killer".into(),
                Some(Stored::Plain(by.into())),
            );
        }
    }
    cx.bury(id);
}

fn run_timers(cx: &mut Ctx) {
    let may_run = |cx: &Ctx| cx.store.globals.stage.is_playing() && can_afford_a_hook(cx);
    while let Some(timer) = cx.store.due_timer().filter(|_| may_run(cx)).cloned() {
        let due_ms = (timer.due_ms + u64::from(timer.every_ms)).max(cx.store.globals.now_ms + 1);
        let again = (timer.every_ms > 0).then(|| Timer { due_ms, ..timer.clone() });
        cx.store.put_timer(timer.id, again);
        cx.calls.ops_left -= 10 + timer.data.size() as i64 / 8;
        if cx.has(Hook::Timer) {
            run_hook(cx, Hook::Timer, &[Value::Text(timer.name), timer.data.build()]);
            cx.run_deferred();
        }
    }
}
