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
