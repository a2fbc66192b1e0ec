//! Large snapshots: in pieces, and after their ticks.

use std::collections::BTreeSet;

use mordant_core::{Commit, Core, Opening};
use mordant_host::{Config, Recording, WorldFile};
use mordant_sim::{Command, Input, PlayerId, Random, Tick};
use mordant_store::SimDisk;
use redb::{ReadableDatabase, ReadableTable, TableDefinition};

use crate::rig::{Rig, game};

/// About 200 KB of data that no packing shrinks, of which each tick changes a little.
const HOARD: &str = r#"
fn noise() { let row = []; for n in 0..20 { row.push(random(1000000000)); } row }
fn on_start() { spawn_unit(9, 9); for n in 0..1500 { set_world_data("k" + n, noise()); } }
fn on_tick(tick) {
    set_hp(1, 1 + tick % 2);
    if tick % 5 == 0 { set_world_data("k" + random(2000), noise()); }
}
"#;

fn hoard(settings: &[&str]) -> (Config, tempfile::TempDir) {
    let own = ["host.snapshot_ticks=5", "script.start_ops=100000000"];
    game(HOARD, &[&own, settings].concat())
}

/// Replays every room from its first snapshot, which checks each later one.
fn check(open: impl Fn() -> Recording) -> Tick {
    for room in open().rooms() {
        let room = open().room(&format!("{}:{}", room.name, room.id)).unwrap();
        let replayed = room.replay(room.first_tick(), room.last_tick(), |_| {}).unwrap();
        assert_eq!(replayed.diverged_at, None);
    }
    open().recover().unwrap();
    open().last_tick()
}

fn pieces(disk: &SimDisk) -> Vec<u128> {
    let database =
        redb::Builder::new().create_with_backend(SimDisk::holding(disk.bytes())).unwrap();
    let table = TableDefinition::<u128, &[u8]>::new("pieces");
    let table = database.begin_read().unwrap().open_table(table).unwrap();
    table.iter().unwrap().map(|entry| entry.unwrap().0.value()).collect()
}

#[test]
fn a_snapshot_stores_again_only_what_has_changed_across_restarts_and_in_a_cut() {
    let ((config, folder), mut disk) = (hoard(&[]), SimDisk::default());
    let mut rig = Rig::on(&disk, &config);
    rig.wait_ms(500);
    let whole = rig.host.world().snapshot().encode().len();
    assert!(whole > 150_000, "{whole}");
    for _ in 0..2 {
        rig.restart(&mut disk, &config);
        rig.wait_ms(500);
        let added = rig.host.last_snapshot().unwrap().bytes;
        assert!(added > 0 && added < whole / 3, "{added} of {whole}");
    }
    let (last, cut) = (check(|| Recording::on(&disk).unwrap()), folder.path().join("cut"));
    Recording::on(&disk).unwrap().cut(Tick(7), last, &cut).unwrap();
    assert_eq!(check(|| Recording::open(&cut).unwrap()), last);
    assert!(cut.metadata().unwrap().len() < 4 * whole as u64);
}

#[test]
fn pieces_go_with_their_last_snapshot_and_with_their_room() {
    let zones = ["zones.a.map=none", "zones.b.map=none", "rooms.max=1", "rooms.empty_ms=500"];
    let ((config, _folder), disk) =
        (hoard(&[&zones[..], &["history.days=0"]].concat()), SimDisk::default());
    let mut rig = Rig::on(&disk, &config);
    let rooms = || BTreeSet::from_iter(pieces(&disk).into_iter().map(|key| key >> 64)).len();
    let guest = rig.enter("Sam", "new", None);
    rig.client(guest).command(Command::Action(1));
    rig.wait_ms(750);
    assert_eq!(rooms(), 3);
    rig.client(guest).leave();
    rig.wait_ms(1500);
    let before = pieces(&disk).len();
    rig.wait_ms(10_000);
    let after = pieces(&disk).len();
    assert!(rooms() == 2 && after < before + 15, "{before} pieces, then {after}");
    check(|| Recording::on(&disk).unwrap());
}

/// A core, and its file on a disk.
fn start(disk: &SimDisk, config: &Config) -> (Core, WorldFile) {
    let (world, mut file) = (config.new_world(1).unwrap(), WorldFile::on(disk, None).unwrap());
    file.append(&[Commit::snapshot_of(&world)]).unwrap();
    let mut opening = Opening::default();
    opening.plan = config.plan(None).unwrap();
    (Core::new(world, opening, config.limits, true, [0; 32]), file.keeping(config.history))
}

#[test]
fn ticks_are_stored_while_a_snapshot_is_packed_and_only_the_newest_waits() {
    let ((config, _folder), disk) = (hoard(&[]), SimDisk::default());
    let ((mut core, mut file), mut jobs) = (start(&disk, &config), Vec::new());
    for tick in 1..=20 {
        core.tick(tick * 50);
        if let Some(commit) = core.poll_commit() {
            file.append_ticks(std::slice::from_ref(&commit)).unwrap();
            file.defer(commit);
        }
        jobs.extend(file.poll_job().unwrap());
    }
    let before = |tick| Recording::on(&disk).unwrap().snapshot_before(Tick(tick)).unwrap().tick().0;
    assert_eq!((check(|| Recording::on(&disk).unwrap()), before(20), jobs.len()), (Tick(20), 0, 1));
    while let Some(job) = jobs.pop() {
        file.packed(job.run());
        file.append_ticks(&[]).unwrap();
        jobs.extend(file.poll_job().unwrap());
    }
    assert_eq!([before(19), before(20)], [5, 20]);
}

#[test]
fn a_power_cut_amid_the_pieces_of_a_snapshot_loses_no_tick() {
    // So much changes that a snapshot takes several transactions.
    let source = "fn on_tick(tick) {
        set_hp(1, 1 + tick % 2);
        for y in 0..256 { for x in 0..12 { set_tile_dye(x * 32 + tick % 32, y, random(16777216)); } }
    }
    fn on_start() {
        spawn_unit(9, 9);
        for y in 0..256 { for x in 0..384 { set_tile_dye(x, y, random(16777216)); } }
    }";
    let map = ["world.width=384", "world.height=256"];
    let limits =
        ["script.start_ops=100000000", "script.hook_ops=1000000", "script.tick_ops=1000000"];
    let history = ["host.snapshot_ticks=2", "history.days=0"];
    let (config, _folder) = game(source, &[&map[..], &limits, &history].concat());
    let (mut disk, mut random) = (SimDisk::default(), Random::new(1));
    for _ in 0..4 {
        let mut rig = Rig::on(&disk, &config);
        rig.wait_ms(200);
        let added = rig.host.last_snapshot().unwrap().bytes;
        assert!(added > 512 << 10, "{added}");
        disk.fail_after(random.below(300));
        let mut stored = Tick(0);
        rig.host.submit(Input::Kick(PlayerId(9), "".into()));
        while rig.host.tick(rig.now_ms).is_ok() && rig.host.settle().is_ok() {
            // A tick with an input is stored at once.
            rig.host.submit(Input::Kick(PlayerId(9), "".into()));
            stored = rig.host.world().current_tick();
        }
        disk = disk.cut_power(&mut random).0;
        assert!(check(|| Recording::on(&disk).unwrap()) >= stored);
    }
}
