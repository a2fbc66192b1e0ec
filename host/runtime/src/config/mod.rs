//! Settings from a file and from flags: the world's rule settings, and the host's own.

mod auth;
mod check;
mod cluster;
mod error;
mod file;
mod game;
mod migrate;
mod resume;
mod script_files;
mod tls;
mod values;
mod zone_settings;
mod zones;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use mordant_core::{Auth, Limits, ReplicaPolicy, Secret};
use mordant_sim::game::Game;
use mordant_sim::{SettingError, Settings, parse_number as number, parse_truth as truth};
use mordant_store::History;
use mordant_transport_tcp::{Identity, PageOrigin, Proxy};

use self::auth::AuthSettings;
pub use self::cluster::ClusterSettings;
pub use self::error::ConfigError;
pub use self::script_files::{GameScript, ScriptFiles};
use self::tls::Tls;
pub use self::tls::endpoint;
use self::values::{
    address, address_or_off, line, link, list, one_of, path, secret, site_of, word,
};
use self::zone_settings::{ZoneSettings, set_of_zone};
use crate::bots::Bots;

/// All settings. The host's own are never recorded, hashed or sent to a client.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The world's rule settings.
    pub rules: Settings,
    /// `world.seed`, if one was given.
    pub seed: Option<u64>,
    /// The rules in Rust. With those, a world has no script unless one is given.
    pub game: Option<Game>,
    /// `game.script`
    pub script: GameScript,
    /// `game.map`, unless that is `none`.
    pub map: Option<PathBuf>,
    /// Each `[zones.NAME]`, in the order given.
    zones: Vec<ZoneSettings>,
    /// `host.listen`
    pub listen: SocketAddr,
    /// `host.websocket`, unless that is `off`.
    pub websocket: Option<SocketAddr>,
    /// `host.link`, with a slash at its end.
    #[doc(hidden)]
    pub link: Option<String>,
    /// `host.proxies`
    pub proxies: Vec<Proxy>,
    /// `host.origins`
    pub origins: Vec<PageOrigin>,
    /// The `tls.` settings.
    tls: Tls,
    /// Whether `host.log` is `json`.
    pub logs_json: bool,
    /// `host.dashboard`, unless that is `off`.
    pub dashboard: Option<SocketAddr>,
    /// `host.api`, unless that is `off`.
    #[doc(hidden)]
    pub api: Option<SocketAddr>,
    /// `host.api_key`
    #[doc(hidden)]
    pub api_key: Option<Secret>,
    /// `limits.api_per_second`
    #[doc(hidden)]
    pub api_per_second: u64,
    /// The `auth.` settings.
    auth: AuthSettings,
    /// The `cluster.` settings.
    #[doc(hidden)]
    pub cluster: ClusterSettings,
    /// `host.drain_ms`
    #[doc(hidden)]
    pub drain_ms: u64,
    /// `host.idle_ms`
    #[doc(hidden)]
    pub idle_ms: u64,
    /// `game.sheet`, unless that is `none`.
    pub sheet: Option<PathBuf>,
    /// `game.art`, unless that is `none`.
    #[doc(hidden)]
    pub art: Option<PathBuf>,
    /// `game.page`, unless that is `none`.
    #[doc(hidden)]
    pub page: Option<PathBuf>,
    /// `game.name`, or nothing.
    #[doc(hidden)]
    pub name: String,
    /// `game.about`, or nothing.
    #[doc(hidden)]
    pub about: String,
    /// `host.world`, unless that is `none`.
    pub world_file: Option<PathBuf>,
    /// `--players-from`: a world file whose named players and data a new world takes over.
    pub players_from: Option<PathBuf>,
    /// `--leave-behind`: whether that may drop what cannot come along.
    pub leave_behind: bool,
    /// `--force-upgrade`: whether a world goes to the newest rules though a hook newly fails under them.
    pub force_upgrade: bool,
    /// `host.control`, if it was given, unless that is `none`.
    control: Option<Option<PathBuf>>,
    /// `history.days` and `history.megabytes`.
    pub history: History,
    /// `host.bots`
    pub bots: usize,
    /// The limits, and who may be a replica.
    pub limits: Limits,
    /// `replicas.allow`, if it was given, and `replicas.key`.
    replicas: (Option<&'static str>, Option<ReplicaPolicy>),
    /// The settings that were given, as against left at their defaults.
    given: BTreeSet<String>,
}

/// The most that `host.threads` can be.
const THREADS: usize = 256;

