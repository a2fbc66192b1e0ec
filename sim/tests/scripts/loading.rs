use mordant_sim::*;

use crate::game::*;

#[test]
fn functions_see_the_constants_and_imports_of_their_own_file() {
    let script = files(&[
        (
            "main.rhai",
            r#"import "lib/a" as a; const N = 1; print("loaded");
            fn on_start() { import "lib/b.rhai" as b; print([N, global::N, [0].map(|x| N)[0], a::n(), a::M, b::n()]); }"#,
        ),
        (
            "lib/a.rhai",
            r#"import "./b" as b; const N = 2; export const M = 4; fn n() { [0].map(|x| N + b::n())[0] }"#,
        ),
        ("lib/b.rhai", r#"const N = 3; print("b"); fn n() { N }"#),
    ]);
    assert_eq!(Game::with(script.unwrap(), &[]).tick(&[]), ["b", "loaded", "[1, 1, 1, 5, 4, 3]"]);
}

#[test]
fn a_file_as_windows_saves_it_is_the_same_script() {
    let clean = "fn on_start() {\n  print(`a\nb`);\n}\n";
    assert_eq!(
        Script::new(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))),
        Script::new(clean)
    );
}

#[test]
fn what_does_not_compile_is_refused_with_file_line_and_column() {
    let import = ("main.rhai", "\nimport \"a\" as a;");
    for (script, expected) in [
        (&[("main.rhai", "fn f() {\n  let x = ;\n}")][..], "main.rhai:2:11: "),
        (&[import, ("a.rhai", "\n\n  fn (")], "a.rhai:3:6: "),
        (&[import], "main.rhai:2:8: cannot import \"a\": no such file"),
        (
            &[import, ("a.rhai", "import \"main\";")],
            "a.rhai:1:8: cannot import \"main\": the files would import each other",
        ),
        (&[import, ("a.rhai", "let n = 0;\nloop { n += 1; }")], "a.rhai:2:"),
    ] {
        let error = files(script).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn two_files_never_get_each_others_functions() {
    for (main, other) in [
        ("fn abs(n) { 1 } fn on_start() { abs(0); }", "fn abs(n) { 2 } fn ask() { abs(0) }"),
        ("fn abs() { 1 } fn on_start() { 0.abs(); }", "fn abs() { 2 } fn ask() { 0.abs() }"),
        ("fn on_start() { abs(0); }", "fn abs(n) { 2 } fn ask() { abs(0) }"),
    ] {
        let error =
            files(&[("main.rhai", &format!("import \"a\" as a; {main}")), ("a.rhai", other)])
                .unwrap_err();
        assert!(
            error.ends_with("abs means another function in a.rhai: rename one of them"),
            "{error}"
        );
    }
}

#[test]
fn a_check_finds_what_would_fail_later_or_never_run() {
    let source = r#"let count = 0; const FINE = 1;
fn on_player_join(player) {}
fn on_tick() {}
fn OnStart() {}
fn on_death(unit, killer) { spwan_unit(1, 2); }
fn on_attack(a, b) { teleport(a); }
fn on_action(a, b) { count += 1; }
fn on_timer(a, b) { [a].map(|x| x + FINE + NORTH + missing); }
fn on_fire() {} fn helper() { on_fire(); [1].map(helper); type_of(1); print(1 in [1]); for i in range(0, 2) { } }
fn on_chat(a, b, c) { let m = #{ run: || 1 }; m.run(); for n in [a] { [1].map(|x| [x].map(|y| x + y + n + b)); } }
fn on_menu(a, b, c) { a.hp_off(); }"#;
    let mistakes = Script::new(source).unwrap().check().unwrap();
    let found: Vec<_> = mistakes.iter().map(|it| format!("{}: {}", it.line, it.message)).collect();
    assert_eq!(
        found,
        [
            "2: on_player_join is not a hook, and nothing calls it: did you mean on_player_joined(player)?",
            "3: on_tick has 0 parameters, so it is never called: the hook is on_tick(tick)",
            "4: OnStart is not a hook, and nothing calls it: did you mean on_start()?",
            "5: there is no function spwan_unit: did you mean spawn_unit?",
            "6: teleport takes 3 arguments, not 1: write teleport(unit: number, x: number, y: number)",
            "7: a function cannot see the variable count: make it a const, or keep it with set_world_data",
            "8: there is no variable missing",
            "11: there is no function hp_off: did you mean hp_of?",
        ]
    );
    let unheard = Script::new(r#"fn on_start() { set_timer(5, "boom"); }"#).unwrap();
    assert!(unheard.check().unwrap()[0].message.ends_with("and there is none"));
    let elsewhere =
        files(&[("main.rhai", "import \"a\";"), ("a.rhai", "fn on_start() {}")]).unwrap();
    assert!(elsewhere.check().unwrap()[0].message.ends_with("a hook must be in the main file"));
}

#[test]
fn a_test_fails_with_its_line_or_with_the_games() {
    let game = Game::new("fn on_action(player, key) {\n  1 / 0;\n}").0.snapshot();
    let run = |source: &str| {
        let outcomes =
            Script::read("t.rhai", |_| Ok(source.to_owned())).unwrap().run_as_tests(&game).unwrap();
        let line = |it: TestOutcome| {
            it.failure.map_or(format!("{} passed", it.name), |error| error.to_string())
        };
        outcomes.into_iter().map(line).collect::<Vec<_>>()
    };
    let lines = run(
        "fn test_b() { join(); }\nfn test_a() { assert_eq(players(), [1]); }\nfn test_c() { try { action(join(), 1); } catch { } }",
    );
    assert_eq!(
        lines[..2],
        ["test_b passed", "t.rhai:2:15: assertion failed: found [], and expected [1]"]
    );
    assert!(lines[2].starts_with("main.rhai:2:5: in on_action: Division by zero"), "{lines:?}");
    assert_eq!(
        run("let ada = join();\nassert(ada == 2, \"two\");"),
        ["t.rhai:2:1: assertion failed: two"]
    );
    assert!(Script::new("fn helper() {}").unwrap().run_as_tests(&game).is_err());
}
