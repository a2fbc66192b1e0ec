use mordant_sim::*;

use crate::game::*;

/// The script functions are tested in their own language.
#[test]
fn the_functions_do_what_the_manual_says() {
    let game = Game::new(
        r#"fn on_timer(name, data) { set_world_data(name, (world_data(name) ?? []) + [current_ms()]); }"#,
    );
    let tests = Script::new(include_str!("api.test.rhai")).unwrap();
    let outcomes = tests.run_as_tests(&game.0.snapshot()).unwrap();
    assert!(outcomes.len() > 5);
    let failures: Vec<_> =
        outcomes.iter().filter_map(|it| Some(it.failure.as_ref()?.to_string())).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn a_bad_argument_is_an_error_that_says_what_is_wrong() {
    for (code, why) in [
        ("random(0)", "from 1 to"),
        ("spawn_unit(20, 0)", "(20, 0) is not on the map"),
        ("spawn_unit(1, 1, #{ colur: 1 })", "no option colur"),
        ("spawn_unit(1, 1, #{ owner: 9 })", "no player 9"),
        ("hp_of(-1)", "no unit -1"),
        ("set_colour(spawn_unit(1, 1), -1)", "a colour is from 0 to 16777215"),
        ("step_unit(spawn_unit(1, 1), 4)", "a direction is from 0 to 3"),
        ("for n in 0..401 { spawn_unit(1, 1); }", "no room"),
        (r#"show_scores("a", [[1, 2, 3]])"#, "a row is"),
        ("notify_all([])", "a text or a number"),
    ] {
        assert_fails(code, why);
    }
}

/// Any function with any numbers leaves a world that restores, which checks all its invariants.
#[test]
fn no_call_breaks_the_world() {
    let source = r#"
        const EDGES = [-9223372036854775807, -1, 0, 1, 3, 19, 20, 65535, 65536, 9223372036854775807];
        fn n() { if random(8) == 0 { EDGES[random(10)] } else { random(20) } }
        fn u() { let all = units(); if all.len() == 0 { n() } else { all[random(all.len())] } }
        fn meddle() {
            switch random(16) {
                0 => spawn_unit(n(), n(), #{ size: 1 + random(4), solid: random(2) == 0 }),
                1 => spawn_unit(n(), n(), #{ owner: n(), hp: 1 + random(20) }),
                2 => remove_unit(u()),
                3 => teleport(u(), n(), n()),
                4 => set_solid(u(), random(2) == 0),
                5 => set_blocked(n(), n(), random(3) == 0),
                6 => step_unit(u(), random(4)),
                7 => shove_unit(u(), random(4)),
                8 => damage(u(), n(), u()),
                9 => [set_hp(u(), n()), set_max_hp(u(), n()), heal(u(), n())],
                10 => [attack_with(u()), front_of(u()), units_near(n(), n(), n())],
                11 => [set_unit_data(u(), "k", n()), set_tile_data(n(), n(), "mark", n())],
                12 => [set_timer(n(), "t"), cancel_timer(n())],
                13 => [set_player_data(n(), "k", n()), show_status(n(), [n()])],
                14 => if random(9) == 0 { kick(n(), "") },
                _ => throw "on purpose",
            }
        }
        fn often() { for i in 0..random(4) { try { meddle(); } catch { } } if random(5) == 0 { meddle(); } random(6) > 0 }
        fn seldom() { if random(3) == 0 { often() } }
        fn on_tick(t) { often(); often(); often(); }
        fn on_timer(a, b) { seldom() } fn on_unit_moved(a, b, c) { seldom() } fn on_enter(a, b, c, d) { seldom() }
        fn on_death(a, b) { seldom() } fn on_damage(a, b, c) { seldom() } fn on_attack(a, b) { seldom() }
        fn on_player_joined(a) { often() } fn on_player_left(a) { often() }
        fn can_step(a, b, c) { seldom() } fn can_attack(a, b) { seldom() } fn can_damage(a, b, c) { seldom() }"#;
    let (mut random, mut steps) = (Random::new(1), 0);
    for _ in 0..8 {
        let mut game = Game::with(
            Script::new(source).unwrap(),
            &[("unit.step_ms", "1"), ("player.grace_ms", "200")],
        );
        for _ in 0..400 {
            let next = game.0.next_player();
            let inputs = [(); 4].map(|()| {
                let player = PlayerId(1 + random.below(next.0));
                let mut join = Join::new(next);
                join.tenure =
                    [Tenure::Connection, Tenure::Grace, Tenure::Lasting][random.below(3) as usize];
                match random.below(40) {
                    0 => join.into(),
                    1 => Input::Lost(player),
                    2..5 => Input::Return(player),
                    5..15 => Input::command(player, Command::Attack),
                    _ => Input::command(player, Command::Step(Direction::South)),
                }
            });
            game.tick(&inputs);
            steps +=
                game.0.events().iter().filter(|it| matches!(it, Event::Stepped { .. })).count();
        }
    }
    assert!(steps > 500, "only {steps} steps");
}

#[test]
fn every_hook_and_function_is_in_the_manual() {
    let manual = include_str!("../../../docs/scripting.md");
    let tests = include_str!("../../src/script/testing.rs").lines();
    let tests = tests.filter(|line| line.contains(") costs ")).map(|line| line.trim());
    let names = functions().map(|it| it.name).chain(tests.filter_map(|it| it.split('(').next()));
    let names: Vec<_> = names.map(String::from).chain(hooks().map(Signature::to_string)).collect();
    let missing: Vec<_> = names
        .iter()
        .filter(|name| !"(`".chars().any(|end| manual.contains(&format!("`{name}{end}"))))
        .collect();
    assert!(names.len() > 120 && missing.is_empty(), "{missing:?} of {}", names.len());
}
