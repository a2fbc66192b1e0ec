//! No client gains by its socket, or loses by another's doing.

use mordant_client::{Client, Status};
use mordant_protocol::{Hello, Lockstep, Version};
use mordant_sim::{
    Channel, Command, Direction, Input, Message, Order, PlayerId, Pos, Setup, World,
};

use crate::rig::*;

#[test]
fn of_two_neighbouring_sockets_each_comes_first_half_of_the_time() {
    let script = "fn on_action(p, key) { notify(1, `${p}.${key}`); }";
    let mut rig = Rig::scripted(script, &[]);
    (0..8).for_each(|_| _ = rig.join(Version::Two));
    let mut wins = 0;
    for _ in 0..200 {
        for guest in &mut rig.guests {
            (1..=2).for_each(|key| assert!(guest.client.command(Command::Action(key))));
        }
        rig.tick();
        let order = notices(rig.client(0));
        assert_eq!(order.len(), 16);
        assert!(order.chunks(2).all(|own| own[0].replace(".1", ".2") == own[1]), "{order:?}");
        let place = |text| order.iter().position(|it| it == text);
        wins += u32::from(place("4.1") < place("5.1"));
    }
    assert!((75..=125).contains(&wins), "{wins}");
}

#[test]
fn commands_keep_their_place_between_a_players_comings_and_goings() {
    let mut rig = Rig::new(&["player.grace_ms=9000"]);
    (0..3).for_each(|_| _ = rig.join(Version::Two));
    for round in 0..20 {
        let way = Direction::ALL[round % 4];
        for guest in &mut rig.guests {
            guest.client.command(Command::Turn(way));
            guest.client.send(&mut guest.link);
        }
        let back = Client::returning(rig.client(1).token().unwrap());
        (rig.guests[1].client, rig.guests[1].link) = (back, rig.dialer.connect());
        rig.tick();
        assert!(rig.host.world().units().iter().all(|unit| unit.facing == way));
        rig.assert_views_are_true();
    }
}

fn lines(client: &mut Client) -> Vec<PlayerId> {
    let speaker =
        |message| if let Message::Chat { from, .. } = message { Some(from) } else { None };
    std::iter::from_fn(|| client.poll_message()).filter_map(speaker).collect()
}

fn shout(client: &mut Client, count: usize) {
    (0..count)
        .for_each(|_| _ = client.command(Command::Chat(Channel::ALL, "😀".repeat(500).into())));
}

#[test]
fn a_burst_of_chat_is_late_and_whole_and_speakers_take_turns() {
    let mut rig = Rig::new(&["game.script=none"]);
    (0..300).for_each(|_| _ = rig.add(Version::Two, ""));
    rig.tick();
    (0..20).for_each(|guest| shout(rig.client(guest), 5));
    let before = rig.host.counts().bytes_out;
    rig.tick();
    let counts = rig.host.counts();
    assert!(counts.bytes_out - before < 9 << 20 && counts.waiting_chat > 80, "{counts:?}");
    rig.client(20).command(Command::Chat(Channel::ALL, "may I?".into()));
    rig.tick();
    assert_eq!(rig.host.counts().chat_late_ticks, 1);
    rig.wait_ms(1000);
    for guest in &mut rig.guests {
        let heard = lines(&mut guest.client);
        assert_eq!(heard.len(), 101);
        assert!(heard[..50].contains(&PlayerId(21)));
    }
    assert_eq!(rig.host.counts().waiting_chat, 0);
}

#[test]
fn others_chat_does_not_cost_a_slow_reader_their_connection() {
    let mut rig = Rig::new(&["game.script=none", "limits.send_queue_bytes=131072"]);
    (0..31).for_each(|_| _ = rig.join(Version::Two));
    let mut slow = rig.guests.pop().unwrap();
    (0..30).for_each(|guest| shout(rig.client(guest), 5));
    rig.wait_ms(1000);
    slow.client.receive(&mut slow.link);
    assert_eq!(*slow.client.status(), Status::Playing);
    assert!(matches!(&notices(&mut slow.client)[..], [only] if only.contains("too slow")));
    assert_eq!(lines(rig.client(0)).len(), 150);
}

#[test]
fn tiles_go_out_no_faster_than_their_client_reads() {
    let config =
        config(&["world.view_range=all", "limits.send_queue_bytes=131072", "game.script=none"]);
    let mut setup = Setup::default();
    let mut map = config.new_world(1).unwrap().map().clone();
    for pos in map.bounds().tiles() {
        map.set(pos, mordant_sim::Tile::new(0, false, 0x10_0000 + u32::from(pos.x)));
    }
    (setup.settings, setup.map) = (config.rules.clone(), Some(map));
    let mut rig = Rig::around(World::new(setup).unwrap(), &config, None);
    rig.add(Version::Two, "");
    let mut slow = rig.guests.pop().unwrap();
    for _ in 0..40 {
        rig.wait_ms(1000);
        slow.client.receive(&mut slow.link);
        slow.client.send(&mut slow.link);
    }
    assert_eq!(*slow.client.status(), Status::Playing);
    assert!(slow.client.traffic().bytes_in > 3 * 131_072);
    assert!(slow.client.view().tile(Pos::new(255, 255)).is_some());
}

#[test]
fn a_pause_holds_commands_and_not_chat_a_return_or_a_kick() {
    let settings = ["world.mode=match", "match.wait_for_players=true", "match.wait_ms=60000"];
    let mut rig =
        Rig::new(&[&settings[..], &["replicas.allow=anyone", "unit.step_ms=50"]].concat());
    (0..2).for_each(|_| _ = rig.join(Version::Two));
    let mut hello = Hello::new(Version::Two, "");
    hello.lockstep = Some(Lockstep::new("", true));
    rig.add_with(hello);
    rig.wait_ms(200);
    rig.host.submit(Input::StartMatch);
    let _slow = rig.guests.pop();
    rig.tick();
    let army = [rig.client(0).me().unwrap().id];
    assert!(rig.client(0).order(&army, Order::Move(Pos::new(128, 128)), false));
    rig.wait_ms(2000);
    assert_eq!(rig.host.waiting_for(), Some(PlayerId(3)));
    let marcher = |rig: &Rig| rig.host.world().unit(army[0]).unwrap().pos();
    let facing = |rig: &Rig| rig.host.world().first_unit(PlayerId(2)).unwrap().facing;
    let (held_at, faced) = (marcher(&rig), facing(&rig));
    let way = Direction::ALL[(faced as usize + 1) % 4];

    rig.client(1).command(Command::Turn(way));
    rig.client(1).command(Command::Chat(Channel::ALL, "shall we wait?".into()));
    rig.wait_ms(300);
    assert_eq!(lines(rig.client(0)), [PlayerId(2)]);
    let back = Client::returning(rig.client(0).token().unwrap());
    (rig.guests[0].client, rig.guests[0].link) = (back, rig.dialer.connect());
    rig.wait_ms(300);
    assert_eq!(*rig.client(0).status(), Status::Playing);
    assert_eq!(rig.client(0).view().waiting_for(), Some(PlayerId(3)));
    assert_eq!(
        (marcher(&rig), facing(&rig), rig.client(1).me().unwrap().facing),
        (held_at, faced, way)
    );

    rig.host.submit(Input::Kick(PlayerId(3), "too slow".into()));
    rig.wait_ms(500);
    assert_eq!((rig.client(0).view().waiting_for(), facing(&rig)), (None, way));
    assert_ne!(marcher(&rig), held_at);
    rig.assert_views_are_true();
}
