//! The tokens that a name has been given at an address, kept on the disk. One address can serve one
//! world today and another tomorrow, so there may be several. None is ever dropped: a host holds no
//! wrong token against a client.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mordant_protocol::Token;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-');

/// Within what file systems allow a name.
const NAME_BYTES: usize = 240;

#[derive(Default)]
pub(crate) struct Keyring {
    path: Option<PathBuf>,
    /// The last that worked is first.
    tokens: Vec<Token>,
}

/// A file that is not there has none.
fn read_lines(path: &Path) -> io::Result<Vec<String>> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text?,
    };
    Ok(mordant_runtime::without_bom(&text).lines().map(|line| line.trim().to_owned()).collect())
}

impl Keyring {
    /// A guest has none that lasts.
    pub(crate) fn open(folder: &Path, server: &str, name: &str) -> io::Result<Self> {
        if name.trim().is_empty() {
            return Ok(Self::default());
        }
        let key = format!("{server}-{}", name.trim().to_lowercase());
        let file = utf8_percent_encode(&key, ESCAPED).to_string().replace('%', "_").to_lowercase();
        let path = folder.join(&file[..file.len().min(NAME_BYTES)]);
        let tokens = read_lines(&path)?.iter().filter_map(|line| line.parse().ok()).collect();
        Ok(Self { path: Some(path), tokens })
    }

    pub(crate) fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// Only its owner can read the file, and it is replaced whole or not at all. What another viewer
    /// has put in it meanwhile stays.
    pub(crate) fn remember(&mut self, token: Token) -> io::Result<()> {
        if self.tokens.first() == Some(&token) {
            return Ok(());
        }
        self.tokens.retain(|other| *other != token);
        self.tokens.insert(0, token);
        let Some((path, folder)) = self.path.as_ref().and_then(|it| Some((it, it.parent()?)))
        else {
            return Ok(());
        };
        fs::create_dir_all(folder)?;
        let turn = File::create(folder.join(".lock"))?;
        turn.lock()?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", token.reveal())?;
        for line in read_lines(path)?.iter().filter(|line| line.parse().ok() != Some(token)) {
            writeln!(draft, "{line}")?;
        }
        draft.as_file().sync_all()?;
        Ok(draft.persist(path).map(drop)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_token_is_lost_to_other_worlds_or_to_another_viewer() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Keyring::open(folder.path(), "[::1]:8081", "Zoë_2").unwrap();
        let path = folder.path().join("_5b_3a_3a1_5d_3a8081-zo_c3_ab_5f2");
        fs::write(&path, format!("\u{feff}{} \r\nmy note\r\n", Token([0; 16]).reveal())).unwrap();
        let mut viewers = [open(), open()];
        for world in 1..=40 {
            viewers[usize::from(world % 2)].remember(Token([world; 16])).unwrap();
        }
        assert_eq!(open().tokens(), Vec::from_iter((0..=40).rev().map(|it| Token([it; 16]))));
        assert!(fs::read_to_string(path).unwrap().ends_with("my note\n"));
    }
}
