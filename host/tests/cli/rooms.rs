//! The tools, on a host with rooms.

use mordant_client::Client;
use mordant_protocol::{Hello, Version};
use mordant_sim::Command;

use crate::process::Folder;

const GAME: &str = r#"
    fn on_action(player, key) { transfer(player, if room_name() == "town" { "inn" } else { "town" }); }
    fn on_command(name, words) { if room_name() != name { throw `this is ${room_name()}`; } }
"#;

#[test]
fn the_console_and_the_history_know_rooms() {
    let folder = Folder::new();
    folder.write("main.rhai", GAME);
    folder.write("mordant.toml", "\u{feff}[game]\r\nscript = 'main.rhai'\r\n[Zones.Town]\r\n[zones.inn]\r\nworld.width = 9\r\n");
    let mut server = folder.serve("--rooms 2");
    let mut ada = server.enter(Client::new(Version::Two, "Ada"));
    let mut hello = Hello::new(Version::Two, "Ada");
    hello.room = "private".parse().unwrap();
    let other = server.enter(Client::greeting(hello));
    let code = other.0.view().room().unwrap();
    for room in ["inn", "town", "inn"] {
        ada.0.command(Command::Action(1));
        ada.until(|it| it.view().room() == Some(room));
    }
    assert!(server.order("rooms", code).contains("private"));
    server.order("room INN do inn", "done");
    server.order("do inn", "this is town");
    server.order("room moon match", "there is no room \"moon\"");
    server.order("kick Ada", &format!("Ada (#1 in inn) or Ada (#2 in {code})"));
    server.order(&format!("room {code} kick Ada"), "kicked Ada (#2");
    server.order("exit", "stopped at tick");

    let info = folder.json("info --json");
    assert_eq!(
        info["rooms"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].as_str().unwrap())
            .collect::<Vec<_>>(),
        ["town", "inn", code]
    );
    assert!(folder.succeeds("replay").contains("and so do 2 more rooms"));
    assert_eq!(folder.json("replay --room inn --dump")["players"][0]["name"], "Ada");
    folder.refuses("replay --follow 999", "outside the first room, --room");
    let said = String::from_utf8(folder.run("replay --dump").stderr).unwrap();
    assert!(said.contains("give --room for one of the other 2"), "{said}");
    folder.refuses("replay --room moon", "has no room \"moon\"");
    let both = folder.succeeds("replay --follow Ada");
    assert!(both.contains("#1  comes from town") && both.contains("#2  player 2 joins"), "{both}");
    let story = folder.json("replay --follow player:1 --json");
    let moves = story["story"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["text"].as_str().unwrap().starts_with("comes from"));
    assert_eq!(
        moves.map(|it| it["room"].as_str().unwrap()).collect::<Vec<_>>(),
        ["inn", "town", "inn"]
    );

    folder.succeeds("cut world.mordant inn.mordant --room inn");
    assert!(folder.succeeds("diff world.mordant inn.mordant --room inn").starts_with("they agree"));
    folder.refuses("serve --listen 0 --dashboard off --world inn.mordant", "has one room of many");
    folder.write(
        "other.rhai",
        &GAME.replace(
            "{ transfer",
            r#"{ if room_name() == "inn" { set_world_data("a", 1); } transfer"#,
        ),
    );
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(
            &folder.fails("replay --script other.rhai --json")
        )
        .unwrap()["room"],
        "inn"
    );
    let early = folder.run("cut world.mordant early.mordant --to 1");
    assert!(
        String::from_utf8(early.stderr)
            .unwrap()
            .contains("erases the players who came after tick 1")
    );
    assert_eq!(
        folder.serve("--world early.mordant").join(Version::Two).0.view().player().unwrap().0,
        3
    );
}

#[test]
fn a_soak_spreads_its_bots_over_rooms_here_or_on_a_server() {
    let folder = Folder::new();
    let flags = "--rooms 5 --bots 20 --set world.width=16 --set world.height=16 --json";
    let report = folder.json(&format!("soak {flags} --ticks 100 --record soak.mordant"));
    assert_eq!((&report["rooms"], &report["view_mismatches"]), (&6.into(), &0.into()));
    assert_eq!(report["hash"], folder.json(&format!("soak {flags} --ticks 100"))["hash"]);
    let room =
        folder.json("info soak.mordant --json")["rooms"][3]["name"].as_str().unwrap().to_owned();
    assert_eq!(folder.json(&format!("info soak.mordant --room {room} --json"))["units"], 4);

    let server = folder.serve("--rooms 5");
    let report = folder.json(&format!("soak {flags} --ticks 10 --connect {}", server.addr));
    assert_eq!((&report["rooms"], &report["views_checked"]), (&5.into(), &20.into()));
}

#[test]
fn the_log_says_which_edits_are_not_taken() {
    let folder = Folder::new();
    folder.write("a.map", "....\n....\n");
    let mut server = folder.serve("--rooms 2 --map a.map");
    let mut hello = Hello::new(Version::Two, "Ada");
    hello.room = "private".parse().unwrap();
    let _ada = server.enter(Client::greeting(hello));
    folder.write("a.map", "....\n...@\n");
    server.expect("a.map has been saved: start the host again");
    server.order("exit", "stopped at tick");
    let said = folder.serve("--rooms 2 --map a.map").opening.concat();
    assert!(said.contains("settings and map until they close: 1"), "{said}");
}
