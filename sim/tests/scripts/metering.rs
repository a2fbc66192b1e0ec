//! A script pays for what it does, and the meter changes nothing else about it.

use mordant_sim::*;

use crate::game::*;

fn world_of_rules_1() -> World {
    World::restore(&Snapshot::decode(include_bytes!("../prices/released.snapshot")).unwrap())
        .unwrap()
}

/// What the code prints or where it fails, and its operations.
fn outcome(mut world: World, outside: &str, code: &str) -> (Vec<String>, u64) {
    let source = format!("{outside}\nfn on_command(name, words) {{\n{code} }}");
    world.tick(&[Input::Reload(
        Script::new(&source).unwrap_or_else(|error| panic!("{code}: {error}")),
    )]);
    assert!(world.script().is_some(), "{code}: {:?}", world.events());
    let line = |event: &Event| match event {
        Event::Printed { text, .. } => Some(text.to_string()),
        Event::ScriptFailed(error) => Some(format!("fails in line {}", error.line)),
        _ => None,
    };
    let lines = world.tick(&[Input::Operator("go".into())]).iter().filter_map(line).collect();
    (lines, world.work())
}

fn price(outside: &str, before: &str, code: &str) -> u64 {
    let run =
        |code: &str| outcome(Game::new("").0, outside, &format!("{before}; {code}; print(1);"));
    let ((lines, with), (_, without)) =
        (run(&format!("for i in 0..64 {{ {code}; }}")), run("for i in 0..64 { }"));
    assert_eq!(lines, ["1"], "{code}");
    with - without
}

