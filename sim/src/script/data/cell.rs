//! What a spreadsheet's cell holds.

use super::number::{fraction, too_large, whole};

pub(super) enum Cell {
    Empty,
    Truth(bool),
    Number(i64),
    /// Digits with a zero in front, which a number would lose.
    Code,
    /// It is meant as a number, and this is why it cannot be one.
    Unfit(String),
    /// A formula failed, or the column was too narrow.
    Broken,
    Text,
}

const FAILURES: &[&str] = &[
    "#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
    "#ERROR!",
];
const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];
/// What can stand between thousands, beside those and a point or comma.
const APOSTROPHES: [char; 2] = ['\'', '’'];
/// What a cell's format can put round a number.
const DECORATIONS: &str = "%$€£¥₹()+-−";

/// The same in every version of Unicode.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|it: char| {
        it.is_ascii_whitespace() || SPACES.contains(&it) || matches!(it, '\u{feff}' | '\u{200b}')
    })
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit())
}

impl Cell {
    pub(super) fn of(text: &str) -> Self {
        let is_wide = |it: char| ('０'..='９').contains(&it);
        if text.is_empty() {
            Self::Empty
        } else if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
            Self::Truth(text.len() == 4)
        } else if FAILURES.contains(&text) {
            Self::Broken
        } else if let Some(digits) = text.strip_prefix("0x")
            && !digits.is_empty()
            && digits.bytes().all(|it| it.is_ascii_hexdigit())
        {
            i64::from_str_radix(digits, 16)
                .map_or_else(|_| Self::Unfit(too_large(text)), Self::Number)
        } else if is_digits(text) && text.len() > 1 && text.starts_with('0') {
            Self::Code
        } else if text.ends_with(is_wide)
            && matches!(text.trim_end_matches(is_wide), "" | "-" | "－")
        {
            Self::Unfit(format!("{text} has full-width digits: type it with plain ones"))
        } else {
            number(text).map_or(Self::Text, |it| it.map_or_else(Self::Unfit, Self::Number))
        }
    }
}

/// None if it is not meant as one.
fn number(text: &str) -> Option<Result<i64, String>> {
    let unsigned = text.strip_prefix(['+', '-', '−']).unwrap_or(text);
    let bare = unsigned.trim_matches(|it| DECORATIONS.contains(it) || SPACES.contains(&it));
    let (mantissa, exponent) =
        bare.split_once(['e', 'E']).map_or((bare, None), |it| (it.0, Some(it.1)));
    let is_mark = |it: char| ".,".contains(it) || SPACES.contains(&it) || APOSTROPHES.contains(&it);
    if !mantissa.ends_with(|it: char| it.is_ascii_digit())
        || !mantissa.chars().all(|it| it.is_ascii_digit() || is_mark(it))
        || exponent.is_some_and(|it| !is_digits(it.strip_prefix(['+', '-']).unwrap_or(it)))
    {
        return None;
    }
    let marks: Vec<_> = mantissa.matches(is_mark).collect();
    let groups: Vec<_> = mantissa.split(is_mark).collect();
    // A point or a comma is a decimal one only if it is the last mark, and the only one of its sort.
    let (has_decimals, thousands) = match marks.split_last() {
        Some((last @ &("." | ","), rest)) if !rest.contains(last) => (true, &groups[..marks.len()]),
        _ => (false, &groups[..]),
    };
    let are_thousands = |groups: &[&str]| {
        matches!(groups, [first, middle @ .., last]
            if (1..=3).contains(&first.len()) && !first.starts_with('0') && last.len() == 3
                && middle.iter().all(|it| (2..=3).contains(&it.len())))
    };
    if thousands.len() > 1 && !are_thousands(thousands) {
        return None;
    }
    let plainly = "format the column as plain numbers";
    Some(if bare != unsigned {
        Err(format!("{text} has more than a number in it: {plainly}"))
    } else if exponent.is_some() {
        Err(format!("{text} may have been rounded when it was saved: {plainly}"))
    } else if has_decimals && marks.len() == 1 && are_thousands(&groups) {
        Err(format!("{text} could be thousands or a fraction: {plainly}, with no separator"))
    } else if has_decimals && groups[marks.len()].bytes().any(|it| it != b'0') {
        Err(fraction(text))
    } else {
        let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
        whole(&format!("{sign}{}", thousands.concat()))
    })
}
