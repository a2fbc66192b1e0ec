//! A tick in a world that has settled down asks for no memory. A buffer grows when a tick is the
//! busiest yet, so each load here goes round in a circle, and is measured once it has been round.

use mordant_protocol::Version;
use mordant_sim::{Command, Direction, Input, Order, PlayerId, Pos, World};

use crate::rig::*;

/// Runs a tick, and counts what the host allocates in it.
fn allocations(rig: &mut Rig) -> u64 {
    rig.guests.iter_mut().for_each(|guest| guest.client.send(&mut guest.link));
    let memory = allocation_counter::measure(|| assert!(rig.host.tick(rig.now_ms).unwrap()));
    rig.now_ms += TICK_MS;
    rig.guests.iter_mut().for_each(|guest| guest.client.receive(&mut guest.link));
    memory.count_total
}

#[test]
fn no_tick_of_walking_players_allocates() {
    let mut rig = Rig::new(&["game.script=none", "unit.step_ms=50", "world.spawn=40,40"]);
    (0..100).for_each(|n| _ = rig.add([Version::One, Version::Two][n % 2], ""));
    assert!(allocations(&mut rig) > 100);
    // They go round a square that is wider than a chunk, and get in each other's way.
    let counts: Vec<_> = (0..4000)
        .map(|tick| {
            let way = Direction::ALL[tick / 40 % 4];
            for guest in &mut rig.guests {
                guest.client.command(Command::Turn(way));
                guest.client.command(Command::Step(way));
            }
            allocations(&mut rig)
        })
        .collect();
    assert!(rig.host.counts().moves > 200_000);
    assert_eq!(counts.iter().rposition(|count| *count > 0).filter(|tick| *tick >= 3000), None);
}

/// A second world is given the same inputs, to tell the host's part from the world's own.
#[test]
fn no_tick_of_a_marching_army_allocates_outside_the_world() {
    let mut rig = Rig::new(&[
        "game.script=none",
        "unit.step_ms=50",
        "unit.per_player=60",
        "world.spawn=40,40",
    ]);
    rig.join(Version::Two);
    let mut twin = World::restore(&rig.host.world().snapshot()).unwrap();
    let army: Vec<_> = rig.client(0).view().own_units().map(|unit| unit.id).collect();
    for number in 1..=12 {
        let (goal, moves) = (Pos::new([40, 100][number as usize % 2], 40), rig.host.counts().moves);
        let command = Command::order(army.iter().copied(), Order::Move(goal), false);
        assert!(rig.client(0).command(command.clone()));
        twin.tick(&[Input::Command { player: PlayerId(1), number, command }]);
        rig.tick();
        for _ in 0..120 {
            let own = allocation_counter::measure(|| _ = twin.tick(&[])).count_total;
            assert!(allocations(&mut rig) <= own || number < 9);
        }
        assert!(rig.host.counts().moves > moves + 2000 && twin.hash() == rig.host.world().hash());
    }
}
