//! The CPU time of a host's ticks, on all threads. The bots run on the tick's own, between two ticks.

use std::collections::BTreeMap;
use std::time::Duration;

use cpu_time::{ProcessTime, ThreadTime};
use hdrhistogram::Histogram;
use mordant_runtime::TickTimes;

use super::report::Report;

pub(super) struct CpuMeter {
    tick_ns: Histogram<u64>,
    /// What this thread has used within ticks, and the others at any time.
    own: Duration,
    others: Duration,
    others_before: Duration,
    named_before: BTreeMap<String, Duration>,
}

/// What all other threads have used so far, those that have ended included.
fn others_cpu() -> Duration {
    ProcessTime::now().as_duration().saturating_sub(ThreadTime::now().as_duration())
}

/// The same of each that is still there, by its name. Only Linux tells.
fn named_cpu() -> BTreeMap<String, Duration> {
    let (own, mut named) = (std::fs::canonicalize("/proc/thread-self").ok(), BTreeMap::new());
    for thread in std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten() {
        let read = |file| std::fs::read_to_string(thread.path().join(file)).unwrap_or_default();
        let ns = read("schedstat").split(' ').next().and_then(|it| it.parse().ok());
        if let Some(ns) = ns.filter(|_| thread.path().canonicalize().ok() != own) {
            *named.entry(read("comm").trim().into()).or_default() += Duration::from_nanos(ns);
        }
    }
    named
}

impl CpuMeter {
    pub(super) fn start() -> Self {
        Self {
            tick_ns: Histogram::new(3).expect("three figures are allowed"),
            own: Duration::ZERO,
            others: Duration::ZERO,
            named_before: named_cpu(),
            others_before: others_cpu(),
        }
    }

    /// Counts a tick, with all that other threads have used since the last, such as in spinning.
    pub(super) fn measure<T>(&mut self, tick: impl FnOnce() -> T) -> T {
        let start = ThreadTime::now();
        let outcome = tick();
        let own = start.elapsed();
        let others = others_cpu().saturating_sub(self.others_before + self.others);
        (self.own, self.others) = (self.own + own, self.others + others);
        _ = self.tick_ns.record((own + others).as_nanos() as u64);
        outcome
    }

    pub(super) fn finish(self, report: &mut Report) {
        let mut threads = named_cpu();
        for (name, cpu) in &mut threads {
            *cpu = cpu.saturating_sub(self.named_before.get(name).copied().unwrap_or_default());
        }
        let ended = self.others.saturating_sub(threads.values().sum());
        // In what is shared out, this thread does as much as a worker.
        let workers = threads.iter().filter(|it| it.0.starts_with("worker-")).map(|it| *it.1);
        let shared = workers.clone().sum::<Duration>() / workers.count().max(1) as u32;
        let serial = self.own.saturating_sub(shared).div_duration_f64(self.own + self.others);
        threads.extend([("tick".into(), self.own), ("others".into(), ended)]);
        let ticks = u128::from(self.tick_ns.len().max(1));
        let mean_us =
            |(name, cpu): (_, Duration)| (name, (cpu.as_nanos() / 100 / ticks) as f64 / 10.0);
        report.threads_us = threads.into_iter().map(mean_us).filter(|it| it.1 > 0.0).collect();
        report.serial_share = Some((serial * 1000.0).round() / 1000.0);
        report.host_cpu_us = Some(TickTimes::of(&self.tick_ns));
    }
}
