//! The fields inside a message. Version 1 has big-endian numbers of a fixed size. Version 2 has
//! postcard's: LEB128 numbers, and a count before each text or list.

use serde::{Deserialize, Serialize};

/// Appends version 2 fields.
#[inline]
pub(crate) fn put(out: &mut Vec<u8>, fields: &impl Serialize) {
    postcard::serialize_with_flavor(fields, Append(out)).expect("fields serialise");
}

/// Appends one number. Its length is as good as random, so this does not branch on that.
#[inline]
pub(crate) fn put_number(out: &mut Vec<u8>, number: u64) {
    if number >= 1 << 28 {
        return put(out, &number);
    }
    let number = number as u32;
    let spread = number & 0x7F
        | (number & 0x3F80) << 1
        | (number & 0x1F_C000) << 2
        | (number & 0xFE0_0000) << 3;
    let unused = (spread | 1).leading_zeros() / 8;
    let end = out.len() + 4 - unused as usize;
    out.extend_from_slice(&(spread | 0x80_8080 >> (8 * unused)).to_le_bytes());
    out.truncate(end);
}

/// Numbers are a byte or two, which are pushed faster than they are copied.
struct Append<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Append<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Takes version 2 fields from the front of `bytes`.
#[inline]
pub(crate) fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let (fields, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(fields)
}

/// Appends version 1 text after a one-byte length. It is cut, between characters, to fit.
pub(crate) fn put_short_text(out: &mut Vec<u8>, text: &str) {
    let text = &text[..text.floor_char_boundary(u8::MAX.into())];
    out.push(text.len() as u8);
    out.extend(text.as_bytes());
}

/// Version 1 text that fills the rest of a message and has the length that was declared.
pub(crate) fn sized_text(length: impl Into<usize>, bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| text.len() == length.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_the_bytes_that_postcard_gives_it() {
        for number in
            (0..64).flat_map(|bit| [(1_u64 << bit) - 1, 1 << bit, 0x5555_5555_5555_5555 >> bit])
        {
            let (mut ours, mut theirs) = (vec![9], vec![9]);
            put_number(&mut ours, number);
            put(&mut theirs, &number);
            assert_eq!(ours, theirs);
        }
    }
}
