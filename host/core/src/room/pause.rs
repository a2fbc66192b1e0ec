//! `match.wait_for_players`: holding a match for a player whose replica lags, up to a limit.

use std::collections::BTreeMap;

use mordant_sim::{PlayerId, Stage, Tick, World};

use super::replicas::Replicas;
use crate::limits::HOLD_MS;

/// A replica lags when it is a second behind, or this many ticks if that is more. A match that has
/// paused for it goes on when it has made up half of that.
const LEAST_LAG_TICKS: u64 = 4;

/// What a room does when a tick is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pace {
    Run,
    /// The match is paused, and its clock stands. The tick takes only chat, arrivals, departures and
    /// the operator.
    Hold,
    /// The match is paused, and there is none of those.
    Wait,
}

#[derive(Debug, Default)]
pub(super) struct Pause {
    /// Whom the match is paused for, and when that was last decided.
    waiting: Option<(PlayerId, u64)>,
    /// How long this match has waited for each.
    waited_ms: BTreeMap<PlayerId, u64>,
    next_hold_ms: u64,
}

impl Pause {
    pub(super) fn waiting_for(&self) -> Option<PlayerId> {
        self.waiting.map(|(player, _)| player)
    }

    pub(super) fn pace(&mut self, now_ms: u64, has_urgent_input: impl FnOnce() -> bool) -> Pace {
        if self.waiting.is_none() {
            Pace::Run
        } else if now_ms >= self.next_hold_ms && has_urgent_input() {
            self.next_hold_ms = now_ms + HOLD_MS;
            Pace::Hold
        } else {
            Pace::Wait
        }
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
