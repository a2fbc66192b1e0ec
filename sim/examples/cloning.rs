//! What it costs to save a world, and to roll one back.
//!
//! `cargo run --release --example cloning`. Each is tried after each of 200 ticks, in the thread's own time.

#![expect(clippy::disallowed_macros, reason = "a benchmark prints")]

use std::hint::black_box;

use cpu_time::ThreadTime;
use mordant_sim::{Command, Input, Mode, Order, PlayerId, Pos, Script, Setup, Stage, World};

const SKIRMISH: &str = include_str!("../../scripts/skirmish/skirmish.rhai");

/// Eight armies in a match, each on its way through the middle to the other side.
fn battle(side: u16, each: u16, script: Option<&str>) -> World {
    let (mut setup, players) = (Setup::default(), (1..=8).map(PlayerId));
    setup.script = script.map(|it| Script::new(it).expect("it compiles"));
    let settings = &mut setup.settings;
    (settings.mode, settings.width, settings.height) = (Mode::Match, side, side);
    (settings.units_per_player, settings.step_ms) = (each.into(), 200);
    let mut world = World::new(setup).expect("the settings work");
    world.tick(&Vec::from_iter(players.clone().map(Input::join).chain([Input::StartMatch])));
    let charge = |player| {
        let Pos { x, y } = world.first_unit(player).expect("it has an army").pos();
        let army = world.player(player).expect("they have joined").units().iter().copied();
        let order = Order::AttackMove(Pos::new(side - 1 - x, side - 1 - y));
        Input::command(player, Command::order(army, order, false))
    };
    world.tick(&Vec::from_iter(players.map(charge)));
    world
}

fn row(name: &str, world: &World, mut run: impl FnMut(&mut World, &mut World)) {
    let (mut world, mut spare) = (world.clone(), world.clone());
    let mut times = [(); 200].map(|()| {
        world.tick(&[]);
        let start = ThreadTime::now();
        run(&mut world, &mut spare);
        start.elapsed().as_nanos() / 100
    });
    times.sort_unstable();
    assert_eq!(world.stage(), Stage::Running);
    let [median, slow] = [100, 197].map(|it| format!("{}.{}", times[it] / 10, times[it] % 10));
    println!("| {name} | {median} | {slow} |");
}

fn main() {
    println!("| | Median, µs | 99th percentile |\n| --- | --- | --- |");
    for (name, world) in [
        ("8 players, 64 × 64", battle(64, 1, None)),
        ("4,000 units with orders, 256 × 256", battle(256, 500, None)),
    ] {
        row(&format!("`clone` and drop: {name}"), &world, |it, _| drop(black_box(it.clone())));
        row(&format!("`clone_from`: {name}"), &world, |it, spare| spare.clone_from(it));
    }
    let skirmish = battle(96, 62, Some(SKIRMISH));
    let mut saves = vec![skirmish.clone(); 8];
    let name = format!("Back 8 ticks, and on again, saving each: {} units", skirmish.units().len());
    row(&name, &skirmish, |saved, world| {
        world.clone_from(saved);
        for save in &mut saves {
            world.tick(&[]);
            save.clone_from(world);
        }
    });
}
