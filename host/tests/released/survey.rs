//! Uses a binary as other programs would, and lists what they could lean on.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mordant_client::Client;
use mordant_protocol::Version;
use mordant_transport_tcp::TcpLink;
use serde_json::Value;
use tempfile::TempDir;

const COMMANDS: &str = "serve soak chaos replay diff cut info ctl new check test";
const ROUTES: &str = "/ /stats /stats.json /metrics /healthz /map.png";
const HOST_SETTINGS: &str = "world.seed=7 game.script=none game.map=garden.map game.sheet=none \
    host.listen=0.0.0.0:8081 host.websocket=8083 host.websocket=off tls.certificate=chain.pem \
    tls.key=key.pem tls.ports=both tls.ports=websocket tls.ports=tcp host.log=text host.log=json \
    host.dashboard=off host.world=none host.control=none host.password=secret history.days=1 \
    history.megabytes=100 host.bots=3 host.snapshot_ticks=100 replicas.allow=nobody \
    replicas.allow=anyone replicas.key=secret limits.connections=10 limits.per_address=10 \
    limits.exempt_loopback=false limits.ban_ms=1000 limits.commands_per_tick=8 \
    limits.messages_per_second=100 limits.send_queue_bytes=1000000 limits.replicas=1";
const CONSOLE: &[&str] = &[
    "help",
    "stats",
    "status",
    "players",
    "players all",
    "players banned",
    "match",
    "debug",
    "bots",
    "bots 1 spread",
    "bots 1 c",
    "nobots",
    "rmbots",
    "r",
    "reload",
    "do anything",
    "set unit.step_ms=100",
    "token Ada",
    "kick Ada for a reason",
    "ban #1",
    "unban \"Ada\"",
    "forget Ada",
    "stop",
    "start",
    "restart",
    "exit",
];

