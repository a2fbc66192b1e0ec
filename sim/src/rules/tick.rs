//! A tick: which rule each input and each task goes to. Its phases are the scheduler's.

use super::ctx::{Ctx, Outcome, Scheduler};
use super::scheduler::FairShares;
use super::steering::is_a_move;
use super::v1::FirstCome;
use crate::model::limits::ID_END;
use crate::model::{Account, Event, Hook, Input, Refusal, Task, is_space};
use crate::store::WorldHash;

impl Ctx {
    #[inline]
    pub(super) fn scheduler(&self) -> &'static dyn Scheduler {
        if self.store.rules().owes_work { &FairShares } else { &FirstCome }
    }

    pub(crate) fn tick(&mut self, inputs: &[Input]) -> WorldHash {
        self.events.clear();
        self.work = 0;
        self.store.forget_changes();
        let has_slept = matches!(inputs.first(), Some(&Input::Slept(ms)) if self.sleep(ms));
        let may_hold =
            self.store.rules().owes_work || matches!(inputs.first(), Some(Input::Upgrade { .. }));
        match may_hold && inputs.contains(&Input::Hold) {
            true => self.store.globals.tick.0 += 1,
            false => self.store.globals.advance(self.store.settings().tick_rate),
        }
        self.timed("movement", |cx| {
            let first = (has_slept || cx.take_upgrade(inputs.first())).into();
            if cx.prepare_game(inputs) {
                cx.scheduler().begin_tick(cx, inputs);
                cx.scheduler().run_tick(cx, inputs, first);
                cx.trace_rules();
            }
        });
        self.timed("hash", Self::end_tick)
    }

    /// For a script's tests alone, which change the world between ticks: runs what that has set off,
    /// and brings the hash up to date.
    pub(crate) fn catch_up(&mut self) {
        self.scheduler().begin_tick(self, &[]);
        self.apart(|_| {});
        self.calls.ops_left = self.store.settings().start_ops.into();
        self.end_tick();
        self.store.forget_changes();
    }

    pub(super) fn apply_inputs(&mut self, inputs: &[Input], first: usize) {
        let mut next = first;
        while let Some(input) = inputs.get(next) {
            let index = next;
            self.calls.account = Account::Game;
            // `on_start` comes before all but the time of day, the room and its leaderboards.
            if !matches!(input, Input::Time(_) | Input::Room(_) | Input::Scores(_)) {
                _ = self.start_script();
            }
            if is_a_move(input) {
                next = self.run_moves(inputs, index);
            }
            if next > index {
                continue;
            }
            next += 1;
            self.trace_input(Some(index));
            if let Err(why) = self.apply(input) {
                self.events.push(Event::Refused { input: index, why });
            }
            self.run_deferred();
            self.trace_input(None);
        }
        self.calls.account = Account::Game;
        _ = self.start_script();
    }

    fn apply(&mut self, input: &Input) -> Outcome {
        match input {
            Input::Command { player, number, command } => self.command(*player, *number, command),
            Input::Join(join) => self.join(join),
            Input::Leave(player) => self.leave(*player),
            Input::Lost(player) => self.lose(*player),
            Input::Return(player) => self.readmit(*player),
            Input::Restart => self.lose_everyone(),
            Input::SendAway(player) => self.send_away(*player),
            Input::Set { key, value } => self.set(key, value),
            Input::Time(utc_s) => self.set_time(*utc_s),
            Input::Reload(script) => self.reload(script),
            Input::Operator(line) => self.operator_command(
                line.split(is_space).filter(|it| !it.is_empty()).map(Box::from).collect(),
            ),
            Input::Do(words) => self.operator_command((**words).into()),
            Input::StartMatch => self.start_match(),
            Input::EndMatch => self.end_match(&[]),
            Input::Rebuild => self.return_to_lobby(),
            Input::Kick(player, reason) => self.kick(*player, (**reason).into()),
            Input::Forget(player) => self.forget(*player),
            Input::Remap(map) => self.remap(map),
            Input::Hold if self.store.rules().owes_work => Ok(()),
            Input::Slept(_) | Input::Hold | Input::Upgrade { .. } => Err(Refusal::BadValue),
            _ if !self.store.rules().has_rooms => Err(Refusal::BadValue),
            Input::Room(room) => self.set_room(room),
            Input::Receive(letter) => self.receive(letter),
            Input::Recall(player) => self.recall(*player),
            Input::Migrate { game, version } => self.expect_game(game, *version),
            Input::Close => self.close(),
            Input::Scores(update) => self.take_scores(update),
        }
    }

    /// A hook is never given a unit that has gone meanwhile.
    pub(super) fn perform(&mut self, task: &Task) -> Outcome {
        let has_gone = |unit| !self.store.has_unit(unit);
        match *task {
            Task::UnitMoved(unit, _)
            | Task::Damaged(unit, ..)
            | Task::Arrived(unit)
            | Task::Missed(unit)
                if has_gone(unit) =>
            {
                Ok(())
            }
            Task::Attacked(attacker, target) if has_gone(attacker) || has_gone(target) => Ok(()),
            Task::PlayerMoved(unit, to) => self.call_on_player_moved(unit, to),
            Task::UnitMoved(unit, to) => {
                self.call(Hook::UnitMoved, || [unit.into(), to.x.into(), to.y.into()])
            }
            Task::Entered(unit, to, end) => self.call_on_enter(unit, to, end),
            Task::Attacked(attacker, target) => {
                self.call(Hook::Attack, || [attacker.into(), target.into()])
            }
            Task::Damaged(unit, amount, by) => {
                let by = self.still_here(by);
                self.call(Hook::Damage, || [unit.into(), amount.into(), by.into()])
            }
            Task::Dying(unit, by) => self.die(unit, by),
            Task::Arrived(unit) => self.call(Hook::Arrived, || [unit.into()]),
            Task::Missed(unit) => self.call(Hook::Miss, || [unit.into()]),
            Task::Kick(player, ref reason) => self.kick(player, reason.clone()),
            Task::EndMatch(ref winners) => self.end_match(winners),
            Task::Command(ref given) => self.run_command(given),
            Task::Operator(ref words) => self.run_operator_command(words),
            Task::Depart { player, is_heard } => self.run_departure(player, is_heard),
            Task::Joined(player) => self.call_on_player_joined(player, true),
            Task::Left { player, is_heard } => self.finish_departure(player, is_heard),
            Task::Transfer(player, ref to) => self.run_transfer(player, to),
            Task::Transferred(player, ref room, ref failure) => {
                self.call_on_transfer(player, room, failure.as_deref())
            }
            Task::Recall(player) => self.run_recall(player),
            Task::ScoresChanged(ref board) => self.call(Hook::ScoresChanged, || [(**board).into()]),
            Task::LobbyJoined(player) => self.call_in_lobby(Hook::LobbyJoined, player),
            Task::LobbySet(ref key) => self.call(Hook::LobbySet, || [(**key).into()]),
        }
    }

    fn set_time(&mut self, utc_s: u64) -> Outcome {
        if utc_s >= ID_END {
            return Err(Refusal::BadValue);
        }
        let globals = &mut self.store.globals;
        let was_known = globals.known_time_s().is_some();
        (globals.utc_s, globals.utc_at_ms) = (utc_s, globals.now_ms);
        self.follow_the_clock(was_known);
        Ok(())
    }
}
