//! The flags, settings, console commands, routes, metrics and JSON keys of the first release are
//! all still there. `surface.txt` is what this test found in that release's binary, with
//! `RELEASED_BINARY=PATH cargo test --test released`.

#![cfg(unix)]

mod survey;

use std::collections::BTreeSet;
use std::fs;

#[test]
fn all_that_was_released_is_there_or_has_its_step_in_the_changelog() {
    if let Some(binary) = std::env::var_os("RELEASED_BINARY") {
        let lines: String = survey::of(binary).into_iter().map(|line| line + "\n").collect();
        return fs::write("tests/released/surface.txt", lines).unwrap();
    }
    let breaks = fs::read_to_string("../.ci/breaks").unwrap();
    let breaks = breaks.lines().filter(|it| !it.starts_with('#'));
    let mut excused = BTreeSet::new();
    for (words, line) in breaks.filter_map(|it| it.split_once(" <- ")) {
        let changelog = fs::read_to_string("../CHANGELOG.md").unwrap();
        assert!(changelog.contains(words), "CHANGELOG.md has no step with: {words}");
        excused.insert(line);
    }
    let found = survey::of(env!("CARGO_BIN_EXE_mordant").into());
    // A key that was null may now have any type.
    let is_there =
        |line: &str| found.iter().any(|it| format!("{it} ").starts_with(&format!("{line} ")));
    let released = include_str!("surface.txt").lines();
    let lost: Vec<_> = released.filter(|it| !is_there(it) && !excused.contains(it)).collect();
    assert!(lost.is_empty(), "these were released, and are gone:\n{}", lost.join("\n"));
}
