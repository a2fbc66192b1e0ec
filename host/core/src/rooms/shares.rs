//! Shares of the time. While the host keeps its rate, every room runs every tick. Once it falls
//! behind, the rooms that cost the most skip ticks, so that the others need not.
//!
//! Costs are counted and not timed, in about a script's operations. Only the lateness is the clock's.

/// What one room has cost.
#[derive(Debug, Default)]
pub(super) struct Share {
    last_cost: u64,
    /// How far it is past its share.
    debt: u64,
    pub(super) skipped: u64,
}

#[derive(Debug, Default)]
pub(super) struct Shares {
    last_ms: Option<u64>,
    /// How far the host is behind, in thousandths of a tick.
    lag: u64,
    /// What a room may spend in a tick, if there is a limit.
    level: Option<u64>,
    /// What the rooms that cost more may still spend in this tick, so that they take turns.
    pool: i64,
    /// Each awake room's last cost.
    costs: Vec<u64>,
}

impl Shares {
    /// Sets the level, by whether the last ticks have come on time.
    pub(super) fn begin_tick(&mut self, now_ms: u64, tick_rate: u16) {
        let gap = now_ms.saturating_sub(self.last_ms.replace(now_ms).unwrap_or(now_ms));
        // One stall, however long, counts for a few ticks.
        let (took, costs) = (gap.saturating_mul(tick_rate.into()), &mut self.costs);
        self.lag = self.lag.saturating_add(took).saturating_sub(1000).min(4000);
        let is_losing = took > 1000 && self.lag > 1000;
        if costs.len() > 1 && (is_losing || self.level.is_some()) {
            let middle = (costs.len() - 1) / 2;
            let floor = LEAST_SHARE.max(2 * *costs.select_nth_unstable(middle).1);
            let most = costs.iter().copied().max().unwrap_or(0);
            let level = self.level.unwrap_or(most);
            let level = if is_losing { level - level / 4 } else { level + level / 16 }.max(floor);
            self.level = Some(level).filter(|level| *level < most);
            self.pool = (level * costs.iter().filter(|it| **it > level).count() as u64) as i64;
        } else {
            self.level = None;
        }
        costs.clear();
    }

    /// Whether a room runs this tick. If it does, [`charge`](Self::charge) must follow.
    #[inline]
    pub(super) fn allows(&mut self, share: &mut Share, is_needed: bool) -> bool {
        share.debt = self.level.map_or(0, |level| share.debt.saturating_sub(level));
        let is_costly = self.level.is_some_and(|level| share.last_cost > level);
        let is_allowed = is_needed || share.debt == 0 && (!is_costly || self.pool > 0);
        if !is_allowed {
            share.skipped += 1;
            self.costs.push(share.last_cost);
        } else if is_costly {
            self.pool -= share.last_cost as i64;
        }
        is_allowed
    }

    #[inline]
    pub(super) fn charge(&mut self, share: &mut Share, cost: u64) {
        (share.last_cost, share.debt) = (cost, cost);
        self.costs.push(cost);
    }
}

/// No room is held to less than this, which takes a fraction of a millisecond.
const LEAST_SHARE: u64 = 2_000;
