//! Work may be late, but is never lost.

use mordant_sim::Direction::*;
use mordant_sim::*;

use crate::game::*;

/// A small budget, so that little work fills it.
fn tight(source: &str, players: u64) -> Game {
    let settings =
        [("script.tick_ops", "5000"), ("script.hook_ops", "4000"), ("unit.step_ms", "10")];
    let work = "fn work(ops) { for n in 0..ops / 3 { n; } }";
    let mut game = Game::with(Script::new(&format!("{work} {source}")).unwrap(), &settings);
    game.tick(&(1..=players).map(|id| Input::join(PlayerId(id))).collect::<Vec<_>>());
    game
}

/// The lines of a tick, and of all that follow until nothing waits.
fn drain(game: &mut Game, inputs: &[Input]) -> Vec<String> {
    let mut lines = game.tick(inputs);
    for _ in 0..400 {
        if game.0.backlog().waiting == 0 {
            return lines;
        }
        lines.extend(game.tick(&[]));
    }
    panic!("{:?} after {lines:?}", game.0.backlog());
}

fn numbered(player: u64, number: u32, command: Command) -> Input {
    Input::Command { player: PlayerId(player), number, command }
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

#[test]
fn every_command_runs_once_in_its_players_order_and_is_answered_then() {
    let mut game = tight("fn on_action(p, key) { print(`${p}.${key}`); work(1500); }", 6);
    let keys = (1..=6).flat_map(|id| (1..=3).map(move |key| (id, key)));
    let inputs: Vec<_> =
        keys.clone().map(|(id, key)| numbered(id, key, Command::Action(key as u8))).collect();
    let mut lines = game.tick(&inputs);
    assert!(lines.len() < 6, "{lines:?}");
    assert_eq!(game.0.backlog().waiting, 18 - lines.len());
    assert_eq!(game.0.first_waiting_command(PlayerId(6)), Some(1));
    while game.0.backlog().waiting > 0 {
        let printed = game.tick(&[]);
        let answered = game.0.events().iter().filter_map(|event| match event {
            Event::Answered { player, number, refusal: None } => Some(format!("{player}.{number}")),
            _ => None,
        });
        assert_eq!(answered.collect::<Vec<_>>(), printed);
        lines.extend(printed);
    }
    // The sort is stable, so it keeps each player's own order.
    lines.sort_by_key(|line| line.chars().next());
    assert_eq!(lines, keys.map(|(id, key)| format!("{id}.{key}")).collect::<Vec<_>>());
    assert_eq!(
        (game.0.first_waiting_command(PlayerId(6)), game.0.backlog()),
        (None, Backlog::default())
    );
}

#[test]
fn a_command_past_the_bound_is_refused_and_nobody_elses_is() {
    let mut game = tight("fn on_action(p, key) { work(3500); print(p); }", 2);
    let mut inputs = vec![Input::command(ADA, Command::Action(1)); 140];
    inputs.push(Input::command(BO, Command::Action(1)));
    let lines = drain(&mut game, &inputs);
    let count = |wanted: &str| lines.iter().filter(|line| *line == wanted).count();
    assert_eq!((count("1") + count("TooManyWaiting"), count("2")), (140, 1));
    assert!((limits::WAITING_COMMANDS..132).contains(&count("1")));
    assert!(lines.iter().filter(|line| line.len() == 1).position(|line| line == "2") < Some(4));
}

#[test]
fn others_cannot_spend_a_walkers_share() {
    let mut game = tight(
        "fn on_action(p, key) { work(3000); } fn can_step(u, x, y) { true } fn on_player_moved(p, x, y) { print(y); }
         fn on_player_joined(p) { if p == 9 { teleport(unit_of(p), 15, 19); } }",
        9,
    );
    for y in (5..19).rev() {
        let mut inputs: Vec<_> =
            (1..9).map(|id| Input::command(PlayerId(id), Command::Action(1))).collect();
        inputs.push(Input::command(PlayerId(9), Command::Step(South)));
        assert_eq!(game.tick(&inputs), [y.to_string()]);
    }
    assert!(game.0.backlog().late_ms > 300);
}

#[test]
fn a_step_is_never_held_and_one_whose_hooks_cannot_run_is_refused() {
    let mut game =
        tight("fn on_action(p, key) { work(3500); } fn can_step(u, x, y) { work(3000); true }", 2);
    let step = Input::command(BO, Command::Step(South));
    assert_eq!(game.tick(&[Input::command(ADA, Command::Action(1)), step.clone()]), ["Busy"]);
    assert_eq!((game.tick(&[]).len(), game.unit(BO).y), (0, 4));
    assert_eq!((game.tick(&[step]).len(), game.unit(BO).y), (0, 3));
}

#[test]
fn a_command_that_waits_still_aims_where_it_did() {
    let mut game =
        tight("fn on_action(p, key) { work(3500); } fn on_interact(u, x, y) { print([x, y]); }", 1);
    let commands = [
        Command::Action(1),
        Command::Action(1),
        Command::Interact,
        Command::Turn(East),
        Command::Step(East),
    ];
    assert!(game.tick(&commands.map(|it| Input::command(ADA, it))).is_empty());
    assert_eq!(game.unit(ADA).pos(), Pos::new(6, 5));
    assert_eq!(drain(&mut game, &[]), ["[5, 4]"]);
}

#[test]
fn timers_run_whole_and_once_and_a_late_interval_makes_up_its_calls() {
    let mut game = tight(
        r#"fn on_start() { for n in 1..=6 { set_timer(50, "pay", n); } set_interval(100, "beat"); }
           fn on_timer(name, n) { if name == "pay" { print(n); work(3500); } else { print(name); } }"#,
        0,
    );
    let lines: Vec<_> = (0..20).flat_map(|_| game.tick(&[])).collect();
    assert_eq!(lines[..6], ["1", "2", "3", "4", "5", "6"]);
    assert_eq!(lines[6..], ["beat"; 10]);
}

#[test]
fn players_work_does_not_starve_timers_nor_timers_theirs() {
    let mut game = tight(
        r#"fn on_start() { set_interval(1, "t"); }
           fn on_timer(a, b) { work(3800); print("timer"); } fn on_action(p, key) { work(3800); print("key"); }"#,
        1,
    );
    let lines: Vec<_> = (0..24).flat_map(|_| game.give(ADA, Command::Action(1))).collect();
    for wanted in ["timer", "key"] {
        assert!(lines.iter().filter(|line| *line == wanted).count() >= 6, "{lines:?}");
    }
}

#[test]
fn a_crowd_that_leaves_at_once_is_seen_off_to_the_last_with_its_units() {
    let mut game =
        tight("fn on_player_left(p) { work(1000); print(unit_exists(unit_of(p))); }", 30);
    assert_eq!(drain(&mut game, &[Input::Restart]), ["true"; 30]);
    assert!(game.0.players().is_empty() && game.0.units().is_empty());
}

#[test]
fn one_who_leaves_has_their_commands_run_first_and_one_who_is_kicked_does_not() {
    let source = r#"fn on_action(p, key) { work(3500); print(key); } fn on_player_left(p) { print("left"); }"#;
    let keys = [1, 2, 3].map(|key| Input::command(ADA, Command::Action(key)));
    let mut game = tight(source, 1);
    let inputs = [&keys[..], &[Input::Leave(ADA), Input::Return(ADA), Input::Leave(ADA)]].concat();
    assert_eq!(drain(&mut game, &inputs), ["1", "Busy", "2", "3", "left"]);
    let inputs = [&keys[..], &[Input::Kick(ADA, "".into())]].concat();
    assert_eq!(drain(&mut tight(source, 1), &inputs), ["1", "left"]);
}

#[test]
fn all_that_an_explosion_sets_off_runs() {
    let mut game = tight(
        r#"fn on_action(p, key) { for n in 0..12 { let u = spawn_unit(9, 9); shove_unit(u, n % 4); damage(u, 999); } }
           fn on_unit_moved(u, x, y) { work(600); }
           fn on_damage(u, amount, by) { work(900); print(`hurt ${u}`); }
           fn on_death(u, by) { work(900); print(`dead ${u}`); }"#,
        1,
    );
    let expected = (2..14).flat_map(|id| [format!("hurt {id}"), format!("dead {id}")]);
    assert_eq!(
        drain(&mut game, &[Input::command(ADA, Command::Action(1))]),
        expected.collect::<Vec<_>>()
    );
    assert_eq!(game.0.units().len(), 1);
}

#[test]
fn every_arrival_is_heard() {
    let mut game = tight(
        "fn on_start() { for n in 0..10 { send_unit(spawn_unit(n, 0), n, 9); } }
         fn on_unit_arrived(u) { work(3000); print(u - 1); }",
        0,
    );
    let lines = (0..60).flat_map(|_| game.tick(&[])).collect();
    assert_eq!(sorted(lines), (0..10).map(|n| n.to_string()).collect::<Vec<_>>());
}

#[test]
fn an_attack_is_not_split_from_its_damage() {
    let mut game = tight(
        "fn on_action(p, key) { work(3000); } fn can_damage(u, amount, by) { work(3500); true }",
        2,
    );
    let inputs = [Input::command(BO, Command::Action(1)), Input::command(ADA, Command::Attack)];
    game.tick(&inputs);
    assert_eq!((game.unit(BO).hp, game.unit(ADA).attack_due_ms), (100, 0));
    drain(&mut game, &[]);
    assert_eq!(game.unit(BO).hp, 90);
}

#[test]
fn a_long_chain_goes_on_in_the_next_tick() {
    let mut game = Game::for_two(
        "fn on_damage(unit, amount, attacker) { if hp_of(unit) > 50 { damage(unit, 1); } }",
    );
    assert!(game.give(ADA, Command::Attack).is_empty());
    assert_eq!(game.unit(BO).hp, 100 - 10 - 16);
    assert!(drain(&mut game, &[]).is_empty());
    assert_eq!(game.unit(BO).hp, 50);
}

#[test]
fn a_dear_join_gets_in_while_others_flood() {
    let mut game = tight(
        "fn on_action(p, key) { work(3800); } fn on_player_joined(p) { if p > 1 { work(3800); } }",
        1,
    );
    let inputs = [
        Input::command(ADA, Command::Action(1)),
        Input::command(ADA, Command::Action(1)),
        Input::join(BO),
    ];
    assert!((0..5).any(|_| game.tick(&inputs).is_empty()));
    assert!(game.0.player(BO).is_some());
}

#[test]
fn the_operator_hears_how_each_command_ended() {
    let mut game = tight(
        r#"fn on_command(name, words) { work(3500); if name == "b" { throw words[0]; } }"#,
        0,
    );
    let words = |words: &[&str]| Input::Do(words.iter().map(|word| Box::from(*word)).collect());
    let mut inputs =
        vec![words(&["a"]), words(&["b", "Sir Lancelot"]), Input::Operator("c".into())];
    let mut ends = Vec::new();
    for _ in 0..4 {
        game.tick(&std::mem::take(&mut inputs));
        ends.extend(game.0.events().iter().filter_map(|event| match event {
            Event::Done { words, error } => Some((
                words[0].to_string(),
                error.as_ref().map(|it| it.ends_with(": Sir Lancelot")),
            )),
            _ => None,
        }));
    }
    assert_eq!(ends, [("a".into(), None), ("b".into(), Some(true)), ("c".into(), None)]);
}

#[test]
fn a_held_tick_takes_chat_and_lets_no_time_pass() {
    let mut game = Game::for_two(
        r#"fn on_start() { set_timer(50, "t"); } fn on_timer(a, b) { print(current_ms()); }
           fn on_chat(p, channel, text) { print(text); } fn on_tick(t) { if t > 1 { print(t); } }"#,
    );
    assert_eq!(
        game.tick(&[Input::Hold, Input::command(ADA, Command::Chat(Channel::ALL, "hi".into()))]),
        ["hi"]
    );
    assert_eq!(game.tick(&[]), ["100", "3"]);
}

#[test]
fn a_trap_goes_off_though_its_hook_is_late_and_the_unit_has_moved_on() {
    let mut game = tight(
        "fn on_start() { mark_tile(5, 4, 1); } fn on_enter(u, x, y, mark) { print([x, y]); } fn on_damage(a, b, c) { work(3500); }
         fn on_command(a, b) { for n in 0..5 { damage(1, 1); } shove_unit(1, SOUTH); }",
        1,
    );
    assert_eq!(
        drain(
            &mut game,
            &[Input::Operator("go".into()), Input::command(ADA, Command::Step(South))]
        ),
        ["[5, 4]"]
    );
    assert_eq!(game.unit(ADA).y, 3);
}

#[test]
fn the_first_to_end_a_match_wins_it_whatever_they_are_owed() {
    let script = Script::new(
        "fn on_damage(a, b, c) { for n in 0..50000 { n; } }
         fn on_action(p, key) { if p == 1 { for n in 0..4 { damage(1, 1); } } end_match(p); }",
    );
    let mut game = Game::with(script.unwrap(), &[("world.mode", "match")]);
    game.tick(&[Input::join(ADA), Input::join(BO), Input::StartMatch]);
    game.tick(&[ADA, BO].map(|id| Input::command(id, Command::Action(1))));
    assert!(game.0.player(ADA).unwrap().won && game.0.backlog().waiting > 0);
}

#[test]
fn intervals_that_fall_ever_further_behind_hold_up_no_other_timer() {
    let mut game = tight(
        r#"fn on_start() { for n in 0..4 { set_interval(50, "monster"); } set_timer(3000, "respawn"); }
           fn on_timer(name, data) { if name == "monster" { work(3000); } else { print(current_ms()); } }"#,
        0,
    );
    let lines: Vec<_> = (0..70).flat_map(|_| game.tick(&[])).collect();
    assert!(
        lines[0].parse::<u64>().unwrap() < 3400 && game.0.backlog().late_ms > 1500,
        "{lines:?}"
    );
}

#[test]
fn a_player_who_is_behind_catches_up_from_their_own_share() {
    let mut game = tight(
        "fn on_action(p, key) { if key == 1 { work(3800); } else { work(120); print(key); } }",
        9,
    );
    let flood = (1..9).flat_map(|id| vec![Input::command(PlayerId(id), Command::Action(1)); 3]);
    let own = |key| Input::command(PlayerId(9), Command::Action(key));
    let mut lines = game.tick(&flood.chain([2, 3, 4].map(own)).collect::<Vec<_>>());
    assert!(lines.len() < 3);
    lines.extend(game.tick(&[own(5)]));
    assert_eq!(lines, ["2", "3", "4", "5"]);
}

#[test]
fn a_command_that_waits_outlasts_a_restart() {
    let mut game =
        tight("fn on_action(p, key) { work(3500); } fn on_interact(u, x, y) { print(u); }", 0);
    let mut join = Join::new(ADA);
    join.tenure = Tenure::Lasting;
    game.tick(&[join.into()]);
    let commands = [Command::Action(1), Command::Action(1), Command::Action(1), Command::Interact];
    assert!(game.tick(&commands.map(|it| Input::command(ADA, it))).is_empty());
    assert_eq!(drain(&mut game, &[Input::Restart]), ["1"]);
}

#[test]
fn leaving_does_not_dodge_a_death_that_waits() {
    let mut game = tight(
        "fn on_action(p, key) { for n in 0..5 { damage(2, 20); } } fn on_damage(a, b, c) { work(3500); }
         fn on_death(u, by) { print(name_of(owner_of(u))); }",
        2,
    );
    assert_eq!(
        drain(&mut game, &[Input::command(ADA, Command::Action(1)), Input::Leave(BO)]),
        ["Player 2"]
    );
    assert!(game.0.player(BO).is_none());
}

#[test]
fn an_endless_on_tick_gets_only_what_is_left_until_it_has_ended_once() {
    let mut game = tight(
        r#"fn on_action(p, key) { work(3500); } fn on_command(a, b) { set_world_data("mended", 1); }
           fn on_tick(t) { while world_data("mended") == () {} work(3500); print("whole"); }"#,
        1,
    );
    let press = [Input::command(ADA, Command::Action(1))];
    game.tick(&press);
    assert!(game.0.work() < 5500, "{}", game.0.work());
    assert_eq!(game.tick(&[Input::Operator("mend".into())]), ["whole"]);
    assert_eq!(game.tick(&press), ["whole"]);
}
