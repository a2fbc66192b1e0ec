//! No input and no call of a script breaks a world. Both are drawn from the engine's own lists, so
//! a new one is tried by itself, and the test fails until it has been seen to work.
//!
//! `PROPTEST_CASES=5000 cargo test --test properties` tries many more.

mod draw;
mod game;

use std::cell::RefCell;
use std::collections::BTreeSet;

use mordant_sim::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult, TestRunner};
use serde::Serialize;
use serde_json::json;

use crate::draw::Stock;

/// What one input is drawn from.
type Bytes = [u8; 32];

struct Trials {
    stock: Stock,
    scripts: [Script; 3],
    /// The inputs that were taken, and the hooks and functions that ran.
    worked: BTreeSet<String>,
}

impl Trials {
    fn new() -> Self {
        mordant_sim::game::Game::new("drawn", 1).resource::<u8>("day").register();
        let scripts = [game::meddler(1000), game::meddler(6), Script::new("").unwrap()];
        let broken = json!({"main": "a", "files": {"a": "fn ("}});
        let maps = [(Shape::Circle, 32), (Shape::Rectangle, 32), (Shape::Diamond, 9)];
        let maps = maps.map(|(shape, width)| json!(Map::shaped(shape, width, 24)));
        let mut stock = Stock::default();
        let reloads = [json!(scripts[0]), json!(scripts[1]), json!(scripts[0]), broken];
        stock.ready_made.extend([("Script", reloads.to_vec()), ("MapRecord", maps.to_vec())]);
        Self { stock, scripts, worked: BTreeSet::new() }
    }

    /// An open world, one of matches, or one that the first release wrote; and its first inputs.
    fn start(&self, seed: u64) -> (World, Vec<Input>) {
        let mut setup = Setup::default();
        let (mode, size) =
            (["match", "open"][seed as usize % 4 / 2], ["1", "1", "2"][seed as usize % 3]);
        for (key, value) in [
            ("world.mode", mode),
            ("unit.size", size),
            ("world.sight", ["square", "line"][seed as usize / 8 % 2]),
            ("world.width", "32"),
            ("world.height", "24"),
        ] {
            setup.settings.set(key, value).unwrap();
        }
        setup.seed = seed;
        let world = match seed % 4 {
            3 => World::restore(
                &Snapshot::decode(include_bytes!("../prices/released.snapshot")).unwrap(),
            )
            .unwrap(),
            _ => World::new(setup).unwrap(),
        };
        let settings = [
            ("unit.step_ms", "50"),
            ("player.grace_ms", "200"),
            ("unit.hp", "20"),
            ("unit.per_player", "2"),
        ];
        let mut inputs = Vec::from(
            settings.map(|(key, value)| Input::Set { key: key.into(), value: value.into() }),
        );
        let kind = [RoomKind::Zone, RoomKind::Coded][seed as usize / 4 % 2];
        let room = RoomInfo {
            id: 0,
            name: "a".into(),
            kind,
            zones: [("a".into(), true)].into(),
            hold_ms: 400,
        };
        inputs.push(Input::Room(room.into()));
        inputs.push(Input::Reload(self.scripts[[0, 0, 1, 0, 2][seed as usize % 5]].clone()));
        inputs.extend((1..=3).map(|id| {
            let mut join = Join::new(PlayerId(id));
            join.tenure = Tenure::Lasting;
            Input::from(join)
        }));
        (world, inputs)
    }

    /// Any input. Most are commands, and most of those are put right where only luck could.
    fn input(&mut self, [sort, care, who, bytes @ ..]: &Bytes, world: &World) -> Option<Input> {
        let players = world.players();
        let player = players.get(usize::from(*who) % players.len().max(1)).map(|it| it.id);
        let mut input = match player.filter(|_| sort % 4 > 0) {
            Some(player) => Input::command(player, self.stock.draw(bytes)?),
            None => self.stock.draw(bytes)?,
        };
        match &mut input {
            _ if care % 4 == 0 => {}
            Input::Join(join) => join.player = world.next_player(),
            Input::Upgrade { rules, .. } => *rules = RULES_VERSION,
            Input::Migrate { game, version } => (*game, *version) = ("drawn".into(), 1),
            Input::Command { player, command: Command::Step(way), .. } => {
                *way = world.first_unit(*player)?.facing;
            }
            Input::Command { player, command: Command::Order(orders), .. } => {
                orders.units = world.player(*player)?.units().iter().copied().collect();
            }
            Input::Command { player, command: Command::Choose(name, _), .. } => {
                *name = (*world.panel(*player, PanelKind::Menu)?.name).into();
            }
            Input::Command { player, command: Command::Press(name), .. } => {
                *name = world.elements(*player).iter().find(|it| it.1.is("button"))?.0.into();
            }
            Input::Command { player, command: Command::Answer(answer), .. } => {
                answer.0 = world.elements(*player).iter().find(|it| it.1.is("prompt"))?.0.into();
            }
            _ => {}
        }
        Some(input)
    }

