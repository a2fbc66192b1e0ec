use mordant_sim::*;

use crate::picture::*;

#[test]
fn shapes_wall_off_the_corners() {
    let shaped = |shape| {
        World::new(setup(&[("world.shape", shape), ("world.width", "7"), ("world.height", "7")]))
    };
    let circle = "##...## #.....# ....... ....... ....... #.....# ##...##";
    assert_looks(&shaped("Circle").unwrap(), circle);
    let diamond = "###.### ##...## #.....# ....... #.....# ##...## ###.###";
    assert_looks(&shaped(" diamond ").unwrap(), diamond);
}

#[test]
fn a_bad_value_says_what_the_setting_takes() {
    let error = |key, value| Settings::default().set(key, value).unwrap_err().to_string();
    assert_eq!(
        error("world.width", "4097"),
        "world.width cannot be \"4097\": it must be a whole number from 1 to 4096"
    );
    assert!(error("world.view_range", "far").ends_with("from 0 to 256, or all"));
    assert!(error("world.shape", "star").ends_with("rectangle or circle or diamond"));
}

#[test]
fn settings_that_cannot_work_together_are_refused() {
    let error = |pairs| World::new(setup(pairs)).unwrap_err().to_string();
    assert!(error(&[("world.spawn", "[256, 0]")]).contains("outside the 256 × 256 world"));
    assert!(error(&[("world.width", "3"), ("unit.size", "4")]).contains("does not fit"));
    let mut zero_rate = Setup::default();
    zero_rate.settings.tick_rate = 0;
    assert!(World::new(zero_rate).unwrap_err().to_string().contains("world.tick_rate"));
}

#[test]
fn a_running_world_takes_only_the_changes_that_are_safe() {
    let set = |key: &str, value: &str| Input::Set { key: key.into(), value: value.into() };
    let mut world = drawn("1.", Setup::default());
    let mut unchanged = drawn("1.", Setup::default());
    let inputs = [set("world.width", "9"), set("world.spawn", "9,9"), set("unit.step_ms", "99")];
    assert_eq!(refusals(world.tick(&inputs)), [Refusal::BadSetting; 2]);
    assert_eq!(world.settings().step_ms, 99);
    unchanged.tick(&[]);
    assert_ne!(world.hash().rules, unchanged.hash().rules);
    assert_eq!(world.hash().game, unchanged.hash().game);
}

#[test]
fn a_spawn_in_a_wall_moves_out_of_it_once() {
    let world = World::new(setup(&[("world.shape", "diamond")])).unwrap();
    assert_eq!(world.map().spawn(), Some(Pos::new(64, 63)));
}

#[test]
fn a_new_tick_rate_starts_with_a_tick_of_its_own_length() {
    let mut world = World::new(setup(&[("world.tick_rate", "600")])).unwrap();
    world.tick(&[Input::Set { key: "world.tick_rate".into(), value: "1".into() }]);
    world.tick(&[]);
    assert_eq!(serde_json::to_value(world.snapshot()).unwrap()["world"]["now_ms"], 1001);
}
