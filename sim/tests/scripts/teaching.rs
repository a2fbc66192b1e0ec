//! What `check` finds across files, and errors that say what was meant.

use mordant_sim::*;

use crate::game::*;

fn found(code: &str) -> String {
    let main =
        format!("import \"a\" as a; const GOLD = 1; fn pay_out() {{}} fn on_tick(t) {{ {code}; }}");
    let module = r#"import "b" as b; export const SHOWN = 1; const KEPT = 2; export KEPT as ALIAS;
        const HIDDEN = 3; fn real() { pay_out() } private fn inner() {}"#;
    let all = [("main.rhai", &*main), ("a.rhai", module), ("b.rhai", "fn deep(n) { n }")];
    files(&all).unwrap().check().unwrap().into_iter().map(|it| it.message).collect()
}

#[test]
fn check_says_what_was_meant() {
    for (code, expected) in [
        ("a::rael()", "a.rhai has no function rael: did you mean real?"),
        ("a::real(1)", "real takes 0 arguments, not 1"),
        ("a::inner()", "inner is private to a.rhai"),
        ("a::SHOWM", "a.rhai has no constant SHOWM: did you mean SHOWN?"),
        ("a::HIDDEN", "a.rhai does not export HIDDEN: write export in front of it there"),
        ("a::b::deep()", "deep takes 1 arguments, not 0"),
        ("b::deep(1)", "nothing is imported as b: did you mean a?"),
        ("global::NOPE", "there is no constant NOPE"),
        ("real()", "real is in a.rhai: put that module's name and :: in front"),
        ("set_tile_dey(1, 1, 1)", "there is no function set_tile_dey: did you mean set_tile_dye?"),
        ("spawnUnit(1, 1)", "there is no function spawnUnit: did you mean spawn_unit?"),
        ("get_hp(1)", "there is no function get_hp: did you mean hp_of?"),
        ("payout()", "there is no function payout: did you mean pay_out?"),
        ("xylophone()", "there is no function xylophone"),
        ("advance(1)", "there is no function advance in a game: only a test has it"),
        ("heal(1)", "heal takes 2 arguments, not 1: write heal(unit: number, amount: number)"),
        (
            "heal(t, \"3\")",
            "argument 2 of heal cannot be a text: write heal(unit: number, amount: number)",
        ),
        (
            "t.heal([])",
            "argument 2 of heal cannot be an array: write heal(unit: number, amount: number)",
        ),
        ("Gold", "there is no variable Gold: did you mean GOLD?"),
        ("None", "there is no variable None: did you mean ()?"),
    ] {
        assert_eq!(found(code), expected);
    }
    for code in [
        "a::real(); a::b::deep(a::SHOWN + a::ALIAS + global::GOLD)",
        "import \"b\" as a; a::deep(1)",
        "notify(t, 1); set_world_data(\"a\", ()); spawn_unit(1, 1, #{})",
    ] {
        assert_eq!(found(code), "");
    }
}

#[test]
fn check_finds_a_shuffle_that_is_thrown_away() {
    for code in [
        "shuffle(d); d",
        "d.shuffle(); d",
        "if t > 1 { d[0].shuffle(); t }",
        "for n in d { d.shuffle() }",
    ] {
        assert!(
            found(&format!("let d = [[1]]; {code}")).starts_with("shuffle gives a copy"),
            "{code}"
        );
    }
    assert_eq!(
        found("let d = [1]; d = d.shuffle(); d = if t > 1 { shuffle(d) } else { d }; shuffle(d)"),
        ""
    );
}

#[test]
fn check_names_the_hook_that_was_meant() {
    for (name, meant) in [
        ("onJoin", "on_player_joined("),
        ("on_leave", "on_player_left("),
        ("onUpdate", "on_tick("),
        ("canAttack", "can_attack("),
        ("on_xylophone", "`mordant doc`"),
    ] {
        let found = Script::new(&format!("fn {name}(a) {{}}")).unwrap().check().unwrap();
        assert!(found[0].message.contains(meant), "{found:?}");
    }
    assert_eq!(Script::new("fn online() {} fn joined() {}").unwrap().check().unwrap(), []);
}

#[test]
fn another_languages_map_and_nothing_get_ours() {
    for (code, expected) in [
        ("spawn_unit(1, 1, { kind: 2 });", "a map starts with #{"),
        ("let m = {\n  \"kind\" : 2 };", "a map starts with #{"),
        ("let n = null;", "did you mean ()?"),
        ("if n == nil {}", "did you mean ()?"),
    ] {
        let error = Script::new(&format!("fn f(n) {{ {code} }}")).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
    assert!(!Script::new("let n: 2;").unwrap_err().message.contains("#{"));
}

#[test]
fn an_error_has_its_hook_and_its_calls() {
    let script = files(&[
        (
            "main.rhai",
            "import \"a\" as a;\nfn on_start() {\n  pay(3) }\nfn pay(n) {\n  if n > 0 { pay(n - 1) } else {\n  [0].map(|x| a::half(x)) } }",
        ),
        ("a.rhai", "fn half(n) {\n  1 / n }"),
    ]);
    assert_eq!(
        Game::with(script.unwrap(), &[]).tick(&[]),
        [
            "a.rhai:2:5: in on_start: Division by zero: 1 / 0 (in half(), called at main.rhai:6; in a closure, called at main.rhai:6; \
          in map(), called at main.rhai:6; in pay(), called at main.rhai:5; in pay(), called at main.rhai:3)"
        ]
    );
    assert_fails(
        "let n = \"3\"; heal(1, n)",
        "(number, text): write heal(unit: number, amount: number)",
    );
    assert_fails("spawnUnit(1, 1)", "did you mean spawn_unit?");
    assert!(!run("try { spawnUnit(1, 1) } catch (e) { print(e) }")[0].contains("spawn_unit"));
}

#[test]
fn a_closure_can_read_what_it_maps() {
    let code = "let a = [1, 2]; let m = #{ list: a, by: 3 };
        print([a.map(|x| x + a.len()), a.filter(|x| x > a[0]), m.list.map(|x| x * m.by).len(), a]);";
    assert_eq!(run(code), ["[[3, 4], [2], 2, [1, 2]]"]);
    assert_eq!(found(code), "");
    let changing = "let m = #{ a: [[1, 2]] }; m.a[0].retain(|x| x > m.a.len())";
    assert!(found(changing).contains("write `let before = m;` above"));
    assert_fails(changing, "copy the variable first");
    assert_eq!(found("let a = [[1]]; let i = 0; a[i].retain(|x| x > i)"), "");
}
