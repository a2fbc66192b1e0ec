use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use mordant_client::Client;
use mordant_protocol::{Hello, Version};
use mordant_sim::{Channel, Command};
use serde_json::Value;

use crate::process::{Folder, Server};

fn ask(addr: SocketAddr, head: &str) -> (u16, Vec<u8>) {
    let (mut socket, mut bytes) = (TcpStream::connect(addr).unwrap(), Vec::new());
    write!(socket, "{head}\r\n\r\n").unwrap();
    socket.read_to_end(&mut bytes).unwrap();
    let body = bytes.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4;
    (str::from_utf8(&bytes[9..12]).unwrap().parse().unwrap(), bytes[body..].to_vec())
}

fn get(addr: SocketAddr, path: &str) -> (u16, Vec<u8>) {
    ask(addr, &format!("GET {path} HTTP/1.1\r\nHost: localhost"))
}

fn get_with(addr: SocketAddr, path: &str, key: &str) -> (u16, String) {
    let head = format!("GET {path} HTTP/1.1\r\nConnection: close\r\nAuthorization: Bearer {key}");
    let (status, body) = ask(addr, &head);
    (status, String::from_utf8_lossy(&body).into())
}

/// The figures that anyone sees, once they are as wanted.
#[track_caller]
pub(crate) fn stats_when(addr: SocketAddr, wanted: impl Fn(&Value) -> bool) -> Value {
    let mut stats = Value::Null;
    for _ in 0..1200 {
        stats = serde_json::from_slice(&get(addr, "/stats.json").1).unwrap();
        if wanted(&stats) {
            return stats;
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    panic!("gave up on {stats}")
}

fn has_problem(stats: &Value, words: &str) -> bool {
    stats["problems"].to_string().contains(words)
}

fn own_key(server: &Server) -> Option<&str> {
    server.opening.iter().find_map(|line| Some(line.split_once("/#key=")?.1))
}

#[test]
fn data_chat_and_codes_show_only_with_a_key() {
    let folder = Folder::new();
    folder.write(
        "game.rhai",
        r#"fn on_chat(player, channel, text) { throw text; }
        fn on_player_joined(player) { set_player_data(player, "diary", "hush-data"); }"#,
    );
    let variables = [("MORDANT_HOST_API_KEY", "open-sesame".into())];
    let server = folder.serve_with(&variables, "--dashboard 0 --script game.rhai --rooms 2");
    let (addr, own) = (server.address_after("dashboard at http://"), own_key(&server).unwrap());
    let mut hello = Hello::new(Version::Two, "Ada");
    hello.room = "new".parse().unwrap();
    let mut ada = server.enter(Client::greeting(hello));
    ada.0.command(Command::Chat(Channel::ALL, "hush-chat".into()));
    ada.until(|_| true);
    let code = ada.0.view().room().unwrap();
    stats_when(addr, |it| has_problem(it, "fails at game.rhai:1") && it["rooms"] == 2);

    let area = format!("/area.png?room={code}&x=0&y=0&width=9&height=9&across=9&up=9");
    let paths = ["/stats", "/metrics", "/api/players/Ada", "/api/rooms", &area];
    let all = |key| String::from_iter(paths.map(|path| get_with(addr, path, key).1));
    for secret in ["hush-chat", "hush-data", code, "PNG"] {
        assert!(all(own).contains(secret) && all("open-sesame").contains(secret), "{secret}");
        assert!(!all("guess").contains(secret) && !all("").contains(secret), "{secret}");
    }
    assert_eq!(get_with(addr, &area.replace("across=9", "across=9999"), own).0, 400);
    assert_eq!(get_with(addr, "/api/events", own).0, 404);
    assert!(!server.opening.concat().contains("sesame"));
}

#[test]
fn a_slow_rate_is_a_problem_and_a_script_that_was_refused_at_the_start_is_too() {
    let folder = Folder::new();
    folder.write("game.rhai", "fn on_tick(tick) {}");
    folder.serve("--script game.rhai --set world.tick_rate=120").order("exit", "stopped at tick");
    folder.write("game.rhai", "fn on_tick(tick) { no_such_function(); }");
    let limits = "--set script.hook_ops=90000000 --set script.tick_ops=90000000";
    let server = folder.serve(&format!("--dashboard 0 --script game.rhai {limits}"));
    let addr = server.address_after("dashboard at http://");
    let stats = stats_when(addr, |it| has_problem(it, "was refused") && it["tick"] != 0);
    assert!(stats["script"]["refused"][0]["text"].to_string().contains("no_such_function"));
    folder.write(
        "game.rhai",
        "fn on_tick(tick) { if tick > 9 { for n in 0..300000 { random(9); } } }",
    );
    let slow =
        stats_when(addr, |it| has_problem(it, "of 120 ticks") && !has_problem(it, "refused"));
    assert_ne!(slow["script"]["version"], stats["script"]["version"]);
}

#[test]
fn the_figures_are_true_and_browsers_that_say_nothing_keep_nobody_out() {
    let folder = Folder::new();
    let server = folder
        .serve("--dashboard 0 --bots 3 --set world.view_range=all --set host.snapshot_ticks=5");
    let addr = server.address_after("dashboard at http://");
    let _idle: Vec<_> = (0..100).map(|_| TcpStream::connect(addr).unwrap()).collect();
    let _player = server.enter(Client::new(Version::Two, "<script>"));
    let stats = stats_when(addr, |it| {
        it["real_clients"] == 1 && it["file_snapshot_bytes"].as_u64() > Some(0)
    });
    let counts = ["fake_clients", "total_players", "visibility_tracked"].map(|key| &stats[key]);
    assert_eq!(
        (counts.map(|it| it.as_u64().unwrap()), &stats["players"][0]["name"]),
        ([3, 4, 16], &"<script>".into())
    );
    let kept = "tick_avg_ms tick_max_ms tick_last_ms tps dirty_players bytes_out_per_sec bytes_out_avg \
        bytes_out_total packets_out_per_sec broadcast_time_ms file_bytes file_snapshot_ms";
    assert!(kept.split(' ').all(|key| stats[key].is_number()), "{stats}");
    let parts = "input movement paths on_player_joined hash views encoding sending storage";
    assert!(parts.split(' ').all(|part| stats["parts_ms"][part].is_number()), "{stats}");

    assert!(String::from_utf8(get(addr, "/metrics").1).unwrap().contains("\nmordant_bots 3\n"));
    assert!(get(addr, "/map.png").1.starts_with(b"\x89PNG"));
    let statuses = [
        get(addr, "/healthz"),
        get(addr, "/x"),
        ask(addr, "POST / HTTP/1.0"),
        ask(addr, "GET / HTTP/1.1\r\nHost: a.example"),
    ];
    assert_eq!(statuses.map(|(status, _)| status), [200, 404, 405, 403]);
    assert!(folder.json("replay --json")["diverged_at"].is_null());
    folder.refuses(
        &format!("serve --listen 0 --world none --dashboard {addr}"),
        "cannot open the dashboard",
    );
}

#[test]
fn health_fails_while_a_tick_does_not_end() {
    let folder = Folder::new();
    folder.write("stuck.rhai", "fn on_command(name, words) { loop { units(); } }");
    let limits = "--set script.hook_ops=1000000000 --set script.tick_ops=1000000000";
    let mut server = folder.serve(&format!("--dashboard 0 --script stuck.rhai {limits}"));
    let addr = server.address_after("dashboard at http://");
    let becomes = |status| {
        (0..600).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            get(addr, "/healthz").0 == status
        })
    };
    assert!(becomes(200));
    server.say("do it");
    assert!(becomes(503));
}

#[test]
fn work_that_is_late_or_parked_shows_in_the_log_the_figures_and_the_metrics() {
    let folder = Folder::new();
    folder.write(
        "game.rhai",
        r#"fn on_start() { set_timer(0, "bad"); for n in 0..100 { set_timer(0, "dear"); } }
        fn on_timer(name, data) {
            if name == "bad" { throw "a bug"; }
            set_timer(0, name);
            for n in 0..60 { units_near(99, 99, 20); }
        }"#,
    );
    let mut server = folder.serve("--dashboard 0 --script game.rhai --set script.tick_ops=100000");
    let addr = server.address_after("dashboard at http://");
    assert!(server.expect("work is late: ").ends_with("1 failed hooks are parked"));
    let stats = stats_when(addr, |it| it["work_late_ms"].as_u64() >= Some(250));
    assert!(stats["work_waiting"].as_u64() > Some(50) && stats["work_parked"] == 1, "{stats}");
    let metrics = String::from_utf8(get(addr, "/metrics").1).unwrap();
    assert!(metrics.contains("\nmordant_work_parked 1\n"), "{metrics}");
    assert!(!metrics.contains("\nmordant_work_late_seconds 0\n"), "{metrics}");
}
