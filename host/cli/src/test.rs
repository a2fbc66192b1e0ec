//! `mordant test`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use mordant_runtime::{Config, GameScript, ScriptFiles};
use mordant_sim::{Event, Input, RULES_VERSION, Setup, TestOutcome, TestRooms, World, printable};
use mordant_store::{Moment, Recording};
use mordant_testkit::DEFAULT_SEED;
use walkdir::WalkDir;

use crate::{args, logging, output};

const SUFFIX: &str = ".test.rhai";

pub(crate) fn run(args: &args::Test) -> Result<()> {
    logging::start(std::io::stderr);
    let here = [PathBuf::from(".")];
    let mut files = Vec::new();
    for path in if args.files.is_empty() { &here[..] } else { &args.files } {
        files.extend(if path.is_dir() { tests_in(path)? } else { vec![path.clone()] });
    }
    let (mut passed, mut failed) = (0, 0);
    let (mut games, mut problems) = (BTreeSet::new(), 0);
    for path in &files {
        let (config, settings) = game_for(path, args)?;
        if let GameScript::File(script) = &config.script
            && games.insert((script.clone(), settings))
        {
            let (_, found) = config.check_game()?;
            found.iter().for_each(output::complain);
            problems += found.len();
        }
        let start = start_of(path, &config, args)?;
        let (mut rooms, start) = (rooms_of(&config, &start)?, start.snapshot());
        rooms.only.clone_from(&args.only);
        let source = ScriptFiles::read(path);
        let outcomes = source
            .source()?
            .run_as_tests_in(&start, &rooms)
            .map_err(|error| source.locate(error))?;
        for TestOutcome { name, failure, printed, .. } in outcomes {
            printed.iter().for_each(|line| output::complain(printable(line)));
            let verdict = if failure.is_none() { "ok    " } else { "FAILED" };
            output::print(format_args!("{verdict} {}: {name}", path.display()))?;
            failure.iter().for_each(|error| output::complain(format_args!("       {error}")));
            *(if failure.is_none() { &mut passed } else { &mut failed }) += 1;
        }
    }
    if let Some(only) = args.only.as_ref().filter(|_| passed + failed == 0) {
        bail!("no test has {only:?} in its name");
    }
    output::print(format_args!("{passed} passed, {failed} failed"))?;
    if failed > 0 {
        bail!("{failed} of {} tests failed", passed + failed);
    }
    anyhow::ensure!(problems == 0, "problems in the script: {problems}");
    Ok(())
}

/// The game's other rooms, with the script of the world that a test starts in.
fn rooms_of(config: &Config, start: &World) -> Result<TestRooms> {
    let (plan, mut rooms) = (config.plan(None)?, TestRooms::default());
    let world = |mut setup: Setup| {
        (setup.script, setup.seed) = (start.script().cloned(), start.seed());
        World::new(setup).map(|world| world.snapshot())
    };
    for zone in plan.zones {
        rooms.zones.push((zone.name, zone.is_instanced, world(zone.setup)?));
    }
    rooms.room = plan.room.map(world).transpose()?;
    Ok(rooms)
}

/// A new world; or a recorded one, which takes the game as it now is by a reload.
fn start_of(test: &Path, config: &Config, args: &args::Test) -> Result<World> {
    let beside = Some(test.with_extension("mordant")).filter(|path| path.exists());
    let Some(path) = args.from.clone().or(beside) else {
        anyhow::ensure!(args.to.is_none(), "--to goes with --from");
        return Ok(config.new_world(DEFAULT_SEED)?);
    };
    let recording = Recording::open(&path)?;
    let mut world = recording.world_at(recording.find(args.to.unwrap_or(Moment::End))?)?;
    if args.names_a_world() {
        bail!(
            "--set, --map and --seed do not go with a recorded world such as {}: it has its own",
            path.display()
        );
    }
    config.game.iter().try_for_each(|game| world.migrate(game))?;
    let script = if config.script == GameScript::Unsaid { None } else { config.load_script()? };
    let Some(script) = script.filter(|script| world.script() != Some(script)) else {
        return Ok(world);
    };
    let input = match world.rules_version() {
        RULES_VERSION => Input::Reload(script),
        _ => Input::Upgrade { rules: RULES_VERSION, script: Some(script) },
    };
    for event in world.tick(&[input]) {
        if let Event::ScriptFailed(error) = event {
            bail!("{error}");
        }
    }
    Ok(world)
}

/// Those in a folder and below it. Each that is left out is named, with the reason.
fn tests_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let skip = |what: &dyn std::fmt::Display| {
        output::complain(printable(&format!("skipped {what}")));
    };
    let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
    let mut tests = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let Ok(entry) = entry.inspect_err(|why| skip(why)) else { continue };
        let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_like_a_test = name.contains(".rhai")
            && name.split(['.', '_', '-', ' ']).any(|word| ["test", "tests"].contains(&word));
        if entry.file_type().is_dir() || !is_like_a_test {
            continue;
        }
        if namesake(path).is_none() {
            skip(&format_args!("{}: a test's name ends in {SUFFIX}", path.display()));
        } else if entry.path().strip_prefix(folder)?.iter().any(is_hidden) {
            skip(&format_args!("{}: it is hidden", path.display()));
        } else {
            tests.push(path.to_owned());
        }
    }
    if tests.is_empty() {
        bail!("there is no file named *{SUFFIX} in {}", folder.display());
    }
    Ok(tests)
}

/// The file of this name beside it, or in the nearest folder above.
fn nearest(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?;
    path.ancestors().skip(1).map(|folder| folder.join(name)).find(|path| path.exists())
}

/// Unless the flags say otherwise, a test is of the game in the nearest `mordant.toml`, or else of
/// the nearest `NAME.rhai` for `NAME.test.rhai`. Gives that settings file too.
fn game_for(test: &Path, args: &args::Test) -> Result<(Config, Option<PathBuf>)> {
    let settings = nearest(&test.with_file_name("mordant.toml"));
    let mut config = args.config(settings.as_deref())?;
    if config.script == GameScript::Unsaid
        && let Some(script) = namesake(test).as_deref().and_then(nearest)
    {
        config.script = GameScript::File(script);
    }
    Ok((config, settings))
}

/// `NAME.rhai` for `NAME.test.rhai`, in any letter case.
fn namesake(test: &Path) -> Option<PathBuf> {
    let name = test.file_name()?.to_str()?;
    let (stem, suffix) = name.split_at_checked(name.len().checked_sub(SUFFIX.len())?)?;
    suffix.eq_ignore_ascii_case(SUFFIX).then(|| test.with_file_name(format!("{stem}.rhai")))
}
