//! `mordant ctl`, and the host's end of it. A client sends one line of the console's. The host
//! answers with `ok` or `error` on a line, and then the text.

use anyhow::Result;

use crate::args;
use mordant_sim::words;

#[cfg(unix)]
pub(crate) use self::unix::Socket;

pub(crate) fn run(args: &args::Ctl) -> Result<()> {
    let mut config = mordant_runtime::Config::find(args.config.as_deref(), &[])?;
    args.world.iter().try_for_each(|file| config.set("host.world", file))?;
    let Some(path) = args.socket.clone().or(config.control_socket()) else {
        anyhow::bail!("host.control is none, so the host takes no commands")
    };
    let line = line_of(&args.words);
    let line =
        args.room.iter().fold(line, |line, room| format!("room {} {line}", words::quote(room)));
    #[cfg(unix)]
    return unix::ask(&path, &line);
    #[cfg(not(unix))]
    anyhow::bail!("cannot give {line:?} to {}: that takes a Unix socket", path.display())
}

/// One word is a whole line. Among several, the shell has taken the quotes off each with a space in it.
fn line_of(words: &[String]) -> String {
    let is_whole =
        |word: &str| !word.is_empty() && words::split(word).is_ok_and(|it| it.len() == 1);
    let quoted = |word: &String| match word.is_empty() || word.contains(char::is_whitespace) {
        true if !(word.starts_with('"') && is_whole(word)) => words::quote(word),
        _ => word.clone(),
    };
    match words {
        [] => "stats".into(),
        [line] => line.clone(),
        [verb, who, rest @ ..] if verb == "player" && rest.len() > 1 && rest[0] == "do" => {
            format!("player {} {}", quoted(who), line_of(rest))
        }
        [verb, room, rest @ ..] if verb.eq_ignore_ascii_case("room") && !rest.is_empty() => {
            format!("room {} {}", words::quote(room), line_of(rest))
        }
        // A script gets each word just as the shell gave it, quotes and all.
        [verb, rest @ ..] if verb.eq_ignore_ascii_case("do") => {
            rest.iter().fold(verb.clone(), |line, word| line + " " + &*words::quote(word))
        }
        _ => words.iter().map(quoted).collect::<Vec<_>>().join(" "),
    }
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::io::{self, BufRead, BufReader, Read, Write};
    use std::os::unix::fs::{FileTypeExt, PermissionsExt};
    use std::os::unix::net::{UnixListener, UnixStream};
    use std::path::{Path, PathBuf};
    use std::sync::{Arc, RwLock};
    use std::time::Duration;

    use anyhow::{Context, Result, bail};
    use socket2::{Domain, SockAddr, Type};

    use crate::admin::command::LINE_BYTES;
    use crate::admin::handle::Admin;
    use crate::output;

    /// Clients that are served at once, and how long each gets to speak or to read.
    const CLIENTS: usize = 8;
    const PATIENCE: Duration = Duration::from_secs(2);

    /// How long `ctl` waits for a host that is busy.
    const ANSWER_TIME: Duration = Duration::from_secs(60);

    pub(super) fn ask(path: &Path, line: &str) -> Result<()> {
        if line.len() as u64 >= LINE_BYTES {
            bail!("a command is a line of at most {LINE_BYTES} bytes");
        }
        let mut socket = UnixStream::connect(path).with_context(|| {
            format!(
                "no host at {} (run this in its folder, or give its --world or --socket)",
                path.display()
            )
        })?;
        socket.set_read_timeout(Some(ANSWER_TIME))?;
        writeln!(socket, "{}", line.replace('\n', " "))?;
        let answer = io::read_to_string(socket).context("the host did not answer")?;
        match answer.split_once('\n') {
            Some(("ok", text)) => output::print(text),
            Some((_, text)) => bail!("{text}"),
            None => bail!("the host did not answer"),
        }
    }

    /// While this lives, the host takes commands on a socket that only its owner can open.
    pub(crate) struct Socket {
        path: PathBuf,
        /// Held while a client is served, so that one who says `exit` gets an answer.
        busy: Arc<RwLock<()>>,
    }

    impl Socket {
        pub(crate) fn open(path: PathBuf, admin: Admin) -> io::Result<Self> {
            let is_socket = path.symlink_metadata().is_ok_and(|it| it.file_type().is_socket());
            if is_socket && UnixStream::connect(&path).is_err() {
                fs::remove_file(&path)?;
            }
            let socket = socket2::Socket::new(Domain::UNIX, Type::STREAM, None)?;
            socket.bind(&SockAddr::unix(&path)?)?;
            let this = Self { path, busy: Arc::default() };
            // Nobody can connect before it listens.
            fs::set_permissions(&this.path, fs::Permissions::from_mode(0o600))?;
            socket.listen(16)?;
            let (listener, busy) =
                (UnixListener::from(std::os::fd::OwnedFd::from(socket)), this.busy.clone());
            for _ in 0..CLIENTS {
                let (listener, admin, busy) = (listener.try_clone()?, admin.clone(), busy.clone());
                std::thread::spawn(move || {
                    for client in listener.incoming() {
                        let served = client.and_then(|client| serve(&client, &admin, &busy));
                        served.unwrap_or_else(|_| std::thread::sleep(PATIENCE / 20));
                    }
                });
            }
            Ok(this)
        }
    }

    fn serve(mut client: &UnixStream, admin: &Admin, busy: &RwLock<()>) -> io::Result<()> {
        client.set_read_timeout(Some(PATIENCE))?;
        client.set_write_timeout(Some(PATIENCE))?;
        let mut line = String::new();
        BufReader::new(client.take(LINE_BYTES)).read_line(&mut line)?;
        let _busy = busy.read();
        let too_late = || Err("the host has exited, and may not have done that".into());
        let answer = match line.ends_with('\n') {
            true => line.parse().and_then(|command| admin.run(command).unwrap_or_else(too_late)),
            false => Err(format!("a command is a line of at most {LINE_BYTES} bytes")),
        };
        match answer {
            Ok(text) => write!(client, "ok\n{text}"),
            Err(text) => write!(client, "error\n{text}"),
        }
    }

    impl Drop for Socket {
        fn drop(&mut self) {
            _ = fs::remove_file(&self.path);
            drop(self.busy.write());
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_that_the_shell_kept_whole_stays_whole() {
        let line =
            |words: &[&str]| super::line_of(&Vec::from_iter(words.iter().map(|it| (*it).into())));
        for who in ["Bob Lee", "\"Bob Lee\""] {
            assert_eq!(line(&["ban", who, "for", "spam"]), "ban \"Bob Lee\" for spam");
        }
        assert_eq!(line(&["do", "x", "", "a \"b\""]), "do \"x\" \"\" \"a \"\"b\"\"\"");
        assert_eq!(line(&["do x \"a b\""]), "do x \"a b\"");
    }
}