    /// A twin that is restored from a snapshot now and then must do all that the world does.
    fn run(&mut self, seed: u64, ticks: &[Vec<Bytes>]) -> TestCaseResult {
        let (mut world, mut inputs) = self.start(seed);
        let mut twin = World::restore(&world.snapshot())?;
        for (tick, drawn) in ticks.iter().enumerate() {
            inputs.extend(
                drawn.iter().filter_map(|bytes| self.input(bytes, &world)).collect::<Vec<_>>(),
            );
            prop_assert_eq!(world.tick(&inputs), twin.tick(&inputs), "after {:?}", inputs);
            prop_assert_eq!(world.hash(), twin.hash(), "after {:?}", inputs);
            if tick % 4 == 3 {
                prop_assert_eq!(world.audit(), Ok(()));
                twin = World::restore(&Snapshot::decode(&world.snapshot().encode())?)?;
            }
            self.note(std::mem::take(&mut inputs), world.events());
            inputs.extend(world.events().iter().filter_map(|event| echo(event, tick)));
        }
        prop_assert_eq!(world.audit(), Ok(()));
        Ok(())
    }

    fn note(&mut self, inputs: Vec<Input>, events: &[Event]) {
        let mut taken: Vec<_> = inputs.into_iter().map(Some).collect();
        for event in events {
            match event {
                Event::Refused { input, .. } => taken[*input] = None,
                Event::Printed { text, .. } => _ = self.worked.insert(text.to_string()),
                _ => {}
            }
        }
        for input in taken.into_iter().flatten() {
            self.worked.insert(variant("Input", &input));
            if let Input::Command { command, .. } = input {
                self.worked.insert(variant("Command", &command));
                if let Command::Order(orders) = command {
                    self.worked.insert(variant("Order", &orders.order));
                }
            }
        }
    }
}

/// What a world sends comes to it again, as from another room or on its way back.
fn echo(event: &Event, tick: usize) -> Option<Input> {
    let Event::Sent(letter) = event else { return None };
    let mut letter = Letter::clone(letter);
    match letter.content {
        Content::Keep(traveller) => {
            let transfer = Transfer {
                traveller: *traveller,
                place: None,
                failure: None,
                must_enter: tick.is_multiple_of(2),
            };
            (letter.from, letter.content) = ("".into(), Content::Player(transfer.into()));
        }
        Content::Score { board, player, name, .. } => {
            let standings = vec![Standing { player, name, score: tick as i64 }];
            return Some(Input::Scores(ScoreUpdate { board, is_whole: false, standings }.into()));
        }
        _ if tick.is_multiple_of(2) => letter = letter.returned("no")?,
        _ => {}
    }
    Some(Input::Receive(letter.into()))
}

fn variant(name: &str, value: &impl Serialize) -> String {
    let json = json!(value);
    let key = json.as_object().and_then(|it| it.keys().next()).map(String::as_str);
    format!("{name}::{}", key.or(json.as_str()).unwrap())
}

#[test]
#[expect(clippy::disallowed_methods, reason = "a longer run can be asked for")]
fn no_input_and_no_call_breaks_a_world_and_each_is_seen_to_work() {
    let mut config = ProptestConfig::default();
    (config.rng_seed, config.failure_persistence) = (RngSeed::Fixed(1), None);
    config.cases = std::env::var("PROPTEST_CASES").map_or(250, |it| it.parse().unwrap());
    let trials = RefCell::new(Trials::new());
    let case = (0..1_000_u64, vec(vec(any::<Bytes>(), 0..12), 0..80));
    let run = |(seed, ticks): (u64, Vec<_>)| trials.borrow_mut().run(seed, &ticks);
    TestRunner::new(config).run(&case, run).unwrap();

    let Trials { stock, worked, .. } = trials.into_inner();
    let is_listed =
        |it: &String| ["Input::", "Command::", "Order::"].iter().any(|name| it.starts_with(name));
    let wanted: Vec<_> =
        stock.variants.into_iter().filter(is_listed).chain(game::signatures()).collect();
    assert!(
        ["Input::remap", "Command::chat", "Order::attack"]
            .iter()
            .all(|it| wanted.contains(&it.to_string()))
    );
    let untried = Vec::from_iter(wanted.iter().filter(|it| !worked.contains(*it)));
    assert!(untried.is_empty(), "{untried:?}");
}
