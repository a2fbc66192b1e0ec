//! What the commands print. Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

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
