//! The rules, on a bare world.

use fixed::types::I32F32 as Fixed;
use mordant_sim::{Event, Input, PlayerId, Pos, Refusal, Setup, World};
use wildfire::{Bucket, Burning, Douse, Lightning, Stump, Wood, game};

const ADA: PlayerId = PlayerId(1);

fn forest(side: u16) -> World {
    let mut setup = Setup::default();
    (setup.game, setup.settings.width, setup.settings.height) = (Some(game()), side, side);
    let mut world = World::new(setup).unwrap();
    world.tick(&[Input::join(ADA)]);
    world
}

fn douse(world: &mut World, pos: Pos) -> Vec<Event> {
    world.tick(&[Input::command(ADA, game().encode(&Douse(pos)).unwrap())]).to_vec()
}

#[test]
fn the_whole_forest_has_100_000_trees() {
    assert_eq!(forest(400).query::<Wood>().count(), 100_000);
}

#[test]
fn a_fire_spreads_beyond_where_lightning_strikes() {
    let (mut world, mut strikes) = (forest(24), 0);
    for _ in 0..600 {
        world.tick(&[]);
        strikes += world.events_of::<Lightning>().count();
    }
    assert!(strikes > 0 && world.query::<Stump>().count() > 3 * strikes);
    world.audit().unwrap();
}

#[test]
fn water_puts_a_fire_out() {
    let mut world = forest(8);
    let ada = world.first_unit(ADA).unwrap();
    let (tree, pos) = (0..5000)
        .find_map(|_| {
            world.tick(&[]);
            let mut fires = world.query::<Burning>().filter_map(|it| world.unit(it.0));
            fires.find(|it| it.pos().distance(ada.pos()) <= 4).map(|it| (it.id, it.pos()))
        })
        .unwrap();
    douse(&mut world, pos);
    assert!(world.component::<Burning>(tree).is_none());
    assert!(world.component::<Wood>(tree).unwrap().moisture > Fixed::lit("0.99"));
}

#[test]
fn only_a_throw_within_reach_takes_water() {
    let mut world = forest(24);
    let ada = world.first_unit(ADA).unwrap();
    let refusal = Event::Refused { input: 0, why: Refusal::HookFailed };
    assert!(douse(&mut world, Pos::new(20, 20)).contains(&refusal));
    assert!(!douse(&mut world, ada.pos()).contains(&refusal));
    assert_eq!(world.component::<Bucket>(ada.id).unwrap().water, 4);
}
