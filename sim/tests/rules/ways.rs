//! Units keep their speed, find the ways that there are, and get no further than hands would.

use mordant_sim::*;

use crate::army::*;
use crate::paths::BUILD;

fn open(width: u16, height: u16, script: &str, settings: &[(&str, &str)]) -> Battle {
    Battle::new(walled(width, height, |_, _| false), script, settings)
}

fn wait(battle: &mut Battle, ticks: usize) {
    (0..ticks).for_each(|_| _ = battle.tick(&[]));
}

fn units_of(battle: &Battle, player: PlayerId) -> Vec<UnitId> {
    battle.world.player(player).unwrap().units().to_vec()
}

fn printed(battle: &Battle) -> Vec<String> {
    let text = |event: &Event| match event {
        Event::Printed { text, .. } => Some(text.to_string()),
        _ => None,
    };
    battle.events.iter().filter_map(text).collect()
}

#[test]
fn a_faster_hunter_keeps_hitting_a_target_that_walks_away() {
    let script = "fn on_player_joined(player) { set_speed(unit_of(player), 100 + 50 * player); }";
    let mut battle = open(128, 9, script, &[("unit.hp", "10000")]);
    let (hunter, prey) = (battle.join(1, 10, 4), battle.join(1, 13, 4));
    battle.order(&prey, to(125, 4));
    battle.order(&hunter, Order::Attack(prey[0]));
    wait(&mut battle, 400);
    let hits = (10_000 - battle.unit(prey[0]).hp) / 10;
    assert!(hits >= 25, "{hits} of the 40 that 20 s allow");
}

#[test]
fn a_unit_that_gets_a_new_goal_on_every_tick_keeps_its_speed_and_gets_past_others() {
    let mut battle = open(200, 9, BUILD, &[("unit.step_ms", "100")]);
    let unit = battle.join(1, 0, 4);
    battle.join(0, 0, 0);
    (2..=6).for_each(|y| battle.command(&format!("unit 30 {y} 2 1")));
    (0..200).for_each(|tick| battle.order(&unit, to(190 + tick % 7, 4)));
    assert!(battle.steps_of(unit[0]) >= 98 && battle.unit(unit[0]).x >= 88);
}

#[test]
fn a_way_that_opens_is_taken_whether_it_is_the_only_one_or_a_shorter() {
    for (top, work) in [(40, "100000"), (38, "100000"), (40, "300"), (38, "1000")] {
        let map = walled(60, 40, |x, y| x == 40 && y < top);
        let mut battle =
            Battle::new(map, BUILD, &[("path.tick_work", work), ("unit.step_ms", "200")]);
        let unit = battle.join(1, 0, 2);
        battle.order(&unit, to(50, 2));
        while battle.steps_of(unit[0]) == 0 {
            battle.tick(&[]);
        }
        battle.command("door 40 2 2");
        battle.settle(600);
        assert_eq!(battle.unit(unit[0]).pos(), Pos::new(50, 2), "{top}, {work}");
        assert!(battle.steps_of(unit[0]) <= 90, "{top}, {work}: round the wall is 122");
    }
}

#[test]
fn a_map_that_never_rests_keeps_no_unit_from_ending_its_order() {
    let flicker = "fn on_tick(tick) { set_blocked(38, 30, tick % 2 == 0); set_blocked(42, 30, tick % 2 == 1); }";
    let map = walled(60, 40, |x, _| x == 40);
    let mut battle = Battle::new(map, flicker, &[("path.tick_work", "1000")]);
    let unit = battle.join(1, 0, 2);
    battle.order(&unit, to(50, 2));
    battle.settle(400);
    assert_eq!(battle.unit(unit[0]).pos(), Pos::new(39, 2));
}