/// It fills each list of the dump, fails now and then, and ends a match.
const GAME: &str = r#"
    fn on_player_joined(player) {
        set_player_data(player, "gold", 1);
        set_tile_dye(1, 1, 255);
        set_tile_data(1, 1, "key", 1);
        set_interval(100, "fail");
        let unit = spawn_unit(2, 2, #{ speed: 60000 });
        set_unit_data(unit, "key", 1);
        send_unit(unit, 9, 6);
    }
    fn on_timer(name, data) { throw "a planted error"; }
    fn on_match_start() { end_match(players()[0]); }
    fn on_command(name, words) { set_world_data("key", 1); }
"#;

struct Survey {
    binary: OsString,
    folder: TempDir,
    found: BTreeSet<String>,
}

pub(crate) fn of(binary: OsString) -> BTreeSet<String> {
    let mut it = Survey { binary, folder: TempDir::new().unwrap(), found: BTreeSet::new() };
    it.write("game.rhai", GAME);
    it.write("other.rhai", "fn on_tick(tick) { set_world_data(\"other\", tick); }");
    it.write("garden.map", &"............\n".repeat(10));
    it.flags_and_settings();
    it.reports();
    it.live_host();
    it.found
}

impl Survey {
    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(line.split_whitespace()).current_dir(&self.folder);
        command.env_remove("AGONES_SDK_HTTP_PORT");
        command
    }

    fn output(&self, line: &str) -> String {
        String::from_utf8(self.command(line).output().unwrap().stdout).unwrap()
    }

    fn flags_and_settings(&mut self) {
        for command in COMMANDS.split(' ').chain([""]) {
            let help = self.output(&format!("{command} --help"));
            let options = help.lines().filter(|line| line.starts_with("  -"));
            let words =
                options.flat_map(|it| it.split([' ', ',']).filter(|it| !it.is_empty()).take(2));
            let flags = words.filter(|word| word.starts_with('-'));
            self.found.extend(flags.map(|flag| format!("flag {command} {flag}")));
        }
        for setting in HOST_SETTINGS.split_whitespace().chain(["no.such=1"]) {
            // It reads the settings, and names their file if one is wrong.
            let (key, value) = setting.split_once('=').unwrap();
            self.write("one.toml", &format!("{key} = {value:?}"));
            let said = self.command("ctl --config one.toml stats").output().unwrap().stderr;
            if !String::from_utf8(said).unwrap().contains("one.toml") {
                self.found.insert(format!("setting {setting}"));
            }
        }
        assert!(!self.found.contains("setting no.such=1"), "any setting is taken");
    }

    /// Each path to a value, with its type.
    fn keys(&mut self, path: &str, value: &Value) {
        let kind = match value {
            Value::Null => "",
            Value::Bool(_) => " boolean",
            Value::Number(_) => " number",
            Value::String(_) => " text",
            Value::Array(items) => {
                items.iter().for_each(|item| self.keys(&format!("{path}[]"), item));
                " array"
            }
            Value::Object(fields) => {
                fields.iter().for_each(|(key, it)| self.keys(&format!("{path}.{key}"), it));
                " object"
            }
        };
        self.found.insert(format!("json {path}{kind}").trim_end().into());
    }

    fn report(&mut self, name: &str, line: &str) -> Value {
        let output = self.command(line).output().unwrap();
        let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
        self.found.insert(format!("exit {} from {line}", output.status.code().unwrap()));
        self.keys(&format!("{name} "), &report);
        report
    }

    fn reports(&mut self) {
        let game = "--script game.rhai --map garden.map";
        let soak = format!("soak --json --bots 2 --ticks 60 --protocol 2 {game}");
        self.report("check", &format!("check --json {game}"));
        self.report("soak", &format!("{soak} --record a --reload-every 40"));
        self.report("soak", &format!("{soak} --record b --seed 2"));
        self.report("soak", &format!("{soak} --set world.mode=match"));
        self.report("soak", &format!("{soak} --replicas 1 --plant-fault 45"));
        self.report("chaos", "chaos --json --runs 1 --seconds 2 --seed 1 --script none");
        self.report("replay", "replay a --json");
        self.report("dump", "replay a --dump");
        self.report("follow", "replay a --json --follow 1");
        self.report("what-if", "replay a --json --script other.rhai");
        self.report("diff", "diff a b --json");
        self.report("diff", "diff a a --json");
        let info = self.report("info", "info a --json");
        let settings = info["settings"].as_object().into_iter().flatten();
        self.found.extend(settings.map(|(key, value)| format!("default {key} = {value}")));
    }

    fn live_host(&mut self) {
        let log = self.folder.path().join("log");
        let mut command = self.command(
            "serve --listen 127.0.0.1:0 --dashboard 127.0.0.1:0 --log json --script game.rhai",
        );
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log).unwrap());
        let _host = Running(command.spawn().unwrap());
        let address_after = |words: &str| {
            eventually(|| {
                let log = fs::read_to_string(&log).unwrap();
                Some(log.split_once(words)?.1.split_once(['/', '"', ' '])?.0.to_owned())
            })
        };
        let (port, dashboard) =
            (address_after("listening on "), address_after("dashboard at http://"));
        let mut link = TcpLink::connect(port.parse::<std::net::SocketAddr>().unwrap()).unwrap();
        let mut ada = Client::new(Version::Two, "Ada");
        let stats = eventually(|| {
            ada.send(&mut link);
            ada.receive(&mut link);
            let stats: Value = serde_json::from_str(&get(&dashboard, "/stats").1).ok()?;
            (stats["real_clients"] == 1 && stats["script_errors"] != 0).then_some(stats)
        });
        self.keys("stats ", &stats);
        // Which hooks ran in its last second is chance.
        self.found.retain(|line| !line.contains(".parts_ms.on_"));
        for route in ROUTES.split(' ') {
            let head = get(&dashboard, route).0.to_lowercase();
            let kind = head.lines().find_map(|it| it.strip_prefix("content-type: "));
            self.found.insert(format!("route {route} {} {}", &head[9..12], kind.unwrap_or("")));
        }
        let metrics = get(&dashboard, "/metrics").1;
        let metrics = metrics.lines().filter_map(|line| line.strip_prefix("# TYPE "));
        self.found.extend(metrics.map(|metric| format!("metric {metric}")));

        let first_line = fs::read_to_string(&log).unwrap().lines().next().unwrap().to_owned();
        self.keys("log ", &serde_json::from_str(&first_line).unwrap());
        for line in CONSOLE {
            if self.command("ctl").arg(line).output().unwrap().status.success() {
                self.found.insert(format!("console {line}"));
            }
        }
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The head and the body of the answer.
fn get(address: &str, route: &str) -> (String, String) {
    let (mut socket, mut answer) = (TcpStream::connect(address).unwrap(), Vec::new());
    write!(socket, "GET {route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
    socket.read_to_end(&mut answer).unwrap();
    let answer = String::from_utf8_lossy(&answer);
    answer.split_once("\r\n\r\n").map(|(head, body)| (head.into(), body.into())).unwrap()
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "the host hangs");
        std::thread::sleep(Duration::from_millis(20));
    }
}
