use mordant_protocol::Version;

use crate::process::Folder;

#[track_caller]
fn assert_sound(folder: &Folder, flags: &str) {
    assert_eq!(folder.json(&format!("check --json {flags}"))["problems"], serde_json::json!([]));
    let is_match =
        ["bombs.rhai", "manor.rhai", "skirmish.rhai"].iter().any(|it| folder.path(it).exists());
    let crowds: &[_] = if is_match { &["4"] } else { &["100 --protocol 1", "100 --protocol 2"] };
    for crowd in crowds {
        let soak = format!("soak --bots {crowd} --ticks 200 --behaviour play --reload-every 70");
        let report = folder.json(&format!("{soak} --record f --json {flags}"));
        assert_eq!((&report["script_errors"], &report["reloads"]), (&0.into(), &2.into()));
        assert_eq!(folder.json("replay f --json")["hash"], report["hash"]);
    }
}

#[test]
fn each_game_passes_its_check_its_tests_and_a_soak_with_reloads() {
    Folder::new().refuses("new --from chess", "there are coins, bombs");
    for sample in ["coins", "bombs", "dungeon", "field", "manor", "skirmish"] {
        let folder = Folder::new();
        folder.succeeds(&format!("new . --from {sample}"));
        folder.refuses("new .", "exists already");
        let source = format!("{}/../scripts/{sample}", env!("CARGO_MANIFEST_DIR"));
        for file in
            std::fs::read_dir(source).into_iter().flatten().map(|it| it.unwrap().file_name())
        {
            let file = file.to_str().unwrap();
            assert!(
                file.contains(".mordant") || folder.path(file).exists(),
                "{sample} lacks {file}"
            );
        }
        assert!(folder.succeeds("test").ends_with(" passed, 0 failed\n"));
        assert_sound(&folder, "");
    }
}

/// A block that starts with a file's name in a comment is that file, and one that starts with
/// "add to" and a name goes at its end. Each stage must be sound.
#[test]
fn the_examples_in_the_manual_run() {
    let manual = include_str!("../../../docs/tutorial.md").replace("\r\n", "\n");
    let (folder, mut stages) = (Folder::new(), 0);
    let table = manual.split("```csv\n").nth(1).and_then(|rest| rest.split("```").next());
    folder.write("wares.csv", table.unwrap());
    for block in manual.split("```rhai\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
        let heading = block.lines().next().unwrap().strip_prefix("// ").unwrap();
        let name = heading.trim_start_matches("add to ");
        let before = std::fs::read_to_string(folder.path(name)).ok().filter(|_| name != heading);
        folder.write(name, &(before.unwrap_or_default() + block));
        match name {
            "game.rhai" => assert_sound(&folder, "--script game.rhai"),
            "game.test.rhai" => drop(folder.succeeds("test")),
            _ => continue,
        }
        stages += 1;
    }
    assert!(stages >= 4);
    let asking = r#"let ada = join(); chat(ada, 9, "lamp"); assert("12 gold" in notices(ada));"#;
    folder.write("game.test.rhai", asking);
    folder.succeeds("test");
}

