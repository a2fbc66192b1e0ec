//! The files that `load_data` reads. One that is taken means the same however it is saved.
#![no_main]

use mordant_sim::{Script, Setup, World};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(128);
    let Some((&kind, rest)) = bytes.split_first() else { return };
    let Ok(text) = str::from_utf8(rest) else { return };
    let ending = ["csv", "tsv", "json", "toml"][usize::from(kind & 3)];
    let column = if kind & 4 == 0 { "" } else { ", \"name\"" };
    let main = format!("const IT = load_data(\"a.{ending}\"{column});");
    let load = |text: &str| {
        let read = |name: &str| Ok(if name == "main.rhai" { &*main } else { text }.to_owned());
        let mut setup = Setup::default();
        (setup.settings.width, setup.settings.height) = (12, 12);
        setup.script = Some(Script::read("main.rhai", read).ok()?);
        World::new(setup).ok()?.evaluate("IT").unwrap().ok()
    };
    let value = load(text);
    if !text.contains('\r') {
        assert_eq!(load(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), value);
    }
});
