use std::fs;
use std::path::{Path, PathBuf};

use mordant_core::{HostTick, Output, Peer};
use mordant_host::*;
use mordant_protocol::TickRecord;
use mordant_protocol::{Arrival, ConnId};
use mordant_sim::{Input, PlayerId, Tick, World};
use tempfile::TempDir;

use crate::rig::*;

fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a world.mordant");
    (folder, path)
}

fn recorded_core() -> Core {
    Core::new(
        config(&[]).new_world(1).unwrap(),
        Opening::default(),
        Limits::default(),
        true,
        [0; 32],
    )
}

fn opcodes_out(core: &mut Core) -> Vec<u8> {
    let mut opcodes = Vec::new();
    core.poll_output(|_, output| {
        if let Output::Send(frames) = output {
            opcodes.push(frames[4]);
        }
    });
    opcodes
}

#[test]
fn frames_wait_for_their_commit_and_refusals_and_pings_do_not() {
    let mut core = recorded_core();
    let door = core.open_door(Door::default());
    for (conn, first) in [(1, &b"\x00\x00\x01DYEW"[..]), (2, b"\x07")] {
        core.handle(0, Peer { door, conn: ConnId(conn) }, Arrival::Opened(None));
        core.handle(0, Peer { door, conn: ConnId(conn) }, Arrival::Frame(first));
    }
    core.tick(0);
    assert_eq!(opcodes_out(&mut core), [0xF1]);
    core.handle(50, Peer { door, conn: ConnId(1) }, Arrival::Frame(&[0x02, 9]));
    core.tick(10_000);
    assert_eq!(opcodes_out(&mut core), [0xF8]);

    assert_eq!(core.poll_commit().unwrap().first.last, Tick(2));
    core.committed(HostTick(1));
    assert_eq!(opcodes_out(&mut core), [0xF0]);
    core.committed(HostTick(2));
    assert_eq!(opcodes_out(&mut core), [0x12]);
}

#[test]
fn quiet_ticks_are_stored_together_and_a_dead_disk_pauses_the_world() {
    let (mut core, mut sizes) = (recorded_core(), Vec::new());
    while !core.is_backed_up() {
        core.tick(0);
        sizes.extend(core.poll_commit().map(|commit| commit.first.ticks.len()));
    }
    assert_eq!(sizes, [200, 200]);
    core.committed(HostTick(200));
    assert!(!core.is_backed_up());
}

/// A rig whose world, recorded in `path`, has run for 100 busy ticks.
fn busy_rig(path: &Path) -> Rig {
    let config = config(&["host.snapshot_ticks=30", "world.spawn=anywhere", "unit.step_ms=40"]);
    let world = config.new_world(1).unwrap();
    let file = WorldFile::create(path, Commit::snapshot_of(&world), Origin::Serve, false).unwrap();
    let mut rig = Rig::around(world, &config, Some(file));
    churn(&mut rig, 1, 100);
    rig
}

fn replay_all(path: &Path) -> Replayed {
    let recording = Recording::open(path).unwrap();
    recording.replay(recording.first_tick(), recording.last_tick(), |_| {}).unwrap()
}

#[test]
fn any_tick_is_the_same_from_the_start_and_from_its_nearest_snapshot() {
    let (_folder, path) = scratch();
    let mut rig = busy_rig(&path);
    rig.guests.clear();
    rig.wait_ms(2000);
    let hash = rig.host.world().hash();
    rig.host.finish().unwrap();

    let (recording, mut hashes) = (Recording::open(&path).unwrap(), Vec::new());
    let replayed = recording.replay(Tick(0), Tick(140), |world| hashes.push(world.hash())).unwrap();
    assert_eq!((replayed.diverged_at, replayed.world.hash()), (None, hash));
    for (tick, hash) in (1..).zip(hashes) {
        assert_eq!(recording.world_at(Tick(tick)).unwrap().hash(), hash);
    }
    let beyond = recording.world_at(Tick(141)).unwrap_err().to_string();
    assert!(beyond.ends_with("has ticks 0 to 140, and not tick 141"), "{beyond}");
}

#[test]
fn a_live_file_and_one_left_by_a_crash_are_read_without_a_change() {
    let (folder, path) = scratch();
    let rig = busy_rig(&path);
    assert_eq!(replay_all(&path).world.hash(), rig.host.world().hash());
    let second = WorldFile::resume(&path, Tick(100), Origin::Serve).unwrap_err();
    assert!(second.to_string().ends_with("is in use by another host"));

    let (crashed, bytes) = (folder.path().join("crashed"), fs::read(&path).unwrap());
    fs::write(&crashed, &bytes).unwrap();
    assert_eq!(replay_all(&crashed).world.hash(), rig.host.world().hash());
    assert!(fs::read(&crashed).unwrap() == bytes);
    WorldFile::resume(&crashed, Tick(100), Origin::Serve).unwrap();
}

