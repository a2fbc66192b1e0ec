//! From settings to a world: its script and its map.

use mordant_games::DEFAULT_GAME;
use mordant_sim::{Map, Script, Settings, Setup, World};
use tracing::warn;

use super::{Config, ConfigError, GameScript, ScriptFiles};
use crate::map_file::read_map;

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
