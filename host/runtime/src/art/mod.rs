//! A game's art, and its own page if it has one. None of it is hashed or recorded: `docs/art.md`.

mod art_file;
mod grid_sheet;
mod own_page;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::own_page::media_type;
use crate::config::Config;
use crate::map_file::read_map_art;
use crate::pictures::Files;
pub use crate::pictures::{Frame, Layer, Manifest, MapArt, Picture, expand};

/// All the files that a game names, as they were when it was loaded.
#[derive(Debug, Default)]
pub struct Art {
    /// The name of the file that holds its [`Manifest`].
    pub manifest: String,
    /// By their names, which follow from their content.
    pub files: BTreeMap<String, Arc<[u8]>>,
    /// The files of `game.page`, by their paths in it.
    pub page: BTreeMap<String, Arc<[u8]>>,
    /// What is wrong, and so has been left out.
    pub problems: Vec<String>,
    sources: Files,
    /// Those of the sources that are maps.
    maps: Vec<PathBuf>,
}

impl Art {
    /// Reads `game.sheet`, `game.art`, `game.page` and the tilesets of each map.
    pub fn load(config: &Config) -> Self {
        let (mut files, mut manifest) = (Files::default(), Manifest::default());
        if let Some(path) = &config.sheet {
            grid_sheet::read(path, &mut files, &mut manifest);
        }
        if let Some(path) = &config.art {
            art_file::read(path, &mut files, &mut manifest);
        }
        let mut maps = BTreeMap::new();
        let mut map = |path: Option<&Path>| {
            let art = maps.entry(path?.to_owned()).or_insert_with_key(|path| {
                files.watch(path);
                let json = serde_json::to_vec(&read_map_art(path, &mut files)?).ok()?;
                let fits = files.count(json.len());
                files
                    .or_note(fits.map_err(|why| format!("the art of {}: {why}", path.display())))?;
                Some(files.add(json, "json"))
            });
            art.clone()
        };
        manifest.map = map(config.map.as_deref());
        manifest.zones = config.zone_maps().map(|(zone, it)| (zone.into(), map(it))).collect();
        let page = config.page.as_ref().map(|folder| own_page::read(folder, config, &mut files));
        let json = serde_json::to_vec(&manifest).expect("a manifest is plain data");
        Self {
            manifest: files.add(json, "json"),
            page: page.and_then(|it| files.or_note(it)).unwrap_or_default(),
            files: std::mem::take(&mut files.by_name),
            problems: std::mem::take(&mut files.problems),
            sources: files,
            maps: maps.into_keys().collect(),
        }
    }

    /// Whether no file that it was made from has been saved since.
    pub fn is_current(&self) -> bool {
        self.sources.are_current()
    }

    /// The maps that have been saved since.
    pub fn edited_maps(&self) -> impl Iterator<Item = &Path> {
        self.maps.iter().map(PathBuf::as_path).filter(|it| !self.sources.is_current(it))
    }
}
