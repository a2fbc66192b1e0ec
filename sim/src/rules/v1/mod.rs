//! What rules 2 replaced whole. It only replays ticks that were stored under rules 1.

mod scheduler;

pub(super) use self::scheduler::FirstCome;
