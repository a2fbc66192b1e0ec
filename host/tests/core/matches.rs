use mordant_client::{Client, Ending, Status};
use mordant_protocol::{RefusalCode, Version};
use mordant_sim::*;

use crate::rig::*;

const SCRIPT: &str = r#"fn on_action(player, key) {
    if key == 1 { end_match(player); }
    if key == 2 { set_watching(player, !is_watching(player)); }
    if key == 3 { set_team(player, random(3)); }
    if key == 4 { spawn_unit(random(30), random(30), #{ owner: player, size: 1 + random(3), solid: random(4) > 0 }); }
    if key == 5 && unit_of(player) != () { remove_unit(unit_of(player)); }
    if key == 6 { set_tile_dye(random(30), random(30), 1 + random(99)); show_status(player, [random(9)]); }
    if key == 7 { notify_near(x_of(unit_of(player)), y_of(unit_of(player)), "here"); }
}"#;

fn lobby(players: usize, settings: &[&str]) -> Rig {
    let usual = ["world.mode=match", "world.width=60", "world.height=60", "match.result_ms=100"];
    let mut rig = Rig::scripted(SCRIPT, &[&usual, settings].concat());
    (0..players).for_each(|number| _ = rig.add(Version::Two, &format!("P{number}")));
    rig.tick();
    rig
}

fn all_ready(rig: &mut Rig) {
    rig.guests.iter_mut().for_each(|guest| _ = guest.client.command(Command::Ready(true)));
    rig.tick();
}

#[track_caller]
fn assert_refused(rig: &mut Rig, version: Version, code: RefusalCode, why: &str) {
    rig.join(version);
    let status = rig.guests.pop().unwrap().client.status().clone();
    let is_it = matches!(&status, Status::Ended(Ending::Refused(it, text)) if *it == code && text.contains(why));
    assert!(is_it, "{status:?}");
}

#[test]
fn players_meet_in_the_lobby_play_a_match_and_meet_again_in_a_smaller_world() {
    let mut rig = lobby(2, &["unit.per_player=20", "match.max_players=2"]);
    assert_refused(&mut rig, Version::Two, RefusalCode::FULL, "all the players");
    assert_refused(&mut rig, Version::One, RefusalCode::VERSION, "matches");
    rig.client(1).command(Command::Ready(true));
    rig.tick();
    let roster = rig.client(0).view().roster().clone();
    let members: Vec<_> = roster.members.iter().map(|it| (&*it.name, it.ready)).collect();
    assert_eq!((members, roster.leader), (vec![("P0", false), ("P1", true)], Some(PlayerId(1))));

    all_ready(&mut rig);
    assert_eq!(rig.client(1).view().own_units().count(), 20);
    rig.assert_views_are_true();
    assert_refused(&mut rig, Version::Two, RefusalCode::MATCH, "under way");
    rig.client(1).command(Command::Action(6));
    rig.client(1).command(Command::Action(1));
    rig.tick();
    assert!(rig.client(0).view().roster().members[1].won);
    rig.wait_ms(200);
    let view = rig.client(0).view();
    assert_eq!((view.roster().stage, view.units().len()), (Stage::Lobby, 0));

    for (key, value) in [("world.width", "10"), ("world.height", "3"), ("world.height", "4")] {
        rig.client(0).command(Command::Set((key.into(), value.into()).into()));
    }
    rig.tick();
    assert!(
        matches!(rig.client(0).poll_message(), Some(Message::Notice(why)) if why.contains("does not fit"))
    );
    rig.assert_views_are_true();
    all_ready(&mut rig);
    let view = rig.client(1).view();
    assert_eq!((view.units().len(), view.settings().height), (40, 4));
    rig.assert_views_are_true();
}

#[test]
fn a_player_who_drops_mid_match_gets_their_army_back_long_after() {
    let mut rig = lobby(2, &["unit.per_player=5", "player.grace_ms=100"]);
    all_ready(&mut rig);
    let Guest { player, client, .. } = rig.guests.remove(1);
    rig.wait_ms(5000);
    assert!(!rig.client(0).view().roster().members[1].is_connected);
    let client = Client::returning(client.token().unwrap());
    rig.guests.push(Guest { player, client, link: rig.dialer.connect() });
    rig.tick();
    assert_eq!(rig.client(1).view().own_units().count(), 5);
    rig.assert_views_are_true();
}

#[test]
fn views_are_true_while_armies_fight_and_teams_watchers_and_matches_come_and_go() {
    for seed in 0..8 {
        let range = [
            "world.view_range=3",
            "world.view_range=6",
            "world.view_range=all",
            "world.view_range=0",
        ];
        let size = ["unit.size=1", "unit.size=2"][seed % 2];
        let mode = ["world.mode=match", "world.mode=match", "world.mode=open"][seed % 3];
        let settings = [
            range[seed % 4],
            size,
            mode,
            "unit.per_player=6",
            "unit.step_ms=60",
            "attack.damage=40",
        ];
        let (mut rig, mut random) = (lobby(5, &settings), Random::new(seed as u64));
        for tick in 0..500 {
            if tick % 100 == 50 {
                let value = ["all", "2", "9"][random.below(3) as usize].into();
                rig.host.submit(Input::Set { key: "world.view_range".into(), value });
            }
            for Guest { client, .. } in &mut rig.guests {
                let army: Vec<_> = client.view().own_units().map(|unit| unit.id).collect();
                let goal = Pos::new(random.below(60) as u16, random.below(60) as u16);
                match random.below(400) {
                    _ if client.view().roster().stage == Stage::Lobby => {
                        client.command(Command::Ready(true))
                    }
                    0 => client.command(Command::Action(1)),
                    1..50 => client.command(Command::Action(2 + random.below(5) as u8)),
                    50..65 => client.order(&army, Order::AttackMove(goal), false),
                    _ => true,
                };
            }
            rig.tick();
            rig.assert_views_are_true();
        }
        assert!(rig.host.counts().moves > 1000, "seed {seed}");
    }
}

#[test]
fn what_is_said_near_a_unit_reaches_its_team_and_those_who_watch() {
    let script = format!(
        "{SCRIPT} fn on_match_start() {{ set_team(1, 1); set_team(2, 1); set_watching(3, true); }}"
    );
    let mut rig = Rig::scripted(&script, &["world.mode=match"]);
    (0..4).for_each(|_| _ = rig.join(Version::Two));
    all_ready(&mut rig);
    rig.client(0).command(Command::Action(7));
    rig.tick();
    assert_eq!(
        [0, 1, 2, 3].map(|it| rig.client(it).poll_message().is_some()),
        [true, true, true, false]
    );
}

#[test]
fn an_order_for_more_units_than_a_frame_holds_reaches_them_all() {
    let mut rig = Rig::new(&["unit.per_player=12000"]);
    rig.join(Version::Two);
    let some: Vec<_> = rig.client(0).view().own_units().map(|unit| unit.id).step_by(2).collect();
    assert!(rig.client(0).order(&some, Order::Move(Pos::new(250, 250)), false));
    rig.tick();
    let world = rig.host.world();
    assert!(world.units().iter().all(|unit| world.orders(unit.id).len() == unit.id.0 as usize % 2));
}
