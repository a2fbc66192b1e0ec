use mordant_sim::*;

use crate::army::*;

pub(crate) const BUILD: &str = r#"fn on_command(name, words) {
    let n = words.map(|word| parse_int(word));
    if name == "unit" { return spawn_unit(n[0], n[1], #{ owner: n[2], size: n[3] }); }
    if name == "house" { return spawn_unit(n[0], n[1], #{ owner: 1, size: n[2], fixed: true }); }
    for y in n[1]..=n[2] { set_blocked(n[0], y, name == "wall"); }
}"#;

fn scattered(random: &mut Random, side: u16, percent: u64) -> Map {
    let walls: Vec<_> = (0..side * side).map(|_| random.below(100) < percent).collect();
    walled(side, side, |x, y| walls[usize::from(y * side + x)])
}

#[test]
fn a_lone_unit_of_any_size_takes_a_shortest_path_to_the_nearest_tile_that_it_can_reach() {
    let (mut random, mut cut_off) = (Random::new(1), 0);
    for round in 0..120 {
        let size = 1 + round % 4;
        let map = scattered(&mut random, 40, [36, 10, 5, 2][round % 4]);
        let mut battle = Battle::new(map.clone(), "", &[("unit.size", &size.to_string())]);
        let unit = battle.join(1, random.below(40) as u16, random.below(40) as u16)[0];
        let goal = Pos::new(random.below(40) as u16, random.below(40) as u16);
        let reachable = distances(&map, battle.unit(unit).pos(), size as u8);
        battle.order(&[unit], Order::Move(goal));
        battle.settle(300);
        let (end, nearest) =
            (battle.unit(unit).pos(), reachable.keys().map(|it| it.distance(goal)).min());
        assert_eq!(
            (Some(end.distance(goal)), battle.steps_of(unit)),
            (nearest, reachable[&end]),
            "round {round}"
        );
        assert_eq!(battle.arrivals(), 1);
        cut_off += usize::from(end != goal);
    }
    assert!((20..100).contains(&cut_off), "{cut_off}");
}

#[test]
fn a_unit_with_orders_keeps_its_speed_whatever_the_tick_rate() {
    for (tick_rate, step_ms) in [("20", 280), ("7", 280), ("20", 20), ("60", 100)] {
        let settings = [("world.tick_rate", tick_rate), ("unit.step_ms", &step_ms.to_string())];
        let mut battle = Battle::new(walled(1000, 1, |_, _| false), "", &settings);
        let unit = battle.join(1, 0, 0)[0];
        battle.order(&[unit], to(999, 0));
        (1..10 * tick_rate.parse::<u32>().unwrap()).for_each(|_| _ = battle.tick(&[]));
        assert!(
            battle.unit(unit).x.abs_diff(10_000 / step_ms) <= 1,
            "{tick_rate} {step_ms}: {:?}",
            battle.unit(unit)
        );
    }
}

#[test]
fn two_hundred_units_get_through_a_gap_as_wide_as_one_and_settle_round_the_target() {
    for (size, step_ms, ticks) in
        [(1, "50", 500), (1, "280", 2400), (2, "50", 1500), (3, "50", 2500), (4, "50", 3500)]
    {
        let map = walled(70 * size, 40 * size, |x, y| x == 35 * size && y / size != 13);
        let mut battle =
            Battle::new(map, "", &[("unit.size", &size.to_string()), ("unit.step_ms", step_ms)]);
        let (army, goal) = (battle.join(200, 15 * size, 20 * size), Pos::new(50 * size, 20 * size));
        battle.order(&army, Order::Move(goal));
        battle.settle(ticks);
        // 200 tiles fill a diamond with a radius of 10.
        let radius = u32::from(size) * if size == 1 { 11 } else { 16 };
        battle.assert_all(&army, |unit| unit.x > 35 * size && unit.pos().distance(goal) <= radius);
        assert_eq!(battle.arrivals(), 200);
    }
}

#[test]
fn those_who_arrive_first_do_not_plug_the_gap() {
    let mut battle = Battle::new(walled(60, 40, |x, y| x == 30 && y != 20), "", &[]);
    let army = battle.join(200, 12, 20);
    battle.order(&army, to(37, 20));
    battle.settle(600);
    let beyond = army.iter().filter(|id| battle.unit(**id).x >= 30).count();
    assert!(beyond >= 185 && battle.spread(&army, Pos::new(37, 20)) <= 12, "{beyond}");
}

#[test]
fn units_with_a_goal_each_get_through_a_gap() {
    let mut battle = Battle::new(walled(60, 30, |x, y| x == 30 && y != 3), "", &[]);
    let army = battle.join(100, 15, 15);
    let orders =
        (0..).zip(&army).map(|(n, id)| Command::order([*id], to(40 + n % 10, 10 + n / 10), false));
    battle.tick(&orders.map(|order| Input::command(ADA, order)).collect::<Vec<_>>());
    battle.settle(600);
    battle.assert_all(&army, |unit| unit.pos().distance(Pos::new(45, 15)) <= 14);
}

#[test]
fn two_groups_that_meet_head_on_in_a_corridor_get_past_each_other() {
    for (size, step_ms, ticks) in [(1, "50", 500), (1, "280", 2000), (2, "50", 1500)] {
        let map =
            walled(70 * size, 21 * size, |x, y| (20..50).contains(&(x / size)) && y / size != 10);
        let mut battle =
            Battle::new(map, BUILD, &[("unit.size", &size.to_string()), ("unit.step_ms", step_ms)]);
        let west = battle.join(40, 10 * size, 10 * size);
        (0..40).for_each(|_| battle.command(&format!("unit {} {} 1 {size}", 60 * size, 10 * size)));
        let east = battle.world.player(ADA).unwrap().units()[40..].to_vec();
        battle.order(&west, to(60 * size, 10 * size));
        battle.order(&east, to(10 * size, 10 * size));
        battle.settle(ticks);
        battle.assert_all(&west, |unit| unit.x >= 50 * size);
        battle.assert_all(&east, |unit| unit.x < 20 * size);
    }
}

#[test]
fn an_idle_friend_in_a_corridor_is_passed_whatever_its_size_and_a_stranger_is_not() {
    for (owner, size, end) in [(1, 1, 19), (1, 2, 19), (2, 2, 9)] {
        let height = size;
        let mut battle = Battle::new(walled(20, height, |_, _| false), BUILD, &[]);
        let unit = battle.join(1, 0, 0)[0];
        battle.join(0, 0, 0);
        battle.command(&format!("unit 10 0 {owner} {size}"));
        battle.order(&[unit], to(19, 0));
        battle.settle(140);
        assert_eq!(battle.unit(unit).x, end, "owner {owner}, size {size}");
    }
}

#[test]
fn a_crowd_of_strangers_and_a_row_of_houses_are_walked_round() {
    let mut battle = Battle::new(walled(90, 90, |_, _| false), BUILD, &[]);
    let army = battle.join(20, 5, 45);
    let strangers = battle.join(300, 30, 45);
    let before: Vec<_> = strangers.iter().map(|id| battle.unit(*id)).collect();
    (0..21).for_each(|n| battle.command(&format!("house 60 {} 4", 4 * n)));
    battle.order(&army, to(80, 45));
    battle.settle(400);
    battle.assert_all(&army, |unit| unit.pos().distance(Pos::new(80, 45)) <= 4);
    assert!(before.iter().all(|unit| battle.unit(unit.id) == *unit));
}

#[test]
fn two_hundred_units_sent_to_a_sealed_tile_go_as_near_as_they_can_within_the_budget() {
    let goal = Pos::new(300, 250);
    let map = walled(400, 400, |x, y| x.abs_diff(300).max(y.abs_diff(250)) == 2);
    let mut battle = Battle::new(map, "", &[("path.tick_work", "20000")]);
    let army = battle.join(200, 20, 20);
    battle.order(&army, Order::Move(goal));
    let mut done = 0;
    for _ in 0..30 {
        let dump = serde_json::to_value(battle.world.snapshot()).unwrap();
        let work = dump["searches"][0]["work"].as_u64().unwrap();
        assert!(work - std::mem::replace(&mut done, work) < 21_000);
        battle.tick(&[]);
    }
    assert!(done > 60_000, "the search was too short to prove anything");
    battle.settle(900);
    assert_eq!(army.iter().map(|id| battle.unit(*id).pos().distance(goal)).min(), Some(3));
    assert!(battle.spread(&army, goal) <= 16 && battle.arrivals() == 200);
}

#[test]
fn a_wall_that_goes_up_on_the_way_is_walked_round() {
    for count in [1, 50] {
        let mut battle = Battle::new(walled(60, 41, |_, _| false), BUILD, &[]);
        let army = battle.join(count, 5, 20);
        battle.order(&army, to(50, 20));
        (0..10).for_each(|_| _ = battle.tick(&[]));
        battle.command("wall 30 0 38");
        battle.settle(250);
        battle.assert_all(&army, |unit| unit.pos().distance(Pos::new(50, 20)) <= 6);
    }
}

#[test]
fn a_new_order_uses_a_door_that_has_opened_since_others_set_out() {
    let mut battle = Battle::new(walled(20, 60, |x, y| x == 10 && y < 59), BUILD, &[]);
    let army = battle.join(2, 5, 1);
    battle.order(&army[1..], to(15, 1));
    (0..20).for_each(|_| _ = battle.tick(&[]));
    battle.command("door 10 1 1");
    battle.order(&army[..1], to(15, 1));
    battle.settle(200);
    assert_eq!(battle.steps_of(army[0]), 10);
}

/// With so little work a tick, a search is half done on most ticks, and the map changes under it.
#[test]
fn a_world_restored_while_paths_are_half_found_has_the_same_future() {
    let flicker = "fn on_tick(tick) {
        set_blocked(random(48), random(48), random(3) == 0);
        if tick % 50 == 0 { spawn_unit(random(48), random(48), #{ size: 2, fixed: true }); }
    }";
    for seed in 0..4 {
        let mut random = Random::new(seed);
        let settings = [("path.tick_work", "400"), ("unit.size", ["1", "2"][seed as usize % 2])];
        let mut battle = Battle::new(scattered(&mut random, 48, 8), flicker, &settings);
        let armies = [battle.join(25, 8, 8), battle.join(25, 40, 40)];
        for tick in 0..300 {
            let (player, from) = (random.below(2) as usize, random.below(25) as usize);
            let goal = Pos::new(random.below(48) as u16, random.below(48) as u16);
            let order = [Order::Move(goal), Order::AttackMove(goal)][random.below(2) as usize];
            let command = Command::order(armies[player][from..].to_vec(), order, tick % 60 == 0);
            let inputs = Vec::from_iter(
                (tick % 20 == 0).then(|| Input::command([ADA, BO][player], command)),
            );
            let mut twin = restored(&battle.world);
            assert_eq!(twin.tick(&inputs), battle.world.tick(&inputs), "seed {seed}, tick {tick}");
            assert_eq!(twin.hash(), battle.world.hash(), "seed {seed}, tick {tick}");
            battle.world.audit().unwrap();
            battle.events.extend_from_slice(twin.events());
        }
        let steps: usize = armies.concat().iter().map(|id| battle.steps_of(*id)).sum();
        assert!(steps > 1500, "seed {seed}: {steps} steps");
    }
}

#[test]
fn a_tile_that_the_script_keeps_shut_is_not_entered_by_any_remedy() {
    let script = "fn can_step(unit, x, y) { x != 12 || unit % 2 == 0 }
        fn on_unit_moved(unit, x, y) { if x >= 12 && unit % 2 == 1 { throw `${unit} got in`; } }";
    for size in ["1", "2"] {
        let mut battle = Battle::new(walled(30, 12, |_, _| false), script, &[("unit.size", size)]);
        let army = battle.join(16, 3, 6);
        battle.order(&army, to(13, 6));
        battle.settle(1500);
        assert!(army.iter().any(|id| battle.unit(*id).x >= 12));
    }
}
