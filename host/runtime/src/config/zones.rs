//! The settings of each of a game's rooms.

use std::path::Path;

use mordant_core::{Plan, RoomRecord, Zone};
use mordant_sim::{Settings, World};

use super::zone_settings::ZoneSettings;
use super::{Config, ConfigError};

impl Config {
    /// The names of the game's zones. New players start in the first.
    pub fn zones(&self) -> impl Iterator<Item = &str> {
        self.zones.iter().map(|it| &*it.name)
    }

    /// Each zone's name, with its map.
    pub(crate) fn zone_maps(&self) -> impl Iterator<Item = (&str, Option<&Path>)> {
        self.zones.iter().map(|it| (&*it.name, it.map.as_ref().unwrap_or(&self.map).as_deref()))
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
