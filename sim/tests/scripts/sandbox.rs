//! The ways in which rhai, left as it comes, gives other results elsewhere or outruns its limits.

use mordant_sim::*;

use crate::game::*;

const SPENT: &str = "stopped after 200000 operations";

#[test]
fn the_depths_are_the_same_in_every_build() {
    let recurse = |depth| {
        Game::new(&format!("fn f(n) {{ if n > 1 {{ f(n - 1) }} }} fn on_start() {{ f({depth}); }}"))
            .tick(&[])
    };
    assert_eq!((recurse(48).len(), recurse(49).len()), (0, 1));
    let deepest = |before: &str, after: &str| {
        let nested = |n: &usize| format!("{before}{}1{}{after}", "[".repeat(*n), "]".repeat(*n));
        (1..100).take_while(|n| Script::new(&nested(n)).is_ok()).last().unwrap()
    };
    assert_eq!((deepest("", ""), deepest("fn f() {", "}")), (20, 20));
}

#[test]
fn the_deepest_script_fits_on_a_small_thread() {
    let nested = |n: usize| {
        format!("fn f() {{ {}f(){} }} fn on_tick(t) {{ f() }}", "1 + (".repeat(n), ")".repeat(n))
    };
    let deepest =
        (1..100).map(nested).take_while(|source| Script::new(source).is_ok()).last().unwrap();
    let small = std::thread::Builder::new().stack_size(128 << 10);
    let lines = small.spawn(move || Game::new(&deepest).tick(&[])).unwrap().join().unwrap();
    assert!(lines[0].ends_with("more than 48 deep"));
}

/// If this number changes, so does the tick at which an old recording's hook was stopped.
#[test]
fn the_count_of_operations_is_pinned() {
    let script =
        |turns| format!("fn on_tick(t) {{ let n = 0; for i in 0..{turns} {{ n += 2 * 3; }} }}");
    let fits = |turns: &u32| {
        Game::with(Script::new(&script(*turns)).unwrap(), &[("script.hook_ops", "1000")])
            .tick(&[])
            .is_empty()
    };
    assert_eq!((1..1000).take_while(fits).last(), Some(196));
}

