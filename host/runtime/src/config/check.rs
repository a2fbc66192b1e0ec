//! What `mordant check` finds in a game. A reload and `mordant test` ask the same.

use mordant_core::{Crash, Zone};
use mordant_sim::{
    Event, Input, Map, PlayerId, RoomInfo, RoomKind, Script, ScriptError, Stage, World,
};

use super::{Config, ConfigError, GameScript, ScriptFiles};

/// The seed and the time of day of the world that a game is tried in: noon on 1 January 2024.
const SEED: u64 = 1;
const UTC_S: u64 = 1_704_110_400;
const CODE: &str = "CHK47";

impl Config {
    /// Starts a new world of the game, and one of each zone. Gives its map, before the script has changed any tile, and the
    /// script's problems.
    #[doc(hidden)]
    pub fn check_game(&self) -> Result<(Map, Vec<ScriptError>), ConfigError> {
        match &self.script {
            GameScript::File(path) => self.check_files(&ScriptFiles::read(path)),
            _ if self.game.is_some() => self.check_start(None),
            _ => self.plan(None).and(self.new_world(SEED)).map(|it| (it.map().clone(), Vec::new())),
        }
    }

    /// Whether a script may take the place of a running one. If not, the error says why.
    #[doc(hidden)]
    pub fn check_reload(&self, files: &ScriptFiles) -> Result<Script, ConfigError> {
        let script = files.source()?;
        // An editor may leave it so for a moment, and a full disk for longer.
        if script.file(script.main()).is_some_and(|text| text.trim().is_empty()) {
            return Err(ConfigError(format!("{} is empty", script.main())));
        }
        match &self.check_files(files)?.1[..] {
            [] => Ok(script),
            [only] => Err(ConfigError::new(only)),
            [first, rest @ ..] => {
                Err(ConfigError(format!("{first}; `mordant check` lists {} more", rest.len())))
            }
        }
    }

    fn check_files(&self, files: &ScriptFiles) -> Result<(Map, Vec<ScriptError>), ConfigError> {
        let (script, mut problems) = files.checked()?;
        let (map, failures) = self.check_start(Some(script))?;
        for error in failures
            .into_iter()
            .map(|it| if it.file.ends_with(".rs") { it } else { files.locate(it) })
        {
            if !problems.iter().any(|it| (&it.file, it.line) == (&error.file, error.line)) {
                problems.push(error);
            }
        }
        Ok((map, problems))
    }

    fn check_start(&self, script: Option<Script>) -> Result<(Map, Vec<ScriptError>), ConfigError> {
        let (first, plan) = (self.new_world_with(script.clone(), SEED)?, self.plan(None)?);
        let mut problems = Vec::new();
        let (map, zones) = (first.map().clone(), plan.zone_names());
        let mut worlds =
            Vec::from_iter((plan.zones.is_empty() && plan.room.is_none()).then_some((first, None)));
        let kind =
            |zone: &Zone| if zone.is_instanced { RoomKind::Instance } else { RoomKind::Zone };
        let rooms = plan.zones.into_iter().map(|it| (kind(&it), it.name, it.setup));
        for (kind, name, mut setup) in
            rooms.chain(plan.room.map(|it| (RoomKind::Coded, CODE.into(), it)))
        {
            (setup.script, setup.seed) = (script.clone(), SEED);
            let info =
                RoomInfo { id: worlds.len() as u64, name, kind, zones: zones.clone(), hold_ms: 0 };
            worlds.push((
                World::new(setup).map_err(ConfigError::new)?,
                Some(Input::Room(info.into())),
            ));
        }
        for (mut world, room) in worlds {
            let inputs = Vec::from_iter(room.into_iter().chain(first_inputs(&world)));
            Crash::catch(&mut world, &inputs).map_err(ConfigError::new)?;
            for event in world.events() {
                if let Event::ScriptFailed(error) = event
                    && !problems.contains(&**error)
                {
                    problems.push((**error).clone());
                }
            }
        }
        Ok((map, problems))
    }
}

/// A lobby gets the fewest players that can start a match.
fn first_inputs(world: &World) -> Vec<Input> {
    let mut inputs = vec![Input::Time(UTC_S)];
    if world.stage() == Stage::Lobby {
        inputs
            .extend((1..=world.settings().min_players).map(|id| Input::join(PlayerId(id.into()))));
        inputs.push(Input::StartMatch);
    }
    inputs
}
