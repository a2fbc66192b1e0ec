//! Maps from the Tiled editor. Its XML and its JSON are read into one `model`, which `load` joins
//! to its tilesets and templates, and `convert` turns into a world's map.

mod budget;
mod convert;
mod drawing;
mod layer_data;
mod load;
mod model;
mod properties;
mod shapes;
mod tmx;
mod walls;
mod xml;

use std::path::Path;

use mordant_sim::Map;

use super::problem::Problem;
use crate::pictures::{Files, MapArt};

pub(super) fn read(path: &Path, text: &str) -> Result<Map, Problem> {
    let mut budget = budget::Budget::default();
    convert::convert(&load::load(path, text, &mut budget)?, &mut budget)
}

pub(super) fn read_art(
    path: &Path,
    text: &str,
    files: &mut Files,
) -> Result<Option<MapArt>, Problem> {
    let mut budget = budget::Budget::default();
    let loaded = load::load(path, text, &mut budget)?;
    loaded.tileset_files.iter().for_each(|it| files.watch(it));
    drawing::draw(&loaded, &mut budget, files)
}
