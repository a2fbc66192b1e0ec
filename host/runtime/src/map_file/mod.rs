//! Maps from files. `docs/maps.md` describes them. The top row of a file is north.

mod moving_ai;
mod tiled;

use std::path::Path;

use mordant_sim::{Map, limits};

use crate::text_file::read_text;

/// The largest map, with a few layers as CSV.
const FILE_BYTES: u64 = 256 << 20;

/// Reads a Tiled map or a Moving AI one, whichever the file holds. An error is one line that
/// names the file and the cause.
pub fn read_map(path: &Path) -> Result<Map, String> {
    let text = read_text(path, FILE_BYTES)?;
    let map = match text.trim_start().chars().next() {
        Some('<') => tiled::read(path),
        Some('{') => Err(Problem::whole(
            "Tiled's JSON cannot be read: open the map in Tiled, and save or export it as TMX (.tmx)",
        )),
        _ => moving_ai::read(&text),
    };
    let map = map.and_then(|map| match map.walkable() {
        0 => Err(Problem::whole("every tile is blocked, so nobody could join")),
        _ => Ok(map),
    });
    map.map_err(|Problem { line, why }| match line {
        Some(line) => format!("{}:{line}: {why}", path.display()),
        None => format!("{}: {why}", path.display()),
    })
}

struct Problem {
    line: Option<usize>,
    why: String,
}

impl Problem {
    fn whole(why: impl ToString) -> Self {
        Self { line: None, why: why.to_string() }
    }

    fn at(line: usize, why: impl ToString) -> Self {
        Self { line: Some(line), why: why.to_string() }
    }
}

fn blank_map(width: u64, height: u64) -> Result<Map, Problem> {
    let map =
        u16::try_from(width).ok().zip(u16::try_from(height).ok()).and_then(|(w, h)| Map::new(w, h));
    map.ok_or_else(|| {
        let most = limits::MAP_SIDE;
        Problem::whole(format!("it is {width} × {height} tiles, and a side is from 1 to {most}"))
    })
}
