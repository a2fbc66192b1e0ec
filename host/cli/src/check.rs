//! `mordant check`

use anyhow::{Result, bail};
use mordant_runtime::{GameScript, ScriptFiles};
use mordant_sim::{Event, Input, PlayerId, Stage};
use mordant_testkit::{DEFAULT_SEED, START_UTC_S};

use crate::{args, logging, report};

pub(crate) fn run(args: &args::Check) -> Result<()> {
    logging::start(std::io::stderr);
    let config = args.config(None)?;
    config.identities()?;
    let files = match &config.script {
        GameScript::File(path) => Some(ScriptFiles::read(path)),
        _ => None,
    };
    let (script, mut problems) = match &files {
        Some(files) => files.checked().map(|(script, mistakes)| (Some(script), mistakes))?,
        None => (config.load_script()?, Vec::new()),
    };
    let mut world = config.new_world_with(script, DEFAULT_SEED)?;
    // The map as its file has it, before `on_start` changes any tile.
    let map = world.map().clone();
    let mut inputs = vec![Input::Time(START_UTC_S)];
    if world.stage() == Stage::Lobby {
        inputs
            .extend((1..=world.settings().min_players).map(|id| Input::join(PlayerId(id.into()))));
        inputs.push(Input::StartMatch);
    }
    for event in world.tick(&inputs) {
        if let (Event::ScriptFailed(error), Some(files)) = (event, &files) {
            let error = files.locate((**error).clone());
            if !problems.iter().any(|known| (&known.file, known.line) == (&error.file, error.line))
            {
                problems.push(error);
            }
        }
    }

    let (width, height, walkable) = (map.bounds().width(), map.bounds().height(), map.walkable());
    let (spawn, places) = (map.spawn().unwrap_or_default(), map.places().len());
    let problems: Vec<_> = problems.iter().map(ToString::to_string).collect();
    if args.json {
        report::print(serde_json::json!({
            "width": width, "height": height, "walkable": walkable,
            "spawn": [spawn.x, spawn.y], "places": places, "problems": problems,
        }))?;
    } else {
        report::print(format_args!(
            "map: {width} × {height}, {walkable} walkable, spawn ({}, {}), named places: {places}",
            spawn.x, spawn.y
        ))?;
    }
    problems.iter().for_each(report::complain);
    match problems.len() {
        0 if args.json => Ok(()),
        0 => report::print("no problems"),
        count => bail!("problems in the script: {count}"),
    }
}
