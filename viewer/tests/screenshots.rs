//! The binary, with no display.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;

const DUNGEON: &str = "../host/tests/recordings/dungeon.mordant";
const GOLDEN: &str = "tests/golden/dungeon.png";

/// Gives what it said if it failed, and else the picture's bytes.
fn shoot_to(out: &Path, flags: &str) -> Result<Vec<u8>, String> {
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_mordant-viewer"));
    viewer.args(flags.split(' ')).arg("--screenshot").arg(out);
    let output =
        viewer.env_remove("DISPLAY").current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(fs::read(out).unwrap()),
        code => Err(format!("{code:?} {}", String::from_utf8_lossy(&output.stderr))),
    }
}

fn shoot(flags: &str) -> Result<Vec<u8>, String> {
    shoot_to(&tempfile::tempdir().unwrap().path().join("s.png"), flags)
}

fn pixels(png: &[u8]) -> Vec<u8> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_moment_of_a_replay_gives_the_golden_picture() {
    let flags = |tick: u64| format!("--replay {DUNGEON} --to {tick} --size 800x860");
    let golden = pixels(&fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(GOLDEN)).unwrap());
    assert!(
        pixels(&shoot(&flags(90)).unwrap()) == golden,
        "if the picture is meant to change, run this in viewer/ and look at the result: \
         cargo run -- {} --screenshot {GOLDEN}",
        flags(90)
    );
    assert!(pixels(&shoot(&flags(91)).unwrap()) != golden);
    assert!(shoot(&flags(9999)).unwrap_err().contains("and not tick 9999"));
}

#[test]
fn a_screenshot_replaces_another_and_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    let [world, sheet, shot] = ["world", "sheet", "shot"].map(|name| folder.path().join(name));
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (path, source, flags) in [
        (&world, DUNGEON, format!("--replay {}", world.display())),
        (&sheet, GOLDEN, format!("--replay {DUNGEON} --sheet {}", sheet.display())),
    ] {
        let bytes = fs::read(home.join(source)).unwrap();
        fs::write(path, &bytes).unwrap();
        assert!(shoot_to(path, &flags).unwrap_err().contains("so nothing was written"));
        assert!(fs::read(path).unwrap() == bytes);
    }
    let [first, second] =
        [1, 90].map(|tick| shoot_to(&shot, &format!("--replay {DUNGEON} --to {tick}")).unwrap());
    assert!(first != second);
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
