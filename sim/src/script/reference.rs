//! Every hook and function, for the manual, for editors and for errors that say what was meant.

use std::collections::BTreeMap;

use super::spelling::{Spelling, did_you_mean};
use super::{api, data, sandbox, test_functions};
use crate::model::{Hook, Signature};

/// A part of the reference.
#[derive(Clone, Debug)]
pub struct Section {
    /// Its heading.
    pub title: &'static str,
    /// Whether a script defines these, and does not call them.
    pub has_hooks: bool,
    /// A function is there once for each list of parameters.
    pub entries: Vec<&'static Signature>,
}

const PRINT: &Signature = &Signature {
    name: "print",
    params: &[("text", "Dynamic")],
    description: "Writes a line to the host's log.",
    price: super::context::PRINT_OPS as u32,
    since: 1,
};

const TESTS: &str = "In a test";

/// All hooks and functions, but for those of rhai's own library.
pub fn reference() -> Vec<Section> {
    let hooks = Hook::ALL.iter().map(|hook| hook.signature()).collect();
    let section = |title, entries| Section { title, has_hooks: false, entries };
    let mut all = vec![Section { has_hooks: true, ..section("Hooks", hooks) }];
    all.push(section("Files and the log", data::SIGNATURES.iter().chain([PRINT]).collect()));
    for (title, table) in api::sections() {
        all.push(section(title, table.iter().map(|it| &it.signature).collect()));
    }
    all.push(section(TESTS, test_functions::signatures().collect()));
    all
}

/// The name in the reference that is most like this one, if any is like it.
pub fn name_meant(name: &str) -> Option<String> {
    let entries = reference().into_iter().flat_map(|section| section.entries);
    let known: Vec<_> = entries.map(|it| Spelling::new(it.name)).collect();
    Spelling::new(name).nearest(&known).map(String::from)
}

impl Signature {
    /// Each parameter's name, and its type in the manual's words. A hook's are of any.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.params.iter().map(|(name, rust)| {
            let kind = match rust.rsplit(':').next().unwrap_or_default().trim() {
                "i64" => "number",
                "bool" => "boolean",
                "char" => "character",
                "&str" | "ImmutableString" => "text",
                "Array" => "array",
                "Map" => "map",
                "FnPtr" => "function",
                _ => "any",
            };
            (*name, kind)
        })
    }

    /// Such as `heal(unit: number, amount: number)`.
    pub fn with_types(&self) -> String {
        let show = |(name, kind): (&str, _)| match kind {
            "any" => name.to_owned(),
            kind => format!("{name}: {kind}"),
        };
        format!("{}({})", self.name, self.parameters().map(show).collect::<Vec<_>>().join(", "))
    }
}

/// The functions by name. A script can fail thousands of times in a tick, so it is made once.
struct Index {
    /// How each is called; nothing for rhai's own.
    forms: BTreeMap<String, Vec<String>>,
    games: Vec<Spelling>,
    tests: Vec<Spelling>,
}

thread_local! {
    static INDEX: Index = Index::new();
}

impl Index {
    fn new() -> Self {
        let mut index = Self { forms: BTreeMap::new(), games: Vec::new(), tests: Vec::new() };
        let sections = reference().into_iter().filter(|it| !it.has_hooks);
        for Section { title, entries, .. } in sections {
            for entry in entries {
                index.add(entry.name, title == TESTS).push(entry.with_types());
            }
        }
        let is_a_word =
            |name: &str| name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        for (name, _) in sandbox::callables().iter().filter(|it| is_a_word(&it.0)) {
            index.add(name, false);
        }
        index
    }

    fn add(&mut self, name: &str, is_for_tests: bool) -> &mut Vec<String> {
        self.forms.entry(name.to_owned()).or_insert_with(|| {
            if is_for_tests { &mut self.tests } else { &mut self.games }.push(Spelling::new(name));
            Vec::new()
        })
    }
}

/// The end of a message about a call with the wrong arguments: how it is called.
pub(super) fn right_call(name: &str) -> String {
    let forms = INDEX.with(|index| Some(index.forms.get(name)?.join(" or ")));
    forms.filter(|it| !it.is_empty()).map(|it| format!(": write {it}")).unwrap_or_default()
}

/// The end of a message about a function that a game lacks. `own` are the script's.
pub(super) fn function_meant(name: &str, own: &[Spelling]) -> String {
    INDEX.with(|index| match index.tests.iter().any(|it| it.name == name) {
        true => " in a game: only a test has it".to_owned(),
        false => did_you_mean(Spelling::new(name).nearest(own.iter().chain(&index.games))),
    })
}

/// One or the other, for a call that found no function while a game or a test ran.
pub(super) fn call_meant(name: &str) -> String {
    INDEX.with(|index| match index.forms.contains_key(name) {
        true => right_call(name),
        false => did_you_mean(Spelling::new(name).nearest(index.games.iter().chain(&index.tests))),
    })
}
