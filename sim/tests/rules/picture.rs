//! Worlds drawn in ASCII, north at the top: `#` is a wall, `.` is floor, and a digit is a unit
//! of that player.

use mordant_sim::*;

pub(crate) fn setup(settings: &[(&str, &str)]) -> Setup {
    let mut setup = Setup::default();
    settings.iter().for_each(|(key, value)| setup.settings.set(key, value).unwrap());
    setup
}

/// The world in a picture, made from `setup`. A player joins at their first tile from the bottom.
pub(crate) fn drawn(picture: &str, mut setup: Setup) -> World {
    let rows: Vec<&[u8]> = picture.split_whitespace().rev().map(str::as_bytes).collect();
    let mut map = Map::new(rows[0].len() as u16, rows.len() as u16).unwrap();
    let bounds = map.bounds();
    let at = |pos: &Pos| rows[usize::from(pos.y)][usize::from(pos.x)];
    bounds.tiles().filter(|pos| at(pos) == b'#').for_each(|pos| map.set(pos, Tile::WALL));
    let joins = (1..=9).filter_map(|digit| {
        let mut join = Join::new(PlayerId(digit.into()));
        join.within = Some(Rect::square(bounds.tiles().find(|pos| at(pos) == b'0' + digit)?, 1));
        Some(join.into())
    });
    setup.map = Some(map);
    let mut world = World::new(setup).unwrap();
    world.tick(&joins.collect::<Vec<_>>());
    world
}

pub(crate) fn draw(world: &World) -> Vec<String> {
    let (bounds, units) = (world.map().bounds(), world.units());
    let draw = |pos| match units.iter().find(|unit| unit.on_map && unit.footprint().contains(pos)) {
        Some(unit) => unit.owner.map_or('u', |owner| char::from(b'0' + owner.0 as u8)),
        None if world.map().get(pos).unwrap().blocked => '#',
        None => '.',
    };
    (0..bounds.height())
        .rev()
        .map(|y| (0..bounds.width()).map(|x| draw(Pos::new(x, y))).collect())
        .collect()
}

#[track_caller]
pub(crate) fn assert_looks(world: &World, expected: &str) {
    assert_eq!(draw(world), expected.split_whitespace().collect::<Vec<_>>());
    world.audit().unwrap();
}

pub(crate) fn turn(player: u64, facing: Direction) -> Input {
    Input::command(PlayerId(player), Command::Turn(facing))
}

pub(crate) fn step(player: u64, direction: Direction) -> Input {
    Input::command(PlayerId(player), Command::Step(direction))
}

pub(crate) fn walk(player: u64, direction: Direction) -> [Input; 2] {
    [turn(player, direction), step(player, direction)]
}

pub(crate) fn refusals(events: &[Event]) -> Vec<Refusal> {
    let why = |event: &Event| match event {
        Event::Refused { why, .. } => Some(*why),
        _ => None,
    };
    events.iter().filter_map(why).collect()
}

pub(crate) fn idle(world: &mut World, ticks: usize) -> Vec<Event> {
    (0..ticks).flat_map(|_| world.tick(&[]).to_vec()).collect()
}
