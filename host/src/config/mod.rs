//! Settings from a file and from flags: the world's rule settings, and the host's own.

mod file;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use mordant_protocol::DEFAULT_QUEUE_BYTES;
use mordant_sim::{Input, SettingError, Settings, Setup, World};

use crate::{Bots, Limits};

/// What is wrong with the settings, as one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    fn new(error: impl Display) -> Self {
        Self(error.to_string())
    }
}

/// All settings. The host's own are never recorded, hashed or sent to a client.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The world's rule settings.
    pub rules: Settings,
    /// `world.seed`, if one was given.
    pub seed: Option<u64>,
    /// `host.listen`
    pub listen: SocketAddr,
    /// `host.world`, unless that is `none`.
    pub world_file: Option<PathBuf>,
    /// `host.bots`
    pub bots: usize,
    /// `limits.send_queue_bytes`
    pub send_queue_bytes: usize,
    /// The other limits.
    pub limits: Limits,
    /// The rule settings that were given, as against left at their defaults.
    given: BTreeSet<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            rules: Settings::default(),
            seed: None,
            listen: mordant_transport_tcp::DEFAULT_ADDR,
            world_file: Some("world.mordant".into()),
            bots: 0,
            send_queue_bytes: DEFAULT_QUEUE_BYTES,
            limits: Limits::default(),
            given: BTreeSet::new(),
        }
    }
}

/// Reads a value into a config. Paths in it are relative to the folder. An error says what the
/// setting takes.
type Setter = fn(&mut Config, &str, &Path) -> Result<(), String>;

const HOST_SETTINGS: &[(&str, Setter)] = &[
    ("world.seed", |config, text, _| number(text, 0..=u64::MAX).map(|it| config.seed = Some(it))),
    ("host.listen", |config, text, _| {
        let addr = mordant_transport_tcp::resolve(text);
        config.listen = addr.map_err(|why| format!("an address like 127.0.0.1:8081 ({why})"))?;
        Ok(())
    }),
    ("host.world", |config, text, folder| path(text, folder).map(|it| config.world_file = it)),
    ("host.bots", |config, text, _| number(text, 0..=Bots::MAX).map(|it| config.bots = it)),
    ("host.snapshot_ticks", |config, text, _| {
        number(text, 1..=1_000_000).map(|it| config.limits.snapshot_ticks = it)
    }),
    ("limits.connections", |config, text, _| {
        number(text, 1..=1_000_000).map(|it| config.limits.connections = it)
    }),
    ("limits.commands_per_tick", |config, text, _| {
        number(text, 2..=10_000).map(|it| config.limits.commands_per_tick = it)
    }),
    ("limits.send_queue_bytes", |config, text, _| {
        number(text, 64 << 10..=1 << 30).map(|it| config.send_queue_bytes = it)
    }),
];

fn number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let number = text.replace('_', "").parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("a whole number from {} to {}", range.start(), range.end()))
}

fn path(text: &str, folder: &Path) -> Result<Option<PathBuf>, String> {
    match text {
        "" => Err("a file's name, or none".into()),
        _ => Ok((!text.eq_ignore_ascii_case("none")).then(|| folder.join(text))),
    }
}

impl Config {
    /// The key of every setting.
    pub fn keys() -> impl Iterator<Item = &'static str> {
        Settings::KEYS.iter().copied().chain(HOST_SETTINGS.iter().map(|(key, _)| *key))
    }

    /// Reads a TOML file, by default `mordant.toml` if it is there, and then `KEY=VALUE` pairs,
    /// which win over it.
    pub fn load(file: Option<&Path>, pairs: &[String]) -> Result<Self, ConfigError> {
        let mut config = Self::default();
        if let Some(path) = file.or(Some(Path::new("mordant.toml")).filter(|it| it.exists())) {
            let folder = path.parent().unwrap_or(Path::new(""));
            file::read(path, |key, value| config.set_in(folder, key, value))?;
        }
        for pair in pairs {
            let missing = || ConfigError(format!("--set takes KEY=VALUE, and {pair:?} has no ="));
            let (key, value) = pair.split_once('=').ok_or_else(missing)?;
            let value = value.trim();
            let quoted = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            config.set(key, quoted.unwrap_or(value))?;
        }
        Ok(config)
    }

    /// Changes one setting. Letter case in the key is ignored.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ConfigError> {
        self.set_in(Path::new(""), key, value)
    }

    fn set_in(&mut self, folder: &Path, key: &str, value: &str) -> Result<(), ConfigError> {
        let key = key.trim().to_ascii_lowercase();
        if let Some((_, set)) = HOST_SETTINGS.iter().find(|(known, _)| *known == key) {
            let bad = |expected| SettingError::Value { key, value: value.to_owned(), expected };
            return set(self, value.trim(), folder).map_err(bad).map_err(ConfigError::new);
        }
        self.rules.set(&key, value).map_err(|error| match error {
            SettingError::UnknownKey(_) => {
                ConfigError(format!("{error}: did you mean {}?", nearest_key(&key)))
            }
            other => ConfigError::new(other),
        })?;
        self.given.insert(key);
        Ok(())
    }

    /// A new world with these settings. `seed` is used if they give none.
    pub fn new_world(&self, seed: u64) -> Result<World, ConfigError> {
        let mut setup = Setup::default();
        (setup.settings, setup.seed) = (self.rules.clone(), self.seed.unwrap_or(seed));
        World::new(setup).map_err(ConfigError::new)
    }

    /// The inputs with which a stored world carries on under these settings. It keeps those that
    /// are not given. A change that it cannot take is an error.
    pub fn resume_inputs(&self, world: &World) -> Result<Vec<Input>, ConfigError> {
        let fixed = |key: &str, has: &dyn Display, wanted: &dyn Display| {
            ConfigError(format!(
                "the stored world has {key} = {has}, which cannot become {wanted}: leave that \
                 setting out, or start a new world with --world NEW_FILE"
            ))
        };
        if let Some(seed) = self.seed.filter(|seed| *seed != world.seed()) {
            return Err(fixed("world.seed", &world.seed(), &seed));
        }
        let (mut inputs, mut settings) = (vec![Input::Restart], world.settings().clone());
        for ((key, wanted), (_, has)) in self.rules.pairs().zip(world.settings().pairs()) {
            if wanted == has || !self.given.contains(key) {
                continue;
            }
            if !Settings::can_change(key) {
                return Err(fixed(key, &has, &wanted));
            }
            settings.set(key, &wanted).and_then(|()| settings.check()).map_err(ConfigError::new)?;
            inputs.push(Input::Set { key: key.into(), value: wanted.into() });
        }
        Ok(inputs)
    }
}

/// People also leave out the section, or pick the wrong one.
fn nearest_key(typed: &str) -> &'static str {
    let name = |key: &'_ str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let typed: String = typed.chars().take(64).collect();
    let likeness = |key: &str| {
        let likeness = strsim::normalized_damerau_levenshtein;
        likeness(&name(&typed), &name(key)) + likeness(&typed, key)
    };
    Config::keys().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).expect("there are keys")
}
