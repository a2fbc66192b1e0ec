//! Hunting a bug: `replay --bisect`, `--key`, and what a story says of each change.

use mordant_client::Client;
use mordant_host::Recording;
use mordant_protocol::Version;
use mordant_sim::{Command, Tick};
use serde_json::{Value, json};

use crate::process::Folder;

const GAME: &str = r#"import "bag" as bag;
const PRIZE = 500;
fn on_player_joined(player) { set_player_data(player, "bag", player_data(player, "bag") ?? #{ gold: 1, items: ["a", "b"] }); }
fn on_action(player, key) { reward(player, key); print("rewarded"); }
fn reward(player, key) {
    try { undone(player); } catch { }
    bag::give(player, amount(player));
    if key == 2 { transfer(player, "inn"); }
}
fn amount(player) { set_world_data("paid", player); PRIZE }
fn undone(player) { throw "no"; }
fn on_command(name, words) {
    if name == "fail" { bag::give(find_player(words[0]), 9000); throw "undone"; }
    let bag = player_data(find_player(words[0]), "bag");
    bag.items.remove(0);
    set_player_data(find_player(words[0]), "bag", bag);
    "taken"
}
fn on_tick(tick) {
    if tick == 70 || tick == 73 { set_world_data("blink", tick == 70); }
    if tick == 100 || tick == 150 { set_world_data("spell", tick == 100); }
}"#;

const BAG: &str = r#"fn gold(player) { player_data(player, "bag").gold }
fn give(player, gold) {
    let bag = player_data(player, "bag");
    bag.gold += gold;
    set_player_data(player, "bag", bag);
}"#;

const RICH: &str = r#"bag::gold(find_player("Ada"))>PRIZE"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("game.rhai", GAME);
    folder.write("bag.rhai", BAG);
    folder
}

fn pick(object: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| object[key].clone()).collect()
}

#[test]
fn the_input_the_hook_and_the_stack_are_found_and_a_story_has_them_as_fields() {
    let folder = folder();
    let mut server = folder.serve("--script game.rhai --set host.snapshot_ticks=5");
    let mut ada = server.enter(Client::new(Version::Two, "Ada"));
    server.order("do fail Ada", "undone");
    ada.0.command(Command::Action(1));
    ada.until(|_| true);
    server.expect("rewarded");
    server.order("do take Ada", "taken");
    server.order("rename Ada Ida", "is now Ida");
    let _other = server.enter(Client::new(Version::Two, "Ada"));
    server.order("exit", "stopped at tick");

    let found = folder.json(&format!("replay --bisect {RICH} --json"));
    let (tick, stack) = (found["tick"].as_u64().unwrap(), found["stack"].as_array().unwrap());
    assert_eq!(
        pick(&found, "hook function file line"),
        json!(["on_action", "set_player_data", "bag.rhai", 5])
    );
    assert_eq!(
        Value::from_iter(stack.iter().map(|it| pick(it, "function line args"))),
        json!([["give", 7, null], ["reward", 4, null], ["on_action", null, [1, 1]]])
    );
    assert_eq!(pick(&found["input"], "player command"), json!([1, {"action": 1}]));
    assert_eq!(pick(&found["changes"][0], "key path old new"), json!(["bag", ["gold"], 1, 501]));
    folder.refuses(&format!("replay --bisect {RICH} --to {}", tick - 1), "does not turn true");
    let text = folder.succeeds(&format!("replay --bisect {RICH} --from {tick}"));
    assert!(text.contains("in give(), called at game.rhai:7"), "{text}");

    let story = folder.json("replay --follow Ada --key bag.items --json")["story"].take();
    let lines = story.as_array().unwrap().iter().map(|it| pick(it, "following kind path words"));
    assert_eq!(
        Value::from_iter(lines),
        json!([
            [1, "join", null, null],
            [1, "data", [], null],
            [1, "operator", null, ["do", "take", "Ada"]],
            [1, "data", ["items", 0], null],
            [2, "join", null, null],
            [2, "data", [], null],
        ])
    );
    let story = folder.succeeds("replay --follow Ada");
    for part in ["operator: do fail Ada", "player 1: rename Ida", "#2  player 2 joins"] {
        assert!(story.contains(part) && !story.contains("9001"), "{part}: {story}");
    }
    // The call that it is an argument of has not begun.
    let paid = &folder.json("replay --key paid --json")["story"][1]["stack"];
    assert_eq!([&paid[0]["function"], &paid[1]["function"]], ["amount", "reward"]);

    // Noting the calls costs the script nothing.
    let recording = Recording::open(&folder.path("world.mordant")).unwrap();
    let [mut plain, mut traced] = [(); 2].map(|()| recording.world_at(Tick(0)).unwrap());
    traced.trace(true);
    for record in recording.ticks_after(Tick(0)).map(Result::unwrap) {
        [&mut plain, &mut traced].into_iter().for_each(|it| _ = it.tick(&record.inputs));
        assert_eq!((plain.work(), plain.hash()), (traced.work(), traced.hash()));
    }
}

