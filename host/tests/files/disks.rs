//! The world file on a disk that fails, and over a long life.

use mordant_client::{Client, Ending, Status};
use mordant_host::*;
use mordant_protocol::{Hello, ShutdownReason, Token, Version};
use mordant_sim::*;
use mordant_store::{SimDisk, utc_text};
use mordant_testkit::Truth;

use crate::rig::*;

fn replay_all(recording: &Recording) -> World {
    let replayed = recording.replay(recording.first_tick(), recording.last_tick(), |_| {}).unwrap();
    assert_eq!(replayed.diverged_at, None);
    replayed.world
}

fn newcomer(number: usize) -> Client {
    let mut hello = Hello::new(Version::Two, &format!("p{number}"));
    hello.claim = Some(Token([number as u8; 16]));
    Client::greeting(hello)
}

#[test]
fn a_script_that_works_hard_and_changes_nothing_still_gets_snapshots() {
    let config = config(&[]);
    let script = Script::new("fn on_tick(tick) { for n in 0..400 { units_near(99, 99, 20); } }");
    let world = config.new_world_with(script.ok(), 1).unwrap();
    let mut core = Core::new(world, Opening::default(), config.limits, true, [0; 32]);
    assert!(
        (0..200)
            .any(|_| core.tick(0)
                && core.poll_commit().is_some_and(|it| it.first.snapshot.is_some()))
    );
}

#[test]
fn all_that_clients_saw_outlasts_failed_torn_and_unsynced_writes_and_a_full_disk() {
    let config =
        config(&["host.snapshot_ticks=7", "unit.step_ms=50", "world.width=12", "world.height=12"]);
    let (mut disk, mut random, mut tokens) = (SimDisk::default(), Random::new(1), [None; 4]);
    let (mut harmed, mut full) = (0, 0);
    for round in 0..80 {
        let Rig { mut host, dialer, .. } = Rig::on(&disk, &config);
        let mut clients: Vec<_> = (0..4)
            .map(|n| tokens[n].map_or(newcomer(n), Client::returning))
            .map(|client| (client, dialer.connect()))
            .collect();
        if round % 20 == 19 {
            disk.fill_up()
        } else {
            disk.fail_after(60 * u64::from(round == 0) + random.below(150))
        }
        let error = (0..).find_map(|tick| {
            for (client, link) in &mut clients {
                client.receive(link);
                client.walk(Direction::ALL[random.below(4) as usize], tick * 50);
                client.send(link);
            }
            if tick % 5 == 4 {
                let source = format!("fn on_reload() {{ set_hp(1, {}); }}", 1 + random.below(99));
                host.submit(Input::Reload(Script::new(&source).unwrap()));
            }
            // Now and then, several ticks share a commit.
            let waits = random.below(3) > 0;
            let ticked = host.tick(tick * 50).map(drop);
            ticked.and_then(|()| if waits { Ok(host.settle()?) } else { Ok(()) }).err()
        });
        let error = error.unwrap().to_string();
        assert!(error.contains("cannot be written"), "{error}");
        full += usize::from(!error.contains("has failed"));
        assert!(host.finish().is_err());
        let (next, count) = disk.cut_power(&mut random);
        (disk, harmed) = (next, harmed + count);

        let recording = Recording::on(&disk).unwrap();
        if round % 8 == 7 {
            replay_all(&recording);
        }
        for ((client, link), token) in clients.iter_mut().zip(&mut tokens) {
            client.receive(link);
            let told = Status::Ended(Ending::Shutdown(ShutdownReason::MAINTENANCE));
            assert_eq!(*client.status(), told, "round {round}");
            *token = client.token();
            if client.view().player().is_some() {
                let world = recording.world_at(client.view().tick()).unwrap();
                Truth::of(&world).check_seen(client).unwrap();
            }
        }
    }
    assert!(harmed > 100 && full == 4, "{harmed} writes were harmed, and {full} disks full");
    assert_eq!(replay_all(&Recording::on(&disk).unwrap()).players().len(), 4);
}

/// Runs a world, and gives the file's size at half time.
fn live(disk: &SimDisk, settings: &[&str], ticks: u64, chatter: usize) -> usize {
    let mut rig = Rig::on(disk, &config(&[settings, &["host.snapshot_ticks=20"]].concat()));
    let (mut random, mut half) = (Random::new(1), 0);
    rig.join(Version::Two);
    for tick in 0..ticks {
        rig.client(0).walk(Direction::ALL[tick as usize / 7 % 4], tick * 50);
        let noise: String = (0..chatter).map(|_| char::from(33 + random.below(90) as u8)).collect();
        rig.host.submit(Input::Kick(PlayerId(0), noise.into()));
        rig.tick();
        half = if tick == ticks / 2 { disk.bytes().len() } else { half };
    }
    rig.host.finish().unwrap();
    half
}

#[test]
fn a_file_stops_growing_at_its_size_and_keeps_the_present_with_no_history_at_all() {
    let disk = SimDisk::default();
    let half = live(&disk, &["history.megabytes=1"], 3000, 3000);
    assert!(disk.bytes().len() <= half && half < 3 << 20, "{half}, then {}", disk.bytes().len());
    assert!(replay_all(&Recording::on(&disk).unwrap()).current_tick() > Tick(3000));

    live(&disk, &["history.days=0"], 100, 0);
    let recording = Recording::on(&disk).unwrap();
    assert_eq!(
        (recording.first_tick(), replay_all(&recording).players().len()),
        (recording.last_tick(), 2)
    );
}

#[test]
fn an_empty_world_stores_a_hash_only_for_a_tick_that_changed_something() {
    let disk = SimDisk::default();
    let mut rig = Rig::on(&disk, &config(&[]));
    rig.wait_ms(100_000);
    rig.host.finish().unwrap();
    let recording = Recording::on(&disk).unwrap();
    let hashes = recording.ticks_after(Tick(0)).filter(|it| it.as_ref().unwrap().hash.is_some());
    // The default game has a timer that fires once a second.
    assert_eq!((hashes.count(), replay_all(&recording).current_tick()), (100, Tick(2000)));
}

#[test]
fn moments_are_read_as_people_type_them() {
    for text in [
        "2001-09-09 01:46:40",
        "2001-09-09t03:46:40+02:00",
        " 2001-09-09T01:46:40.5Z",
        "2001-09-09 01:46:40 utc",
    ] {
        assert_eq!(text.parse(), Ok(Moment::Time(1_000_000_000)), "{text}");
    }
    assert_eq!("2001-09-09 01:46".parse(), Ok(Moment::Time(999_999_960)));
    assert_eq!(["1,200", "End"].map(str::parse), [Ok(Moment::Tick(Tick(1200))), Ok(Moment::End)]);
    assert!("09/09/2001".parse::<Moment>().is_err());
    assert_eq!(utc_text(1_000_000_000), "2001-09-09 01:46:40");
}
