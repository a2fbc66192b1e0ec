use crate::rig::*;

const NONE: [u8; 0] = [];

fn sighting(id: u8, x: u8, y: u8, facing: u8) -> Vec<u8> {
    vec![0, 0, 0, 0, 0, 0, 0, id, 0, x, 0, y, facing]
}

fn joined(rig: &mut Rig) -> Raw {
    let mut raw = rig.join_raw(1);
    raw.frames();
    raw
}

#[test]
fn login_is_accepted_welcome_and_a_batch_with_the_player_in_it() {
    let mut rig = Rig::new(&[]);
    let (mut a, mut b) = (joined(&mut rig), rig.join_raw(1));
    let (first, second) = (sighting(1, 5, 5, 2), sighting(2, 5, 4, 2));
    let batch = [&[0x25, 2], &second[..], &first].concat();
    assert_eq!(b.frames(), [vec![0xF0], [&[0x10], &second[..]].concat(), batch]);
    assert_eq!(a.frames(), [[&[0x25, 1], &second[..]].concat()]);
}

#[test]
fn a_step_is_told_to_the_watcher_and_not_to_the_walker() {
    let mut rig = Rig::new(&[]);
    let (mut a, mut b) = (joined(&mut rig), joined(&mut rig));
    a.frames();
    b.send(&[0x01, 2, 2]);
    rig.tick();
    assert_eq!(a.frames(), [[&[0x25, 1], &sighting(2, 5, 3, 2)[..]].concat()]);
    assert_eq!(b.opcodes(), NONE);
}

#[test]
fn a_refusal_gives_the_place_at_the_end_of_its_tick() {
    let mut rig = Rig::new(&[]);
    let mut a = joined(&mut rig);
    [[0x01, 0, 0], [0x01, 2, 2]].iter().for_each(|step| a.send(step));
    rig.tick();
    assert_eq!(a.frames(), [[0x11, 0, 5, 0, 4, 2]]);
}

#[test]
fn a_correction_is_repeated_once_when_the_player_has_stood_still_for_a_second() {
    let mut rig = Rig::new(&[]);
    let mut a = joined(&mut rig);
    a.send(&[0x01, 9, 9]);
    rig.tick();
    assert_eq!(a.opcodes(), [0x11]);
    for _ in 0..3 {
        a.send(&[0x01, 2, 2]);
        rig.wait_ms(1000);
        assert_eq!(a.opcodes(), NONE);
    }
    rig.tick();
    let [position, ping] = &a.frames()[..] else { panic!("not two frames") };
    assert_eq!((&position[..], ping[0]), (&[0x11, 0, 5, 0, 2, 2][..], 0xF8));
    a.send(&[&[0xF9], &ping[1..]].concat());
    a.send(&[0x01, 2, 2]);
    rig.wait_ms(3000);
    assert_eq!(a.opcodes(), NONE);
}

#[test]
fn a_step_that_has_crossed_the_second_correction_earns_a_third_however_late() {
    let mut rig = Rig::new(&[]);
    let mut a = joined(&mut rig);
    a.send(&[0x01, 9, 9]);
    rig.wait_ms(5000);
    assert_eq!(a.opcodes(), [0x11, 0x11, 0xF8]);
    a.send(&[0xF9, 0, 0, 0, 0]);
    a.send(&[0x01, 2, 2]);
    rig.wait_ms(3000);
    assert_eq!(a.frames()[0], [0x11, 0, 5, 0, 4, 2]);
}

#[test]
fn a_step_sent_with_the_handshake_is_taken() {
    let mut rig = Rig::new(&[]);
    let mut a = rig.connect_raw();
    a.send(b"\x00\x00\x01DYEW");
    a.send(&[0x01, 2, 2]);
    rig.tick();
    assert_eq!(a.frames()[1], [&[0x10], &sighting(1, 5, 4, 2)[..]].concat());
}

#[test]
fn the_messages_of_the_other_version_are_ignored() {
    let mut rig = Rig::new(&[]);
    let (mut one, mut two) = (joined(&mut rig), rig.join_raw(2));
    let before = rig.host.world().units();
    one.send(&[0xA1, 1, 0]);
    two.send(&[0x02, 0]);
    rig.tick();
    assert_eq!(rig.host.world().units(), before);
}
