//! What a host's codes and tokens start with. So they lead to it, and no two hosts have one code.

use std::fmt;

use mordant_protocol::Token;
use serde::{Deserialize, Serialize};

/// No two of these look alike or rhyme when spoken, and with no vowel they spell no word.
pub(crate) const SIGNS: &[u8; 16] = b"CFHKLMQRWXYZ4679";

/// Two signs, of which the first is one of the first eight; or else three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prefix(u16);

impl Prefix {
    /// One of the 128 short ones, or of the 2,048 others, by a random number.
    pub fn draw(random: u64, is_short: bool) -> Self {
        Self(if is_short { random as u16 & 0x7F } else { random as u16 & 0x7FF | 0x800 })
    }

    /// That of a code, in any letter case.
    pub fn of_code(code: &str) -> Option<Self> {
        let digit = |sign: u8| SIGNS.iter().position(|it| *it == sign.to_ascii_uppercase());
        let digits: Vec<_> = code.trim().bytes().map(digit).collect::<Option<_>>()?;
        let own = digits.get(..if *digits.first()? < 8 { 2 } else { 3 })?;
        Some(Self(own.iter().fold(0, |number, it| number << 4 | *it as u16)))
    }

    pub(crate) fn of_token(token: Token) -> Option<Self> {
        let number = u16::from_be_bytes([token.0[0], token.0[1]]);
        matches!(number, ..0x80 | 0x800..0x1000).then_some(Self(number))
    }

    /// The same secret, as this host's.
    pub(crate) fn stamp(self, mut token: Token) -> Token {
        token.0[..2].copy_from_slice(&self.0.to_be_bytes());
        token
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |place: u16| char::from(SIGNS[usize::from(self.0 >> (4 * place) & 15)]);
        (0..if self.0 < 0x80 { 2 } else { 3 }).rev().try_for_each(|it| write!(f, "{}", sign(it)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_prefix_is_read_back_from_its_codes_and_tokens() {
        for prefix in (0..4096).flat_map(|it| [true, false].map(|short| Prefix::draw(it, short))) {
            assert_eq!(Prefix::of_code(&format!(" {prefix}9C4KW").to_lowercase()), Some(prefix));
            assert_eq!(Prefix::of_token(prefix.stamp(Token([255; 16]))), Some(prefix));
        }
        assert_eq!(["", "C", "99", "town", "CFé"].map(Prefix::of_code), [None; 5]);
    }
}