/// The other door is further than any detour looks.
#[test]
fn a_group_whose_door_a_stranger_holds_goes_round_by_another() {
    for size in [1, 2] {
        let map = walled(30, 150, |x, y| x == 15 && (size..148).contains(&y));
        let mut battle = Battle::new(map, BUILD, &[("unit.size", &size.to_string())]);
        let army = battle.join(12, 5, 2);
        battle.join(0, 0, 0);
        battle.command("unit 15 0 2 1");
        battle.order(&army, to(25, 2));
        battle.settle(900);
        battle.assert_all(&army, |unit| unit.x > 15 && unit.y < 15);
    }
}

#[test]
fn a_door_that_its_holder_has_left_is_used_again() {
    let mut battle = Battle::new(walled(30, 150, |x, y| x == 15 && (1..149).contains(&y)), "", &[]);
    let (unit, stranger) = (battle.join(1, 10, 0), battle.join(1, 15, 0));
    battle.order(&unit, to(25, 0));
    wait(&mut battle, 125);
    assert!(battle.unit(unit[0]).y > 5, "it has set out for the other");
    battle.order(&stranger, to(29, 9));
    battle.settle(100);
    assert_eq!(battle.unit(unit[0]).pos(), Pos::new(25, 0));
}

#[test]
fn a_gap_in_a_wall_that_only_the_script_knows_is_found() {
    let mut battle = open(24, 40, "fn can_step(unit, x, y) { x != 12 || y == 35 }", &[]);
    let army = battle.join(3, 3, 5);
    battle.order(&army, to(20, 5));
    battle.settle(2500);
    battle.assert_all(&army, |unit| unit.pos().distance(Pos::new(20, 5)) <= 1);
}

#[test]
fn a_friend_that_the_script_holds_in_a_doorway_is_gone_round() {
    let map = walled(20, 40, |x, y| x == 10 && (1..39).contains(&y));
    let script = "fn on_player_joined(player) { teleport(2, 10, 0); }
        fn can_step(unit, x, y) { unit == 1 }";
    let mut battle = Battle::new(map, script, &[]);
    let unit = battle.join(2, 5, 0)[0];
    battle.order(&[unit], to(15, 0));
    battle.settle(250);
    assert_eq!(battle.unit(unit).pos(), Pos::new(15, 0));
}

#[test]
fn crowds_of_large_friends_pass_each_other_in_a_long_pass() {
    for (west_size, east_size, count) in [(2, 2, 36), (3, 3, 16), (3, 1, 20), (2, 4, 12)] {
        let width = u16::max(west_size, east_size);
        let map = walled(110, 50, |x, y| (40..=60).contains(&x) && !(24..24 + width).contains(&y));
        let mut battle = Battle::new(map, BUILD, &[]);
        battle.join(0, 0, 0);
        (0..count).for_each(|_| battle.command(&format!("unit 16 25 1 {west_size}")));
        (0..count).for_each(|_| battle.command(&format!("unit 86 25 1 {east_size}")));
        let all = units_of(&battle, ADA);
        let (west, east) = all.split_at(count);
        battle.order(west, to(95, 24));
        battle.order(east, to(12, 24));
        battle.settle(2000);
        battle.assert_all(west, |unit| unit.x > 60);
        battle.assert_all(east, |unit| unit.x < 40);
    }
}

#[test]
fn a_long_row_of_small_idle_friends_is_passed_no_faster_than_by_walking() {
    let mut battle = open(200, 2, BUILD, &[]);
    battle.join(0, 0, 0);
    battle.command("unit 0 0 1 2");
    (4..150).for_each(|x| battle.command(&format!("unit {x} 0 1 1")));
    let unit = units_of(&battle, ADA)[0];
    battle.order(&[unit], to(190, 0));
    for tick in 0..400 {
        assert!(battle.unit(unit).x <= tick + 12);
        battle.tick(&[]);
    }
    assert_eq!(battle.unit(unit).x, 190);
}

