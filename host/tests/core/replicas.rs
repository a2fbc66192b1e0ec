use mordant_client::{Client, Ending, Status};
use mordant_protocol::{Hello, Lockstep, RefusalCode, ToClient, Version, pack_snapshot};
use mordant_sim::*;

use crate::rig::*;

fn hello(key: &str, plays: bool) -> Hello {
    let mut hello = Hello::new(Version::Two, "");
    hello.lockstep = Some(Lockstep::new(key, plays));
    hello
}

fn rig(settings: &[&str]) -> Rig {
    Rig::new(&[&["replicas.allow=anyone"], settings].concat())
}

#[track_caller]
fn assert_in_step(rig: &Rig, guest: usize) {
    assert_eq!(rig.guests[guest].client.world().map(World::hash), Some(rig.host.world().hash()));
}

fn march(rig: &mut Rig, guest: usize, x: u16, y: u16) {
    let army: Vec<_> = rig.client(guest).view().own_units().map(|unit| unit.id).collect();
    assert!(rig.client(guest).order(&army, Order::Move(Pos::new(x, y)), false));
}

#[test]
fn the_operator_says_who_may_be_a_replica() {
    for (settings, key, refusal) in [
        (&[][..], "", Some(RefusalCode::REPLICA)),
        (&["replicas.key=s3", "replicas.allow=nobody"], "s3", Some(RefusalCode::REPLICA)),
        (&["replicas.key=s3"], "S3", Some(RefusalCode::REPLICA)),
        (&["replicas.key=s3", "replicas.allow=key"], "s3", None),
        (&["replicas.allow=ANYONE"], "", None),
        (&["replicas.allow=anyone", "limits.replicas=1"], "", Some(RefusalCode::FULL)),
    ] {
        let mut rig = Rig::new(settings);
        (0..2).for_each(|_| _ = rig.add_with(hello(key, false)));
        rig.wait_ms(100);
        let found = match rig.client(1).status() {
            Status::Ended(Ending::Refused(code, _)) => Some(*code),
            _ => None,
        };
        assert_eq!(
            (found, rig.client(1).world().is_some()),
            (refusal, refusal.is_none()),
            "{settings:?}"
        );
        assert!(!format!("{:?}", config(settings)).contains("s3"));
    }
}

#[test]
fn a_replica_plays_chats_and_comes_back_like_any_client() {
    let mut rig = rig(&["player.grace_ms=9000", "limits.commands_per_tick=4"]);
    rig.add_with(hello("", true));
    rig.join(Version::One);
    rig.tick();
    assert!(rig.client(0).walk(Direction::East, 0));
    assert_eq!(rig.client(0).me().unwrap().pos, Pos::new(6, 5), "predicted");
    rig.client(0).command(Command::Chat(Channel::NEAR, "hi".into()));
    // The last of these is past the limit, and never reaches the world.
    for way in [Direction::West, Direction::North] {
        rig.client(0).command(Command::Turn(way));
    }
    rig.tick();
    rig.assert_views_are_true();
    assert_eq!(rig.client(0).me().unwrap().facing, Direction::West);
    assert!(
        std::iter::from_fn(|| rig.client(0).poll_message())
            .any(|it| matches!(it, Message::Chat { .. }))
    );

    rig.client(0).handle_closed();
    assert!((0..1000).any(|now_ms| rig.client(0).poll_redial(now_ms)));
    rig.guests[0].link = rig.dialer.connect();
    rig.wait_ms(1000);
    assert_in_step(&rig, 0);
    assert_eq!(rig.client(0).me().unwrap().pos, Pos::new(6, 5));
}

#[test]
fn replicas_that_join_while_paths_are_half_found_stay_in_step_through_a_rebuild() {
    let mut rig =
        rig(&["world.mode=match", "unit.per_player=50", "path.tick_work=300", "match.result_ms=0"]);
    rig.join(Version::Two);
    rig.host.submit(Input::StartMatch);
    rig.tick();
    march(&mut rig, 0, 250, 250);
    for _ in 0..3 {
        rig.wait_ms(600);
        let dump = serde_json::to_value(rig.host.world().snapshot()).unwrap();
        assert!(dump["searches"][0]["work"].as_u64().unwrap() > 0);
        let late = rig.add_with(hello("", true));
        rig.wait_ms(100);
        assert_eq!(rig.client(late).view().player(), None, "too late to play, so it watches");
    }
    for input in [Input::Time(1), Input::EndMatch, Input::StartMatch] {
        rig.host.submit(input);
        rig.wait_ms(3000);
        (1..=3).for_each(|guest| assert_in_step(&rig, guest));
        assert_eq!(rig.guests[3].client.view().units().len(), rig.host.world().units().len());
    }
    assert!(rig.guests.iter().all(|guest| guest.client.traffic().desyncs == 0));
}

