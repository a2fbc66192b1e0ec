//! A new world that takes over the players of an old one.

use super::placement::start_of;
use super::units::new_unit;
use crate::model::{
    Account, Datum, Holder, Lane, Map, Owed, Player, Presence, Settings, Stage, Task, Tenure,
    Traits, Unit,
};
use crate::store::{Snapshot, Store};

/// The named players come over as away, with their ids and data. Those of an open world keep
/// their units, which wait at the spawn, and those of a match get new ones.
pub(crate) fn import_players(store: &mut Store, old: &Snapshot) {
    let globals = &mut store.globals;
    (globals.next_player, globals.next_unit, globals.next_timer) =
        (old.globals.next_player, old.globals.next_unit, old.globals.next_timer);
    // Imported data may hold times.
    globals.now_ms = old.globals.now_ms;
    let mut named: Vec<_> = old.players.iter().filter(|it| is_imported(it)).collect();
    named.sort_unstable_by_key(|player| player.id);
    let mut old_units = old.units.clone();
    old_units.sort_unstable_by_key(|unit| unit.id);
    for player in named {
        let start = start_of(store, None);
        let units: Vec<Unit> = if old.globals.stage == Stage::Open {
            let find = |id| old_units.binary_search_by_key(id, |unit| unit.id).ok();
            player.units().iter().filter_map(find).map(|place| old_units[place]).collect()
        } else {
            let count = store.settings().units_per_player;
            (0..count).filter_map(|_| new_unit(store, Some(player.id), start).ok()).collect()
        };
        let moved = |unit: Unit| {
            let at = store.map().fit(start, unit.size)?;
            Some(Unit { on_map: false, step_due_ms: 0, attack_due_ms: 0, ..unit.at(at) })
        };
        let units: Vec<_> = units.into_iter().filter_map(moved).collect();
        for unit in &units {
            store.put_unit(unit.id, Some(*unit));
            let traits = old.traits.get(&unit.id).cloned();
            store.put_traits(unit.id, traits.map(|it| Traits { wander: None, leash: None, ..it }));
        }
        let imported = Player {
            presence: Presence::Away,
            tenure: Tenure::Lasting,
            ready: false,
            watching: false,
            chat_due_ms: 0,
            units: units.iter().map(|unit| unit.id).collect(),
            ..player.clone()
        };
        store.put_player(player.id, Some(imported));
    }
    for datum in &old.data.list() {
        let is_kept = match datum.on {
            Holder::Player(id) => store.player(id).is_some(),
            Holder::Unit(id) => store.unit(id).is_some(),
            Holder::Dying(id) => store.unit(id).is_some() && old.rules.owes_work,
            Holder::World => true,
            _ => false,
        };
        if is_kept {
            store.put_value(datum.on, datum.key.clone(), Some(datum.value.clone()));
        }
    }
    for unit in store.units().into_iter().filter(|unit| unit.hp == 0) {
        store.push_task(
            Account::Game,
            Lane::Later,
            Owed::new(old.globals.now_ms, 0, &Task::Dying(unit.id, None)),
        );
    }
}

fn is_imported(player: &Player) -> bool {
    !player.name.is_empty()
        && !player.is_a_computer()
        && (player.presence != Presence::Away || player.tenure == Tenure::Lasting)
}

impl Snapshot {
    /// What a new world that took over this one's players would leave behind, such as `3 timers`.
    /// See [`Setup::players_from`](crate::Setup::players_from).
    #[doc(hidden)]
    pub fn left_behind(&self) -> Vec<String> {
        let Settings { shape, width, height, .. } = *self.settings;
        let first = self.first_map.clone().or_else(|| Map::shaped(shape, width, height));
        let first = first.filter(|map| map.bounds() == self.map.bounds());
        let changed_tiles = first.map_or(0, |first| {
            let tiles = self.map.chunks_unlike(&first).flat_map(|(at, _)| at.area().tiles());
            tiles.filter(|pos| self.map.get(*pos) != first.get(*pos)).count()
        });
        let is_guest = |player: &&Player| !is_imported(player) && player.is_a_person();
        let is_on_a_tile = |datum: &&Datum| matches!(datum.on, Holder::Tile(_));
        let counts = [
            (self.players.iter().filter(is_guest).count(), "guest", ""),
            (
                self.units.iter().filter(|unit| unit.owner.is_none()).count(),
                "unit",
                " with no player",
            ),
            (changed_tiles, "tile", " changed by play"),
            (self.data.list().iter().filter(is_on_a_tile).count(), "value", " of tile data"),
            (self.timers.len(), "timer", ""),
            (self.tasks.len(), "hook", " yet to run"),
        ];
        let phrase = |(count, noun, rest)| {
            format!("{count} {noun}{}{rest}", if count == 1 { "" } else { "s" })
        };
        counts.into_iter().filter(|(count, ..)| *count > 0).map(phrase).collect()
    }
}
