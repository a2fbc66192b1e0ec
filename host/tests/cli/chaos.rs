use crate::process::Folder;

#[test]
fn a_fixed_set_of_seeds_passes_and_has_every_fault_and_every_game() {
    let report = Folder::new().json("chaos --seed 1 --runs 40 --seconds 30 --json");
    assert_eq!((&report["runs"], &report["failures"]), (&40.into(), &0.into()));
    assert!(
        report["simulated_s"].as_u64() > Some(1200)
            && report["views_checked"].as_u64() > Some(1000)
    );
    assert_eq!(report["games"].as_object().unwrap().len(), 8);
    assert!(report["transfers"].as_u64() > Some(100));
    for (fault, count) in report["faults"].as_object().unwrap() {
        assert_ne!(count, 0, "{fault}");
    }
}

/// A cut brings back a name that has no token, and a parked departure runs in a lobby.
#[test]
fn rare_turns_of_events_are_no_failures() {
    for seed in [5053, 6620, 9388, 9903] {
        Folder::new().succeeds(&format!("chaos --seconds 15 --seed {seed}"));
    }
}

#[test]
fn a_seed_gives_the_same_runs_on_any_number_of_threads() {
    let digest = |flags: &str| {
        Folder::new().json(&format!("chaos --runs 4 --seconds 10 --json {flags}"))["digest"].clone()
    };
    assert_eq!(digest("--jobs 1"), digest("--jobs 3"));
    assert_ne!(digest("--jobs 1"), digest("--seed 2"));
}

#[test]
fn a_games_own_check_fails_a_run_which_its_command_repeats_and_its_file_shows() {
    let folder = Folder::new();
    folder.write(
        "leak.rhai",
        r#"fn on_interact(unit, x, y) { set_world_data("gold", 1); }
           fn on_check() { if world_data("gold") != () { throw "gold from nowhere"; } }"#,
    );
    let secrets = "--set host.password=x --set=Host.Api_Key=y --set auth.secret=z";
    let output =
        folder.run(&format!("chaos --script leak.rhai --runs=2 --seed 7 --json {secrets}"));
    assert_eq!(output.status.code(), Some(1));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let failure = &report["failed"][0];
    let what = failure["what"].as_str().unwrap();
    assert!(what.contains("leak.rhai:2") && what.ends_with("gold from nowhere"), "{what}");
    assert_eq!(failure["command"], "mordant chaos --script leak.rhai --seed 7");
    let again = folder.run("chaos --script leak.rhai --seed 7");
    assert!(String::from_utf8(again.stdout).unwrap().contains(what));
    assert_eq!(folder.json("replay chaos-7.mordant --dump")["data"][0]["key"], "gold");
    folder.write("chaos-7.mordant", "my notes");
    let kept = folder.run("chaos --script leak.rhai --seed 7");
    assert!(String::from_utf8(kept.stderr).unwrap().contains("cannot write chaos-7.mordant"));
    folder.refuses("chaos --script missing.rhai", "cannot read missing.rhai");
}

#[test]
fn hooks_that_throw_or_are_misspelt_are_told_of() {
    let folder = Folder::new();
    folder.write("game.rhai", "fn on_player_joined(player) { throw 7; }\nfn on_chek() {}");
    let output = folder.run("chaos --script game.rhai --seed 3 --seconds 5 --json");
    assert!(String::from_utf8_lossy(&output.stderr).contains("on_check"));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["script_errors"].as_u64() > Some(0));
    assert!(report["first_script_error"][1].as_str().unwrap().contains("game.rhai:1"));
}

#[test]
fn a_hook_that_fails_other_than_by_its_own_throw_fails_the_run() {
    let folder = Folder::new();
    folder.write("game.rhai", "fn on_player_joined(player) { hp_of(-1); }");
    let output = folder.run("chaos --script game.rhai --seed 3 --seconds 5");
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(
        report.contains("a hook failed: game.rhai:1:31: in on_player_joined: there is no unit -1"),
        "{report}"
    );
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_transfer_that_is_stored_twice_is_found() {
    let folder = Folder::new();
    folder.write("game.rhai", r#"fn on_transfer_failed(player, room, why) {} fn on_interact(unit, x, y) { if room_name() == "a" { transfer(owner_of(unit), "b"); } }"#);
    folder.write("mordant.toml", "game.script = 'game.rhai'\n[zones.a]\n[zones.b]");
    folder.succeeds("chaos --seed 1 --runs 2 --seconds 10");
    let output = folder.run("chaos --seed 1 --runs 2 --seconds 10 --plant-fault");
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains("exists twice"), "{report}");
}
