//! Rules in Rust, through public calls alone.

mod hooks;
mod state;
mod versions;

use mordant_sim::game::Game;
use mordant_sim::{Event, Input, PlayerId, Script, Setup, Snapshot, UnitId, World};

const ADA: PlayerId = PlayerId(1);
const ADAS: UnitId = UnitId(1);

/// The process knows a game by its name, so each test gives its own another.
fn setup(game: Game, script: &str) -> Setup {
    let mut setup = Setup::default();
    setup.game = Some(game);
    setup.script = (!script.is_empty()).then(|| Script::new(script).unwrap());
    setup
}

/// After its first tick, in which Ada has joined.
fn world(game: Game, script: &str) -> World {
    let mut world = World::new(setup(game, script)).unwrap();
    world.tick(&[Input::join(ADA)]);
    world
}

fn through_bytes(world: &World) -> World {
    World::restore(&Snapshot::decode(&world.snapshot().encode()).unwrap()).unwrap()
}

/// Those of the last tick, each like `burn: there is no unit 9`.
fn failures(world: &World) -> Vec<String> {
    let failure = |event: &Event| match event {
        Event::ScriptFailed(it) => Some(format!("{}: {}", it.hook.unwrap_or("-"), it.message)),
        _ => None,
    };
    world.events().iter().filter_map(failure).collect()
}