#[test]
fn what_is_true_only_for_a_while_is_found_and_a_bad_expression_is_explained() {
    let folder = folder();
    folder.succeeds(
        "soak --script game.rhai --bots 2 --ticks 200 --set host.snapshot_ticks=60 --record f",
    );
    let find = |expression| folder.json(&format!("replay f --json --bisect {expression}"));
    assert_eq!(
        pick(&find(r#"world_data("blink")"#), "tick hook input"),
        json!([70, "on_tick", null])
    );
    assert_eq!(find(r#"world_data("spell")"#)["tick"], 100);
    assert_eq!(find(r#"world_data("spell")!=true"#)["tick"], 150);
    let start = &folder.json("replay f --to 1 --dump")["units"][0];
    let moved = find(&format!("x_of(1)!={}||y_of(1)!={}", start["x"], start["y"]));
    assert!(moved["input"]["command"]["step"].is_string() && moved["hook"].is_null(), "{moved}");
    for (expression, why) in [
        ("1+", "ends too soon"),
        ("1+*2", "the expression:1:3"),
        ("5", "gives 5"),
        ("true", "true all along"),
        ("untis().len()>0", "there is no untis"),
    ] {
        folder.refuses(&format!("replay f --bisect {expression}"), why);
    }
}

#[test]
fn data_is_traced_to_the_room_in_which_it_changed_and_not_to_where_it_was_taken() {
    let folder = folder();
    folder.write("mordant.toml", "game.script = 'game.rhai'\n[zones.town]\n[zones.inn]");
    let mut server = folder.serve("");
    let mut ada = server.enter(Client::new(Version::Two, "Ada"));
    ada.0.command(Command::Action(1));
    ada.until(|_| true);
    server.expect("rewarded");
    ada.0.command(Command::Action(2));
    ada.until(|it| it.view().room() == Some("inn"));
    server.order("exit", "stopped at tick");
    let found = folder.json(r#"replay --json --bisect find_player("Ada")!=()&&room_name()=="inn""#);
    assert_eq!(json!([found["room"], found["input"]["from"]]), json!(["inn", "town"]));
    let found = folder.json(&format!("replay --json --bisect {RICH}"));
    assert_eq!(pick(&found, "room hook"), json!(["town", "on_action"]));
}

#[test]
fn a_what_if_from_any_tick_has_all_rooms() {
    let folder = folder();
    folder.write("mordant.toml", "game.script = 'game.rhai'\n[zones.town]\n[zones.inn]");
    let mut server = folder.serve("");
    let mut ada = server.enter(Client::new(Version::Two, "Ada"));
    for room in ["inn", "inn"] {
        ada.0.command(Command::Action(if ada.0.view().room() == Some(room) { 1 } else { 2 }));
        ada.until(|it| it.view().room() == Some(room));
        server.expect("rewarded");
    }
    server.order("exit", "stopped at tick");
    folder.write(
        "new.rhai",
        &GAME.replace("PRIZE }", "if room_name() == \"inn\" { 7 } else { PRIZE } }"),
    );
    let what_if = "replay --script new.rhai --from start";
    assert!(folder.fails(what_if).contains("{\"gold\":1001,"));
    let story =
        folder.json(&format!("{what_if} --follow Ada --key bag.gold --json"))["story"].take();
    assert_eq!(
        pick(story.as_array().unwrap().last().unwrap(), "room old new"),
        json!(["inn", 501, 508])
    );
    let found = folder.json(&format!("{what_if} --bisect bag::gold(1)==508 --json"));
    assert_eq!(pick(&found, "room hook"), json!(["inn", "on_action"]));
    assert!(folder.succeeds(&format!("{what_if} --to 1")).contains("so are 1 more rooms"));
}
