//! Where a tick's time goes. The core and the world have no clock, so they only name the part that
//! they are entering, and this does the timing for the thread.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use mordant_core::UNTIMED;

/// The time spent in each part, in the order in which they were first seen.
pub(crate) type Parts = Vec<(&'static str, Duration)>;

#[derive(Default)]
struct Stopwatch {
    parts: Parts,
    running: Option<(usize, Instant)>,
}

thread_local! {
    static WATCH: RefCell<Stopwatch> = RefCell::default();
}

/// Starts timing a part. An empty name stops the watch.
pub(crate) fn enter(part: &'static str) {
    let now = Instant::now();
    WATCH.with_borrow_mut(|Stopwatch { parts, running }| {
        if let Some((place, since)) = running.take() {
            parts[place].1 += now - since;
        }
        if !part.is_empty() {
            *running = Some((place_of(part, parts), now));
        }
    });
}

fn place_of(part: &'static str, parts: &mut Parts) -> usize {
    let same = parts.iter().position(|(name, _)| std::ptr::eq(*name, part));
    same.or_else(|| parts.iter().position(|(name, _)| *name == part)).unwrap_or_else(|| {
        parts.push((part, Duration::ZERO));
        parts.len() - 1
    })
}

/// Stops the watch, and moves what it has counted to `totals`. The time of the rooms that were not timed
/// is shared out as that of the others went.
pub(crate) fn stop(totals: &mut Parts) {
    enter("");
    WATCH.with_borrow_mut(|watch| {
        let untimed =
            watch.parts.iter_mut().find(|it| it.0 == UNTIMED).map(|it| std::mem::take(&mut it.1));
        let timed: Duration = watch.parts.iter().filter(|it| it.0 != "input").map(|it| it.1).sum();
        let scale =
            1.0 + untimed.filter(|_| !timed.is_zero()).map_or(0.0, |it| it.div_duration_f64(timed));
        for (part, time) in watch.parts.iter_mut().filter(|(_, time)| !time.is_zero()) {
            let place = place_of(part, totals);
            totals[place].1 +=
                std::mem::take(time).mul_f64(if *part == "input" { 1.0 } else { scale });
        }
    });
}
