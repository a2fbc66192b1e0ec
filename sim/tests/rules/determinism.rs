use std::collections::BTreeMap;

use mordant_sim::*;

use crate::picture::*;

/// Comings, goings and moves of a crowd. `tests/properties` has every kind of input.
pub(crate) fn random_input(random: &mut Random, world: &World) -> Input {
    let next = world.next_player().0;
    let mut below = |end: u64| random.below(end);
    let player = PlayerId(next.saturating_sub(below(30)));
    let direction = Direction::ALL[below(4) as usize];
    let facing = world.first_unit(player).map_or(direction, |unit| unit.facing);
    match below(200) {
        0..12 => {
            let mut join = Join::new(PlayerId(next + below(3) - 1));
            join.tenure = [Tenure::Connection, Tenure::Grace, Tenure::Lasting][below(3) as usize];
            join.name = "n".repeat(below(40) as usize);
            let mut corner =
                || Pos::new(below(30) as u16, [below(30) as u16, !0][below(2) as usize]);
            join.within = Some(Rect { min: corner(), end: corner() });
            join.into()
        }
        12..18 => Input::Leave(player),
        18..24 => Input::Lost(player),
        24..36 => Input::Return(player),
        36 if below(10) == 0 => Input::Restart,
        37 => Input::Set {
            key: Settings::KEYS[below(Settings::KEYS.len() as u64) as usize].into(),
            value: below(5).to_string().into(),
        },
        38 => [Input::StartMatch, Input::EndMatch, Input::Rebuild][below(3) as usize].clone(),
        39 => Input::command(player, Command::Ready(below(2) == 0)),
        40..46 => {
            let goal = Pos::new(below(26) as u16, below(20) as u16);
            let target = world
                .first_unit(PlayerId(next.saturating_sub(below(30))))
                .map_or(UnitId(0), |it| it.id);
            let orders =
                [Order::Move(goal), Order::AttackMove(goal), Order::Attack(target), Order::Stop];
            let units = world.player(player).map_or(&[][..], Player::units).to_vec();
            Input::command(player, Command::order(units, orders[below(4) as usize], below(3) == 0))
        }
        46..50 => {
            Input::Command { player, number: below(50) as u32, command: Command::Turn(facing) }
        }
        50..100 => Input::command(player, Command::Turn(direction)),
        _ => Input::command(player, Command::Step(facing)),
    }
}

fn crowded(seed: u64) -> World {
    let mut setup = setup(&[
        ("world.width", "24"),
        ("world.height", "18"),
        ("world.shape", ["rectangle", "circle", "diamond"][seed as usize % 3]),
        ("unit.size", ["1", "2"][seed as usize % 2]),
        ("player.grace_ms", "400"),
        ("world.mode", if seed % 5 == 4 { "match" } else { "open" }),
    ]);
    setup.seed = seed;
    World::new(setup).unwrap()
}

fn random_tick(random: &mut Random, world: &World) -> Vec<Input> {
    (0..random.below(25)).map(|_| random_input(random, world)).collect()
}

#[test]
fn a_world_restored_on_every_tick_keeps_the_hash_of_one_that_ran_straight_through() {
    let mut steps = 0;
    for seed in 0..12 {
        let (mut straight, mut twin) = (crowded(seed), crowded(seed));
        let mut random = Random::new(seed);
        for tick in 0..400 {
            let inputs = random_tick(&mut random, &straight);
            twin = World::restore(&Snapshot::decode(&twin.snapshot().encode()).unwrap()).unwrap();
            assert_eq!(twin.tick(&inputs), straight.tick(&inputs), "seed {seed}, tick {tick}");
            assert_eq!(twin.hash(), straight.hash(), "seed {seed}, tick {tick}");
            assert_eq!(twin.changes().units, straight.changes().units);
            straight.audit().unwrap();
            steps += twin.events().iter().filter(|e| matches!(e, Event::Stepped { .. })).count();
        }
        assert_eq!(twin.snapshot().encode(), straight.snapshot().encode());
    }
    assert!(steps > 2000, "the inputs hardly moved anything: {steps} steps");
}

#[test]
fn the_changes_alone_keep_a_copy_of_the_units_current() {
    let (mut world, mut random) = (crowded(0), Random::new(7));
    let mut copy = BTreeMap::new();
    for _ in 0..500 {
        world.tick(&random_tick(&mut random, &world));
        for UnitChange { before, after } in world.changes().units {
            let id = before.or(*after).unwrap().id;
            assert_eq!(copy.remove(&id), *before);
            copy.extend(after.map(|unit| (id, unit)));
        }
        assert_eq!(copy.values().copied().collect::<Vec<_>>(), world.units());
    }
}

/// Proves both that the hash covers all state and that no damage makes a world panic.
#[test]
fn a_snapshot_with_any_byte_changed_is_refused_or_has_another_hash() {
    let (mut world, mut random) = (crowded(1), Random::new(8));
    (0..60).for_each(|_| _ = world.tick(&random_tick(&mut random, &world)));
    let bytes = world.snapshot().encode();
    let (mut refused, mut differed) = (0, 0);
    for (index, flip) in (0..bytes.len()).flat_map(|index| [(index, 1), (index, 0x84)]) {
        let mut damaged = bytes.clone();
        damaged[index] ^= flip;
        match Snapshot::decode(&damaged).and_then(|snapshot| World::restore(&snapshot)) {
            Err(_) => refused += 1,
            Ok(other) if other.snapshot().encode() == bytes => {}
            Ok(mut other) => {
                assert_ne!(other.hash(), world.hash(), "byte {index} is not hashed");
                other.tick(&random_tick(&mut random, &other));
                other.audit().unwrap();
                differed += 1;
            }
        }
    }
    assert!(refused > 100 && differed > 100, "{refused} refused, {differed} differed");
    assert!((0..bytes.len()).all(|len| Snapshot::decode(&bytes[..len]).is_err()));
}

#[test]
fn a_snapshot_from_later_rules_says_so() {
    let mut bytes = crowded(0).snapshot().encode();
    bytes[0] += 1;
    assert_eq!(Snapshot::decode(&bytes).unwrap_err(), SnapshotError::Version(RULES_VERSION + 1));
}

#[test]
fn a_snapshot_is_not_changed_by_what_follows() {
    let mut world = drawn("1.", Setup::default());
    let snapshot = world.snapshot();
    world.tick(&walk(1, Direction::East));
    let dump = serde_json::to_value(&snapshot).unwrap();
    assert_eq!((&dump["tick"], &dump["units"][0]["x"]), (&1.into(), &0.into()));
}

#[test]
fn a_difference_names_its_record_and_its_field() {
    let mut world = drawn("1.2", Setup::default());
    let before = world.snapshot();
    assert_eq!(before.first_difference(&before), None);
    let mut after = |inputs: &[Input]| {
        world = World::restore(&before).unwrap();
        world.tick(inputs);
        before.first_difference(&world.snapshot()).unwrap().to_string()
    };
    assert_eq!(after(&walk(2, Direction::West)), "unit 2, field x: 2 against 1");
    assert!(after(&[Input::Leave(PlayerId(1))]).ends_with("against absent"));
    assert_eq!(after(&[]), "the world, field tick: 1 against 2");
}
