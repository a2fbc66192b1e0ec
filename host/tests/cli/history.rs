//! The time machine.

use mordant_client::Client;
use mordant_host::Recording;
use mordant_protocol::Version;
use mordant_sim::{Channel, Command, Direction};
use serde_json::{Value, json};

use crate::process::Folder;

const GAME: &str = r#"import "reaper" as reaper;
fn on_tick(tick) {
    if tick == 90 { reaper::reap(3); }
    if tick == 120 { set_world_data("harvest", 1); }
}"#;

/// 200 ticks from noon on 1 January 2024, with a reload in tick 101.
fn recorded() -> Folder {
    let folder = Folder::new();
    folder.write("game.rhai", GAME);
    folder
        .write("reaper.rhai", "fn reap(unit) { cut(unit); }\nfn cut(unit) { remove_unit(unit); }");
    folder.succeeds("soak --script game.rhai --bots 5 --ticks 200 --reload-every 100 --set host.snapshot_ticks=60 --record f");
    folder
}

fn failed(folder: &Folder, line: &str) -> Value {
    serde_json::from_str(&folder.fails(line)).unwrap()
}

#[test]
fn a_time_stands_for_a_tick_and_info_says_what_is_there() {
    let folder = recorded();
    assert_eq!(folder.json("replay f --from 2024-01-01 --to 2024-01-02 --json")["ticks"], 200);
    assert_eq!(folder.json("replay f --to 2024-01-01T13:00:05+01:00 --dump")["tick"], 101);
    folder.refuses(
        "replay f --from 2024-01-02",
        "has 2024-01-01 12:00:00 to 2024-01-01 12:00:09 UTC, and not",
    );
    folder.refuses("replay f --to tuesday", "a time like");
    let info = folder.json("info f --json");
    assert_eq!(
        [&info["last_tick"], &info["reloads"], &info["units"]],
        [&json!(200), &json!([101]), &json!(4)]
    );
    assert!(folder.succeeds("info f").contains("5: Player 1, "));
}

#[test]
fn following_a_unit_finds_the_line_that_removed_it() {
    let folder = recorded();
    let story = folder.succeeds("replay f --follow 3");
    let line = story.lines().find(|line| line.contains("removed")).unwrap();
    assert!(line.starts_with("      90  2024-01-01 12:00:04  unit 3: removed from ("), "{line}");
    assert!(line.ends_with("by remove_unit() at reaper.rhai:2"), "{line}");
    assert!(story.contains("command: step ") && story.contains("unit 3 steps to ("));
    assert!(
        folder
            .succeeds("replay f --follow player:3 --from 150")
            .contains("refused: the player has no unit")
    );
    folder.refuses("replay f --follow Nobody", "there is no \"Nobody\"");
}

#[test]
fn what_if_stops_where_the_game_differs_and_not_at_a_comment() {
    let folder = recorded();
    folder.write("new.rhai", &format!("// A comment.\n{GAME}"));
    let same = folder.json("replay f --script new.rhai --json");
    assert_eq!(
        [&same["from"], &same["ticks"], &same["diverged_at"]],
        [&json!(101), &json!(200), &json!(null)]
    );
    folder.write(
        "new.rhai",
        &GAME.replace("\"harvest\", 1", "\"harvest\", 2").replace("reap(3)", "reap(4)"),
    );
    assert!(folder.fails("replay f --script new.rhai").contains("tick 120 (2024-01-01 12:00:05 UTC): the script's \"harvest\" on the world, field value: 1 against 2"));
    let early = failed(&folder, "replay f --script new.rhai --from 50 --json");
    assert_eq!([&early["from"], &early["diverged_at"]], [50, 90]);
    // It stays through the reload.
    let dump = folder.json("replay f --script new.rhai --from 50 --dump");
    let units = Vec::from_iter(dump["units"].as_array().unwrap().iter().map(|it| &it["id"]));
    assert!(units == [1, 2, 3, 5] && dump["data"][0]["value"] == 2, "{dump}");
    assert_eq!(failed(&folder, "replay f --script new.rhai --from 91 --json")["diverged_at"], 120);
    let story = folder.succeeds("replay f --script new.rhai --from 90 --follow 4");
    assert!(story.contains("unit 4: removed from"), "{story}");
    let line = "replay f --script new.rhai --from 9 --bisect !unit_exists(4) --json";
    assert_eq!(folder.json(line)["tick"], 90);
    let before = failed(&folder, "replay f --script new.rhai --to 100 --json");
    assert_eq!([&before["diverged_at"], &before["difference"]["unit"]], [90, 3]);
}

