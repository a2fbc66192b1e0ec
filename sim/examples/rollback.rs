//! A world under the ggrs crate, which brings its own rollback networking. All that it needs is to
//! save, load and advance: [`World::snapshot`], [`World::restore`] and [`World::tick`].
//!
//! This runs ggrs's `SyncTestSession`, which goes back several frames on every frame, runs them
//! again and compares the checksums. A `P2PSession` makes the same requests.

use ggrs::{Config, GgrsError, GgrsRequest, PredictDefault, SessionBuilder};
use mordant_sim::{
    Command, Event, Input, Order, PlayerId, Pos, Random, Script, Setup, Snapshot, World,
};

const PLAYERS: usize = 2;
const SIDE: u16 = 40;
const FRAMES: u32 = 400;

/// Walls come and go, and the fallen rise again somewhere else.
const GAME: &str = "
    fn on_tick(tick) { set_blocked(random(40), random(40), random(4) == 0); }
    fn on_death(unit, killer) { heal(unit, 100); teleport(unit, random(40), random(40)); }";

/// The tile that a player has clicked in this frame, if any.
type Click = Option<Pos>;

struct Skirmish;

impl Config for Skirmish {
    type Input = Click;
    type InputPredictor = PredictDefault;
    type State = Snapshot;
    type Address = std::net::SocketAddr;
}

fn new_world() -> World {
    let mut setup = Setup::default();
    let settings = &mut setup.settings;
    (settings.width, settings.height, settings.units_per_player) = (SIDE, SIDE, 30);
    // With this little work a tick, most frames are saved with a path half found.
    (settings.step_ms, settings.attack_damage, settings.path_work) = (100, 50, 500);
    setup.script = Some(Script::new(GAME).expect("the game compiles"));
    let mut world = World::new(setup).expect("the settings work");
    world.tick(&[Input::join(PlayerId(1)), Input::join(PlayerId(2))]);
    world
}

fn fulfil(request: GgrsRequest<Skirmish>, world: &mut World) {
    match request {
        GgrsRequest::SaveGameState { cell, frame } => {
            cell.save(frame, Some(world.snapshot()), Some(world.hash().whole().into()));
        }
        GgrsRequest::LoadGameState { cell, .. } => {
            *world = World::restore(&cell.load().expect("it was saved")).expect("it is our own");
        }
        GgrsRequest::AdvanceFrame { inputs } => {
            let order = |(player, click): (PlayerId, Click)| {
                let army = world.player(player)?.units().iter().copied();
                Some(Input::command(player, Command::order(army, Order::AttackMove(click?), false)))
            };
            let clicks = (1..).map(PlayerId).zip(inputs.into_iter().map(|(click, _)| click));
            world.tick(&clicks.filter_map(order).collect::<Vec<_>>());
        }
    }
}

/// Plays with random clicks, and returns how many steps were taken. `meddle` gets the world after
/// each frame.
fn play(mut meddle: impl FnMut(u32, &mut World)) -> Result<usize, GgrsError> {
    let builder = SessionBuilder::<Skirmish>::new().with_num_players(PLAYERS)?;
    let mut session = builder.with_check_distance(7).start_synctest_session()?;
    let (mut world, mut random, mut steps) = (new_world(), Random::new(1), 0);
    for frame in 0..FRAMES {
        for player in 0..PLAYERS {
            let [x, y] = [(); 2].map(|()| random.below(SIDE.into()) as u16);
            session.add_local_input(player, (random.below(25) == 0).then_some(Pos::new(x, y)))?;
        }
        for request in session.advance_frame()? {
            let advances = matches!(request, GgrsRequest::AdvanceFrame { .. });
            fulfil(request, &mut world);
            if advances {
                meddle(frame, &mut world);
            }
        }
        steps += world.events().iter().filter(|it| matches!(it, Event::Stepped { .. })).count();
    }
    Ok(steps)
}

#[expect(clippy::disallowed_macros, reason = "an example may print")]
fn main() -> Result<(), GgrsError> {
    let steps = play(|_, _| {})?;
    println!("{FRAMES} frames and {steps} steps, each run eight times with one result");
    Ok(())
}

#[test]
fn ggrs_finds_every_rollback_exact() {
    assert!(play(|_, _| {}).unwrap() > 2000);
}

#[test]
fn ggrs_finds_a_frame_that_runs_differently_the_second_time() {
    let meddle = |frame, world: &mut World| {
        if frame == 30 {
            world.plant_fault(mordant_sim::UnitId(1));
        }
    };
    assert!(matches!(play(meddle), Err(GgrsError::MismatchedChecksum { .. })));
}
