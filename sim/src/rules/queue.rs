//! The work that the world owes: what goes into its queues, and what comes out next.

use smol_str::format_smolstr;

use super::ctx::{Ctx, Outcome};
use crate::model::limits::{BACKLOG_BYTES, ID_END, PARKED_HOOKS, WAITING_BYTES, WAITING_COMMANDS};
use crate::model::{
    Account, Audience, Backlog, Event, Holder, Hook, Lane, Message, Owed, PlayerId, Refusal, Stage,
    Task, TaskKey, Timer, Value,
};

/// The note of the id from which the search for a player with work starts.
const TURN: &str = "turn";

/// Starts the note of when the next call of an interval that is behind fell due. Its place among the
/// timers is that of its last call, so that it cannot hold up the others for longer and longer.
const BEHIND: &str = "behind ";

/// When a timer whose hook failed is due. It stays a timer, so that it can be cancelled.
pub(super) const PARKED_MS: u64 = ID_END;

/// What taking any task costs, beside its hooks, so that a tick takes only so many.
const TASK_OPS: i64 = 10;

/// Something that is due.
#[derive(Clone, Copy)]
pub(super) enum Work {
    Task(TaskKey),
    Timer(u64),
}

impl Work {
    pub(super) fn account(self) -> Account {
        if let Self::Task((account, ..)) = self { account } else { Account::Game }
    }
}

impl Ctx {
    pub(crate) fn backlog(&self) -> Backlog {
        let now_ms = self.store.globals.now_ms;
        let tasks = self.store.tasks().filter(|((_, lane, _), _)| *lane != Lane::Parked);
        let timers = self.store.timers_due(0, now_ms).filter(|_| self.is_live());
        let times = tasks.map(|(_, owed)| owed.since_ms).chain(timers.map(|(due_ms, _)| due_ms));
        let (waiting, oldest) =
            times.fold((0, now_ms), |(count, oldest), ms| (count + 1, ms.min(oldest)));
        let behind = self.store.keys(Holder::Notes(None)).filter(|key| key.starts_with(BEHIND));
        let oldest = behind.filter_map(|key| self.store.noted(None, key)).fold(oldest, u64::min);
        let parked = self.store.task_count(Lane::Parked)
            + self.store.timers_due(PARKED_MS, PARKED_MS).count();
        Backlog { waiting, late_ms: now_ms - oldest, parked }
    }

    pub(crate) fn first_waiting_command(&self, player: PlayerId) -> Option<u32> {
        (self.store.task_count(Lane::Commands) > 0).then_some(())?;
        let mut numbers =
            self.store.lane(Account::Player(player), Lane::Commands).map(|(_, owed)| owed.number);
        numbers.find(|number| *number > 0)
    }

    /// Whether anything is left from earlier ticks.
    pub(super) fn has_late_work(&self) -> bool {
        self.next_of_the_game(false, self.tick_ms()).is_some()
            || self.next_of_the_players().is_some()
    }

    pub(super) fn owe(&mut self, account: Account, lane: Lane, chain: u16, task: &Task) {
        self.store.push_task(account, lane, Owed::new(self.store.globals.now_ms, chain, task));
    }

    /// Has what was set off wait.
    pub(super) fn put_off(&mut self, account: Account, lane: Lane, chain: u16, task: Task) {
        match task {
            // The unit may be anywhere by the time that this runs.
            Task::Entered(id, to, end) if self.store.load_unit(id).map(|it| it.pos()) == end => {
                self.owe(account, lane, chain, &Task::Entered(id, to, None));
            }
            Task::Entered(..) => {}
            task => self.owe(account, lane, chain, &task),
        }
    }

