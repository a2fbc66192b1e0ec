//! Parts of texts. rhai goes through them a character at a time, or takes any number of matches for
//! one price.

use std::ops::{Range, RangeInclusive};

use rhai::{Array, Dynamic, FuncRegistration, ImmutableString, Module};

use super::mended::{count, pieces};
use crate::rules::budget;
use crate::script::meter;
use crate::script::syntax::Outcome;
use crate::script::weight::text_parts;

type Text = ImmutableString;

/// What finding one match costs, in parts of an operation.
const PER_MATCH: usize = 12;

pub(super) fn register(module: &mut Module) {
    let changing = |name| FuncRegistration::new(name).with_purity(false);
    macro_rules! parts {
        ($(|$($param:ident: $type:ty),*| $span:expr;)*) => {$(
            FuncRegistration::new("sub_string").set_into_module(module, |text: &str, $($param: $type),*| Text::from(part(text, $span)));
            changing("crop").set_into_module(module, |text: &mut Text, $($param: $type),*| {
                *text = part(text, $span).into();
            });
        )*};
    }
    parts! {
        |start: i64| (start, i64::MAX);
        |start: i64, length: i64| (start, length);
        |it: Range<i64>| (it.start.max(0), it.end.max(it.start).max(0) - it.start.max(0));
        |it: RangeInclusive<i64>| {
            let start = *it.start().max(&0);
            (start, (*it.end().max(&start) - start).saturating_add(1))
        };
    }
    macro_rules! patterns {
        ($($type:ty),*) => {$(
            FuncRegistration::new("index_of").set_into_module(module, |text: &str, it: $type, start: i64| {
                let from = offset(text, start);
                let found = text[from..].find(it).filter(|_| from < text.len());
                found.map_or(-1, |at| text[..from + at].chars().count() as i64)
            });
            changing("remove").set_into_module(module, |text: &mut Text, it: $type| -> Outcome<()> {
                *text = without(text, &it.to_string())?;
                Ok(())
            });
            changing("replace").set_into_module(module, |text: &mut Text, old: $type, new: char| -> Outcome<()> {
                *text = replaced(text, &old.to_string(), new.encode_utf8(&mut [0; 4]))?;
                Ok(())
            });
            FuncRegistration::new("split_rev").set_into_module(module, |text: &str, at: $type| backwards(text, text.rsplit(at)));
            FuncRegistration::new("split_rev").set_into_module(module, |text: &str, at: $type, most: i64| {
                backwards(text, text.rsplitn(count(most), at))
            });
        )*};
    }
    patterns!(&str, char);
    FuncRegistration::new("split").set_into_module(module, |text: &str, at: i64| -> Array {
        let (left, right) = text.split_at(if at == 0 { text.len() } else { offset(text, at) });
        vec![left.into(), right.into()]
    });
    changing("pop").set_into_module(module, |text: &mut Text, length: i64| {
        let at = if length > 0 { offset(text, -length) } else { text.len() };
        let end = Text::from(&text[at..]);
        *text = text[..at].into();
        end
    });
    changing("set").set_into_module(module, |text: &mut Text, index: i64, new: char| {
        let (before, rest) = text.split_at(offset(text, index));
        let mut after = rest.chars();
        let is_there = index >= 0 || index.unsigned_abs() <= text.chars().count() as u64;
        if is_there && after.next().is_some() {
            *text = [before, new.encode_utf8(&mut [0; 4]), after.as_str()].concat().into();
        }
    });
}

fn backwards<'a>(text: &'a str, all: impl Iterator<Item = &'a str>) -> Outcome<Array> {
    if text.is_empty() { Ok(vec![text.into()]) } else { pieces(all) }
}

/// Where a character starts, counting back from the end if `index` is negative; or the nearer end.
fn offset(text: &str, index: i64) -> usize {
    let steps = index.unsigned_abs().min(text.len() as u64) as usize;
    match (text.is_ascii(), index < 0) {
        (true, false) => steps,
        (true, true) => text.len() - steps,
        (false, false) => text.char_indices().nth(steps).map_or(text.len(), |(at, _)| at),
        (false, true) => text.char_indices().nth_back(steps - 1).map_or(0, |(at, _)| at),
    }
}

fn part(text: &str, (start, length): (i64, i64)) -> &str {
    let rest = &text[offset(text, start)..];
    &rest[..offset(rest, length.max(0))]
}

fn replaced(text: &str, old: &str, new: &str) -> Result<Text, String> {
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for (at, found) in text.match_indices(old) {
        budget::pay_parts(PER_MATCH)?;
        out.extend([&text[done..at], new]);
        done = at + found.len();
    }
    out.push_str(&text[done..]);
    meter::make(out.len());
    Ok(out.into())
}

pub(in crate::script) fn without(text: &Text, unwanted: &str) -> Result<Text, String> {
    if unwanted.is_empty() { Ok(text.clone()) } else { replaced(text, unwanted, "") }
}

/// Pays for `target -= removed`, if both are texts.
pub(in crate::script) fn pay_to_remove(target: &Dynamic, removed: &Dynamic) -> Result<(), String> {
    let Some(text) =
        target.read_lock::<Text>().filter(|_| removed.is_string() || removed.is_char())
    else {
        return Ok(());
    };
    // It is done once here, to count the matches.
    budget::pay_parts(2 * text_parts(&text))?;
    let unwanted = removed.to_string();
    budget::pay_parts(2 * unwanted.len().saturating_sub(16))?;
    let matches = if unwanted.is_empty() { 0 } else { text.matches(&unwanted).count() };
    budget::pay_parts(2 * PER_MATCH * matches)
}