/// A file of ten ticks that starts at tick 3, written after `tamper` has had the commit.
fn tampered(path: &Path, tamper: impl FnOnce(&mut Commit, &World)) {
    let mut world = config(&[]).new_world(1).unwrap();
    (0..3).for_each(|_| _ = world.tick(&[]));
    let mut file =
        WorldFile::create(path, Commit::snapshot_of(&world), Origin::Serve, true).unwrap();
    let mut commit = Commit::default();
    for player in 1..=10 {
        let inputs = vec![Input::join(PlayerId(player))];
        world.tick(&inputs);
        commit.first.ticks.push(TickRecord { inputs, hash: Some(world.hash()) });
    }
    commit.first.last = world.current_tick();
    tamper(&mut commit, &world);
    file.append(&[commit]).unwrap();
}

#[test]
fn a_replay_names_the_first_tick_that_differs() {
    let (_folder, path) = scratch();
    tampered(&path, |_, _| {});
    assert_eq!(replay_all(&path).diverged_at, None);
    tampered(&path, |commit, _| commit.first.ticks[4].inputs.clear());
    assert_eq!(replay_all(&path).diverged_at, Some(Tick(8)));
    tampered(&path, |commit, world| {
        let mut other = config(&[]).new_world(1).unwrap();
        (0..13).for_each(|_| _ = other.tick(&[]));
        commit.first.snapshot = Some((other.snapshot(), world.hash()));
    });
    assert_eq!(replay_all(&path).diverged_at, Some(Tick(13)));
    tampered(&path, |commit, _| drop(commit.first.ticks.remove(0)));
    let gap = Recording::open(&path).unwrap().world_at(Tick(13)).unwrap_err();
    assert!(gap.to_string().ends_with("of it: tick 4 is missing"), "{gap}");
}

#[test]
fn what_is_not_a_whole_world_file_is_refused_and_left_as_it_was() {
    let (_folder, path) = scratch();
    let redb_with = |table: &str, format: u64| {
        fs::remove_file(&path).unwrap();
        let database = redb::Database::create(&path).unwrap();
        let transaction = database.begin_write().unwrap();
        let mut about =
            transaction.open_table(redb::TableDefinition::<&[u8], u64>::new(table)).unwrap();
        about.insert(&b"format"[..], format).unwrap();
        drop(about);
        transaction.commit().unwrap();
        drop(database);
        fs::read(&path).unwrap()
    };
    busy_rig(&path).host.finish().unwrap();
    let whole = fs::read(&path).unwrap();
    let mut scrambled = whole.clone();
    scrambled[4096..].iter_mut().step_by(97).for_each(|byte| *byte ^= 0x55);
    for (bytes, cause) in [
        (Vec::new(), "is not a Mordant world file"),
        (b"hello".to_vec(), "is not a Mordant world file"),
        (vec![b'x'; 100_000], "is not a Mordant world file"),
        (redb_with("other", 1), "is not a Mordant world file"),
        (redb_with("mordant", 99), "is from a newer Mordant"),
        (whole[..whole.len() / 3].to_vec(), "is damaged"),
        (whole[..100].to_vec(), "is damaged"),
        (scrambled, "is damaged"),
    ] {
        fs::write(&path, &bytes).unwrap();
        let error = Recording::open(&path).unwrap_err().to_string();
        assert!(error.contains(cause), "{} bytes: {error}", bytes.len());
        assert!(fs::read(&path).unwrap() == bytes);
    }
}

#[test]
fn a_new_file_never_takes_the_place_of_another() {
    let (folder, path) = scratch();
    fs::write(&path, "precious").unwrap();
    let world = config(&[]).new_world(1).unwrap();
    assert!(WorldFile::create(&path, Commit::snapshot_of(&world), Origin::Serve, false).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"precious");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

/// A change that fails this changes what a tick computes, and needs a new rules version.
#[test]
fn the_recordings_that_are_kept_still_replay() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings");
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let Replayed { world, diverged_at, .. } = replay_all(&path);
        assert!(diverged_at.is_none() && !world.units().is_empty(), "{}", path.display());
    }
}
