//! A new world that takes over the players of an old one.

use super::Store;
use crate::records::Holder;
use crate::rules::{new_unit, start_of};
use crate::{Player, Pos, Presence, Snapshot, Stage, Tenure, Unit};

impl Store {
    /// The named players come over as away, with their ids and data. Those of an open world keep
    /// their units, which wait at the spawn, and those of a match get new ones.
    pub(crate) fn inherit(&mut self, old: &Snapshot) {
        let globals = &mut self.globals;
        (globals.next_player, globals.next_unit, globals.next_timer) =
            (old.globals.next_player, old.globals.next_unit, old.globals.next_timer);
        // Their data may hold times.
        globals.now_ms = old.globals.now_ms;
        let mut heirs: Vec<_> = old.players.iter().filter(|it| !it.name.is_empty()).collect();
        heirs.sort_unstable_by_key(|player| player.id);
        let mut old_units = old.units.clone();
        old_units.sort_unstable_by_key(|unit| unit.id);
        for player in heirs {
            let start = start_of(self, None);
            let units: Vec<Unit> = if old.globals.stage == Stage::Open {
                let find = |id| old_units.binary_search_by_key(id, |unit| unit.id).ok();
                player.units().iter().filter_map(find).map(|place| old_units[place]).collect()
            } else {
                let count = self.settings.units_per_player;
                (0..count).filter_map(|_| new_unit(self, Some(player.id), start).ok()).collect()
            };
            let end = self.map.bounds().end;
            let moved = |unit: Unit| {
                let last = |end: u16| end.checked_sub(unit.size.into());
                let at = Pos::new(start.x.min(last(end.x)?), start.y.min(last(end.y)?));
                Some(Unit { on_map: false, step_due_ms: 0, attack_due_ms: 0, ..unit.at(at) })
            };
            let units: Vec<_> = units.into_iter().filter_map(moved).collect();
            units.iter().for_each(|unit| self.put_unit(unit.id, Some(*unit)));
            let heir = Player {
                presence: Presence::Away,
                tenure: Tenure::Lasting,
                ready: false,
                watching: false,
                chat_due_ms: 0,
                units: units.iter().map(|unit| unit.id).collect(),
                ..player.clone()
            };
            self.put_player(player.id, Some(heir));
        }
        for datum in &old.data {
            let is_kept = match datum.on {
                Holder::Player(id) => self.player(id).is_some(),
                Holder::Unit(id) | Holder::Dying(id) => self.unit(id).is_some(),
                _ => false,
            };
            if is_kept {
                self.put_value(datum.on, datum.key.clone(), Some(datum.value.clone()));
            }
        }
    }
}
