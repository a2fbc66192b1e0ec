//! Players coming and going.

use std::sync::Arc;

use super::ctx::{Ctx, Outcome};
use super::matches::start_in_match;
use super::placement::{put_back, spawn_units, start_of};
use super::units::remove_unit;
use crate::model::limits::{self, ID_END};
use crate::model::{
    Account, Audience, Event, Holder, Hook, Join, Lane, Message, Player, PlayerId, Pos, Presence,
    Rect, Refusal, Spawn, Stage, Task, Tenure, Unit, Value, is_good_name, is_good_new_name,
    is_space, limits::CHAT_CHARS,
};
use crate::store::{Store, TimerGroup};

/// The least that players get to come back after a restart, which is no fault of theirs.
const RESTART_GRACE_MS: u32 = 30_000;

/// The presence of one whose departure waits in the queue.
pub(super) const LEAVING: Presence = Presence::Dropped { until_ms: ID_END };

/// The note on a player whom the host sent away, of when their units can be hurt again.
const SHELTERED: &str = "sheltered until";

/// The note on a player whose `on_player_joined` has yet to run, or to run again.
pub(super) const UNGREETED: &str = "ungreeted";

impl Ctx {
    pub(super) fn join(&mut self, join: &Join) -> Outcome {
        // A host's ids are for all its rooms, and one who came from another may have a later one.
        let first = if self.store.room().is_some() { 1 } else { self.store.globals.next_player.0 };
        if join.player.0 < first {
            return Err(Refusal::BadId);
        } else if join.tenure == Tenure::Computer {
            return Err(Refusal::BadValue);
        }
        self.admits(&join.name, Some(join.player))?;
        let player = Player {
            is_bot: join.is_bot,
            ..Player::new(
                join.player,
                join.name.trim_matches(is_space),
                self.tenure_here(join.tenure),
            )
        };
        self.scheduler().admit(self, join.player, &|cx| {
            cx.judge_name(&player)?;
            cx.let_in(player.clone(), true, |cx| {
                give_units(&mut cx.store, join.player, None, join.within)
            })
        })
    }

    /// Adds a player and `furnish`es them, unless they are `judged` and `can_join` refuses.
    pub(super) fn let_in(
        &mut self,
        player: Player,
        is_judged: bool,
        furnish: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let (id, mut reason) = (player.id, None);
        let outcome = self.or_undo(|cx| {
            cx.pin_leader();
            cx.make_way();
            let next = &mut cx.store.globals.next_player;
            *next = PlayerId(id.0 + 1).max(*next);
            cx.store.put_player(id, Some(player));
            furnish(cx)?;
            if is_judged && cx.has(Hook::CanJoin) {
                cx.ask(Hook::CanJoin, || [id.into()])?;
                if let Value::Text(text) = &cx.calls.answer {
                    reason = Some(Message::Notice(
                        text.chars().take(CHAT_CHARS).collect::<String>().into(),
                    ));
                    return Err(Refusal::Forbidden);
                }
            }
            Ok(())
        });
        self.events.extend(reason.map(|it| Event::Told(Audience::Player(id), it.into())));
        outcome
    }

    /// Neither a match nor a room with a code keeps anyone for good.
    pub(super) fn tenure_here(&self, wanted: Tenure) -> Tenure {
        if wanted == Tenure::Lasting && self.lends_units() { Tenure::Grace } else { wanted }
    }

    /// Whether a world could hold this player at all.
    pub(super) fn can_hold(&self, name: &str, id: Option<PlayerId>) -> Outcome {
        if id.is_some_and(|id| !(1..ID_END).contains(&id.0) || self.store.player(id).is_some()) {
            return Err(Refusal::BadId);
        }
        is_good_name(name).then_some(()).ok_or(Refusal::BadName)?;
        (self.store.player_count() < limits::PLAYERS).then_some(()).ok_or(Refusal::Full)
    }