#[test]
fn a_players_hunter_goes_to_where_it_lost_sight_and_the_scripts_follows_on() {
    let script = r#"fn on_player_joined(player) { set_speed(unit_of(player), 250 - 100 * player); }
        fn on_command(name, words) { attack_unit(1, 2); }"#;
    for by_script in [false, true] {
        let mut battle = open(60, 60, script, &[]);
        let (hunter, prey) = (battle.join(1, 10, 5), battle.join(1, 13, 5));
        [to(50, 5), to(50, 50)].into_iter().for_each(|it| _ = battle.give(&prey, it, true));
        match by_script {
            true => battle.command("attack"),
            false => battle.order(&hunter, Order::Attack(prey[0])),
        }
        battle.settle(600);
        assert_eq!(battle.world.unit(prey[0]).is_none(), by_script);
        assert!(by_script || (14..22).contains(&battle.unit(hunter[0]).x));
    }
}

#[test]
fn what_any_friend_sees_is_chased_and_an_attack_move_seeks_no_further_than_that() {
    let mut battle = open(60, 30, BUILD, &[("attack.seek_range", "12")]);
    let (ours, theirs) = (battle.join(1, 0, 0), battle.join(1, 30, 10));
    battle.order(&ours, Order::AttackMove(Pos::new(59, 0)));
    battle.settle(100);
    assert_eq!(battle.unit(theirs[0]).hp, 100);
    battle.command("unit 30 14 1 1");
    battle.order(&ours, Order::Attack(theirs[0]));
    battle.settle(200);
    assert!(battle.world.unit(theirs[0]).is_none());
}

#[test]
fn no_order_attacks_what_is_not_solid() {
    let script = "fn on_damage(unit, amount, by) { set_solid(unit, false); }";
    let mut battle = open(9, 9, script, &[]);
    let (ours, theirs) = (battle.join(1, 0, 0), battle.join(1, 3, 0));
    battle.order(&ours, Order::Attack(theirs[0]));
    battle.settle(30);
    assert_eq!(battle.unit(theirs[0]).hp, 90);
    assert_eq!(battle.give(&ours, Order::Attack(theirs[0]), false), [Refusal::BadValue]);
}

/// Two crowds cross, so that every remedy is used.
#[test]
fn every_step_of_every_remedy_is_judged_and_heard_as_one_by_hand_is() {
    let script = format!(
        r#"{BUILD}
        fn on_start() {{ for y in 0..20 {{ mark_tile(25, y, "line"); }} }}
        fn can_step(unit, x, y) {{
            let step = [[0, 1], [1, 0], [0, -1], [-1, 0]][facing_of(unit)];
            if [x_of(unit) + step[0], y_of(unit) + step[1]] != [x, y] {{ throw "it is not in front"; }}
            set_unit_data(unit, "tolls", (unit_data(unit, "tolls") ?? 0) + 1);
            true
        }}
        fn on_unit_moved(unit, x, y) {{ set_unit_data(unit, "tolls", unit_data(unit, "tolls") - 1); }}
        fn on_enter(unit, x, y, mark) {{ set_kind(unit, 1); }}
        fn on_check() {{ units().all(|unit| (unit_data(unit, "tolls") ?? 0) == 0) }}"#
    );
    for (west_size, east_size) in [(1, 1), (2, 2), (2, 1)] {
        let map = walled(50, 20, |x, y| (20..30).contains(&x) && !(9..9 + west_size).contains(&y));
        let mut battle = Battle::new(map, &script, &[]);
        battle.join(0, 0, 0);
        (0..10).for_each(|_| battle.command(&format!("unit 8 9 1 {west_size}")));
        (0..10).for_each(|_| battle.command(&format!("unit 40 9 1 {east_size}")));
        let all = units_of(&battle, ADA);
        battle.order(&all[..10], to(42, 9));
        battle.order(&all[10..], to(6, 9));
        battle.settle(600);
        battle.assert_all(&all, |unit| unit.kind == 1);
    }
}

#[test]
fn a_trade_of_places_that_the_script_refuses_takes_no_toll_from_the_other() {
    let script = r#"fn can_step(unit, x, y) { set_kind(unit, kind_of(unit) + 1); unit == 1 }"#;
    let mut battle = open(4, 1, script, &[]);
    let ours = battle.join(2, 0, 0);
    battle.order(&ours[..1], to(3, 0));
    battle.settle(140);
    assert_eq!((battle.unit(ours[0]).x, battle.unit(ours[0]).kind), (0, 0));
}

