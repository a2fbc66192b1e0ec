use mordant_client::{Ending, Status};
use mordant_protocol::{RefusalCode, ShutdownReason, ToHost, Version};
use mordant_sim::{Command, Direction, Input, PlayerId};

use crate::rig::*;

fn refusal(rig: &mut Rig, guest: usize) -> RefusalCode {
    match rig.client(guest).status() {
        Status::Ended(Ending::Refused(code, _)) => *code,
        other => panic!("not refused, but {other:?}"),
    }
}

#[test]
fn silence_is_told_to_try_again_after_five_seconds_and_players_are_pinged_every_ten() {
    let mut rig = Rig::new(&[]);
    let (mut silent, mut player) = (rig.connect_raw(), rig.join_raw(1));
    player.frames();
    rig.wait_ms(4950);
    assert!(silent.frames().is_empty() && silent.open);
    rig.tick();
    assert!(silent.frames() == [[0xF2, 1]] && !silent.open);
    rig.wait_ms(25_000);
    assert!(player.opcodes() == [0xF8; 3] && player.open);
}

#[test]
fn a_refusal_names_its_cause() {
    let mut rig = Rig::new(&["world.width=2", "world.height=1", "limits.connections=3"]);
    let mut future = rig.connect_raw();
    future.say(&ToHost::read(b"\0\0\x03DYEW").unwrap());
    let rude = rig.add(Version::Two, "\x1b[2J");
    rig.tick();
    assert_eq!(future.frames()[0][..2], [0xF1, RefusalCode::VERSION.0]);
    assert_eq!(refusal(&mut rig, rude), RefusalCode::NAME);

    let [.., no_tile] = [(); 3].map(|()| rig.join(Version::One));
    assert_eq!(refusal(&mut rig, no_tile), RefusalCode::FULL);
    assert_eq!((rig.host.counts().clients, rig.host.world().players().len()), (2, 2));

    let mut rig = Rig::new(&["limits.connections=1"]);
    let [_first, mut second] = [(); 2].map(|()| rig.join_raw(2));
    assert!(second.frames()[0].ends_with(b"no room for more clients: try again later"));
}

#[test]
fn version_1_alone_gets_a_shutdown_after_a_refusal_or_a_kick() {
    let mut rig = Rig::new(&["limits.connections=2"]);
    let mut raws = [1, 2, 1, 2].map(|version| rig.join_raw(version));
    raws[..2].iter_mut().for_each(|raw| _ = raw.frames());
    (1..=2).for_each(|id| rig.host.submit(Input::Kick(PlayerId(id), "out".into())));
    rig.tick();
    let frames = raws.map(|mut raw| raw.frames());
    let opcodes = frames.clone().map(|it| it.iter().map(|frame| frame[0]).collect::<Vec<_>>());
    assert_eq!(opcodes, [&[0xF3, 0xF2][..], &[0xF3], &[0xF1, 0xF2], &[0xF1]]);
    assert_eq!([&frames[0][1], &frames[2][1]], [&[0xF2, 0]; 2]);
}

#[test]
fn a_panic_outside_the_world_is_a_crash_of_the_next_tick() {
    let mut rig = Rig::new(&[]);
    rig.wait_ms(100);
    rig.host.core_mut().record_panic("oops".into());
    assert!(rig.host.tick(100).unwrap_err().to_string().ends_with("tick 3: oops"));
    assert_eq!(rig.host.world().current_tick().0, 2);
}

#[test]
fn a_heartbeat_and_a_goodbye_are_answered() {
    let mut rig = Rig::new(&[]);
    let (mut raw, watcher) = (rig.join_raw(1), rig.join(Version::One));
    raw.frames();
    raw.say(&ToHost::Heartbeat);
    rig.tick();
    raw.say(&ToHost::Heartbeat);
    raw.say(&ToHost::Goodbye);
    raw.send(&[0x01, 2, 2]);
    rig.tick();
    assert!(raw.opcodes() == [0xFB, 0xFB, 0xFF] && !raw.open);
    assert_eq!(rig.client(watcher).view().units().len(), 0);
}

#[test]
fn a_client_that_joins_and_goes_within_one_tick_leaves_nothing() {
    let mut rig = Rig::new(&[]);
    rig.join(Version::Two);
    rig.add(Version::One, "");
    rig.guests.pop();
    rig.tick();
    assert_eq!(rig.host.world().players().len(), 1);
    rig.assert_views_are_true();
}

#[test]
fn a_flood_is_refused_at_the_door_and_the_client_still_learns_the_truth() {
    let mut rig = Rig::new(&["unit.step_ms=1", "limits.commands_per_tick=4", "world.spawn=5,200"]);
    for version in [Version::One, Version::Two] {
        let guest = rig.join(version);
        (0..100).for_each(|_| assert!(rig.client(guest).command(Command::Step(Direction::South))));
        rig.tick();
        assert_eq!(rig.client(guest).me().unwrap().pos.y, 196);
        rig.assert_views_are_true();
        rig.guests.clear();
    }
}

#[test]
fn a_command_that_makes_no_sense_is_still_acknowledged() {
    let mut rig = Rig::new(&[]);
    let mut raw = rig.join_raw(2);
    raw.frames();
    raw.send(&[0xA0, 7, 9]);
    rig.tick();
    assert_eq!(raw.frames(), [[0x92, 0x14, 7]]);
}

#[test]
fn a_client_that_stops_reading_is_dropped_and_the_rest_play_on() {
    let mut rig = Rig::new(&["limits.send_queue_bytes=65536"]);
    let mut stuck = rig.join_raw(1);
    (0..30).for_each(|_| _ = rig.add(Version::One, ""));
    for tick in 0..200 {
        let turn = Command::Turn(Direction::ALL[tick % 4]);
        rig.guests.iter_mut().for_each(|guest| _ = guest.client.command(turn.clone()));
        rig.tick();
    }
    stuck.frames();
    assert!(!stuck.open);
    assert_eq!(rig.host.world().players().len(), 30);
    rig.assert_views_are_true();
}

#[test]
fn closing_a_door_tells_its_clients_why() {
    let mut rig = Rig::new(&[]);
    let guests = [rig.join(Version::One), rig.join(Version::Two), rig.add(Version::One, "")];
    rig.host.unplug(rig.door, ShutdownReason::MAINTENANCE).unwrap();
    rig.tick();
    let ended = Status::Ended(Ending::Shutdown(ShutdownReason::MAINTENANCE));
    assert!(guests.iter().all(|guest| *rig.client(*guest).status() == ended));
    // Version 2 can come back, and has time to even with no grace period.
    rig.wait_ms(1000);
    let owners: Vec<_> = rig.host.world().units().iter().map(|unit| unit.owner).collect();
    assert_eq!(owners, [Some(PlayerId(2))]);
}