#[test]
fn the_example_of_the_screen_passes_its_test() {
    let (manual, folder) =
        (include_str!("../../../docs/screen.md").replace("\r\n", "\n"), Folder::new());
    let blocks = manual.split("```rhai\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let (tests, game): (Vec<_>, Vec<_>) = blocks.partition(|it| it.starts_with("// game.test"));
    folder.write("game.rhai", &game.concat());
    folder.write("game.test.rhai", &tests.concat());
    assert!(folder.succeeds("test").ends_with("1 passed, 0 failed\n"));
}

#[test]
fn among_bots_a_newcomer_starts_in_a_crowd_that_dyes_and_version_1_at_the_spawn() {
    let folder = Folder::new();
    let server = folder.serve("--world none --bots 600");
    let (old, mut new) = (server.join(Version::One), server.join(Version::Two));
    let start = old.0.me().unwrap().pos;
    assert!(start.x < 10 && start.y < 10 && new.0.me().unwrap().pos.x > 100);
    new.until(|it| {
        let around = it.me().unwrap().footprint().grow(5).tiles();
        let dyed = around.filter(|pos| it.view().tile(*pos).is_some_and(|it| it.dye != 0));
        it.view().units().len() >= 10 && dyed.count() >= 10
    });
}

#[test]
fn the_manual_lists_every_hook_and_function() {
    let page = include_str!("../../../docs/functions.md").replace("\r\n", "\n");
    assert!(
        page == Folder::new().succeeds("doc --markdown"),
        "it is stale: cargo run --bin mordant -- doc --markdown > docs/functions.md"
    );
}

#[test]
fn doc_explains_a_name_and_new_writes_them_all_for_editors() {
    let folder = Folder::new();
    folder.succeeds("new .");
    let (list, file) = (folder.succeeds("doc"), folder.path("mordant.d.rhai"));
    let definitions = std::fs::read_to_string(file).unwrap();
    assert_eq!(definitions, folder.succeeds("doc --definitions"));
    for (name, shown, declared) in [
        ("heal", "heal(unit: number, amount: number)", "fn heal(unit: int, amount: int) -> ?;"),
        ("on_tick", "fn on_tick(tick)", "fn on_tick(tick: ?) -> ?;"),
        ("advance", "advance(ticks: number)", "fn advance(ticks: int) -> ?;"),
        ("load_data", "load_data(file: text)", "fn load_data(file: String) -> ?;"),
    ] {
        assert!(folder.succeeds(&format!("doc {name}")).starts_with(shown), "{name}");
        assert!(list.contains(name) && definitions.contains(declared), "{name}");
    }
    assert!(folder.succeeds("doc push").contains("rhai's own"));
    folder.refuses("doc spawnUnit", "did you mean spawn_unit?");
    folder.refuses("doc onJoin", "did you mean on_player_joined?");
}

#[test]
fn saving_a_data_file_reloads_and_the_recording_does_not_need_it() {
    let folder = Folder::new();
    folder.write("items.csv", "name;price\r\naxe;3\r\n");
    let script = r#"const ITEMS = load_data("items.csv");
        fn on_reload() { set_world_data("price", ITEMS[0].price); print(`costs ${ITEMS[0].price}`); }"#;
    folder.write("game.rhai", script);
    let mut server = folder.serve("--script game.rhai");
    server.order("r", "script: costs 3");
    folder.write("items.csv", "name;price\r\naxe;3,5\r\n");
    server.expect("items.csv:2:1: row 2: ");
    folder.write("items.csv", "name;price\r\naxe;4\r\n");
    server.expect("script: costs 4");
    let last_words = server.order("exit", "stopped at tick");
    server.child.wait().unwrap();
    folder.succeeds("soak --script game.rhai --bots 1 --ticks 5 --reload-every 2");
    std::fs::remove_file(folder.path("items.csv")).unwrap();
    assert!(last_words.ends_with(folder.json("replay --json")["hash"].as_str().unwrap()));
}

#[test]
fn saving_reloads_a_broken_script_is_refused_and_the_recording_needs_no_file() {
    let folder = Folder::new();
    folder.write("lib.rhai", "fn word() { \"one\" }");
    folder.write("game.rhai", r#"import "lib" as lib;
        fn on_reload() { set_world_data("n", (world_data("n") ?? 0) + 1); print(`${lib::word()} ${world_data("n")}`); }
        fn on_command(name, words) { print(`${name} ${lib::word()}`); }"#);
    let mut server = folder.serve("--script game.rhai --bots 5");
    let _player = server.join(Version::Two);
    server.order("r", "script: one 1");
    folder.write("lib.rhai", "fn word() { \"two\" }");
    server.expect("script: two 2");
    folder.write("lib.rhai", "\nfn word() { let; }");
    server.expect("lib.rhai:2:16: ");
    server.order("do \x1bsay", "script: \\u{1b}say two");
    server.order("exit", "stopped at tick");
    server.child.wait().unwrap();

    folder.refuses("serve --listen 127.0.0.1:0 --script game.rhai", "lib.rhai:2:16: ");
    folder.write("lib.rhai", "fn word() { \"three\" }");
    let mut server = folder.serve("--script game.rhai");
    let last_words = server.order("do say\nexit", "stopped at tick");
    server.child.wait().unwrap();
    ["lib.rhai", "game.rhai"]
        .iter()
        .for_each(|name| std::fs::remove_file(folder.path(name)).unwrap());
    assert!(last_words.ends_with(folder.json("replay --json")["hash"].as_str().unwrap()));
    let (data, kept) = (
        folder.json("replay --dump")["data"].take(),
        serde_json::json!({"on": "world", "key": "n", "value": 3}),
    );
    assert!(data.as_array().unwrap().contains(&kept), "{data}");
}

#[test]
fn a_hook_that_fails_on_every_tick_neither_stops_the_world_nor_floods_the_log() {
    let folder = Folder::new();
    folder.write("bad.rhai", "fn on_tick(tick) {\n  print(\"about to\");\n  1 / 0;\n}");
    let output = folder.run("soak --bots 5 --ticks 1000 --script bad.rhai --json");
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success()
            && String::from_utf8(output.stdout).unwrap().contains("\"script_errors\":1000")
    );
    assert_eq!(
        (log.matches("bad.rhai:3:5: in on_tick").count(), log.lines().count()),
        (3, 6),
        "{log}"
    );
}

#[test]
fn check_and_test_exit_1_with_the_line() {
    let folder = Folder::new();
    folder.write("a.rhai", "\nfn on_tik(tick) {}\nfn on_start() { hp_of(1); }");
    folder.write("t.rhai", "join();\nassert(false);");
    for (line, expected) in [
        ("check --script a.rhai", "a.rhai:2:"),
        ("check --script a.rhai", "a.rhai:3:17: in on_start"),
        ("test t.rhai", "t.rhai:2:1"),
    ] {
        let output = folder.run(line);
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8(output.stderr).unwrap().contains(expected),
            "{line}"
        );
    }
    folder.refuses("check --script absent.rhai", "cannot read absent.rhai");
    folder.refuses("test", "no file named *.test.rhai");
    assert_eq!(
        folder.json(
            "check --json --set world.shape=diamond --set world.width=3 --set=world.height=3"
        )["walkable"],
        5
    );
}

