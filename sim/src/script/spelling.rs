//! Which name was meant.

/// Words that other engines have where ours have the second.
const SYNONYMS: &[(&str, &str)] = &[
    ("leave", "left"),
    ("quit", "left"),
    ("disconnect", "left"),
    ("connect", "joined"),
    ("init", "start"),
    ("update", "tick"),
    ("die", "death"),
    ("create", "spawn"),
    ("delete", "remove"),
    ("destroy", "remove"),
    ("health", "hp"),
];

/// A longer name is compared by its start.
const NAME_CHARS: usize = 64;

/// A name, ready to be compared with many.
pub(super) struct Spelling {
    pub(super) name: String,
    /// In lower case, with no underscores.
    plain: String,
    /// A bit for each letter of that. It rules out most names at once.
    letters: u32,
    /// Whether they were parted by underscores or by capitals.
    words: Vec<String>,
}

impl Spelling {
    pub(super) fn new(name: &str) -> Self {
        let (mut spaced, mut last) = (String::new(), '_');
        for letter in name.chars().take(NAME_CHARS) {
            spaced
                .extend((letter.is_ascii_uppercase() && last.is_ascii_lowercase()).then_some('_'));
            spaced.push(letter.to_ascii_lowercase());
            last = letter;
        }
        let ours = |word| SYNONYMS.iter().find(|it| it.0 == word).map_or(word, |it| it.1);
        let words = spaced.split('_').filter(|it| !["", "get", "of"].contains(it));
        let plain = spaced.replace('_', "");
        Self {
            name: name.to_owned(),
            letters: plain.bytes().fold(0, |bits, letter| bits | 1 << (letter % 32)),
            words: words.map(|word| ours(word).to_owned()).collect(),
            plain,
        }
    }

    pub(super) fn first_word(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// The slips of the hand between the two, if there are few. Case and underscores are none.
    pub(super) fn slips_from(&self, other: &Self) -> Option<usize> {
        let most = (self.plain.len() / 4).clamp(1, 2);
        let could_be = self.plain.len().abs_diff(other.plain.len()) <= most
            && (self.letters ^ other.letters).count_ones() as usize <= 2 * most;
        could_be.then(|| strsim::osa_distance(&self.plain, &other.plain)).filter(|it| *it <= most)
    }

    /// The words that the other has over, if it has all of these, or longer forms of them.
    fn words_short_of(&self, other: &Self) -> Option<usize> {
        let has = |word: &String| {
            other.words.iter().any(|it| it == word || word.len() > 3 && it.starts_with(word))
        };
        let over = other.words.len().checked_sub(self.words.len())?;
        (!self.words.is_empty() && over <= 1 && self.words.iter().all(has)).then_some(over)
    }

    /// Of those that are as near, the first.
    pub(super) fn nearest<'a>(&self, known: impl IntoIterator<Item = &'a Self>) -> Option<&'a str> {
        let distance = |other: &'a Self| {
            let slips = self.slips_from(other).map(|it| 2 * it);
            let words = self.words_short_of(other).map(|it| 1 + 2 * it);
            Some((slips.into_iter().chain(words).min()?, other.name.as_str()))
        };
        let others = known.into_iter().filter(|it| it.name != self.name);
        others.filter_map(distance).min_by_key(|it| it.0).map(|it| it.1)
    }
}

/// The first of some names, to suggest from. Each mistake is compared with them all.
pub(super) fn spellings<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Spelling> {
    names.take(1000).map(Spelling::new).collect()
}

/// The end of a message about a name that does not exist.
pub(super) fn did_you_mean(meant: Option<impl std::fmt::Display>) -> String {
    meant.map(|name| format!(": did you mean {name}?")).unwrap_or_default()
}

/// Ours for another language's word.
pub(super) fn word_meant(name: &str) -> Option<&'static str> {
    Some(match name {
        "null" | "nil" | "NULL" | "None" | "none" | "undefined" => "()",
        "True" | "TRUE" => "true",
        "False" | "FALSE" => "false",
        _ => return None,
    })
}
