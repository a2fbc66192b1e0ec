//! Finds the most time and memory that a script can take for an operation. It tries every function
//! that a script can call, with small and large arguments of each type, and every operator, literal
//! and statement. Times are the thread's own, but a busy machine still stretches them.
//!
//! `cargo run --release --example operations [time|rules-1|memory] [WORD]` runs one part, for the
//! code that has a word in it.

#![expect(clippy::disallowed_macros, reason = "a benchmark prints")]

mod cases;

use std::collections::BTreeMap;

use cpu_time::ThreadTime;
use mordant_sim::{Event, Input, PlayerId, Script, Setup, Snapshot, World};

use self::cases::Case;

/// A tick of 500,000 operations then takes under 50 ms.
const MOST_NS: u64 = 100;
/// At this rate a hook of rules 1 took all of a tick, so slower code may cost more than it did.
const RULES_1_NS: u64 = 250;

type Part = fn(Vec<Case>, &[World; 2]);

#[derive(Clone, Copy, Default)]
struct Cost {
    ops: u64,
    ns: u64,
    bytes: u64,
    has_failed: bool,
}

/// What one run of a case's code costs.
#[derive(Clone, Copy)]
struct Rate {
    milli_ops: u64,
    ns_per_op: u64,
    bytes_per_op: u64,
}

fn crowded_world() -> World {
    let mut setup = Setup::default();
    (setup.settings.width, setup.settings.height) = (128, 128);
    setup.script = Script::new(cases::CROWD).ok();
    let mut world = World::new(setup).expect("it is right");
    for first in (1..=200).step_by(20) {
        world.tick(&(first..first + 20).map(|id| Input::join(PlayerId(id))).collect::<Vec<_>>());
    }
    world
}

fn empty_world() -> World {
    let mut setup = Setup::default();
    setup.script = Script::new("fn on_start() { }").ok();
    let mut world = World::new(setup).expect("it is right");
    // Else the first reload would run `on_start` in place of `on_reload`.
    world.tick(&[]);
    world
}

fn world_of_rules_1() -> World {
    let snapshot = Snapshot::decode(include_bytes!("../../tests/prices/released.snapshot"));
    World::restore(&snapshot.expect("it is whole")).expect("it is right")
}

fn tick(world: &World, input: Input) -> Cost {
    let (mut world, mut cost) = (world.clone(), Cost::default());
    let memory = allocation_counter::measure(|| {
        let start = ThreadTime::now();
        let events = world.tick(&[input]);
        cost.ns = start.elapsed().as_nanos() as u64;
        cost.has_failed =
            events.iter().any(|it| matches!(it, Event::ScriptFailed(_) | Event::Refused { .. }));
    });
    Cost { ops: world.work(), bytes: memory.bytes_max, ..cost }
}

/// Runs the code for about `ops` operations. What fails is run under a `catch`.
fn rate(world: &World, case: &Case, ops: u64, tries: usize) -> Option<Rate> {
    let turns = |world: &World, turns: u64| tick(world, Input::Operator(turns.to_string().into()));
    let loaded = |code: &str| {
        let mut world = world.clone();
        world.tick(&[Input::Reload(Script::new(&case.script(code)).ok()?)]);
        let once = turns(&world, 2);
        (!once.has_failed).then_some((world, once))
    };
    let caught = || loaded(&format!("try {{ {}; }} catch {{ }}", case.code));
    let (world, twice) = loaded(&case.code).or_else(caught)?;
    let idle = (0..tries).map(|_| turns(&world, 0)).min_by_key(|it| it.ns)?;
    let mut count = (2 * ops / (twice.ops - idle.ops).max(1)).max(1);
    // A value that grows makes each turn dearer.
    while turns(&world, count).has_failed && count > 2 {
        count /= 2;
    }
    let all = (0..tries).map(|_| turns(&world, count)).min_by_key(|it| it.ns)?;
    let spent = all.ops.checked_sub(idle.ops).filter(|it| *it > 0)?;
    Some(Rate {
        milli_ops: 1000 * spent / (count * cases::COPIES),
        ns_per_op: all.ns.saturating_sub(idle.ns) / spent,
        bytes_per_op: all.bytes.saturating_sub(idle.bytes) / spent,
    })
}

