//! Writing pictures.

use std::fs::File;
use std::io::{BufWriter, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Refuses a place that has a file of another kind.
pub(crate) fn check_replaceable(path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
        let (name, mut start) = (path.display(), Vec::new());
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        file.take(SIGNATURE.len() as u64).read_to_end(&mut start)?;
        ensure!(start == SIGNATURE, "{name} exists and is no PNG, so nothing was written");
    }
    Ok(())
}

/// Writes `0xAARRGGBB` pixels.
pub(crate) fn write_png(file: File, width: u32, pixels: &[u32]) -> Result<()> {
    let mut encoder = png::Encoder::new(BufWriter::new(file), width, pixels.len() as u32 / width);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter(
        pixels.iter().flat_map(|it| it.rotate_left(8).to_be_bytes()),
    ))?;
    Ok(writer.finish()?)
}
