//! The words of an operator's command. Double quotes keep one whole, and two of them inside stand for one.
//!
//! These are the rules of CSV, with spaces for commas. A shell's would take `#7` for a comment and
//! `O'Brien` for an open quote.

use csv_core::{QuoteStyle, ReadFieldResult, ReaderBuilder, WriterBuilder};

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    pub is_quoted: bool,
}

pub fn split(line: &str) -> Result<Vec<Word>, String> {
    let line = line.replace(|sign: char| sign.is_ascii_whitespace(), " ") + " ";
    let (mut reader, mut text) =
        (ReaderBuilder::new().delimiter(b' ').build(), vec![0; line.len()]);
    let (mut rest, mut words) = (line.as_bytes().trim_ascii_start(), Vec::new());
    while !rest.is_empty() {
        let (ReadFieldResult::Field { .. }, read, written) = reader.read_field(rest, &mut text)
        else {
            return Err("a quote is not closed".into());
        };
        let text = String::from_utf8_lossy(&text[..written]).into_owned();
        words.push(Word { text, is_quoted: rest[0] == b'"' });
        rest = rest[read..].trim_ascii_start();
    }
    Ok(words)
}

/// A word that [`split`] keeps whole.
pub fn quote(word: &str) -> String {
    let mut writer = WriterBuilder::new().quote_style(QuoteStyle::Always).build();
    let mut quoted = vec![0; 2 * word.len() + 2];
    let (_, _, body) = writer.field(word.as_bytes(), &mut quoted);
    let (_, end) = writer.finish(&mut quoted[body..]);
    String::from_utf8_lossy(&quoted[..body + end]).into_owned()
}

/// With single spaces, and no quotes.
pub fn join(words: &[Word]) -> String {
    words.iter().map(|word| &*word.text).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_double_quotes_are_special() {
        let texts = |line| split(line).unwrap().into_iter().map(|it| it.text).collect::<Vec<_>>();
        assert_eq!(
            texts(" x \t\"Sir  Lancelot\" #7 O'Brien a\\b 6\" \"\" é\r\n"),
            ["x", "Sir  Lancelot", "#7", "O'Brien", "a\\b", "6\"", "", "é"]
        );
        assert_eq!(split("x \"Sir Lancelot").unwrap_err(), "a quote is not closed");
        for word in ["", "a b", "\"", "say \"hi\" now", " é "] {
            assert_eq!(split(&quote(word)), Ok(vec![Word { text: word.into(), is_quoted: true }]));
        }
    }
}
