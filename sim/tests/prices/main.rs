//! What each script function and kind of value costs. A price decides which hooks fit in a tick, so
//! those of rules 1 can never change.
//!
//! `UPDATE_PRICES=1 cargo test --test prices` writes the second column of `table.txt` anew.

use mordant_sim::{Event, Input, Join, PlayerId, Script, Setup, Snapshot, Tenure, World};

const TABLE: &str = include_str!("table.txt");

/// An empty world on a small map, as the first release wrote it.
fn released_world() -> World {
    World::restore(&Snapshot::decode(include_bytes!("released.snapshot")).unwrap()).unwrap()
}

fn new_world() -> World {
    let mut setup = Setup::default();
    setup.map = Some(released_world().map().clone());
    World::new(setup).unwrap()
}

/// The operations of a tick that runs the row, and whether it failed.
fn run(mut world: World, row: &str) -> (u64, bool) {
    let join = |id, name: &str| {
        let mut join = Join::new(PlayerId(id));
        (join.name, join.tenure) = (name.into(), Tenure::Lasting);
        join.into()
    };
    let script = Script::new(&include_str!("game.rhai").replace("// ROW", &format!("{row};")));
    let script = script.unwrap_or_else(|error| panic!("{row}: {error}"));
    world.tick(&[join(1, "Ada"), join(2, "Bo"), Input::Leave(PlayerId(2)), Input::Reload(script)]);
    assert!(world.script().is_some(), "{row}: {:?}", world.events());
    let events = world.tick(&[Input::Operator("run".into())]);
    let has_failed = events.iter().any(|event| matches!(event, Event::ScriptFailed(_)));
    (world.work(), has_failed)
}

/// The table, with one column as it is found to be.
fn measure(column: usize, world: fn() -> World) -> String {
    let (base, has_failed) = run(world(), "");
    assert!(base > 0 && !has_failed);
    let measure = |line: &str| {
        if line.is_empty() || line.starts_with('#') {
            return format!("{line}\n");
        }
        let (old, rest) = line.trim_start().split_once(' ').unwrap();
        let (new, row) = rest.trim_start().split_once("  ").unwrap();
        let mut cells = [old, new].map(String::from);
        if cells[column] != "-" {
            let (work, has_failed) = run(world(), row);
            let price = work as i64 - base as i64;
            cells[column] = format!("{price}{}", if has_failed { "!" } else { "" });
        }
        format!("{:>6} {:>6}  {row}\n", cells[0], cells[1])
    };
    TABLE.lines().map(measure).collect()
}

#[track_caller]
fn assert_is_the_table(found: &str) {
    let changed = TABLE.lines().zip(found.lines()).filter(|(listed, found)| listed != found);
    let changed: String = changed.map(|(listed, found)| format!("-{listed}\n+{found}\n")).collect();
    assert!(changed.is_empty(), "prices have changed:\n{changed}");
}

#[test]
fn a_released_world_has_the_prices_of_rules_1() {
    assert_is_the_table(&measure(0, released_world));
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it can write the table anew")]
fn a_new_world_has_the_listed_prices() {
    let found = measure(1, new_world);
    match std::env::var_os("UPDATE_PRICES") {
        Some(_) => std::fs::write("tests/prices/table.txt", found).unwrap(),
        None => assert_is_the_table(&found),
    }
}
