//! The file in which a replica's desync is kept.

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use mordant_client::Desync;

/// Writes a desync as JSON to a new file in `folder`, which its owner alone can read.
pub fn save_desync(desync: &Desync, folder: &Path) -> io::Result<PathBuf> {
    let prefix = format!("desync-{}-", desync.tick);
    let file = tempfile::Builder::new().prefix(&prefix).suffix(".json").tempfile_in(folder)?;
    let mut writer = BufWriter::new(file);
    serde_json::to_writer(&mut writer, desync)?;
    Ok(writer.into_inner()?.keep()?.1)
}
