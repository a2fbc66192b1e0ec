use mordant_sim::*;

use crate::army::*;

fn plain(script: &str, settings: &[(&str, &str)]) -> Battle {
    Battle::new(walled(40, 20, |_, _| false), script, settings)
}

#[test]
fn an_order_with_anyone_elses_unit_in_it_is_refused_whole() {
    let mut battle = plain("", &[]);
    let (ours, theirs) = (battle.join(2, 2, 2), battle.join(1, 30, 2));
    assert_eq!(battle.give(&[ours[0], theirs[0]], to(9, 9), false), [Refusal::NotYours]);
    assert_eq!(battle.give(&ours, to(40, 9), false), [Refusal::BadValue]);
    assert_eq!(battle.give(&ours, Order::Attack(theirs[0]), false), [Refusal::OutOfSight]);
    assert!(battle.world.units().iter().all(|unit| battle.world.orders(unit.id).is_empty()));
    assert_eq!(battle.give(&[ours[0], UnitId(99)], to(9, 9), false), [], "one that has died");
    let horde = Command::order((1..5000).map(UnitId), Order::Stop, false);
    assert_eq!(battle.tick(&[Input::command(ADA, horde)]), [Refusal::BadValue]);
}

#[test]
fn orders_queue_up_to_a_limit_and_a_stop_or_a_step_ends_them() {
    let mut battle = plain("", &[]);
    let unit = battle.join(1, 0, 0);
    [to(5, 0), to(5, 5), to(0, 5)].into_iter().for_each(|it| _ = battle.give(&unit, it, true));
    battle.settle(30);
    assert_eq!((battle.steps_of(unit[0]), battle.arrivals()), (15, 3));

    let refusals = (0..33).flat_map(|_| battle.give(&unit, to(39, 19), true));
    assert_eq!(refusals.collect::<Vec<_>>(), [Refusal::BadValue]);
    battle.order(&unit, Order::Stop);
    assert_eq!(battle.world.orders(unit[0]), []);
    battle.order(&unit, to(39, 19));
    battle.tick(&[Input::command(ADA, Command::Step(Direction::West))]);
    assert_eq!((battle.world.orders(unit[0]), battle.arrivals()), (&[][..], 3));
}

#[test]
fn a_group_passes_a_waypoint_abreast() {
    let mut battle = Battle::new(walled(80, 80, |_, _| false), "", &[]);
    let army = battle.join(200, 12, 12);
    [to(65, 12), to(65, 65)].into_iter().for_each(|it| _ = battle.give(&army, it, true));
    // In single file it would take 200 ticks more.
    battle.settle(230);
    assert!(battle.spread(&army, Pos::new(65, 65)) <= 11);
}

#[test]
fn an_attacker_closes_to_its_range_and_no_further() {
    for (range, size, x) in [("1", "1", 14), ("4", "1", 11), ("2", "3", 11)] {
        let settings = [("attack.range", range), ("unit.size", size), ("world.view_range", "all")];
        let mut battle = plain("", &settings);
        let (ours, theirs) = (battle.join(1, 2, 5), battle.join(1, 15, 5));
        battle.order(&ours, Order::Attack(theirs[0]));
        battle.settle(120);
        assert!(battle.events.contains(&Event::Died(theirs[0])));
        assert_eq!((battle.unit(ours[0]).x, battle.unit(ours[0]).facing), (x, Direction::East));
    }
}

#[test]
fn a_target_that_runs_is_chased_down() {
    let script = "fn on_player_joined(player) { if player == 2 { set_speed(unit_of(2), 120); } }";
    let mut battle = plain(script, &[("attack.damage", "50")]);
    let (ours, theirs) = (battle.join(1, 0, 0), battle.join(1, 4, 4));
    battle.order(&theirs, to(39, 19));
    battle.order(&ours, Order::Attack(theirs[0]));
    battle.settle(60);
    assert!(battle.world.unit(theirs[0]).is_none());
}

