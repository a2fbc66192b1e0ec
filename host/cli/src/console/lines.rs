//! The console's lines, from a terminal or a pipe.

use std::io::{self, BufRead, Read};

use crate::admin::command::{Command, LINE_BYTES};
use crate::admin::handle::Admin;
use crate::output;

/// Carries out a line and prints the answer. Returns false once the host is exiting.
pub(super) fn run_line(line: &str, admin: &Admin) -> bool {
    let answer = match line.parse() {
        _ if line.trim().is_empty() => return true,
        // The log says how that went.
        Ok(Command::Exit) => admin.run(Command::Exit).and(None),
        Ok(command) => admin.run(command),
        Err(why) => Some(Err(why)),
    };
    answer.map(|(Ok(text) | Err(text))| output::print(text)).is_some()
}

/// When standard input ends, so does the console. The host goes on.
pub(super) fn read_plain(admin: &Admin) {
    let (mut stdin, mut line) = (io::stdin().lock(), Vec::new());
    while let Ok(size @ 1..) = stdin.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line) {
        if size as u64 == LINE_BYTES && !line.ends_with(b"\n") {
            _ = output::print(format_args!("a command has at most {LINE_BYTES} bytes"));
            _ = stdin.skip_until(b'\n');
        } else if !run_line(&String::from_utf8_lossy(&line), admin) {
            return;
        }
        line.clear();
    }
}