impl Default for Config {
    fn default() -> Self {
        let mut limits = Limits::default();
        limits.threads = std::thread::available_parallelism().map_or(1, usize::from).min(THREADS);
        Self {
            rules: Settings::default(),
            seed: None,
            game: None,
            script: GameScript::Unsaid,
            map: None,
            zones: Vec::new(),
            listen: mordant_transport_tcp::DEFAULT_ADDR,
            websocket: None,
            link: None,
            proxies: Vec::new(),
            origins: Vec::new(),
            tls: Tls::default(),
            logs_json: false,
            world_file: Some("world.mordant".into()),
            dashboard: Some(SocketAddr::new(mordant_transport_tcp::DEFAULT_ADDR.ip(), 8082)),
            api: None,
            api_key: None,
            api_per_second: 1_000,
            auth: AuthSettings::default(),
            cluster: ClusterSettings::default(),
            drain_ms: 0,
            idle_ms: 60_000,
            sheet: None,
            art: None,
            page: None,
            name: String::new(),
            about: String::new(),
            players_from: None,
            leave_behind: false,
            force_upgrade: false,
            control: None,
            history: History::default(),
            bots: 0,
            replicas: (None, None),
            limits,
            given: BTreeSet::new(),
        }
    }
}

/// Reads a value into a config. Paths in it are relative to the folder. An error says what the
/// setting takes.
type Setter = fn(&mut Config, &str, &Path) -> Result<(), String>;

