//! The log, on standard error.

use std::sync::atomic::{AtomicBool, Ordering};

use tracing::Level;
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

static DEBUG: AtomicBool = AtomicBool::new(false);

/// Starts logging to `writer`.
pub(crate) fn start(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let wanted = dynamic_filter_fn(|event, _| {
        let most = if DEBUG.load(Ordering::Relaxed) { Level::DEBUG } else { Level::INFO };
        event.target().starts_with("mordant") && *event.level() <= most
    });
    let lines = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false);
    tracing_subscriber::registry().with(lines.with_writer(writer).with_filter(wanted)).init();
}

/// Switches the debug lines on or off, and says which.
pub(crate) fn toggle_debug() -> bool {
    !DEBUG.fetch_not(Ordering::Relaxed)
}
