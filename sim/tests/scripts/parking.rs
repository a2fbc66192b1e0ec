//! A script's bug costs its players nothing.

use mordant_sim::Direction::*;
use mordant_sim::*;

use crate::game::*;

/// A script whose `bug()` throws, or is mended.
fn with_bug(source: &str, is_mended: bool) -> Script {
    Script::new(&format!("fn bug() {{ if !{is_mended} {{ throw \"bug\"; }} }} {source}")).unwrap()
}

fn buggy(source: &str) -> Game {
    Game::with(with_bug(source, false), &[])
}

/// The lines of a reload and of the tick after it.
fn reload(game: &mut Game, script: Script) -> Vec<String> {
    [game.tick(&[Input::Reload(script)]), game.tick(&[])].concat()
}

fn named(player: PlayerId, name: &str, tenure: Tenure) -> Input {
    let mut join = Join::new(player);
    (join.name, join.tenure) = (name.into(), tenure);
    join.into()
}

#[test]
fn a_judge_that_fails_refuses_and_one_that_returns_nothing_allows() {
    let judged = [
        ("can_step(a, b, c)", BO, Command::Step(South)),
        ("can_attack(a, b)", ADA, Command::Attack),
        ("can_damage(a, b, c)", ADA, Command::Attack),
        ("can_chat(a, b, c)", ADA, Command::Chat(Channel::ALL, "hi".into())),
    ];
    for (hook, player, command) in judged {
        for (body, allows) in [("", true), ("throw 1;", false), ("loop {}", false), ("().x", false)]
        {
            let mut game = Game::for_two(&format!("fn {hook} {{ {body} }}"));
            game.give(player, command.clone());
            let was_said =
                game.0.events().iter().any(|it| matches!(it, Event::Told(Audience::All, _)));
            assert_eq!(
                was_said || (game.unit(BO).y, game.unit(BO).hp) != (4, 100),
                allows,
                "{hook} {body}"
            );
        }
    }
}

