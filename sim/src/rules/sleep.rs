//! A world in which nothing is due needs no ticks.

use super::ctx::Ctx;
use super::matches::START_ASKED;
use super::queue::PARKED_MS;
use crate::model::limits::ID_END;
use crate::model::{Hook, Lane, Stage};

impl Ctx {
    /// Moves the clock on, and says whether it could.
    pub(super) fn sleep(&mut self, ms: u64) -> bool {
        let now_ms = self.store.globals.now_ms.saturating_add(ms);
        let is_possible = self.store.rules().has_rooms && now_ms < ID_END / 2;
        if is_possible {
            self.store.globals.now_ms = now_ms;
        }
        is_possible
    }

    pub(crate) fn idle_ms(&self) -> Option<u64> {
        let (store, globals) = (&self.store, &self.store.globals);
        let is_busy = !store.rules().has_rooms
            || !self.has_started()
            || [Lane::Hooks, Lane::Commands, Lane::Later]
                .iter()
                .any(|it| store.task_count(*it) > 0)
            || self.paths.searches_in_any_order().next().is_some()
            || match globals.stage {
                Stage::Lobby => {
                    store.noted(None, START_ASKED).is_some()
                        || store.present_players().any(|it| it.ready && !it.is_a_computer())
                }
                Stage::Ended => false,
                Stage::Running if store.is_deserted() => true,
                _ => {
                    self.has(Hook::Tick)
                        || self.has_systems()
                        || store.busy_units().next().is_some()
                }
            };
        let timer = store.timers_due(0, PARKED_MS - 1).next().filter(|_| self.is_live());
        let result_ms = globals.stage_ms + u64::from(store.settings().result_ms);
        let times = [
            timer.map(|(due_ms, _)| due_ms),
            store.next_wanderer().filter(|_| globals.stage.is_playing()).map(|(due_ms, _)| due_ms),
            store.expiries().find(|ms| globals.stage != Stage::Running || *ms > globals.now_ms),
            (globals.stage == Stage::Ended).then_some(result_ms),
        ];
        let next_ms = times.into_iter().flatten().min();
        (!is_busy).then(|| next_ms.map_or(u64::MAX, |ms| ms.saturating_sub(globals.now_ms)))
    }
}
