//! A world under rules 1, when it is next served or opened.

use std::fs;
use std::path::Path;

use mordant_host::{Commit, Config, Host, HostError, Opening, Origin, Recording, WorldFile};
use mordant_protocol::TickRecord;
use mordant_sim::{Command, Input, RULES_VERSION, Script, World};
use serde_json::json;

use crate::process::Folder;

const SERVE: &str = "serve --listen 127.0.0.1:0 --dashboard off";

const GAME: &str = r#"fn on_action(player, key) {
    if key == 2 { throw "as ever"; }
    set_world_data("pressed", key);
}"#;

/// A folder whose world has `script`. Someone pressed keys 1 and 2 in it, and then it lay idle.
fn released(script: &str) -> Folder {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings/field.mordant");
    let field = Recording::open(&path).unwrap();
    let start = field.snapshot_before(field.first_tick()).unwrap();
    let mut world = World::restore(&start.with_script(Script::new(script).unwrap())).unwrap();
    let (folder, player) = (Folder::new(), world.next_player());
    let path = folder.path("world.mordant");
    let mut file =
        WorldFile::create(&path, Commit::snapshot_of(&world), Origin::Serve, false).unwrap();
    let press = |key| Input::command(player, Command::Action(key));
    let play = [Input::join(player), press(1), press(2), Input::Leave(player)];
    let inputs = play.map(|input| vec![input]).into_iter().chain(vec![Vec::new(); 1500]);
    let ticks = Vec::from_iter(inputs.map(|inputs| {
        world.tick(&inputs);
        TickRecord { inputs, hash: TickRecord::hash_of(&world) }
    }));
    let mut commit = Commit::snapshot_of(&world);
    commit.first.ticks = ticks;
    file.append(&[commit]).unwrap();
    file.close().unwrap();
    folder
}

fn rules_of(folder: &Folder, name: &str) -> u32 {
    let recording = Recording::open(&folder.path(name)).unwrap();
    let rules = recording.world_at(recording.last_tick()).unwrap().rules_version();
    assert_eq!(recording.rules_version(), rules);
    rules
}

