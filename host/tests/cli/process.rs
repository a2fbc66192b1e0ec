//! Runs `mordant` in an empty folder.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use mordant_client::{Client, Status};
use mordant_protocol::Version;
use mordant_sim::Stage;
use mordant_transport_tcp::TcpLink;
use serde_json::Value;

/// Only a hang takes this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Whoever reads the file then waits until it is written.
    #[cfg(unix)]
    pub(crate) fn replace_with_pipe(&self, name: &str) {
        assert!(Command::new("mkfifo").arg(self.path("pipe")).status().unwrap().success());
        std::fs::rename(self.path("pipe"), self.path(name)).unwrap();
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mordant"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env_remove("AGONES_SDK_HTTP_PORT").env_remove("MORDANT_CLUSTER_URL");
        command
    }

    pub(crate) fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Runs a command that must succeed, and returns what it printed.
    #[track_caller]
    pub(crate) fn succeeds(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeeds(line)).unwrap()
    }

    /// Runs a command that must exit 1 with one line, which has `expected` in it.
    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, expected: &str) {
        let output = self.run(line);
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}: {said}");
        assert!(said.lines().count() == 1 && said.contains(expected), "{line}: {said}");
    }

    /// Runs a command that must exit 1, and returns what it printed as its result.
    #[track_caller]
    pub(crate) fn fails(&self, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(
            output.status.code(),
            Some(1),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn serve(&self, flags: &str) -> Server {
        self.serve_with(&[], flags)
    }

    pub(crate) fn serve_with(&self, variables: &[(&str, String)], flags: &str) -> Server {
        let mut command =
            self.command(&format!("serve --listen 127.0.0.1:0 --set host.dashboard=off {flags}"));
        command.envs(variables.iter().cloned());
        Self::start(command)
    }

    /// Serves under a limit of the shell's `ulimit`.
    #[cfg(unix)]
    pub(crate) fn serve_limited(&self, limit: &str, flags: &str) -> Server {
        let mut command = Command::new("sh");
        let line = format!(
            "ulimit {limit} && exec \"$0\" serve --listen 127.0.0.1:0 --dashboard off {flags}"
        );
        command.args(["-c", &line, env!("CARGO_BIN_EXE_mordant")]).current_dir(self.0.path());
        Self::start(command)
    }

    fn start(mut command: Command) -> Server {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, (sender, lines)) = (command.spawn().unwrap(), mpsc::channel());
        forward(child.stdout.take().unwrap(), sender.clone());
        forward(child.stderr.take().unwrap(), sender);
        let mut server =
            Server { child, lines, opening: Vec::new(), addr: mordant_transport_tcp::DEFAULT_ADDR };
        while let Ok(line) = server.lines.recv_timeout(PATIENCE) {
            server.opening.push(line.clone());
            if let Some((_, addr)) = line.split_once("listening on ") {
                let first = addr.trim_start_matches("tls://").split([' ', '"']).next();
                server.addr = first.unwrap().parse().unwrap();
                return server;
            }
        }
        panic!("the host never listened: {:#?}", server.opening)
    }
}

fn forward(pipe: impl Read + Send + 'static, lines: Sender<String>) {
    thread::spawn(move || {
        BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(|it| lines.send(it))
    });
}

pub(crate) struct Server {
    pub(crate) child: Child,
    lines: Receiver<String>,
    /// What it said up to listening.
    pub(crate) opening: Vec<String>,
    pub(crate) addr: SocketAddr,
}

impl Server {
    /// Waits for a line, on either stream, that has `text` in it.
    #[track_caller]
    pub(crate) fn expect(&mut self, text: &str) -> String {
        let mut skipped = Vec::new();
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            if line.contains(text) {
                return line;
            }
            skipped.push(line);
        }
        panic!("the host never said {text:?}, only {skipped:#?}");
    }

    /// The address that follows some words in the lines with which it started.
    pub(crate) fn address_after(&self, words: &str) -> SocketAddr {
        let (_, rest) = self.opening.iter().find_map(|line| line.split_once(words)).unwrap();
        rest.trim_end_matches('/').parse().unwrap()
    }

    pub(crate) fn say(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    #[track_caller]
    pub(crate) fn order(&mut self, line: &str, answer: &str) -> String {
        self.say(line);
        self.expect(answer)
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal)
            .unwrap();
    }

    pub(crate) fn join(&self, version: Version) -> Player {
        self.enter(Client::new(version, ""))
    }

    #[track_caller]
    pub(crate) fn enter(&self, client: Client) -> Player {
        let mut player = Player(client, TcpLink::connect(self.addr).unwrap());
        let is_in = |it: &Client| it.me().is_some() || it.view().roster().stage == Stage::Lobby;
        player.until(|client| is_in(client) || matches!(client.status(), Status::Ended(_)));
        assert_eq!(*player.0.status(), Status::Playing);
        player
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub(crate) struct Player(pub(crate) Client, pub(crate) TcpLink);

impl Player {
    #[track_caller]
    pub(crate) fn until(&mut self, done: impl Fn(&Client) -> bool) {
        let (Self(client, link), start) = (self, Instant::now());
        loop {
            client.send(link);
            client.receive(link);
            if done(client) {
                return;
            }
            assert!(start.elapsed() < PATIENCE, "gave up, with the client {:?}", client.status());
            thread::sleep(Duration::from_millis(5));
        }
    }
}