#[test]
fn can_order_judges_a_players_orders_and_not_the_scripts() {
    let script = r#"fn on_command(name, words) { send_unit(1, 9, 9); }
        fn can_order(player, units, order) { print(`${player} ${units} ${order}`); order.x != 9 }"#;
    let mut battle = open(10, 10, script, &[]);
    let (ours, theirs) = (battle.join(2, 0, 0), battle.join(1, 3, 3));
    assert_eq!(battle.give(&ours, to(9, 9), false), [Refusal::Forbidden]);
    assert_eq!(battle.world.orders(ours[0]), []);
    assert_eq!(battle.give(&ours[1..], Order::Attack(theirs[0]), true), []);
    battle.command("send");
    assert_eq!(battle.world.orders(ours[0]), [to(9, 9)]);
    let expected = [
        r#"1 [1, 2] #{"order": "move", "queued": false, "x": 9, "y": 9}"#,
        r#"1 [2] #{"order": "attack", "queued": true, "target": 3}"#,
    ];
    assert_eq!(printed(&battle), expected);
}

#[test]
fn ids_decide_neither_a_duel_nor_which_of_two_is_attacked() {
    let script = r#"fn on_command(name, words) {
        for unit in units() { remove_unit(unit); }
        let far = 5 + random(12);
        let pair = [spawn_unit(1, 4, #{ owner: 1, range: 4 }), spawn_unit(far, 4, #{ owner: 2, range: 4 })];
        switch name {
            "meet" => { attack_move(pair[0], far, 4); attack_move(pair[1], 1, 4); }
            "stand" => { teleport(pair[1], 3, 4); attack_unit(pair[0], pair[1]); attack_unit(pair[1], pair[0]); }
            "choose" => {
                teleport(pair[0], 9, 2);
                teleport(pair[1], 9, 6);
                attack_move(spawn_unit(9, 4, #{ range: 4, damage: 100 }), 9, 4);
            }
        }
    }"#;
    for kind in ["meet", "stand", "choose"] {
        let mut battle = open(20, 9, script, &[("unit.hp", "20"), ("unit.step_ms", "200")]);
        battle.join(0, 0, 0);
        battle.join(0, 0, 0);
        let mut lower_lives = 0;
        for _ in 0..200 {
            battle.command(kind);
            while [ADA, BO].iter().all(|it| !units_of(&battle, *it).is_empty()) {
                battle.tick(&[]);
            }
            lower_lives += units_of(&battle, ADA).len();
        }
        assert!((75..=125).contains(&lower_lives), "{kind}: {lower_lives} of 200");
    }
}

#[test]
fn a_flood_of_large_orders_is_paid_for_and_holds_up_nobody_else() {
    let mut setup = crate::picture::setup(&[("unit.per_player", "2000")]);
    setup.map = Some(walled(90, 90, |_, _| false));
    let mut world = World::new(setup).unwrap();
    world.tick(&[Input::join(ADA), Input::join(BO)]);
    let order = |player, order| {
        Input::command(
            player,
            Command::order(world.player(player).unwrap().units().to_vec(), order, false),
        )
    };
    let mut inputs = vec![order(ADA, Order::Stop); 99];
    inputs.extend([order(ADA, to(0, 0)), order(BO, to(89, 89))]);
    assert_eq!(crate::picture::refusals(world.tick(&inputs)), []);
    assert!(world.work() < 300_000, "{}", world.work());
    let has_orders =
        |world: &World, player| !world.orders(world.first_unit(player).unwrap().id).is_empty();
    assert!(has_orders(&world, BO) && !has_orders(&world, ADA));
    assert!((0..9).any(|_| {
        world.tick(&[]);
        world.orders(*world.player(ADA).unwrap().units().last().unwrap()) == [to(0, 0)]
    }));
}
