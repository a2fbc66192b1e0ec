//! The movement system, and the limits that keep steps inside it.

use mordant_sim::Direction::*;
use mordant_sim::*;

use crate::game::*;

const HOOKS: &str = r#"
    fn on_start() { set_tile_kind(5, 3, 7); mark_tile(5, 2, "here"); }
    fn can_step(unit, x, y) { print(`can ${y}`); x != 9 }
    fn on_player_moved(player, x, y) { print(`moved ${y}`); }
"#;

/// What is printed as Bo walks south from (5, 4): onto a tile of kind 7, a marked one and a plain one.
fn walk(limits: &str) -> Vec<String> {
    let mut game =
        Game::with(Script::new(&format!("{limits} {HOOKS}")).unwrap(), &[("unit.step_ms", "50")]);
    game.tick(&[Input::join(ADA), Input::join(BO)]);
    let lines = (0..3).flat_map(|_| game.give(BO, Command::Step(South))).collect();
    assert_eq!(game.unit(BO).pos(), Pos::new(5, 1));
    lines
}

#[test]
fn a_limited_hook_runs_only_for_its_steps() {
    let limit = |can: &str, moved: &str| {
        walk(&format!(
            r#"limit_hook("can_step", #{{ {can} }}); limit_hook("on_player_moved", #{{ {moved} }});"#
        ))
    };
    assert_eq!(walk("").len(), 6);
    assert_eq!(limit("", ""), walk(""));
    assert_eq!(limit("tiles: [9, 7]", "marked: true"), ["can 3", "moved 2"]);
    assert_eq!(limit("units: [3]", "tiles: [7], marked: true"), ["moved 3", "moved 2"]);
    assert_eq!(limit("units: [0], marked: true", "tiles: []"), ["can 2"]);
}

#[test]
fn a_wrong_limit_is_refused_by_name() {
    for (call, why) in [
        (r#""on_tick", #{}"#, "one of can_step"),
        (r#""can_step", #{ tile: [1] }"#, "not \"tile\""),
        (r#""can_step", #{ tiles: 1 }"#, "an array of kinds"),
        (r#""can_step", #{ units: [70000] }"#, "70000"),
        (r#""can_step", #{ marked: false }"#, "left out"),
    ] {
        let error = files(&[("main", &format!("limit_hook({call}); {HOOKS}"))]).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
    assert_fails(r#"limit_hook("can_step", #{})"#, "top of a file");
}

/// A world that is traced takes one command at a time.
#[test]
fn a_run_of_moves_does_what_each_would_do_alone() {
    let limited = format!(
        r#"limit_hook("can_step", #{{ tiles: [7] }}); limit_hook("on_player_moved", #{{ marked: true }}); {HOOKS}"#
    );
    let meddling =
        "fn on_unit_moved(unit, x, y) { if x == y { teleport(unit, random(30), random(30)); } }";
    for source in ["", HOOKS, &limited, meddling] {
        let settings = [("world.width", "30"), ("world.height", "30"), ("unit.step_ms", "100")];
        let Game(mut world) = Game::with(Script::new(source).unwrap(), &settings);
        world.tick(&Vec::from_iter((1..=400).map(|id| Input::join(PlayerId(id)))));
        let (mut traced, mut random, mut steps) = (world.clone(), Random::new(1), 0);
        traced.trace(true);
        for tick in 1..20 {
            let mut inputs = Vec::new();
            for player in (1..=401).map(PlayerId) {
                for nth in 0..random.below(4) as u32 {
                    let way = [South, East][random.below(2) as usize];
                    let command = [Command::Turn, Command::Step][random.below(2) as usize](way);
                    let number =
                        [0, 4 * tick + nth, 4 * tick + nth, tick][random.below(4) as usize];
                    inputs.push(Input::Command { player, number: number * (tick % 2), command });
                }
            }
            let is_plain = |it: &&Event| !matches!(it, Event::Traced(..));
            let events = Vec::from_iter(traced.tick(&inputs).iter().filter(is_plain).cloned());
            assert_eq!(world.tick(&inputs), events);
            assert_eq!(
                (world.hash(), world.changes().units.len()),
                (traced.hash(), traced.changes().units.len())
            );
            steps += events.iter().filter(|it| matches!(it, Event::Stepped { .. })).count();
        }
        assert!(steps > 100, "{steps}");
        world.audit().unwrap();
    }
}