const HOST_SETTINGS: &[(&str, Setter)] = &[
    ("world.seed", |config, text, _| number(text, 0..=u64::MAX).map(|it| config.seed = Some(it))),
    ("game.script", |config, text, folder| {
        path(text, folder).map(|it| config.script = it.map_or(GameScript::None, GameScript::File))
    }),
    ("game.map", |config, text, folder| path(text, folder).map(|it| config.map = it)),
    ("game.sheet", |config, text, folder| path(text, folder).map(|it| config.sheet = it)),
    ("game.art", |config, text, folder| path(text, folder).map(|it| config.art = it)),
    ("game.page", |config, text, folder| path(text, folder).map(|it| config.page = it)),
    ("game.name", |config, text, _| line(text, 64).map(|it| config.name = it)),
    ("game.about", |config, text, _| line(text, 300).map(|it| config.about = it)),
    ("host.listen", |config, text, _| address(text, 8081).map(|it| config.listen = it)),
    ("host.websocket", |config, text, _| {
        address_or_off(text, 8083).map(|it| config.websocket = it)
    }),
    ("host.link", |config, text, _| link(text).map(|it| config.link = Some(it))),
    ("host.proxies", |config, text, _| list(text).map(|it| config.proxies = it)),
    ("host.origins", |config, text, _| list(text).map(|it| config.origins = it)),
    ("tls.certificate", |config, text, folder| {
        path(text, folder).map(|it| config.tls.certificate = it)
    }),
    ("tls.key", |config, text, folder| path(text, folder).map(|it| config.tls.key = it)),
    ("tls.ports", |config, text, _| {
        one_of(text, ["both", "tcp", "websocket", "api"])
            .map(|it| config.tls.only = (it != "both").then_some(it))
    }),
    ("host.log", |config, text, _| {
        one_of(text, ["text", "json"]).map(|it| config.logs_json = it == "json")
    }),
    ("host.dashboard", |config, text, _| {
        address_or_off(text, 8082).map(|it| config.dashboard = it)
    }),
    ("host.api", |config, text, _| address_or_off(text, 8084).map(|it| config.api = it)),
    ("host.api_key", |config, text, _| secret(text).map(|it| config.api_key = Some(it))),
    ("tls.api", |config, text, _| truth(text).map(|it| config.tls.is_api_plain = !it)),
    ("limits.api_per_second", |config, text, _| {
        number(text, 1..=1_000_000).map(|it| config.api_per_second = it)
    }),
    ("feed.days", |config, text, _| {
        number(text, 1..=3_650_u64).map(|it| config.limits.feed_ms = it * 86_400_000)
    }),
    ("feed.megabytes", |config, text, _| {
        number(text, 1..=2_047_usize).map(|it| config.limits.feed_bytes = it << 20)
    }),
    ("auth.secret", |config, text, _| secret(text).map(|_| config.auth.secret = Some(text.into()))),
    ("auth.public_key", |config, text, folder| {
        path(text, folder).map(|it| config.auth.public_key = it)
    }),
    ("auth.audience", |config, text, _| word(text).map(|it| config.auth.audience = Some(it))),
    ("auth.issuer", |config, text, _| word(text).map(|it| config.auth.issuer = Some(it))),
    ("auth.guests", |config, text, _| truth(text).map(|it| config.auth.refuses_guests = !it)),
    ("cluster.url", |config, text, _| config.cluster.set_url(text)),
    ("cluster.address", |config, text, _| config.cluster.set_addresses(list(text)?)),
    ("cluster.ca", |config, text, folder| path(text, folder).map(|it| config.cluster.ca = it)),
    ("host.drain_ms", |config, text, _| number(text, 0..=1 << 40).map(|it| config.drain_ms = it)),
    ("host.idle_ms", |config, text, _| number(text, 0..=1 << 40).map(|it| config.idle_ms = it)),
    ("host.world", |config, text, folder| path(text, folder).map(|it| config.world_file = it)),
    ("host.bots", |config, text, _| number(text, 0..=Bots::MAX).map(|it| config.bots = it)),
    ("host.threads", |config, text, _| {
        number(text, 1..=THREADS).map(|it| config.limits.threads = it)
    }),
    ("host.control", |config, text, folder| path(text, folder).map(|it| config.control = Some(it))),
    ("host.password", |config, text, _| secret(text).map(|it| config.limits.password = Some(it))),
    ("history.days", |config, text, _| {
        number(text, 0..=1_000_000).map(|it| config.history.days = it)
    }),
    ("history.megabytes", |config, text, _| {
        number(text, 1..=1_u64 << 30).map(|it| config.history.bytes = it << 20)
    }),
    ("limits.per_address", |config, text, _| {
        number(text, 1..=1_000_000).map(|it| config.limits.per_address = it)
    }),
    ("limits.exempt_loopback", |config, text, _| {
        truth(text).map(|it| config.limits.exempt_loopback = it)
    }),
    ("limits.ban_ms", |config, text, _| {
        number(text, 0..=1 << 40).map(|it| config.limits.ban_ms = it)
    }),
    ("limits.messages_per_second", |config, text, _| {
        number(text, 10..=1_000_000).map(|it| config.limits.messages_per_second = it)
    }),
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
        number(text, 64 << 10..=1 << 30).map(|it| config.limits.send_queue_bytes = it)
    }),
    ("limits.replicas", |config, text, _| {
        number(text, 1..=10_000).map(|it| config.limits.replicas = it)
    }),
    ("rooms.max", |config, text, _| number(text, 0..=100_000).map(|it| config.limits.rooms = it)),
    ("rooms.per_address", |config, text, _| {
        number(text, 1..=100_000).map(|it| config.limits.rooms_per_address = it)
    }),
    ("rooms.instances", |config, text, _| {
        number(text, 0..=100_000).map(|it| config.limits.instances = it)
    }),
    ("rooms.empty_ms", |config, text, _| {
        number(text, 0..=86_400_000).map(|it| config.limits.empty_room_ms = it)
    }),
    ("rooms.watch", |config, text, _| {
        truth(text).map(|it| config.limits.rooms_can_be_watched = it)
    }),
    ("replicas.allow", |config, text, _| {
        one_of(text, ["nobody", "key", "anyone"]).map(|it| config.replicas.0 = Some(it))
    }),
    ("replicas.key", |config, text, _| {
        secret(text).map(|it| config.replicas.1 = Some(ReplicaPolicy::Key(it)))
    }),
];

/// The secrets that can come from the environment, which other users of the machine cannot read.
const SECRET_VARIABLES: [(&str, &str); 5] = [
    ("MORDANT_CLUSTER_URL", "cluster.url"),
    ("MORDANT_HOST_PASSWORD", "host.password"),
    ("MORDANT_HOST_API_KEY", "host.api_key"),
    ("MORDANT_AUTH_SECRET", "auth.secret"),
    ("MORDANT_REPLICAS_KEY", "replicas.key"),
];

