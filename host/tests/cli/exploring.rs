//! `soak --behaviour explore` and chaos reach what plain play does not.

use serde_json::json;

use crate::process::Folder;

/// Each function is behind a name, a number or a shape that no bot would hit upon by chance.
const GAME: &str = r#"import "shop" as shop;
fn on_start() { mark_tile(9, 11, "trap"); }
fn on_reload() { 1 }
fn on_enter(unit, x, y, mark) { 1 }
fn on_player_left(player) { 1 }
fn on_unit_arrived(unit) { 1 }
fn on_attack(attacker, target) { 1 }
fn on_check() { 1 }
fn on_message(player, name, data) {
    let about = `${name} from ${player}`;
    switch name { "buy" if type_of(data) == "map" => shop::buy(data), "wave" => wave(), _ => () }
}
fn wave() { 1 }
fn on_command(name, words) { if name == "rain" && words == ["heavy"] { storm(); } }
fn storm() { 1 }
fn on_chat(player, channel, text) { if text == "xyzzy" { magic(); } }
fn magic() { 1 }
fn on_action(player, key) { if key == 77 { show_menu(player, "m", "Menu", ["a", "b"]); } }
fn on_menu(player, menu, choice) { if choice == 1 { second_row(); } if choice == 2 { third_row(); } }
fn second_row() { 1 }
fn third_row() { 1 }
fn on_chat_command(player, name, text) { if name == "roll" && text == "high" { roll(); } }
fn roll() { 1 }
"#;
const MATCH: &str = r#"fn on_lobby() { set_lobby_options(#{ pace: ["slow", "fast"] }); }
fn on_lobby_set(key) { 1 }
fn on_lobby_left(player) { 1 }
fn on_match_end(winners) { 1 }
"#;
const SHOP: &str = r#"const WARES = load_data("wares.csv", "name");
fn buy(data) { if type_of(data.ware) == "string" && data.ware in WARES { sold(); } }
fn sold() { 1 }
"#;

fn folder(more: &str) -> Folder {
    let folder = Folder::new();
    folder.write("game.rhai", &format!("{GAME}{more}"));
    folder.write("shop.rhai", SHOP);
    folder.write("wares.csv", "name\nlamp\n");
    folder.write("mordant.toml", "game.script = 'game.rhai'\n[world]\nwidth = 14\nheight = 14");
    folder
}

#[test]
fn all_that_can_run_does_and_the_rest_is_listed() {
    for (more, mode) in [("", "open"), (MATCH, "match")] {
        let folder = folder(more);
        for command in ["soak --behaviour explore --bots 8 --ticks 1500", "chaos --runs 12"] {
            let report = folder.json(&format!("{command} --set world.mode={mode} --json"));
            let mut expected = vec!["game.rhai:21: third_row"];
            let has_no_leader = mode == "match" && command.starts_with("soak");
            expected.extend(has_no_leader.then_some("game.rhai:25: on_lobby_set"));
            assert_eq!(report["never_ran"], json!(expected), "{command}, {mode}");
            assert_eq!(report["script_errors"], 0);
        }
    }
}

#[test]
fn a_bug_behind_a_name_is_found() {
    let folder = Folder::new();
    for hook in ["on_message(player, name, data)", "on_command(name, words)"] {
        folder.write("game.rhai", &format!(r#"fn {hook} {{ if name == "split" {{ 1 / 0; }} }}"#));
        let chaos = folder.run("chaos --script game.rhai --runs 3");
        assert!(String::from_utf8(chaos.stdout).unwrap().contains("Division by zero"), "{hook}");
        let errors = |behaviour| {
            let soak = "soak --script game.rhai --bots 5 --ticks 200 --json --behaviour";
            folder.json(&format!("{soak} {behaviour}"))["script_errors"].as_u64().unwrap()
        };
        assert!(errors("explore") > 0 && errors("play") == 0);
    }
    folder.write("game.rhai", "fn on_check() { false }");
    folder.refuses("soak --script game.rhai --bots 1 --ticks 9 --behaviour explore", "on_check");
}

#[test]
fn no_real_world_is_explored() {
    let folder = Folder::new();
    folder.refuses("serve --behaviour explore", "only `mordant soak` explores");
    folder.refuses("soak --behaviour explore --connect 1", "does not go with --connect");
}
