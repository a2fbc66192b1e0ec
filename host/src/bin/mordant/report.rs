//! What the commands print. Results go to standard output, and all else to standard error.

use std::fmt::{self, Display};
use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use hdrhistogram::Histogram;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// Prints a result. A reader that has had enough, such as `head`, is no error.
pub(crate) fn print(text: impl Display) -> Result<()> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints to standard error, if that can be done.
pub(crate) fn complain(text: impl Display) {
    _ = writeln!(std::io::stderr().lock(), "{text}");
}

/// A bar that shows only on a terminal, and leaves nothing behind.
pub(crate) fn progress(ticks: u64) -> ProgressBar {
    progress_in(ticks, "ticks")
}

pub(crate) fn progress_in(count: u64, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {human_pos}/{human_len} {msg}, {eta} left");
    ProgressBar::new(count).with_message(unit).with_style(style.expect("the template is valid"))
}

#[derive(Serialize)]
pub(crate) struct TickTimes {
    mean: f64,
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

impl TickTimes {
    pub(crate) fn of(tick_ns: &Histogram<u64>) -> Self {
        let us = |ns: f64| (ns / 100.0).round() / 10.0;
        let at = |quantile| us(tick_ns.value_at_quantile(quantile) as f64);
        Self { mean: us(tick_ns.mean()), p50: at(0.5), p90: at(0.9), p99: at(0.99), max: at(1.0) }
    }
}

impl Display for TickTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mean, p50, p90, p99, max } = self;
        write!(f, "mean {mean} µs, p50 {p50} µs, p90 {p90} µs, p99 {p99} µs, max {max} µs")
    }
}