#[test]
fn a_cut_stands_alone_and_diff_says_where_two_files_part() {
    let folder = recorded();
    folder.succeeds("cut f --from 50 --to 150 part");
    folder.refuses("cut f part", "exists already");
    folder.refuses("cut f --to 2024-01-02 other", "UTC, and not 2024-01-02");
    folder.refuses("cut f --from 9 --to 8 other", "after --to");
    assert_eq!(
        folder.json("replay part --json")["hash"],
        folder.json("replay f --to 150 --json")["hash"]
    );
    assert_eq!(
        folder.json("diff f part --json"),
        json!({"from": 50, "to": 150, "diverged_at": null})
    );

    let soak = "soak --script game.rhai --bots 5 --ticks 200 --record g";
    folder.succeeds(soak);
    let parting = failed(&folder, "diff f g --json");
    assert_eq!([&parting["diverged_at"], &parting["differs"]], [&json!(101), &json!("inputs")]);
    folder.succeeds(&format!("{soak} --set unit.hp=7"));
    assert!(folder.fails("diff part g").starts_with("state: unit 1, field hp: 100 against 7"));
}

#[test]
fn a_test_starts_from_a_recorded_moment_with_the_game_as_it_now_is() {
    let folder = recorded();
    folder.write("bug.test.rhai", "advance(20); assert(unit_exists(3));");
    assert!(folder.fails("test --from f --to 80").contains("1 failed"));
    folder.write("bug.rhai", &GAME.replace("reap(3)", "reap(4)"));
    folder.succeeds("test --from f --to 80");
    folder.succeeds("cut f --from end --to 95 bug.test.mordant");
    assert!(folder.fails("test").contains("1 failed"));
}

#[test]
fn a_live_file_is_read_and_serving_a_cut_of_it_rolls_the_world_back() {
    let folder = Folder::new();
    let server = folder.serve("");
    let mut ada = server.enter(Client::new(Version::Two, "Ada"));
    let (before, token) = (ada.0.view().tick(), ada.0.token().unwrap());
    ada.0.walk(Direction::West, 0);
    ada.0.command(Command::Interact);
    ada.until(|client| client.view().own_units().any(|it| it.pos.x == 4));
    let story = folder.succeeds("replay --follow ada");
    assert!(
        story.contains("player 1: \"tiles\" null -> 1, by set_player_data() at main.rhai:"),
        "{story}"
    );
    folder.succeeds(&format!("cut world.mordant --to {before} back"));
    assert_eq!(
        folder.serve("--world back").enter(Client::returning(token)).0.me().unwrap().pos.x,
        5
    );
}

#[test]
fn a_report_has_no_accounts_and_says_what_it_has() {
    let folder = Folder::new();
    let mut server = folder.serve("");
    let mut ada = server.enter(Client::new(Version::Two, "Ada"));
    ada.0.command(Command::Chat(Channel::ALL, "hello".into()));
    ada.0.walk(Direction::West, 0);
    ada.until(|client| client.view().own_units().any(|it| it.pos.x == 4));
    server.order("token Ada", "the new token");
    let said = folder.succeeds("report world.mordant --from start --to end bug");
    assert!(said.contains("names     1: Ada") && said.contains("chat      1 lines"), "{said}");
    folder.succeeds("replay bug");
    folder.succeeds("cut world.mordant backup");
    let accounts = |name| Recording::open(&folder.path(name)).unwrap().accounts().unwrap();
    assert_eq!([accounts("bug").len(), accounts("backup").len()], [0, 1]);
    folder.refuses("report world.mordant backup", "exists already");
}

#[cfg(target_os = "linux")]
#[test]
fn a_cut_that_is_killed_leaves_nothing() {
    let folder = Folder::new();
    folder
        .succeeds("soak --bots 5 --ticks 400 --script none --set host.snapshot_ticks=1 --record f");
    let mut cut = folder.command("cut f copy").spawn().unwrap();
    let is_writing = || {
        let mut files = std::fs::read_dir(format!("/proc/{}/fd", cut.id())).unwrap().flatten();
        let is_draft =
            |it: std::path::PathBuf| it.starts_with(folder.path("")) && !it.ends_with("f");
        files.any(|file| file.path().read_link().is_ok_and(is_draft))
    };
    let start = std::time::Instant::now();
    while !is_writing() {
        assert!(start.elapsed() < crate::process::PATIENCE);
    }
    cut.kill().unwrap();
    cut.wait().unwrap();
    let names = std::fs::read_dir(folder.path("")).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(Vec::from_iter(names.filter(|name| name != "copy")), ["f"]);
}