#[test]
fn a_unit_whose_death_failed_lies_still_with_its_data_until_a_reload() {
    let source = r#"fn on_death(unit, by) { heal(unit, 100); bug(); print([unit_data(unit, "bag"), by]); }
        fn on_action(p, key) { set_unit_data(2, "bag", "sword"); damage(2, 999, 1); }
        fn on_interact(u, x, y) { print(step_unit(2, WEST)); }"#;
    let mut game = buggy(source);
    game.tick(&[Input::join(ADA), Input::join(BO)]);
    game.give(ADA, Command::Action(1));
    assert_eq!((game.unit(BO).hp, game.0.backlog().parked, game.0.backlog().waiting), (0, 1, 0));
    for command in [Command::Step(South), Command::Turn(East), Command::Attack, Command::Interact] {
        assert_eq!(game.give(BO, command), ["NoUnit"]);
    }
    assert_eq!(game.give(ADA, Command::Interact), ["false"]);
    assert!(game.give(ADA, Command::Step(South)).is_empty(), "it does not block");

    assert_eq!(reload(&mut game, with_bug(source, false)).len(), 1);
    assert_eq!(game.0.backlog().parked, 1);
    assert_eq!(reload(&mut game, with_bug(source, true)), [r#"["sword", 1]"#]);
    assert_eq!((game.unit(BO).hp, game.unit(BO).solid, game.0.backlog().parked), (100, true, 0));
}

#[test]
fn a_parked_unit_that_is_healed_stands_up() {
    let mut game = buggy("fn on_death(unit, by) { bug(); } fn on_action(p, hp) { set_hp(1, hp); }");
    game.tick(&[Input::join(ADA), Input::command(ADA, Command::Action(0))]);
    assert!(!game.unit(ADA).solid);
    game.give(ADA, Command::Action(5));
    assert!(game.unit(ADA).solid);
}

#[test]
fn a_timer_that_failed_runs_after_a_reload_unless_it_is_cancelled() {
    let source = r#"fn on_start() { set_timer(0, "a", [1]); set_timer(0, "b"); set_timer(99, "c"); }
        fn on_timer(name, data) { if name != "c" { bug(); } print([name, data]); }
        fn on_command(a, b) { print(cancel_timer(2)); }"#;
    let mut game = buggy(source);
    let lines: Vec<_> = (0..5).flat_map(|_| game.tick(&[])).collect();
    assert_eq!((lines.len(), &*lines[2], game.0.backlog().parked), (3, r#"["c", ()]"#, 2));
    assert_eq!(game.tick(&[Input::Operator("cancel".into())]), ["true"]);
    assert_eq!(reload(&mut game, with_bug(source, true)), [r#"["a", [1]]"#]);
}

#[test]
fn a_join_that_failed_is_greeted_once_after_a_reload() {
    let source = "fn on_player_joined(p) { bug(); print(p); }";
    let mut game = buggy(source);
    game.tick(&[named(ADA, "Ada", Tenure::Lasting), Input::join(BO), Input::join(PlayerId(3))]);
    game.tick(&[Input::Leave(ADA), Input::Return(ADA), Input::Leave(BO)]);
    assert_eq!(reload(&mut game, with_bug(source, true)), ["1", "3"]);
    assert_eq!(game.0.backlog(), Backlog::default());
}

#[test]
fn a_guest_whose_departure_failed_keeps_their_data_for_it_and_holds_up_nobody() {
    let source = r#"fn on_player_joined(p) { set_player_data(p, "gold", p); }
        fn on_player_left(p) { bug(); print(player_data(p, "gold")); }"#;
    let mut game = buggy(source);
    game.tick(&[named(ADA, "Ada", Tenure::Grace), Input::Leave(ADA)]);
    assert_eq!(
        game.tick(&[Input::Return(ADA), named(BO, "Ada", Tenure::Grace)]),
        ["UnknownPlayer"]
    );
    assert_eq!((game.unit(BO).pos(), game.0.present_players().count()), (Pos::new(5, 5), 1));
    assert_eq!(reload(&mut game, with_bug(source, true)), ["1"]);
    assert_eq!((game.0.players().len(), game.0.units().len()), (1, 1));
}

#[test]
fn a_match_that_fails_to_start_is_undone_and_all_are_told_why() {
    for hook in ["on_start()", "on_player_joined(p)", "on_match_start()"] {
        let source = format!(
            r#"fn {hook} {{ for p in players() {{ set_player_data(p, "paid", 1); }} bug(); }}"#
        );
        let mut game = Game::with(with_bug(&source, false), &[("world.mode", "match")]);
        game.tick(&[Input::join(ADA), Input::join(BO)]);
        let ready = [ADA, BO].map(|id| Input::command(id, Command::Ready(true)));
        game.tick(&ready);
        let [Event::ScriptFailed(_), Event::Told(Audience::All, notice)] = game.0.events() else {
            panic!("{hook}: {:?}", game.0.events());
        };
        assert!(matches!(&**notice, Message::Notice(text) if text.contains(": bug (in ")));
        assert_eq!(
            (game.0.stage(), game.0.units().len(), game.0.player_data(ADA).count()),
            (Stage::Lobby, 0, 0)
        );
        assert!(!game.0.player(ADA).unwrap().ready && game.0.changes().units.is_empty());
        assert!(game.tick(&ready).is_empty(), "it is not tried on every tick");
        assert_eq!(game.tick(&[Input::StartMatch])[1], "HookFailed");
        game.tick(&[Input::Reload(with_bug(&source, true)), Input::StartMatch]);
        assert_eq!(game.0.stage(), Stage::Running);
    }
}

#[test]
fn a_reload_whose_migration_fails_changes_nothing() {
    let old = r#"fn on_player_joined(p) { set_world_data("bank", 5); show_menu(p, "m", "", ["a"]); } fn on_tick(t) { print("old"); }"#;
    let new =
        r#"fn on_reload() { set_world_data("bank", []); bug(); } fn on_tick(t) { print("new"); }"#;
    let (mut game, mut untouched) = (Game::for_two(old), Game::for_two(old));
    assert_eq!(game.tick(&[Input::Reload(with_bug(new, false))])[1..], ["BadScript", "old"]);
    untouched.tick(&[]);
    assert_eq!((game.0.hash(), game.0.events().len()), (untouched.0.hash(), 3));
}

fn menu_name(game: &Game, player: PlayerId) -> Box<str> {
    (*game.0.panel(player, PanelKind::Menu).unwrap().name).into()
}

const MARKET: &str = r#"
    fn on_start() { set_world_data("wares", ["apple", "crown", "pear"]); }
    fn on_player_joined(p) { show_menu(p, "market", "", world_data("wares")); }
    fn on_reload() { for p in players() { on_player_joined(p); } }
    fn on_menu(p, menu, row) {
        let wares = world_data("wares");
        print(`${menu}: ${wares.remove(row)}`);
        set_world_data("wares", wares);
        on_reload();
    }"#;

#[test]
fn a_choice_from_rows_that_have_changed_is_refused() {
    let mut game = Game::for_two(MARKET);
    let choices =
        [ADA, BO, ADA].map(|id| Input::command(id, Command::Choose("market".into(), Some(0))));
    assert_eq!(game.tick(&choices), ["market: apple", "BadChoice", "BadChoice"]);
    assert_eq!(game.give(BO, Command::Choose(menu_name(&game, BO), Some(0))), ["market: crown"]);
}

#[test]
fn a_choice_does_not_cross_into_another_script() {
    let mut game = Game::for_two(MARKET);
    let (same, seen) = (game.0.script().unwrap().clone(), menu_name(&game, ADA));
    game.tick(&[Input::Reload(same)]);
    assert_eq!(menu_name(&game, ADA), seen);
    game.tick(&[Input::Reload(Script::new(&format!("{MARKET} // edited")).unwrap())]);
    assert_eq!(game.give(ADA, Command::Choose(seen, Some(0))), ["BadChoice"]);
    game.tick(&[Input::Reload(Script::new("fn on_menu(a, b, c) {}").unwrap())]);
    assert_eq!(game.0.panel(ADA, PanelKind::Menu), None);
}

#[test]
fn after_a_restart_units_stand_still_and_unhurt_until_their_player_is_back_or_the_grace_ends() {
    for sending in
        [vec![Input::Restart], vec![Input::SendAway(ADA)], vec![Input::Lost(ADA), Input::Restart]]
    {
        for returns in [true, false] {
            let script = Script::new(
                "fn on_action(p, key) { send_unit(1, 15, 5); }
                 fn on_command(a, b) { damage(1, 1); set_hp(1, hp_of(1) - 1); shove_unit(1, NORTH); attack_unit(spawn_unit(4, 5), 1); }",
            );
            let mut game =
                Game::with(script.unwrap(), &[("world.mode", "match"), ("world.spawn", "5,5")]);
            game.tick(&[
                named(ADA, "Ada", Tenure::Grace),
                named(BO, "Bo", Tenure::Grace),
                Input::StartMatch,
            ]);
            let leaving = [&[Input::command(ADA, Command::Action(1))], &sending[..]].concat();
            game.tick(
                &[&leaving[..], &[Input::Return(BO), Input::Operator("harm".into())]].concat(),
            );
            (0..590).for_each(|_| _ = game.0.tick(&[]));
            assert_eq!((game.unit(ADA).pos(), game.unit(ADA).hp), (Pos::new(5, 5), 100));
            game.tick(&Vec::from_iter(returns.then_some(Input::Return(ADA))));
            (0..90).for_each(|_| _ = game.0.tick(&[]));
            assert_eq!(game.unit(ADA).pos(), Pos::new(15, 5));
            assert!(game.unit(ADA).hp < 100);
        }
    }
}
