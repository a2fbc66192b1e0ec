//! What an operator types: a console's line, a moment, a code, and the value of a setting.
#![no_main]

use mordant_core::cluster::Prefix;
use mordant_host::{Config, Moment};
use mordant_sim::words;

/// These would look a name up on the network.
const ADDRESSES: [&str; 4] = ["host.listen", "host.websocket", "host.dashboard", "host.api"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    mordant_fuzz::allow_megabytes(4);
    for word in words::split(text).unwrap_or_default() {
        let again = words::split(&words::quote(&word.text)).unwrap();
        assert_eq!(Vec::from_iter(again.into_iter().map(|it| it.text)), [word.text]);
    }
    _ = text.parse::<Moment>();
    if let Some(prefix) = Prefix::of_code(text) {
        assert!(text.trim().to_ascii_uppercase().starts_with(&prefix.to_string()));
    }
    let mut config = Config::default();
    for key in Config::keys().filter(|it| !ADDRESSES.contains(it)) {
        _ = config.set(key, text);
    }
    _ = config.set(&format!("zones.{text}"), text);
});
