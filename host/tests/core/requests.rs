//! What a client asks of the host itself: art, and a pass for another device.

use std::sync::Arc;

use mordant_client::Client;
use mordant_protocol::{Hello, ToClient, ToHost, Token, Version};

use crate::rig::{Raw, Rig, verdict};

/// The messages that have come, with their parts joined.
fn messages(raw: &mut Raw) -> Vec<Vec<u8>> {
    let (mut all, mut parts) = (Vec::new(), Vec::new());
    for frame in raw.frames() {
        match frame[0] {
            0x8E => parts.extend(&frame[1..]),
            0x8F => all.push([&std::mem::take(&mut parts), &frame[1..]].concat()),
            _ => all.push(frame),
        }
    }
    all.into_iter().filter(|it| (0x98..=0x9B).contains(&it[0])).collect()
}

fn ask(rig: &mut Rig, raw: &mut Raw, request: &ToHost<'_>) -> Vec<u8> {
    raw.say(request);
    rig.tick();
    let [answer] = messages(raw).try_into().unwrap();
    answer
}

#[test]
fn art_comes_in_parts_and_a_change_is_told() {
    let mut rig = Rig::new(&[]);
    let picture: Arc<[u8]> = (0..100_000_u32).map(|it| (it % 251) as u8).collect();
    rig.host.core_mut().set_art("a.json".into(), [("b.png".into(), picture.clone())].into());
    let (mut raw, mut other) = (rig.join_raw(2), rig.join_raw(2));
    let answer = ask(&mut rig, &mut raw, &ToHost::Fetch { file: "", offset: 0 });
    assert_eq!(ToClient::read(&answer), Some(ToClient::Art("a.json")));

    let mut got = Vec::<u8>::new();
    while got.len() < picture.len() {
        let answer =
            ask(&mut rig, &mut raw, &ToHost::Fetch { file: "b.png", offset: got.len() as u64 });
        let Some(ToClient::Part { size: 100_000, bytes, .. }) = ToClient::read(&answer) else {
            panic!()
        };
        got.extend(bytes);
    }
    assert_eq!(got, *picture);
    for (file, size) in [("../world.mordant", 0), ("b.png", 100_000)] {
        let answer = ask(&mut rig, &mut raw, &ToHost::Fetch { file, offset: u64::MAX });
        assert_eq!(
            ToClient::read(&answer),
            Some(ToClient::Part { file, size, offset: u64::MAX, bytes: &[] })
        );
    }

    rig.host.core_mut().set_art("c.json".into(), [].into());
    rig.tick();
    assert_eq!(ToClient::read(&messages(&mut raw)[0]), Some(ToClient::Art("c.json")));
    assert!(messages(&mut other).is_empty());
}

#[test]
fn a_crowd_takes_turns_at_the_art() {
    let mut rig = Rig::new(&[]);
    rig.host.core_mut().set_art(String::new(), [("b".into(), vec![0; 1 << 16].into())].into());
    let mut crowd = Vec::from_iter((0..40).map(|_| rig.join_raw(2)));
    crowd.iter_mut().for_each(|it| it.say(&ToHost::Fetch { file: "b", offset: 0 }));
    let served = [(); 3].map(|()| {
        rig.tick();
        crowd.iter_mut().map(|it| messages(it).len()).sum::<usize>()
    });
    assert_eq!(served, [32, 8, 0]);
}

#[test]
fn a_pass_moves_a_player_once_and_for_five_minutes() {
    let mut rig = Rig::new(&["player.grace_ms=600000"]);
    let pass_of = |rig: &mut Rig, raw: &mut Raw| match ToClient::read(&ask(rig, raw, &ToHost::Move))
    {
        Some(ToClient::Pass { pass, ms: 300_000 }) => pass,
        other => panic!("{other:?}"),
    };
    let visit = |rig: &mut Rig, token, claim| {
        let mut hello = Hello::new(Version::Two, "");
        (hello.token, hello.claim) = (Some(token), Some(Token([claim; 16])));
        rig.visit(Client::greeting(hello), None)
    };
    let mut first = rig.join_raw(2);
    let joined = first.frames().into_iter().find(|it| it[0] == 0x80).unwrap();
    let Some(ToClient::Joined { player, token, .. }) = ToClient::read(&joined) else { panic!() };
    let (replaced, pass) = (pass_of(&mut rig, &mut first), pass_of(&mut rig, &mut first));
    assert_eq!(verdict(&visit(&mut rig, replaced, 1)), 5);

    assert_eq!(visit(&mut rig, pass, 1).0.view().player(), Some(player));
    assert!(first.opcodes().contains(&0xF3));
    assert_eq!([pass, token].map(|it| verdict(&visit(&mut rig, it, 2))), [5, 5]);
    // The same device, whose answer was lost.
    let again = visit(&mut rig, pass, 1).0;
    assert_eq!(again.view().player(), Some(player));
    assert_eq!(verdict(&visit(&mut rig, again.token().unwrap(), 3)), 0);

    let mut slow = rig.join_raw(2);
    let late = pass_of(&mut rig, &mut slow);
    rig.now_ms += 300_000;
    assert_eq!(verdict(&visit(&mut rig, late, 4)), 5);
}