    pub(crate) fn admits(&self, name: &str, id: Option<PlayerId>) -> Outcome {
        self.can_hold(name, id)?;
        if !is_good_new_name(name, self.store.rules()) {
            return Err(Refusal::BadName);
        }
        if self.store.player_named(name).is_some() {
            return Err(Refusal::NameTaken);
        }
        self.opens_to(id)
    }

    pub(super) fn readmit(&mut self, id: PlayerId) -> Outcome {
        let Player { presence, tenure, .. } = *self.known(id)?;
        match presence {
            Presence::Connected => Err(Refusal::AlreadyConnected),
            LEAVING => Err(Refusal::Busy),
            Presence::Dropped { .. } => {
                self.end_shelter(id);
                self.store.edit_player(id, |player| player.presence = Presence::Connected);
                self.events.push(Event::Returned(id));
                Ok(())
            }
            Presence::Away if tenure != Tenure::Lasting && !self.is_kept_by_the_host(id) => {
                Err(Refusal::UnknownPlayer)
            }
            Presence::Away => self.scheduler().admit(self, id, &|cx| {
                cx.all_or_nothing(|store| {
                    store.edit_player(id, |player| player.presence = Presence::Connected);
                    put_back(store, units_of(store, id), None)
                })
            }),
        }
    }

    /// Runs the hook for a player who has just come, or whose first call failed. One who has gone
    /// since gets it when they return.
    pub(super) fn call_on_player_joined(&mut self, id: PlayerId, is_again: bool) -> Outcome {
        let was_parked = self.store.noted(Some(id), UNGREETED).is_some();
        if is_again && !was_parked {
            return Ok(());
        }
        let outcome = self.call(Hook::PlayerJoined, || [id.into()]);
        let is_parked = outcome == Err(Refusal::HookFailed)
            && self.park(Hook::PlayerJoined, &Task::Joined(id), false);
        self.store.put_note(Some(id), UNGREETED, is_parked.then_some(1));
        outcome
    }

    pub(super) fn leave(&mut self, id: PlayerId) -> Outcome {
        match self.known(id)?.presence {
            Presence::Away => Err(Refusal::NotConnected),
            LEAVING => Ok(()),
            _ => self.depart(id),
        }
    }

    /// The commands of theirs that wait go with them.
    pub(super) fn kick(&mut self, id: PlayerId, reason: Arc<str>) -> Outcome {
        if self.known(id)?.presence != Presence::Away {
            self.events.push(Event::Kicked(id, reason));
            self.drop_tasks(Account::Player(id), Lane::Commands, |task| {
                matches!(task, Task::Command(_))
            });
        }
        self.leave(id)
    }

    pub(super) fn forget(&mut self, id: PlayerId) -> Outcome {
        if self.known(id)?.presence != Presence::Away {
            return Err(Refusal::NotAway);
        }
        self.erase_player(id);
        self.events.push(Event::Left(id));
        Ok(())
    }

    pub(super) fn lose(&mut self, id: PlayerId) -> Outcome {
        let grace_ms = self.store.settings().grace_ms.max(self.hold_ms(id));
        self.drop_for(id, grace_ms)
    }

    fn drop_for(&mut self, id: PlayerId, grace_ms: u32) -> Outcome {
        let player = self.known(id)?;
        if player.presence != Presence::Connected || player.is_a_computer() {
            return Err(Refusal::NotConnected);
        }
        if player.tenure == Tenure::Connection {
            return self.depart(id);
        }
        self.mark_dropped(
            id,
            Presence::Dropped { until_ms: self.store.globals.now_ms + u64::from(grace_ms) },
        );
        Ok(())
    }

    fn mark_dropped(&mut self, id: PlayerId, presence: Presence) {
        let was_connected = self.known(id).is_ok_and(|it| it.presence == Presence::Connected);
        self.store.edit_player(id, |player| (player.presence, player.ready) = (presence, false));
        self.events.extend(was_connected.then_some(Event::Dropped(id)));
    }

