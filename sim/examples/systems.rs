//! What a system costs on 100,000 units, beside a bare hecs loop that also hashes each component.
//!
//! `cargo run --release --example systems`. Each figure is the median of 200 whole ticks, in the
//! thread's own time, so it includes undo and the world's hash.

#![expect(clippy::disallowed_macros, reason = "a benchmark prints")]

use std::hint::black_box;

use cpu_time::ThreadTime;
use mordant_sim::game::{Ctx, Game, Phase, Result};
use mordant_sim::{Pos, Setup, UnitId, World};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

const UNITS: u32 = 100_000;

#[derive(Clone, Serialize, Deserialize)]
struct Heat {
    degrees: u32,
    rate: u32,
}

fn warm(heat: &mut Heat) {
    heat.degrees = heat.degrees.wrapping_add(heat.rate);
}

fn median_ns(mut run: impl FnMut()) -> u128 {
    let mut times = [(); 200].map(|()| {
        let start = ThreadTime::now();
        run();
        start.elapsed().as_nanos()
    });
    times.sort_unstable();
    times[times.len() / 2]
}

#[expect(clippy::disallowed_methods, reason = "a sum has no order")]
fn bare_hecs() -> u128 {
    let mut ecs = hecs::World::new();
    ecs.spawn_batch((0..UNITS).map(|n| (UnitId(n.into()), Heat { degrees: 0, rate: n }))).count();
    median_ns(|| {
        let mut sum = 0_u64;
        for (id, heat) in ecs.query_mut::<(&UnitId, &mut Heat)>() {
            warm(heat);
            let words = [id.0, u64::from(heat.degrees) << 32 | u64::from(heat.rate)];
            sum = sum.wrapping_add(xxh3_64(words.map(u64::to_le_bytes).as_flattened()));
        }
        black_box(sum);
    })
}

/// One unit in `every` has the component.
fn ticks(every: u32, system: fn(&mut Ctx) -> Result) -> u128 {
    let plant = move |cx: &mut Ctx| {
        (0..UNITS).try_for_each(|n| {
            let unit = cx.spawn_unit(Pos::new((n % 400) as u16, (n / 400) as u16), |_| {})?;
            if n % every == 0 { cx.set(unit, Heat { degrees: 0, rate: n }) } else { Ok(()) }
        })
    };
    let (mut setup, game) = (Setup::default(), Game::new("heat", 1).component::<Heat>("heat"));
    setup.game = Some(game.hook("on_start", plant).system(Phase::Last, system));
    (setup.settings.width, setup.settings.height) = (400, 400);
    let mut world = World::new(setup).expect("the game is right");
    world.tick(&[]);
    let ns = median_ns(|| assert!(world.tick(&[]).is_empty()));
    let (_, last) = world.query::<Heat>().last().expect("some have it");
    assert_eq!((last.rate, last.degrees), (UNITS - every, (UNITS - every) * 201));
    ns
}

fn in_place(cx: &mut Ctx) -> Result {
    cx.update_all(|_, heat| warm(heat))
}

fn one_by_one(cx: &mut Ctx) -> Result {
    cx.query().try_for_each(|(unit, mut heat)| {
        warm(&mut heat);
        cx.set(unit, heat)
    })
}

fn main() {
    let bare = bare_hecs();
    println!("| 100,000 units | µs | Of the bare loop |\n| --- | --- | --- |");
    for (name, ns) in [
        ("A bare hecs loop that hashes each", bare),
        ("`update_all`, on all", ticks(1, in_place)),
        ("`update_all`, on a hundredth", ticks(100, in_place)),
        ("`query` and `set`, on all", ticks(1, one_by_one)),
        ("`query` and `set`, on a hundredth", ticks(100, one_by_one)),
    ] {
        println!("| {name} | {}.{} | {}% |", ns / 1000, ns / 100 % 10, ns * 100 / bare);
    }
}
