//! The kinds of bad luck, and the dice that deal them.

use std::ops::RangeInclusive;

use mordant_sim::Random;
use tracing::info;

macro_rules! faults {
    ($($variant:ident = $name:literal every $seconds:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Fault {
            $($variant,)*
        }

        impl Fault {
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(super) fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// The usual time between two. One with none comes only of another.
            fn gap_s(self) -> u64 {
                [$($seconds),*][self as usize]
            }
        }
    };
}

faults! {
    Delay = "delay" every 5,
    Jitter = "jitter" every 5,
    Stall = "stall" every 10,
    HalfOpen = "half_open" every 15,
    Reset = "reset" every 8,
    Storm = "reconnect_storm" every 40,
    Goodbye = "goodbye" every 20,
    Flood = "flood" every 30,
    Garbage = "garbage" every 15,
    Silence = "silent_client" every 30,
    WrongToken = "wrong_token" every 20,
    StaleToken = "stale_token" every 10,
    ForeignOrder = "foreign_order" every 20,
    Repeat = "repeated_command" every 20,
    Speeding = "speeding" every 20,
    Deaf = "deaf_client" every 30,
    Kill = "kill" every 40,
    PowerCut = "power_cut" every 40,
    LostWrite = "lost_write" every 0,
    RecoveryCrash = "crash_in_recovery" every 0,
    Restart = "clean_restart" every 90,
    Cut = "served_cut" every 90,
    FullDisk = "full_disk" every 40,
    SlowDisk = "slow_disk" every 25,
    ClockJump = "clock_jump" every 40,
    Reload = "reload" every 30,
    BrokenReload = "broken_reload" every 40,
    Stop = "stop_start" every 50,
    Kick = "kick" every 30,
    Setting = "setting" every 30,
    Referee = "match_start_end" every 25,
}

pub(super) type Tally = [u64; Fault::ALL.len()];

#[derive(Debug)]
pub(super) struct Luck {
    random: Random,
    /// For each fault, the mean time between two in this run, if it has any.
    gaps_ms: Vec<(Fault, u64)>,
    pub(super) tally: Tally,
    pub(super) now_ms: u64,
}

impl Luck {
    /// Each run leaves some faults out and has much of others: with all of them at once, a few
    /// would hide the rest.
    pub(super) fn new(seed: u64) -> Self {
        let mut luck =
            Self { random: Random::new(seed), gaps_ms: Vec::new(), tally: [0; _], now_ms: 0 };
        for &fault in Fault::ALL {
            let gap_ms = fault.gap_s() * luck.pick(&[0, 0, 0, 0, 250, 1000, 1000, 2000]);
            luck.gaps_ms.extend((gap_ms > 0).then_some((fault, gap_ms)));
        }
        luck
    }

    /// The faults of the next `step_ms`.
    pub(super) fn deal(&mut self, step_ms: u64) -> Vec<Fault> {
        let due = self.gaps_ms.iter().filter(|(_, gap_ms)| self.random.below(*gap_ms) < step_ms);
        due.map(|(fault, _)| *fault).collect()
    }

    /// Counts a fault that has really happened.
    pub(super) fn count(&mut self, fault: Fault) {
        info!("{:.2} s: {}", self.now_ms as f64 / 1000.0, fault.name());
        self.tally[fault as usize] += 1;
    }

    pub(super) fn within(&mut self, range: RangeInclusive<u64>) -> u64 {
        range.start() + self.random.below(range.end() - range.start() + 1)
    }

    /// A time that is so far off.
    pub(super) fn later(&mut self, range_ms: RangeInclusive<u64>) -> u64 {
        self.now_ms + self.within(range_ms)
    }

    pub(super) fn one_in(&mut self, odds: u64) -> bool {
        self.random.below(odds) == 0
    }

    pub(super) fn place_in(&mut self, len: usize) -> usize {
        self.random.below(len as u64) as usize
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.place_in(choices.len())]
    }

    pub(super) fn bytes<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.random.below(256) as u8)
    }

    pub(super) fn seed(&mut self) -> u64 {
        self.random.below(u64::MAX)
    }
}