impl Config {
    /// The key of every setting.
    pub fn keys() -> impl Iterator<Item = &'static str> {
        Settings::KEYS.iter().copied().chain(HOST_SETTINGS.iter().map(|(key, _)| *key))
    }

    /// Whether a key is that of a secret, however it was typed.
    #[doc(hidden)]
    pub fn is_secret(key: &str) -> bool {
        SECRET_VARIABLES.iter().any(|(_, secret)| secret.eq_ignore_ascii_case(key.trim()))
    }

    /// As [`load`](Self::load), but with no `file` it reads `mordant.toml` if that is there.
    pub fn find(file: Option<&Path>, pairs: &[String]) -> Result<Self, ConfigError> {
        Self::load(file.or(Some(Path::new("mordant.toml")).filter(|path| path.exists())), pairs)
    }

    /// Reads a TOML file, if one is given, then the secrets
    /// in the environment, such as `MORDANT_HOST_PASSWORD`, and then `KEY=VALUE` pairs. The last wins.
    pub fn load(file: Option<&Path>, pairs: &[String]) -> Result<Self, ConfigError> {
        let mut config = Self::default();
        if let Some(path) = file {
            let folder = path.parent().unwrap_or(Path::new(""));
            file::read(path, |key, value| config.set_in(folder, key, value))?;
        }
        for (variable, key) in SECRET_VARIABLES {
            let Some(value) = std::env::var_os(variable) else { continue };
            let text = value.to_str().ok_or_else(|| ConfigError::new("it is not UTF-8"));
            text.and_then(|text| config.set(key, text))
                .map_err(|why| ConfigError::new(format!("{variable}: {why}")))?;
        }
        for pair in pairs {
            let missing = || ConfigError(format!("--set takes KEY=VALUE, and {pair:?} has no ="));
            let (key, value) = pair.split_once('=').ok_or_else(missing)?;
            let value = value.trim();
            let quoted = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            config.set(key, quoted.unwrap_or(value))?;
        }
        config.limits.replica_policy = match (config.replicas.0, config.replicas.1) {
            (Some("anyone"), _) => ReplicaPolicy::Anyone,
            (Some("key") | None, Some(key)) => key,
            (Some("key"), None) => {
                return Err(ConfigError::new("replicas.allow is key, so replicas.key must be set"));
            }
            _ => ReplicaPolicy::Nobody,
        };
        Ok(config)
    }

    /// The sites whose pages are let in: `host.origins`, and that of `host.link`.
    #[doc(hidden)]
    pub fn sites(&self) -> Vec<PageOrigin> {
        self.origins.iter().cloned().chain(self.link.as_deref().and_then(site_of)).collect()
    }

    /// Whether a setting was given, as against left at its default.
    pub fn is_given(&self, key: &str) -> bool {
        self.given.contains(key)
    }

    /// Reads the certificate files. The first result is for `host.listen` and the second for
    /// `host.websocket`, and a port with none is plain.
    #[doc(hidden)]
    pub fn identities(&self) -> Result<[Option<Identity>; 2], ConfigError> {
        self.tls.identities(self.is_given("tls.ports"), self.websocket.is_some())
    }

    /// The same for `host.api`.
    #[doc(hidden)]
    pub fn api_identity(&self) -> Result<Option<Identity>, ConfigError> {
        self.tls.api_identity()
    }

    /// Who may log in. It reads `auth.public_key`. [`Host::open`](crate::Host::open) applies it.
    #[doc(hidden)]
    pub fn auth(&self) -> Result<Auth, ConfigError> {
        self.auth.load()
    }

    /// `auth.public_key`
    #[doc(hidden)]
    pub fn public_key_file(&self) -> Option<&Path> {
        self.auth.public_key.as_deref()
    }

    /// Where `mordant ctl` reaches the host: by default, beside its world file.
    #[doc(hidden)]
    pub fn control_socket(&self) -> Option<PathBuf> {
        let world = self.world_file.clone().unwrap_or("mordant".into());
        self.control.clone().unwrap_or(Some(world.with_added_extension("sock")))
    }

    /// Changes one setting. Letter case in the key is ignored.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ConfigError> {
        self.set_in(Path::new(""), key, value)
    }

    fn set_in(&mut self, folder: &Path, key: &str, value: &str) -> Result<(), ConfigError> {
        let key = key.trim().to_ascii_lowercase();
        if let Some((_, set)) = HOST_SETTINGS.iter().find(|(known, _)| *known == key) {
            self.given.insert(key.clone());
            let bad = |expected| match &*key {
                "cluster.url" => SettingError::Conflict(format!("{key} must be {expected}")),
                _ => SettingError::Value { key, value: value.to_owned(), expected },
            };
            return set(self, value.trim(), folder).map_err(bad).map_err(ConfigError::new);
        }
        if let Some(key) = key.strip_prefix("zones.") {
            return set_of_zone(&mut self.zones, folder, key, value);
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
