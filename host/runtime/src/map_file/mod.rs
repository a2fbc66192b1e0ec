//! Maps from files. `docs/maps.md` describes them. The top row of a file is north.

mod moving_ai;
mod problem;
mod tiled;

use std::path::Path;

use mordant_sim::Map;

use self::problem::{FILE_BYTES, Problem};
use crate::text_file::read_text;

/// Reads a Tiled map or a Moving AI one, whichever the file holds. An error is one line that
/// names the file and the cause.
pub fn read_map(path: &Path) -> Result<Map, String> {
    let text = read_text(path, FILE_BYTES)?;
    let map = match text.trim_start().starts_with(['<', '{']) {
        true => tiled::read(path, &text),
        false => moving_ai::read(&text),
    };
    let map = map.and_then(|map| match map.walkable() {
        0 => Err(Problem::whole("every tile is blocked, so nobody could join")),
        _ => Ok(map),
    });
    map.map_err(|problem| problem.describe(path))
}
