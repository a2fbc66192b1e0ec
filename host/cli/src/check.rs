//! `mordant check`

use anyhow::{Result, bail};
use mordant_runtime::art::Art;

use crate::{args, logging, output};

pub(crate) fn run(args: &args::Check) -> Result<()> {
    logging::start(std::io::stderr);
    let config = args.config(None)?;
    config.identities()?;
    config.auth()?;
    let (map, problems) = config.check_game()?;
    let (width, height, walkable) = (map.bounds().width(), map.bounds().height(), map.walkable());
    let (spawn, places) = (map.spawn().unwrap_or_default(), map.places().len());
    let problems: Vec<_> = problems.iter().map(ToString::to_string).collect();
    let art = Art::load(&config).problems;
    if args.json {
        output::print(serde_json::json!({
            "width": width, "height": height, "walkable": walkable,
            "spawn": [spawn.x, spawn.y], "places": places, "problems": problems,
            "art_problems": art,
        }))?;
    } else {
        output::print(format_args!(
            "map: {width} × {height}, {walkable} walkable, spawn ({}, {}), named places: {places}",
            spawn.x, spawn.y
        ))?;
    }
    problems.iter().for_each(output::complain);
    art.iter().for_each(|it| output::complain(format_args!("warning: left out of the art: {it}")));
    match problems.len() {
        0 if args.json => Ok(()),
        0 if !art.is_empty() => output::print("no problems in the script"),
        0 => output::print("no problems"),
        count => bail!("problems in the script: {count}"),
    }
}
