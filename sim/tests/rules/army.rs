//! Armies on a map, run to a standstill.

use std::collections::{BTreeMap, VecDeque};

use mordant_sim::*;

use crate::picture::setup;

pub(crate) const ADA: PlayerId = PlayerId(1);
pub(crate) const BO: PlayerId = PlayerId(2);

/// A map whose walls are where `is_wall` says.
pub(crate) fn walled(width: u16, height: u16, is_wall: impl Fn(u16, u16) -> bool) -> Map {
    let mut map = Map::new(width, height).unwrap();
    map.bounds().tiles().filter(|it| is_wall(it.x, it.y)).for_each(|it| map.set(it, Tile::WALL));
    map
}

/// The steps from each tile to `goal`, by a plain breadth-first search.
pub(crate) fn distances(map: &Map, goal: Pos, size: u8) -> BTreeMap<Pos, usize> {
    let fits =
        |pos| Rect::square(pos, size).tiles().all(|it| map.get(it).is_some_and(|it| !it.blocked));
    let (mut found, mut queue) = (BTreeMap::from([(goal, 0)]), VecDeque::from([goal]));
    while let Some(pos) = queue.pop_front() {
        for next in Direction::ALL.into_iter().filter_map(|way| pos.toward(way)) {
            if !found.contains_key(&next) && fits(next) {
                found.insert(next, found[&pos] + 1);
                queue.push_back(next);
            }
        }
    }
    found
}

pub(crate) struct Battle {
    pub(crate) world: World,
    pub(crate) events: Vec<Event>,
}

impl Battle {
    /// Units step once a tick, unless the settings say otherwise.
    pub(crate) fn new(map: Map, script: &str, settings: &[(&str, &str)]) -> Self {
        let mut setup = setup(&[&[("unit.step_ms", "50")], settings].concat());
        (setup.map, setup.script) = (Some(map), Some(Script::new(script).unwrap()));
        Self { world: World::new(setup).unwrap(), events: Vec::new() }
    }

    /// A new player, with so many units round a tile.
    pub(crate) fn join(&mut self, count: usize, x: u16, y: u16) -> Vec<UnitId> {
        let mut join = Join::new(self.world.next_player());
        join.within = Some(Rect::square(Pos::new(x, y), 1));
        let set = Input::Set { key: "unit.per_player".into(), value: count.to_string().into() };
        self.tick(&[set, join.clone().into()]);
        self.world.player(join.player).unwrap().units().to_vec()
    }

    /// Gives the script's `on_command` a line.
    pub(crate) fn command(&mut self, line: &str) {
        self.tick(&[Input::Operator(line.into())]);
    }

    #[track_caller]
    pub(crate) fn tick(&mut self, inputs: &[Input]) -> Vec<Refusal> {
        let events = self.world.tick(inputs);
        assert!(!events.iter().any(|it| matches!(it, Event::ScriptFailed(_))), "{events:?}");
        self.events.extend_from_slice(events);
        crate::picture::refusals(events)
    }

    #[track_caller]
    pub(crate) fn order(&mut self, units: &[UnitId], order: Order) {
        assert_eq!(self.give(units, order, false), []);
    }

    pub(crate) fn give(&mut self, units: &[UnitId], order: Order, queued: bool) -> Vec<Refusal> {
        let player = self.unit(units[0]).owner.unwrap();
        self.tick(&[Input::command(player, Command::order(units.to_vec(), order, queued))])
    }

    pub(crate) fn unit(&self, id: UnitId) -> Unit {
        self.world.unit(id).unwrap()
    }

    /// Runs until no unit has an order, which must take at most so many ticks. Now and then the
    /// world is audited, and swapped for one that is restored from its snapshot.
    #[track_caller]
    pub(crate) fn settle(&mut self, most_ticks: u64) {
        for tick in 0..=most_ticks {
            if self.world.units().iter().all(|unit| self.world.orders(unit.id).is_empty()) {
                return self.world.audit().unwrap();
            }
            if tick % 37 == 5 {
                self.world.audit().unwrap();
                self.world = restored(&self.world);
            }
            self.tick(&[]);
        }
        panic!(
            "still on the move after {most_ticks} ticks:\n{}",
            crate::picture::draw(&self.world).join("\n")
        );
    }

    pub(crate) fn steps_of(&self, id: UnitId) -> usize {
        self.events
            .iter()
            .filter(|it| matches!(it, Event::Stepped { unit, .. } if *unit == id))
            .count()
    }

    pub(crate) fn arrivals(&self) -> usize {
        self.events.iter().filter(|it| matches!(it, Event::Arrived(_))).count()
    }

    /// How far the furthest of some units is from a tile, were there no walls.
    pub(crate) fn spread(&self, units: &[UnitId], from: Pos) -> u32 {
        units.iter().map(|id| self.unit(*id).pos().distance(from)).max().unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_all(&self, units: &[UnitId], good: impl Fn(Unit) -> bool) {
        let picture = crate::picture::draw(&self.world).join("\n");
        assert!(units.iter().all(|id| good(self.unit(*id))), "\n{picture}");
    }
}

pub(crate) fn restored(world: &World) -> World {
    World::restore(&Snapshot::decode(&world.snapshot().encode()).unwrap()).unwrap()
}

pub(crate) fn to(x: u16, y: u16) -> Order {
    Order::Move(Pos::new(x, y))
}
