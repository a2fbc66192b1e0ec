//! The log, on standard error.

use std::sync::atomic::{AtomicBool, Ordering};

use tracing::Level;
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

static DEBUG: AtomicBool = AtomicBool::new(false);

static JSON: AtomicBool = AtomicBool::new(false);

/// From now on each line is a JSON object. Call it before [`start`].
pub(crate) fn use_json() {
    JSON.store(true, Ordering::Relaxed);
}

/// The error that ends the process, in the form that the log has.
pub(crate) fn last_words(error: &anyhow::Error) {
    if JSON.load(Ordering::Relaxed) {
        // The log's own thread has ended, or never began.
        let log = tracing_subscriber::registry().with(lines(std::io::stderr));
        tracing::subscriber::with_default(log, || tracing::error!("{error:#}"));
    } else {
        crate::output::complain(format_args!("error: {error:#}"));
    }
}

fn lines(
    writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static,
) -> Box<dyn Layer<Registry> + Send + Sync> {
    let lines = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false);
    match JSON.load(Ordering::Relaxed) {
        true => lines.json().flatten_event(true).with_writer(writer).boxed(),
        false => lines.with_writer(writer).boxed(),
    }
}

/// Starts logging to `writer`.
pub(crate) fn start(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let wanted = dynamic_filter_fn(|event, _| {
        let most = if DEBUG.load(Ordering::Relaxed) { Level::DEBUG } else { Level::INFO };
        event.target().starts_with("mordant") && *event.level() <= most
    });
    tracing_subscriber::registry().with(lines(writer).with_filter(wanted)).init();
}

/// Switches the debug lines on or off, and says which.
pub(crate) fn toggle_debug() -> bool {
    !DEBUG.fetch_not(Ordering::Relaxed)
}
