//! Numbers as text, read exactly or not at all.

/// From digits with a sign, a decimal point and an exponent, each if any.
pub(super) fn whole(text: &str) -> Result<i64, String> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (before, after) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [before, after].concat();
    let significant = digits.trim_end_matches('0');
    if significant.trim_start_matches(['+', '-']).is_empty() {
        return Ok(0);
    }
    let exponent: i32 = exponent.parse().map_err(|_| too_large(text))?;
    let zeros =
        i64::from(exponent) + (digits.len() - significant.len()) as i64 - after.len() as i64;
    if zeros < 0 || significant.contains(char::is_alphabetic) {
        return Err(fraction(text));
    }
    let scale = u32::try_from(zeros).ok().and_then(|zeros| 10_i64.checked_pow(zeros));
    let number = significant.parse::<i64>().ok().zip(scale).and_then(|(a, b)| a.checked_mul(b));
    number.ok_or_else(|| too_large(text))
}

pub(super) fn fraction(text: &str) -> String {
    format!("{text} is not a whole number, and a script has no fractions: count in a smaller unit")
}

pub(super) fn too_large(text: &str) -> String {
    format!("{text} does not fit in a script's numbers, which have 64 bits")
}