fn serve_briefly(folder: &Folder, flags: &str) {
    let mut server = folder.serve(flags);
    server.order("exit", "stopped at tick");
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn a_world_is_saved_as_it_was_and_then_replays_whole_across_its_upgrade() {
    let folder = released(GAME);
    let before = folder.json("info --json");
    folder.write("world.mordant.rules-1", "my notes");
    folder.write(
        "main.rhai",
        &format!("// Moved down.\n{GAME}\nfn on_reload() {{ set_world_data(\"new\", 1); }}"),
    );
    serve_briefly(&folder, "--script main.rhai");
    serve_briefly(&folder, "--script main.rhai");

    let saved = folder.json("info world.mordant.rules-1.2 --json");
    assert_eq!([&saved["hash"], &saved["rules_version"]], [&before["hash"], &json!(1)]);
    assert_eq!(fs::read_to_string(folder.path("world.mordant.rules-1")).unwrap(), "my notes");
    assert!(!folder.path("world.mordant.rules-1.3").exists());
    let (after, upgraded_at) =
        (folder.json("info --json"), before["last_tick"].as_u64().unwrap() + 1);
    assert_eq!(
        [&after["rules_version"], &after["reloads"]],
        [&json!(RULES_VERSION), &json!([upgraded_at])]
    );
    assert_eq!(after["first_tick"], before["first_tick"]);
    folder.succeeds("replay");
    folder.succeeds(&format!("cut world.mordant --to {} old", upgraded_at - 1));
    folder.succeeds("cut world.mordant whole");
    assert_eq!([rules_of(&folder, "old"), rules_of(&folder, "whole")], [1, RULES_VERSION]);

    folder.succeeds("replay --script main.rhai");
    folder.write("other.rhai", &format!("{GAME} fn on_reload() {{}}"));
    assert!(
        folder.fails("replay --script other.rhai").starts_with(&format!("tick {upgraded_at} "))
    );
}

#[test]
fn a_hook_that_newly_fails_on_stored_play_leaves_the_file_untouched_unless_it_is_forced() {
    let folder = released(GAME);
    let bytes = fs::read(folder.path("world.mordant")).unwrap();
    let newly_failing = GAME.replace("\"pressed\", key", "\"pressed\", 1 / (key - 1)");
    for (script, flags, expected) in [
        (format!("{GAME}\nfn on_reload() {{ 1 / 0; }}"), "", "main.rhai:5:"),
        (format!("{GAME}\nfn on_tick(tick) {{ if tick > 5 {{ 1 / 0; }} }}"), "", "main.rhai:5:"),
        (format!("{GAME}\nconst NONE = 1 / 0;"), "--force-upgrade", "main.rhai:5:"),
        (newly_failing, "", "in a trial, main.rhai:3:"),
    ] {
        folder.write("main.rhai", &script);
        folder.refuses(&format!("{SERVE} --script main.rhai {flags}"), expected);
        assert!(fs::read(folder.path("world.mordant")).unwrap() == bytes);
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
    }
    serve_briefly(&folder, "--script main.rhai --force-upgrade");
    assert_eq!(rules_of(&folder, "world.mordant"), RULES_VERSION);
}

#[test]
fn a_stored_script_that_the_new_rules_catch_out_is_mended_and_given_at_the_start() {
    let script =
        "fn on_action(player, key) {\n    if player_data(player, \"gold\") < 5 { return; }\n}";
    let folder = released(script);
    folder.refuses(SERVE, "in a trial, main.rhai:2:");
    folder.write(
        "main.rhai",
        &script.replace("player_data(player, \"gold\")", "(player_data(player, \"gold\") ?? 0)"),
    );
    serve_briefly(&folder, "--script main.rhai");
    folder.succeeds("replay");
}

#[test]
fn an_embedder_that_opens_a_world_by_hand_gets_the_same() {
    let folder = released(GAME);
    let open = |inputs| {
        let (path, mut opening) = (folder.path("world.mordant"), Opening::default());
        let recording = Recording::open(&path).unwrap();
        let file = WorldFile::resume(&path, recording.last_tick(), Origin::Serve).unwrap();
        opening.inputs = inputs;
        let world = recording.world_at(recording.last_tick()).unwrap();
        Host::new(world, opening, Config::default().limits, Some(file))
    };
    let mut host = open(vec![Input::Reload(Script::new("fn on_action(p, k) { 1 / 0; }").unwrap())]);
    assert!(matches!(host.tick(0), Err(HostError::HookNewlyFails { from: 1, .. })));
    host.finish().unwrap();
    assert_eq!(rules_of(&folder, "world.mordant"), 1);

    let host = open(Vec::new());
    assert_eq!(host.world().rules_version(), RULES_VERSION);
    host.finish().unwrap();
    assert_eq!(rules_of(&folder, "world.mordant"), RULES_VERSION);
    assert_eq!(rules_of(&folder, "world.mordant.rules-1"), 1);
    assert!(!folder.path("world.mordant.rules-1.2").exists());
    folder.succeeds("replay");
}

#[test]
fn a_test_of_a_recorded_moment_has_the_newest_rules_and_loses_no_tick_to_them() {
    let folder = released(GAME);
    let tick = folder.json("info --json")["last_tick"].take();
    folder.write("a.test.rhai", &format!("assert(current_tick() == {tick});"));
    folder.succeeds("test --from world.mordant");
    folder.write("a.rhai", "fn on_reload() { set_world_data(\"new\", 1); }");
    folder.write("a.test.rhai", "assert(world_data(\"new\") == 1);");
    folder.succeeds("test --from world.mordant");
}

#[test]
fn an_upgrade_takes_no_script_that_a_reload_would_refuse() {
    let folder = released(GAME);
    folder.write("game.rhai", "fn on_acton(player, key) {}");
    serve_briefly(&folder, "--script game.rhai");
    let dump = folder.json("replay world.mordant --to end --dump");
    assert_eq!(
        (&dump["rules_version"], &dump["script"]["files"]["main.rhai"]),
        (&2.into(), &GAME.into())
    );
}
