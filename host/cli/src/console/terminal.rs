//! The console on a terminal: line editing, with the log scrolling above the prompt.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rustyline::error::ReadlineError;
use rustyline::{Cmd, DefaultEditor, ExternalPrinter, KeyEvent};

use super::lines::run_line;
use crate::admin::command::Command;
use crate::admin::handle::Admin;

/// Back to the start of the line, erase it, and end bracketed paste.
const CLEAR_PROMPT: &str = "\r\x1b[K\x1b[?2004l";

/// Once set, the line editor may never run again, so the log must not go through it.
static CLOSING: AtomicBool = AtomicBool::new(false);

/// Starts reading commands, and returns where the log should go.
pub(super) fn start(admin: Admin) -> Box<dyn Write + Send> {
    let mut log: Box<dyn Write + Send> = Box::new(io::stderr());
    let Ok(mut editor) = DefaultEditor::new() else { return log };
    // It would freeze the world, and the host could not be sent to the background from there.
    editor.bind_sequence(KeyEvent::ctrl('Z'), Cmd::Noop);
    if io::stderr().is_terminal()
        && let Ok(printer) = editor.create_external_printer()
    {
        log = Box::new(AbovePrompt(printer));
    }
    thread::spawn(move || read(editor, &admin));
    log
}

fn read(mut editor: DefaultEditor, admin: &Admin) {
    // Reading the terminal from the background would have the whole process stopped.
    while !is_ours() {
        thread::sleep(Duration::from_millis(250));
    }
    while io::stdin().is_terminal() && !CLOSING.load(Ordering::Relaxed) {
        match editor.readline("> ") {
            Ok(lines) => {
                _ = editor.add_history_entry(&lines);
                if !lines.lines().all(|line| run_line(line, admin)) {
                    return;
                }
            }
            Err(ReadlineError::Interrupted) => return drop(admin.run(Command::Exit)),
            Err(ReadlineError::Eof) => {
                _ = crate::output::print("`exit` or Ctrl-C stops the host");
                thread::sleep(Duration::from_millis(100));
            }
            Err(_) => return,
        }
    }
}

struct AbovePrompt<P>(P);

impl<P: ExternalPrinter> Write for AbovePrompt<P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        if CLOSING.load(Ordering::Relaxed) || self.0.print(text.to_string()).is_err() {
            io::stderr().write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether standard input is a terminal that has this process in the foreground.
pub(crate) fn is_ours() -> bool {
    #[cfg(unix)]
    if let Ok(group) = rustix::termios::tcgetpgrp(io::stdin()) {
        return group == rustix::process::getpgrp();
    }
    io::stdin().is_terminal()
}

/// The terminal as it was. The host may exit while the line editor has it changed.
pub(super) struct Saved {
    #[cfg(unix)]
    modes: Option<rustix::termios::Termios>,
}

impl Saved {
    pub(super) fn now() -> Self {
        Self {
            // In the background, they are those of whatever is in front.
            #[cfg(unix)]
            modes: rustix::termios::tcgetattr(io::stdin()).ok().filter(|_| is_ours()),
        }
    }

    /// Takes the prompt down, and puts the modes back.
    pub(super) fn restore(&self) {
        CLOSING.store(true, Ordering::Relaxed);
        if !is_ours() {
            return;
        }
        if io::stdout().is_terminal() {
            _ = write!(io::stdout(), "{CLEAR_PROMPT}").and_then(|()| io::stdout().flush());
        }
        #[cfg(unix)]
        if let Some(modes) = &self.modes {
            _ = rustix::termios::tcsetattr(
                io::stdin(),
                rustix::termios::OptionalActions::Drain,
                modes,
            );
        }
    }
}
