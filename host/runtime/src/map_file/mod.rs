//! Maps from files. `docs/maps.md` describes them. The top row of a file is north.

mod moving_ai;
mod problem;
mod tiled;

use std::path::Path;

use mordant_sim::Map;

use self::problem::{FILE_BYTES, Problem};
use crate::pictures::{Files, MapArt};
use crate::text_file::read_text;

/// Reads a Tiled map or a Moving AI one, whichever the file holds. An error is one line that
/// names the file and the cause.
pub fn read_map(path: &Path) -> Result<Map, String> {
    let text = read_text(path, FILE_BYTES)?;
    let map = match is_tiled(&text) {
        true => tiled::read(path, &text),
        false => moving_ai::read(&text),
    };
    let map = map.and_then(|map| match map.walkable() {
        0 => Err(Problem::whole("every tile is blocked, so nobody could join")),
        _ => Ok(map),
    });
    map.map_err(|problem| problem.describe(path))
}

/// How a Tiled map looks, if its images are there.
pub(crate) fn read_map_art(path: &Path, files: &mut Files) -> Option<MapArt> {
    files.watch(path);
    let text = files.or_note(read_text(path, FILE_BYTES)).filter(|text| is_tiled(text))?;
    let art = tiled::read_art(path, &text, files).map_err(|problem| problem.describe(path));
    files.or_note(art)?
}

fn is_tiled(text: &str) -> bool {
    text.trim_start().starts_with(['<', '{'])
}
