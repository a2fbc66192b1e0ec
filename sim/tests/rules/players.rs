use mordant_sim::Direction::*;
use mordant_sim::*;

use crate::picture::*;

const ONE: PlayerId = PlayerId(1);

fn joins(players: std::ops::RangeInclusive<u64>) -> Vec<Input> {
    players.map(|id| Input::join(PlayerId(id))).collect()
}

fn staying(tenure: Tenure) -> World {
    let mut world = drawn("...", setup(&[("world.spawn", "1,0"), ("player.grace_ms", "500")]));
    let mut join = Join::new(ONE);
    join.tenure = tenure;
    world.tick(&[join.into()]);
    world
}

#[test]
fn players_get_the_nearest_free_tile() {
    let mut world = drawn("..... ..#.. ..... .....", setup(&[("world.spawn", "[2, 1]")]));
    world.tick(&joins(1..=7));
    assert_looks(&world, "..... .7#.. .314. .526.");
}

#[test]
fn ten_thousand_join_at_one_spawn() {
    let mut world = World::new(Setup::default()).unwrap();
    assert_eq!(refusals(world.tick(&joins(1..=10_000))), []);
    assert_eq!(world.first_unit(ONE).unwrap().pos(), Pos::new(5, 5));
    assert!(world.units().iter().all(|unit| unit.x.max(unit.y) < 115));
    world.audit().unwrap();
}

#[test]
fn a_join_without_room_for_every_unit_changes_nothing() {
    let mut world = drawn("#...", setup(&[("unit.per_player", "2"), ("world.spawn", "0,0")]));
    world.tick(&joins(1..=1));
    let mut untouched = World::restore(&world.snapshot()).unwrap();
    assert_eq!(refusals(world.tick(&joins(2..=2))), [Refusal::Full]);
    untouched.tick(&[]);
    assert_eq!(world.hash(), untouched.hash());
    assert_eq!(world.changes().units, []);
    assert_looks(&world, "#11.");
}

#[test]
fn ids_are_never_reused() {
    let mut world = drawn("1.", Setup::default());
    let inputs = [Input::Leave(ONE), Input::join(ONE), Input::join(PlayerId(1 << 53))];
    assert_eq!(refusals(world.tick(&inputs)), [Refusal::BadId; 2]);
    world.tick(&joins(2..=2));
    assert_eq!(world.first_unit(PlayerId(2)).unwrap().id, UnitId(2));
}

#[test]
fn a_name_is_plain_text_of_a_limited_length() {
    let outcome = |name: &str| {
        let mut join = Join::new(ONE);
        join.name = name.to_owned();
        refusals(drawn(".", Setup::default()).tick(&[join.into()]))
    };
    assert_eq!(outcome(&"é".repeat(32)), []);
    for bad in ["a\nb", "\x1b[2J", "\u{202e}evil", &"é".repeat(33), "\u{200b}", "Player  7\u{200b}"]
    {
        assert_eq!(outcome(bad), [Refusal::BadName]);
    }
}

#[test]
fn a_guest_leaves_with_their_connection() {
    let mut world = staying(Tenure::Connection);
    assert_eq!(world.tick(&[Input::Restart]), [Event::Left(ONE)]);
    assert_looks(&world, "...");
    assert!(world.players().is_empty());
}

#[test]
fn a_dropped_player_stays_for_the_grace_period() {
    let mut world = staying(Tenure::Grace);
    assert_eq!(refusals(world.tick(&[Input::Lost(ONE), turn(1, East)])), [Refusal::NotConnected]);
    assert_eq!(idle(&mut world, 9), []);
    assert_looks(&world, ".1.");

    let mut in_time = World::restore(&world.snapshot()).unwrap();
    assert_eq!(in_time.tick(&[Input::Return(ONE)]), [Event::Returned(ONE)]);
    assert_eq!(idle(&mut in_time, 20), []);

    assert_eq!(idle(&mut world, 1), [Event::Left(ONE)]);
    assert_eq!(refusals(world.tick(&[Input::Return(ONE)])), [Refusal::UnknownPlayer]);
}

#[test]
fn an_away_player_takes_no_room_and_comes_back_nearby() {
    let mut world = staying(Tenure::Lasting);
    world.tick(&[Input::Leave(ONE), Input::join(PlayerId(2))]);
    assert_eq!(world.player(ONE).unwrap().presence, Presence::Away);
    assert_looks(&world, ".2.");
    assert_eq!(world.tick(&[Input::Return(ONE)]), [Event::Joined(ONE)]);
    assert_looks(&world, "12.");
}
