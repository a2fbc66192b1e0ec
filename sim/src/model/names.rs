//! Players' names: which are allowed, and which are the same.

use super::limits;
use super::text::steers;

/// Whether a character shows as nothing. Some scripts and emoji need these, so they are let be.
fn is_unseen(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// What two spellings of one name have in common. Letter case is ignored in the Latin, Greek and
/// Cyrillic blocks, which are full, so that a later version of Unicode gives the same answer.
pub(crate) fn fold_name(name: &str) -> String {
    let fold = |c: char| if c < '\u{530}' { c.to_lowercase().next().unwrap_or(c) } else { c };
    let shown = name.replace(is_unseen, "");
    shown.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(fold).collect()
}

pub(crate) fn is_good_name(name: &str) -> bool {
    name.chars().count() <= limits::NAME_CHARS
        && !name.chars().any(steers)
        && fold_name(name).is_empty() == name.trim().is_empty()
}

/// `Player 7` and `#7` are how players are named by their ids.
pub(crate) fn is_a_guests_label(name: &str) -> bool {
    let name = fold_name(name);
    let id = name.strip_prefix("player ").or(name.strip_prefix('#'));
    id.is_some_and(|id| id.parse::<u64>().is_ok())
}
