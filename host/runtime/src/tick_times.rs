//! A summary of how long ticks took.

use std::fmt::{self, Display};

use hdrhistogram::Histogram;
use serde::Serialize;

/// In microseconds.
#[derive(Debug, Serialize)]
pub struct TickTimes {
    mean: f64,
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

impl TickTimes {
    /// From the times in nanoseconds.
    pub fn of(tick_ns: &Histogram<u64>) -> Self {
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
