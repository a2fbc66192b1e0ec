//! What a game would else write by hand.

use mordant_sim::*;

use crate::game::*;

#[test]
fn they_do_what_the_manual_says() {
    let game = Game::new(
        r#"fn on_timer(name, data) { set_world_data(name, (world_data(name) ?? []) + [unix_time()]); }
           fn adjust_damage(unit, amount, by) { let armour = unit_data(unit, "armour"); if armour != () { amount - armour } }
           fn on_damage(unit, amount, by) { set_world_data("lost", amount); }
           fn on_miss(unit) { set_world_data("missed", unit); }
           fn on_chat(p, channel, text) { if channel == 2 { send_chat(p, players().filter(|it| team_of(it) == team_of(p)), 2, text); } }
           fn on_chat_command(p, name, text) { if name != "w" { return false; } send_chat(p, [2, 2], 3, text); }"#,
    );
    assert_passes(&game, include_str!("helpers.test.rhai"));
}

#[test]
fn a_search_is_paid_for_by_the_tiles_that_it_goes_through() {
    let work = |call: &str| {
        let source = format!(
            "fn on_start() {{ for y in 1..200 {{ set_blocked(100, y, true); }} set_blocked(198, 199, true); set_blocked(199, 198, true); }} fn on_tick(t) {{ {call}; }}"
        );
        let mut game = Game::with(
            Script::new(&source).unwrap(),
            &[("world.width", "200"), ("world.height", "200")],
        );
        game.tick(&[]);
        assert!(game.tick(&[]).is_empty());
        game.0.work()
    };
    assert!(work("path(0, 0, 90, 90)") < 1_000 && work("reachable(0, 0, 199, 199)") < 100);
    assert!((20_000..60_000).contains(&work("path(99, 199, 101, 199)")));
}

#[test]
fn computer_players_fill_a_lobby_make_way_and_can_win() {
    let source = r#"
        fn on_lobby() { for n in 0..5 { if find_player(`Hal ${n}`) == () { add_computer(`Hal ${n}`); } } }
        fn on_lobby_left(p) { print(`${name_of(p)} left`); add_computer("Late"); }
        fn on_player_joined(p) { print(`${name_of(p)} ${is_computer(p)} ${units_of(p).len()}`); }
        fn on_action(p, key) { end_match(find_player("Hal 0")); }"#;
    let mut game = Game::with(
        Script::new(source).unwrap(),
        &[("world.mode", "match"), ("match.max_players", "3")],
    );
    game.tick(&[Input::Restart]);
    assert_eq!(
        (game.0.present_count(), game.0.leader(), game.0.idle_ms()),
        (3, None, Some(u64::MAX))
    );
    assert_eq!(game.tick(&[named(ADA, "Ada")]), ["Hal 2 left"]);
    assert_eq!(
        game.give(ADA, Command::Ready(true)),
        ["Ada false 1", "Hal 0 true 1", "Hal 1 true 1"]
    );
    game.give(ADA, Command::Action(0));
    assert!(
        game.0
            .events()
            .iter()
            .any(|it| matches!(it, Event::MatchEnded(result) if result.names == ["Hal 0"]))
    );
    game.tick(&[Input::Rebuild, Input::command(ADA, Command::Ready(true))]);
    game.tick(&[Input::Leave(ADA)]);
    assert_eq!(game.0.stage(), Stage::Ended);
    game.tick(&[Input::Rebuild, Input::Close]);
    assert_eq!(game.0.player_count(), 0);
}
