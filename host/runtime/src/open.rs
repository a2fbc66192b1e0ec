//! The world that a host starts with: a new one, or the one in its file.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use mordant_core::{Commit, Crash, HostTick, Opening};
use mordant_sim::game::Game;
use mordant_sim::{Input, Player, Stage, World, printable};
use mordant_store::{Origin, Recording, WorldFile, script_of};
use tracing::{info, warn};

use crate::config::{Config, ConfigError};
use crate::error::HostError;
use crate::host::Host;
use crate::upgrade;

/// The time of day, for [`Host::set_time`].
pub fn utc_s() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Host {
    /// A host with no doors, as `mordant serve` starts one. It carries on with the world in
    /// `config.world_file`, with its tokens and bans, or starts a new one there. A stored world
    /// takes what has changed in the settings, the script and the map, and goes to the newest rules.
    /// If it cannot, the file is left as it was. What it does goes to the log, through `tracing`.
    pub fn open(config: &Config) -> Result<Self, HostError> {
        if config.cluster.url().is_some() {
            Err(ConfigError::new("only `mordant serve` can be a host of a cluster (cluster.url)"))?;
        }
        Self::open_in(config, false)
    }

    /// The same. If it `is_clustered`, its owner must connect its core to the directory.
    #[doc(hidden)]
    pub fn open_in(config: &Config, is_clustered: bool) -> Result<Self, HostError> {
        let auth = config.auth()?;
        config.game.iter().for_each(Game::register);
        let is_stored =
            |path: &&Path| path.metadata().is_ok_and(|it| it.len() > 0 || !it.is_file());
        let (world, mut opening, file) = match config.world_file.as_deref().filter(is_stored) {
            Some(path) if config.players_from.is_some() => Err(ConfigError(format!(
                "--players-from starts a new world, and {} exists: leave the flag out to carry on \
                 with it, or give --world NEW_FILE",
                path.display()
            )))?,
            Some(path) => resume(config, path)?,
            None => create(config)?,
        };
        opening.plan.is_clustered = is_clustered;
        let file = file.map(|file| file.keeping(config.history));
        let script = opening.inputs.iter().rev().find_map(script_of).cloned();
        let mut host = Self::start(world, opening, config.limits, file);
        host.core_mut().set_auth(auth);
        if script.is_some() && host.world().script() != script.as_ref() {
            warn!("not reloaded, as its on_reload has failed: the stored script carries on");
        }
        Ok(host)
    }
}

fn create(config: &Config) -> Result<(World, Opening, Option<WorldFile>), HostError> {
    let seed = getrandom::u64().map_err(ConfigError::new)? >> 11;
    let (mut setup, mut opening) = (config.setup(config.load_script()?, seed)?, Opening::default());
    let (mut old, mut of_rooms) = (None, Vec::new());
    opening.plan = config.plan(None)?;
    if let Some(path) = &config.players_from {
        let recording = Recording::open(path)?;
        let world = old.insert(recording.world_at(recording.last_tick())?);
        (setup.players_from, opening.accounts) = (Some(world.snapshot()), recording.accounts()?);
        (opening.stored, of_rooms) = recording.recover()?.bequest()?;
    }
    let world = World::new(setup).map_err(ConfigError::new)?;
    let lost = old.map_or(Ok(Vec::new()), |old| left_behind(&old, &world))?;
    let lost = [lost, of_rooms].concat().join(", ");
    if !lost.is_empty() && !config.leave_behind {
        Err(ConfigError(format!(
            "--players-from brings the named players and the world's data, but would drop {lost}: \
             give --leave-behind to go on without those"
        )))?;
    }
    let kept = HashSet::<_>::from_iter(
        opening.stored.rows.iter().filter_map(|it| Some(it.1.traveller()?.player())),
    );
    opening.accounts.retain(|(player, it)| {
        world.player(*player).is_some() || kept.contains(player) || it.subject().is_some()
    });
    let mut start = Commit::snapshot_of(&world);
    start.next_player = start.next_player.max(opening.stored.next_player);
    start.rows.extend(
        opening.stored.rows.iter().map(|(key, row)| (HostTick(0), key.clone(), Some(row.clone()))),
    );
    start.accounts = opening.accounts.iter().map(|(id, it)| (*id, Some(it.clone()))).collect();
    let path = config.world_file.as_deref();
    let file = path.map(|path| WorldFile::create(path, start, Origin::Serve, false)).transpose()?;
    match path {
        Some(path) => info!("a new world, recorded in {}", path.display()),
        None => info!("a new world, not recorded"),
    }
    if let Some(path) = &config.players_from {
        info!(
            "it has taken over {} players from {}",
            world.players().len() + kept.len(),
            path.display()
        );
    }
    if !lost.is_empty() {
        warn!("left behind: {lost}");
    }
    Ok((world, opening, file))
}

