//! From a store to a snapshot and back. A snapshot may come from anywhere, so restoring checks
//! all that the rules take for granted.

use super::snapshot::{Snapshot, SnapshotError};
use super::state::Store;
use crate::model::limits::{self, ID_END};
use crate::model::{
    Account, Datum, Holder, Lane, Mode, Order, OrderState, Owed, Player, Presence, SearchState,
    Stage, Task, TaskKey, Timer, Unit, is_good_name,
};

impl Store {
    pub(crate) fn snapshot(&self, searches: Vec<SearchState>) -> Snapshot {
        Snapshot {
            rules: self.rules,
            globals: self.globals,
            settings: self.settings.clone(),
            map: self.map.clone(),
            first_map: self.first_map.clone(),
            orders: self.order_states_in_any_order().cloned().collect(),
            searches,
            players: self.players.all.in_any_order().map(|it| it.player.clone()).collect(),
            units: self.units.in_any_order(),
            data: self.data.values.clone(),
            timers: self.timers().cloned().collect(),
            tasks: self.tasks().map(|(key, owed)| (key, owed.clone())).collect(),
            shared: self.shared.clone(),
            traits: self.traits.all.clone(),
            script: self.script.clone(),
            game: self.game().cloned(),
        }
    }

    /// Leaves out the searches, which are the rules' to do again.
    pub(crate) fn restore(snapshot: &Snapshot) -> Result<Self, SnapshotError> {
        let Snapshot {
            rules,
            globals,
            settings,
            map,
            first_map,
            players,
            units,
            orders,
            searches: _,
            data,
            timers,
            tasks,
            shared,
            traits,
            script,
            game,
        } = snapshot;
        let check = |good: bool, what: &dyn Fn() -> String| {
            if good { Ok(()) } else { Err(SnapshotError::Invalid(what())) }
        };
        let counters = [
            globals.tick.0,
            globals.now_ms,
            globals.next_player.0,
            globals.next_unit.0,
            globals.next_timer,
            globals.utc_s,
            globals.matches,
        ];
        check(
            counters.iter().all(|counter| *counter <= ID_END)
                && globals.next_player.0.min(globals.next_unit.0) > 0
                && globals.utc_at_ms.max(globals.stage_ms) <= globals.now_ms
                && globals.carry < settings.tick_rate
                && map.spawn().is_some()
                && players.len() <= limits::PLAYERS
                && units.len() <= limits::UNITS,
            &|| "a counter is out of range".into(),
        )?;

        // A lobby's new size waits for the match.
        let may_differ = globals.stage == Stage::Lobby && first_map.is_none();
        check(
            (globals.stage == Stage::Open) == (settings.mode == Mode::Open)
                && (may_differ || map.bounds() == settings.bounds()),
            &|| "the settings are not this world's".into(),
        )?;

        let mut store =
            Self::new(rules, *globals, settings.clone(), map.clone(), first_map.clone());
        for player in players {
            check(store.can_add_player(player), &|| format!("player {} is impossible", player.id))?;
            store.put_player(player.id, Some(player.clone()));
        }
        for unit in units {
            check(store.can_add_unit(unit), &|| format!("unit {} is impossible", unit.id))?;
            store.put_unit(unit.id, Some(*unit));
        }
        // Each owned unit is on its owner's list, so equal totals leave no room for a stray entry.
        let listed: usize = players.iter().map(|player| player.units.len()).sum();
        let owned = units.iter().filter(|unit| unit.owner.is_some()).count();
        check(listed == owned, &|| "a player lists a unit that is not theirs".into())?;
        for state in orders {
            check(store.can_add_order_state(state), &|| {
                format!("the orders of unit {} are impossible", state.unit)
            })?;
            store.put_order_state(state.unit, Some(state.clone()));
        }
        for (id, traits) in traits {
            let is_possible = store.unit(*id).is_some() && traits.is_within_limits();
            check(is_possible, &|| format!("the traits of unit {id} are impossible"))?;
            store.put_traits(*id, Some(traits.clone()));
        }
        store.space.take_changed_ground();
        for Datum { on, key, value } in &data.list() {
            check(store.can_hold(*on), &|| format!("the value {key:?} is impossible"))?;
            store.put_value(*on, key.clone(), Some(value.clone()));
        }
        for timer in timers {
            check(store.can_add_timer(timer), &|| format!("timer {} is impossible", timer.id))?;
            store.put_timer(timer.id, Some(timer.clone()));
        }
        for (key, owed) in tasks {
            let is_new = store.put_task(*key, Some(owed.clone())).is_none();
            check(is_new && store.can_owe(*key, owed), &|| "a task is impossible".into())?;
        }
        check(
            shared.room.as_ref().is_none_or(|room| room.is_within_limits())
                && shared.lobby.is_within_limits()
                && shared.luggage.keys().all(|id| store.player(*id).is_some()),
            &|| "its room is impossible".into(),
        )?;
        store.put_shared(shared);
        store.put_script(script.clone());
        store.put_game(game.clone());
        Ok(store)
    }

