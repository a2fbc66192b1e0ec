//! The nearest free place is one that can be walked to.

use std::collections::BTreeSet;

use mordant_sim::*;

use crate::picture::*;

fn lasting(id: u64, at: Option<Pos>) -> Input {
    let mut join = Join::new(PlayerId(id));
    (join.tenure, join.within) = (Tenure::Lasting, at.map(|at| Rect::square(at, 1)));
    join.into()
}

fn scripted(picture: &str, spawn: &str, source: &str) -> World {
    let mut setup = setup(&[("world.spawn", spawn)]);
    setup.script = Some(Script::new(source).unwrap());
    drawn(picture, setup)
}

#[test]
fn a_player_returns_on_their_own_side_of_a_wall_or_else_at_the_spawn() {
    let mut world = drawn("......#..#.", setup(&[("world.spawn", "10,0")]));
    let at = |x| Some(Pos::new(x, 0));
    world.tick(&[
        lasting(1, at(5)),
        Input::Leave(PlayerId(1)),
        lasting(2, at(5)),
        lasting(3, at(4)),
        lasting(4, at(3)),
    ]);
    world.tick(&[Input::Return(PlayerId(1))]);
    assert_looks(&world, "..1432#..#.");
    world.tick(&[
        Input::Leave(PlayerId(1)),
        lasting(5, at(2)),
        lasting(6, at(1)),
        lasting(7, at(0)),
        Input::Return(PlayerId(1)),
    ]);
    assert_looks(&world, "765432#..#1");
}

#[test]
fn a_full_spawn_refuses_rather_than_put_a_player_behind_a_wall() {
    let mut world = drawn("..#....", setup(&[("world.spawn", "1,0")]));
    assert_eq!(refusals(world.tick(&[1, 2, 3].map(|id| lasting(id, None)))), [Refusal::Full]);
    assert_looks(&world, "21#....");
}

#[test]
fn a_script_spawns_and_teleports_within_walls_and_out_of_a_building() {
    let world = scripted(
        "......#..",
        "0,0",
        "fn on_start() { spawn_unit(5, 0, #{ fixed: true }); spawn_unit(5, 0); spawn_unit(4, 0); teleport(spawn_unit(8, 0), 4, 0); }",
    );
    assert_looks(&world, "..uuuu#..");
}

#[test]
fn a_map_edit_buries_nobody_and_walls_nobody_in_with_the_neighbours() {
    let mut world = scripted(
        "......#..",
        "0,0",
        "fn on_start() { spawn_unit(5, 0); spawn_unit(4, 0, #{ solid: false }); }",
    );
    let mut map = Map::new(9, 1).unwrap();
    (3..=6).for_each(|x| map.set(Pos::new(x, 0), Tile::WALL));
    assert_eq!(refusals(world.tick(&[Input::Remap(map.into())])), []);
    assert_eq!(world.units().iter().map(|unit| unit.x).collect::<Vec<_>>(), [2, 2]);
    world.audit().unwrap();
}

#[test]
fn a_player_whose_tile_became_a_wall_returns_where_the_spawn_leads() {
    let mut world = drawn("......#..", setup(&[("world.spawn", "0,0")]));
    let mut map = Map::new(9, 1).unwrap();
    (2..=6).for_each(|x| map.set(Pos::new(x, 0), Tile::WALL));
    world.tick(&[
        lasting(1, Some(Pos::new(5, 0))),
        Input::Leave(PlayerId(1)),
        Input::Remap(map.into()),
        Input::Return(PlayerId(1)),
    ]);
    assert_looks(&world, ".1#####..");
}

#[test]
fn a_lobby_counts_only_the_room_that_can_be_reached() {
    let mut world =
        drawn("...#...#......", setup(&[("world.mode", "match"), ("unit.per_player", "3")]));
    assert_eq!(refusals(world.tick(&[1, 2, 3].map(|id| lasting(id, None)))), [Refusal::MatchFull]);
    assert_eq!(refusals(world.tick(&[Input::StartMatch])), []);
    assert_looks(&world, "...#...#111222");
}

#[test]
fn on_any_map_joins_fill_just_what_can_be_walked_to() {
    let mut random = Random::new(1);
    for round in 0..60 {
        let (mut map, size) = (
            Map::new(3 + random.below(70) as u16, 3 + random.below(6) as u16).unwrap(),
            1 + round % 2,
        );
        let (bounds, spawn) = (map.bounds(), Pos::new(1, 1));
        let is_spawn = |pos: &Pos| Rect::square(spawn, 2).contains(*pos);
        bounds
            .tiles()
            .filter(|pos| !is_spawn(pos) && random.below(4 * u64::from(size * size)) == 0)
            .for_each(|pos| map.set(pos, Tile::WALL));
        let fits =
            |pos: &Pos| Rect::square(*pos, size).tiles().all(|it| map.get(it) == Some(Tile::FLOOR));
        let (mut reached, mut edge) = (BTreeSet::from([spawn]), vec![spawn]);
        while let Some(pos) = edge.pop() {
            edge.extend(
                Direction::ALL
                    .iter()
                    .filter_map(|way| pos.toward(*way))
                    .filter(|it| fits(it) && reached.insert(*it)),
            );
        }
        let mut setup = setup(&[("world.spawn", "1,1"), ("unit.size", &size.to_string())]);
        setup.map = Some(map);
        let mut world = World::new(setup).unwrap();
        world.tick(
            &(1..=reached.len() as u64 + 1).map(|id| Input::join(PlayerId(id))).collect::<Vec<_>>(),
        );
        let units = world.units();
        assert!(units.iter().all(|unit| reached.contains(&unit.pos())), "round {round}");
        let is_covered = |pos: &Pos| {
            units.iter().any(|unit| unit.footprint().overlaps(Rect::square(*pos, size)))
        };
        assert!(reached.iter().all(is_covered), "round {round}");
    }
}