#[test]
fn test_runs_subfolders_names_what_it_skips_and_fails_on_what_check_does() {
    let folder = Folder::new();
    folder.write("game/mordant.toml", "game.script = \"rules.rhai\"");
    let rules = "fn on_start() { set_world_data(\"n\", 1); }";
    folder.write("game/rules.rhai", rules);
    for name in ["a.test.rhai", "tests/deep/b.Test.rhai", "c_test.rhai", ".old/d.test.rhai"] {
        folder.write(&format!("game/{name}"), "assert(world_data(\"n\") == 1);");
    }
    let output = folder.run("test");
    let [out, log] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success() && out.ends_with("2 passed, 0 failed\n"), "{out}{log}");
    assert!(
        log.contains("c_test.rhai: a test's name") && log.contains("d.test.rhai: it is hidden")
    );

    folder.write("game/rules.rhai", &format!("{rules}\nfn on_tik(tick) {{}}"));
    let output = folder.run("test game");
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && log.contains("rules.rhai:2:"), "{log}");
}

#[test]
fn a_soak_with_no_number_of_bots_takes_as_many_as_fit() {
    let folder = Folder::new();
    folder.succeeds("new .");
    let output = folder.run("soak --ticks 30 --json");
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    let bots = serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["bots"].take();
    assert!(log.contains(&format!("room for {bots} bots")), "{log}");
    folder.fails(&format!("soak --ticks 30 --bots {}", bots.as_u64().unwrap() + 1));
}

#[test]
fn a_project_in_rust_has_a_name_that_cargo_takes_and_depends_on_a_checkout_or_a_url() {
    let folder = Folder::new();
    folder.refuses("new --rust --from coins", "takes no --from");
    folder.refuses("new --source here", "is for --rust");
    folder.refuses("new --rust --source nowhere", "nowhere is no checkout of Mordant");
    assert!(!folder.path("my-game").exists());
    let manifest = |name: &str, flags| {
        folder.succeeds(&format!("new --rust {name} {flags}"));
        std::fs::read_to_string(folder.path(name).join("Cargo.toml")).unwrap()
    };
    let here = manifest("Big.Fire", "");
    assert!(here.contains("name = \"big-fire\"") && here.contains("mordant-sim = { path = "));
    let there = manifest("7", "--source https://example.com/mordant.git");
    assert!(there.contains("\"my-game\"") && there.contains("{ git = \"https://example.com/"));
    folder.refuses("new --rust 7", "exists already");
}
