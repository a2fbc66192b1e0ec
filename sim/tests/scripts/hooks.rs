use mordant_sim::Direction::*;
use mordant_sim::*;

use crate::game::*;

const NOTHING: [&str; 0] = [];

/// Every hook prints its name and its arguments.
fn talkative() -> Game {
    let hooks = "on_reload() on_timer(a,b) on_player_joined(a) on_player_left(a) on_player_moved(a,b,c) \
        on_unit_moved(a,b,c) on_enter(a,b,c,d) on_interact(a,b,c) on_attack(a,b) on_damage(a,b,c) \
        on_death(a,b) on_chat(a,b,c) on_action(a,b) on_menu(a,b,c) on_message(a,b,c) on_command(a,b) \
        can_step(a,b,c) can_attack(a,b) can_damage(a,b,c) can_chat(a,b,c)";
    let define = |hook: &str| {
        let (name, params) = hook.trim_end_matches(')').split_once('(').unwrap();
        format!("fn {hook} {{ print(`{name} ${{[{params}]}}`); }}\n")
    };
    let start =
        r#"fn on_start() { print("on_start"); mark_tile(5, 3, "here"); set_timer(400, "t", 7); }"#;
    let source = hooks.split_whitespace().map(define).collect::<String>() + start;
    Game::with(Script::new(&source).unwrap(), &[("attack.damage", "100")])
}

