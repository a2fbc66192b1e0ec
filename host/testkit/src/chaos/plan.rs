//! What a seed picks: the game, its settings and the host's own.

use anyhow::Result;
use mordant_core::{ReplicaPolicy, Secret};
use mordant_runtime::{Config, GameScript, ScriptFiles};
use mordant_sim::{Script, Settings};
use tempfile::TempDir;

use super::faults::Luck;

const HAVOC: &str = include_str!("havoc.rhai");
const CARAVAN: [(&str, &str); 2] = [
    ("caravan/main.rhai", include_str!("caravan.rhai")),
    ("caravan/mordant.toml", include_str!("caravan.toml")),
];

/// Each is left alone if the user has given it.
const HOST_CHOICES: &[(&str, &[&str])] = &[
    ("host.snapshot_ticks", &["13", "100", "1200"]),
    ("limits.send_queue_bytes", &["65536", "4194304"]),
    ("limits.connections", &["6", "99", "99", "99", "99"]),
    ("limits.replicas", &["1", "64"]),
    ("limits.commands_per_tick", &["4", "32", "32"]),
    ("limits.messages_per_second", &["300", "5000"]),
    ("rooms.empty_ms", &["0", "2000", "300000"]),
    ("rooms.instances", &["2", "1000"]),
];

/// For the built-in games alone. With no history, a failure's file may not show its cause.
const RULE_CHOICES: &[(&str, &[&str])] = &[
    ("history.days", &["14", "14", "14", "0"]),
    ("rooms.max", &["0", "0", "0", "2", "50"]),
    ("world.view_range", &["1", "3", "5", "5", "7", "12", "all"]),
    ("world.sight", &["square", "square", "line"]),
    ("world.tick_rate", &["20", "20", "20", "10", "30"]),
    ("unit.step_ms", &["100", "200", "280", "400"]),
    ("player.grace_ms", &["0", "2000", "30000"]),
    ("script.tick_ops", &["250000", "250000", "5000", "400"]),
    ("attack.damage", &["10", "50"]),
    ("match.wait_for_players", &["true", "false"]),
    ("match.result_ms", &["0", "2000"]),
];

/// For those that have no map or settings of their own.
const FIELD_CHOICES: &[(&str, &[&str])] = &[
    ("world.mode", &["open", "open", "open", "match"]),
    ("world.shape", &["rectangle", "circle", "diamond"]),
    ("world.width", &["16", "24", "70"]),
    ("world.height", &["16", "40"]),
    ("world.spawn", &["map", "anywhere"]),
    ("unit.size", &["1", "1", "1", "2"]),
    ("unit.per_player", &["1", "1", "1", "3"]),
];

pub(super) struct Plan {
    pub(super) seed: u64,
    pub(super) game: &'static str,
    pub(super) config: Config,
    pub(super) password: &'static str,
    pub(super) luck: Luck,
}

/// The games that a seed picks from.
pub(super) struct Games {
    /// As the user gave it.
    pub(super) given: Config,
    /// A game is here as many times as it is to be picked. The dungeon is slow.
    all: Vec<(&'static str, Config)>,
    /// Where the built-in games are, if the user has brought none.
    folder: Option<TempDir>,
}

impl Games {
    pub(super) fn find(config: Config, complain: fn(String)) -> Result<Self> {
        let mut keys = Settings::KEYS.iter().chain(&["game.script", "game.map"]);
        if keys.any(|key| config.is_given(key))
            || config.zones().count() > 0
            || config.game.is_some()
        {
            // A game that cannot start is bad input, and no finding.
            config.plan(None).and(config.new_world(0))?;
            if let GameScript::File(path) = &config.script {
                // Such as a misspelt `on_check`, with which every run would pass.
                ScriptFiles::read(path).checked()?.1.iter().for_each(|it| complain(it.to_string()));
            }
            return Ok(Self {
                given: config.clone(),
                all: vec![("your game", config)],
                folder: None,
            });
        }
        let folder = tempfile::tempdir()?;
        for (name, text) in
            mordant_games::FILES.iter().chain(&[("havoc.rhai", HAVOC)]).chain(&CARAVAN)
        {
            let path = folder.path().join(name);
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            std::fs::write(path, text)?;
        }
        let sample =
            |name: &str| Config::load(Some(&folder.path().join(name).join("mordant.toml")), &[]);
        let scripted = |script: &str| Config::load(None, &[format!("game.script={script}")]);
        let havoc = scripted(&folder.path().join("havoc.rhai").to_string_lossy())?;
        let games = [
            (4, "default", Config::default()),
            (3, "no script", scripted("none")?),
            (1, "dungeon", sample("dungeon")?),
            (5, "skirmish", sample("skirmish")?),
            (1, "manor", sample("manor")?),
            (1, "bombs", sample("bombs")?),
            (7, "havoc", havoc),
            (6, "caravan", sample("caravan")?),
        ];
        let mut all: Vec<_> =
            games.into_iter().flat_map(|(times, name, game)| vec![(name, game); times]).collect();
        all.iter_mut()
            .for_each(|(_, game)| (game.limits, game.history) = (config.limits, config.history));
        Ok(Self { given: config, all, folder: Some(folder) })
    }

    pub(super) fn plan(&self, seed: u64) -> Result<Plan> {
        let mut luck = Luck::new(seed);
        // Seeds in a row come round to every game.
        let (game, mut config) = self.all[(seed % self.all.len() as u64) as usize].clone();
        let (is_ours, is_bare) = (self.folder.is_some(), !config.is_given("world.view_range"));
        let choices =
            [(HOST_CHOICES, true), (RULE_CHOICES, is_ours), (FIELD_CHOICES, is_ours && is_bare)];
        for (key, values) in choices.iter().filter(|(_, applies)| *applies).flat_map(|it| it.0) {
            if !self.given.is_given(key) {
                config.set(key, luck.pick(values))?;
            }
        }
        let password = luck.pick(&["", "", "", "open sesame"]);
        config.limits.password = (!password.is_empty()).then(|| Secret::new(password));
        (config.seed, config.limits.replica_policy) = (Some(seed), ReplicaPolicy::Anyone);
        // Half of the runs cut their work up finely, and a third of those share it among threads.
        config.limits.threads = if seed / 2 % 6 == 1 { 3 } else { 1 };
        if seed / 2 % 2 == 1 {
            config.limits.clients_per_job = 2;
        }
        Ok(Plan { seed, game, config, password, luck })
    }
}

/// The file of a script that is broken on purpose.
pub(super) const BROKEN: &str = "broken on purpose.rhai";

/// It parses, and no world takes it: there is no world outside a hook, or else its migration fails.
pub(super) fn broken_script(fails_late: bool) -> Script {
    let source = match fails_late {
        true => {
            r#"fn on_reload() { set_world_data("bank", 0); throw 1; } fn on_start() { on_reload(); }"#
        }
        false => "spawn_unit(1, 1);",
    };
    Script::read(BROKEN, |_| Ok(source.into())).expect("it parses")
}