/// What `old` has that `new`, which has taken over its players, will not have once it has started.
fn left_behind(old: &World, new: &World) -> Result<Vec<String>, Crash> {
    let (mut started, mut lost) = (new.clone(), old.snapshot().left_behind());
    Crash::catch(&mut started, &[Input::Time(utc_s())])?;
    let kept: BTreeMap<_, _> = started.world_data().collect();
    let changed = old.world_data().filter(|(key, value)| kept.get(key) != Some(value));
    let keys = some_of(changed.map(|(key, _)| format!("{key:?}")));
    lost.extend(
        keys.map(|keys| format!("the world's data that the script's start changes ({keys})")),
    );
    // The units of a match end with it.
    let has_fewer = |player: &&Player| {
        let units = new.player(player.id).map(|heir| heir.units().len());
        old.stage() == Stage::Open && units.is_some_and(|units| units < player.units().len())
    };
    let names =
        some_of(old.players().into_iter().filter(has_fewer).map(|it| printable(&it.label())));
    lost.extend(names.map(|names| format!("units that do not fit the new world (of {names})")));
    Ok(lost)
}

/// The first few, if there are any.
fn some_of(mut items: impl Iterator<Item = String>) -> Option<String> {
    let first = Vec::from_iter(items.by_ref().take(5)).join(", ");
    match items.count() {
        0 => Some(first).filter(|first| !first.is_empty()),
        more => Some(format!("{first} and {more} more")),
    }
}

fn resume(config: &Config, path: &Path) -> Result<(World, Opening, Option<WorldFile>), HostError> {
    let recording = Recording::open(path)?;
    if recording.origin() == Origin::Excerpt {
        let why =
            "has one room of many, so other players would be lost: serve a cut made with no --room";
        Err(ConfigError(format!("{} {why}", path.display())))?;
    }
    let last = recording.last_tick();
    let (world, waiting) = (recording.world_at(last)?, recording.waiting_at(last));
    let crash = recording.crashes()?.pop().filter(|it| it.tick > last);
    let (mut opening, notes) = (config.resume_all(&world, waiting, recording.recover()?))
        .map_err(|why| ConfigError(format!("cannot carry on with {}: {why}", path.display())))?;
    let is_last = |name: &str, tick| {
        opening.stored.rooms.iter().any(|it| {
            name == format!("{}:{}", it.record.name, it.id.0) && tick > it.world.current_tick()
        })
    };
    let crash = crash.or(recording
        .other_crashes()?
        .pop()
        .filter(|(name, it)| is_last(name, it.tick))
        .map(|it| it.1));
    opening.inputs.insert(0, Input::Time(utc_s()));
    upgrade::prepare(&world, &mut opening.inputs, Some(&recording), config.force_upgrade)?;
    let mut file = WorldFile::resume_from(recording, last, Origin::Serve)?;
    file.set_waiting(&opening.after_match)?;
    opening.accounts = file.take_accounts();
    info!("carrying on from tick {last} of {}", path.display());
    if let count @ 1.. = opening.stored.rooms.len() {
        info!("with {count} more rooms");
    }
    notes.iter().for_each(|note| info!("{note}"));
    crash.inspect(|crash| warn!("last time {crash}; `mordant replay --crash` runs that again"));
    Ok((world, opening, Some(file)))
}
