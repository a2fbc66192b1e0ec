//! `mordant new`

use std::fs;
use std::io::Write;

use anyhow::{Context, Result, bail};

use crate::{args, doc, output};

const FILES: [(&str, &str); 4] = [
    ("mordant.toml", include_str!("starter/mordant.toml")),
    ("main.rhai", include_str!("starter/main.rhai")),
    ("main.test.rhai", include_str!("starter/main.test.rhai")),
    ("garden.map", include_str!("starter/garden.map")),
];

pub(crate) fn run(args: &args::New) -> Result<()> {
    let folder = &args.folder;
    let definitions = doc::definitions();
    let files = FILES.into_iter().chain([("mordant.d.rhai", definitions.as_str())]);
    let files: Vec<_> = files.map(|(name, text)| (folder.join(name), text)).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!("{} exists already, so nothing was written", path.display());
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (path, text) in files {
        let written =
            fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    output::print(format_args!(
        "A small game is in `{}`. In that folder:\n\
         \n  mordant test     runs its tests\
         \n  mordant serve    hosts it, and reloads main.rhai whenever you save\
         \n  mordant-viewer   plays it\
         \n  mordant doc      lists what a script can call",
        folder.display()
    ))
}