#[test]
fn each_hook_is_called_in_its_turn_with_its_arguments() {
    let mut game = talkative();
    let joins = [Input::Time(1), Input::join(ADA), Input::join(BO)];
    assert_eq!(game.tick(&joins), ["on_start", "on_player_joined [1]", "on_player_joined [2]"]);
    assert_eq!(game.give(ADA, Command::Interact), ["on_interact [1, 5, 4]"]);
    assert_eq!(game.give(ADA, Command::Action(3)), ["on_action [1, 3]"]);
    let chat = Command::Chat(Channel(9), " hi\x1b[2J ".into());
    assert_eq!(
        game.give(ADA, chat),
        [r#"can_chat [1, 9, "hi [2J"]"#, r#"on_chat [1, 9, "hi [2J"]"#]
    );
    let message = Command::Message(("m".into(), Value::from_iter([true])).into());
    assert_eq!(game.give(BO, message), [r#"on_message [2, "m", [true]]"#]);
    assert_eq!(
        game.tick(&[Input::Operator("give  a 1".into())]),
        [r#"on_command ["give", ["a", "1"]]"#]
    );
    assert_eq!(
        game.give(BO, Command::Step(South)),
        [
            "can_step [2, 5, 3]",
            "on_player_moved [2, 5, 3]",
            "on_unit_moved [2, 5, 3]",
            r#"on_enter [2, 5, 3, "here"]"#
        ]
    );
    assert_eq!(game.give(ADA, Command::Step(South)).len(), 3);
    assert_eq!(game.tick(&[]), [r#"on_timer ["t", 7]"#]);
    assert_eq!(
        game.give(ADA, Command::Attack),
        [
            "can_attack [1, 2]",
            "can_damage [2, 100, 1]",
            "on_attack [1, 2]",
            "on_damage [2, 100, 1]",
            "on_death [2, 1]"
        ]
    );
    assert!(game.0.events().contains(&Event::Died(UnitId(2))) && game.0.first_unit(BO).is_none());
    let same = game.0.script().unwrap().clone();
    assert_eq!(
        game.tick(&[Input::Reload(same), Input::Lost(BO)]),
        ["on_reload []", "on_player_left [2]"]
    );
}

#[test]
fn a_script_can_refuse_a_step_an_attack_damage_and_a_chat_line() {
    let refusing = |hook: &str| Game::for_two(&format!("fn {hook} {{ false }}"));
    let mut game = refusing("can_step(a, b, c)");
    assert_eq!(game.give(BO, Command::Step(South)), ["Forbidden"]);
    assert_eq!((game.unit(BO).y, game.unit(BO).step_due_ms), (4, 0));

    let mut game = refusing("can_attack(a, b)");
    assert_eq!(
        (game.give(ADA, Command::Attack), game.unit(BO).hp),
        (vec!["Forbidden".into()], 100)
    );
    let mut game = refusing("can_damage(a, b, c)");
    assert_eq!((game.give(ADA, Command::Attack), game.unit(BO).hp), (vec![], 100));

    let mut game = refusing("can_chat(a, b, c)");
    assert_eq!(game.give(ADA, Command::Chat(Channel::ALL, "hi".into())), ["Forbidden"]);
    assert_eq!(game.0.events().len(), 1);
}

#[test]
fn a_step_is_judged_again_after_the_script_has_changed_the_world() {
    for (meddling, refusal) in [
        ("spawn_unit(x, y)", "Blocked"),
        ("remove_unit(unit)", "Forbidden"),
        ("teleport(unit, 0, 0)", "Forbidden"),
    ] {
        let mut game = Game::for_two(&format!("fn can_step(unit, x, y) {{ {meddling}; }}"));
        assert_eq!(game.give(BO, Command::Step(South)), [refusal]);
    }
}

#[test]
fn attacks_wait_and_the_script_decides_what_death_means() {
    let mut game =
        Game::for_two("fn on_death(unit, killer) { heal(unit, 30); teleport(unit, 9, 9); }");
    assert_eq!(game.tick(&vec![Input::command(ADA, Command::Attack); 2]), ["TooSoon"]);
    let hp: Vec<_> =
        (0..90).map(|_| (game.give(ADA, Command::Attack), game.unit(BO).hp).1).collect();
    assert_eq!((hp[4], hp[5], hp[15], hp[84]), (90, 80, 70, 10));
    assert_eq!((hp[85], game.unit(BO).pos()), (30, Pos::new(9, 9)));
}

#[test]
fn chat_has_a_length_and_a_rate() {
    let mut game = Game::for_two("");
    let say = |text: &str| Input::command(ADA, Command::Chat(Channel::NEAR, text.into()));
    assert_eq!(game.tick(&[say(" \n"), say(&"é".repeat(501))]), ["BadValue"; 2]);
    assert_eq!(game.tick(&vec![say(&"é".repeat(500)); 6]), ["TooSoon"]);
    (0..9).for_each(|_| _ = game.tick(&[]));
    assert_eq!(game.tick(&[say("a"), say("b")]), ["TooSoon"]);
}

#[test]
fn only_a_row_of_the_open_menu_can_be_chosen_and_only_once() {
    let mut game = Game::for_two(
        r#"fn on_player_joined(player) { if player == 1 { show_menu(player, "shop", "Buy", ["a", "b"]); } }
           fn on_menu(player, menu, choice) { print(`${menu} ${choice}`); }"#,
    );
    let choose = |menu: &str, row| Command::Choose(menu.into(), Some(row));
    for (player, command) in
        [(BO, choose("shop", 0)), (ADA, choose("shop", 2)), (ADA, choose("bank", 0))]
    {
        assert_eq!(game.give(player, command), ["BadChoice"]);
    }
    assert_eq!(
        game.tick(&vec![Input::command(ADA, choose("shop", 1)); 2]),
        ["shop 1", "BadChoice"]
    );
}

#[test]
fn a_kicked_player_leaves_once_and_their_data_goes_with_them() {
    let mut game = Game::for_two(
        r#"fn on_action(player, key) {
               set_player_data(2, "a", 1); set_unit_data(2, "a", 1); show_status(2, ["a"]);
               kick(2, "bye"); kick(2, "again");
           }
           fn on_player_left(player) { print(player_data(player, "a")); kick(player, "and again"); }"#,
    );
    assert_eq!(game.give(ADA, Command::Action(1)), ["1"]);
    let kicks =
        game.0.events().iter().filter(|event| matches!(event, Event::Kicked(..) | Event::Left(_)));
    assert_eq!(
        kicks.cloned().collect::<Vec<_>>(),
        [Event::Kicked(BO, "bye".into()), Event::Left(BO)]
    );
    assert_eq!(serde_json::to_value(game.0.snapshot()).unwrap()["data"], serde_json::json!([]));
}

#[test]
fn data_and_timers_outlive_a_reload_and_a_broken_script_changes_nothing() {
    let reload = |source: &str| [Input::Reload(Script::new(source).unwrap())];
    let mut game = Game::new(r#"fn on_start() { set_world_data("n", 41); set_timer(100, "t"); }"#);
    game.tick(&[]);
    let rules = game.0.hash().rules;
    let lines = game.tick(&reload("spawn_unit(1, 1);"));
    assert!(
        lines[0].starts_with("main.rhai:1:1: there is no world outside") && lines[1] == "BadScript"
    );
    assert_eq!(game.0.hash().rules, rules);

    let new = r#"fn on_start() { print("never"); } fn on_timer(name, data) { print(world_data("n") + 1); }"#;
    assert_eq!(game.tick(&reload(new)), ["42"]);
    assert_ne!(game.0.hash().rules, rules);
}

#[test]
fn a_changed_comment_changes_the_rules_and_not_the_game() {
    let [mut a, mut b] = ["// a", "// b"]
        .map(|comment| Game::new(&format!("fn on_start() {{ random(9); }} {comment}")));
    assert_eq!([a.tick(&[]), b.tick(&[])], [NOTHING; 2]);
    assert!(a.0.hash().game == b.0.hash().game && a.0.hash().rules != b.0.hash().rules);
}

#[test]
fn the_time_of_day_comes_as_an_input_and_runs_on_from_there() {
    let mut game = Game::new(
        "fn on_start() { print(time_of_day()); } fn on_action(a, b) { print(unix_time()); }",
    );
    assert_eq!(
        game.tick(&[Input::Time(1_709_251_199), Input::join(ADA)]),
        [r#"#{"day": 19782, "hour": 23, "minute": 59, "second": 59, "weekday": 4}"#]
    );
    (0..39).for_each(|_| _ = game.tick(&[]));
    assert_eq!(game.give(ADA, Command::Action(1)), ["1709251201"]);
}

#[test]
fn a_world_moves_to_another_thread_with_its_script() {
    let mut game = Game::new("fn on_tick(tick) { print(tick); }");
    game.tick(&[]);
    assert_eq!(std::thread::spawn(move || game.tick(&[])).join().unwrap(), ["2"]);
}
