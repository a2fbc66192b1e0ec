//! `game.page`: a folder with a page of the game's own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use crate::config::{Config, GameScript};
use crate::pictures::Files;

/// What a file is served as. One that has no such type is not served.
pub fn media_type(name: &str) -> Option<&'static str> {
    Some(match &*name.rsplit_once('.')?.1.to_ascii_lowercase() {
        "html" => "text/html; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "json" | "map" | "webmanifest" => "application/json",
        "wasm" => "application/wasm",
        "bin" | "data" | "pck" => "application/octet-stream",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "ico" => "image/x-icon",
        "woff2" => "font/woff2",
        "ttf" => "font/ttf",
        "wav" => "audio/wav",
        "mp3" => "audio/mpeg",
        "ogg" => "audio/ogg",
        "m4a" => "audio/mp4",
        _ => return None,
    })
}

/// Hidden files and links are passed over.
pub(super) fn read(
    folder: &Path,
    config: &Config,
    files: &mut Files,
) -> Result<BTreeMap<String, Arc<[u8]>>, String> {
    let problem = |why: &dyn std::fmt::Display| format!("game.page, {}: {why}", folder.display());
    files.watch(folder);
    let whole = folder.canonicalize().map_err(|why| problem(&why))?;
    let script = if let GameScript::File(path) = &config.script { Some(path) } else { None };
    let mut secrets = script.into_iter().chain(&config.map);
    if secrets.any(|it| it.canonicalize().is_ok_and(|it| it.starts_with(&whole))) {
        return Err(problem(
            &"it holds the script or the map, so give the page a folder of its own",
        ));
    } else if !folder.join("index.html").is_file() {
        return Err(problem(&"it has no index.html"));
    }
    let is_shown = |it: &DirEntry| {
        let name = it.file_name().to_string_lossy();
        it.depth() == 0 || !name.starts_with('.') && name != "node_modules"
    };
    let mut page = BTreeMap::new();
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|why| problem(&why))?;
        let parts = entry.path().strip_prefix(folder).unwrap_or(entry.path()).iter();
        let name = Vec::from_iter(parts.map(|it| it.to_string_lossy())).join("/");
        if entry.file_type().is_dir() {
            files.watch(entry.path());
        } else if entry.file_type().is_file() && media_type(&name).is_some() {
            page.insert(name, files.read(entry.path())?.into());
        }
    }
    Ok(page)
}
