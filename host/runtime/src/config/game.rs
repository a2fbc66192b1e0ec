//! From settings to a world: its script and its map.

use std::path::{Path, PathBuf};

use mordant_games::DEFAULT_GAME;
use mordant_sim::{Map, Script, ScriptError, Settings, Setup, World, limits};
use tracing::warn;

use super::{Config, ConfigError};
use crate::read_map;
use crate::text_file::read_text;

/// Which script a world is to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GameScript {
    /// The default game in a new world. A stored world keeps the script that it has.
    Unsaid,
    /// No script at all.
    None,
    /// This file, and those that it imports.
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
    /// Reads a script's main file, and those that it imports.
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

impl Config {
    /// The script of a new world.
    pub fn load_script(&self) -> Result<Option<Script>, ConfigError> {
        match &self.script {
            GameScript::Unsaid => Script::new(DEFAULT_GAME).map(Some).map_err(ConfigError::new),
            GameScript::None => Ok(None),
            GameScript::File(path) => ScriptFiles::read(path).load().map(Some),
        }
    }

    pub(super) fn load_map(&self) -> Result<Option<Map>, ConfigError> {
        let Some(path) = &self.map else { return Ok(None) };
        for key in Settings::MAP_KEYS.iter().filter(|key| self.given.contains(**key)) {
            warn!("{key} has no effect, because the world is made from {}", path.display());
        }
        read_map(path).map(Some).map_err(ConfigError)
    }

    /// A new world with these settings. `seed` is used if they give none.
    pub fn new_world(&self, seed: u64) -> Result<World, ConfigError> {
        self.new_world_with(self.load_script()?, seed)
    }

    /// The same, with another script.
    pub fn new_world_with(&self, script: Option<Script>, seed: u64) -> Result<World, ConfigError> {
        World::new(self.setup(script, seed)?).map_err(ConfigError::new)
    }

    /// What such a world is made from.
    pub fn setup(&self, script: Option<Script>, seed: u64) -> Result<Setup, ConfigError> {
        let mut setup = Setup::default();
        (setup.settings, setup.seed) = (self.rules.clone(), self.seed.unwrap_or(seed));
        (setup.script, setup.map) = (script, self.load_map()?);
        Ok(setup)
    }
}
