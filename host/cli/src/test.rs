//! `mordant test`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use mordant_runtime::{Config, GameScript, ScriptFiles};
use mordant_sim::{Event, Input, TestOutcome, World, printable};
use mordant_store::{Moment, Recording};
use mordant_testkit::DEFAULT_SEED;

use crate::{args, logging, report};

const SUFFIX: &str = ".test.rhai";

pub(crate) fn run(args: &args::Test) -> Result<()> {
    logging::start(std::io::stderr);
    let here = [PathBuf::from(".")];
    let mut files = Vec::new();
    for path in if args.files.is_empty() { &here[..] } else { &args.files } {
        files.extend(if path.is_dir() { tests_in(path)? } else { vec![path.clone()] });
    }
    let (mut passed, mut failed) = (0, 0);
    for path in &files {
        let start = start_of(path, args)?.snapshot();
        let source = ScriptFiles::read(path);
        let outcomes =
            source.source()?.run_as_tests(&start).map_err(|error| source.locate(error))?;
        for TestOutcome { name, failure, printed, .. } in outcomes {
            printed.iter().for_each(|line| report::complain(printable(line)));
            let verdict = if failure.is_none() { "ok    " } else { "FAILED" };
            report::print(format_args!("{verdict} {}: {name}", path.display()))?;
            failure.iter().for_each(|error| report::complain(format_args!("       {error}")));
            *(if failure.is_none() { &mut passed } else { &mut failed }) += 1;
        }
    }
    report::print(format_args!("{passed} passed, {failed} failed"))?;
    if failed > 0 {
        bail!("{failed} of {} tests failed", passed + failed);
    }
    Ok(())
}

/// A new world; or a recorded one, which takes the game as it now is by a reload.
fn start_of(test: &Path, args: &args::Test) -> Result<World> {
    let config = game_for(test, args)?;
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
    let script = if config.script == GameScript::Unsaid { None } else { config.load_script()? };
    if let Some(script) = script.filter(|script| world.script() != Some(script)) {
        for event in world.tick(&[Input::Reload(script)]) {
            if let Event::ScriptFailed(error) = event {
                bail!("{error}");
            }
        }
    }
    Ok(world)
}

fn tests_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths: Vec<_> = entries.filter_map(|entry| Some(entry.ok()?.path())).collect();
    paths.retain(|path| namesake(path).is_some());
    if paths.is_empty() {
        bail!("there is no file named *{SUFFIX} in {}", folder.display());
    }
    paths.sort();
    Ok(paths.into_iter().map(|path| path.strip_prefix(".").unwrap_or(&path).to_owned()).collect())
}

/// Unless the flags say otherwise, a test is of the game that it lies beside: the one in that
/// folder's `mordant.toml`, or else `NAME.rhai` for `NAME.test.rhai`.
fn game_for(test: &Path, args: &args::Test) -> Result<Config> {
    let beside = test.with_file_name("mordant.toml");
    let mut config = args.config(Some(beside.as_path()).filter(|path| path.exists()))?;
    if let Some(script) =
        namesake(test).filter(|path| config.script == GameScript::Unsaid && path.exists())
    {
        config.script = GameScript::File(script);
    }
    Ok(config)
}

/// `NAME.rhai` for `NAME.test.rhai`, in any letter case.
fn namesake(test: &Path) -> Option<PathBuf> {
    let name = test.file_name()?.to_str()?;
    let (stem, suffix) = name.split_at_checked(name.len().checked_sub(SUFFIX.len())?)?;
    suffix.eq_ignore_ascii_case(SUFFIX).then(|| test.with_file_name(format!("{stem}.rhai")))
}
