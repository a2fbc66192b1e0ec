//! A game's script, as it lies on the disk.

use std::path::{Path, PathBuf};

use mordant_sim::{Script, ScriptError, limits};
use tracing::warn;

use super::error::ConfigError;
use crate::text_file::read_text;

/// Which script a world is to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GameScript {
    /// The default game in a new world. A stored world keeps the script that it has.
    Unsaid,
    /// No script at all.
    None,
    /// This file, and those that it imports or loads.
    File(PathBuf),
}

/// A script's files as they were on the disk at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptFiles {
    folder: PathBuf,
    /// Each that was asked for, with its text or why it could not be had.
    texts: Vec<(PathBuf, Result<String, String>)>,
    script: Result<Script, ScriptError>,
}

fn read_script_file(path: &Path) -> Result<String, String> {
    read_text(path, limits::SCRIPT_BYTES as u64)
}

impl ScriptFiles {
    /// Reads a script's main file, and those that it imports or loads.
    pub fn read(main: &Path) -> Self {
        let (folder, mut texts) = (main.parent().unwrap_or(Path::new("")), Vec::new());
        let name = main.file_name().unwrap_or(main.as_os_str()).to_string_lossy();
        let script = Script::read(&name, |name| {
            let path = if texts.is_empty() { main.to_owned() } else { folder.join(name) };
            let text = read_script_file(&path);
            texts.push((path, text.clone()));
            text
        });
        Self { folder: folder.to_owned(), texts, script }
    }

    /// Whether the files are still as they were.
    pub fn are_current(&self) -> bool {
        self.texts.iter().all(|(path, text)| read_script_file(path) == *text)
    }

    /// The script, if each of its files could be read and parsed.
    pub fn source(&self) -> Result<Script, ConfigError> {
        if let [(_, Err(why))] = &self.texts[..] {
            return Err(ConfigError::new(why));
        }
        self.script.clone().map_err(|error| ConfigError::new(self.locate(error)))
    }

    /// The script, if it compiles, with what looks like a mistake in it all the same.
    pub fn checked(&self) -> Result<(Script, Vec<ScriptError>), ConfigError> {
        let script = self.source()?;
        let mistakes = script.check().map_err(|error| ConfigError::new(self.locate(error)))?;
        Ok((script, mistakes.into_iter().map(|mistake| self.locate(mistake)).collect()))
    }

    /// The script, if it compiles. What looks like a mistake in it goes to the log.
    pub fn load(&self) -> Result<Script, ConfigError> {
        let (script, mistakes) = self.checked()?;
        mistakes.iter().for_each(|mistake| warn!("{mistake}"));
        Ok(script)
    }

    /// Puts the folder in front of the name of an error's file.
    pub fn locate(&self, mut error: ScriptError) -> ScriptError {
        error.file = self.folder.join(&error.file).display().to_string();
        error
    }
}
