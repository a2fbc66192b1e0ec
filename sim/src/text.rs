//! Players' text stays text.

/// Whether a character steers a terminal or turns text round. Players' text has none of these.
pub(crate) fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text as one line that is safe in a log or on a terminal: what could steer one is escaped.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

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
