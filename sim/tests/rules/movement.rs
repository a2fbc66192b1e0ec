use mordant_sim::Direction::*;
use mordant_sim::*;

use crate::picture::*;

#[track_caller]
fn check(before: &str, inputs: &[Input], after: &str, refused: &[Refusal]) {
    let mut world = drawn(before, Setup::default());
    assert_eq!(refusals(world.tick(inputs)), refused);
    assert_looks(&world, after);
}

#[test]
fn a_unit_steps_the_way_it_faces() {
    check("... .1. ...", &walk(1, North), ".1. ... ...", &[]);
    check("... .1. ...", &walk(1, East), "... ..1 ...", &[]);
    check("... .1. ...", &[step(1, South)], "... ... .1.", &[]);
    check("... .1. ...", &walk(1, West), "... 1.. ...", &[]);
    check("... .1. ...", &[step(1, West)], "... .1. ...", &[Refusal::WrongFacing]);
}

#[test]
fn walls_units_and_edges_block() {
    check("1#", &walk(1, East), "1#", &[Refusal::Blocked]);
    check("12", &walk(1, East), "12", &[Refusal::Blocked]);
    for direction in Direction::ALL {
        check("1", &walk(1, direction), "1", &[Refusal::Blocked]);
    }
}

#[test]
fn inputs_apply_in_order() {
    check("1.2", &[walk(2, West), walk(1, East)].concat(), "12.", &[Refusal::Blocked]);
    check("12.", &[walk(2, East), walk(1, East)].concat(), ".12", &[]);
}

#[test]
fn a_refused_step_starts_no_wait() {
    check("#1.", &[walk(1, West), walk(1, East)].concat(), "#.1", &[Refusal::Blocked]);
    check("1..", &[walk(1, East), walk(1, East)].concat(), ".1.", &[Refusal::TooSoon]);
}

#[test]
fn the_whole_footprint_needs_room() {
    let mut world = drawn("11.# 11..", setup(&[("unit.size", "2"), ("unit.step_ms", "1")]));
    let refused = refusals(world.tick(&[walk(1, East), walk(1, East)].concat()));
    assert_eq!(refused, [Refusal::Blocked]);
    assert_looks(&world, ".11# .11.");
}

#[test]
fn a_numbered_command_is_applied_once() {
    let numbered =
        |number| Input::Command { player: PlayerId(1), number, command: Command::Step(South) };
    let mut world = drawn("1 . . .", setup(&[("unit.step_ms", "1")]));
    let refused = refusals(world.tick(&[numbered(4), numbered(4), numbered(3), numbered(9)]));
    assert_eq!(refused, [Refusal::Repeated; 2]);
    assert_eq!(world.player(PlayerId(1)).unwrap().last_command, 9);
    assert_looks(&world, ". . 1 .");
}

fn corridor(step_ms: u64, tick_rate: u64) -> World {
    let (step_ms, tick_rate) = (step_ms.to_string(), tick_rate.to_string());
    let settings = [("unit.step_ms", &*step_ms), ("world.tick_rate", &*tick_rate)];
    let mut world = drawn(&format!("1{}", ".".repeat(4000)), setup(&settings));
    world.tick(&[turn(1, East)]);
    world
}

const SPEEDS: [(u64, u64); 6] = [(280, 20), (150, 20), (30, 20), (333, 60), (280, 10), (1000, 7)];

#[test]
fn no_pattern_of_sending_beats_the_speed_limit() {
    let mut random = Random::new(2);
    for (step_ms, tick_rate) in SPEEDS {
        for rest_percent in [0, 50, 95] {
            let mut world = corridor(step_ms, tick_rate);
            let xs: Vec<u64> = (0..60 * tick_rate)
                .map(|_| {
                    let burst = if random.below(100) < rest_percent { 0 } else { 20 };
                    world.tick(&vec![step(1, East); burst]);
                    world.first_unit(PlayerId(1)).unwrap().x.into()
                })
                .collect();
            // In any ten seconds: the steps that are due, and those that the grace lends once.
            let allowed = (10_000 + 300) / step_ms + 1;
            for stretch in xs.windows(10 * tick_rate as usize + 1) {
                assert!(stretch[stretch.len() - 1] - stretch[0] <= allowed, "at {step_ms} ms");
            }
            if rest_percent == 0 {
                assert!(xs[xs.len() - 1] >= 59_000 / step_ms, "a flood still walks at full speed");
            }
        }
    }
}

#[test]
fn an_honest_client_that_is_up_to_150_ms_late_is_never_refused() {
    let mut random = Random::new(3);
    for (step_ms, tick_rate) in SPEEDS {
        let mut world = corridor(step_ms, tick_rate);
        let mut last_ms = 0;
        let arrivals_ms: Vec<u64> = (0..500)
            .map(|n| {
                let late_ms = [0, 150, random.below(151)][random.below(3) as usize];
                last_ms = last_ms.max(n * step_ms + late_ms);
                last_ms
            })
            .collect();
        let mut waiting = &arrivals_ms[..];
        for tick in 0..=last_ms * tick_rate / 1000 + 1 {
            let arrived = waiting.partition_point(|at_ms| at_ms * tick_rate <= tick * 1000);
            waiting = &waiting[arrived..];
            assert_eq!(refusals(world.tick(&vec![step(1, East); arrived])), [], "at {step_ms} ms");
        }
        assert_eq!(world.first_unit(PlayerId(1)).unwrap().x, 500);
    }
}
