//! `game.sheet`: a PNG of square cells, with a column for each kind. The top row has the tiles, and
//! the next four the units, facing north, east, south and west. A clear cell says nothing.

use std::io::Cursor;
use std::path::Path;

use crate::pictures::{Files, Manifest, Picture};

const ROWS: u32 = 5;
const CELL_PIXELS: u32 = 256;

pub(super) fn read(path: &Path, files: &mut Files, manifest: &mut Manifest) -> Option<()> {
    let image = files.image(path)?;
    let (width, height, side) = (image.width, image.height, image.height / ROWS);
    let is_grid = height.is_multiple_of(ROWS) && side <= CELL_PIXELS && width.is_multiple_of(side);
    let alphas = match is_grid {
        true => alphas(&files.by_name[&image.file]).map_err(|why| why.to_string()),
        false => Err(format!(
            "it is {width} × {height} pixels, and must be {ROWS} rows of square cells, each of at most {CELL_PIXELS}"
        )),
    };
    let problem = |why| format!("cannot use the sheet {}: {why}", path.display());
    let alphas = files.or_note(alphas.map_err(problem))?;
    for (kind, x) in (0..=u16::MAX).zip((0..width).step_by(side as usize)) {
        let cell = |row: u32| {
            let line = |y: u32| &alphas[(y * width + x) as usize..][..side as usize];
            (row * side..(row + 1) * side).flat_map(line).find(|alpha| **alpha > 0)?;
            let frames = vec![image.frame([x.into(), (row * side).into()], [side; 2], 0)?];
            Some(Picture { frames, width: 1.0, height: 1.0, tint: row > 0, ..Picture::default() })
        };
        manifest.tiles.extend(cell(0).map(|it| (kind, it)));
        if let Some(any) = [3, 1, 2, 4].into_iter().find_map(cell) {
            manifest.units.insert(kind, [1, 2, 3, 4].map(|row| cell(row).unwrap_or(any.clone())));
        }
    }
    Some(())
}

fn alphas(file: &[u8]) -> Result<Vec<u8>, png::DecodingError> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info()?;
    let mut bytes = vec![0; reader.output_buffer_size().ok_or(png::DecodingError::LimitsExceeded)?];
    let samples = reader.next_frame(&mut bytes)?.color_type.samples();
    Ok(bytes.chunks(samples).map(|pixel| pixel[samples - 1]).collect())
}
