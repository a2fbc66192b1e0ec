//! The binary, with no display.

use std::process::Command;

/// Gives what it said if it failed, and else the picture's bytes.
fn shoot(flags: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_mordant-viewer"));
    viewer.args(flags.split(' ')).arg("--screenshot").arg(folder.path().join("s.png"));
    let output =
        viewer.env_remove("DISPLAY").current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(std::fs::read(folder.path().join("s.png")).unwrap()),
        code => Err(format!("{code:?} {}", String::from_utf8_lossy(&output.stderr))),
    }
}

#[test]
fn a_moment_of_a_replay_always_gives_the_same_picture() {
    let at = |tick: &str| {
        shoot(&format!("--replay ../host/tests/recordings/dungeon.mordant --to {tick}"))
    };
    assert!(at("90").unwrap() == at("90").unwrap() && at("90").unwrap() != at("91").unwrap());
    assert!(at("9999").unwrap_err().contains("and not tick 9999"));
}

#[test]
fn a_local_game_is_pictured_at_any_size_and_a_refusal_is_an_error() {
    for (size, bytes) in [("64x64", [0, 64, 0, 64]), ("300x2000", [1, 44, 7, 208])] {
        let png = shoot(&format!("--local --bots 5 --size {size} --frames 3")).unwrap();
        assert_eq!([png[18], png[19], png[22], png[23]], bytes);
    }
    let refused = shoot(&format!("--local --name {}", "x".repeat(33))).unwrap_err();
    assert!(
        refused.starts_with("Some(1)") && refused.contains("at most 32 characters"),
        "{refused}"
    );
    assert!(shoot("--bots 3").unwrap_err().contains("go with --local"));
}