    fn can_hold(&self, holder: Holder) -> bool {
        match holder {
            Holder::World | Holder::Screen(None) | Holder::Notes(None) => true,
            Holder::Player(id) | Holder::Screen(Some(id)) | Holder::Notes(Some(id)) => {
                self.player(id).is_some()
            }
            Holder::Unit(id) | Holder::Dying(id) => self.unit(id).is_some(),
            // A map that has shrunk keeps them, in case it grows again.
            Holder::Tile(pos) => self.rules.has_rooms || self.map.bounds().contains(pos),
        }
    }

    fn can_add_order_state(&self, state: &OrderState) -> bool {
        let goals = state.orders.iter().filter_map(|order| match order {
            Order::Move(goal) | Order::AttackMove(goal) => Some(goal),
            _ => None,
        });
        self.unit(state.unit).is_some_and(|unit| unit.on_map)
            && self.order_state(state.unit).is_none()
            && state.orders.len() <= limits::QUEUED_ORDERS
            && goals
                .chain(&state.goal)
                .chain(&state.detour)
                .all(|it| self.map.bounds().contains(*it))
            && state.since_ms.max(state.retry_ms).max(state.calm_ms) <= ID_END
    }

    fn can_owe(&self, (account, lane, place): TaskKey, owed: &Owed) -> bool {
        let is_possible = match owed.task() {
            Task::Command(given) => {
                given.at_ms <= ID_END
                    && given.aim.is_none_or(|(_, pos, _)| pos.x.max(pos.y) < limits::MAP_SIDE)
            }
            Task::Operator(words) => !words.is_empty(),
            _ => true,
        };
        is_possible
            && (account == Account::Game || matches!(lane, Lane::Hooks | Lane::Commands))
            && place <= ID_END
            && owed.chain < u16::MAX
            && owed.since_ms <= self.globals.now_ms
    }

    fn can_add_timer(&self, timer: &Timer) -> bool {
        timer.id < self.globals.next_timer
            && timer.due_ms.max(timer.extras.daily_at_s.unwrap_or(0)) <= ID_END
            && timer.extras.player.is_none_or(|id| self.player(id).is_some())
            && self.timer(timer.id).is_none()
    }

    fn can_add_player(&self, player: &Player) -> bool {
        (1..if player.is_a_computer() { ID_END } else { self.globals.next_player.0 })
            .contains(&player.id.0)
            && self.player(player.id).is_none()
            && is_good_name(&player.name)
            && (self.rules.folds_names_fully || self.player_named(&player.name).is_none())
            && (player.presence != Presence::Away
                || self.globals.stage == Stage::Open
                || self.rules.owes_work)
            && player.chat_due_ms <= ID_END
            && player.units.is_sorted_by(|a, b| a < b)
    }

    fn can_add_unit(&self, unit: &Unit) -> bool {
        let area = unit.footprint();
        let owner_agrees = match unit.owner {
            None => unit.on_map,
            Some(owner) => self.player(owner).is_some_and(|owner| {
                owner.units.binary_search(&unit.id).is_ok()
                    && unit.on_map == (owner.presence != Presence::Away)
            }),
        };
        (1..self.globals.next_unit.0).contains(&unit.id.0)
            && self.unit(unit.id).is_none()
            && (1..=limits::UNIT_SIDE).contains(&unit.size)
            && self.map.bounds().contains(unit.pos())
            && area.clip(self.map.bounds()) == area
            && unit.hp <= unit.max_hp
            && unit.range <= limits::ATTACK_RANGE
            && unit.step_due_ms.max(unit.attack_due_ms) <= ID_END
            && owner_agrees
            && (!(unit.solid && unit.on_map) || self.space.has_room(area))
    }

    /// Whether the caches are what they would be if they were built afresh.
    pub(crate) fn has_the_caches_of(&self, fresh: &Self) -> bool {
        (&self.space, &self.opacity) == (&fresh.space, &fresh.opacity)
            && self.players.lists == fresh.players.lists
            && self.units_on_map() == fresh.units_on_map()
            && self.orders.busy == fresh.orders.busy
            && self.tasks == fresh.tasks
            && (&self.traits, &self.data.groups) == (&fresh.traits, &fresh.data.groups)
            && (&self.data.agenda, self.data.bytes) == (&fresh.data.agenda, fresh.data.bytes)
    }
}
