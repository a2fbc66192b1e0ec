//! What a player may not see is never sent.

use mordant_protocol::Version;
use mordant_sim::{Input, PlayerId};
use mordant_testkit::{HeldTiles, Truth, compare_twins};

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

#[test]
fn two_worlds_that_differ_only_out_of_a_players_sight_send_them_the_same_bytes() {
    for seed in 0..4 {
        compare_twins(seed, "line", 1).unwrap();
        compare_twins(seed, "square", 5).unwrap();
    }
    assert!(compare_twins(1, "square", 1).unwrap_err().to_string().contains("differ only"));
}
