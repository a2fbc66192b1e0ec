//! `scenarios MAP SCEN` sends a lone unit along each row of a Moving AI scenario file, and compares
//! its steps with a breadth-first search. The file's own lengths allow diagonal steps.

use std::collections::VecDeque;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mordant_sim::*;

fn shortest(map: &Map, from: Pos, to: Pos) -> Option<usize> {
    let cell =
        |pos: Pos| usize::from(pos.y) * usize::from(map.bounds().width()) + usize::from(pos.x);
    let mut seen = vec![false; cell(map.bounds().end)];
    let mut queue = VecDeque::from([(from, 0)]);
    while let Some((pos, steps)) = queue.pop_front() {
        if pos == to {
            return Some(steps);
        }
        for next in Direction::ALL.into_iter().filter_map(|way| pos.toward(way)) {
            let is_open = map.get(next).is_some_and(|tile| !tile.blocked);
            if is_open && !std::mem::replace(&mut seen[cell(next)], true) {
                queue.push_back((next, steps + 1));
            }
        }
    }
    None
}

fn walk(world: &mut World, from: Pos, to: Pos) -> Option<usize> {
    let mut join = Join::new(world.next_player());
    let player = join.player;
    join.within = Some(Rect::square(from, 1));
    world.tick(&[join.into()]);
    let unit = world.first_unit(player)?.id;
    let (mut inputs, mut steps) =
        (vec![Input::command(player, Command::order([unit], Order::Move(to), false))], 0);
    while !inputs.is_empty() || !world.orders(unit).is_empty() {
        let events = world.tick(&std::mem::take(&mut inputs));
        steps += events.iter().filter(|it| matches!(it, Event::Stepped { .. })).count();
    }
    let end = world.unit(unit)?.pos();
    world.tick(&[Input::Leave(player)]);
    (end == to).then_some(steps)
}

fn main() -> Result<()> {
    let [_, map, rows] = &std::env::args().collect::<Vec<_>>()[..] else { bail!("MAP SCEN") };
    let map = mordant_host::read_map(Path::new(map)).map_err(anyhow::Error::msg)?;
    let mut setup = Setup::default();
    (setup.map, setup.settings.step_ms) = (Some(map.clone()), 1);
    let (mut world, text) = (World::new(setup)?, std::fs::read_to_string(rows)?);
    let mut count = 0;
    for row in text.lines().skip(1).filter(|row| !row.trim().is_empty()) {
        let numbers = row.split_whitespace().skip(4).take(4).map(str::parse::<u16>);
        let numbers = numbers.collect::<Result<Vec<_>, _>>().context(row.to_owned())?;
        let at =
            |first: usize| Pos::new(numbers[first], map.bounds().height() - 1 - numbers[first + 1]);
        let (walked, least) = (walk(&mut world, at(0), at(2)), shortest(&map, at(0), at(2)));
        ensure!(walked.is_some() && walked == least, "{row}: {walked:?} steps, not {least:?}");
        count += 1;
    }
    ensure!(count > 0, "{rows} has no rows");
    println!("{count} shortest paths");
    Ok(())
}
