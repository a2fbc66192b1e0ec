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
            GameScript::Unsaid if self.game.is_some() => Ok(None),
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

    /// What such a world is made from. In a game with zones, it is the first.
    pub fn setup(&self, script: Option<Script>, seed: u64) -> Result<Setup, ConfigError> {
        let (mut setup, own) = (Setup::default(), self.of_zone(self.zones.first())?);
        (setup.game, setup.script, setup.map) = (self.game.clone(), script, own.load_map()?);
        (setup.settings, setup.seed) = (own.rules, self.seed.unwrap_or(seed));
        Ok(setup)
    }

    /// One with no script, from which a world is sure to be made.
    pub(super) fn checked_setup(&self) -> Result<Setup, ConfigError> {
        let setup = self.setup(None, 0)?;
        World::new(setup.clone()).map(|_| setup).map_err(ConfigError::new)
    }
}
