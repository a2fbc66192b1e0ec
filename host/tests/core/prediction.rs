use std::ops::RangeInclusive;

use mordant_client::{Client, Ending, Status};
use mordant_protocol::Version;
use mordant_sim::Direction::*;
use mordant_sim::{Direction, PlayerId, Pos};
use mordant_transport_mem::{Lagged, MemLink};

use crate::rig::*;

/// A client at the far end of a slow network.
struct Distant(Client, Lagged<MemLink>);

impl Distant {
    fn join(rig: &mut Rig, version: Version, delay_ms: RangeInclusive<u64>, seed: u64) -> Self {
        let link = Lagged::new(rig.dialer.connect(), delay_ms, seed);
        let mut distant = Self(Client::new(version, ""), link);
        distant.play(rig, 1000, None, |_| {});
        distant
    }

    /// Holds a key, or none, and shows `each` the predicted place every millisecond.
    fn play(&mut self, rig: &mut Rig, ms: u64, key: Option<Direction>, mut each: impl FnMut(Pos)) {
        let Self(client, link) = self;
        for now_ms in rig.now_ms..rig.now_ms + ms {
            link.advance(now_ms);
            client.receive(link);
            key.map(|direction| client.walk(direction, now_ms));
            client.send(link);
            link.advance(now_ms);
            client.me().into_iter().for_each(|me| each(me.pos));
            if now_ms == rig.now_ms {
                rig.tick();
            }
        }
    }
}

#[test]
fn an_honest_client_up_to_150_ms_late_is_never_corrected() {
    for (version, seed) in
        [(Version::One, 1), (Version::One, 2), (Version::Two, 3), (Version::Two, 4)]
    {
        let mut rig = Rig::new(&[]);
        let mut distant = Distant::join(&mut rig, version, 0..=150, seed);
        let mut last_x = 0;
        distant.play(&mut rig, 200 * 280, Some(East), |pos| {
            assert!(pos.x >= std::mem::replace(&mut last_x, pos.x), "the player snapped back");
        });
        distant.play(&mut rig, 2000, None, |_| {});
        assert_eq!(distant.0.traffic().corrections, 0);
        assert_eq!(rig.host.world().first_unit(PlayerId(1)).unwrap().x, 205);
    }
}

#[test]
fn steps_that_are_not_acknowledged_are_replayed_on_top_of_a_refusal() {
    let mut rig = Rig::new(&[]);
    let mut distant = Distant::join(&mut rig, Version::Two, 400..=400, 1);
    // Someone takes the tile to the south, and the client steps there before it can know.
    rig.join(Version::One);
    distant.play(&mut rig, 50, Some(South), |pos| assert_eq!(pos, Pos::new(5, 4)));
    let mut path = Vec::new();
    distant.play(&mut rig, 1100, Some(East), |pos| path.push((pos.x, pos.y)));
    distant.play(&mut rig, 1000, None, |pos| path.push((pos.x, pos.y)));
    path.dedup();
    assert_eq!(path, [(5, 4), (6, 4), (6, 5), (7, 5), (8, 5), (9, 5)]);
    assert_eq!(distant.0.traffic().corrections, 1);
    assert_eq!(rig.host.world().first_unit(PlayerId(1)).unwrap().pos(), Pos::new(9, 5));
}

#[test]
fn a_player_is_held_still_while_the_host_does_not_answer() {
    let mut rig = Rig::new(&[]);
    let guest = rig.join(Version::Two);
    let steps = (0..100).filter(|step| rig.client(guest).walk(East, step * 280)).count();
    assert!(steps == 7 && rig.client(guest).is_waiting_for_host());
    rig.tick();
    assert!(!rig.client(guest).is_waiting_for_host());
}

#[test]
fn a_wall_stops_the_prediction_too() {
    let mut rig = Rig::new(&["world.shape=diamond", "world.width=9", "world.height=9"]);
    let mut distant = Distant::join(&mut rig, Version::Two, 100..=100, 1);
    distant.play(&mut rig, 3000, Some(East), |pos| assert!(pos.x <= 7));
    assert_eq!((distant.0.me().unwrap().pos.x, distant.0.traffic().corrections), (7, 0));
}

#[test]
fn a_client_that_is_sent_nonsense_says_so() {
    let step_of_a_stranger = [0x11, 0x68, 0, 4, 0x83, 1, 0x40, 9];
    for bytes in [&b"HTTP/1.1 400"[..], &step_of_a_stranger] {
        let mut client = Client::new(Version::Two, "");
        client.handle_bytes(bytes);
        assert_eq!(*client.status(), Status::Ended(Ending::Garbled));
    }
}
