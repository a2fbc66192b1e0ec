//! A real host that is killed, panics or runs out of disk; and one that is run from outside.

use std::time::{Duration, Instant};

use mordant_client::{Client, Ending, Status};
use mordant_host::Recording;
use mordant_protocol::{ShutdownReason, Version};
use mordant_sim::{Command, Direction, Random};
use mordant_testkit::Truth;

use crate::process::Folder;

fn is_over(client: &Client) -> bool {
    matches!(client.status(), Status::Ended(_))
}

#[test]
fn fifty_kills_lose_nothing_that_a_client_saw() {
    let (folder, mut random) = (Folder::new(), Random::new(1));
    let flags = "--script game.rhai --bots 20 --set world.tick_rate=200 --set unit.step_ms=10 \
        --set world.width=12 --set world.height=12 --set host.snapshot_ticks=25";
    let mut hello: Vec<_> = (0..4).map(|n| Client::new(Version::Two, &format!("p{n}"))).collect();
    let (mut own_units, mut steps) = (None, 0);
    for round in 0..50 {
        let rewrite = |n: u64| {
            let hook =
                format!("fn on_interact(unit, x, y) {{ set_colour(unit, {n} + random(99)); }}");
            folder.write("game.rhai", &hook);
        };
        rewrite(round);
        let mut server = folder.serve(flags);
        let mut players: Vec<_> = hello.drain(..).map(|client| server.enter(client)).collect();
        let units: Vec<_> = players.iter().map(|it| it.0.me().unwrap().id).collect();
        assert_eq!(*own_units.get_or_insert(units.clone()), units);

        let (start, life) = (Instant::now(), Duration::from_micros(random.below(150_000)));
        while start.elapsed() < life {
            if random.below(20) == 0 {
                rewrite(random.below(1000));
                server.order("r", "reloaded");
            }
            for player in &mut players {
                let now_ms = start.elapsed().as_millis() as u64;
                if player.0.walk(Direction::ALL[random.below(4) as usize], now_ms) {
                    player.0.command(Command::Interact);
                }
                player.until(|_| true);
            }
            std::thread::sleep(Duration::from_micros(random.below(3000)));
        }
        drop(server);

        let recording = Recording::open(&folder.path("world.mordant")).unwrap();
        for mut player in players {
            player.until(is_over);
            let world = recording.world_at(player.0.view().tick()).unwrap();
            Truth::of(&world).check_seen(&player.0).unwrap();
            steps += player.0.traffic().steps;
            hello.push(Client::returning(player.0.token().unwrap()));
        }
        let whole = recording.replay(recording.first_tick(), recording.last_tick(), |_| {});
        assert_eq!(whole.unwrap().diverged_at, None, "round {round}");
    }
    let info = folder.json("info --json");
    assert_eq!(info["restarts"].as_array().unwrap().len(), 49);
    assert!(steps > 200 && info["reloads"].as_array().unwrap().len() > 49, "{steps} steps: {info}");
}

#[test]
fn a_panic_is_stored_apart_replays_and_is_left_behind() {
    let folder = Folder::new();
    folder.write("game.rhai", "fn on_command(name, words) {}");
    let mut server = folder.serve("--bots 5 --script game.rhai");
    let mut player = server.join(Version::Two);
    let last_words = server.order("do planted panic", "error: the simulation panicked in tick");
    assert_eq!(server.child.wait().unwrap().code(), Some(1));
    player.until(is_over);
    assert_eq!(*player.0.status(), Status::Ended(Ending::Shutdown(ShutdownReason::MAINTENANCE)));

    let replayed: serde_json::Value = serde_json::from_str(&folder.fails("replay --json")).unwrap();
    let tick = replayed["ticks"].as_u64().unwrap() + 1;
    assert_eq!(
        replayed["crash"],
        serde_json::json!({"tick": tick, "message": "a planted panic", "reproduced": true})
    );
    assert!(last_words.ends_with(&format!("tick {tick}: a planted panic")), "{last_words}");
    folder.succeeds("cut world.mordant --from end report");
    folder.fails("replay report");

    let mut server = folder.serve("");
    server.enter(Client::returning(player.0.token().unwrap()));
    server.order("exit", "stopped at tick");
    server.child.wait().unwrap();
    folder.succeeds("replay");
    assert!(folder.fails("replay --crash").contains(&format!("to {} replay exactly", tick - 1)));
}

#[cfg(unix)]
#[test]
fn a_host_whose_disk_is_full_tells_its_clients_and_exits_1_with_the_file_whole() {
    let folder = Folder::new();
    let mut server = folder.serve_limited("-f 4000", "--bots 1000 --set host.snapshot_ticks=1");
    let mut player = server.join(Version::Two);
    player.until(is_over);
    assert!(matches!(player.0.status(), Status::Ended(Ending::Shutdown(_))));
    server.expect("error: world.mordant cannot be written: File too large");
    assert_eq!(server.child.wait().unwrap().code(), Some(1));
    assert!(folder.json("replay --json")["ticks"].as_u64().unwrap() >= player.0.view().tick().0);
}

#[cfg(unix)]
#[test]
fn ctl_runs_a_host_and_a_new_world_takes_over_its_players() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    folder.refuses("ctl stats", "no host at world.mordant.sock");
    drop(folder.serve(""));
    let mut server = folder.serve("");
    let mode = folder.path("world.mordant.sock").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    let mut ada = server.enter(Client::new(Version::Two, "Ada L"));
    assert!(folder.succeeds("ctl players").contains("#1  Ada L"));
    folder.refuses("ctl kick Bo", "there is no player \"Bo\"");
    folder.refuses("ctl dance", "unknown command");
    folder.succeeds("ctl kick \"ada l\" for a test");
    ada.until(|client| *client.status() == Status::Ended(Ending::Kicked("for a test".into())));
    let token =
        folder.succeeds("ctl token Ada L").split_whitespace().last().unwrap().parse().unwrap();
    assert_eq!(folder.succeeds("ctl exit"), "exiting\n");
    assert!(server.child.wait().unwrap().success() && !folder.path("world.mordant.sock").exists());

    folder.refuses("serve --listen 127.0.0.1:0 --set world.width=9", "--players-from");
    folder.refuses("serve --listen 127.0.0.1:0 --players-from world.mordant", "exists");
    let flags = "--set world.width=9 --world new --players-from world.mordant";
    folder.refuses(&format!("serve --listen 127.0.0.1:0 {flags}"), "would drop 1 timer");
    drop(folder.serve(&format!("{flags} --leave-behind")));
    let back = folder.serve("--world new").enter(Client::returning(token)).0;
    assert_eq!(
        (back.me().unwrap().name.as_deref(), back.view().settings().width),
        (Some("Ada L"), 9)
    );
}
