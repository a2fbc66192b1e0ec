//! `art.toml` or a Tiled map, and after a zero byte the image that it names.
#![no_main]

use mordant_host::Config;
use mordant_runtime::art::{Art, Manifest};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(256);
    let (text, image) = bytes.split_at(bytes.iter().position(|it| *it == 0).unwrap_or(0));
    let (mut config, image) = (Config::default(), image.get(1..).unwrap_or_default());
    let image = Some(mordant_fuzz::file("t.png", image));
    match text.first() {
        None => config.sheet = image,
        Some(b'<' | b'{') => config.map = Some(mordant_fuzz::file("map", text)),
        Some(_) => config.art = Some(mordant_fuzz::file("art.toml", text)),
    }
    let art = Art::load(&config);
    let manifest: Manifest = serde_json::from_slice(&art.files[&art.manifest]).unwrap();
    let pictures = manifest.units.values().flatten().chain(manifest.tiles.values());
    assert!(pictures.flat_map(|it| &it.frames).all(|it| art.files.contains_key(&it.file)));
});
