//! A game that has every hook, and in each calls any function with any arguments. It prints the
//! signature of each hook that runs, and of each function that does not fail.

use mordant_sim::{Script, Signature, functions, hooks};

const ARGUMENTS: &str = r#"
    fn pick(all) { if all.is_empty() { number() } else { all[random(all.len())] } }
    fn number() {
        switch random(16) {
            0 => pick([-9223372036854775807, -1, 255, 65535, 65536, 4294967296, 9223372036854775807]),
            1..8 => random(18),
            _ => random(4),
        }
    }
    fn a_unit() { if random(9) == 0 { number() } else { pick(units()) } }
    fn a_player() { pick([players(), players(), away_players(), []][random(4)]) }
    fn truth() { random(2) == 0 }
    fn text() { pick(["a", "a", "a", "mark", "Ada", "", "ü", "unit.hp", "unit.size"]) }
    fn value() { pick([(), number(), text(), 0, "a", 'c', true, [1, [2]], #{ a: [1] }, || 1]) }
    fn array() { pick([[], players(), ["a", ["b", 2]], [value()], [#{ label: 1, disabled: truth() }]]) }
    fn element() {
        pick([#{ type: "button", label: text() }, #{ type: "prompt", text: text() }, #{ type: "countdown", ms: number() },
            #{ type: "highlight", tiles: [[number(), number()]] }, #{ type: "camera", x: number(), y: 1 },
            #{ type: "label", text: value(), unit: a_unit() }, #{ type: value() }])
    }
    fn options() {
        let all = #{ owner: a_player(), size: 1 + random(4), hp: number(), speed: number(), range: number(), solid: truth(), fixed: truth() };
        all.filter(|key, value| random(3) == 0)
    }
"#;

fn argument(&(name, kind): &(&str, &str)) -> &'static str {
    match (name, kind.rsplit(':').next().unwrap().trim()) {
        ("unit" | "target" | "attacker", "i64") => "a_unit()",
        ("player" | "winner", "i64") => "a_player()",
        ("keys", _) => r#"pick([[], ["unit.hp", "world.width"], array()])"#,
        ("lobby", _) => r#"pick([#{ a: [1, "a"] }, #{ a: value() }])"#,
        ("element", _) => "element()",
        ("cue", _) => "pick([#{ say: value(), unit: a_unit() }, #{ float: 1, x: number(), y: 1 }])",
        ("extras", _) => "#{ text: value(), stays: truth() }",
        ("timer", _) => r#"pick([number(), set_timer(9, "a")])"#,
        (_, "i64") => "number()",
        (_, "bool") => "truth()",
        (_, "&str" | "& str" | "ImmutableString") => "text()",
        (_, "Dynamic") => "value()",
        (_, "Array") => "array()",
        (_, "Map") => "options()",
        (_, "()") => "()",
        _ => panic!("teach this file to make a {name}: {kind}"),
    }
}

/// `on_check` is left out, as it would call the audit off.
fn hooks_of_a_tick() -> impl Iterator<Item = &'static Signature> {
    hooks().filter(|hook| hook.name != "on_check")
}

pub(crate) fn signatures() -> impl Iterator<Item = String> {
    let in_hooks = functions().filter(|it| it.name != "limit_hook");
    in_hooks.map(|it| it.to_string()).chain(hooks_of_a_tick().map(ToString::to_string))
}

/// One of its hooks in `fails_one_in` fails.
pub(crate) fn meddler(fails_one_in: u32) -> Script {
    let call = |(n, it): (usize, &Signature)| {
        let arguments: Vec<_> = it.params.iter().map(argument).collect();
        format!("{n} => {{ {}({}); print(\"{it}\"); }}\n", it.name, arguments.join(", "))
    };
    let calls: String = functions().enumerate().map(call).collect();
    let hook = |it: &Signature| {
        let turns = if it.name == "on_tick" { 12 } else { 2 };
        format!("fn {it} {{ print(\"{it}\"); meddle(random({turns})) }}\n")
    };
    let source = format!(
        "{ARGUMENTS} {}
        fn meddle(turns) {{
            for turn in 0..turns {{ try {{ switch random({}) {{ {calls} }} }} catch {{ }} }}
            if random({fails_one_in}) == 0 {{ throw \"on purpose\"; }}
            random(6) > 0
        }}",
        hooks_of_a_tick().map(hook).collect::<String>(),
        functions().count(),
    );
    Script::new(&source).unwrap()
}