    /// Has a command wait, within the limits. A departure always can.
    pub(super) fn queue_command(&mut self, account: Account, task: &Task) -> Outcome {
        if let Task::Depart { player, .. } = task {
            self.mark_leaving(*player);
        } else if !matches!(task, Task::Transfer(..) | Task::Recall(_)) {
            let part = if self.store.task_bytes() > BACKLOG_BYTES { 32 } else { 1 };
            let sizes =
                self.store.lane(account, Lane::Commands).map(|(_, owed)| owed.bytes().len());
            let (count, bytes) =
                sizes.fold((0, 0), |(count, bytes), size| (count + 1, bytes + size));
            if count >= WAITING_COMMANDS / part || bytes >= WAITING_BYTES / part {
                return Err(Refusal::TooManyWaiting);
            }
        }
        self.owe(account, Lane::Commands, 0, task);
        Ok(())
    }

    /// Drops the tasks of a queue that are no longer wanted.
    pub(super) fn drop_tasks(
        &mut self,
        account: Account,
        lane: Lane,
        is_unwanted: impl Fn(Task) -> bool,
    ) {
        let unwanted = self.store.lane(account, lane).filter(|(_, owed)| is_unwanted(owed.task()));
        for key in unwanted.map(|(key, _)| key).collect::<Vec<_>>() {
            self.store.put_task(key, None);
        }
    }

    /// Keeps a task whose hook has failed for the next reload, and says whether there was room.
    pub(super) fn park(&mut self, hook: Hook, task: &Task, is_a_players_death: bool) -> bool {
        let most = if is_a_players_death { PARKED_HOOKS } else { PARKED_HOOKS / 2 };
        let has_room = self.store.task_count(Lane::Parked) < most;
        match has_room {
            true => self.owe(Account::Game, Lane::Parked, 0, task),
            false => self
                .complain(hook, format!("it is not kept for a reload, as {most} failed hooks are")),
        }
        has_room
    }

    /// Has all that is parked run again.
    pub(super) fn unpark(&mut self) {
        while let Some((key, _)) = { self.store.lane(Account::Game, Lane::Parked).next() } {
            let task = self.store.put_task(key, None).map(|owed| owed.task());
            task.iter().for_each(|task| self.owe(Account::Game, Lane::Later, 0, task));
        }
        while let Some((_, id)) = { self.store.timers_due(PARKED_MS, PARKED_MS).next() } {
            let timer = self
                .store
                .timer(id)
                .map(|it| Timer { due_ms: self.store.globals.now_ms, ..it.clone() });
            self.store.put_timer(id, timer);
        }
    }

    /// The operator's next command, or else the oldest of the game's hooks and of the timers that
    /// have been due for `late_ms`. Time brings nothing about while the world `is_held`.
    pub(super) fn next_of_the_game(&self, is_held: bool, late_ms: u64) -> Option<Work> {
        let first = |lane| {
            (self.store.task_count(lane) > 0).then_some(())?;
            self.store
                .lane(Account::Game, lane)
                .next()
                .map(|(key, owed)| (owed.since_ms, Work::Task(key)))
        };
        let (now_ms, is_running) = (self.store.globals.now_ms, self.is_live() && !is_held);
        // A lobby has only the departures from its last match.
        let is_open = !is_held && self.store.globals.stage != Stage::Ended;
        let later = first(Lane::Later).filter(|(since_ms, _)| is_open && *since_ms < now_ms);
        let timer = self.store.due_timer().filter(|it| is_running && it.due_ms + late_ms <= now_ms);
        let timer = timer.map(|it| (it.due_ms, Work::Timer(it.id)));
        let oldest =
            [first(Lane::Hooks), later, timer].into_iter().flatten().min_by_key(|(ms, _)| *ms);
        first(Lane::Commands).or(oldest).map(|(_, work)| work)
    }

    /// The next task of the player whose turn it is.
    pub(super) fn next_of_the_players(&self) -> Option<Work> {
        self.store.next_players_task(PlayerId(0))?;
        self.store
            .next_players_task(PlayerId(self.store.noted(None, TURN).unwrap_or(0)))
            .map(Work::Task)
    }

