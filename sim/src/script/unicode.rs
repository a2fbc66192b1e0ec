//! What the rules know of Unicode. The standard library's tables change with the compiler, so
//! these are a pinned crate's, at Unicode 17. Each function answers as its namesake in Rust 1.95.

use std::fmt::Write;

use icu_casemap::CaseMapper;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, GraphemeExtend};
use icu_properties::{CodePointMapData, CodePointSetData};

use crate::model::is_space;

pub(super) fn to_lowercase(text: &str) -> String {
    match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => CaseMapper::new()
            .lowercase_to_string(text, &icu_locale_core::LanguageIdentifier::UNKNOWN)
            .into(),
    }
}

pub(super) fn to_uppercase(text: &str) -> String {
    match text.is_ascii() {
        true => text.to_ascii_uppercase(),
        false => CaseMapper::new()
            .uppercase_to_string(text, &icu_locale_core::LanguageIdentifier::UNKNOWN)
            .into(),
    }
}

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub(super) fn split_whitespace(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// As `{:?}` prints a text.
pub(super) fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    push_quoted(&mut out, text, '"');
    out
}

/// Adds a text between two of `quote`, with escapes for all that cannot be seen.
pub(super) fn push_quoted(out: &mut String, text: &str, quote: char) {
    out.push(quote);
    for character in text.chars() {
        match character {
            _ if character == quote || character == '\\' => out.extend(['\\', character]),
            ' '..='~' => out.push(character),
            '\0' => out.push_str("\\0"),
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            _ if is_visible(character) => out.push(character),
            _ => _ = write!(out, "{}", character.escape_unicode()),
        }
    }
    out.push(quote);
}

fn is_visible(character: char) -> bool {
    const UNSEEN: GeneralCategoryGroup =
        GeneralCategoryGroup::Other.union(GeneralCategoryGroup::Separator);
    !UNSEEN.contains(CodePointMapData::<GeneralCategory>::new().get(character))
        && !CodePointSetData::new::<GraphemeExtend>().contains(character)
}

#[cfg(test)]
mod tests {
    use xxhash_rust::xxh3::Xxh3;

    use super::*;

    /// The digest is that of the standard library's answers in Rust 1.95.
    #[test]
    fn every_character_is_treated_as_the_first_release_treated_it() {
        let mut digest = Xxh3::new();
        for character in char::MIN..=char::MAX {
            // A sigma's lower case depends on what is on each side of it.
            let text = format!("{character}Σ a{character}Σ aΣ{character} aΣ{character}a");
            let mut alone = String::new();
            push_quoted(&mut alone, character.encode_utf8(&mut [0; 4]), '\'');
            let ours = [to_lowercase(&text), to_uppercase(&text), quoted(&text), alone];
            if char::UNICODE_VERSION == (17, 0, 0) {
                let debug = [format!("{text:?}"), format!("{character:?}")];
                assert_eq!(ours[..2], [text.to_lowercase(), text.to_uppercase()]);
                assert_eq!(ours[2..], debug);
                assert_eq!(is_space(character), character.is_whitespace(), "{character:?}");
                // rhai leaves a text as it is if it is all of the wanted case.
                assert!(!character.is_uppercase() || character.to_uppercase().eq([character]));
                assert!(!character.is_lowercase() || character.to_lowercase().eq([character]));
            }
            ours.iter().for_each(|answer| digest.update(answer.as_bytes()));
            digest.update(&[is_space(character).into()]);
        }
        assert_eq!(digest.digest(), 7_828_174_665_905_597_798);
    }
}
