//! Reading `[zones.NAME]`.

use std::path::{Path, PathBuf};

use mordant_sim::{Settings, limits, parse_truth};

use super::error::ConfigError;

/// An instance's name has two numbers after it, and is at most a key long.
const NAME_BYTES: usize = 24;

/// What a zone has of its own. In all else it is as the rest of the settings say.
#[derive(Clone, Debug, Default)]
pub(super) struct ZoneSettings {
    pub(super) name: String,
    pub(super) map: Option<Option<PathBuf>>,
    pub(super) is_instanced: bool,
    pub(super) rules: Vec<(String, String)>,
}

/// Takes a key that is in lower case, and has lost its `zones.`.
pub(super) fn set_of_zone(
    zones: &mut Vec<ZoneSettings>,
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
    let place = zones.iter().position(|it| it.name == name).unwrap_or(zones.len());
    if place >= limits::ZONES {
        return Err(ConfigError(format!("a game has at most {} zones", limits::ZONES)));
    } else if place == zones.len() {
        zones.push(ZoneSettings { name: name.into(), ..ZoneSettings::default() });
    }
    let (zone, value) = (&mut zones[place], value.trim());
    let outcome = match key {
        "" if value.starts_with(['[', '{']) => Ok(()),
        "" => {
            Err(format!("a zone is a table, such as [zones.{name}] with map = {value:?} below it"))
        }
        "map" | "game.map" if value.is_empty() => Err("map is a file's name, or none".into()),
        "map" | "game.map" => {
            zone.map = Some((!value.eq_ignore_ascii_case("none")).then(|| folder.join(value)));
            Ok(())
        }
        "instanced" => parse_truth(value)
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
