//! The world that a host starts with: a new one, or the one in its file.

use std::path::Path;

use anyhow::{Context, Result, bail};
use mordant_core::{Commit, Opening};
use mordant_runtime::{Config, Host};
use mordant_sim::{Input, World};
use mordant_store::{Origin, Recording, WorldFile};
use tracing::{info, warn};

pub(super) fn open_world(config: &Config, players_from: Option<&Path>) -> Result<Host> {
    let is_stored = |path: &&Path| path.metadata().is_ok_and(|it| it.len() > 0 || !it.is_file());
    let (world, opening, file) = match config.world_file.as_deref().filter(is_stored) {
        Some(path) if players_from.is_some() => bail!(
            "--players-from starts a new world, and {} exists: leave the flag out to carry on with \
             it, or give --world NEW_FILE",
            path.display()
        ),
        Some(path) => carry_on(config, path)?,
        None => begin(config, players_from)?,
    };
    Ok(Host::new(world, opening, config.limits, file.map(|file| file.keeping(config.history))))
}

fn begin(
    config: &Config,
    players_from: Option<&Path>,
) -> Result<(World, Opening, Option<WorldFile>)> {
    let mut setup = config.setup(config.load_script()?, getrandom::u64()? >> 11)?;
    let mut opening = Opening::default();
    if let Some(path) = players_from {
        let old = Recording::open(path)?;
        setup.players_from = Some(old.world_at(old.last_tick())?.snapshot());
        opening.accounts = old.accounts()?;
    }
    let world = World::new(setup)?;
    opening.accounts.retain(|(player, _)| world.player(*player).is_some());
    let mut start = Commit::snapshot_of(&world);
    start.accounts = opening.accounts.iter().map(|(id, it)| (*id, Some(it.clone()))).collect();
    let path = config.world_file.as_deref();
    let file = path.map(|path| WorldFile::create(path, start, Origin::Serve, false)).transpose()?;
    match path {
        Some(path) => info!("a new world, recorded in {}", path.display()),
        None => info!("a new world, not recorded"),
    }
    if let Some(path) = players_from {
        info!("it has taken over {} players from {}", world.players().len(), path.display());
    }
    Ok((world, opening, file))
}

fn carry_on(config: &Config, path: &Path) -> Result<(World, Opening, Option<WorldFile>)> {
    let recording = Recording::open(path)?;
    let (world, accounts) = (recording.world_at(recording.last_tick())?, recording.accounts()?);
    let crash = recording.crashes()?.pop().filter(|it| it.tick > world.current_tick());
    drop(recording);
    let (mut opening, notes) = config
        .resume(&world)
        .with_context(|| format!("cannot carry on with {}", path.display()))?;
    opening.inputs.insert(0, Input::Time(super::utc_s()));
    opening.accounts = accounts;
    let file = WorldFile::resume(path, world.current_tick(), Origin::Serve)?;
    info!("carrying on from tick {} of {}", world.current_tick(), path.display());
    notes.iter().for_each(|note| info!("{note}"));
    crash.inspect(|crash| warn!("last time {crash}; `mordant replay --crash` runs that again"));
    Ok((world, opening, Some(file)))
}
