//! `[zones.NAME]`, and what a game's rooms are made from.

use std::path::{Path, PathBuf};

use mordant_core::{Plan, RoomRecord, Zone};
use mordant_sim::{Settings, World, limits, parse_truth};

use super::{Config, ConfigError};

/// An instance's name has two numbers after it, and is at most a key long.
const NAME_BYTES: usize = 24;

/// What a zone has of its own. In all else it is as the rest of the settings say.
#[derive(Clone, Debug, Default)]
pub(super) struct ZoneSettings {
    pub(super) name: String,
    map: Option<Option<PathBuf>>,
    is_instanced: bool,
    rules: Vec<(String, String)>,
}

impl Config {
    /// Takes a key that is in lower case, and has lost its `zones.`.
    pub(super) fn set_of_zone(
        &mut self,
        folder: &Path,
        key: &str,
        value: &str,
    ) -> Result<(), ConfigError> {
        let (name, key) = key.split_once('.').unwrap_or((key, ""));
        let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        if !is_plain || !(1..=NAME_BYTES).contains(&name.len()) {
            return Err(ConfigError(format!(
                "a zone's name is up to {NAME_BYTES} letters, digits and _, and not {name:?}"
            )));
        }
        let place = self.zones.iter().position(|it| it.name == name).unwrap_or(self.zones.len());
        if place >= limits::ZONES {
            return Err(ConfigError(format!("a game has at most {} zones", limits::ZONES)));
        } else if place == self.zones.len() {
            self.zones.push(ZoneSettings { name: name.into(), ..ZoneSettings::default() });
        }
        let (zone, value) = (&mut self.zones[place], value.trim());
        let outcome = match key {
            "" if value.starts_with(['[', '{']) => Ok(()),
            "" => Err(format!(
                "a zone is a table, such as [zones.{name}] with map = {value:?} below it"
            )),
            "map" | "game.map" if value.is_empty() => Err("map is a file's name, or none".into()),
            "map" | "game.map" => {
                zone.map = Some((!value.eq_ignore_ascii_case("none")).then(|| folder.join(value)));
                Ok(())
            }
            "instanced" => parse_truth(&value.to_ascii_lowercase())
                .map(|it| zone.is_instanced = it)
                .map_err(|it| format!("instanced must be {it}")),
            "world.tick_rate" => Err("all of a host's rooms have one world.tick_rate".into()),
            key if Settings::KEYS.contains(&key) => {
                zone.rules.push((key.into(), value.into()));
                Settings::default().set(key, value).map_err(|why| why.to_string())
            }
            _ => Err(format!(
                "it takes map, instanced and rule settings such as world.view_range, and not {key:?}"
            )),
        };
        outcome.map_err(|why| ConfigError(format!("in the zone {name}: {why}")))
    }

    /// The names of the game's zones. New players start in the first.
    pub fn zones(&self) -> impl Iterator<Item = &str> {
        self.zones.iter().map(|it| &*it.name)
    }

    /// The settings of one world: a zone, or one with a code.
    pub(super) fn of_zone(&self, zone: Option<&ZoneSettings>) -> Result<Self, ConfigError> {
        let mut config = Self { zones: Vec::new(), ..self.clone() };
        let Some(zone) = zone else { return Ok(config) };
        if let Some(map) = &zone.map {
            config.map.clone_from(map);
            // The game's are for the worlds that have no map.
            config.given.retain(|key| map.is_none() || !Settings::MAP_KEYS.contains(&&**key));
        }
        zone.rules.iter().try_for_each(|(key, value)| config.set(key, value))?;
        Ok(config)
    }

    /// Those of a stored zone. One that the settings no longer name keeps all of its own.
    pub(crate) fn of_stored(&self, name: &str) -> Result<Self, ConfigError> {
        match self.zones.iter().find(|it| it.name == name && !it.is_instanced) {
            None if !self.zones.is_empty() || name != RoomRecord::MAIN => {
                Ok(Self { script: self.script.clone(), ..Self::default() })
            }
            zone => self.of_zone(zone),
        }
    }

    /// The zone that a stored first room is. One from before the game had zones becomes the one that has its map.
    pub(crate) fn name_of_first(&self, world: &World) -> Result<String, ConfigError> {
        let name = world.room().map_or(RoomRecord::MAIN, |it| &it.name);
        if self.zones.is_empty() || name != RoomRecord::MAIN || self.zones().any(|it| it == name) {
            return Ok(name.into());
        }
        for zone in self.zones.iter().filter(|it| !it.is_instanced) {
            let own = self.of_zone(Some(zone))?;
            let is_its_map =
                own.load_map()?.map_or(!world.has_a_map_file(), |map| world.was_made_from(&map));
            if is_its_map || self.map.is_some() && own.map == self.map {
                return Ok(zone.name.clone());
            }
        }
        Err(ConfigError::new(
            "the stored world must become one of the zones, and none has its map: leave game.map as it was and give \
             that zone no map of its own, or name that zone main",
        ))
    }

    /// What the game's rooms are made from. Rooms with codes keep the settings of a `stored` first room,
    /// where these give none.
    #[doc(hidden)]
    pub fn plan(&self, stored: Option<&World>) -> Result<Plan, ConfigError> {
        let mut plan = Plan::default();
        if let Some(first) = self.zones.first() {
            if first.is_instanced {
                return Err(ConfigError(format!(
                    "new players start in the first zone, {}, so it cannot be instanced",
                    first.name
                )));
            }
            plan.first =
                Some(stored.map_or(Ok(first.name.clone()), |it| self.name_of_first(it))?.into());
        }
        for zone in &self.zones {
            let setup = self.of_zone(Some(zone)).and_then(|it| it.checked_setup());
            let setup =
                setup.map_err(|why| ConfigError(format!("in the zone {}: {why}", zone.name)))?;
            plan.zones.push(Zone {
                name: zone.name.as_str().into(),
                is_instanced: zone.is_instanced,
                setup,
            });
        }
        if self.limits.rooms > 0 {
            let mut own = self.of_zone(None)?;
            if let Some(world) = stored.filter(|it| {
                it.room().is_none_or(|it| it.zones.is_empty()) && self.zones.is_empty()
            }) {
                if world.has_a_map_file() && own.map.is_none() {
                    return Err(ConfigError::new(
                        "each new room is made from the game's map, so give game.map again",
                    ));
                }
                for (key, value) in world.settings().pairs().filter(|it| !self.is_given(it.0)) {
                    own.rules.set(key, &value).map_err(ConfigError::new)?;
                }
            }
            plan.room = Some(own.checked_setup()?);
        }
        Ok(plan)
    }
}
