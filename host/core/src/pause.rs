//! `match.wait_for_players`: holding a match for a player whose replica lags, up to a limit.

use std::collections::BTreeMap;

use mordant_sim::{PlayerId, Stage, Tick, World};

use super::replicas::Replicas;

/// A replica lags when it is a second behind, or this many ticks if that is more. A match that has
/// paused for it goes on when it has made up half of that.
const LEAST_LAG_TICKS: u64 = 4;

#[derive(Debug, Default)]
pub(super) struct Pause {
    /// Whom the match is paused for, and when that was last decided.
    waiting: Option<(PlayerId, u64)>,
    /// How long this match has waited for each.
    waited_ms: BTreeMap<PlayerId, u64>,
}

impl Pause {
    pub(super) fn waiting_for(&self) -> Option<PlayerId> {
        self.waiting.map(|(player, _)| player)
    }

    /// Decides whether the next tick waits.
    pub(super) fn decide(&mut self, world: &World, replicas: &Replicas, now_ms: u64) {
        let (settings, was_waiting) = (world.settings(), self.waiting.take());
        if !settings.wait_for_players || world.stage() != Stage::Running {
            return self.waited_ms.clear();
        }
        if let Some((player, since_ms)) = was_waiting {
            *self.waited_ms.entry(player).or_default() += now_ms.saturating_sub(since_ms);
        }
        let lag = u64::from(settings.tick_rate).max(LEAST_LAG_TICKS);
        let lag = if was_waiting.is_some() { lag / 2 } else { lag };
        let mut behind = replicas.players_behind(Tick(world.current_tick().0.saturating_sub(lag)));
        let has_time =
            |it: &PlayerId| self.waited_ms.get(it).copied().unwrap_or(0) < settings.wait_ms.into();
        self.waiting = behind.find(has_time).map(|player| (player, now_ms));
    }
}
