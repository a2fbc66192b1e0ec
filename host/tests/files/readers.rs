//! A world file that is read while its host runs, dies and starts again, or that has gone bad.

use std::fs;
use std::path::{Path, PathBuf};

use mordant_host::*;
use mordant_protocol::TickRecord;
use mordant_sim::{Input, PlayerId, Random, Tick, World};
use tempfile::TempDir;

use crate::rig::config;

/// A world with no script, and its file. Each tick is a commit of 2 KB, and each tenth has a snapshot.
struct Writing {
    world: World,
    file: WorldFile,
    random: Random,
}

impl Writing {
    fn new(settings: &[&str]) -> (Self, PathBuf, TempDir) {
        let (folder, config) = (tempfile::tempdir().unwrap(), config(settings));
        let (world, path) = (config.new_world_with(None, 1).unwrap(), folder.path().join("w"));
        let file = WorldFile::create(&path, Commit::snapshot_of(&world), Origin::Serve, false);
        let file = file.unwrap().keeping(config.history);
        (Self { world, file, random: Random::new(1) }, path, folder)
    }

    fn resume(path: &Path) -> Self {
        let recording = Recording::open(path).unwrap();
        let world = recording.world_at(recording.last_tick()).unwrap();
        let file = WorldFile::resume(path, world.current_tick(), Origin::Serve).unwrap();
        Self { world, file, random: Random::new(2) }
    }

    fn commit(&mut self, ticks: u64, inputs: Vec<Input>) -> Result<Tick, FileError> {
        let mut inputs = Some(inputs);
        let records = (0..ticks).map(|_| {
            let inputs = inputs.take().unwrap_or_default();
            self.world.tick(&inputs);
            TickRecord { inputs, hash: TickRecord::hash_of(&self.world) }
        });
        let (records, mut commit) = (records.collect(), Commit::snapshot_of(&self.world));
        commit.first.ticks = records;
        commit.first.snapshot.take_if(|_| !self.world.current_tick().0.is_multiple_of(10));
        self.file.append(&[commit]).map(|_| self.file.last_tick())
    }

    fn run(&mut self, ticks: u64) {
        for _ in 0..ticks {
            let noise =
                String::from_iter((0..2000).map(|_| char::from(33 + self.random.below(90) as u8)));
            self.commit(1, vec![Input::Kick(PlayerId(0), noise.into())]).unwrap();
        }
    }
}

fn replays(recording: &Recording) -> Result<Tick, FileError> {
    let replayed = recording.replay(recording.first_tick(), recording.last_tick(), |_| {})?;
    assert_eq!(replayed.diverged_at, None);
    Ok(replayed.world.current_tick())
}

#[test]
fn a_reader_that_waits_does_not_make_the_file_grow() {
    let (mut host, path, _folder) = Writing::new(&["history.megabytes=1"]);
    host.run(20);
    let recording = Recording::open(&path).unwrap();
    let mut ticks = recording.ticks_after(Tick(0));
    ticks.next().unwrap().unwrap();
    host.run(100);
    assert_eq!(replays(&recording).unwrap(), Tick(20));
    host.run(600);
    assert!(path.metadata().unwrap().len() < 3 << 20, "{}", path.metadata().unwrap().len());
    let late = ticks.next().unwrap().unwrap_err().to_string();
    assert!(late.contains("no longer has tick 2: its host has dropped"), "{late}");
}

#[test]
fn a_reader_of_a_killed_hosts_file_goes_on_when_the_host_starts_again() {
    let (mut host, path, folder) = Writing::new(&[]);
    host.run(55);
    let killed = folder.path().join("killed");
    fs::copy(path, &killed).unwrap();
    let recording = Recording::open(&killed).unwrap();
    let mut host = Writing::resume(&killed);
    host.run(100);
    assert_eq!(replays(&recording).unwrap(), Tick(55));
    drop(host);
    Writing::resume(&killed).run(100);
    assert_eq!(replays(&recording).unwrap(), Tick(55));
}

#[test]
fn no_flipped_bit_of_the_header_loses_a_commit_in_silence() {
    let (mut host, path, folder) = Writing::new(&[]);
    host.run(3);
    let killed = fs::read(&path).unwrap();
    host.file.close().unwrap();
    let (path, closed, mut opened) = (folder.path().join("flipped"), fs::read(path).unwrap(), 0);
    // Each bit of the flags, and one of each other byte.
    let bits = (72..80).chain((0..320).map(|byte| byte * 8 + byte % 8));
    for (bit, whole) in bits.flat_map(|bit| [(bit, &killed), (bit, &closed)]) {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        fs::write(&path, &bytes).unwrap();
        match Recording::open(&path) {
            Ok(recording) => assert_eq!(replays(&recording).unwrap(), Tick(3), "bit {bit}"),
            Err(error) => assert!(bit / 8 != 9, "bit {bit}: {error}"),
        }
        if bit / 8 == 9 {
            Writing::resume(&path).run(1);
            assert_eq!(replays(&Recording::open(&path).unwrap()).unwrap(), Tick(4), "bit {bit}");
            opened += 1;
        }
    }
    assert_eq!(opened, 18);
}

