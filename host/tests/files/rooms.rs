//! Format 2: rooms in a world file.

use std::path::Path;

use mordant_host::{Config, Host, Recording};
use mordant_sim::{Command, Tick};
use mordant_store::SimDisk;

use crate::rig::{Rig, config, game};

const GAME: &str = r#"fn on_action(player, key) { add_score("trips", player, 1); transfer(player, if room_name() == "a" { "b" } else { "a" }); }"#;
const ROOMS: &[&str] = &[
    "zones.a.map=none",
    "zones.b.map=none",
    "rooms.max=9",
    "rooms.empty_ms=500",
    "host.snapshot_ticks=20",
];

/// Ada goes to and fro, while others open rooms and leave them.
fn play(rig: &mut Rig, rounds: usize) {
    let ada = rig.enter("Ada", "", None);
    for _ in 0..rounds {
        rig.client(ada).command(Command::Action(1));
        let guest = rig.enter("Sam", "new", None);
        rig.client(guest).leave();
    }
}

#[test]
fn each_room_replays_alone_and_a_cut_at_any_tick_holds_every_player_once() {
    let ((config, folder), disk) = (game(GAME, ROOMS), SimDisk::default());
    play(&mut Rig::on(&disk, &config), 9);
    let recording = Recording::on(&disk).unwrap();
    assert_eq!(
        (recording.rooms().len(), recording.rooms().iter().filter(|it| !it.is_open).count() > 3),
        (11, true)
    );
    for room in recording.rooms() {
        let room = Recording::on(&disk).unwrap().room(&room.name.to_lowercase()).unwrap();
        assert_eq!(
            room.replay(room.first_tick(), room.last_tick(), |_| {}).unwrap().diverged_at,
            None
        );
    }

    let mut under_way = 0;
    for to in (10..18).map(Tick) {
        let path = folder.path().join(to.to_string());
        let report = recording.copy((Tick(5), to), &path, true, true).unwrap();
        let cut = Recording::open(&path).unwrap();
        cut.replay_others(|_| {}).unwrap();
        let (stored, first) = (cut.recover().unwrap(), cut.world_at(to).unwrap());
        let inside = stored
            .rooms
            .iter()
            .map(|it| &it.world)
            .chain([&first])
            .filter(|it| it.player_named("Ada").is_some())
            .count();
        let outside = stored
            .rows
            .iter()
            .filter(|it| it.1.traveller().is_some_and(|it| it.name() == "Ada"))
            .count();
        assert_eq!((inside + outside, stored.next_player.0, &*report.erased[0]), (1, 11, "Sam"));
        // A cut can be cut again.
        assert_eq!(
            cut.recover_at(cut.host_tick_of(Tick(8)).unwrap()).unwrap().rows,
            recording.recover_at(recording.host_tick_of(Tick(8)).unwrap()).unwrap().rows
        );
        under_way += outside;
    }
    assert!(under_way > 1);
}

#[test]
fn closed_rooms_go_with_the_history_and_what_is_left_still_replays() {
    let ((config, folder), disk) =
        (game(GAME, &[ROOMS, &["history.days=0"]].concat()), SimDisk::default());
    play(&mut Rig::on(&disk, &config), 60);
    let recording = Recording::on(&disk).unwrap();
    assert!(recording.first_tick() > Tick(150) && recording.rooms().len() < 16);
    recording.replay_others(|_| {}).unwrap();
    recording
        .cut(recording.first_tick(), recording.last_tick(), &folder.path().join("cut"))
        .unwrap();
    assert!(Recording::on(&disk).unwrap().room("b").unwrap().first_tick() > Tick(20));
}

#[test]
fn a_released_file_becomes_format_2_or_stays_as_it_was_wherever_the_power_is_cut() {
    let bytes = std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings/dungeon.mordant"),
    )
    .unwrap();
    let (before, mut formats) =
        (Recording::on(&SimDisk::holding(bytes.clone())).unwrap(), Vec::new());
    let (last, config) = (before.last_tick(), config(&[]));
    let world = before.world_at(last).unwrap();
    for writes in 0.. {
        let disk = SimDisk::holding(bytes.clone());
        disk.fail_after(writes);
        let has_finished = mordant_host::WorldFile::on(&disk, Some(last)).is_ok_and(|mut file| {
            let mut opening = config.resume(&world).unwrap().0;
            opening.inputs.insert(
                0,
                mordant_sim::Input::Upgrade { rules: mordant_sim::RULES_VERSION, script: None },
            );
            let mut core =
                mordant_host::Core::new(world.clone(), opening, config.limits, true, [0; 32]);
            file.append(&Vec::from_iter(core.poll_commit())).is_ok()
        });
        let after =
            Recording::on(&disk.cut_power(&mut mordant_sim::Random::new(writes)).0).unwrap();
        assert_eq!(after.format_version(), u64::from(after.rules_version()));
        assert_eq!(after.world_at(last).unwrap().hash(), world.hash());
        formats.push(after.format_version());
        if has_finished {
            break;
        }
    }
    assert_eq!((formats[0], formats.last()), (1, Some(&2)));
}

#[test]
fn a_new_world_takes_over_the_players_of_all_rooms() {
    let ((mut config, folder), disk) = (game(GAME, ROOMS), SimDisk::default());
    play(&mut Rig::on(&disk, &config), 3);
    std::fs::write(folder.path().join("old"), disk.bytes()).unwrap();
    (config.players_from, config.world_file) =
        (Some(folder.path().join("old")), Some(folder.path().join("new")));
    assert!(
        Host::open(&config).unwrap_err().to_string().contains("the zone b, but for its players")
    );
    config.leave_behind = true;
    Host::open(&config).unwrap().finish().unwrap();
    config.players_from = None;
    let host = Host::open(&config).unwrap();
    assert_eq!(host.core().kept_players().filter(|it| it.name() == "Ada").count(), 1);
}

#[test]
fn a_zone_that_is_written_wrongly_is_refused_with_the_cause() {
    for (pair, cause) in [
        ("zones.dark-wood.map=a.tmx", "letters, digits and _"),
        ("zones.town=town.tmx", "[zones.town] with map"),
        ("zones.town.world.tick_rate=5", "one world.tick_rate"),
        ("zones.town.host.listen=1", "rule settings"),
        ("zones.town.unit.hp=lots", "in the zone town: "),
        ("zones.town.instanced=true", "cannot be instanced"),
        ("zones.town.map=missing.tmx", "in the zone town: cannot read missing.tmx"),
    ] {
        let error = Config::load(None, &[pair.into()]).and_then(|it| it.plan(None)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
