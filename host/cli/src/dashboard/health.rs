//! What is wrong with a host, in words that anyone may see.

use mordant_runtime::Host;

use super::script::ErrorState;
use super::stats::Stats;

/// Past these, players notice.
const SLOWEST_SHARE: f64 = 0.9;
const LATE_MS: u64 = 250;
const COMMIT_MS: f64 = 1000.0;

/// The failing places that are named.
const PLACES: usize = 3;

/// What the host itself does not know of its process.
#[derive(Clone, Copy)]
pub(crate) struct Availability {
    pub(crate) is_listening: bool,
    pub(crate) is_draining: bool,
    pub(crate) lacks_directory: bool,
}

pub(super) fn problems(stats: &Stats, host: &Host, availability: Availability) -> Vec<String> {
    let Availability { is_listening, is_draining, lacks_directory } = availability;
    let wanted = 1000.0 / stats.tick_budget_ms;
    let slow = stats.recent_tps.filter(|it| *it < SLOWEST_SHARE * wanted).map(|rate| {
        let why = if host.waiting_for().is_some() { ", as a match waits for a player" } else { "" };
        format!("Only {rate:.1} of {wanted:.0} ticks a second{why}")
    });
    let late_ms = stats.work_late_ms.max(stats.chat_late_ms);
    let failing = (stats.script.errors.iter())
        .filter(|it| it.state == ErrorState::Happening && !it.is_an_answer)
        .map(|it| format!("The script fails at {}", it.place));
    let others = [
        (!is_listening).then(|| "The port is closed: nobody can join".into()),
        is_draining.then(|| "It is draining: it opens no more rooms".into()),
        lacks_directory.then(|| "The cluster's directory cannot be used".into()),
        slow,
        (host.core().is_backed_up() || stats.file_commit_ms > Some(COMMIT_MS))
            .then(|| "The disk has fallen behind".into()),
        (late_ms >= LATE_MS).then(|| format!("Work is {late_ms} ms late")),
        (stats.work_parked > 0)
            .then(|| format!("{} failed hooks wait for a reload", stats.work_parked)),
    ];
    others.into_iter().flatten().chain(failing.take(PLACES)).collect()
}