    pub(super) fn mark_leaving(&mut self, id: PlayerId) {
        self.mark_dropped(id, LEAVING);
    }

    pub(super) fn lose_everyone(&mut self) -> Outcome {
        for id in self.player_ids(|_| true) {
            // An `on_player_left` may have had them kicked meanwhile.
            _ = self.send_away(id);
        }
        Ok(())
    }

    /// One who had dropped already could not come back meanwhile, so their time starts again too.
    pub(super) fn send_away(&mut self, id: PlayerId) -> Outcome {
        let grace_ms = self.store.settings().grace_ms.max(RESTART_GRACE_MS).max(self.hold_ms(id));
        let outcome = self.drop_for(id, grace_ms);
        let is_dropped =
            |it: &Player| matches!(it.presence, Presence::Dropped { .. }) && it.presence != LEAVING;
        if self.store.rules().freezes_units && self.known(id).is_ok_and(is_dropped) {
            let until_ms = self.store.globals.now_ms + u64::from(grace_ms);
            self.mark_dropped(id, Presence::Dropped { until_ms });
            self.store.put_note(Some(id), SHELTERED, Some(until_ms));
        }
        outcome
    }

    /// Whether its player was sent away by the host, and has time left to come back. It then stands
    /// still, keeps its orders and cannot be hurt.
    #[inline]
    pub(super) fn is_sheltered(&self, unit: &Unit) -> bool {
        self.store.has_dropped_players()
            && unit.owner.and_then(|it| self.store.player(it)).is_some_and(|owner| {
                owner.presence != Presence::Connected
                    && self.store.noted(Some(owner.id), SHELTERED) > Some(self.store.globals.now_ms)
            })
    }

    /// The time that their units stood still does not count as time spent stuck.
    fn end_shelter(&mut self, id: PlayerId) {
        if self.store.noted(Some(id), SHELTERED).is_some() {
            let now_ms = self.store.globals.now_ms;
            self.store.put_note(Some(id), SHELTERED, None);
            for unit in units_of(&self.store, id) {
                self.store.edit_order_state(unit.id, |state| state.since_ms = now_ms);
            }
        }
    }

    /// After the inputs, so that a player who returns on the very tick of expiry stays. A match keeps
    /// its players to the end.
    pub(super) fn expire_players(&mut self) {
        while let Some(id) =
            self.store.expired_player().filter(|_| self.store.globals.stage != Stage::Running)
        {
            _ = self.depart(id);
            self.run_deferred();
        }
    }

    pub(super) fn depart(&mut self, player: PlayerId) -> Outcome {
        let is_heard = self.store.globals.stage.is_playing();
        self.scheduler().submit(self, Account::Player(player), Task::Depart { player, is_heard })
    }

    pub(super) fn run_departure(&mut self, id: PlayerId, is_heard: bool) -> Outcome {
        if self.known(id).is_ok_and(|player| player.presence != Presence::Away) {
            if self.call_in_lobby(Hook::LobbyLeft, id) == Err(Refusal::Busy) {
                return Err(Refusal::Busy);
            }
            let is_kept = self.see_off(id, is_heard)?;
            self.remove_player(id, is_kept);
        }
        Ok(())
    }

    pub(super) fn finish_departure(&mut self, id: PlayerId, is_heard: bool) -> Outcome {
        let is_a_guest = self.known(id)?.tenure != Tenure::Lasting;
        if !self.see_off(id, is_heard)? && is_a_guest && self.known(id)?.presence == Presence::Away
        {
            self.remove_player(id, false);
        }
        Ok(())
    }

