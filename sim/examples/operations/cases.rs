//! The code that is measured.

/// How often a loop's body has the code, so that the loop itself counts for little.
pub(crate) const COPIES: u64 = 2;

/// Fills the world whose functions are measured.
pub(crate) const CROWD: &str = r#"
fn on_start() {
    for n in 0..1000 { spawn_unit(40 + n % 40, 40 + n / 40); spawn_unit(1, 1, #{ solid: false }); }
    let list = []; list.pad(2000, 1); set_world_data("list", list);
    let rows = []; rows.pad(300, #{ x: 1 }); set_world_data("rows", rows);
    for n in 0..300 { set_world_data(`key ${n}`, n); }
}
fn on_player_joined(player) { set_player_data(player, "a", player * 7919 % 101); }
"#;

/// Variables that code can name: the name, the type, and what makes it.
const SAMPLES: &[(&str, &str, &str)] = &[
    ("zero", "number", "0"),
    ("one", "number", "1"),
    ("some", "number", "60"),
    ("many", "number", "3000"),
    ("back", "number", "-1500"),
    ("yes", "boolean", "true"),
    ("letter", "character", "'a'"),
    ("accent", "character", "'É'"),
    ("word", "text", r#""a""#),
    ("long", "text", r#"{ let it = ""; it.pad(6000, "a"); it }"#),
    ("words", "text", r#"{ let it = ""; it.pad(6000, "A a\n"); it }"#),
    ("greek", "text", r#"{ let it = ""; it.pad(2000, "ΣÉß\u0300"); it }"#),
    ("pair", "array", "[1, 2]"),
    ("numbers", "array", "{ let it = []; for n in 0..2000 { it.push(n * 7919 % 2003); } it }"),
    ("texts", "array", "{ let it = []; for n in 0..500 { it.push(`${n * 7919 % 2003}`); } it }"),
    ("rows", "array", "{ let it = []; it.pad(300, #{ x: 1 }); it }"),
    ("lists", "array", "{ let it = []; it.pad(300, [1]); it }"),
    ("point", "map", "#{ x: 1, y: 2 }"),
    ("table", "map", "{ let it = #{}; for n in 0..1000 { it[`${n}`] = n; } it }"),
    ("unary", "function", "|a| true"),
    ("binary", "function", "|a, b| true"),
    ("nullary", "function", "|| true"),
    ("span", "range", "1..1500"),
    ("closed", "range=", "1..=1500"),
    ("nothing", "()", "()"),
    ("nest", "", r#"{ let it = ""; it.pad(6000, "a"); #{ text: it, list: [[1, 2], [3]] } }"#),
    ("key", "", r#""list""#),
];

/// Those that stand for a parameter of any type.
const ANY: &[&str] = &["one", "word", "long", "greek", "numbers", "rows", "point", "table"];

/// What the world's functions are given for each type, as they take up to five.
const FOR_THE_WORLD: &[(&str, &[&str])] = &[
    ("number", &["one", "some", "turn % 99"]),
    ("text", &["word", "key", "`${turn}`"]),
    ("array", &["pair", "[`${turn}`, word, word, word]"]),
    ("map", &["#{ owner: 1, solid: false }", "#{ size: 4 }"]),
    ("any", &["turn", "long", "[turn, numbers]", "[turn, rows]", "[turn, table]"]),
];

const OPERATORS: &[&str] =
    &["+", "-", "*", "/", "**", "<<", "&", "==", "!=", "<", ">=", "in", "??", ".."];

/// All that is not a call or an operator, a line for each.
const STATEMENTS: &str = r#"
let copy = @
let copy = [@, @]
let copy = #{ a: @ }
same(@)
`${@}`
`a ${one} b ${@}`
for item in @ { }
for item in @ { break; }
for (item, index) in @ { continue; }
switch @ { 1 => 1, "a" => 2, [1] => 3, 5..9 => 4, _ => 5 }
try { throw @; } catch (error) { }
try { @.missing() } catch (error) { }
try { missing(@) } catch { }
try { @[99999] } catch (error) { }
let own = @; let f = || own; f.call()
type_of(@)
@[0]
@[-1500]
@[1..1500]
@[1..3000][1..3000][1..3000][1..3000]
@[1500] = 'b'
@[1..5] = "b"
@["500"]
@["500"] = 1
@.x
@.x += 1
@?.x?.y
@.len
@.to_string().to_upper().to_lower().to_upper().to_lower().to_upper().to_lower()
nest.text[5000]
nest.text[-5000]
nest.text[5000] = 'b'
nest.text -= "b"
nest.text.to_upper()
nest.list[0][1]
nest.list[0][1] = 3
nest.list[0].push(1)
TABLE[turn % 300].price
TABLE[turn % 300]
TABLE.len()
TABLE.map(|row| 1)
let copy = TABLE
let f = || TABLE[0]; f.call()
let copy = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24]
let copy = [[1], [2], [3], [4], [5]]
let copy = [[[[[turn]]]]]
let copy = #{ a: #{ b: #{ c: #{} } } }
let copy = #{ a: 1, b: 2, c: 3 }
same(#{ a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8 })
turn in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24]
"a text of some length, such as a notice that a player is shown" + turn
if one < some { } else { }
while false { }
loop { break; }
do { } until true
for n in 0..100 { continue; }
for n in range(0, 100, 2) { }
deep(40)
try { fails(40) } catch (error) { }
try { missing(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16) } catch { }
same!(1)
let f = same
Fn("same").call(1)
call(unary, 1)
is_def_fn("same", 1)
is_def_var("one")
NORTH
!yes
-one
yes && yes || yes
one[3]
one[1..5] = 1
"#;

const PRELUDE: &str = "
const TABLE = { let it = []; it.pad(300, #{ id: 1, name: \"an item\", price: 3, weight: 4 }); it };
fn same(it) { it }
fn deep(n) { if n > 0 { deep(n - 1) } }
fn fails(n) { if n > 0 { fails(n - 1) } else { throw 1 } }
fn on_timer(name, data) { }
";

pub(crate) struct Case {
    /// What it is one way to use.
    pub(crate) group: String,
    pub(crate) code: String,
    pub(crate) needs_crowd: bool,
}

impl Case {
    /// The samples are made once, as constants, and each run has its own copies.
    fn with_samples(&self, hook: &str, body: &str) -> String {
        let words: Vec<_> = self.code.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let (mut constants, mut copies) = (String::new(), String::new());
        for (name, _, making) in SAMPLES.iter().filter(|it| words.contains(&it.0)) {
            constants += &format!("const SAMPLE_{name} = {making};\n");
            copies += &format!("let {name} = SAMPLE_{name}; ");
        }
        let prelude = if self.code.contains("TABLE") {
            PRELUDE
        } else {
            &PRELUDE[PRELUDE.find("fn ").unwrap_or(0)..]
        };
        format!("{prelude}{constants}fn {hook} {{ let kept = []; {copies}{body} }}")
    }

    /// The operator's command is the number of turns.
    pub(crate) fn script(&self, code: &str) -> String {
        let body = format!("{code}; ").repeat(COPIES as usize);
        self.with_samples(
            "on_command(turns, rest)",
            &format!("for turn in 0..parse_int(turns) {{ {body} }}"),
        )
    }

    pub(crate) fn endless(&self) -> String {
        self.with_samples(
            "on_reload()",
            &format!("for turn in 0..1000000000 {{ try {{ {}; }} catch {{ }} }}", self.code),
        )
    }

    pub(crate) fn keeping(self) -> Self {
        let result = if self.code.contains("let copy") { "; copy" } else { "" };
        Self { code: format!("kept.push({{ {}{result} }})", self.code), ..self }
    }
}

fn samples(kind: &str, is_for_the_world: bool) -> Vec<&'static str> {
    let special = FOR_THE_WORLD.iter().find(|it| is_for_the_world && it.0 == kind);
    match special {
        Some((_, names)) => names.to_vec(),
        None if kind == "any" => ANY.to_vec(),
        None => SAMPLES.iter().filter(|it| it.1 == kind).map(|it| it.0).collect(),
    }
}

fn combinations(types: &[&str], is_for_the_world: bool) -> Vec<Vec<&'static str>> {
    types.iter().fold(vec![Vec::new()], |heads, kind| {
        let with = |head: Vec<_>| {
            samples(kind, is_for_the_world).into_iter().map(move |it| [&head[..], &[it]].concat())
        };
        heads.into_iter().flat_map(with).collect()
    })
}

pub(crate) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |group: &str, code: String, needs_crowd| {
        cases.push(Case { group: group.into(), code, needs_crowd })
    };
    for (name, types) in mordant_sim::callables() {
        let is_ours = mordant_sim::functions().any(|it| it.name == name);
        let group = format!("{name}({})", types.join(", "));
        // Operators and properties are below.
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') || name == "exit" {
            continue;
        }
        for arguments in combinations(&types, is_ours) {
            match arguments.split_first().filter(|_| !is_ours) {
                None => add(&group, format!("{name}({})", arguments.join(", ")), is_ours),
                Some((first, rest)) => {
                    let rest = rest.join(", ");
                    add(&group, format!("{first}.{name}({rest})"), false);
                    if ["text", "array", "map", "any"].contains(&types[0]) {
                        add(&group, format!("let copy = {first}; {name}(copy, {rest})"), false);
                    }
                }
            }
        }
    }
    let operands = [ANY, &["letter", "words", "nothing"]].concat();
    for (operator, a) in OPERATORS.iter().flat_map(|it| operands.iter().map(move |a| (it, a))) {
        for b in &operands {
            add(operator, format!("{a} {operator} {b}"), false);
            if ["+", "-"].contains(operator) {
                add(
                    &format!("{operator}="),
                    format!("let copy = {a}; copy {operator}= {b}"),
                    false,
                );
                add(&format!("{operator}="), format!("{a} {operator}= {b}"), false);
            }
        }
    }
    for line in STATEMENTS.lines().filter(|line| !line.is_empty()) {
        let subjects =
            SAMPLES.iter().filter(|it| ["text", "array", "map"].contains(&it.1) || it.0 == "one");
        let subjects = subjects.take(if line.contains('@') { usize::MAX } else { 1 });
        subjects.for_each(|(name, ..)| add(line, line.replace('@', name), false));
    }
    cases
}
