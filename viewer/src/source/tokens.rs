//! The tokens that a name has been given at an address, kept on the disk. One address can serve one
//! world today and another tomorrow, so there may be several.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mordant_protocol::Token;

/// Each is tried in turn, and a host bans an address that guesses twenty times.
const KEPT: usize = 12;

#[derive(Default)]
pub(crate) struct Keyring {
    path: Option<PathBuf>,
    /// The last that worked is first.
    tokens: Vec<Token>,
}

impl Keyring {
    /// A guest has none that lasts.
    pub(crate) fn open(folder: &Path, server: &str, name: &str) -> Self {
        let key = format!("{server}-{}", name.trim().to_lowercase());
        let safe = |byte: u8| match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' => char::from(byte).to_string(),
            _ => format!("_{byte:02x}"),
        };
        let file: String = key.bytes().map(safe).collect();
        let path = (!name.trim().is_empty()).then(|| folder.join(&file[..file.len().min(240)]));
        let text =
            path.as_ref().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        Self { path, tokens: text.lines().filter_map(|line| line.parse().ok()).collect() }
    }

    pub(crate) fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// Only its owner can read the file, and it is replaced whole or not at all.
    pub(crate) fn remember(&mut self, token: Token) -> io::Result<()> {
        if self.tokens.first() == Some(&token) {
            return Ok(());
        }
        self.tokens.retain(|other| *other != token);
        self.tokens.insert(0, token);
        self.tokens.truncate(KEPT);
        let Some((path, folder)) = self.path.as_ref().and_then(|it| Some((it, it.parent()?)))
        else {
            return Ok(());
        };
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        self.tokens.iter().try_for_each(|token| writeln!(draft, "{}", token.reveal()))?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(path).map(drop)?)
    }
}
