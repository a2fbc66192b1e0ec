//! Players' names: which are allowed, and which are the same.

use icu_casemap::CaseMapperBorrowed;
use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;

use super::limits::NAME_CHARS;
use super::ruleset::Ruleset;
use super::text::{is_space, steers};

/// It shows as a space, and Unicode counts it as neither that nor ignorable.
const BLANK_BRAILLE: char = '\u{2800}';

/// What two spellings of one name have in common.
pub(crate) fn fold_name(name: &str, rules: &Ruleset) -> String {
    if rules.folds_names_fully && !name.is_ascii() { fold_fully(name) } else { fold_simply(name) }
}

/// The form of a name by which it is the same as another.
pub fn name_key(name: &str) -> String {
    fold_name(name, Ruleset::newest())
}

/// Unicode's NFKC case folding: repeated, as each step can leave work for the others.
fn fold_fully(name: &str) -> String {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let nfkc = ComposingNormalizerBorrowed::new_nfkc();
    let fold = |text: String| {
        let shown = text.replace(|c| ignorable.contains(c), "");
        nfkc.normalize(&CaseMapperBorrowed::new().fold_string(&nfkc.normalize(&shown))).into_owned()
    };
    with_single_spaces(&fold(fold(name.replace(BLANK_BRAILLE, " "))))
}

/// Ignores letter case in the Latin, Greek and Cyrillic blocks, which are full, so that a later
/// version of Unicode gives the same answer.
fn fold_simply(name: &str) -> String {
    let is_unseen = |c| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}');
    let fold = |c: char| if c < '\u{530}' { c.to_lowercase().next().unwrap_or(c) } else { c };
    with_single_spaces(&name.replace(is_unseen, "")).chars().map(fold).collect()
}

fn with_single_spaces(text: &str) -> String {
    text.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Whether a stored player can have it.
pub(crate) fn is_good_name(name: &str) -> bool {
    name.chars().count() <= NAME_CHARS
        && !name.chars().any(steers)
        && fold_simply(name).is_empty() == name.chars().all(is_space)
}

/// Whether a new player can. `Player 7` and `#7` are how players are named by their ids.
pub(crate) fn is_good_new_name(name: &str, rules: &Ruleset) -> bool {
    is_good_name(name) && {
        let folded = fold_name(name, rules);
        let id = folded.strip_prefix("player ").or(folded.strip_prefix('#'));
        folded.is_empty() == name.chars().all(is_space)
            && id.is_none_or(|id| id.parse::<u64>().is_err())
    }
}
