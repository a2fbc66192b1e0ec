//! The names and numbers that a hook is likely to look for in what it is given.
//!
//! They are taken from tokens, as rhai's syntax tree keeps only a hash of each case of a `switch`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rhai::{Engine, Token};

use super::modules::resolve_path;
use crate::model::Script;

/// Of each sort, so many are taken from one function, constant or data file.
const WORDS: usize = 200;
/// A longer text is a sentence, and no name.
const NAME_BYTES: usize = 32;
/// What `type_of` gives, which a careful hook mentions most.
const TYPES: [&str; 7] = ["map", "array", "string", "i64", "bool", "char", "()"];

/// What some hooks mention, and then what the functions and constants that they use do.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// Short texts, and the cells of data files.
    pub texts: Vec<String>,
    /// In the order written, so a tile's `x` is followed by its `y`.
    pub numbers: Vec<i64>,
    /// What is looked for in maps.
    pub keys: Vec<String>,
}

/// The functions and constants of one name.
#[derive(Default)]
struct Definition {
    own: Vocabulary,
    uses: Vec<String>,
}

impl Script {
    /// That of the hooks with these names.
    #[doc(hidden)]
    pub fn vocabulary(&self, hooks: &[&str]) -> Vocabulary {
        let mut definitions = BTreeMap::new();
        for file in self.parse(true).into_iter().flatten() {
            self.define(&file.name, &mut definitions);
        }
        let mut next: VecDeque<_> = hooks.iter().map(ToString::to_string).collect();
        let mut all = Vocabulary::default();
        while let Some(name) = next.pop_front() {
            let Some(Definition { own, uses }) = definitions.remove(&name) else { continue };
            all.texts.extend(own.texts.into_iter().take(WORDS));
            all.numbers.extend(own.numbers.into_iter().take(WORDS));
            all.keys.extend(own.keys.into_iter().take(WORDS));
            next.extend(uses);
        }
        for words in [&mut all.texts, &mut all.keys] {
            let mut seen = BTreeSet::new();
            words.retain(|it| (1..=NAME_BYTES).contains(&it.len()) && seen.insert(it.clone()));
        }
        all
    }

    fn define(&self, file: &str, definitions: &mut BTreeMap<String, Definition>) {
        let (mut name, tokens) = (String::new(), tokens(self.file(file).unwrap_or_default()));
        for window in tokens.windows(3) {
            let [(before, depth), (token, _), (after, _)] = window else { continue };
            if let (Token::Fn | Token::Const, 0, Token::Identifier(word)) = (before, depth, token) {
                name = word.to_string();
            }
            let Definition { own, uses } = definitions.entry(name.clone()).or_default();
            match (before, token, after) {
                (Token::Period | Token::Elvis, Token::Identifier(key), after)
                    if *after != Token::LeftParen =>
                {
                    own.keys.push(key.to_string())
                }
                (_, Token::Identifier(key), Token::Colon) => own.texts.push(key.to_string()),
                (_, Token::Identifier(word), _) => uses.push(word.to_string()),
                (_, Token::IntegerConstant(number), _) => own.numbers.push(*number),
                (Token::LeftBracket, Token::StringConstant(key), Token::RightBracket)
                | (_, Token::StringConstant(key), Token::In) => {
                    own.keys.push(key.to_string());
                    own.texts.push(key.to_string());
                }
                (_, Token::StringConstant(text), _) if !TYPES.contains(&text.as_str()) => {
                    let data = resolve_path(file, text).ok().and_then(|name| self.file(&name));
                    let cells = data.map(|it| it.split(|c| ",;|\t\r\n\"'=:[]{}".contains(c)));
                    let cells = cells.into_iter().flatten().map(str::trim_ascii);
                    own.texts.extend(cells.filter(|it| !it.is_empty()).take(WORDS).map(Into::into));
                    own.texts.extend(data.is_none().then(|| text.to_string()));
                }
                _ => {}
            }
        }
    }
}

/// Each with the braces that are open after it.
fn tokens(text: &str) -> Vec<(Token, usize)> {
    let (engine, text) = (Engine::new_raw(), [text]);
    let (lexer, control) = engine.lex(&text);
    // For each open brace, whether a text goes on after it.
    let (mut tokens, mut open) = (Vec::new(), Vec::new());
    for (token, _) in lexer.take_while(|(token, _)| *token != Token::EOF) {
        match token {
            Token::LeftBrace | Token::MapStart => {
                open.push(matches!(tokens.last(), Some((Token::InterpolatedString(_), _))))
            }
            Token::RightBrace => control.borrow_mut().is_within_text = open.pop() == Some(true),
            _ => {}
        }
        tokens.push((token, open.len()));
    }
    tokens
}
