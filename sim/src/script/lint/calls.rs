//! Calls with no module in front that are sure to find no function.

use std::collections::{BTreeMap, BTreeSet};

use super::elements;
use crate::model::Hook;
use crate::rules::game::Game;
use crate::script::mentions::{Call, Mentions, Parsed, functions};
use crate::script::reference::{function_meant, right_call};
use crate::script::spelling::{Spelling, spellings};
use crate::script::{api, data, sandbox};

/// rhai takes these itself, so they are in no table of functions. It writes `curry` for a closure.
const KEYWORDS: &[&str] =
    &["Fn", "call", "curry", "type_of", "is_def_fn", "is_def_var", "is_shared"];

pub(super) struct Functions<'a> {
    files: &'a [Parsed],
    /// Those in Rust that this process has.
    games: Vec<Game>,
    /// The types of the parameters of each form of rhai's and the world's.
    native: BTreeMap<String, Vec<Vec<&'static str>>>,
    of_the_world: BTreeSet<&'static str>,
    /// The script's, with the file and the number of parameters of each.
    own: BTreeMap<&'a str, Vec<(usize, usize)>>,
    own_spellings: Vec<Spelling>,
    /// Any of a map's keys could hold a closure.
    keys: BTreeSet<&'a str>,
}

impl<'a> Functions<'a> {
    pub(super) fn new(files: &'a [Parsed], mentions: &'a [Mentions]) -> Self {
        let (mut native, mut own) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (name, types) in sandbox::callables() {
            native.entry(name).or_default().push(types);
        }
        let games = Game::all_registered();
        for game in &games {
            for (name, params) in game.functions() {
                native.entry(name.into()).or_default().push(vec!["any"; params]);
            }
        }
        for (number, file) in files.iter().enumerate() {
            for it in functions(file) {
                own.entry(it.name.as_str()).or_default().push((number, it.params.len()));
            }
        }
        if !own.contains_key(data::NAME) {
            native.insert(data::NAME.into(), vec![vec!["text"], vec!["text"; 2]]);
        }
        Self {
            files,
            games,
            native,
            of_the_world: api::functions().map(|it| it.name).collect(),
            own_spellings: spellings(own.keys().copied()),
            own,
            keys: mentions.iter().flat_map(|it| &it.keys).map(String::as_str).collect(),
        }
    }

    /// What is wrong with a call in the file with this number.
    pub(super) fn objection(&self, call: &Call, file: usize) -> Option<String> {
        let (name, given) = (call.name.as_str(), call.arguments.len());
        let own = self.own.get(name).map_or(&[][..], Vec::as_slice);
        let native = self.native.get(name).map_or(&[][..], Vec::as_slice);
        // A file has the functions of those that call into it, and they come later.
        let in_reach = || own.iter().filter(|(home, _)| *home >= file).map(|(_, count)| *count);
        let could_be_own = in_reach().any(|count| count == given)
            || call.is_method && (!own.is_empty() || self.keys.contains(name));
        let counts: BTreeSet<_> = in_reach().chain(native.iter().map(Vec::len)).collect();
        if could_be_own || KEYWORDS.contains(&name) {
            None
        } else if counts.contains(&given) {
            self.wrong_types(call, native)
                .or_else(|| self.unheard_timer(name))
                .or_else(|| elements::objection(call, |hook| self.has_hook(hook)))
        } else if let Some((home, _)) = own.iter().find(|(home, _)| *home < file) {
            let home = &self.files[*home].name;
            Some(format!("{name} is in {home}: put that module's name and :: in front"))
        } else if counts.is_empty() {
            Some(format!(
                "there is no function {name}{}",
                function_meant(name, &self.own_spellings)
            ))
        } else {
            let help = if own.is_empty() { right_call(name) } else { String::new() };
            Some(wrong_count(name, &counts, given) + &*help)
        }
    }

    /// Only the world's are judged: rhai has forms of its own that are in no table.
    fn wrong_types(&self, call: &Call, forms: &[Vec<&str>]) -> Option<String> {
        let mut fitting: Vec<_> =
            forms.iter().filter(|it| it.len() == call.arguments.len()).collect();
        let name = self.of_the_world.get(call.name.as_str())?;
        call.arguments.iter().enumerate().find_map(|(place, argument)| {
            let kind = argument.kind?;
            fitting.retain(|form| [kind, "any", "other"].contains(&form[place]));
            let article = match kind {
                "()" => "",
                "array" => "an ",
                _ => "a ",
            };
            fitting.is_empty().then(|| {
                format!(
                    "argument {} of {name} cannot be {article}{kind}{}",
                    place + 1,
                    right_call(name)
                )
            })
        })
    }

    fn has_hook(&self, hook: Hook) -> bool {
        self.own.contains_key(hook.name()) || self.games.iter().any(|it| it.has_hook(hook))
    }

    fn unheard_timer(&self, name: &str) -> Option<String> {
        let hook = Hook::Timer.signature();
        (matches!(name, "set_timer" | "set_interval" | "set_daily_timer")
            && !self.has_hook(Hook::Timer))
        .then(|| format!("{name} calls the hook {hook}, and there is none"))
    }
}

pub(super) fn wrong_count(name: &str, counts: &BTreeSet<usize>, given: usize) -> String {
    let counts: Vec<_> = counts.iter().map(ToString::to_string).collect();
    format!("{name} takes {} arguments, not {given}", counts.join(" or "))
}
