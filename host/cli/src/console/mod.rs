//! The operator's console, on a thread of its own, and the log that shares its terminal.

mod order;
mod terminal;

use std::io::{self, BufRead, IsTerminal, Read};
use std::thread;

use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};

pub(crate) use self::order::{HELP, Order, Sanction};
pub(crate) use self::terminal::is_ours as has_terminal;
use crate::serve::Orders;
use crate::{logging, report};

/// Far more than any command. A longer line is refused.
pub(crate) const LINE_BYTES: u64 = 4096;

/// Log lines that may wait for a slow terminal or pipe. More are dropped, and the tick goes on.
const LOG_LINES: usize = 16_384;

/// While this lives, the log is written and orders are read.
pub(crate) struct Console {
    terminal: Option<terminal::Saved>,
    _log: WorkerGuard,
}

impl Console {
    pub(crate) fn start(orders: Orders) -> Self {
        let terminal = io::stdin().is_terminal().then(terminal::Saved::now);
        let log = if terminal.is_some() {
            terminal::start(orders)
        } else {
            thread::spawn(move || read_plain(&orders));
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

/// Carries out a line and prints the answer. Returns false once the host is exiting.
fn obey(line: &str, orders: &Orders) -> bool {
    let answer = match line.parse() {
        _ if line.trim().is_empty() => return true,
        Ok(order) => orders.give(order),
        Err(why) => Some(Err(why)),
    };
    answer.map(|(Ok(text) | Err(text))| report::print(text)).is_some()
}

/// When standard input ends, so does the console. The host goes on.
fn read_plain(orders: &Orders) {
    let (mut stdin, mut line) = (io::stdin().lock(), Vec::new());
    while let Ok(size @ 1..) = stdin.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line) {
        if size as u64 == LINE_BYTES && !line.ends_with(b"\n") {
            _ = report::print(format_args!("a command has at most {LINE_BYTES} bytes"));
            _ = stdin.skip_until(b'\n');
        } else if !obey(&String::from_utf8_lossy(&line), orders) {
            return;
        }
        line.clear();
    }
}
