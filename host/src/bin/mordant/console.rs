//! The operator's console, on a thread of its own, and the log that shares its terminal.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::str::FromStr;
use std::thread;

use mordant_host::Layout;
use rustyline::error::ReadlineError;
use rustyline::{DefaultEditor, ExternalPrinter};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};

use crate::serve::Orders;
use crate::{logging, report};

/// Far more than any command. A longer line is refused.
const LINE_BYTES: u64 = 4096;

/// Log lines that may wait for a slow terminal or pipe. More are dropped, and the tick goes on.
const LOG_LINES: usize = 16_384;

pub(crate) const HELP: &str = "\
start                      open the port
stop                       tell the clients, close the port and keep the world
restart                    stop, then start
stats, status              the tick, the players and the traffic
debug                      switch the debug log on or off
bots N [spread|clustered]  add bots (clustered by default; s and c for short)
bots                       count the bots
nobots, rmbots             remove the bots
help                       this list
exit, quit, q              tell the clients, finish the world file and exit";

#[derive(Debug, PartialEq)]
pub(crate) enum Order {
    Start,
    Stop,
    Restart,
    Stats,
    Debug,
    AddBots(usize, Layout),
    CountBots,
    RemoveBots,
    Help,
    Exit,
}

impl FromStr for Order {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let line = line.trim_start_matches('\u{feff}').trim().to_lowercase();
        Ok(match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["start"] => Self::Start,
            ["stop"] => Self::Stop,
            ["restart"] => Self::Restart,
            ["stats" | "status"] => Self::Stats,
            ["debug"] => Self::Debug,
            ["bots"] => Self::CountBots,
            ["bots", count] => Self::AddBots(bot_count(count)?, Layout::Clustered),
            ["bots", count, layout] => Self::AddBots(bot_count(count)?, layout.parse()?),
            ["nobots" | "rmbots"] => Self::RemoveBots,
            ["help" | "?"] => Self::Help,
            ["exit" | "quit" | "q"] => Self::Exit,
            _ => return Err(format!("unknown command {line:?}: `help` lists them")),
        })
    }
}

fn bot_count(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| format!("{text:?} is not a number of bots"))
}

/// While this lives, the log is written and orders are read.
pub(crate) struct Console {
    /// Dropped first, so that the log's last lines are written before the prompt is taken down.
    _log: WorkerGuard,
    _terminal: Option<terminal::Saved>,
}

impl Console {
    pub(crate) fn start(orders: Orders) -> Self {
        let mut log: Box<dyn Write + Send> = Box::new(io::stderr());
        let mut saved = None;
        if !io::stdin().is_terminal() {
            thread::spawn(move || read_plain(&orders));
        } else if terminal::is_ours()
            && let Ok(mut editor) = DefaultEditor::new()
        {
            saved = terminal::Saved::now();
            if io::stderr().is_terminal()
                && let Ok(printer) = editor.create_external_printer()
            {
                log = Box::new(AbovePrompt(printer));
            }
            thread::spawn(move || read_edited(editor, &orders));
        }
        let (writer, guard) =
            NonBlockingBuilder::default().buffered_lines_limit(LOG_LINES).finish(log);
        logging::start(writer);
        Self { _log: guard, _terminal: saved }
    }
}

/// Carries out a line and prints the answer. Returns false once the host is exiting.
fn obey(line: &str, orders: &Orders) -> bool {
    let answer = match line.parse() {
        _ if line.trim().is_empty() => return true,
        Ok(order) => orders.give(order),
        Err(why) => Some(why),
    };
    answer.map(report::print).is_some()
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

fn read_edited(mut editor: DefaultEditor, orders: &Orders) {
    loop {
        match editor.readline("> ") {
            Ok(lines) => {
                _ = editor.add_history_entry(&lines);
                if !lines.lines().all(|line| obey(line, orders)) {
                    return;
                }
            }
            Err(ReadlineError::Interrupted) => return drop(orders.give(Order::Exit)),
            Err(_) => return tracing::info!("the console is closed; Ctrl-C stops the host"),
        }
    }
}

/// Writes above the line that is being typed.
struct AbovePrompt<P>(P);

impl<P: ExternalPrinter> Write for AbovePrompt<P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let printed = self.0.print(String::from_utf8_lossy(bytes).into_owned());
        printed.or_else(|_| io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(unix)]
mod terminal {
    use std::io::stdin;

    use rustix::termios::{self, OptionalActions, Termios};

    /// Reading the terminal from the background would have the whole process stopped.
    pub(super) fn is_ours() -> bool {
        termios::tcgetpgrp(stdin()).ok().is_none_or(|group| group == rustix::process::getpgrp())
    }

    /// The terminal's modes, put back on drop: a signal may end the process while the line editor
    /// has them changed.
    pub(super) struct Saved(Termios);

    impl Saved {
        pub(super) fn now() -> Option<Self> {
            termios::tcgetattr(stdin()).ok().map(Self)
        }
    }

    impl Drop for Saved {
        fn drop(&mut self) {
            _ = termios::tcsetattr(stdin(), OptionalActions::Drain, &self.0);
        }
    }
}

#[cfg(not(unix))]
mod terminal {
    pub(super) fn is_ours() -> bool {
        true
    }

    pub(super) struct Saved;

    impl Saved {
        pub(super) fn now() -> Option<Self> {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_are_read_as_people_type_them() {
        assert_eq!(" BOTS  5 \r\n".parse(), Ok(Order::AddBots(5, Layout::Clustered)));
        assert_eq!("bots 5 s".parse(), Ok(Order::AddBots(5, Layout::Spread)));
        assert_eq!("bots -1".parse::<Order>().unwrap_err(), "\"-1\" is not a number of bots");
        assert!("\x1b[2J".parse::<Order>().unwrap_err().starts_with("unknown command \"\\u{1b}"));
    }
}