    pub(super) fn begin_turn(&mut self, work: Work) {
        if let Account::Player(id) = work.account() {
            self.store.put_note(None, TURN, Some(id.0));
        }
    }

    pub(super) fn end_turn(&mut self, work: Work) {
        if let Account::Player(id) = work.account() {
            self.store.put_note(None, TURN, Some(id.0.wrapping_add(1)));
        }
    }

    pub(super) fn forget_turn_if_idle(&mut self) {
        if self.next_of_the_players().is_none() {
            self.store.put_note(None, TURN, None);
        }
    }

    /// Runs what is due, and what that sets off. If the budget is too small for it, it stays due.
    pub(super) fn run_work(&mut self, work: Work, is_whole: bool) -> Outcome {
        (self.calls.account, self.calls.is_whole) = (work.account(), is_whole);
        let outcome = self.atomically(|cx| match work {
            Work::Task(key) => cx.run_task(key),
            Work::Timer(id) => cx.run_timer(id),
        });
        self.calls.is_whole = false;
        self.run_deferred();
        outcome
    }

    fn charge(&mut self, ops: i64) {
        (self.calls.ops_left, self.calls.spent) =
            (self.calls.ops_left - ops, self.calls.spent + ops);
        self.work += ops as u64;
    }

    fn run_task(&mut self, key: TaskKey) -> Outcome {
        let owed = self.store.put_task(key, None).expect("it was found in this queue");
        let task = owed.task();
        self.calls.chain = owed.chain;
        let refusal = self.perform(&task).err();
        self.charge(TASK_OPS + owed.bytes().len() as i64 / 4);
        if let Task::Command(given) = task {
            let (player, number) = (given.player, given.number);
            self.events.push(Event::Answered { player, number, refusal });
            if let Some(why) = refusal.filter(|why| *why != Refusal::NoHook) {
                let notice = Message::Notice(
                    format!("A command had to wait, and was then refused: {why}.").into(),
                );
                self.events.push(Event::Told(Audience::Player(player), notice.into()));
            }
        }
        if refusal == Some(Refusal::Busy) { Err(Refusal::Busy) } else { Ok(()) }
    }

    pub(super) fn remove_timer(&mut self, id: u64) {
        self.store.put_timer(id, None);
        self.store.put_note(None, &format_smolstr!("{BEHIND}{id}"), None);
    }

    fn run_timer(&mut self, id: u64) -> Outcome {
        let timer = self.store.timer(id).expect("it was found due").clone();
        // One that is late makes up each call that it missed, but none runs more often than the tick.
        let (every_ms, now_ms) = (u64::from(timer.every_ms), self.store.globals.now_ms);
        let (note, keeps_count) = (format_smolstr!("{BEHIND}{id}"), every_ms >= self.tick_ms());
        let next_ms = self
            .store
            .noted(None, &note)
            .unwrap_or(timer.due_ms)
            .saturating_add(every_ms)
            .min(PARKED_MS - 1);
        let due_ms = next_ms.max(now_ms + u64::from(!keeps_count));
        self.store.put_note(None, &note, Some(next_ms).filter(|_| keeps_count && next_ms < due_ms));
        self.store.put_timer(id, (every_ms > 0).then(|| Timer { due_ms, ..timer.clone() }));
        if let Some(at_s) = timer.extras.daily_at_s {
            self.store.put_note(None, &note, None);
            self.aim_daily_timer(id, at_s, false);
        }
        let name = Value::Text(timer.name.clone());
        let outcome = match timer.extras.player {
            Some(player) => {
                self.call(Hook::PlayerTimer, || [player.into(), name, timer.data.build()])
            }
            None => self.call(Hook::Timer, || [name, timer.data.build()]),
        };
        self.charge(TASK_OPS + timer.data.size() as i64 / 8);
        if outcome == Err(Refusal::HookFailed) && every_ms == 0 {
            self.store.put_timer(id, Some(Timer { due_ms: PARKED_MS, ..timer }));
        }
        Ok(())
    }
}