#[test]
fn a_flipped_bit_is_found_in_a_file_of_any_size() {
    let (mut host, path, _folder) = Writing::new(&[]);
    host.commit(1, vec![Input::Kick(PlayerId(0), "qzjxkvwpy".into())]).unwrap();
    host.file.close().unwrap();
    let mut bytes = fs::read(&path).unwrap();
    let places = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"qzjxkvwpy"));
    Vec::from_iter(places).into_iter().for_each(|at| bytes[at] ^= 1);
    fs::write(&path, bytes).unwrap();
    // The rest is free pages, which take no room on the disk.
    fs::File::options().write(true).open(&path).unwrap().set_len(300 << 20).unwrap();
    let errors =
        [Recording::open(&path).err(), WorldFile::resume(&path, Tick(1), Origin::Serve).err()];
    assert!(
        errors.iter().all(|it| it.as_ref().unwrap().to_string().contains("is damaged")),
        "{errors:?}"
    );
}

#[test]
fn history_ages_by_the_time_that_the_world_has_run_and_not_by_the_clock() {
    const HOUR: u64 = 3600;
    let (mut host, path, _folder) = Writing::new(&["world.tick_rate=1", "history.days=1"]);
    let first = || Recording::open(&path).unwrap().first_tick();
    for hour in 0..24 {
        host.commit(HOUR, vec![Input::Time(hour * 365 * 24 * HOUR)]).unwrap();
    }
    assert_eq!(first(), Tick(0));
    (0..3).for_each(|_| _ = host.commit(HOUR, vec![Input::Time(0)]).unwrap());
    assert_eq!(first(), Tick(3 * HOUR));
    assert_eq!(replays(&Recording::open(&path).unwrap()).unwrap(), Tick(27 * HOUR));
}

#[test]
fn a_time_stands_for_one_tick_or_is_refused() {
    let (mut host, path, _folder) = Writing::new(&["world.tick_rate=1"]);
    // The host is down, the clock is far ahead, it is right again, and then it is set back.
    for time in [1000, 1060, 2000, 900_000, 2120, 2180, 2150] {
        host.commit(60, vec![Input::Time(time)]).unwrap();
    }
    let recording = Recording::open(&path).unwrap();
    let find = |time| recording.find(Moment::Time(time)).map_err(|error| error.to_string());
    for (time, tick) in
        [(1000, 1), (1061, 62), (1500, 120), (900_010, 191), (2130, 251), (2230, 351)]
    {
        assert_eq!(find(time), Ok(Tick(tick)), "{time}");
    }
    assert!(find(2160).unwrap_err().contains("both at tick 281 and at tick 371"));
    assert!([999, 5000].iter().all(|time| find(*time).unwrap_err().contains("UTC, and not")));
    let span = |from, to| recording.find_span(Moment::Time(from), Moment::Time(to)).ok();
    assert_eq!(
        [span(0, 999_999), span(0, 999), span(5000, 5009)],
        [Some((Tick(0), Tick(420))), None, None]
    );
}

#[test]
fn going_on_from_an_earlier_tick_is_refused_for_what_it_is() {
    let (mut host, path, _folder) = Writing::new(&[]);
    host.run(3);
    drop(host);
    let error = WorldFile::resume(&path, Tick(2), Origin::Serve).unwrap_err().to_string();
    assert!(error.contains("ends at tick 3, so it cannot go on from tick 2"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_file_that_is_removed_under_its_host_is_saved_and_one_that_is_moved_goes_on() {
    let (mut host, path, folder) = Writing::new(&[]);
    let moved = folder.path().join("moved");
    fs::rename(&path, &moved).unwrap();
    host.run(3);
    fs::write(&path, "another").unwrap();
    fs::remove_file(moved).unwrap();
    let error = host.commit(1, Vec::new()).unwrap_err().to_string();
    assert!(error.contains("was removed or replaced") && error.ends_with("w.rescued-4"), "{error}");
    let rescued = Recording::open(&folder.path().join("w.rescued-4")).unwrap();
    assert_eq!((replays(&rescued).unwrap(), fs::read(path).unwrap()), (Tick(4), b"another".into()));
}
