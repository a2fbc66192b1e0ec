//! The operator's console, on a thread of its own, and the log that shares its terminal.

mod lines;
mod terminal;

use std::io::{self, IsTerminal};
use std::thread;

use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};

pub(crate) use self::terminal::is_ours as has_terminal;
use crate::admin::handle::Admin;
use crate::logging;

/// Log lines that may wait for a slow terminal or pipe. More are dropped, and the tick goes on.
const LOG_LINES: usize = 16_384;

/// While this lives, the log is written and commands are read.
pub(crate) struct Console {
    terminal: Option<terminal::Saved>,
    _log: WorkerGuard,
}

impl Console {
    pub(crate) fn start(admin: Admin) -> Self {
        let terminal = io::stdin().is_terminal().then(terminal::Saved::now);
        let log = if terminal.is_some() {
            terminal::start(admin)
        } else {
            thread::spawn(move || lines::read_plain(&admin));
            Box::new(io::stderr())
        };
        let (writer, guard) =
            NonBlockingBuilder::default().buffered_lines_limit(LOG_LINES).finish(log);
        logging::start(writer);
        Self { terminal, _log: guard }
    }

    /// Gives the terminal back. The log goes on.
    pub(crate) fn close(&mut self) {
        self.terminal.take().iter().for_each(terminal::Saved::restore);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.close();
    }
}