#[test]
fn a_large_world_comes_a_window_at_a_time_and_then_traffic_follows_commands_and_not_units() {
    let bytes_for = |units: &str| {
        let mut rig = rig(&[units, "limits.send_queue_bytes=65536", "unit.step_ms=50"]);
        rig.add_with(hello("", true));
        let ticks = (1..100).find(|_| (rig.tick(), rig.client(0).world().is_some()).1).unwrap();
        rig.wait_ms(100);
        let before = rig.client(0).traffic().bytes_in;
        march(&mut rig, 0, 250, 250);
        rig.wait_ms(2000);
        assert_in_step(&rig, 0);
        (ticks, rig.client(0).traffic().bytes_in - before, rig.host.counts().moves)
    };
    let (few, many) = (bytes_for("unit.per_player=10"), bytes_for("unit.per_player=20000"));
    assert!(few.0 == 2 && many.0 > 5 && many.2 > 20 * few.2, "{few:?} {many:?}");
    assert!(many.1 < few.1 + 150 && few.1 < 1200, "{few:?} {many:?}");
}

#[test]
fn a_planted_fault_is_reported_with_its_tick_unit_and_field_and_the_replica_recovers() {
    let mut rig = rig(&["unit.per_player=30", "unit.step_ms=50"]);
    (0..2).for_each(|_| _ = rig.add_with(hello("", true)));
    for (wait_ms, unit) in [(200, UnitId(17)), (45_000, UnitId(44))] {
        rig.wait_ms(wait_ms);
        march(&mut rig, 0, 9 * unit.0 as u16 % 250, 200);
        rig.wait_ms(500);
        rig.client(1).plant_fault(unit);
        let tick = Tick(rig.host.world().current_tick().0 + 1);
        rig.wait_ms(1000);
        let desync = rig.client(1).poll_desync().unwrap();
        let expected = format!(
            "out of step at tick {tick}: unit {unit}, field max_hp: 101 against 100 on the host"
        );
        assert_eq!((desync.to_string(), desync.host.unwrap().tick()), (expected, tick));
        (0..2).for_each(|guest| assert_in_step(&rig, guest));
    }
    assert_eq!([0, 1].map(|guest| rig.client(guest).traffic().desyncs), [0, 2]);
    rig.assert_views_are_true();
}

#[test]
fn a_match_waits_for_a_replica_that_lags_but_only_so_long() {
    for (waits, ticks_run) in [("true", 21), ("false", 60)] {
        let waits = format!("match.wait_for_players={waits}");
        let mut rig = rig(&["world.mode=match", &waits, "match.wait_ms=4000"]);
        rig.join(Version::Two);
        rig.add_with(hello("", true));
        rig.host.submit(Input::Time(0));
        rig.wait_ms(200);
        rig.host.submit(Input::StartMatch);
        rig.wait_ms(200);
        let tick = |rig: &Rig| rig.host.world().current_tick().0;
        let stall = |rig: &mut Rig, ms| {
            let Guest { client, link, .. } = &mut rig.guests[1];
            client.send(link);
            let (slow, before) = (rig.guests.pop().unwrap(), tick(rig));
            rig.wait_ms(ms);
            rig.guests.push(slow);
            tick(rig) - before
        };
        assert_eq!(stall(&mut rig, 3000), ticks_run);
        assert_eq!(rig.client(0).view().waiting_for(), (ticks_run < 60).then_some(PlayerId(2)));
        rig.wait_ms(200);
        assert_eq!(rig.client(0).view().waiting_for(), None);
        assert_in_step(&rig, 1);
        // Two of its four seconds are left.
        assert!(stall(&mut rig, 10_000) >= 160);
    }
}

#[test]
fn a_snapshot_that_is_damaged_or_lies_about_its_hash_ends_the_replica_with_the_reason() {
    let mut world =
        config(&["world.width=20", "world.height=20", "game.script=none"]).new_world(1).unwrap();
    world.tick(&[Input::join(PlayerId(1))]);
    let packed = pack_snapshot(&world.snapshot(), world.hash());
    let outcome = |bytes: &[u8]| {
        let (mut client, mut frames) = (Client::greeting(hello("", false)), Vec::new());
        ToClient::Snapshot(bytes).write(&mut frames);
        client.handle_bytes(&frames);
        assert_eq!(
            client.world().is_none(),
            matches!(client.status(), Status::Ended(Ending::BadSnapshot(_)))
        );
        client.world().map(World::hash)
    };
    assert_eq!(outcome(&packed), Some(world.hash()));
    for index in 0..packed.len() {
        let mut damaged = packed.clone();
        damaged[index] ^= 0x41;
        assert!(outcome(&damaged).is_none_or(|hash| hash == world.hash()));
        assert_eq!(outcome(&packed[..index]), None);
    }
}

#[test]
fn a_replica_shows_a_new_name_on_a_unit_that_stands_still() {
    let script = "fn on_tick(tick) { for unit in units() { set_unit_name(unit, `${tick}`); } }";
    let mut rig = Rig::scripted(script, &["replicas.allow=anyone"]);
    let guest = rig.add_with(hello("", true));
    rig.wait_ms(500);
    assert_eq!(rig.client(guest).me().unwrap().name.as_deref(), Some("10"));
}