#[test]
fn a_closure_has_no_name_that_could_differ() {
    let lines = run(
        r#"let f = || 1; print(f); print(`${f} ${[f]} ${#{f: f}} ${f.name} ${f.to_debug()}`); print(Fn("g"));"#,
    );
    assert_eq!(lines, ["closure", r#"closure [closure] #{"f": closure} closure closure"#, "g"]);
    let caught = run("let f = || 1 / 0; try { f.call(); } catch (error) { print(error); }");
    assert!(!caught.concat().contains("anon"), "{caught:?}");
    assert_fails("#{ f: || 1 }.to_json()", "only numbers");
}

#[test]
fn sort_is_stable_and_fails_with_its_comparer() {
    let sorted = run(
        "let a = [21, 10, 22, 11, 20]; a.sort(|x, y| x / 10 - y / 10); print(a); print(a.order(|x, y| x > y));",
    );
    assert_eq!(sorted, ["[10, 11, 21, 22, 20]", "[22, 21, 20, 11, 10]"]);
    for name in ["sort", "sort_by", "order", "order_by"] {
        assert_fails(&format!(r#"let a = [1, "a", true]; a.{name}(|x, y| throw "no");"#), "no");
        assert_fails(
            &format!(r#"let a = [1, 2]; a.{name}(|x, y| "text");"#),
            "a number or a boolean",
        );
    }
    assert_eq!(
        run("let a = []; a.pad(50, 1); a.sort(|x, y| random(3) - 1); print(a.len());"),
        ["50"]
    );
}

#[test]
fn work_in_callbacks_is_counted() {
    assert_fails("let a = []; a.pad(100, 0); a.map(|x| { for i in 0..50000 { } });", SPENT);
    assert_fails("let a = [1, 2]; a.dedup(|x, y| { loop {} });", SPENT);
    assert_fails("loop { try { let n = 0; loop { n += 1; } } catch { } }", SPENT);
}

#[test]
fn work_on_large_values_is_counted() {
    let big = r#"let a = []; a.pad(10000, 0); let s = ""; s.pad(100000, "x"); let b = [a];"#;
    for work in [
        "let c = a",
        "a.contains(1)",
        "let c = b[0]",
        "s.to_upper()",
        "units_near(0, 0, 99)",
        "let c = []; c.pad(9000, 0)",
    ] {
        // At one operation each, these would all fit.
        assert_fails(&format!("{big} for i in 0..5000 {{ {work}; }}"), SPENT);
    }
}

#[test]
fn a_constant_with_a_module_in_front_is_counted_wherever_it_stands() {
    let table = "export const A = { let a = []; a.pad(9000, 1); a }; export const N = 7;";
    let run = |code: &str| {
        let main = format!("import \"t\" as t; const B = t::A; fn on_tick(n) {{ {code} }}");
        Game::with(files(&[("main.rhai", &main), ("t.rhai", table)]).unwrap(), &[])
            .tick(&[])
            .concat()
    };
    for work in [
        "t::A",
        "global::B",
        "[].push(t::A)",
        "switch 1 { 1 if t::A == [] => 0, _ => 1 }",
        "`${t::A}`",
        "[1].map(|x| t::A)",
    ] {
        assert!(run(&format!("for i in 0..1000 {{ {work}; }}")).contains(SPENT), "{work}");
    }
    assert_eq!(run("for i in 0..1000 { t::A[i] + global::B[i] + [i].map(|x| t::A[x])[0]; }"), "");
    assert_eq!(run(r#"print(`é t::N ${t::N}` + "t::N");"#), "é t::N 7t::N");
    assert!(run("t::M").ends_with("there is no constant t::M: is it exported?"));
}

#[test]
fn closures_that_hold_each_other_are_freed_without_recursion() {
    let chain = "fn link() { let next = (); [|| next, |v| { next = v; }] }
        fn on_start() { let head = link(); let set = head[1];
            for i in 0..200000 { let n = link(); set.call(n[0]); set = n[1]; } print(1); }";
    assert_eq!(Game::new(chain).0.tick(&[]), [Event::Printed { text: "1".into(), undone: false }]);
}

#[test]
fn drain_and_retain_work_as_they_do_in_rhai() {
    let lines =
        run("let a = [1, 2, 3, 4]; print([a.drain(|x| x == 2), a.retain(|x, i| i > 0), a]);");
    assert_eq!(lines, ["[[2], [1], [3, 4]]"]);
    assert_eq!(run(r#"let m = #{ error: 1, message: "anon$ is my name, and a long one" }; print(m.message);"#)[0].len(), 32);
}

#[test]
fn splitting_a_text_is_counted_and_works_as_it_does_in_rhai() {
    for work in [r#"s.split("")"#, "s.rsplit('x')", "s.to_chars()"] {
        assert_fails(
            &format!(r#"let s = ""; s.pad(20000, "x"); for i in 0..100 {{ {work}; }}"#),
            SPENT,
        );
    }
    let lines =
        run(r#"let s = "a,b, c"; print([s.split(), s.split(",", 2), s.rsplit(','), s.split(1)]);"#);
    assert_eq!(lines, [r#"[["a,b,", "c"], ["a", "b, c"], [" c", "b", "a"], ["a", ",b, c"]]"#]);
}

#[test]
fn sleep_and_the_like_fail() {
    for call in [
        "sleep(1)",
        r#"Fn("sleep").call(1)"#,
        r#""a".to_blob()"#,
        r#"parse_json("{}")"#,
        "get_fn_metadata_list()",
    ] {
        assert_fails(call, "cannot be used");
    }
    assert_fails("timestamp()", "there is no timestamp");
}

#[test]
fn eval_curry_and_this_do_not_compile() {
    for code in
        [r#"eval("1")"#, r#"let f = Fn("f"); f.curry(1)"#, r#"curry(Fn("f"), 1)"#, "this = [this]"]
    {
        assert!(Script::new(&format!("fn f() {{ {code} }}")).is_err(), "{code}");
    }
    for code in [r#"Fn("eval").call("1")"#, r#"Fn("curry").call(Fn("f"), 1)"#] {
        assert_fails(code, "");
    }
}

#[test]
fn import_reads_no_file_of_its_own() {
    for (path, why) in [
        (r#""Cargo""#, "there is no Cargo.rhai"),
        (r#""/etc/passwd""#, "only files in the main file's folder"),
        (r#""a/../../b""#, "only files in the main file's folder"),
        (r#""a" + "b""#, "a file's name in quotes"),
    ] {
        let error = Script::new(&format!("fn f() {{ import {path} as m; }}")).unwrap_err();
        assert!(error.message.contains(why), "{error}");
    }
}

#[test]
fn no_value_grows_without_bound() {
    assert_fails("let m = #{}; let n = 0; loop { m[`${n}`] = n; n += 1; }", SPENT);
    assert_fails(r#"let s = "x"; loop { s += s; }"#, "too large");
    assert_fails(r#"let s = ""; s.pad(200000, "x"); s.replace("x", s);"#, "at most 256 KiB");
    assert_fails(r#"let s = ""; s.pad(200000, "x"); s.replace('x', s);"#, "at most 256 KiB");
    assert_fails("let a = [1]; loop { a = [a, a]; }", SPENT);
    assert_fails("let a = []; loop { a = [a]; }", "nested more than 32 deep");
    assert_fails("let f = || 1; loop { let g = f; f = || g; }", SPENT);
    assert_fails("let a = []; a.pad(9999999999, 0);", "stopped at 256 MiB");
    assert_eq!(run(r#"let s = "a"; s.pad(9, ""); s.pad(4, "bc"); print(s);"#), ["abcb"]);
}

#[test]
fn what_is_kept_is_checked_where_it_is_kept() {
    let keep = |making: &str| {
        Game::new(&format!(r#"fn on_start() {{ {making}; set_world_data("k", v); }}"#))
            .tick(&[])
            .concat()
    };
    assert!(
        keep(
            r#"let s = ""; s.pad(100000, "x"); let v = #{}; for i in 0..3 { v[`${i}${s}`] = 1; }"#
        )
        .contains("a key of over 256 bytes")
    );
    assert!(
        keep("let v = #{}; for i in 0..3 { let a = []; a.pad(20000, 0); v[`${i}`] = a; }")
            .contains("256 KiB")
    );
    assert!(keep("let v = 1; for i in 0..17 { v = [v]; }").contains("at most 16 deep"));
    assert!(keep("let v = [|| 1]").contains("can be kept"));
}

#[test]
fn every_kind_of_value_comes_back_from_a_snapshot_as_it_was() {
    let mut game = Game::new(
        r#"const ALL = [(), true, -9223372036854775807, 'é', "é", [], #{ a: #{} }];
           fn on_start() { set_world_data("all", ALL); }
           fn on_tick(tick) { print(world_data("all").map(|it| type_of(it))); print(world_data("all") == ALL); }"#,
    );
    game.tick(&[]);
    assert_eq!(
        game.tick(&[]),
        [r#"["()", "bool", "i64", "char", "string", "array", "map"]"#, "true"]
    );
}

#[test]
fn no_state_hides_outside_the_world() {
    for source in ["let n = 0; const NEXT = || n += 1;", "const NEXT = [{ let n = 0; || n += 1 }];"]
    {
        assert!(
            files(&[("a.rhai", source)]).unwrap_err().contains("shared with a closure"),
            "{source}"
        );
    }
    let mut game = Game::new(
        "const A = [1]; fn on_tick(tick) { let a = A; a.push(2); try { A[0] = 5; } catch { } print([a, A]); }",
    );
    assert_eq!([game.tick(&[]), game.tick(&[])], [["[[1, 2], [1]]"]; 2]);
}

#[test]
fn a_name_that_several_functions_have_is_no_value() {
    let lines = Game::new("fn f(a) { a } fn f(a, b) { b } fn on_start() { [1].map(f); }").tick(&[]);
    assert!(lines[0].contains("several functions are named f"), "{lines:?}");
    assert_eq!(
        Game::new("fn f(a) { a + 1 } fn on_start() { print([1].map(f)); }").tick(&[]),
        ["[2]"]
    );
}