/// Rules 1 runs rhai as it comes, so it is the slow and obvious version.
#[test]
fn code_means_what_it_meant_and_costs_no_more() {
    let (outside, rest) = include_str!("meanings.rhai").split_once("// Each line").unwrap();
    let (before, lines) = rest.split_once('\n').unwrap().1.split_once('\n').unwrap();
    let mut wrong = Vec::new();
    for code in lines.lines().filter(|line| !line.is_empty()) {
        let whole = format!("{before}\nprint([{{ {code} }}, a, m, s, u]);");
        let [(old, old_ops), (new, new_ops)] =
            [world_of_rules_1(), Game::new("").0].map(|it| outcome(it, outside, &whole));
        if old != new || new_ops > old_ops {
            wrong.push(format!("{code}\n  was {old:?} for {old_ops}\n  is  {new:?} for {new_ops}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn parts_of_texts_are_what_they_were() {
    let code = r#"let all = [];
        for t in ["", "abcab", "éßaé"] { for i in -6..7 {
            all += [t.sub_string(i), t.split(i), t.index_of("a", i), t.index_of('é', i), t.index_of("", i)];
            let c = t; all += [c.pop(i), c]; c = t; c.set(i, 'Ж'); all += c; c = t; c.crop(i); all += c;
            all += [t.split_rev("a", i), t.split_rev('a', i)];
            for n in [-1, 0, 2, 9] {
                c = t; c.crop(i, n); all += [c, t.sub_string(i, n), t.sub_string(i..n), t.sub_string(i..=n)];
            }
            print(all); all = [];
        } }"#;
    let [old, new] = [world_of_rules_1(), Game::new("").0].map(|it| outcome(it, "", code).0);
    assert_eq!((old.len(), old), (39, new));
}

#[test]
fn looking_into_a_value_costs_the_same_at_any_size() {
    let making = |size| {
        format!(
            "{{ let it = #{{ list: [], map: #{{}} }}; for n in 0..{size} {{ it.list.push(#{{ x: n }}); it.map[`${{n}}`] = n; }} it }}"
        )
    };
    let reads = [
        "@.list[2].x",
        "@.list[-1]",
        "@.map[\"2\"]",
        "@.list.len()",
        "@.list.len",
        "len(@.map)",
        "\"2\" in @.map",
        "@.map.get(\"2\")",
        "@.list.get(2)",
        "@.list.is_empty()",
        "[2].map(|n| @.list[n].x)",
        "@?.list?[2]",
    ];
    let writes = [
        "v.list[2].x += 1",
        "v.map.fresh = 1",
        "v.list.push(1)",
        "v.list += 1",
        "v.list.push(1); v.list.pop()",
        "v.map.remove(\"2\")",
    ];
    let on = |name| reads.map(|code| code.replace('@', name));
    for code in on("v").into_iter().chain(on("C")).chain(writes.map(String::from)) {
        let [small, large] = [3, 2000]
            .map(|size| price(&format!("const C = {};", making(size)), "let v = C", &code));
        assert!(small.abs_diff(large) <= 1 && large < 64 * 40, "{code}: {small}, {large}");
    }
}

#[test]
fn a_loop_builds_and_indexes_20000_items() {
    let code = "let a = []; for i in 0..20000 { a.push(i); } let sum = 0; for i in 0..20000 { sum += a[i]; } print(sum);";
    assert_eq!(run(code), ["199990000"]);
}

#[test]
fn work_inside_a_value_is_counted() {
    let big =
        r#"let s = ""; s.pad(100000, "x"); let a = []; a.pad(9000, 0); let m = #{ s: s, a: a };"#;
    for work in [
        "m.s[99999]",
        "m.s[5] = 'y'",
        "m.s -= \"y\"",
        "s -= 'y'",
        "m.s.len()",
        "m.a.contains(1)",
        "1 in m.a",
        "m.a.sort()",
        "m.get(\"a\")",
        "m.a.reverse()",
        "m.a == a",
        "m.take()?.a.len(); m = #{ a: a }",
        "`${m.a}`",
    ] {
        assert_fails(&format!("{big} for i in 0..5000 {{ {work}; }}"), "stopped after 200000");
    }
    let literal = format!("[{}]", "1,".repeat(9000));
    assert_fails(&format!("for i in 0..5000 {{ type_of({literal}); }}"), "stopped after 200000");
    assert_fails("let a = [[]]; loop { a.push([a.pop()]); }", "nested more than 32 deep");
}

#[test]
fn a_search_copies_nothing_and_calls_nothing() {
    let making = "let old = []; old.pad(15000, 1); let now = old;";
    assert!(
        price("", making, "if i == 0 { old.contains(now); old.index_of(now); now in old; }")
            < 12_000
    );
    assert_eq!(run(r#"print([1, "abs"].index_of("abs"));"#), ["1"]);
}

#[test]
fn two_types_have_no_order() {
    let values = [
        ("()", "()"),
        ("1", "a number"),
        ("\"1\"", "a text"),
        ("'1'", "a character"),
        ("true", "a boolean"),
        ("[1]", "an array"),
    ];
    for ((a, first), (b, second)) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
        for operator in ["<", ">", "<=", ">="] {
            let code = format!("let a = {a}; let b = {b}; print(a {operator} b);");
            match a == b && !["()", "[1]"].contains(&a) {
                true => assert_eq!(run(&code), [operator.ends_with('=').to_string()]),
                false => {
                    assert_fails(&code, &format!("{operator} cannot compare {first} with {second}"))
                }
            }
        }
    }
    assert_eq!(outcome(world_of_rules_1(), "", "print(() < 3);").0, ["false"]);
}

#[test]
fn check_finds_a_comparison_that_must_fail() {
    let found = |code: &str| {
        let source = format!(
            r#"const WARE = #{{ price: 3 }}; const N = "3"; fn on_player_joined(p) {{ set_player_data(p, "gold", 1); {code} }}"#
        );
        Script::new(&source)
            .unwrap()
            .check()
            .unwrap()
            .into_iter()
            .map(|it| it.message)
            .collect::<String>()
    };
    for (code, why) in [
        ("p.to_string() < 3", "< cannot compare a text with a number"),
        ("x_of(p) >= N", ">= cannot compare a number with a text"),
        ("p < WARE.prise", "cannot compare ()"),
        ("1 < p < 3", "a boolean with a number"),
        (r#"player_data(p, "glod") < p"#, r#"nothing sets "glod""#),
    ] {
        assert!(found(code).contains(why), "{code}: {}", found(code));
    }
    for code in [
        r#"player_data(p, "gold") < WARE.price"#,
        r#"(player_data(p, "other") ?? 0) < 3"#,
        r#"set_player_data(p, name_of(p), 1); player_data(p, "Ada") < 3"#,
        "let N = 1; let f = || N < 3; N < 3",
    ] {
        assert_eq!(found(code), "", "{code}");
    }
}

#[test]
fn a_throw_is_told_from_a_fault() {
    let is_thrown = |code: &str| {
        let mut world = Game::new(&format!("fn f() {{ {code} }} fn on_tick(t) {{ f() }}")).0;
        let [Event::ScriptFailed(error)] = world.tick(&[]) else { panic!("{code}") };
        error.thrown
    };
    for code in
        ["throw \"no\"", "throw;", "[1].map(|x| throw x)", "try { throw 1 } catch { throw; }"]
    {
        assert!(is_thrown(code), "{code}");
    }
    for code in [
        "x_of(9)",
        "1 / 0",
        "() < 1",
        "try { throw 1 } catch { } x_of(9)",
        "throw x_of(9)",
        "loop { }",
    ] {
        assert!(!is_thrown(code), "{code}");
    }
}

#[test]
fn a_start_hook_has_a_bound_on_what_it_holds_and_not_on_what_it_drops() {
    let start = |turn: &str| {
        let source = format!(
            r#"fn same(it) {{ it }} fn on_start() {{ let s = ""; s.pad(250000, "x"); let kept = [];
            for i in 0..36 {{ for j in 0..32 {{ {turn}; }} }} print("done"); }}"#
        );
        let mut world = Game::new(&source).0;
        format!("{:?}", world.tick(&[]))
    };
    assert!(start("let copy = same(s)").contains("done"));
    let storing = r#"set_world_data("s", s); set_world_data("s", ())"#;
    for turn in
        ["kept.push(s)", "let own = s; let f = || own", storing, r#"send_message_all("s", s)"#]
    {
        assert!(start(turn).contains("stopped at 256 MiB"), "{turn}");
    }
}

#[test]
fn a_caught_error_names_no_type_of_the_compilers() {
    let values = [
        "1",
        "\"a\"",
        "'a'",
        "[1]",
        "#{}",
        "()",
        "|| n",
        "0..1",
        "0..=1",
        "range(0, 9, 2)",
        "\"a\".chars()",
        "1.bits()",
        "TABLE",
    ];
    let uses = "if v {}; while v {}; v && true; !v; -v; [1][v]; #{}[v]; \"a\"[v]; 1[v]; v[0]; v[0] = 1; v.x; \
        v.x = 1; v.missing(); missing(v); heal(v, v); v + v; v += 1; v - 1; v < 1; for i in v {}; v.call(); \
        call(v, 1); Fn(v); is_def_var(v); is_def_fn(v, v); switch 1 { 1 if v => 1 }; [v, v].sort(); \
        [1].filter(v); [1].filter(|i| v); throw v; print(v); debug(v); print(`${v}`); print([v, type_of(v)]); \
        print(\"\" + v); print(v.to_string() + v.to_debug()); let t = \"ab\";t[0] = v; 1..v";
    let tries = uses.split("; ").map(|it| format!("try {{ {it}; }} catch (e) {{ print(e); }}"));
    let mut seen = 0;
    for attempt in tries {
        for value in values {
            // Plain, captured, and from within a closure.
            let source = format!(
                "const TABLE = [[1]]; fn on_tick(tick) {{ let n = 1; let v = {value}; {attempt}
                 let v = {value}; let f = || {{ {attempt} v }}; {attempt} f.call(); }}"
            );
            for line in Game::new(&source).tick(&[]) {
                assert!(
                    !line.contains("::") && !line.contains("anon$"),
                    "{value}: {attempt}: {line}"
                );
                seen += 1;
            }
        }
    }
    assert!(seen > 1000, "{seen}");
}

#[test]
fn a_file_of_many_functions_keeps_its_meaning_and_its_lines() {
    let functions: String = (0..400).map(|n| format!("fn f{n}(a) {{ a + N + {n} }}\n")).collect();
    let run = |source: String| Game::new(&source).tick(&[]);
    let hook =
        "const M = N + 1;\nfn on_tick(t) { print([1].map(|x| [x].map(f0)[0] + f399(M))); 1 / 0 }";
    let lines = run(format!("const N = 1;\n{functions}{hook}"));
    assert!(lines[0] == "[404]" && lines[1].starts_with("main.rhai:403:"), "{lines:?}");
    assert_eq!(
        run(format!("/*\n{functions}*/ fn on_tick(t) {{ print(is_def_fn(\"f300\", 1)); }}")),
        ["false"]
    );
    assert_eq!(Script::new(&format!("{functions}fn f0(a) {{ }}")).unwrap_err().line, 401);
    assert_eq!(Script::new(&format!("{functions}let = 1;")).unwrap_err().line, 401);
}

#[test]
fn one_entry_of_stored_data_costs_the_same_at_any_size() {
    for code in [
        r#"world_data("list", 2)"#,
        r#"world_data("map", "2")"#,
        r#"set_world_data("list", 2, i)"#,
        r#"set_world_data("map", "2", i)"#,
    ] {
        let [small, large] = [3, 2000].map(|size| {
            let making = format!(
                r#"let a = []; let m = #{{}}; for n in 0..{size} {{ a.push(n); m[`${{n}}`] = n; }}
                set_world_data("list", a); set_world_data("map", m)"#
            );
            price("", &making, code)
        });
        assert!(small.abs_diff(large) <= 1, "{code}: {small}, {large}");
    }
    let lines = run(
        r#"set_world_data("a", 0, "x"); set_world_data("a", 1, [1]); set_world_data("m", "k", 1);
        set_world_data("m", "j", 2); set_world_data("m", "k", ());
        print([world_data("a"), world_data("m"), world_data("a", 1), world_data("a", 2), world_data("no", 0)]);"#,
    );
    assert_eq!(lines, [r#"[["x", [1]], #{"j": 2}, [1], (), ()]"#]);
}
