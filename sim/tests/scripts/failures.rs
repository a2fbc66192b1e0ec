use mordant_sim::*;

use crate::game::*;

#[test]
fn a_failed_hook_is_undone_whole() {
    let start =
        r#"fn on_start() { set_world_data("a", 1); set_timer(9000, "t"); set_tile_dye(1, 1, 5); }"#;
    let changes = r#"
        set_player_data(player, "gold", 5); set_world_data("a", ()); set_unit_data(2, "b", [1]); mark_tile(1, 1, 2);
        spawn_unit(7, 7); spawn_unit(7, 7, #{ owner: 1, solid: false }); remove_unit(2); teleport(1, 5, 4);
        set_tile_dye(1, 1, 9); set_blocked(5, 5, true); set_timer(0, "u"); cancel_timer(1); random(5);
        damage(1, 1000); step_unit(1, EAST); kick(2, "bye"); notify_all("hi"); show_scores("s", ["a"]);
        print("so far");
    "#;
    for ending in [r#"throw "oops";"#, "1 / 0;", "loop {}", "nothing();"] {
        let mut failing =
            Game::for_two(&format!("{start} fn on_action(player, key) {{ {changes} {ending} }}"));
        let mut quiet = Game::for_two(start);
        let lines = failing.give(ADA, Command::Action(1));
        assert!(lines[0] == "so far" && lines[1].starts_with("main.rhai:7:"), "{lines:?}");
        quiet.tick(&[]);
        assert_eq!(failing.0.hash().game, quiet.0.hash().game, "{ending}");
        assert_eq!((failing.0.events().len(), failing.0.changes().units), (3, &[][..]));
    }
}

#[test]
fn an_error_names_its_file_line_and_hook() {
    let error = |main: &str, other: &str| {
        let script = files(&[
            ("game.rhai", &format!("import \"lib/a\" as a;\n{main}")),
            ("lib/a.rhai", other),
        ]);
        Game::with(script.unwrap(), &[]).tick(&[]).join("|")
    };
    let call = "fn on_tick(tick) {\n\n  a::f();\n}";
    assert_eq!(
        error(call, "fn f() {\n  throw \"oops\";\n}"),
        "lib/a.rhai:2:3: in on_tick: oops (in f(), called at game.rhai:4)"
    );
    let in_closure = error(call, "fn f() {\n  [1].map(|n|\n hp_of(n));\n}");
    assert!(in_closure.starts_with("lib/a.rhai:3:2: in on_tick: there is no unit 1 (in a closure"));
    let endless = error(call, "fn f() {\n let n = 0;\n while n < 9 { n *= 2; }\n}");
    assert!(
        endless.starts_with("lib/a.rhai:3:")
            && endless.contains("200000 operations (script.hook_ops)"),
        "{endless}"
    );
    assert!(error("fn on_tick(tick) {\n\n  loop {}\n}", "").starts_with("game.rhai:4:"));
    let recursion = error(call, "fn f() { f() }");
    assert!(
        recursion.starts_with("game.rhai:4:") && recursion.contains("more than 48 deep"),
        "{recursion}"
    );
    assert!(
        error("fn on_tick(tick) { throw \"a\\n\\x1b[2J\"; }", "")
            .ends_with(r"in on_tick: a\n\u{1b}[2J")
    );
}

#[test]
fn a_crowd_that_joins_at_once_is_greeted_to_the_last() {
    let script = Script::new(
        r#"fn on_player_joined(player) { set_player_data(player, "a", 1); print(player); }"#,
    );
    let mut game = Game::with(script.unwrap(), &[("script.tick_ops", "100")]);
    let lines = game.tick(&(1..=300).map(|id| Input::join(PlayerId(id))).collect::<Vec<_>>());
    assert_eq!((lines.len(), lines[299].as_str()), (300, "300"));
}

#[test]
fn a_join_waits_rather_than_go_without_its_hook() {
    let mut game =
        Game::new("fn on_player_joined(player) { for n in 0..50000 { n; } print(player); }");
    let joins: Vec<_> = (1..=4).map(|id| Input::join(PlayerId(id))).collect();
    assert_eq!(game.tick(&joins), ["1", "Busy", "Busy", "Busy"]);
    assert!(game.0.player(BO).is_none());
    assert_eq!(game.tick(&joins[1..2]), ["2"]);
}

#[test]
fn deaths_wait_rather_than_go_without_their_hook() {
    let mut game = Game::for_two(
        "fn on_action(a, b) { for n in 0..30 { damage(spawn_unit(9, 9), 999, 1); } }
         fn on_death(unit, killer) { for n in 0..40000 { n; } heal(unit, killer); }",
    );
    let revived = |game: &Game| game.0.units().iter().filter(|unit| unit.hp == 1).count();
    game.give(ADA, Command::Action(1));
    assert!(revived(&game) < 10);
    (0..12).for_each(|_| _ = game.tick(&[]));
    assert_eq!(revived(&game), 30);

    let mut game = Game::for_two("fn on_death(unit, by) { if unit < 40 { damage(spawn_unit(9, 9), 999); } else { print(unit); } }
        fn on_action(a, b) { damage(2, 999); }");
    assert_eq!(
        [game.give(ADA, Command::Action(1)), game.tick(&[]), game.tick(&[])].concat(),
        ["40"]
    );
}

#[test]
fn what_the_engine_does_for_a_script_is_paid_for() {
    let start = r#"let a = []; a.pad(32000, 0); let u = spawn_unit(1, 1);
        for n in 0..120 { set_interval(1, "t", a); set_unit_data(u, `${n}`, a);  }"#;
    let mut game = Game::new(&format!(
        "fn on_start() {{ {start} }} fn on_command(a, b) {{ remove_unit(1); }}"
    ));
    assert_eq!(game.0.tick(&[]), []);
    let events = game.0.tick(&[Input::Operator("x".into())]);
    assert!(
        matches!(events, [Event::ScriptFailed(error), Event::Done { .. }] if error.message.contains("script.hook_ops"))
    );
    let timers = serde_json::to_value(game.0.snapshot()).unwrap()["timers"].take();
    assert!(timers.as_array().unwrap().iter().filter(|it| it["due_ms"] == 51).count() > 110);
    assert_fails(
        r#"let s = ""; s.pad(1000, "x"); let rows = []; rows.pad(20, s); show_scores("", rows);"#,
        "16 KiB",
    );
}

#[test]
fn a_start_that_failed_is_tried_again_once_it_is_mended() {
    let mended = [Input::Reload(
        Script::new("fn on_start() { print(1); } fn on_reload() { print(2); }").unwrap(),
    )];
    let mut game = Game::new("fn on_start() { 1 / 0; }");
    assert_eq!([game.tick(&[]).len(), game.tick(&[]).len()], [1, 0]);
    assert_eq!([game.tick(&mended), game.tick(&mended)], [["1"], ["2"]]);
}

#[test]
fn the_commonest_mistakes_are_explained() {
    assert_fails(
        "hp_of(unit_at(0, 0))",
        "there is no hp_of that takes (()): write hp_of(unit: number); () means that nothing was found",
    );
    assert_fails(r#"world_data("n") + 1"#, "there is no + that takes ((), number); () means");
    assert_fails(
        r#"set_tile_dye(0, 0, "red")"#,
        "there is no set_tile_dye that takes (number, number, text)",
    );
    assert_fails(r#"place("door").x"#, "nothing was found");
    assert_fails("spawn_unit(0, 0).x", "such as x_of");
    assert!(Script::new("1.5").unwrap_err().message.contains("no fractions"));
}

#[test]
fn hooks_within_hooks_end() {
    let mut game = Game::for_two("fn can_damage(unit, amount, attacker) { damage(unit, 1); }");
    assert!(game.give(ADA, Command::Attack)[0].ends_with("inside 8 other hooks"));

    let mut game = Game::new(
        r#"fn on_start() { on_timer("", ()); } fn on_timer(a, b) { print(0); set_timer(0, a); }"#,
    );
    assert_eq!([game.tick(&[]), game.tick(&[])], [["0"], ["0"]]);
}

#[test]
fn start_and_reload_get_a_larger_budget() {
    let mut game = Game::new(
        "fn work() { for n in 0..300000 { n; } print(1); }
         fn on_start() { work(); } fn on_reload() { work(); } fn on_timer(a, b) { } fn on_command(a, b) { work(); }",
    );
    assert_eq!(game.tick(&[Input::Reload(game.0.script().unwrap().clone())]), ["1", "1"]);
    assert!(game.tick(&[Input::Operator("go".into())])[0].contains("script.hook_ops"));
}

#[test]
fn stored_data_has_a_limit_and_can_always_shrink() {
    let script = Script::new(
        r#"fn on_command(name, words) {
               if name == "timers" { loop { set_timer(99999, "t"); } }
               if name == "free" { set_world_data("0", ()); } else { set_world_data(name, words); }
           }"#,
    );
    let mut game = Game::with(script.unwrap(), &[("script.data_bytes", "250")]);
    let mut order = |line: &str| game.tick(&[Input::Operator(line.into())]).concat();
    assert_eq!([order("0"), order("1"), order("2")].concat(), "");
    for line in ["3", "timers", "0 now with a far longer value"] {
        assert!(order(line).ends_with("would pass 250 bytes (script.data_bytes)"), "{line}");
    }
    assert_eq!([order("free"), order("3")].concat(), "");
}
