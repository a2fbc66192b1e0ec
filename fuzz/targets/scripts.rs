//! Any source is checked, rewritten for the meter and run, both as a game and as an expression.
#![no_main]

use mordant_sim::{Input, PlayerId, Script, Setup, World};

libfuzzer_sys::fuzz_target!(|text: &str| {
    mordant_fuzz::allow_megabytes(128);
    _ = mordant_fuzz::world(false).evaluate(text);
    let Ok(script) = Script::new(text) else { return };
    _ = script.check();
    let mut setup = Setup::default();
    (setup.settings.width, setup.settings.height, setup.script) = (12, 12, Some(script));
    setup.settings.start_ops = setup.settings.hook_ops;
    let Ok(mut world) = World::new(setup) else { return };
    let (mut twin, inputs) = (world.clone(), [Input::join(PlayerId(1))]);
    twin.trace(true);
    world.tick(&inputs);
    twin.tick(&inputs);
    assert_eq!(twin.hash(), world.hash());
    // A script's own check may well fail.
    if !text.contains("on_check") {
        world.audit().unwrap();
    }
});