    /// Runs `on_player_left`, if it is to be heard. Says whether even a guest must be kept for now, as
    /// away: that has failed, or the death of a unit of theirs has yet to be heard.
    fn see_off(&mut self, player: PlayerId, is_heard: bool) -> Result<bool, Refusal> {
        match if is_heard { self.call(Hook::PlayerLeft, || [player.into()]) } else { Ok(()) } {
            Err(Refusal::HookFailed) => {
                return Ok(self.park(Hook::PlayerLeft, &Task::Left { player, is_heard }, false));
            }
            outcome => outcome?,
        }
        if !self.has(Hook::Death) || self.known(player)?.tenure == Tenure::Lasting {
            return Ok(false);
        }
        let (mut dead, rest) =
            (units_of(&self.store, player), Task::Left { player, is_heard: false });
        dead.retain(|unit| unit.hp == 0);
        if dead.iter().any(|unit| self.is_parked(unit.id)) {
            return Ok(self.park(Hook::Death, &rest, false));
        }
        if !dead.is_empty() {
            self.owe(Account::Game, Lane::Later, 0, &rest);
        }
        Ok(!dead.is_empty())
    }

    /// Takes a player off the map: for good, or to be away if they last or are `kept`.
    pub(super) fn remove_player(&mut self, id: PlayerId, is_kept: bool) {
        if is_kept || self.known(id).is_ok_and(|player| player.tenure == Tenure::Lasting) {
            self.store.remove_values(Holder::Screen(Some(id)));
            self.store.remove_values(Holder::Notes(Some(id)));
            for unit in units_of(&self.store, id) {
                self.store.put_order_state(unit.id, None);
                self.store.put_unit(unit.id, Some(Unit { on_map: false, ..unit }));
            }
            self.store.edit_player(id, |player| player.presence = Presence::Away);
        } else if self.is_kept_by_the_host(id) {
            self.give_to_the_host(id);
        } else {
            self.erase_player(id);
        }
        self.events.push(Event::Left(id));
    }

    /// Leaves out those who are away.
    pub(super) fn player_ids(&self, wanted: impl Fn(&Player) -> bool) -> Vec<PlayerId> {
        self.store.present_players().filter(|it| wanted(it)).map(|it| it.id).collect()
    }

    pub(super) fn known(&self, id: PlayerId) -> Result<&Player, Refusal> {
        self.store.player(id).ok_or(Refusal::UnknownPlayer)
    }

    pub(super) fn all_or_nothing(&mut self, change: impl FnOnce(&mut Store) -> Outcome) -> Outcome {
        self.or_undo(|cx| change(&mut cx.store))
    }

    pub(super) fn erase_player(&mut self, id: PlayerId) {
        for timer in
            self.store.timers_of(TimerGroup::Player(id)).map(|it| it.id).collect::<Vec<_>>()
        {
            self.remove_timer(timer);
        }
        let store = &mut self.store;
        let units = units_of(store, id);
        store.put_player(id, None);
        store.put_luggage(id, None);
        if store.lobby().leader == Some(id) {
            store.edit_lobby(|lobby| lobby.leader = None);
        }
        for holder in [Holder::Player(id), Holder::Screen(Some(id)), Holder::Notes(Some(id))] {
            store.remove_values(holder);
        }
        units.into_iter().for_each(|unit| remove_unit(store, unit));
    }
}

/// Gives a player who has just come their first units, if the game is being played: round `start`,
/// or a random tile `within` an area, or else where the settings say.
pub(super) fn give_units(
    store: &mut Store,
    id: PlayerId,
    start: Option<Pos>,
    within: Option<Rect>,
) -> Outcome {
    let is_random = within.is_some() || store.settings().spawn == Spawn::Anywhere;
    let start = match store.globals.stage {
        Stage::Open => start.unwrap_or_else(|| start_of(store, within)),
        Stage::Running => start.unwrap_or_else(|| start_in_match(store, id)),
        _ => return Ok(()),
    };
    spawn_units(store, id, start, is_random)?
        .iter()
        .for_each(|unit| store.list_unit(id, *unit, true));
    Ok(())
}

pub(super) fn units_of(store: &Store, player: PlayerId) -> Vec<Unit> {
    let ids = store.player(player).map_or(&[][..], Player::units);
    ids.iter().filter_map(|id| store.unit(*id)).collect()
}
