//! When the ticks fall due.

use std::time::Duration;

/// After a stall, at most this much of the lost time is made up by ticking at full speed. More
/// would make the world lurch, and keep an overloaded host behind for good.
const CATCH_UP: Duration = Duration::from_millis(500);

/// What to do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Beat {
    /// The next tick is due in this long.
    Wait(Duration),
    /// Run a tick.
    Tick {
        /// How long ago it was due.
        late: Duration,
        /// How many ticks were given up, to stay within the bound on catching up.
        skipped: u64,
    },
}

/// Keeps a tick rate with no drift: each tick's time is worked out from its number, so errors do
/// not add up.
#[derive(Debug)]
pub struct Pacer {
    tick_rate: u64,
    /// The number of the next tick. Tick 0 is due at time zero.
    next: u64,
}

impl Pacer {
    /// A pacer for this many ticks a second.
    pub fn new(tick_rate: u16) -> Self {
        Self { tick_rate: tick_rate.max(1).into(), next: 0 }
    }

    /// Says what to do at a time since the start, and counts the tick if one is due.
    pub fn poll(&mut self, now: Duration) -> Beat {
        let (seconds, ticks) = (self.next / self.tick_rate, self.next % self.tick_rate);
        let due = Duration::new(seconds, (ticks * 1_000_000_000 / self.tick_rate) as u32);
        let Some(late) = now.checked_sub(due) else { return Beat::Wait(due - now) };
        let excess_ns = late.saturating_sub(CATCH_UP).as_nanos();
        let skipped = (excess_ns * u128::from(self.tick_rate) / 1_000_000_000) as u64;
        self.next += 1 + skipped;
        Beat::Tick { late, skipped }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks_due(pacer: &mut Pacer, now: Duration) -> Vec<Beat> {
        std::iter::repeat_with(|| pacer.poll(now))
            .take_while(|it| !matches!(it, Beat::Wait(_)))
            .collect()
    }

    #[test]
    fn oversleeping_every_time_loses_no_tick() {
        for rate in [20, 60, 7] {
            let (mut pacer, mut now, mut ticks) = (Pacer::new(rate), Duration::ZERO, 0);
            while now < Duration::from_secs(3600) {
                match pacer.poll(now) {
                    Beat::Wait(wait) => now += wait + Duration::from_millis(3),
                    Beat::Tick { .. } => ticks += 1,
                }
            }
            assert_eq!(ticks, 3600 * u64::from(rate));
        }
    }

    #[test]
    fn a_short_stall_is_made_up_and_a_long_one_only_in_part() {
        let mut pacer = Pacer::new(20);
        assert_eq!(ticks_due(&mut pacer, Duration::from_millis(300)).len(), 7);
        let beats = ticks_due(&mut pacer, Duration::from_millis(10_350));
        assert_eq!(beats[0], Beat::Tick { late: Duration::from_secs(10), skipped: 190 });
        assert_eq!(beats.len(), 11);
        assert_eq!(
            pacer.poll(Duration::from_millis(10_360)),
            Beat::Wait(Duration::from_millis(40))
        );
    }
}
