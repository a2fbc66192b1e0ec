//! What a player may not see is never sent.

use mordant_client::Client;
use mordant_protocol::{Hello, Link, Version};
use mordant_sim::{Channel, Command, Direction, Input, PlayerId, Random};
use mordant_testkit::{HeldTiles, Truth};

use crate::rig::*;

#[test]
fn every_view_is_the_truth_while_walls_rise_and_units_hide() {
    let script = r#"
        fn on_start() { for n in 0..200 { set_blocked(random(70), random(45), true); } }
        fn on_tick(tick) {
            let all = units();
            let people = players();
            if all == [] || people == [] { return; }
            let u = all[random(all.len())];
            let p = people[random(people.len())];
            let x = (x_of(u) + random(7)) % 70;
            let y = (y_of(u) + random(7)) % 45;
            switch random(16) {
                0 | 1 => set_hidden(u, random(2) == 0),
                2 => reveal_to(u, p),
                3 => reveal_to_team(u, 1 + random(2)),
                4 => clear_reveals(u),
                5 => set_view_range(u, [(), (), 0, 3, 9, 18][random(6)]),
                6 => set_team(p, random(3)),
                7 => set_watching(p, random(5) == 0),
                8 => set_opaque(x, y, [(), true, false][random(3)]),
                9 => set_blocked(x, y, !is_blocked(x, y)),
                10 => set_unit_name(u, ["", "Grub"][random(2)]),
                11 => spawn_unit(x, y, #{ owner: [p, ()][random(2)], size: 1 + random(3), solid: random(2) == 0 }),
                12 => teleport(u, random(70), random(45)),
                13 => remove_unit(u),
                _ => set_tile_dye(x, y, random(2)),
            }
        }"#;
    let size = ["world.width=70", "world.height=45", "world.spawn=anywhere"];
    let mut rig =
        Rig::scripted(script, &[&size[..], &["unit.step_ms=40", "player.grace_ms=0"]].concat());
    let mut seed = 0;
    for (sight, range) in [
        ("line", "5"),
        ("square", "5"),
        ("square", "all"),
        ("line", "all"),
        ("line", "8"),
        ("square", "2"),
    ] {
        for (key, value) in [("world.sight", sight), ("world.view_range", range)] {
            rig.host.submit(Input::Set { key: key.into(), value: value.into() });
        }
        for _ in 0..if (sight, range) == ("line", "all") { 30 } else { 250 } {
            let held: Vec<_> =
                rig.guests.iter().map(|it| (it.player, HeldTiles::of(&it.client))).collect();
            seed += 1;
            churn(&mut rig, seed, 1);
            for Guest { player, client, .. } in &rig.guests {
                let before = held
                    .iter()
                    .find(|it| it.0 == *player)
                    .map(|it| it.1.clone())
                    .unwrap_or_default();
                assert_eq!(before.check_news(rig.host.world(), *player, client), Ok(()));
            }
        }
    }
    assert!(rig.host.world().has_hidden_units() && rig.host.counts().script_errors == 0);
}

#[test]
fn the_audit_catches_a_tile_or_a_notice_that_is_told_and_not_seen() {
    let mut rig = Rig::scripted(
        "fn on_player_joined(p) { set_watching(p, p == 2); set_tile_dye(30, 30, 1); notify_near(30, 30, 1); }",
        &[],
    );
    let [player, watcher] = [(); 2].map(|()| rig.join(Version::Two));
    let verdict = |guest: usize| {
        HeldTiles::default().check_news(rig.host.world(), PlayerId(1), &rig.guests[guest].client)
    };
    assert_eq!(verdict(player), Ok(()));
    assert!(verdict(watcher).unwrap_err().contains("x: 30, y: 30"));
    let heard = [rig.client(watcher).poll_message().unwrap()];
    let is_fair = |player| Truth::check_heard(rig.host.world(), PlayerId(player), &heard).is_ok();
    assert_eq!([1, 2].map(is_fair), [false, true]);
}

/// Ada has the west, up to x = 12, and the others the east. A door in the west changes while she is
/// far from it. `SECRET` decides all that she cannot see, and nothing that she can.
const TWO_WORLDS: &str = r#"
    fn on_start() {
        set_teams_secret(true);
        for y in 0..40 { for x in 13..=WALL { set_blocked(x, y, true); } }
        set_hidden(spawn_unit(3, 3, #{ solid: false }), true);
    }
    fn on_player_joined(p) { teleport(unit_of(p), if p == 1 { 10 } else { 20 }, 5 + p); }
    fn on_action(p, key) { teleport(unit_of(p), 10, 6 + 14 * key); }
    fn draw(n) { (current_tick() * (7 + SECRET) + SECRET * 3) * 2654435761 / 4096 % n }
    fn on_tick(tick) {
        let ghost = units().find(|it| owner_of(it) == ());
        let u = unit_of(2);
        let x = WALL + 2 + draw(8);
        teleport(ghost, draw(13), draw(11));
        set_tile_dye(x, draw(31), draw(5));
        set_opaque(x, draw(29), draw(2) == 0);
        notify_near(x, draw(17), "click");
        teleport(u, x, draw(19));
        set_team(2, draw(3));
        set_hidden(u, draw(5) == 0);
        set_view_range(u, draw(23));
        set_unit_name(u, `${draw(7)}`);
        if draw(2) == 0 { reveal_to(ghost, 2); } else { clear_reveals(ghost); }
        set_tile_kind(10, 6, if y_of(unit_of(1)) > 14 && tick % 40 < 37 { draw(4) } else { 0 });
    }"#;

/// All that Ada is sent once she has her token, which is random.
fn news_for_ada(sight: &str, wall: u16, secret: u8) -> Vec<Vec<u8>> {
    let source = format!("const SECRET = {secret}; const WALL = {wall}; {TWO_WORLDS}");
    let settings =
        [sight, "world.mode=match", "world.width=40", "world.height=40", "unit.step_ms=50"];
    let mut rig = Rig::scripted(&source, &settings);
    let [_, bo] = ["Ada", "Bo"].map(|name| rig.add(Version::Two, name));
    rig.tick();
    let Guest { mut client, mut link, .. } = rig.guests.remove(0);
    rig.host.submit(Input::StartMatch);
    let (mut random, mut news) = (Random::new(1), Vec::new());
    for tick in 3..400_u64 {
        let (token, mut bytes) = (client.token().unwrap(), Vec::new());
        match tick % 40 {
            _ if tick % 130 == 0 => {
                let mut hello = Hello::new(Version::Two, "Ada");
                hello.token = Some(token);
                (client, link) = (Client::greeting(hello), rig.dialer.connect());
            }
            20 | 0 => _ = client.command(Command::Action(u8::from(tick % 40 == 20))),
            turn if turn % 20 < 4 && tick % 130 > 1 => {
                let way = Direction::ALL[random.below(4) as usize];
                [Command::Turn(way), Command::Step(way)]
                    .into_iter()
                    .for_each(|it| _ = client.command(it));
            }
            _ => {}
        }
        if tick % 16 == 0 {
            rig.client(bo - 1).command(Command::Chat(Channel::NEAR, format!("{secret}").into()));
        }
        client.send(&mut link);
        rig.tick();
        link.read(&mut |more: &[u8]| bytes.extend_from_slice(more));
        client.handle_bytes(&bytes);
        if let Some(at) = bytes.windows(token.0.len()).position(|it| it == token.0) {
            bytes[at..][..token.0.len()].fill(0);
        }
        news.push(bytes);
    }
    assert_eq!((rig.host.counts().script_errors, client.view().own_units().count()), (0, 1));
    news
}

#[test]
fn two_worlds_that_differ_only_out_of_a_players_sight_send_them_the_same_bytes() {
    for (sight, wall) in [("world.sight=line", 13), ("world.sight=square", 17)] {
        let [first, second] = [1, 2].map(|secret| news_for_ada(sight, wall, secret));
        assert!(first.iter().filter(|it| !it.is_empty()).count() > 50);
        assert_eq!(
            first.iter().zip(&second).enumerate().find(|(_, (a, b))| a != b),
            None,
            "{sight}"
        );
    }
    // With no room between them, square sight does show the east.
    assert_ne!(
        news_for_ada("world.sight=square", 13, 1),
        news_for_ada("world.sight=square", 13, 2)
    );
}
