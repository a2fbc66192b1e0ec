//! Two peers play a scripted game with rollback, on the ggrs crate, over UDP on loopback.
//!
//! All that ggrs needs is to save, load and advance: a clone, `clone_from` and [`World::tick`]. A tick that
//! ran on a guess may run again, so its events are kept, and reported once it is confirmed.

#![expect(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "it has sockets and a clock"
)]

mod socket;

use std::collections::VecDeque;
use std::error::Error;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use ggrs::{
    Config, GgrsRequest, P2PSession, PlayerType, PredictDefault, SessionBuilder, SessionState,
};
use mordant_sim::{
    Command, Event, Input, Order, PlayerId, Pos, Random, Script, Setup, World, WorldHash,
};

use self::socket::SlowSocket;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SIDE: u16 = 40;
const TICK_RATE: u16 = 60;
const PATIENCE: Duration = Duration::from_secs(120);

/// Walls come and go, and the fallen rise again somewhere else.
const GAME: &str = "
    fn on_tick(tick) { set_blocked(random(40), random(40), random(4) == 0); print(tick); }
    fn on_death(unit, killer) { heal(unit, 100); teleport(unit, random(40), random(40)); }";

/// The tile that a player has clicked in this frame, if any.
type Click = Option<Pos>;

struct Skirmish;

impl Config for Skirmish {
    type Input = Click;
    type InputPredictor = PredictDefault;
    type State = World;
    type Address = SocketAddr;
}

fn new_world() -> World {
    let mut setup = Setup::default();
    let settings = &mut setup.settings;
    (settings.width, settings.height, settings.units_per_player) = (SIDE, SIDE, 30);
    // With this little work a tick, most frames are saved with a path half found.
    (settings.step_ms, settings.attack_damage, settings.path_work) = (100, 50, 500);
    settings.tick_rate = TICK_RATE;
    setup.script = Some(Script::new(GAME).expect("the game compiles"));
    let mut world = World::new(setup).expect("the settings work");
    world.tick(&[Input::join(PlayerId(1)), Input::join(PlayerId(2))]);
    world
}

/// One tick that has been run.
#[derive(Debug, PartialEq)]
struct Frame {
    inputs: Vec<Input>,
    events: Vec<Event>,
    hash: WorldHash,
}

struct Player {
    session: P2PSession<Skirmish>,
    handle: usize,
    random: Random,
    world: World,
    guessed: VecDeque<Frame>,
    /// A game would play their sounds, and give them to a `Recorder`.
    confirmed: Vec<Frame>,
    rollbacks: usize,
}

impl Player {
    fn new(handle: usize, socket: SlowSocket, other: SocketAddr) -> Result<Self> {
        let session = SessionBuilder::new()
            .with_fps(TICK_RATE.into())?
            .with_input_delay(1)
            .with_disconnect_timeout(PATIENCE)
            .add_player(PlayerType::Local, handle)?
            .add_player(PlayerType::Remote(other), 1 - handle)?
            .start_p2p_session(socket)?;
        let (random, world) = (Random::new(handle as u64), new_world());
        let (guessed, confirmed) = Default::default();
        Ok(Self { session, handle, random, world, guessed, confirmed, rollbacks: 0 })
    }

    fn run_frame(&mut self) -> Result<()> {
        if self.session.current_state() != SessionState::Running {
            return Ok(());
        }
        let [x, y] = [(); 2].map(|()| self.random.below(SIDE.into()) as u16);
        let click = (self.random.below(15) == 0).then_some(Pos::new(x, y));
        self.session.add_local_input(self.handle, click)?;
        self.session.advance_frame()?.into_iter().for_each(|it| self.fulfil(it));
        // Only now has every wrong guess that is known of been taken back.
        let known = (self.session.confirmed_frame() + 1) as usize - self.confirmed.len();
        self.confirmed.extend(self.guessed.drain(..known.min(self.guessed.len())));
        Ok(())
    }

    fn fulfil(&mut self, request: GgrsRequest<Skirmish>) {
        let world = &mut self.world;
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                cell.save(frame, Some(world.clone()), Some(world.hash().whole().into()));
            }
            GgrsRequest::LoadGameState { cell, frame } => {
                world.clone_from(&cell.data().expect("it was saved"));
                self.guessed.truncate(frame as usize - self.confirmed.len());
                self.rollbacks += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let order = |(player, click): (PlayerId, Click)| {
                    let army = world.player(player)?.units().iter().copied();
                    let command = Command::order(army, Order::AttackMove(click?), false);
                    Some(Input::command(player, command))
                };
                let clicks = (1..).map(PlayerId).zip(inputs.into_iter().map(|(click, _)| click));
                let inputs = Vec::from_iter(clicks.filter_map(order));
                let events = world.tick(&inputs).to_vec();
                self.guessed.push_back(Frame { inputs, events, hash: world.hash() });
            }
        }
    }
}

/// Plays with random clicks until both have confirmed so many frames, and gives how often they rolled
/// back. `meddle` gets the first one's world after each frame.
fn play(frames: usize, mut meddle: impl FnMut(&mut World)) -> Result<usize> {
    let ((a, to_a), (b, to_b)) = (SlowSocket::bind(1)?, SlowSocket::bind(2)?);
    let mut players = [Player::new(0, a, to_b)?, Player::new(1, b, to_a)?];
    let (start, mut due) = (Instant::now(), Duration::ZERO);
    while players.iter().any(|it| it.confirmed.len() < frames) {
        players.iter_mut().for_each(|it| it.session.poll_remote_clients());
        if start.elapsed() > PATIENCE {
            return Err("the peers do not hear each other".into());
        } else if start.elapsed() >= due {
            due += Duration::from_secs(1) / TICK_RATE.into();
            players.iter_mut().try_for_each(Player::run_frame)?;
            meddle(&mut players[0].world);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    // Each has reported just what a world does that never went back.
    let mut straight = new_world();
    for (number, (a, b)) in players[0].confirmed.iter().zip(&players[1].confirmed).enumerate() {
        if a != b || straight.tick(&a.inputs) != a.events || straight.hash() != a.hash {
            return Err(format!("frame {number} differs").into());
        }
    }
    Ok(players.iter().map(|it| it.rollbacks).sum())
}

#[expect(clippy::disallowed_macros, reason = "an example may print")]
fn main() -> Result<()> {
    let rollbacks = play(600, |_| {})?;
    println!("600 frames and {rollbacks} rollbacks: every hash matches, and each event came once");
    Ok(())
}

#[test]
fn every_confirmed_hash_matches_and_each_event_comes_once() {
    assert!(play(150, |_| {}).unwrap() >= 3);
}

#[test]
fn a_world_that_is_meddled_with_is_found() {
    let outcome = play(30, |world| world.plant_fault(mordant_sim::UnitId(1)));
    assert!(outcome.unwrap_err().to_string().ends_with("differs"));
}
