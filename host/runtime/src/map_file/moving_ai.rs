//! The grid format of the Moving AI benchmarks, which is also the one to type by hand.

use mordant_sim::{Map, Pos, Tile};

use super::problem::{Problem, blank_map};

fn tile_of(mark: char) -> Option<Tile> {
    Some(match mark.to_ascii_uppercase() {
        '.' | 'G' => Tile::FLOOR,
        '@' | 'O' | '#' => Tile::WALL,
        'T' => Tile::new(2, true, 0),
        'W' => Tile::new(3, true, 0),
        'S' => Tile::new(4, false, 0),
        _ => return None,
    })
}

pub(super) fn read(text: &str) -> Result<Map, Problem> {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty()).peekable();
    let (mut width, mut height) = (None, None);
    while let Some((number, line)) = lines.peek() {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let size = || {
            let bad = |_| {
                Problem::at(*number, format!("{word} takes a whole number, not {:?}", rest.trim()))
            };
            rest.trim().parse::<usize>().map(Some).map_err(bad)
        };
        match word.to_ascii_lowercase().as_str() {
            "width" => width = size()?,
            "height" => height = size()?,
            "type" | "map" => {}
            _ => break,
        }
        lines.next();
    }

    let rows: Vec<_> = lines.collect();
    let (_, first) = rows.first().ok_or_else(|| Problem::whole("it has no rows of tiles"))?;
    let width = width.unwrap_or(first.chars().count());
    let mut map = blank_map(width as u64, rows.len() as u64)?;
    for (&(number, row), y) in rows.iter().zip((0..rows.len() as u16).rev()) {
        for (x, mark) in row.chars().enumerate().take(width) {
            let why = || {
                format!(
                    "{mark:?} in column {} is no tile: . G S are open, and @ # O T W are blocked",
                    x + 1
                )
            };
            map.set(
                Pos::new(x as u16, y),
                tile_of(mark).ok_or_else(|| Problem::at(number, why()))?,
            );
            if mark.eq_ignore_ascii_case(&'W') {
                map.set_opaque(Pos::new(x as u16, y), Some(false));
            }
        }
        let length = row.chars().count();
        if length != width {
            return Err(Problem::at(
                number,
                format!("this row has {length} tiles, and the width is {width}"),
            ));
        }
    }
    match height {
        Some(height) if height != rows.len() => {
            Err(Problem::whole(format!("its height is {height}, and it has {} rows", rows.len())))
        }
        _ => Ok(map),
    }
}
