//! Bringing stored worlds to this build's version of their game. It is rehearsed on clones.

use mordant_core::{Opening, Stored};
use mordant_sim::{Input, World};

use super::{Config, ConfigError};

impl Config {
    /// As [`resume`](Self::resume) for the first room, which has inputs `waiting` for its lobby, and all that
    /// is `stored` beside it. All rooms take a new version of the game, or the host does not start.
    #[doc(hidden)]
    pub fn resume_all(
        &self,
        world: &World,
        waiting: &[Input],
        mut stored: Stored,
    ) -> Result<(Opening, Vec<String>), ConfigError> {
        let Some(game) = &self.game else {
            world.check_game(&[]).map_err(ConfigError::new)?;
            return self.resume_rooms(world, waiting, stored);
        };
        let (name, version) = (game.name(), game.version());
        let migrated = |world: &World, room: &str| {
            let mut clone = (world.game() != Some((name, version))).then(|| world.clone());
            let refusal =
                |why| ConfigError(format!("{room} cannot take version {version} of {name}: {why}"));
            clone.iter_mut().try_for_each(|it| it.migrate(game)).map(|()| clone).map_err(refusal)
        };
        let first = migrated(world, "it")?;
        let mut originals = Vec::new();
        for room in &mut stored.rooms {
            let clone = migrated(&room.world, &format!("the room {}", room.record.name))?;
            originals.push(clone.map(|clone| std::mem::replace(&mut room.world, clone)));
        }
        let (mut opening, mut notes) =
            self.resume_rooms(first.as_ref().unwrap_or(world), waiting, stored)?;
        let input = Input::Migrate { game: name.into(), version };
        for (room, original) in opening.stored.rooms.iter_mut().zip(originals) {
            if let Some(original) = original {
                room.world = original;
                room.inputs.insert(0, input.clone());
            }
        }
        if first.is_some() {
            opening.inputs.insert(0, input);
            notes.insert(0, format!("the world takes version {version} of the game {name}"));
        }
        Ok((opening, notes))
    }
}
