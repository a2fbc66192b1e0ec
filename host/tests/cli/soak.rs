use crate::process::Folder;

#[test]
fn a_seed_gives_one_hash_recorded_or_not_and_another_process_replays_to_it() {
    let folder = Folder::new();
    for protocol in [1, 2] {
        let soak = |more: &str| {
            folder.json(&format!("soak --bots 300 --ticks 120 --protocol {protocol} --json {more}"))
        };
        let report = soak("--seed 5 --record f");
        assert_eq!(report["hash"], soak("--seed 5")["hash"]);
        assert_ne!(report["hash"], soak("--seed 6")["hash"]);
        assert_eq!(
            (&report["views_checked"], &report["view_mismatches"]),
            (&1200.into(), &0.into())
        );
        // Six seconds at 280 ms a step, less the few that are blocked.
        assert!((6000..=6450).contains(&report["moves"].as_u64().unwrap()), "{report}");
        let replayed = folder.json("replay f --json");
        assert_eq!((&replayed["ticks"], &replayed["hash"]), (&120.into(), &report["hash"]));
    }
}

#[test]
fn bots_start_where_the_layout_says() {
    let folder = Folder::new();
    let span = |layout: &str| {
        folder.json(&format!("soak --bots 1500 --ticks 1 --layout {layout} --record f --json"));
        let dump = folder.json("replay f --to 1 --dump");
        let units = dump["units"].as_array().unwrap().iter();
        let places: Vec<_> =
            units.flat_map(|it| [&it["x"], &it["y"]]).map(|it| it.as_u64().unwrap()).collect();
        (*places.iter().min().unwrap(), *places.iter().max().unwrap())
    };
    assert_eq!((span("clustered"), span("spread")), ((78, 178), (0, 255)));
}

#[test]
fn bots_that_do_not_fit_fail_the_soak() {
    let line = "soak --bots 30 --set world.width=5 --set world.height=5";
    Folder::new().refuses(line, "5 of 30 bots are out");
    Folder::new().refuses(line, "give fewer --bots");
}

#[test]
fn bots_over_tcp_agree_with_each_other_and_their_recording_replays() {
    let folder = Folder::new();
    let mut server = folder.serve("");
    let soak = format!("soak --connect {} --bots 40 --ticks 20 --json", server.addr);
    assert!(folder.json(&soak)["moves"].as_u64().unwrap() > 10);
    assert_eq!(folder.json(&format!("{soak} --protocol 2"))["views_checked"], 40);
    let misled = folder.run(&format!("{soak} --set world.view_range=2"));
    assert_eq!(misled.status.code(), Some(1), "a view that is not as expected fails the soak");

    let last_words = server.order("exit", "stopped at tick");
    assert!(last_words.ends_with(folder.json("replay --json")["hash"].as_str().unwrap()));
    folder.refuses("soak --record world.mordant", "a world that has been served");
}

#[test]
fn a_crowd_gets_socket_threads_unless_it_has_one_thread_and_sees_the_same() {
    for threads in [1, 3] {
        let folder = Folder::new();
        let server = folder.serve(&format!("--threads {threads}"));
        let soak =
            format!("soak --connect {} --bots 520 --ticks 10 --protocol 2 --json", server.addr);
        assert_eq!(folder.json(&soak)["views_checked"], 520);
        if let Ok(all) = std::fs::read_dir(format!("/proc/{}/task", server.child.id())) {
            let names = all.flat_map(|it| std::fs::read_to_string(it.unwrap().path().join("comm")));
            let count = names.filter(|name| name.starts_with("sockets-")).count();
            assert_eq!(count, if threads == 1 { 0 } else { 3 });
        }
    }
}

#[test]
fn the_threads_of_a_soak_add_up_to_its_cpu_time() {
    let report = Folder::new().json("soak --bots 300 --ticks 60 --record f --json");
    let threads = report["threads_us"].as_object().unwrap();
    let sum: f64 = threads.values().map(|it| it.as_f64().unwrap()).sum();
    let (mean, serial) = (&report["host_cpu_us"]["mean"], &report["serial_share"]);
    assert!((0.95..1.25).contains(&(sum / mean.as_f64().unwrap())), "{report}");
    assert!(threads.len() > 1 && (0.01..1.0).contains(&serial.as_f64().unwrap()), "{report}");
}

#[test]
fn bots_play_the_skirmish_to_its_end_and_on_with_replicas_in_step() {
    let folder = Folder::new();
    let game = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/skirmish/mordant.toml");
    let report = folder.json(&format!(
        "soak --config {game} --bots 3 --replicas 2 --ticks 9000 --record f --json"
    ));
    assert_eq!(report["matches"][0]["winners"].as_array().unwrap().len(), 1, "{report}");
    assert_eq!((&report["replicas_in_step"], &report["script_errors"]), (&2.into(), &0.into()));
    assert_eq!(folder.json("replay f --json")["hash"], report["hash"]);
}

#[test]
fn a_fault_in_a_replica_fails_the_soak_and_is_saved() {
    let folder = Folder::new();
    let output = folder.run("soak --bots 20 --replicas 2 --ticks 99 --plant-fault 60 --json");
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["replica_mismatches"]), (Some(1), &1.into()));
    assert_eq!(report["replicas_in_step"], 2);
    let saved = std::fs::read(folder.path(report["desyncs"][0]["file"].as_str().unwrap())).unwrap();
    let saved: serde_json::Value = serde_json::from_slice(&saved).unwrap();
    assert_eq!((&saved["tick"], &saved["difference"]["unit"]), (&60.into(), &20.into()));
    assert_eq!(
        [&saved["replica"], &saved["host"]].map(|it| &it["units"][19]["max_hp"]),
        [101, 100]
    );
}
