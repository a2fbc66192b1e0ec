//! `mordant new`

use std::fs;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use crate::{args, doc, new_crate, output};

const SAMPLES: &str = "coins, bombs, dungeon, field, manor and skirmish";

/// The built-in game has no settings of its own.
const FIELD: [(&str, &str); 3] = [
    ("field/main.rhai", mordant_games::DEFAULT_GAME),
    ("field/main.test.rhai", mordant_games::DEFAULT_TESTS),
    (
        "field/mordant.toml",
        "[game]\nscript = \"main.rhai\"\n\n[host]\nwebsocket = \"127.0.0.1:8083\"\n",
    ),
];

/// The names and contents of a sample's files.
fn sample(name: &str) -> Result<Vec<(&'static str, &'static [u8])>> {
    let texts = mordant_games::FILES.iter().chain(&FIELD).map(|it| (it.0, it.1.as_bytes()));
    let folder = name.trim().to_ascii_lowercase() + "/";
    let all = texts.chain(mordant_games::ART.iter().copied());
    let files: Vec<_> = all.filter_map(|it| Some((it.0.strip_prefix(&folder)?, it.1))).collect();
    ensure!(!files.is_empty(), "there is no sample {name:?}: there are {SAMPLES}");
    Ok(files)
}

const NEXT_STEPS: &str = "\
    \n  mordant test     runs its tests\
    \n  mordant serve    hosts it, gives its link, and reloads the script whenever you save\
    \n  mordant-viewer   plays it in a window\
    \n  mordant doc      lists what a script can call";

pub(crate) fn run(args: &args::New) -> Result<()> {
    let folder = &args.folder;
    ensure!(!args.rust || args.from.is_none(), "--rust has one sample, so it takes no --from");
    ensure!(args.rust || args.source.is_none(), "--source is for --rust");
    let (files, next_steps) = if args.rust {
        (new_crate::files(folder, args.source.as_deref())?, new_crate::NEXT_STEPS)
    } else {
        let files = sample(args.from.as_deref().unwrap_or("coins"))?.into_iter();
        let definitions = ("mordant.d.rhai", doc::definitions().into_bytes());
        (files.map(|it| (it.0, it.1.to_vec())).chain([definitions]).collect(), NEXT_STEPS)
    };
    let files: Vec<_> = files.into_iter().map(|(name, text)| (folder.join(name), text)).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!("{} exists already, so nothing was written", path.display());
    }
    for (path, text) in files {
        let folder = path.parent().unwrap_or(folder);
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let written = fs::File::create_new(&path).and_then(|mut file| file.write_all(&text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    output::print(format_args!(
        "The game is in `{}`. In that folder:\n{next_steps}",
        folder.display()
    ))
}