#[test]
fn an_attack_by_hand_reaches_as_far_as_its_range_but_not_through_a_wall() {
    for (range, wall, hp) in [("3", 0, 90), ("2", 0, 100), ("3", 4, 100)] {
        let mut battle =
            Battle::new(walled(9, 9, |_, y| y == wall), "", &[("attack.range", range)]);
        let (_, theirs) = (battle.join(1, 5, 5), battle.join(1, 5, 2));
        battle.tick(&[Input::command(ADA, Command::Attack)]);
        assert_eq!(battle.unit(theirs[0]).hp, hp);
    }
}

#[test]
fn an_attack_move_fights_enemies_on_the_way_and_spares_allies_and_those_the_script_protects() {
    let script = "fn on_player_joined(player) { if player <= 2 { set_team(player, 1); } }
        fn can_attack(attacker, target) { owner_of(target) != 3 }";
    let mut battle = plain(script, &[("attack.damage", "50"), ("unit.step_ms", "200")]);
    let ours = battle.join(10, 2, 10);
    let [ally, protected, enemy] = [12, 20, 28].map(|x| battle.join(3, x, 12));
    battle.order(&ours, Order::AttackMove(Pos::new(37, 10)));
    battle.settle(400);
    assert!(enemy.iter().all(|id| battle.world.unit(*id).is_none()));
    battle.assert_all(&[ally, protected].concat(), |unit| unit.hp == 100);
    assert!(battle.spread(&ours, Pos::new(37, 10)) <= 3);
}

#[test]
fn an_attack_move_is_not_held_by_an_enemy_that_it_cannot_reach() {
    let mut battle =
        Battle::new(walled(60, 9, |x, y| y == 4 && x > 0), "", &[("unit.step_ms", "200")]);
    let (ours, theirs) = (battle.join(1, 20, 2), battle.join(1, 35, 6));
    battle.order(&ours, Order::AttackMove(Pos::new(59, 2)));
    battle.settle(200);
    assert_eq!((battle.unit(ours[0]).x, battle.unit(theirs[0]).hp), (59, 100));
}

#[test]
fn an_army_surrounds_a_building() {
    let script = "fn on_start() { spawn_unit(25, 9, #{ size: 3, fixed: true, hp: 2000 }); }";
    let mut battle = plain(script, &[("world.view_range", "all")]);
    let ours = battle.join(30, 5, 10);
    battle.order(&ours, Order::Attack(UnitId(1)));
    // Twelve fit round it, and each takes 20 a second. Six alone would need 330 ticks.
    battle.settle(260);
    assert!(battle.events.contains(&Event::Died(UnitId(1))));
}

#[test]
fn a_script_patrols_with_on_unit_arrived_and_none_is_lost_to_the_budget() {
    let script = r#"fn on_start() { for y in 0..20 { send_unit(spawn_unit(0, y), 6, y); } }
        fn on_unit_arrived(unit) {
            for n in 0..100 {}
            if x_of(unit) > 0 { send_unit(unit, 0, y_of(unit)); }
        }"#;
    let mut battle = plain(script, &[("script.tick_ops", "2000"), ("script.hook_ops", "2000")]);
    battle.tick(&[]);
    battle.settle(40);
    assert_eq!(battle.arrivals(), 40);
    assert!(battle.world.units().iter().all(|unit| unit.x == 0 && battle.steps_of(unit.id) == 12));
}

#[test]
fn a_group_is_stored_as_runs_and_a_false_count_is_refused() {
    let group = Group::from_iter((5..505).chain([700, 5]).map(UnitId));
    assert_eq!(serde_json::to_string(&group).unwrap(), "[[5,500],[195,1]]");
    assert_eq!(serde_json::from_str::<Group>("[[5,500],[195,1]]").unwrap(), group);
    for bad in ["[[0,4097]]", "[[0,4000],[1,97]]", "[[18446744073709551615,2]]"] {
        assert!(serde_json::from_str::<Group>(bad).is_err(), "{bad}");
    }
}
