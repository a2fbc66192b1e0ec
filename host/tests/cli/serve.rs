use mordant_client::{Client, Ending, Status};
use mordant_protocol::{ShutdownReason, Version};
use mordant_sim::{Direction, Pos};
use mordant_transport_tcp::TcpLink;

use crate::process::{Folder, Player, Server};

fn told(reason: ShutdownReason) -> impl Fn(&Client) -> bool {
    move |client| *client.status() == Status::Ended(Ending::Shutdown(reason))
}

/// A version 1 player who has stepped west, and the version 2 player who has seen that.
fn played(server: &Server) -> [Player; 2] {
    let (mut walker, mut watcher) = (server.join(Version::One), server.join(Version::Two));
    walker.0.walk(Direction::West, 0);
    walker.until(|_| true);
    watcher.until(|client| client.view().units().any(|unit| unit.pos == Pos::new(4, 5)));
    [walker, watcher]
}

fn exits_cleanly(ask: impl FnOnce(&mut Server)) {
    let folder = Folder::new();
    let mut server = folder.serve("");
    let players = played(&server);
    ask(&mut server);
    players.into_iter().for_each(|mut player| player.until(told(ShutdownReason::EXIT)));
    let last_words = server.expect("stopped at tick");
    assert!(server.child.wait().unwrap().success());

    let replayed = folder.json("replay world.mordant --json");
    let (tick, hash) = (&replayed["ticks"], replayed["hash"].as_str().unwrap());
    assert!(last_words.ends_with(&format!("tick {tick}, hash {hash}")), "{last_words}");
    assert_eq!(
        folder.json(&format!("replay world.mordant --to {tick} --dump"))["units"][0]["x"],
        4
    );
}

#[test]
fn exit_tells_the_clients_and_finishes_the_file() {
    exits_cleanly(|server| drop(server.order("stats\nexit", "players")));
}

#[cfg(unix)]
#[test]
fn so_do_the_signals_after_standard_input_has_ended() {
    for signal in [rustix::process::Signal::INT, rustix::process::Signal::TERM] {
        exits_cleanly(|server| {
            drop(server.child.stdin.take());
            server.join(Version::One);
            server.signal(signal);
        });
    }
}

#[cfg(unix)]
#[test]
fn a_stall_is_reported() {
    let folder = Folder::new();
    let mut server = folder.serve("--world none");
    server.join(Version::One);
    server.signal(rustix::process::Signal::STOP);
    std::thread::sleep(std::time::Duration::from_millis(800));
    server.signal(rustix::process::Signal::CONT);
    assert!(server.expect("stalled").contains("skipped"));
}

#[test]
fn a_killed_host_carries_on_from_what_its_clients_saw() {
    let folder = Folder::new();
    let server = folder.serve("--set world.width=30");
    let [_walker, watcher] = played(&server);
    folder.refuses("serve --listen 127.0.0.1:0", "in use by another host");
    drop(server);
    let dump = folder.json("replay world.mordant --dump");
    assert!(dump["tick"].as_u64().unwrap() >= watcher.0.view().tick().0);
    assert_eq!(dump["units"][0]["x"], 4);

    folder.refuses("serve --listen 127.0.0.1:0 --set world.width=31", "world.width = 30");
    let mut server = folder.serve("--set world.view_range=7");
    let newcomer = server.join(Version::Two).0;
    let view = newcomer.view();
    assert_eq!((view.player().unwrap().0, view.units().len(), view.settings().width), (3, 2, 30));
    assert_eq!(view.settings().get("world.view_range").unwrap(), "7");
    server.order("q", "stopped at tick");
    assert!(folder.json("replay --json")["diverged_at"].is_null());
}

#[test]
fn stop_closes_the_port_and_start_opens_it_on_the_same_world() {
    let folder = Folder::new();
    let mut server = folder.serve("--world none --bots 3 --set world.view_range=all");
    let mut player = server.join(Version::One);
    assert_eq!(player.0.view().units().len(), 3);
    server.order("stop", "stopped");
    player.until(told(ShutdownReason::MAINTENANCE));
    assert!(TcpLink::connect(server.addr).is_err());

    server.order("bots 4 c", "7 in all");
    server.order("start", "listening");
    let mut player = server.join(Version::Two);
    player.until(|client| client.view().units().len() == 8);
    server.order("nobots", "removed 7");
    player.until(|client| client.view().units().len() == 1);
    server.order("dance", "unknown command");
    server.order("restart", "listening");
    player.until(told(ShutdownReason::MAINTENANCE));
    server.join(Version::One);
}

#[test]
fn a_host_that_cannot_start_says_why_in_one_line_and_touches_nothing() {
    let folder = Folder::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let addr = taken.local_addr().unwrap();
    folder.refuses(&format!("serve --listen {addr}"), &format!("cannot listen on {addr}"));
    folder.refuses("serve --listen 127.0.0.1:0 --set unit.step=1", "did you mean unit.step_ms?");
    folder.refuses("serve --listen 127.0.0.1:0 --set world.spawn=300,1", "outside");
    folder.refuses("serve --listen 127.0.0.1:0 --config absent.toml", "cannot read absent.toml");
    folder.refuses("serve --listen 127.0.0.1:0 --world absent/w", "absent/w cannot be created");
    folder.refuses("serve --lisen x", "--lisen");
    assert!(!folder.path("world.mordant").exists());

    folder.write("notes.txt", "my notes");
    folder.refuses("serve --listen 127.0.0.1:0 --world notes.txt", "is not a Mordant world file");
    folder.refuses("replay notes.txt", "is not a Mordant world file");
    folder.refuses("soak --record notes.txt", "is not a Mordant world file");
    assert_eq!(std::fs::read(folder.path("notes.txt")).unwrap(), b"my notes");
}

#[test]
fn the_console_runs_a_match() {
    let folder = Folder::new();
    let mut server = folder.serve("--set world.mode=match --set match.result_ms=0 --bots 1");
    server.order("set unit.per_player = 99999", "does not fit");
    server.order("set unit.per_playr 3", "did you mean unit.per_player");
    server.order("SET unit.per_player 3", "is now 3");
    server.order("match end", "not now");
    while !server.order("stats", "players").contains("1 bots") {}
    server.order("match start", "has started");
    server.order("set unit.hp=1", "until the match has ended");
    server.order("match end", "nobody won");
    server.order("exit", "stopped at tick");
    assert!(String::from_utf8(folder.run("replay").stderr).unwrap().contains("match 1 ended"));
}
