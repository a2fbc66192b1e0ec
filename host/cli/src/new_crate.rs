//! The Cargo project of `mordant new --rust`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub(crate) const NEXT_STEPS: &str = "\
    \n  cargo test                      runs its tests\
    \n  cargo run --release -- serve    hosts it, and gives its link\
    \n  cargo run --release -- --help   lists the other commands\
    \n  mordant-viewer                  plays it in a window";

/// Its library is always `game`, so that any name will do for the package.
const MANIFEST: &str = r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
default-run = "{name}"

[lib]
name = "game"

# cargo run --release --features viewer --bin viewer -- --replay world.mordant
[[bin]]
name = "viewer"
required-features = ["viewer"]

[features]
viewer = ["dep:mordant-viewer"]

[dependencies]
fixed = { version = "1", features = ["serde"] }
mordant-host = { {host} }
mordant-sim = { {sim} }
mordant-viewer = { {viewer}, optional = true }
serde = { version = "1", features = ["derive"] }

# A whole world is too slow with no optimisation at all.
[profile.dev]
opt-level = 1

# It is no part of any project in a folder above.
[workspace]
"#;

/// Names that Cargo has a use for, or this project.
const TAKEN: [&str; 7] = ["build", "deps", "examples", "incremental", "serde", "test", "viewer"];

/// The names and contents of its files.
pub(crate) fn files(folder: &Path, source: Option<&str>) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut manifest = MANIFEST.replace("{name}", &package_name(folder));
    let url = source.filter(|it| it.contains("://"));
    let checkout = url.is_none().then(|| checkout(source)).transpose()?;
    for part in ["host", "sim", "viewer"] {
        let path = checkout.as_ref().map(|it| it.join(part));
        let place =
            url.or(path.as_deref().and_then(Path::to_str)).context("its path is not UTF-8")?;
        // A text in JSON is one in TOML too.
        let (key, place) = (if url.is_some() { "git" } else { "path" }, serde_json::json!(place));
        manifest = manifest.replace(&format!("{{{part}}}"), &format!("{key} = {place}"));
    }
    let sample = mordant_games::WILDFIRE.iter().map(|(name, bytes)| {
        let renamed = str::from_utf8(bytes).map(|it| it.replace("wildfire::", "game::"));
        (name.trim_start_matches("wildfire/"), renamed.map_or(bytes.to_vec(), String::into_bytes))
    });
    // With it, the project has the versions that Mordant is tested with.
    let lock = checkout.and_then(|it| Some(("Cargo.lock", fs::read(it.join("Cargo.lock")).ok()?)));
    let own =
        [("Cargo.toml", manifest.into_bytes()), (".gitignore", "/target\n*.mordant\n".into())];
    Ok(sample.chain(own).chain(lock).collect())
}

fn checkout(given: Option<&str>) -> Result<PathBuf> {
    let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    let folder = given.map(Path::new).or(built_from).unwrap_or(Path::new("."));
    ensure!(
        folder.join("sim/Cargo.toml").is_file(),
        "{} is no checkout of Mordant: give --source one, or its git URL",
        folder.display()
    );
    Ok(std::path::absolute(folder)?)
}

/// As near to the folder's as Cargo allows.
fn package_name(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = name.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let name = Vec::from_iter(words.filter(|it| !it.is_empty())).join("-");
    let is_free = !TAKEN.contains(&&*name) && !name.starts_with("mordant");
    if is_free && name.starts_with(char::is_alphabetic) { name } else { "my-game".into() }
}