/// Of each group, the case for which `key` is highest in a short run, with that figure.
fn worst(cases: Vec<Case>, worlds: &[World; 2], key: fn(Rate) -> u64) -> Vec<(u64, Case)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for case in cases {
        let rate = rate(&worlds[usize::from(case.needs_crowd)], &case, 4000, 1);
        groups.entry(case.group.clone()).or_default().extend(rate.map(|it| (key(it), case)));
    }
    let again = |mut group: Vec<(u64, Case)>| {
        group.sort_by_key(|it| std::cmp::Reverse(it.0));
        let measure = |(_, case): (u64, Case)| {
            Some((key(rate(&worlds[usize::from(case.needs_crowd)], &case, 40_000, 3)?), case))
        };
        group.into_iter().take(3).filter_map(measure).max_by_key(|it| it.0)
    };
    let mut worst: Vec<_> = groups.into_values().filter_map(again).collect();
    worst.sort_by_key(|it| std::cmp::Reverse(it.0));
    worst
}

fn time(cases: Vec<Case>, worlds: &[World; 2]) {
    let count = cases.len();
    let plain = Case { group: String::new(), code: "zero += one * 2".into(), needs_crowd: false };
    let plain = rate(&worlds[0], &plain, 100_000, 5).map_or(0, |it| it.ns_per_op);
    println!("Plain arithmetic takes {plain} ns an operation here.");
    let worst = worst(cases, worlds, |it| it.ns_per_op);
    let over = worst.iter().filter(|it| it.0 > MOST_NS).count();
    println!(
        "{count} cases of {} kinds. {over} kinds take over {MOST_NS} ns an operation.\n",
        worst.len()
    );
    println!("| ns an operation | Code |\n| --- | --- |");
    worst.iter().take(over + 10).for_each(|(ns, case)| println!("| {ns} | `{}` |", case.code));
}

/// Lists what costs more than it did, though it was quick.
fn against_rules_1(cases: Vec<Case>, worlds: &[World; 2]) {
    let (old_world, mut dearer) = (world_of_rules_1(), BTreeMap::new());
    for case in cases.into_iter().filter(|case| !case.needs_crowd) {
        let rates = rate(&old_world, &case, 2000, 1).zip(rate(&worlds[0], &case, 2000, 1));
        let Some((old, new)) = rates else { continue };
        let allowed = old.milli_ops * old.ns_per_op.max(RULES_1_NS) / RULES_1_NS;
        let row = (
            100 * new.milli_ops / allowed.max(1),
            old.milli_ops,
            old.ns_per_op,
            new.milli_ops,
            case.code,
        );
        let known = dearer.entry(case.group).or_insert(row.clone());
        *known = row.max(known.clone());
    }
    let mut rows: Vec<_> = dearer.into_values().filter(|row| row.0 > 102).collect();
    rows.sort();
    println!(
        "\n| Price in rules 1 | ns an operation then | Price | Code |\n| --- | --- | --- | --- |"
    );
    for (_, old, ns, new, code) in rows.iter().rev() {
        println!("| {} | {ns} | {} | `{code}` |", old / 1000, new / 1000);
    }
}

/// Has a reload's hook keep the results of the hungriest code until it is stopped.
fn memory(cases: Vec<Case>, worlds: &[World; 2]) {
    println!(
        "\n| MB at most in `on_reload` | Bytes an operation | An endless loop of |\n| --- | --- | --- |"
    );
    let worst = worst(cases.into_iter().map(Case::keeping).collect(), worlds, |it| it.bytes_per_op);
    let (of_world, others): (Vec<_>, Vec<_>) = worst.into_iter().partition(|it| it.1.needs_crowd);
    for (bytes, case) in others.into_iter().take(16).chain(of_world.into_iter().take(16)) {
        let script = Script::new(&case.endless()).expect("it has run");
        let cost = tick(&worlds[usize::from(case.needs_crowd)], Input::Reload(script));
        println!("| {} | {bytes} | `{}` |", cost.bytes / 1_000_000, case.code);
    }
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let (part, word) = (arguments.next(), arguments.next().unwrap_or_default());
    let worlds = [empty_world(), crowded_world()];
    let parts: [(_, Part); 3] = [("time", time), ("rules-1", against_rules_1), ("memory", memory)];
    for (_, run) in parts.into_iter().filter(|(name, _)| part.as_ref().is_none_or(|it| it == name))
    {
        run(cases::all().into_iter().filter(|case| case.code.contains(&word)).collect(), &worlds);
    }
}
